"""A chart is checked in both directions, and a roll table's modifier is allowed for."""

import pytest
from support import book_from

import verify

CHART = """
| Attack \\ Armour | {} | {} | {} |
|---|---|---|---|
| {} | 1 | 0 | 0 |
| {} | 2 | 1 | 0 |

```odds
outcomes mails = cloth | leather | plate | mithril
chart blows{}
```
"""


def faults(text):
    return sorted((one.check, one.message) for one in verify.check(book_from(text)).findings)


@pytest.mark.parametrize(
    ("keys", "ranges", "expected"),
    [
        (("0-2", "3-5", "6+", "1-3", "4+"), "", []),
        (("5", "10", "15", "1", "3"), "", []),
        (("0-2", "4-5", "6+", "1-3", "4+"), "", [("gap", "no column covers 3")]),
        (("0-2", "2-5", "6+", "1-3", "5+"), "", [("gap", "no row covers 4"), ("overlap", "two columns cover 2")]),
        (("0-2", "3-5", "6", "1-3", "3+"), "columns: 0..9",
         [("gap", "no column covers 7 to 9"), ("overlap", "two rows cover 3")]),
        (("Cloth", "Leather", "Plate", "1", "2"), "columns: mails", [("gap", "no column covers mithril")]),
        (("Cloth", "Plate", "Plate", "1", "2"), "rows: 1..3",
         [("gap", "no row covers 3"), ("overlap", "two columns cover Plate")]),
    ],
)  # fmt: skip
def test_gaps_and_overlaps_are_found_among_rows_and_columns(keys, ranges, expected):
    found = faults(CHART.format(*keys, f":\n    {ranges}" if ranges else ""))
    assert found == [(check, f"Blows: {message}") for check, message in expected]


def test_a_gap_in_the_rows_and_one_in_the_columns_are_two_findings_on_the_chart():
    rule = "\nrule blow(a: 1..5, b: 0..7): blows[a, b]"
    found = verify.check(book_from(CHART.format("0-2", "4-5", "6+", "1-3", "5+", rule))).findings
    assert [(one.check, one.subject) for one in found] == [("gap", "blows")] * 2
    assert found[0].fingerprint != found[1].fingerprint


def test_a_cell_is_held_to_the_range_of_the_cells():
    found = faults(CHART.format("0-2", "3-5", "6+", "1-3", "4+", ":\n    cells: 0..1"))
    assert found == [("out-of-range", "Blows: `armour 0-2` can be 2, outside 0..1")]


WIND = "| d6 | Wind |\n|---|---|\n| 1-6 | 1 |\n| 7-8 | 2 |\n\n```odds\ntable wind\nrule gust(bonus: 0..3): {}.wind\n```"


@pytest.mark.parametrize(
    ("roll", "checks"),
    [
        ("bonus * roll(wind)", ["unreachable"]),
        ("roll(wind + bonus)", ["gap"]),
        ("roll(wind + bonus, capped)", []),
    ],
)
def test_a_modifier_reaches_further_rows_and_may_pass_the_last(roll, checks):
    assert [check for check, _ in faults(WIND.format(roll))] == checks
