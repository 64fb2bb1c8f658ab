"""The checks for faults of design that no claim or wait asks about: each finds its fault, and is quiet without it."""

from pathlib import Path

import pytest
from support import book_from

import odds
import verify


def found(text, *edits):
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return verify.check(book_from(text), cache=False).findings


def kinds(text, *edits):
    return [(finding.severity, finding.check) for finding in found(text, *edits)]


DUEL = """
input armour: 0..4 = 2
rule hurts(armour):
    d4 > armour
process duel(armour):
    state foe = 3
    each round:
        if hurts(armour): foe -= 1
    until foe == 0
question fight(armour):
    bout = duel(armour)
    show win = ever bout.foe == 0 within 5
"""
SHOP = """
process quest:
    state gold = 2
    state has_key = no
    each day:
        choose buys in key | cake | nothing where gold >= 2 or buys is nothing
        if buys is not nothing: gold -= 2
        if buys is key: has_key = yes
    until has_key
question purse:
    run = quest()
    show most = highest ever run.gold
"""


def test_a_process_that_cannot_end_is_a_warning_with_its_witness():
    (finding,) = found(DUEL)
    assert (finding.severity, finding.check, finding.witness) == ("warning", "dead-end", {"armour": 4})


def test_so_is_one_that_a_choice_can_lock_or_that_overshoots_its_end():
    assert kinds(SHOP) == [("warning", "dead-end")]
    assert kinds(DUEL, ("0..4", "0..3"), ("foe -= 1", "foe -= 2"), ("foe == 0 within", "foe < 0 within")) == [
        ("warning", "dead-end")
    ]


@pytest.mark.parametrize(
    "edit",
    [
        ("0..4", "0..3"),
        ("until foe == 0", "until foe == 0, perhaps never"),
        ("within 5", "within 5, hazard"),
        ("    d4 > armour", '    hopeless if armour >= 4 because "too thick"\n    d4 > armour'),
        ("    bout =", "    require armour < 4\n    bout ="),
    ],
)
def test_an_end_that_is_meant_not_to_come_is_no_fault(edit):
    assert kinds(DUEL, edit) == []


def test_a_stall_that_a_question_waits_through_is_one_error():
    assert kinds(DUEL, ("ever bout.foe == 0 within 5", "wait until bout.ended")) == [("error", "dead-end")]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("5 if d6 > 6 else n", "`d6 > 6` is never true"),
        ("\n    if 2d6 >= 2: give n\n    0", "`2d6 >= 2` is never false"),
        ("n > 2 and n < 1", "`n < 1` is never true"),
        ("n > 2 or n < 5", "`n < 5` is never false"),
        ("n + count(x for x in pool(3d6) where x == 0)", "`x == 0` is never true"),
        ("\n    if d6 == 7:\n        if n > 1: give 2\n    n", "`d6 == 7` is never true"),
        ("5 if d6 not in 1..6 else n", "`d6 not in 1..6` is never true"),
        ("5 if not (d6 > 6) else n", "`(d6 > 6)` is never true"),
        ("5 if n > 30 else n", None),
        ("5 if d6 + n > 30 else n", None),
        ("5 if d6 + luck > 6 else n", None),
        ("5 if d6 + (1 if style is bold else 0) > 6 else n", None),
        ("1 if n < 2 else 2 if n >= 2 and n < 4 else 3", None),
        ("\n    require d6 > 0\n    n", None),
    ],
)
def test_a_test_that_goes_only_one_way(body, said):
    declared = {"luck": "setting luck = 0", "style": "ruling style = wary | bold"}
    text = "\n".join(
        [f"rule main(n: 0..5): {body}", *(line for name, line in declared.items() if name in body)]
    )
    messages = [finding.message for finding in found(text) if finding.check == "unreachable"]
    assert [said in message for message in messages] == ([True] if said else [])


def test_a_test_is_reached_if_any_use_of_its_rule_reaches_it():
    text = "rule bonus(roll): 2 if roll > 6 else 0\nquestion plain: show it = bonus(d6)"
    assert kinds(text) == [("warning", "unreachable")]
    assert kinds(text + "\nquestion large: show it = bonus(d8)") == []
    assert kinds(text + "\nexample seven: bonus(7) is 2") == []


def test_a_shown_test_may_be_certain_but_not_one_that_picks_what_is_shown():
    assert kinds("question ask: show it = d6 > 6") == []
    assert kinds("question ask: show it = 1 if d6 > 6 else 0") == [("warning", "unreachable")]


SWINGS = (Path(__file__).parent / "bad" / "dominated-option.md").read_text(encoding="utf-8")


def test_a_dominated_option_says_by_what_and_by_how_much():
    (finding,) = found(SWINGS)
    assert "`wild` is never better than `careful`" in finding.message
    assert finding.verdict == "bounded"


@pytest.mark.parametrize(
    "edit",
    [
        (">= 6: foe", ">= 4: foe"),
        ("d6 + skill >= 6", "d6 + 3 * skill >= 6"),
        ("careful | wild", "careful | wild where swing is wild or rounds < 2"),
        (
            '"Win"\n',
            '"Win"\n    aim for least chance(ever bout.foe <= 0)\n    show spared = ever bout.foe <= 0\n',
        ),
    ],
    ids=["a tie", "best with some inputs", "offered alone", "best for another aim"],
)
def test_an_option_with_a_use_is_no_fault(edit):
    assert kinds(SWINGS, edit) == []


