"""The dice of other rollers: against throwing them one at a time, and what is set aside or noted."""

import random
import re
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import permutations, product

import pytest
from support import book_from

import odds
from odds.language.dice_words import dice_in_words

DEEP = 6
REROLLS = {
    "": [],
    "rr1": [("rr", {1})],
    "rr1rr3": [("rr", {1, 3})],
    "ro1ro2": [("ro", {1, 2})],
    "ro1rr2": [("ro", {1}), ("rr", {2})],
    "rr2ro1": [("rr", {2}), ("ro", {1})],
}
# The faces that explode, whether extra rolls join their die, how many there may be, and their penalty.
EXPLOSIONS = {
    "": ((), False, 0, 0),
    "x=4": ({4}, False, DEEP, 0),
    "x>=4": ({4, 5}, False, DEEP, 0),
    "e3e5": ({3, 5}, False, DEEP, 0),
    "xo": ({5}, False, 1, 0),
    "xo<3": ({1, 2}, False, 1, 0),
    "!p": ({5}, False, DEEP, 1),
    "!px>=4": ({4, 5}, False, DEEP, 1),
    "!!": ({5}, True, DEEP, 0),
    "!!x>=4": ({4, 5}, True, DEEP, 0),
    "!!p": ({5}, True, DEEP, 1),
    "!!xo": ({5}, True, 1, 0),
}
BOUNDS = {"": (-99, 99), "min2": (2, 99), "ma4": (-99, 4), "mi3max7": (3, 7)}
KEEPS = {
    "": slice(None),
    "kh1": slice(1),
    "kh3": slice(3),
    "kl2": slice(-2, None),
    "dl1": slice(-1),
    "dh1": slice(1, None),
}
SCORES = {"": int, "cs>=4": lambda n: n >= 4, "cs>=4df=1": lambda n: (n >= 4) - (n == 1)}


@cache
def thrown(reroll, explosion):
    """The dice that one d5 turns into. Longer chains of explosions are left out."""
    die = dict.fromkeys(range(1, 6), 1 / 5)
    for kind, faces in REROLLS[reroll]:
        fresh = [face for face in range(1, 6) if kind == "ro" or face not in faces]
        again = sum(die[face] for face in faces)
        die = {f: die[f] * (f not in faces) + again / len(fresh) * (f in fresh) for f in die}
    on, joins, most, penalty = EXPLOSIONS[explosion]
    done, going = Counter(), {(): 1}
    for extra in range(most + 1):
        before, going = going, Counter()
        for dice, chance in before.items():
            for face, share in die.items():
                rolls = (*dice, face - penalty * bool(extra))
                rolls = (sum(rolls),) if joins else tuple(sorted(rolls))
                (going if face in on and (extra < most or most == DEEP) else done)[rolls] += chance * share
    return {dice: chance for dice, chance in done.items() if chance}


def brute_force(reroll, explosion, bounds, keep, result):
    (low, high), found = BOUNDS[bounds], Counter()
    for first, p in thrown(reroll, explosion).items():
        for second, q in thrown(reroll, explosion).items():
            dice = sorted((min(max(die, low), high) for die in first + second), reverse=True)
            found[result(dice[KEEPS[keep]])] += p * q
    return found


def assert_agrees(text, expected):
    rolled, missing = odds.roll(text), 1 - sum(expected.values())
    listed = dict(rolled.items())
    assert sum(abs(listed.get(value, 0) - expected[value]) for value in {*listed, *expected}) < missing + 1e-4
    if rolled.mean is not None:
        assert abs(rolled.mean - sum(value * p for value, p in expected.items())) < 80 * missing + 1e-9


@pytest.mark.parametrize("explosion", EXPLOSIONS)
def test_the_forms_combine(explosion):
    pick = random.Random(explosion).choice
    _, joins, most, penalty = EXPLOSIONS[explosion]
    endless = most == DEEP and not joins
    for bounds in BOUNDS:
        keep = pick([keep for keep in KEEPS if not (endless and keep and (penalty or keep[0] == "d"))])
        reroll, score = pick([*REROLLS]), pick([*SCORES])
        expected = brute_force(
            reroll, explosion, bounds, keep, lambda dice, s=score: sum(map(SCORES[s], dice))
        )
        assert_agrees(f"2d5{reroll}{explosion}{bounds}{keep}{score}", expected)


