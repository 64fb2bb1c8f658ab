"""Tables with dice in them, which release 0.1.0 opened and answered."""

from fractions import Fraction

import pytest
from support import book_from


def answer(heading, first, second, shown):
    table = f"| {heading} | Harm |\n|---|---|\n| {first} |\n| {second} |\n"
    return book_from(f"{table}\n```odds\ntable t\nquestion q: show it = {shown}\n```").ask("q")["it"]


@pytest.mark.parametrize("cell", ["d{2,4,9}", "2d6ro1", "3d6x10", "d{,}"])
def test_dice_that_are_used_as_names_are_names(cell):
    assert answer("Item", f"axe | {cell}", "bow | d6", f't[axe].harm == "{cell}"').value is True


def test_a_heading_with_dice_may_stand_over_names():
    assert answer("2d6ro1", "axe | 1", "bow | 2", "t[bow].harm").exact == 2


@pytest.mark.parametrize(
    ("heading", "low", "high", "chance"),
    [
        ("d6 x 10", "1-3", "4-6", Fraction(1, 2)),
        ("d6 x 10", "3 or less", "4+", Fraction(1, 2)),
        ("2d6 x 2", "4-11", "12+", Fraction(13, 18)),
        ("d6 x 10", "10-20", "30-60", Fraction(2, 3)),
        ("d66 + 10", "11-36", "41+", Fraction(2, 3)),
        ("d100 + 10", "01-50", "51-00, 101+", Fraction(3, 5)),
    ],
)
def test_arithmetic_in_a_heading_keeps_the_kind_of_its_die(heading, low, high, chance):
    assert answer(heading, f"{low} | 0", f"{high} | 1", "roll(t).harm").mean == chance


CHESTS = """
| Weapon | Damage | Code |
|---|---|---|
| Maul | 2d6ro1 | 2d6ro1 |

| Chest | Code |
|---|---|
| Oak | 2d6ro1 |

```odds
table weapons
table chests
outcomes codes = "2d6ro1" | other
RULES
question blow: show damage = weapons[maul].damage
```
"""


@pytest.mark.parametrize(
    "rules",
    [
        'rule is_rich: chests[oak].code == "2d6ro1"',
        "rule same(a, b): a == b\nrule is_rich: same(chests[oak].code, other)",
        "rule is_rich:\n    chest = chests[oak]\n    chest.code in codes",
        "rule is_rich: weapons[maul].code == chests[oak].code and chests[oak].code in codes",
        "rule code_in(table): table[oak].code\nrule code: code_in(chests)",
        "claim all_alike: for chest in chests where chests[chest].code == weapons[maul].code: yes",
    ],
)
def test_a_column_of_names_leaves_the_other_columns_as_dice(rules):
    assert book_from(CHESTS.replace("RULES", rules)).ask("blow")["damage"].mean == Fraction(47, 6)
