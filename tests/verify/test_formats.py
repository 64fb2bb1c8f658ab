import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from click import unstyle
from markdown_it import MarkdownIt

from odds.errors import InputError, Place
from verify.baseline import Comparison, Entry
from verify.findings import CHECKS, Finding, Proof, Remark, Report
from verify.formats import FORMATS, render

ROW = Place("my notes/café, 1.md", 12, 3, 3, "| 1-3 | Crows |")
GAP = Finding(
    check="gap",
    subject="Omens",
    book="café, 1.md",
    place=ROW,
    message="no row covers a roll of 4 on d6",
    witness={"roll": 4, "lucky": True},
    extent="17% of rolls",
    command='odds roll "d6"',
    help="add a row for `4`",
    related=((replace(ROW, line=13), "the next row"),),
)
TRAP = Finding(check="trap", subject="bribe", place=Place("city.md", 2), message="a third coin does harm")
PROOF = Proof(check="gap", subject="Tides", place=Place("city.md", 30), message="complete", over="2-12")
REPORT = Report(
    findings=(TRAP, GAP),
    proved=(PROOF,),
    bounded=(replace(PROOF, subject="haggle", message="no trap", over="coins 1, 5", verdict="bounded"),),
    skipped=(Remark(place=Place("city.md", 40), message="Loot: odd row"),),
    informal=(Remark(place=Place("city.md", 50), message="Preface"),),
    unreadable=(Remark(place=Place("old.md", 1), message="not UTF-8"),),
    files=3,
    readings={"ties": "defender"},
)
MENDED = Entry(file="city.md", subject="Curfew", check="overlap", message="two rows", fingerprint="0" * 20)
COMPARISON = Comparison(new=(GAP,), known=(TRAP,), mended=(MENDED,))

HOSTILE = (
    "\x1b[2J\x00\ufffe\udc80\u202e\n::error::x\r::stop-commands::y ##[error]z <script>a</script> ]]> "
    "![b](http://c) *d* ``` `e``<i>` " + "::warning::w " * 12
)


def hostile():
    place = Place(HOSTILE, 1, 1, 4, HOSTILE.replace("\n", ""))
    texts = dict.fromkeys(("subject", "message", "extent", "command", "help", "suggestion"), HOSTILE)
    finding = replace(GAP, place=place, witness={HOSTILE: HOSTILE}, related=((place, HOSTILE),), **texts)
    proofs = (Proof(check="gap", subject=HOSTILE, place=place, message=HOSTILE, over=HOSTILE),)
    remarks = (Remark(place=place, message=HOSTILE),)
    report = Report(
        findings=(finding, finding),
        proved=proofs,
        bounded=proofs,
        skipped=remarks,
        informal=remarks,
        unreadable=remarks,
        readings={HOSTILE: HOSTILE},
    )
    entry = Entry(file=HOSTILE, subject=HOSTILE, check=HOSTILE, message=HOSTILE, fingerprint=HOSTILE)
    return report, Comparison(new=(finding,), known=(finding,), mended=(entry,))


def tags(html):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(html)
    return found


def test_text():
    assert render(REPORT, "text", COMPARISON) == (
        """\
error[gap] Omens: no row covers a roll of 4 on d6
  --> my notes/café, 1.md:12:3
   |
12 | | 1-3 | Crows |
   |   ^^^
   = see: my notes/café, 1.md:13:3: the next row
   = witness: roll = 4, lucky = yes
   = extent: 17% of rolls
   = command: odds roll "d6"
   = help: add a row for `4`

Known, in the baseline:
  city.md:2:1: warning[trap] bribe: a third coin does harm

Mended since the baseline:
  [overlap] Curfew: two rows

Proved:
  Tides: complete (over 2-12)

Searched on a grid, not proved:
  city.md:30: haggle: no trap (over coins 1, 5)

No formal rule:
  city.md: Preface

Skipped:
  city.md:40: Loot: odd row

Could not be read:
  old.md:1: not UTF-8

Readings:
  ties=defender

Errors:
  café, 1.md:12 gap Omens: no row covers a roll of 4 on d6

1 new error in 3 files; 1 known, 1 mended, 1 proved, 1 bounded, 1 skipped, 1 unreadable.
"""
    )


def test_text_puts_errors_first_and_wraps():
    text = render(Report(findings=(TRAP, replace(GAP, message="word " * 60, help="word " * 60))), "text")
    assert text.index("error[gap]") < text.index("warning[trap]")
    assert max(map(len, text.splitlines())) <= 80


def test_colour_changes_nothing_else():
    coloured = render(REPORT, "text", colour=True)
    assert coloured != unstyle(coloured) == render(REPORT, "text")


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_many_proofs_are_counted_unless_verbose(format):
    report = Report(proved=(PROOF,) * 500)
    assert "Tides" not in render(report, format)
    assert render(report, format, verbose=True).count("over 2-12") == 500


