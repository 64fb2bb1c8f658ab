"""The report as JUnit XML: a suite for each file, a case for each finding, proof or omission."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from odds.errors import Place
from verify.formats.document import one_line
from verify.formats.view import View, by_place, explanation, headline

# `one_line` has already replaced the rest of what XML forbids.
_NOT_XML = re.compile("[\ufffe\uffff]")


class _Suites:
    def __init__(self) -> None:
        self.cases: defaultdict[str, list[Element]] = defaultdict(list)
        self._names = Counter[tuple[str, str]]()

    def add(self, place: Place, name: str, outcome: str, message: str, body: str = "") -> None:
        file, name = one_line(place.file), one_line(name)
        self._names[file, name] += 1
        if self._names[file, name] > 1:  # CI systems show only one of the cases that share a name
            name += f" ({self._names[file, name]})"
        case = Element("testcase", name=name, classname=file, file=file, line=str(place.line))
        if outcome == "passed":
            SubElement(case, "system-out").text = one_line(message)
        else:
            SubElement(case, outcome, message=one_line(message)).text = body or None
        self.cases[file].append(case)


def render(view: View) -> str:
    suites = _gather(view)
    everything = [case for cases in suites.cases.values() for case in cases]
    root = Element("testsuites", {"name": "odds verify", **_totals(everything)})
    for file, cases in sorted(suites.cases.items()) or [("odds verify", [])]:
        SubElement(root, "testsuite", {"name": file, **_totals(cases)}).extend(cases)
    indent(root)
    xml = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode")).replace("##", "#&#35;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n'


def _gather(view: View) -> _Suites:
    suites, report = _Suites(), view.report
    for finding, state in view.findings:
        # Only what fails a build by default is a failure; the rest shows as skipped, with its message.
        outcome = "failure" if state != "known" and finding.severity == "error" else "skipped"
        message = f"{'known ' if state == 'known' else ''}{finding.severity}: {finding.message}"
        body = f"at {one_line(finding.place)}: {explanation(finding)}"
        suites.add(finding.place, f"{finding.check}: {finding.subject}", outcome, message, body)
    for entry in view.mended:
        suites.add(
            Place(entry.file, 1), f"{entry.check}: {entry.subject}", "passed", f"mended: {entry.message}"
        )
    for proof in by_place([*report.proved, *report.bounded]):
        over = f" (over {proof.over})" if proof.over else ""
        name = f"{proof.verdict} {proof.check}: {proof.subject}"
        suites.add(proof.place, name, "passed", headline(proof) + over)
    for remark in by_place(report.skipped):
        suites.add(remark.place, "skipped", "skipped", remark.message)
    for remark in by_place(report.unreadable):
        suites.add(remark.place, "unreadable", "error", remark.message)
    return suites


def _totals(cases: list[Element]) -> dict[str, str]:
    outcomes = Counter(case[0].tag for case in cases)
    return {
        "tests": str(len(cases)),
        "failures": str(outcomes["failure"]),
        "errors": str(outcomes["error"]),
        "skipped": str(outcomes["skipped"]),
    }
