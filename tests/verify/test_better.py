"""The checks that rest on `higher is better`: endless gains and dominated rows."""

import random
from itertools import product

import pytest
from support import book_from

import odds
import verify

gains, dominated = "endless-gain", "dominated-row"
SHOP = """
input haggle: 0..3 = 0 "Haggle"
process trading(haggle):
    state gold = 10 "Gold", higher is better
    state swords = 0, done = no
    {more}
    each visit:
        choose deal in buy | sell | leave where (deal is not buy or gold >= 8) and (deal is not sell or swords > 0)
        if deal is buy:
            gold -= 8
            swords += 1
        if deal is sell:
            swords -= 1
            {sale}
        done = deal is leave
    until done{ending}
"""
WORK = """
process working:
    state gold = 0
    state done = no
    each day:
        choose task in work | rest | retire
        if task is work{luck}: gold = {wage}
        done = task is retire
    until done{ending}
question career:
    life = working()
    {looks}
"""
RICH = "aim for greatest mean(life.gold at end)\n    show gold = mean(life.gold at end)"


def results(check, text):
    report = verify.check(book_from(text), explain=False)
    return [result for result in (*report.findings, *report.proved, *report.bounded) if result.check == check]


def messages(check, text):
    return [one.message for one in results(check, text) if isinstance(one, verify.Finding)]


def shop(sale, more="", ending=""):
    return messages(gains, SHOP.format(sale=sale, more=more, ending=ending))


def work(looks=RICH, wage="gold + 1", luck="", ending=""):
    return messages(gains, WORK.format(looks=looks, wage=wage, luck=luck, ending=ending))


def test_buying_and_selling_back_for_more_is_shown():
    assert shop("gold += 9") == [
        "Gold can rise for ever at no cost."
        " From Gold 10, Swords 0, Done no: buy (Gold 2), then sell (Gold 11), and again"
    ]


def test_the_gain_may_need_other_inputs():
    assert "with Haggle 3" in shop("gold += 6 + haggle")[0]


@pytest.mark.parametrize(
    ("sale", "more", "ending", "words"),
    [
        ("gold += 8 + d4", "", "", "for ever"),
        ("gold += 9\n            sales += 1", "total sales", "", "for ever"),
        ("gold = min(gold + 9, 50)", "", "", "round after round"),
        ("gold += 9", "", " or gold >= 100", "round after round"),
    ],
)
def test_other_gains(sale, more, ending, words):
    assert words in shop(sale, more, ending)[0]


@pytest.mark.parametrize(
    ("sale", "more", "ending"),
    [
        ("gold += 8", "", ""),
        ("gold += 4", "", ""),
        ("gold += d12", "", ""),
        ("gold += 9\n            stock -= 1", "state stock = 5", " or stock == 0"),
        ("gold += 9\n            fame -= 1", "state fame = 5, higher is better", ""),
        ("gold += 9\n            tax += 1", "total tax, lower is better", ""),
        (
            "gold += 9\n            done = d6 == 1\n            caught = done",
            "state caught = no",
            " or caught",
        ),
    ],
)
def test_a_loss_or_a_cost_is_quiet(sale, more, ending):
    assert shop(sale, more, ending) == []


def test_an_aim_or_a_result_calls_a_quantity_good():
    assert "work (Gold 1)" in work()[0] and work(luck=" and d6 == 6")
    assert work("show most = highest ever life.gold, higher is better")
    assert not work("show most = highest ever life.gold")
    assert not work(RICH.replace("greatest", "least"))


def test_wages_are_sound_where_they_end_or_the_days_count():
    assert not work(wage="min(gold + 1, 20)") and not work(ending=" or gold >= 5000")
    assert not work(ending=" or gold == 40")
    assert not work("aim for least mean(wait until life.gold >= 9)\n    show plan = plan of life")


def table(rows, *columns):
    lines = "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)
    heading = "| Weapon | " + " | ".join(column.partition(":")[0] for column in columns) + " |\n"
    said = "".join(f"    {column}\n" for column in columns)
    rule = "|---" * (len(columns) + 1) + "|\n"
    return f"{heading}{rule}{lines}\n```odds\noutcomes grades = poor < fine\ntable weapons:\n{said}```\n"


def beaten(rows, *columns):
    found = results(dominated, table(rows, *columns))
    return [one.detail for one in found if isinstance(one, verify.Finding)]


def test_a_weapon_that_nobody_would_buy():
    rows = [("Club", "1d4", "5 gp"), ("Mace", "1d6", "5 gp"), ("Maul", "2d6", "10 gp")]
    assert messages(dominated, table(rows, "damage: higher is better", "cost: lower is better")) == [
        "Weapons: Mace matches or beats Club in every way, with damage 1d6 against 1d4 and the same cost"
    ]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("2d6", "1d12", []),  # the higher mean is less likely to reach 12
        ("2d6", "1d10", ["b"]),
        ("1d4+2", "3", ["b"]),
        ("1d6", "1d6", ["b"]),
        ("1d6", "1d6!", ["a"]),
        ("1d4!", "1d20", []),
        ("1d4!", "1d6!", []),
        ("yes", "no", ["b"]),
        ("3", "-", []),
    ],
)
def test_cells_are_compared_whole(first, second, expected):
    assert beaten([("A", first), ("B", second)], "damage: higher is better") == expected


def test_ordered_outcomes_are_ranked():
    assert beaten([("A", "poor"), ("B", "fine")], "make: grades, higher is better") == ["a"]


def test_dominance_agrees_with_counting():
    draws = random.Random(1)
    for _ in range(15):
        rows = {name: (draws.randint(1, 2), draws.choice([2, 4, 6]), draws.randint(1, 4)) for name in "abcde"}
        sums = {name: list(map(sum, product(range(1, s + 1), repeat=n))) for name, (n, s, _) in rows.items()}
        reach = {name: [sum(x >= t for x in own) / len(own) for t in range(13)] for name, own in sums.items()}

        def matches(a, b, rows=rows, reach=reach):
            return rows[a][2] <= rows[b][2] and all(x >= y for x, y in zip(reach[a], reach[b], strict=True))

        expected = [
            b for b in rows if any(a != b and matches(a, b) and (a < b or not matches(b, a)) for a in rows)
        ]
        written = [(name, f"{n}d{s}", cost) for name, (n, s, cost) in rows.items()]
        assert beaten(written, "damage: higher is better", "cost: 0..9, lower is better") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table([("A", "sharp")], "edge: higher is better"), "not a number"),
        (table([("A", "sharp")], "edge: text, higher is better"), "cannot be higher or lower"),
        (table([("A", "1")], "edge: more is better"), "has no meaning here"),
        (
            'process p:\n    state a = "x", higher is better\n    each turn: a = "y"',
            "cannot be higher or lower",
        ),
    ],
)
def test_what_cannot_be_ranked(text, cause):
    with pytest.raises(odds.RulebookError, match=cause):
        book_from(text)


def test_the_new_words_are_still_names():
    text = "process p:\n    state higher = 1, better = 2\n    total lower, is_better\n    each turn: lower += higher\n"
    assert (
        book_from(text + "question q:\n    r = p()\n    show x = mean(r.lower after 2)").ask("q")["x"].exact
        == 2
    )
