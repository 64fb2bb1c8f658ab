import json
from pathlib import Path

import pytest

from odds.errors import InputError, Place
from odds.limits import Limits
from verify.baseline import Comparison, accepted_unknowns, baseline_text, compare, fails, read_baseline
from verify.findings import Finding, Remark, Report, Struck


def finding(check="gap", file="notes/moor.md", line=5, **rest):
    fields = {"subject": "Omens", "book": Path(file).name, "detail": "d6 4..4", "message": "no row"}
    return Finding(check=check, place=Place(file, line), **fields | rest)


def report(*findings, **rest):
    return Report(findings=findings, **rest)


@pytest.fixture
def accept(tmp_path):
    def accept(*findings):
        path = tmp_path / "baseline.json"
        path.write_text(baseline_text(report(*findings)), encoding="utf-8")
        return read_baseline(path, Limits())

    return accept


def test_new_known_and_mended(accept):
    kept, fresh = finding(line=90), finding("overlap")
    comparison = compare(report(kept, fresh), accept(finding(), finding(subject="Tides")))
    assert (comparison.new, comparison.known) == ((fresh,), (kept,))
    assert [entry.subject for entry in comparison.mended] == ["Tides"]


def test_the_text_depends_on_no_order_line_or_checkout():
    here = finding(file=str(Path.cwd() / "notes/moor.md"), line=70)
    other = finding(subject="Ærial")
    assert baseline_text(report(finding(), other)) == baseline_text(report(other, here))


def test_a_version_1_file_opens_for_ever(tmp_path):
    path = tmp_path / "baseline.json"
    entry = {"check": "gap", "fingerprint": "621fcbc0c4cfab435639", "added-later": 1}
    path.write_text(json.dumps({"kind": "odds-baseline", "version": 1, "findings": [entry]}))
    assert compare(report(finding()), read_baseline(path, Limits())).new == ()


def test_a_second_finding_with_one_fingerprint_is_new(accept):
    twin = finding(file="drafts/moor.md")
    assert compare(report(twin, finding()), accept(finding())).new == (twin,)
    assert len(compare(report(finding()), accept(finding(), finding())).mended) == 1


def test_a_moved_file_keeps_its_findings(accept):
    assert compare(report(finding(file="book/moor.md")), accept(finding())).new == ()


def test_an_unknown_is_accepted_only_by_name(accept, tmp_path):
    unknowns = report(finding("unknown"), finding("unknown", subject="Tides"))
    assert accept(*unknowns.findings) == ()
    accepted = accepted_unknowns(unknowns, ["Tides"], Comparison())
    (tmp_path / "b.json").write_text(baseline_text(unknowns, accepted=accepted), encoding="utf-8")
    comparison = compare(unknowns, read_baseline(tmp_path / "b.json", Limits()))
    assert (comparison.new, comparison.known) == (unknowns.findings[:1], unknowns.findings[1:])
    assert accepted_unknowns(unknowns, [], comparison) == accepted
    with pytest.raises(InputError, match="no unknown is about `Moon`"):
        accepted_unknowns(unknowns, ["Moon"], comparison)


@pytest.mark.parametrize(
    ("before", "now", "is_new"),
    [
        ({"at_defaults": False}, {"at_defaults": True}, True),
        ({"at_defaults": True}, {"at_defaults": False}, False),
        ({"struck": Struck(4, "n: 1..9")}, {"struck": Struck(5, "n: 1..9")}, True),
        ({"struck": Struck(4, "n: 1..9")}, {"struck": Struck(3, "n: 1..9")}, False),
        ({"struck": Struck(4, "n: 1..9")}, {"struck": Struck(5, "n: 1..10")}, False),
        ({}, {"at_defaults": True, "struck": Struck(5, "n: 1..9")}, False),
    ],
)
def test_a_known_finding_that_has_spread_is_new_again(accept, before, now, is_new):
    comparison = compare(report(finding(**now)), accept(finding(**before)))
    assert (len(comparison.new), len(comparison.known), comparison.mended) == (is_new, not is_new, ())


@pytest.mark.parametrize(
    ("known", "now"),
    [
        (finding(), report(unreadable=(Remark(place=Place("notes/moor.md", 1), message="not UTF-8"),))),
        (finding(book="moor"), report(unreadable=(Remark(place=Place("notes/two.md", 1), message="typo"),))),
        (
            finding(),
            report(skipped=(Remark(place=Place("notes/moor.md", 3), message="odd row", subject="Omens"),)),
        ),
        (finding(), report(finding("unknown"))),
    ],
)
def test_what_was_not_checked_is_not_mended(accept, known, now):
    assert compare(now, accept(known)).mended == ()


def test_an_unreadable_note_does_not_hide_that_another_is_mended(accept):
    now = report(unreadable=(Remark(place=Place("notes/other.md", 1), message="not UTF-8"),))
    assert len(compare(now, accept(finding())).mended) == 1


@pytest.mark.parametrize(("path", "mended"), [(".", 1), ("notes", 1), ("notes/moor.md", 1), ("drafts", 0)])
def test_only_verified_paths_can_be_mended(accept, path, mended):
    assert len(compare(report(), accept(finding()), [Path(path)]).mended) == mended


@pytest.mark.parametrize(
    ("check", "failing"),
    [("gap", {"error", "warning", "note"}), ("trap", {"warning", "note"}), ("ambiguity", {"note"})],
)
def test_fail_on(accept, check, failing):
    found = report(finding(check))
    assert {level for level in ("error", "warning", "note", "never") if fails(found, None, level)} == failing
    assert not fails(found, compare(found, accept(finding(check))), "note")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[" * 100_000, "not a baseline"),
        ('{"version": 1, "findings": []}', "not a baseline"),
        ('{"kind": "odds-baseline", "version": 2}', "later release"),
        ('{"kind": "odds-baseline", "version": 1}', "list of `findings`"),
        ('{"kind": "odds-baseline", "version": 1, "findings": [3]}', "finding 1 has no `fingerprint`"),
        ('{"kind": "odds-baseline", "version": 1, "findings": [{"fingerprint": []}]}', "not text"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files(tmp_path, text, message):
    path = tmp_path / "baseline.json"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        read_baseline(path, Limits())