@pytest.mark.parametrize("explosion", ["", "x=4", "xo<3", "!p", "!!p"])
def test_pools_have_the_same_dice(explosion):
    expected = brute_force("ro1ro2", explosion, "min2", "", lambda dice: sum(die == 4 for die in dice))
    assert_agrees(f"count(n for n in pool(2d5ro1ro2{explosion}min2) where n == 4)", expected)


@pytest.mark.parametrize(
    ("text", "mean", "words"),
    [
        ("5d10x>=9cs>=8", "15/8", "another die for each that shows at least 9, without limit"),
        ("9d10x10cs>=8", "3", "another die for each that shows exactly 10"),
        ("1d6xo", "49/12", "only once"),
        ("D6XO", "49/12", "only once"),
        ("1d6xo-1", "37/12", "minus 1"),
        ("3d6x", "63/5", "another die"),
        ("3d6!p", "12", "each extra roll counting 1 less"),
        ("4d6min2", "44/3", "raising any die below 2 to 2"),
        ("d6ma(2+3)", "10/3", "lowering any die above"),
        ("1d4rr1rr4", "5/2", "exactly 1 or exactly 4"),
        ("10d10cs>=7df=1", "3", "taking one off for each that shows exactly 1"),
        ("4d6pl1", "15869/1296", "dropping the lowest 1"),
        ("{1d20,1d12}kh", "1403/120", "the highest 1 of one die of 20 sides and one die of 12 sides"),
        ("{d20, d12}dh1", "637/120", "the lowest 1"),
        ("{2d6,d4+1}", "21/2", "the sum of"),
        ("{d6,d4,3}cs>=4", "3/4", "how many of"),
        ("4d10dh1dl2", "64999/10000", "dropping the highest 1, dropping the lowest 2"),
        ("2d2xokh2dl1", "7/4", "keeping the highest 2, dropping the lowest 1"),
        ("4d6s", "14", "4 dice of 6 sides"),
        ("d6sd", "7/2", "one die"),
        ("4d6sakh3", "15869/1296", "keeping the highest 3"),
        ("4d6kh3 sd", "15869/1296", "keeping the highest 3"),
        ("(1d8, 1d6 + 1)kh1", "17/3", "the highest 1 of"),
        ("(1, 2, 3, 4, 5)ph1pl1", "9", "the highest 3 of"),
        ("(d4, 2,)", "9/2", "the sum of"),
        ("10d20 e20", "2100/19", "another die"),
        ("4d6 min2 kh4", "44/3", "raising any die"),
        ("d6x10", "35", "times 10"),
        ("d6x(2)", "7", "times 2"),
        ("d6 x d6", "49/4", "times"),
    ],
)
def test_each_form_and_its_words(text, mean, words):
    assert odds.roll(text).mean == Fraction(mean)
    assert words in dice_in_words(text, odds.Limits())


@pytest.mark.parametrize(
    ("text", "plain", "aside"),
    [
        ("/r [[1d20]] + 5 (Stealth)", "d20+5", "`/r` and `(Stealth)`"),
        ("/r 2d6[fire] + 3", "2d6+3", "`/r` and `[fire]`"),
        ("!roll 2d6 fire + 1d4 cold damage", "2d6+d4", "`fire` and `cold damage`"),
        ("/gmroll 1d20+5 Roll for Initiative", "d20+5", "`Roll for Initiative`"),
        ("2d20kh [advantage] + 5[STR] # to hit", "2d20kh+5", "`[STR]` and `# to hit`"),
        ("pool(3d6)[2] + (d4)[Bardic Inspiration]", "pool(3d6)[2]+d4", "`[Bardic Inspiration]`"),
    ],
)
def test_commands_and_labels_are_set_aside(text, plain, aside):
    rolled = odds.roll(text)
    assert rolled.items() == odds.roll(plain).items()
    assert aside in rolled.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "4d6 drop lowest",
            "/r 4d6[drop lowest]",
            "!r 1d20 adv",
            "d20+5 dis",
            "d20 (advantage)",
            "2d6 twice",
            "8d6 halved",
            "d20 plus five",
        ),
        *(
            "2d6 + fire",
            "4d6xkl9dl1",
            "3d6df=1",
            "d6x>=1",
            "d6min5max2",
            "{4d6+d8}kh",
            "4d6xdl1",
            "/r",
            "d6xoxo",
        ),
    ],
)
def test_what_would_change_the_roll_or_is_unclear_is_refused(text):
    with pytest.raises(odds.RulebookError):
        odds.roll(text)