def test_an_opponents_option_is_judged_against_the_aim():
    (finding,) = found(SWINGS, ("choose", "opponent chooses"))
    assert "`careful` is never better than `wild`" in finding.message


HITS = """
input skill: 0..6 = 2, higher is better
question attack(skill):
    show hit = d20 + skill >= 12, higher is better
"""


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([], []),
        ([("+ skill", "- skill")], [("warning", "trap")]),
        ([("= 2, higher", "= 2, lower")], [("warning", "trap")]),
        ([("= 2, higher", "= 2, lower"), ("+ skill", "- skill")], []),
        ([("0..6 = 2", "yes/no"), ("+ skill", "- (2 if skill else 0)")], [("warning", "trap")]),
        ([("= 2, higher is better", "= 2"), ("+ skill", "+ abs(skill - 3)")], [("note", "trap")]),
        ([("= 2, higher is better", "= 2"), ("+ skill", "- abs(skill - 3)")], []),
    ],
)
def test_an_input_that_works_the_wrong_way(edits, expected):
    assert kinds(HITS, *edits) == expected


def test_only_a_number_or_a_truth_can_be_higher():
    with pytest.raises(odds.RulebookError, match="cannot be higher or lower"):
        book_from("input size: big | small, higher is better")


def test_the_mark_on_an_ending_takes_no_name():
    book = book_from(DUEL.replace("foe", "perhaps").replace("armour", "never"))
    assert book.ask("fight", never=0)["win"].exact == 1


@pytest.mark.parametrize(
    ("lines", "idle"),
    [
        ("show it = d6 + skill + shield", []),
        ("show it = d6 + skill", ["shield"]),
        ("show it = d6 + skill + min(0, shield)", ["shield"]),
        ("show it = d6 + skill + (1 if shield == 3 and skill == 5 else 0)", []),
        ("require shield < 3\n    show it = d6 + skill", []),
        ("run = walk(skill, shield)\n    show it = run.at after 2", ["shield", "name load"]),
        ("show it = d6 + skill + shield * weight", []),
        ("unused = weight\n    show it = d6 + skill + shield", ["weight"]),
    ],
)
def test_what_changes_nothing(lines, idle):
    text = f"input skill: 0..5\ninput shield: 0..3\nquestion parry(skill, shield):\n    {lines}\n"
    text += "setting weight: 0..1 = 0\n" if "weight" in lines else ""
    text += (
        "process walk(pace, load):\n    state at = 0\n    each step: at += pace\n" if "walk" in lines else ""
    )
    assert [finding.detail for finding in found(text) if finding.check == "no-effect"] == idle


def test_a_setting_with_no_range_leaves_cases_that_cannot_all_be_tried():
    assert kinds("setting edge = 2\ninput level: 0..2\nquestion ask(level): show it = level > d(edge)") == []


def test_a_ruling_is_idle_unless_a_result_or_a_claim_turns_on_it():
    text = "ruling ties = win | lose\nquestion ask: show it = d6"
    assert kinds(text) == [("warning", "no-effect")]
    assert kinds(text + "\nclaim fair: ties is win") == []


BOUT = """
rule blow(sharp: yes/no): d4 + (1 if sharp else 0)
process bout:
    state foe = 12
    state rested = no
    state rounds = 0
    each round:
        choose rest in [no, yes] where not (rest and rested)
        if rest:
            rested = yes
        else:
            foe -= blow(rested)
        rounds += 1
    until foe <= 0 or rounds == 4
question fight:
    run = bout()
    aim for greatest chance(ever run.foe <= 0)
    show win = ever run.foe <= 0
"""


@pytest.mark.parametrize(
    ("edits", "idle"),
    [
        ([], []),
        ([("(1 if sharp else 0)", "1")], ["sharp"]),
        ([("rested = yes", "restd = yes")], ["restd", "rested"]),
        (
            [
                ("rested = yes", "rounds += 1"),
                ("run = bout()", "new = bout()\n    run = new with {rested: yes}"),
            ],
            [],
        ),
    ],
)
def test_a_name_that_nothing_reads_or_a_state_that_nothing_changes(edits, idle):
    details = [finding.detail for finding in found(BOUT, *edits) if finding.check == "no-effect"]
    assert sorted(details) == [f"name {name}" for name in idle]


def test_a_variable_that_only_an_example_reads_is_used():
    text = "rule hits:\n    die = d20\n    margin = die - 15\n    die >= 15\n"
    assert kinds(text) == [("warning", "no-effect")]
    assert kinds(text + "example near: hits rolling 17 is yes where margin is 2") == []


def test_yes_and_no_are_options_too():
    said = [finding.message for finding in found(BOUT, ("(1 if sharp else 0)", "(0 if sharp else 1)"))]
    assert any(message.startswith("`yes` is never better than `no`") for message in said)
