"""Rules about pools, dealt a face at a time, against the same rules in Python on every way that the dice can fall."""

from collections import Counter
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product
from math import perm

import pytest
from support import book_from

import odds
from odds.exact.pools import dealing, racing, revealing
from odds.exact.pools.dataflow import Untraceable


def run_of(dice):
    return max(n for n in range(7) for low in range(1, 7) if set(range(low, low + n)) <= set(dice))


def streak(dice):
    best = run = 0
    for die in dice:
        run = run + 1 if die >= 3 else 0
        best = max(best, run)
    return best


def tiebreak(a, b):
    x, y, at = next(((x, y, at) for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), (0, 0, 0))
    return sum(die > y for die in a[at:]) if x > y else x - y


RULES = {
    "tiebreak(a, b)": tiebreak,
    "[a[i] - b[i] for i in 1..3 where a[i] != b[i]][1] if highest(3, a) != b else 0": lambda a, b: next(
        (x - y for x, y in zip(a, b, strict=False) if x != y), 0
    ),
    "needed(a)": lambda a, b: next((n for n in range(1, 5) if sum(a[:n]) >= 9), -sum(a)),
    "sum(a) if b[1] == 3 else max(sets(a)) if a[2] <= b[2] else a[4]": lambda a, b: (
        sum(a) if b[0] == 3 else max(Counter(a).values()) if a[1] <= b[1] else a[3]
    ),
    "a[1] - a[2]": lambda a, b: a[0] - a[1],
    "a[4] + b[3] * a[1]": lambda a, b: a[3] + b[2] * a[0],
    "sum(a[i] for i in 2..3)": lambda a, b: a[1] + a[2],
    "max(a) - min(a)": lambda a, b: max(a) - min(a),
    "count(x for x in a where x == max(a))": lambda a, b: a.count(max(a)),
    "count(x for x in a where x > max(b))": lambda a, b: sum(x > max(b) for x in a),
    "count(i for i in 1..3 where a[i] > b[i])": lambda a, b: sum(x > y for x, y in zip(a, b, strict=False)),
    "sum(max(0, a[i] - b[i]) for i in 1..3)": lambda a, b: sum(max(0, a[i] - b[i]) for i in range(3)),
    "count(i for i in 1..3 where a[i] - a[i + 1] == 1)": lambda a, b: sum(
        a[i] - a[i + 1] == 1 for i in range(3)
    ),
    "max(count(y for y in a where y == x) * 10 + x for x in a)": lambda a, b: max(
        a.count(x) * 10 + x for x in a
    ),
    "sum(n // 2 for n in sets(a))": lambda a, b: sum(n // 2 for n in Counter(a).values()),
    "sets(a)[1] + count(distinct(b))": lambda a, b: max(Counter(a).values()) + len(set(b)),
    "1 if sets(a) == [2, 2] else 0": lambda a, b: int(sorted(Counter(a).values()) == [2, 2]),
    "sum(highest(2, pool(a, b))) - sum(lowest(2, a))": lambda a, b: sum(sorted(a + b)[-2:]) - a[2] - a[3],
    "sum(x for x in a where x not in b)": lambda a, b: sum(x for x in a if x not in b),
    "min(x for x in a where x > 2) if any(x > 2 for x in a) else -1": lambda a, b: min(
        (x for x in a if x > 2), default=-1
    ),
    "sum(x * y / 2 for x in a, y in b where x < y)": lambda a, b: sum(
        Fraction(x * y, 2) for x in a for y in b if x < y
    ),
    "max(x for x in a where count(y for y in a where y == x) == max(sets(a)))": lambda a, b: max(
        a, key=a.count
    ),
    "count(x for x in a where x > sum(a) / 4)": lambda a, b: sum(4 * x > sum(a) for x in a),
    "a[1 + count(x for x in b where x == 1)]": lambda a, b: a[b.count(1)],
    "sum(lowest(4 - count(x for x in a where x == 1), a))": lambda a, b: sum(a[a.count(1) :]),
    "sum(highest(2, sets(a)))": lambda a, b: sum(sorted(Counter(a).values())[-2:]),
    "[n for n in sets(a) where n > 1]": lambda a, b: tuple(n for n in sorted(Counter(a).values()) if n > 1),
    "count(1 for x in a, y in b where x > y)": lambda a, b: sum(x > y for x in a for y in b),
    "any(x + y == 6 for x in a, y in a)": lambda a, b: any(x + y == 6 for x in a for y in a),
    "count(x for x in b where x > best_under(a, 3))": lambda a, b: sum(
        x > max((y for y in a if y < 3), default=0) for x in b
    ),
    "wins([x for x in a where x < 5], [y for y in b where y > 1])": lambda a, b: sum(
        x > y for x, y in zip([x for x in a if x < 5], [y for y in b if y > 1], strict=False)
    ),
    "climb(a)": lambda a, b: min(set(range(1, 7)) - set(a)) - 1,
    "botched(a)": lambda a, b: 50 * sum(x > 3 for x in a) or -(1 in a),
    "best_run(a)": lambda a, b: max(
        sum(range(low, high + 1)) for low in a for high in a if set(range(low, high + 1)) <= set(a)
    ),
    "straight(a)": lambda a, b: run_of(a),
    "first_pair(a)": lambda a, b: max((x for x in a if a.count(x) > 1), default=0),
    "sum(x * x for x in a) - 3 * sum(b)": lambda a, b: sum(x * x for x in a) - 3 * sum(b),
    "max(0, sum(a) - 2 * sum(b)) * count(x for x in a where x == 5)": lambda a, b: (
        max(0, sum(a) - 2 * sum(b)) * a.count(5)
    ),
    "net(a) * net(b) + (sum(a) mod 3)": lambda a, b: (
        sum((x >= 3) - (x == 1) for x in a) * sum((x >= 3) - (x == 1) for x in b) + sum(a) % 3
    ),
    "sum(x / 2 for x in a) + sum(b) / 3 + 1 / 5": lambda a, b: Fraction(15 * sum(a) + 10 * sum(b) + 6, 30),
    "sum(a[i] / 2 for i in 1..2) + 1 / max(b)": lambda a, b: Fraction(a[0] + a[1], 2) + Fraction(1, max(b)),
    "net(a) * sum(a)": lambda a, b: sum((x >= 3) - (x == 1) for x in a) * sum(a),
    "net(a) + streak(b)": lambda a, b: sum((x >= 3) - (x == 1) for x in a) + streak(b),
}
HELPERS = """
rule straight(dice):
    best = 0
    run = 0
    for face in 1..6:
        run = run + 1 if face in dice else 0
        best = max(best, run)
    best

rule best_under(dice, limit):
    under = [die for die in dice where die < limit]
    max(under) if count(under) > 0 else 0

rule wins(ours, theirs): count(i for i in 1..min(count(ours), count(theirs)) where ours[i] > theirs[i])

rule climb(dice):
    rung = 0
    while rung + 1 in dice: rung += 1
    rung

rule botched(dice):
    points = 0
    botch = no
    for die in dice:
        if die > 3: points += 50
        if die == 1: botch = yes
    -1 if botch and points == 0 else points

rule best_run(dice):
    best = max(dice)
    run = 0
    for face in 1..5:
        run = run + face if face in dice else 0
        if run > face: best = max(best, run)
    best

rule first_pair(dice):
    for die in dice:
        if count(other for other in dice where other == die) > 1: give die
    0

rule tiebreak(ours, theirs):
    for i in 1..3:
        if ours[i] > theirs[i]: give count(j for j in i..4 where ours[j] > theirs[i])
        if ours[i] != theirs[i]: give ours[i] - theirs[i]
    0

rule needed(dice):
    total = 0
    used = 0
    for die in dice:
        total += die
        used += 1
        if total >= 9: give used
    -total

rule graded(dice):
    cases:
        max(dice) < 3: 0
        max(dice) > 3: 1

rule allowed(dice):
    best = max(dice)
    require best > 1 because "{best} is too low"
    best

rule net(dice):
    hits = 0
    for die in dice:
        if die >= 3: hits += 1
        else if die == 1: hits -= 1
    hits

rule streak(dice):
    best = 0
    run = 0
    for die in dice:
        run = run + 1 if die >= 3 else 0
        best = max(best, run)
    best
"""


@pytest.fixture
def never_listed(monkeypatch):
    monkeypatch.setattr(revealing, "FEW_WAYS", 0)
    monkeypatch.setattr(revealing, "listed", None)


@pytest.fixture
def every_order(never_listed, monkeypatch):
    """Any order of dealing may win the race, so all must agree."""

    class Race(racing.Race):
        def run(self, most):
            deals = list(self._waiting)
            with monkeypatch.context() as patch:
                patch.setattr(dealing, "summed", lambda *_: None)
                deals += list(every_deal(*given)) if len(deals) == 1 else []
            found = []
            for deal in deals:
                with suppress(Untraceable):
                    found.append(racing.Race(self._meter, iter([deal])).run())
            assert all(deal.found.weights == found[0].found.weights for deal in found)
            return found[0]

    def deals(*arguments):
        given[:] = arguments
        return every_deal(*arguments)

    every_deal, given = dealing._deals, []
    monkeypatch.setattr(dealing, "Race", Race)
    monkeypatch.setattr(dealing, "_deals", deals)


def asked(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    found = book_from(f"{HELPERS}\nquestion ask:\n{body}").ask("ask")["it"]
    return {True: found.exact, False: 1 - found.exact} if found.kind == "chance" else dict(found.items())


def shares(values):
    counts = Counter(values)
    return {value: Fraction(count, counts.total()) for value, count in counts.items()}


def falls(sides, count):
    return [sorted(dice, reverse=True) for dice in product(range(1, sides + 1), repeat=count)]


@pytest.mark.parametrize("rule", RULES)
def test_a_fold_is_found_and_equals_enumeration(rule, every_order):
    expected = Counter()
    for (a, p), (b, q) in product(
        shares(map(tuple, falls(5, 4))).items(), shares(map(tuple, falls(3, 3))).items()
    ):
        expected[RULES[rule](a, b)] += p * q
    assert asked("a = pool(4d5)", "b = pool(3d3)", f"show it = {rule}") == expected


@pytest.mark.parametrize(
    "rule",
    [
        "a[1] - a[2]",
        "max(a) - min(a)",
        "straight(a)",
        "botched(a)",
        "sum(highest(2, sets(a)))",
        "net(a) * sum(a)",
    ],
)
def test_dice_of_several_sizes_are_dealt_together(rule, every_order):
    rolls = product(*(range(1, sides + 1) for sides in (5, 4, 4, 2, 2)))
    expected = shares(RULES[rule](sorted(dice, reverse=True), ()) for dice in rolls)
    assert asked("a = pool(2d2, d5, 2d4)", f"show it = {rule}") == expected


def test_each_die_may_lead_to_further_rolls():
    again = "b = [x if x > 1 else d3 for x in a]"
    ends = [
        (a, [x if x > 1 else y for x, y in zip(a, b, strict=True)])
        for a in falls(3, 3)
        for b in product((1, 2, 3), repeat=3)
    ]
    assert asked("a = pool(3d3)", again, "show it = sets(b)[1]") == shares(
        max(Counter(b).values()) for _, b in ends
    )
    assert asked("a = pool(3d3)", again, "show it = b[1]") == shares(b[0] for _, b in ends)
    wounds = ["it = 0", "for x in pool(40d6):", "    if x > 2 and d6 > 3: it += d3", "show it"]
    assert asked(*wounds)[0] == Fraction(2, 3) ** 40


@pytest.mark.parametrize(
    ("items", "six"),
    [
        ("[x if x > 2 else d6 for x in pool(40d6)]", Fraction(2, 9)),
        ("[x if x > 2 else d6 for x in pool(20d6, 20 of d6)]", Fraction(2, 9)),
        ("[y if y > 1 else d6 for y in [x if x > 2 else d6 for x in pool(40d6)]]", Fraction(25, 108)),
        ("[d6 for x in pool(40d6) where x > 3]", Fraction(1, 12)),
    ],
)
def test_a_large_pool_with_rerolls_is_not_listed(items, six):
    assert asked(f"show it = highest(1, bag(0, {items}))[1] < 6")[True] == (1 - six) ** 40


def test_some_dice_may_be_kept_and_the_rest_rolled_again():
    def lines(count, sides):
        kept = f"kept = [x for x in pool({count}d{sides}) where x > 2]"
        return kept, f"a = bag(kept, pool(({count} - count(kept))d{sides}))"

    ends = (
        [x if x > 2 else y for x, y in zip(a, b, strict=True)]
        for a in falls(4, 3)
        for b in product(range(1, 5), repeat=3)
    )
    assert asked(*lines(3, 4), "show it = straight(a)") == shares(map(run_of, ends))
    assert asked(*lines(12, 10), "show it = 10 in a")[False] == Fraction(88, 100) ** 12
    with_bonus = book_from(
        "question ask:\n    bonus = d6!\n    " + "\n    ".join([*lines(3, 4), "show it = sum(a) + bonus"])
    )
    assert with_bonus.ask("ask")["it"].mean == 3 * 3 + Fraction(21, 5)


@pytest.mark.parametrize(
    ("read", "fault"),
    [
        ("max(x for x in a where x > 9)", "the list is empty"),
        ("a[30 + count(x for x in a where x == 1)]", "a list of 40 has no item 41"),
        ("graded(a)", "no case applies"),
        ("allowed(a)", "1 is too low"),
    ],
)
def test_a_fault_is_named_though_the_pool_is_too_large_to_list(read, fault):
    with pytest.raises(odds.OddsError, match=fault):
        asked("a = pool(40d10)", f"show it = {read}")


@pytest.mark.parametrize(("keep", "kept"), [("kh2", slice(2)), ("kl3", slice(2, 5)), ("dl1", slice(4))])
def test_only_the_kept_dice_are_read(keep, kept, never_listed):
    expected = shares(sum(x for x in a[kept] if x > 1) * 10 + a[kept][1] for a in falls(4, 5))
    assert asked(f"a = pool(5d4{keep})", "show it = sum(x for x in a where x > 1) * 10 + a[2]") == expected


def test_a_list_of_like_rolls_keeps_the_order_of_its_rolls(never_listed):
    expected = shares(streak(dice) * 10 + dice[1] for dice in product(range(1, 5), repeat=5))
    assert asked("a = [d4 for i in 1..5]", "show it = streak(a) * 10 + a[2]") == expected


@pytest.mark.parametrize(("sides", "count"), [(3, 7), (6, 5), (1, 4)])
def test_sets_alone_are_listed_by_partition(sides, count):
    expected = shares(tuple(sorted(Counter(a).values(), reverse=True)) for a in falls(sides, count))
    assert asked(f"show it = sets(pool({count}d{sides}))") == expected


def test_hundreds_of_dice_that_are_only_summed_are_added_at_once():
    found = asked("show it = sum(x * x for x in pool(300d12))")
    assert sum(value * chance for value, chance in found.items()) == Fraction(300 * 650, 12)
    assert found[303] == Fraction(300, 12**300)


def test_a_pool_may_be_empty(never_listed):
    assert asked("a = pool(0d6)", "show it = count(x for x in a where x > 2) + d2") == shares([1, 2])


def test_birthdays():
    assert asked("show it = sets(pool(23d365))[1]")[1] == Fraction(perm(365, 23), 365**23)


def test_two_hands_come_from_one_deck(never_listed):
    deck = [1, 1, 2, 2, 3, 4, 4, 5]
    hands = [(set(a), set(b)) for a in combinations(range(8), 3) for b in combinations(range(8), 2)]
    expected = shares(sum(deck[i] for i in a) - 10 * max(deck[i] for i in b) for a, b in hands if not a & b)
    lines = [f"pack = bag({deck})", "a = draw 3 from pack", "b = draw 2 from pack"]
    assert asked(*lines, "show it = sum(a) - 10 * max(b)") == expected


def test_a_read_that_could_fail_counts_only_where_it_is_reached():
    lines = [
        "a = pool(9d6)",
        "it = 0",
        "if any(x > 5 for x in a) and d2 == 1: it = min(x for x in a where x > 5)",
    ]
    assert asked(*lines, "show it")[6] == (1 - Fraction(5, 6) ** 9) / 2


@pytest.mark.parametrize(
    "lines", ["if sixes > 30: bonus = odd(0)", "if sixes > 30: bonus = odd(sixes - 30) + d4"]
)
def test_a_figure_with_no_value_is_not_missed_where_no_roll_leads_to_it(lines):
    book = book_from(f"""
        rule odd(n): chance(d6 == 1 given n > 9)
        question ask:
            dice = pool(30d6)
            sixes = count(d for d in dice where d == 6)
            bonus = 0
            {lines}
            show result = sum(d for d in dice where d > 2) + bonus
    """)
    assert book.ask("ask")["result"].mean == 30 * 3
