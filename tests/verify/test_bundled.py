"""The faults of the two bundled systems, which their rulebooks state faithfully and never point out."""

import shutil
from fractions import Fraction
from pathlib import Path

import pytest

import odds
import verify
from verify.formats import render

FOUND = [
    ("example-mismatch", "wolfram", "the rules give 9, but the example has 6"),
    ("dead-end", "write", "Purify"),
    ("unreachable", "scholarship", "Art never passes 20"),
    ("unreachable", "scholarship", "tome never passes 10"),
    ("out-of-range", "pages_written", "below 0"),
    ("dead-end", "study", "can never happen"),
    ("dead-end", "spell", "can never happen"),
    ("trap", "research", "from Crystals 2 to 3"),
    ("contradiction", "any_source_will_do", "tutor"),
    ("contradiction", "research_subjects", "Metamagical"),
    ("gap", "first_study", "crystals"),
    ("gap", "permanence_cost", "oversize_item=undefined"),
    ("unreachable", "researched_college", "never High"),
    ("broken-claim", "cap_is_within_reach", "is 0%"),
    ("dead-end", "mesmerology", "can never happen"),
    ("unreachable", "corruption", "Possessed"),
    ("contradiction", "acadian_needs_tiers", "Tier"),
    ("out-of-range", "acadian_slots", "can be 0"),
    ("out-of-range", "task_minutes", "can be 0"),
    ("broken-claim", "twelve_domains", "Annulment"),
    ("broken-claim", "enough_domains", "is 6"),
    ("broken-claim", "any_spell_can_last", "Technique and Form"),
    ("broken-claim", "copying_serves_study", "can still learn"),
    ("near-duplicate", "spell_lists", "Expluvation"),
    ("near-duplicate", "spell_lists", "Vulconomy"),
    ("near-duplicate", "side_table", "Runik"),
    ("near-duplicate", "last_tiers", "say the same"),
    *(
        ("undefined", name, "never define")
        for name in ("catastrophe", "ambient_taint", "fumble_chart", "charm")
    ),
]
PROVED = [
    ("example-mismatch", "fourteen_crystals"),
    ("example-mismatch", "margin_of_fifteen"),
    ("dead-end", "climb"),
    *(("gap", f"{name}_ladder") for name in ("learning", "ritual", "energy")),
    ("broken-claim", "stage_never_falls"),
    ("broken-claim", "tomes_can_be_finished"),
    ("broken-claim", "tutors_suffice"),
    ("broken-claim", "opposites_are_mutual"),
    ("broken-claim", "two_specialists"),
    ("broken-claim", "elements_pair_off"),
    ("broken-claim", "eight_colours"),
    ("broken-claim", "never_free"),
    ("contradiction", "older_draft"),
    ("example-mismatch", "safe_routine"),
]


@pytest.fixture(scope="module")
def report():
    return verify.check_paths()


def faults(book, **readings):
    """Without the extents and the notes on rulings, which take half of the time, or other readings."""
    found = verify.check(odds.load(book), readings=readings, explain=False).findings
    return {(finding.check, finding.subject) for finding in found}


def test_every_known_fault_is_found(report):
    def is_found(check, subject, words):
        return any(
            (one.check, one.subject) == (check, subject) and words in one.message for one in report.findings
        )

    assert [entry for entry in FOUND if not is_found(*entry)] == []


def test_there_is_no_other_error(report):
    errors = {(one.check, one.subject) for one in report.findings if one.severity == "error"}
    assert errors <= {entry[:2] for entry in FOUND}


def test_what_is_sound_is_proved(report):
    assert set(PROVED) <= {(proof.check, proof.subject) for proof in report.proved}


def test_every_ruling_is_noted(report):
    books = map(odds.load, odds.bundled())
    rulings = {name for book in books for name, one in book._model.settings.items() if one.kind == "ruling"}
    assert {one.subject for one in report.findings if one.check == "ambiguity"} == rulings


def test_a_dead_ends_witness_answers_never(report):
    waits = {"write": "months", "study": "months", "spell": "months"}
    witnesses = {one.subject: one.witness for one in report.findings if one.check == "dead-end"}
    given = {name: value for name, value in witnesses["write"].items() if value is not None}
    assert given == {"int": 30, "art": 6, "level": 3, "purify": True}
    for question, result in waits.items():
        assert odds.load("mages-in-black").ask(question, **witnesses[question])[result].chance == 0


def test_the_report_is_short_and_says_who_is_struck_and_on_what_grounds(report):
    assert len(render(report, "text").splitlines()) <= 300
    found = {one.subject: one for one in report.findings if one.severity != "note"}
    assert found["write"].extent.startswith("Purify, with Int + 10 × Art at most 30 + 20 × Level: ")
    assert found["write"].command == "odds write --int 30 --purify"
    needs = {
        "wolfram": ["crystal_multiplier=rule"],
        "scholarship": ["extreme=by_30"],
        "corruption": ["aberration=starves"],
        "write": [],
    }
    assert needs == {name: [p.name for p in found[name].rests_on if p.kind == "reading"] for name in needs}


def test_findings_follow_the_readings():
    found = faults(
        "mages-in-black",
        crystal_multiplier="example",
        purify_penalty=0,
        extreme="roll_96",
    )
    assert not found & {
        ("example-mismatch", "wolfram"),
        ("dead-end", "write"),
        ("unreachable", "scholarship"),
    }
    assert ("dead-end", "study") in found
    found = faults("sancturi", aberration="gathers", channelling="pays")
    assert ("unreachable", "corruption") not in found and ("broken-claim", "never_free") in found


def test_editing_a_number_changes_both_the_odds_and_the_findings(report, tmp_path):
    copy = shutil.copytree(Path(odds.__file__).parent / "rulebooks" / "mages-in-black", tmp_path / "copy")
    chapter = copy / "6-books.md"
    chapter.write_text(
        chapter.read_text(encoding="utf-8").replace("20 * level", "21 * level"), encoding="utf-8"
    )
    before, after = (
        odds.load(book).ask("write", int=30, art=4, level=2) for book in ("mages-in-black", copy)
    )
    assert before["months"].mean == Fraction(100, 50) + Fraction(100, 30)
    assert after["months"].mean == Fraction(100, 49) + Fraction(100, 28)
    known = {(one.check, one.subject) for one in report.findings}
    assert faults(copy) - known == {
        ("broken-claim", "tomes_can_be_finished"),
        ("example-mismatch", "a_month_of_writing"),
    }