@pytest.mark.parametrize(
    ("text", "here", "there"),
    [
        ("3d6!>4", "(3d6!) > 4", "3d6x>=4"),
        ("4d6!!>=7", "(4d6!!) >= 7", "4d6!!x>=7"),
        ("5d10x10", "5d10 * 10", "5d10x=10"),
        ("4d6k>3", "(4d6kh1) > 3", "sum(die for die in pool(4d6) where die > 3)"),
        ("2d6ro<2", "2d6ro1", "2d6ro<=2"),
        ("10d10>=7", "(10d10) >= 7", "10d10cs>=7"),
        ("3d6!>4", "(3d6!) > 4", "3d6x>4"),
        ("5d10>8", "(5d10) > 8", "5d10cs>=8"),
        ("4d6k3", "4d6kh3", "sum(die for die in pool(4d6) where die == 3)"),
        ("{2d6,d12}>7", "(2d6 + d12) > 7", "{2d6,d12}cs>=7"),
    ],
)
def test_text_that_others_read_differently_keeps_its_meaning_with_a_note(text, here, there):
    rolled = odds.roll(text)
    assert rolled.items() == odds.roll(here).items()
    (note,) = rolled.notes
    assert f"`{there}`" in note
    assert odds.roll(there).notes == odds.roll(here).notes == ()


def test_a_rulebook_has_the_forms_and_keeps_its_names(tmp_path):
    lines = ["d6min2 = 7", "d6xo = 2", "show a = d6min2 + 1d6 x d6xo", "show b = (d6xo)d6min2 + 1d6xo"]
    body = "".join(f"    {line}\n" for line in [*lines, "show c = {1d20, 1d12}kh", "show e = {d6xo}.d6xo"])
    (tmp_path / "a.md").write_text(f"```odds\nquestion q:\n{body}```\n")
    answer = odds.load(tmp_path / "a.md").ask("q")
    assert [answer[name].mean for name in "abc"] == [14, Fraction(137, 12), Fraction(1403, 120)]


@pytest.mark.parametrize(("first", "second"), list(product([keep for keep in KEEPS if keep], repeat=2)))
def test_each_keep_picks_among_what_the_last_leaves(first, second):
    kept = [
        sorted(dice, reverse=True)[KEEPS[first]][KEEPS[second]] for dice in product(range(1, 4), repeat=4)
    ]
    for ending, score in (("", int), ("cs>=3df=1", lambda die: (die == 3) - (die == 1))):
        ways = Counter(sum(map(score, dice)) for dice in kept)
        assert dict(odds.roll(f"4d3{first}{second}{ending}").items()) == {
            total: Fraction(count, 81) for total, count in ways.items()
        }
    assert odds.roll(f"sum(pool(4d3{first}{second}, d1))").mean == Fraction(sum(map(sum, kept)), 81) + 1


def in_written_order(modifiers):
    """The mean of 2d3, with each modifier done to the dice that the last one left."""
    fresh = [(1,), (2,), (3,)]
    each = {
        "ro1": lambda die: fresh if die == 1 else [(die,)] * 3,
        "xo3": lambda die: [(3, *extra) for extra in fresh] if die == 3 else [(die,)] * 3,
        "min2": lambda die: [(max(die, 2),)],
    }
    ways = {dice: Fraction(1, 9) for dice in product((1, 2, 3), repeat=2)}
    for modifier in modifiers:
        before, ways = ways, Counter()
        for dice, chance in before.items():
            if modifier in KEEPS:
                ways[tuple(sorted(dice, reverse=True)[KEEPS[modifier]])] += chance
                continue
            for parts in (after := list(product(*map(each[modifier], dice)))):
                ways[sum(parts, ())] += chance / len(after)
    return sum(sum(dice) * chance for dice, chance in ways.items())


@pytest.mark.parametrize("keep", ["kh1", "dh1"])
def test_where_the_order_matters_a_note_says_how_to_write_the_other(keep):
    for modifiers in (*permutations(["ro1", "xo3", "min2", keep], 2), *permutations(["ro1", "xo3", keep])):
        rolled = odds.roll("2d3" + "".join(modifiers))
        other = [re.findall("`([^`]*)`", note)[-1] for note in rolled.notes]
        assert (odds.roll(*other) if other else rolled).mean == in_written_order(modifiers), modifiers


def test_keeping_before_exploding():
    rolled = odds.roll("4d6kh3e6")
    other = odds.roll(re.findall("`([^`]*)`", rolled.notes[0])[-1])
    assert round(float(other.mean), 2) == 15.04


