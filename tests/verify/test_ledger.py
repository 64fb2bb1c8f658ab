"""Nothing passes unchecked: settings, sheets, figures with no value, rare traces and narrow claims."""

import itertools
import random
import shlex
from pathlib import Path

import pytest
from support import book_from, run_odds

import odds
import verify
from odds.language.values import Record
from verify.evidence.classes import representatives
from verify.ledger.context import Context

CASES = Path(__file__).parent / "cases"
FORGE = """
input armour: 0..500 = 0
rule pierces(armour):
    hopeless if armour >= 4 because "no arrow gets through"
    d4 > armour
process forging(armour):
    state progress = 0
    each day: {}
    until progress >= 3
question ask(armour):
    work = forging(armour)
    show days = wait until work.ended
"""
DUEL = """
process duel(skill):
    state won = no, lost = no
    each round:
        won = d20 + skill >= 15
        lost = not won and skill < 5 and d2 == 1
    until won or lost
rule rounds(skill):
    fight = duel(skill)
    mean(wait until fight.won)
claim pace: for skill in 0..9: {}
"""


def errors(text, **options):
    return [found for found in verify.check(book_from(text), **options).findings if found.severity == "error"]


@pytest.mark.parametrize(
    ("name", "check", "witness"),
    [
        ("minus-one-steps", "out-of-range", {"n": 0}),
        ("no-aim", "gap", {}),
        ("work-out", "out-of-range", {"strength": 3}),
        ("step-without-a-value", "gap", {}),
        ("narrow-claim", "broken-claim", {"a": 17, "b": 41, "c": 23}),
        ("endless-profit", "broken-claim", {"price": 9}),
        ("wait-that-may-not-end", "broken-claim", {"skill": 0}),
        ("claim-without-a-value", "broken-claim", {"armour": 1}),
        ("unrelated-hopeless", "dead-end", {"armour": 0}),
    ],
)
def test_a_silent_pass_is_an_error(name, check, witness):
    found = errors((CASES / f"{name}.md").read_text("utf-8"), explain=False)
    assert [(finding.check, finding.witness) for finding in found] == [(check, witness)]


@pytest.mark.parametrize(
    ("name", "check", "ending"),
    [
        ("deck-runs-out", "out-of-range", "Attack 11. Draw from pile: Crit"),
        ("nobody-to-strike", "out-of-range", "Goblin hit"),
        ("fight-after-a-wipe", "dead-end", "Now: Party 0, 0, 0, 0"),
        ("step-without-a-value", "gap", "Turn 3"),
    ],
)
def test_a_trace_finds_what_is_too_large_to_follow(name, check, ending):
    limits = odds.Limits(work=4_000_000, states=300)
    found = errors((CASES / f"{name}.md").read_text("utf-8"), limits=limits, explain=False)
    (finding,) = (finding for finding in found if finding.check == check)
    assert finding.story[0].startswith("At the start") and ending in finding.story[-1]


def test_a_command_goes_on_for_as_many_steps_as_the_fault_needs():
    (finding,) = errors("""
        input turns: 1..9 = 2
        process drain:
            state left = 4, share = 0
            each turn:
                left -= 1
                share = 12 / left
        question ask(turns):
            run = drain()
            show share = run.share after turns
    """)
    assert finding.reproduction.inputs == {"turns": "4"} and len(finding.story) == 5


def test_the_command_of_a_fault_under_a_setting_shows_it():
    (finding,) = verify.check_paths([CASES / "setting-of-nought.md"]).findings
    assert finding.reproduction.readings == {"armour_step": "0"}
    assert "the divisor is 0" in run_odds(*shlex.split(finding.command)[1:]).err


def test_settings_are_varied_together_and_claims_go_by_those_in_force():
    text = """
        setting step: 0..4 = 2
        setting bonus = 3
        ruling ties = win | lose
        rule soak(armour: 0..9) -> 0..4: armour // (step + (1 if ties is win else 0) + bonus - 3)
    """
    report = verify.check(book_from(text))
    (finding,) = (found for found in report.findings if found.severity == "error")
    assert finding.message.startswith("Under the settings step=0, ties=lose: ") and report.held == ("bonus",)
    (proof,) = (proof for proof in report.proved if proof.check == "out-of-range")
    assert proof.over.endswith("under step=2, ties=win and bonus=3")
    assert not errors(text, readings={"ties": "win"})


