"""A wait is checked wherever it is taken, as a goal or a hazard as the result that shows it is."""

import pytest
from support import book_from

import verify

CLIMB = """
input skill: 0..10 = 5
process climb(skill):
    state up = no
    each try:
        if d20 + skill >= 23: up = yes
    until up, perhaps never
process picking(skill):
    state up = no
    each try:
        choose bonus in 0..1
        if d20 + skill + bonus >= 24: up = yes
    until up, perhaps never
"""
TRIES = "rule tries(bonus):\n    wall = climb(bonus)\n    mean(wait until wall.up)\n"
ASK = "question ask(skill):\n    wall = climb(skill)\n"
PICK = "question ask(skill):\n    wall = picking(skill)\n"


def report_on(text):
    return verify.check(book_from(CLIMB + (TRIES if "tries" in text else "") + text))


@pytest.mark.parametrize(
    "text",
    [
        ASK + "    show t = mean(wait until wall.up)",
        ASK + "    show t = 10 * mean(wait until wall.up) + 1",
        ASK + "    t = mean(wait until wall.up)\n    show t\n    show twice = 2 * t",
        ASK + "    show w = wait until wall.up\n    show t = mean(wait until wall.up)",
        ASK + "    if mean(wait until wall.up) > 3:\n        show slow = yes",
        ASK + "    show t = tries(skill)",
        ASK + "    show t = tries(skill + 5) + tries(skill) + tries(skill + 6)",
        ASK + "    show t = tries(skill + d4 - 1)",
        ASK + "    show bad = tries(skill), hazard\n    show t = tries(skill)",
        PICK + "    aim for least mean(wait until wall.up)\n    show plan = plan of wall",
        PICK + "    aim for least mean(wait until wall.up)\n    show t = mean(wait until wall.up)",
        PICK + "    aim for least mean(wait until wall.up)\n    show skill",
        PICK
        + "    aim for least mean(wait until wall.up)\n    show w = wait until wall.up given ever wall.up",
        "claim quick:\n    for skill: tries(skill) <= 20",
        "rule alone(skill): tries(skill)",
    ],
)
def test_a_dead_end_is_found_once_wherever_the_wait_stands(text):
    (finding,) = [
        found
        for found in report_on(text).findings
        if found.subject != "quick" or found.check != "broken-claim"
    ]
    assert finding.check == "dead-end"
    assert finding.witness["skill"] + 20 < 23


@pytest.mark.parametrize(
    "text",
    [
        ASK + "    show t = mean(wait until wall.up), hazard",
        ASK + "    show t = mean(wait until wall.up), higher is better",
        ASK + "    show t = tries(skill), hazard",
        ASK + "    show w = wait until wall.up, hazard\n    show t = mean(wait until wall.up)",
        ASK + '    show t = tries(skill) unless skill < 3 because "too weak"',
        ASK + "    show bad = tries(skill), hazard\n    show t = tries(skill + 3)",
        PICK + "    aim for least mean(wait until wall.up)\n    show w = wait until wall.up, hazard",
        PICK + "    aim for greatest mean(wait until wall.up)\n    show plan = plan of wall",
        PICK + "    aim for greatest mean(wait until wall.up)\n    show skill",
    ],
)
def test_a_hazard_or_a_wait_that_is_not_taken_is_no_dead_end(text):
    assert report_on(text).findings == ()


def test_a_sound_wait_in_a_rule_is_proved():
    report = report_on("question ask(skill):\n    show t = tries(skill + 3) + tries(skill + 4)")
    assert report.findings == ()
    assert [one.subject for one in report.proved if one.check == "dead-end"] == ["ask"]


def test_a_claim_on_a_figure_with_no_value_says_so():
    endless = "process spin:\n    state face: 1..2 = 1\n    each turn:\n        face = d2\n"
    claim = "claim fair:\n    top = spin()\n    chance(top.face == 1 at end) >= 0"
    (finding,) = report_on(endless + claim).findings
    assert finding.check == "broken-claim" and "has no value" in finding.message
