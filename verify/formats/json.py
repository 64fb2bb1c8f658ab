"""The report for programs. Keys are added in later releases, and never renamed or removed."""

from __future__ import annotations

import json
from dataclasses import asdict

from odds.errors import Place
from verify.findings import Finding, Proof, Remark
from verify.formats.view import State, View, by_place, related


def render(view: View) -> str:
    report = view.report
    content = {
        "version": 1,
        "findings": [finding_as_json(finding, state) for finding, state in view.findings],
        "mended": [asdict(entry) for entry in view.mended],
        "proved": [_proof(proof) for proof in by_place(report.proved)],
        "bounded": [_proof(proof) for proof in by_place(report.bounded)],
        "skipped": [_remark(remark) for remark in by_place(report.skipped)],
        "informal": [_remark(remark) for remark in by_place(report.informal)],
        "unreadable": [_remark(remark) for remark in by_place(report.unreadable)],
        "readings": dict(sorted(report.readings.items())),
        "files": report.files,
        "obligations": dict(sorted(report.obligations.items())),
        "held": sorted(set(report.held)),
    }
    if report.loose is not None:
        content["loose"] = [
            {**_place(loose.place), "subject": loose.subject, "change": loose.change, "pin": loose.pin}
            for loose in report.loose
        ]
    return dump(content)


def dump(content: object) -> str:
    """ASCII only, and with no `##[` for a CI runner to obey if the report is printed to its log."""
    return json.dumps(content, indent=2).replace("##", "#\\u0023") + "\n"


def _place(place: Place) -> dict[str, object]:
    end = place.column + place.width
    return {"file": place.file, "line": place.line, "column": place.column, "end_column": end}


def finding_as_json(finding: Finding, state: State = None) -> dict[str, object]:
    return {
        "check": finding.check,
        "severity": finding.severity,
        "verdict": finding.verdict,
        "book": finding.book,
        "subject": finding.subject,
        **_place(finding.place),
        "message": finding.message,
        "witness": dict(finding.witness),
        "story": list(finding.story),
        "extent": finding.extent,
        "command": finding.command,
        "help": finding.help,
        "suggestion": finding.suggestion,
        "related": [{**_place(place), "message": how} for place, how in related(finding)],
        "fingerprint": finding.fingerprint,
        "baseline": state,
    }


def _proof(proof: Proof) -> dict[str, object]:
    return {
        "check": proof.check,
        "verdict": proof.verdict,
        "subject": proof.subject,
        **_place(proof.place),
        "message": proof.message,
        "over": proof.over,
    }


def _remark(remark: Remark) -> dict[str, object]:
    return {**_place(remark.place), "message": remark.message}