def test_every_row_of_a_sheet_is_checked():
    (finding,) = errors("""
        outcomes arts = fire | water
        input levels: 0..5 = 1 for each art in arts
        input power: 0..60 = 1
        work out power = 12 // (levels[fire] + levels[water])
        question ask(power): show hit = d6 > power
    """)
    assert finding.witness == {"levels.fire": 0, "levels.water": 0}


@pytest.mark.parametrize(
    ("claim", "broken"),
    [
        ("rounds(skill) >= 1", False),
        ("min(rounds(skill), 50) <= 50", False),
        ("rounds(skill) <= 1000000", True),
    ],
)
def test_an_endless_mean_is_beyond_any_number(claim, broken):
    assert [found.check for found in errors(DUEL.format(claim), explain=False)] == (
        ["broken-claim"] if broken else []
    )


@pytest.mark.parametrize(
    ("step", "is_dead"),
    [
        ("progress += 1 if pierces(armour) else 0", False),
        ("progress += 1 if pierces(armour) and not pierces(armour + 4) else 0", False),
        ("progress += 1 if pierces(armour) and (armour < 4 or d20 >= 24) else 0", True),
        ("progress = min(2, progress + 1) if pierces(armour + 4) or d2 == 1 else progress", True),
    ],
)
def test_hopeless_excuses_only_the_dead_end_that_it_causes(step, is_dead):
    assert [found.check for found in errors(FORGE.format(step), explain=False)] == (
        ["dead-end"] if is_dead else []
    )


def test_a_claim_that_was_only_sampled_is_unknown():
    text = "claim fair: for a in 1..900, b in 1..900: chance(3d6 + d20 + (a * b) mod 7 >= 9 + (a + b) mod 5) > 1/2"
    report = verify.check(book_from(text), limits=odds.Limits(solver=20_000, work=200_000))
    assert [found.check for found in report.findings] == ["unknown"] and not report.bounded
    assert report.obligations["unknown"] == 1


def test_a_rule_that_cannot_be_checked_is_a_warning():
    (finding,) = verify.check(book_from("rule share(n): 6 / n")).findings
    assert (finding.check, finding.severity) == ("unreachable", "warning")


def test_a_fault_in_one_result_hides_none_in_another():
    found = errors(
        "input n: 1..99999 = 1\nquestion ask(n):\n    show a = 1 / max(0, 500 - n)\n    show b = 1 / (n - 777)"
    )
    assert [finding.witness for finding in found] == [{"n": 500}, {"n": 777}]


def test_a_line_that_is_refused_before_it_is_needed_is_no_fault():
    text = "input n: 0..99999 = 1\nquestion ask(n):\n    share = 6 / n\n    require n > 0\n    show share"
    assert not errors(text)


@pytest.mark.parametrize(
    "lines",
    [
        "aim for greatest mean(6 / run.x at end)\n    show plan = plan of run",
        "aim for greatest chance(ever run.x == 1)\n    later = run from when 6 / (run.x - 2) < 0\n"
        "    show it = ever later.ended",
    ],
)
def test_a_fault_in_an_aim_or_an_origin_is_found(lines):
    process = "process pick:\n    state x = 2\n    each turn:\n        choose m in 0..1\n        x = m\n"
    found = errors(f"{process}    until x < 2\nquestion ask:\n    run = pick()\n    {lines}")
    assert [finding.message for finding in found] == ["The divisor is 0"]


@pytest.mark.parametrize("seed", range(25))
def test_one_case_of_each_class_gives_every_answer_that_any_case_does(seed):
    draws = random.Random(seed)

    def term(depth):
        if not depth:
            return draws.choice(["a", "b", "c", "bonus", "2", "d2"])
        form = draws.choice(["{} + {}", "{} - {}", "{} + {}", "abs({}) * {}", "min({}, {})", "twice({}, {})"])
        return f"({form.format(term(depth - 1), term(depth - 1))})"

    book = book_from(
        "rule twice(a, c):\n    a += c\n    a + sum(c for c in 1..2)\n"
        f"rule main(a: 0..3, b: -1..2, c: 1..3):\n    bonus = a - c\n    total = {term(2)}\n    total += b\n    total"
    )
    context = Context(book._model, {}, odds.Limits())
    subject, engine = context.subject(book._model.rules["main"]), context.engine()

    def answers(points):
        return {
            Record(*zip(*sorted(engine.run(subject.routine, point).weights.items()), strict=True))
            for point in points
        }

    every = [
        dict(zip("abc", case, strict=True)) for case in itertools.product(range(4), range(-1, 3), range(1, 4))
    ]
    assert answers(representatives(engine, subject.routine, subject.parameters, 100)) == answers(every)
