"""Each game in examples/ gives its published result."""

from fractions import Fraction
from pathlib import Path

import pytest

import odds

EXAMPLES = Path(__file__).parent.parent / "examples"


def ask(game, question, **inputs):
    return odds.load(EXAMPLES / f"{game}.md").ask(question, **inputs)


def test_craps_pass_line():
    answer = ask("craps", "craps")
    assert answer["wins"].exact == Fraction(244, 495)
    assert answer["rolls"].mean == Fraction(557, 165)


def test_death_saves():
    assert ask("death-saves", "death_saves")["survives"].exact == Fraction(4761, 8000)


def test_risk():
    answer = ask("risk", "battle", attackers=4, defenders=4)
    assert [chance * 7776 for _, chance in answer["first_round"].items()] == [2275, 2611, 2890]
    assert answer["wins"].exact == Fraction(16132151698115, 33853318889472)
    assert answer["survivors"].probability(0) == 1 - answer["wins"].exact


def test_ironsworn_uses_one_action_die_against_both_challenge_dice():
    assert ask("ironsworn", "action", stat=1)["strong_hit"].exact == Fraction(91, 600)


def test_pig_holds_at_twenty():
    answer = ask("pig", "pig")
    assert answer["points"].mean == Fraction(492303203, 60466176)
    assert min(row.situation["points"] for row in answer["plan"].rows if row.choice == "hold") == 20


@pytest.mark.parametrize("p", [Fraction(0), Fraction(1, 3), Fraction(1, 2), Fraction(18, 37), Fraction(1)])
def test_gamblers_ruin(p):
    assert ask("gamblers-ruin", "ruin", coins=2, goal=4, p=p)["wins"].exact == p**2 / (2 * p**2 - 2 * p + 1)
