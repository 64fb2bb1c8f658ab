"""`odds.roll` against brute force, and on any text at all."""

import operator
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_refused_or_adds_up

import odds

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
SMALL = odds.Limits(work=200_000, outcomes=20_000)
TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
OPERATORS = {"+": operator.add, "-": operator.sub, "−": operator.sub, "*": operator.mul, " x ": operator.mul}
DICE = {"d2": [1, 2], "D3": [1, 2, 3], "d4": [1, 2, 3, 4], "dF": [-1, 0, 1], "d{1,1,2,5}": [1, 1, 2, 5]}
KEEPS = {
    "": lambda dice, n: dice,
    "kh": lambda dice, n: dice[::-1][:n],
    "k": lambda dice, n: dice[::-1][:n],
    "kl": lambda dice, n: dice[:n],
    "dl": lambda dice, n: dice[n:],
    "d": lambda dice, n: dice[n:],
    "dh": lambda dice, n: dice[::-1][n:],
}


def together(combine, *parts):
    """Each part counts the equally likely ways to get each of its values."""
    ways = Counter()
    for items in product(*(part.items() for part in parts)):
        times = 1
        for _, number in items:
            times *= number
        ways[combine(*(value for value, _ in items))] += times
    return ways


@st.composite
def throws(draw):
    count, name = draw(st.integers(1, 4)), draw(st.sampled_from(sorted(DICE)))
    text, faces = f"{count}{name}", DICE[name]
    reroll = draw(st.sampled_from(["", "", "ro", "rr"]))
    if reroll:
        text += f"{reroll}<={faces[0]}"
        once = [second if first == faces[0] else first for first in faces for second in faces]
        faces = once if reroll == "ro" else [face for face in faces if face != faces[0]]
    keep, number = draw(st.sampled_from(sorted(KEEPS))), draw(st.integers(0, 4))
    text += f"{keep}{number}" if keep else ""
    sign, target = draw(st.sampled_from(["", "", "", *TESTS])), draw(st.integers(0, 3))
    text += f"cs{sign}{target}" if sign else ""

    def result(*dice):
        kept = KEEPS[keep](sorted(dice), number)
        return sum(TESTS[sign](die, target) for die in kept) if sign else sum(kept)

    return text, together(result, *[Counter(faces)] * count)


def joined(parts):
    @st.composite
    def pair(draw):
        (left, ours), (right, theirs) = draw(parts), draw(parts)
        sign = draw(st.sampled_from([*OPERATORS, "max", "min", "//"]))
        if sign == "//":
            return f"({left})//2", together(lambda value: value // 2, ours)
        if sign in OPERATORS:
            return f"({left}){sign}({right})", together(OPERATORS[sign], ours, theirs)
        return f"{sign}({left}, {right})", together(max if sign == "max" else min, ours, theirs)

    return pair()


constants = st.integers(0, 9).map(lambda number: (str(number), Counter([number])))
expressions = st.recursive(throws() | constants, joined, max_leaves=4)


def chances(ways):
    return [(value, Fraction(number, ways.total())) for value, number in sorted(ways.items())]


@seeded
@given(expressions)
def test_small_expressions_equal_brute_force(case):
    text, ways = case
    rolled, expected = odds.roll(text), chances(ways)
    mean = sum(value * chance for value, chance in expected)
    assert rolled.items() == expected
    assert rolled.mean == mean
    assert rolled.variance == sum((value - mean) ** 2 * chance for value, chance in expected)
    for edge in (expected[0][0] - 1, mean, expected[-1][0]):
        assert rolled.at_most(edge) == sum(chance for value, chance in expected if value <= edge)
        assert rolled.at_least(edge) == sum(chance for value, chance in expected if value >= edge)
    assert rolled.median == next(value for value, _ in expected if 2 * rolled.at_most(value) >= 1)


@seeded
@given(throws(), st.sampled_from(sorted(TESTS)), throws())
def test_comparisons_equal_brute_force(left, sign, right):
    rolled = odds.roll(f"({left[0]}) {sign} ({right[0]})")
    assert rolled.items() == chances(together(TESTS[sign], left[1], right[1]))


PIECES = (
    "d d6 2d6 3d{1,2} d% dF 0 1 2 7 999999999 1.5 50% k kh kl dl ! !! r ro rr cs < <= >= = != + - * / // ^ "
    'mod x ( ) ( ) [ ] { } , . .. | " max( min( pool( sets( count( sum( mean( chance( happens( sorted( abs( '
    "if else and or not in for where yes ever after"
)
near_misses = st.lists(st.sampled_from([*PIECES.split(), " ", " "]), max_size=9).map("".join)


@settings(seeded, max_examples=1200)
@given(near_misses | st.text(max_size=20))
def test_any_text_gives_a_distribution_or_our_own_error(text):
    assert_refused_or_adds_up(text, SMALL)


def test_a_rolled_number_of_dice():
    expected = Counter()
    for count in (1, 2):
        for dice in product(range(1, 4), repeat=count):
            expected[sum(dice)] += 3 ** (2 - count)
    assert odds.roll("(1d2)d3").items() == chances(expected)


def test_exploding_dice_have_no_depth_limit():
    rolled = odds.roll("d6!")
    assert rolled.mean == Fraction(21, 5)
    assert rolled.at_least(13) == Fraction(1, 36)
    assert odds.roll("d6! > 600").probability(True) == Fraction(1, 6**100)
    assert odds.roll("-d6!").at_most(-13) == Fraction(1, 36)
    for beyond in (rolled.probability, rolled.at_least, rolled.at_most):
        with pytest.raises(LookupError):
            beyond(10**6)


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("2d6r2", "`ro2`"),
        ("4d6!kh3", "`!!`"),
        ("d1!", "leave out the `!`"),
        ("d2rr<=2", "`ro`"),
        ("d0", "`d{0}`"),
        ("999999999d999999999", "--limit dice="),
        ("4d6 drop lowest", "`4d6dl1`"),
        ("5d10, keep the best 3", "`5d10kh3`"),
        ("roll 6d6 and drop the 2 highest", "`6d6dh2`"),
        ("d20 with advantage", "`2d20kh`"),
        ("3d6 exploding", "`3d6!`"),
        ("2d6 reroll 1s", "`2d6ro1`"),
        ("d20+5 vs 15", ">="),
        ("7 (2d6)", "without the printed average"),
    ],
)
def test_refusals_offer_an_alternative(text, offered):
    with pytest.raises(odds.OddsError) as refusal:
        odds.roll(text)
    assert offered in refusal.value.help