@pytest.mark.parametrize(
    ("text", "message", "help"),
    [
        ("4d6kj3", "`kj3` is not a modifier of dice", "`4d6kh3` or `4d6kl3`"),
        ("4d6 drop lowest", "`drop lowest` is not dice notation", "`4d6dl1`"),
        ("2d6 +", "the roll is not finished after `+`", "3d6"),
        ("2d6 + * 3", "`*` cannot stand here in a roll", "3d6"),
    ],
)
def test_a_mistake_is_told_in_a_players_words(text, message, help):
    with pytest.raises(odds.RulebookError) as caught:
        odds.roll(text)
    assert str(caught.value).splitlines()[0] == message
    assert help in caught.value.help


COUNTS = [
    *("count(5d6 >= 5)", "count(5d6, 5, 6)", "count 5s and 6s in 5d6", "count(5d6 in 5..6)", "5d6s5"),
    *("count(5d6 where d >= 5)", "[count {5,6} in 5d6]", "successes(5d6, 5)", "sum(5d6 >= 5)"),
    *("count(pool(5d6) >= 5)", "5d6 hits on 5+", "count(5d6 == 5 or 6)", "5d6.count(5,6)"),
]


@pytest.mark.parametrize(
    ("guess", "form"),
    [
        *((f"question q: show x = {guess}", "5d6cs>=5") for guess in COUNTS),
        ("question q: show x = [highest 3 of 4d6]", "4d6kh3"),
        ("question q: show best = 4d6 drop lowest", "4d6dl1"),
        ("question q: show x = advantage(d20)", "2d20kh"),
        ("question q: show x = [explode d6]", "d6!"),
        ("question q: show x = reroll(d6, 1)", "d6ro1"),
        *((guess, "show damage = 3d6") for guess in ["5d6", "output 3d6", "question q: show 3d6"]),
    ],
)
def test_a_first_guess_in_a_rulebook_leads_to_the_form(guess, form):
    with pytest.raises(odds.RulebookError) as caught:
        book_from(guess).ask("q")
    assert form in (caught.value.help or caught.value.message)


@pytest.mark.parametrize(
    ("text", "worth"),
    [
        ("3d4>=3f1", lambda dice, extra: sum(die >= 3 for die in dice) - dice.count(1)),
        ("3d4>3f<3", lambda dice, extra: dice.count(4) - sum(die < 3 for die in dice)),
        ("3D4<>2 + 1", lambda dice, extra: 4 - dice.count(2)),
        ("3d4u", lambda dice, extra: sum(dice) if len(set(dice)) == 3 else None),
        ("3d4p1p>3", lambda dice, extra: sum(die for die in dice if die in (2, 3))),
        ("(1d4, 1d4, 1d4)p<3", lambda dice, extra: sum(die for die in dice if die > 2)),
        ("/r 2 * 3d4ra1 [fire]", lambda dice, extra: 2 * (sum(dice) + (extra if 1 in dice else 0))),
        ("3d4ral1", lambda dice, extra: sum(dice) + extra),
        ("2 * 3d4rol1", lambda dice, extra: 2 * (sum(dice) - min(dice) + extra)),
        ("3d4roh1", lambda dice, extra: sum(dice) - max(dice) + extra),
        ("1d4ro", lambda dice, extra: extra if dice[0] == 1 else dice[0]),
    ],
)
def test_a_modifier_of_another_roller_means_what_it_does_there(text, worth):
    ways = Counter(worth(dice, extra) for *dice, extra in product(range(1, 5), repeat=4))
    ways.pop(None, None)
    rolled = odds.roll(text)
    assert dict(rolled.items()) == {total: Fraction(count, ways.total()) for total, count in ways.items()}
    assert any("is read as in" in note for note in rolled.notes)


def test_a_test_on_one_roll_in_braces_has_a_note():
    assert "In Roll20 each die" in odds.roll("{3d20+5}>21").notes[0]


def test_bold_words_are_a_label_unless_they_change_the_roll():
    assert odds.roll("1d4 **fire**").mean == Fraction(5, 2)
    with pytest.raises(odds.RulebookError):
        odds.roll("4d6 **drop lowest**")


def test_a_strict_sign_of_another_roller_names_both_meanings():
    (note,) = odds.roll("4d6>4f<2").notes
    assert "`4d6cs>4df<2`" in note and "In Roll20" in note and "`4d6cs>=4df<=2`" in note