def test_json():
    content = json.loads(render(REPORT, "json", COMPARISON))
    assert content["findings"][0] == {
        "check": "gap",
        "severity": "error",
        "verdict": "refuted",
        "book": "café, 1.md",
        "subject": "Omens",
        "file": ROW.file,
        "line": 12,
        "column": 3,
        "end_column": 6,
        "message": GAP.message,
        "witness": {"roll": 4, "lucky": True},
        "story": [],
        "extent": GAP.extent,
        "command": GAP.command,
        "help": GAP.help,
        "suggestion": None,
        "related": [{"file": ROW.file, "line": 13, "column": 3, "end_column": 6, "message": "the next row"}],
        "fingerprint": GAP.fingerprint,
        "baseline": "new",
    }
    assert [proof["subject"] for proof in content["proved"]] == ["Tides"]
    assert content["mended"][0]["subject"] == "Curfew"


def test_sarif():
    (run,) = json.loads(render(REPORT, "sarif", COMPARISON))["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in rules] == [*CHECKS, "unreadable"]
    assert all(rule[key]["text"] for rule in rules for key in ("shortDescription", "fullDescription", "help"))
    unread, known, new = run["results"]
    assert (known["baselineState"], new["baselineState"]) == ("unchanged", "new")
    assert rules[new["ruleIndex"]]["id"] == new["ruleId"] == "gap"
    location = new["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "my%20notes/caf%C3%A9%2C%201.md"
    assert location["region"] == {"startLine": 12, "startColumn": 3, "endLine": 12, "endColumn": 6}
    assert run["invocations"][0]["executionSuccessful"]
    assert (rules[unread["ruleIndex"]]["id"], unread["level"]) == ("unreadable", "error")


def test_sarif_keeps_the_most_severe_results_that_github_would():
    (run,) = json.loads(render(Report(findings=(TRAP,) * 5001 + (GAP,)), "sarif"))["runs"]
    assert (len(run["results"]), run["results"][0]["ruleId"]) == (5000, "gap")
    assert (
        "2 of the least severe" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    )


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_people_are_told_the_story_the_claims_and_the_count_of_obligations(format):
    claim = replace(PROOF, check="broken-claim", subject="fair", place=Place("z.md", 9))
    report = Report(
        findings=(replace(GAP, story=("Round 1: a miss", "Round 2: no cards")),),
        proved=(PROOF, replace(PROOF, subject="hand", routine=True), claim),
        obligations={"refuted": 1, "proved": 3},
        readings={"toll": "2"},
        held=("toll",),
    )
    text = render(report, format)
    said = [
        "a miss",
        "no cards",
        "fair: complete",
        "Tides: complete",
        "1 more check",
        "only at these values: toll=2",
    ]
    assert [text.index(words) for words in said] == sorted(text.index(words) for words in said)
    assert "4 obligations: 3 proved, 1 refuted." in text and "hand" not in text


def test_sarif_fingerprints_survive_moved_lines_and_tell_twins_apart():
    def fingerprints(*findings):
        results = json.loads(render(Report(findings=findings), "sarif"))["runs"][0]["results"]
        return [result["partialFingerprints"] for result in results]

    moved = replace(GAP, place=replace(ROW, line=99))
    assert fingerprints(GAP) == fingerprints(moved) == fingerprints(GAP, moved)[:1]
    assert fingerprints(GAP, moved)[1] != fingerprints(GAP)[0]


def test_junit():
    root = ElementTree.fromstring(render(REPORT, "junit", COMPARISON))
    assert root.attrib == {
        "name": "odds verify",
        "tests": "7",
        "failures": "1",
        "errors": "1",
        "skipped": "2",
    }
    assert "witness: roll = 4" in root.find(".//testcase[@name='gap: Omens']/failure").text


def test_github():
    lines = render(REPORT, "github", COMPARISON).splitlines()
    assert lines[1].startswith(
        "::error title=odds%3A gap,file=my notes/café%2C 1.md,line=12,endLine=12,col=3,endColumn=5::Omens: "
    )
    assert "%0Aextent: 17%25 of rolls%0A" in lines[1]
    assert sum(line.startswith("::") for line in lines) == 2


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_repeats_and_takes_an_empty_report(format):
    assert render(REPORT, format) == render(replace(REPORT, findings=(GAP, TRAP)), format)
    assert render(Report(), format).endswith("\n")
    assert "Curfew" in render(REPORT, format, COMPARISON)


@pytest.mark.parametrize("verbose", [False, True])
@pytest.mark.parametrize("format", FORMATS)
def test_text_stays_text(format, verbose):
    report, comparison = hostile()
    text = render(report, format, comparison, verbose=verbose)
    text.encode()
    assert not re.search("[\x00\x1b\r\u202e]", text)
    commands = [line for line in text.splitlines() if line.lstrip().startswith("::") or "##[" in line]
    if format == "github":
        assert [line[:18] for line in commands] == ["::error title=odds"] * 2
    elif format == "markdown":
        html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
        assert tags(html) == {"h1", "h2", "h3", "p", "ul", "li", "pre", "code", "strong"}
    elif format == "html":
        assert tags(text) <= tags(render(REPORT, "html", COMPARISON))
    else:
        assert not commands
        {"text": str, "junit": ElementTree.fromstring}.get(format, json.loads)(text)


def test_html_loads_nothing():
    html = render(REPORT, "html")
    assert html.startswith("<!DOCTYPE html>")
    assert not re.search(r"src=|href=|url\(|@import|<script", html)


def test_unknown_format():
    with pytest.raises(InputError, match="did you mean `sarif`"):
        render(REPORT, "serif")
