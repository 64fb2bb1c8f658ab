"""The report as SARIF 2.1.0, within the subset that GitHub code scanning reads."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

from odds.errors import Place
from verify.baseline import portable_path
from verify.findings import CHECKS, Finding, Remark
from verify.formats.document import one_line
from verify.formats.json import dump
from verify.formats.view import SEVERITIES, State, View, by_place, explanation, related, version

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# Square brackets would make a link, and braces a placeholder (sections 3.11.5 and 3.11.6).
_ESCAPES = str.maketrans({"[": r"\[", "]": r"\]", "\\": "\\\\", "{": "{{", "}": "}}"})
_RULES = {**CHECKS, "unreadable": ("error", "A file could not be read, so nothing in it was checked")}
_MOST_RESULTS, _MOST_LOCATIONS = 5_000, 100
"""GitHub keeps no more, and refuses a file that goes far past these."""
_Object = dict[str, object]


def render(view: View) -> str:
    report = view.report
    results = [*map(_unreadable, by_place(report.unreadable)), *_results(view)]
    notifications = [
        *(_notification(remark, "error") for remark in by_place(report.unreadable)),
        *(_notification(remark, "note") for remark in by_place(report.skipped)),
    ]
    if (over := len(results) - _MOST_RESULTS) > 0:
        results = sorted(results, key=lambda result: SEVERITIES.index(str(result["level"])))[:_MOST_RESULTS]
        message = _message(
            f"{over:,} of the least severe findings are left out; `--format json` has them all"
        )
        notifications.append({"level": "warning", "message": message})
    run = {
        "tool": {"driver": {"name": "odds", "version": version(), "rules": list(map(_rule, _RULES))}},
        # GitHub drops the whole upload of an unsuccessful run, so a file that was not read is an alert instead.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": results,
        # GitHub opens an alert for every result, even one marked `absent`, so mended findings go here.
        "properties": {"summary": view.summary, "mended": [asdict(entry) for entry in view.mended]},
    }
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(check: str) -> _Object:
    severity, meaning = _RULES[check]
    return {
        "id": check,
        "shortDescription": {"text": meaning},
        "fullDescription": {"text": f"{meaning}."},
        "help": {"text": f"{meaning}. Run `odds verify` on the rulebook to see the lines concerned."},
        "defaultConfiguration": {"level": severity},
        "properties": {"tags": ["correctness"]},
    }


def _results(view: View) -> list[_Object]:
    seen = Counter[str]()
    results = []
    # Known findings take their numbers first, so that a new twin does not inherit an old alert.
    for finding, state in sorted(view.findings, key=lambda pair: pair[1] != "known"):
        seen[finding.fingerprint] += 1
        results.append(_result(finding, state, f"{finding.fingerprint}:{seen[finding.fingerprint]}"))
    return results


def _result(finding: Finding, state: State, identity: str) -> _Object:
    result: _Object = {
        "ruleId": finding.check,
        "ruleIndex": list(CHECKS).index(finding.check),
        "level": finding.severity,
        "message": _message(explanation(finding)),
        "locations": [_location(finding.place)],
        # GitHub matches alerts by the second key alone.
        "partialFingerprints": {"oddsFinding/v1": identity, "primaryLocationLineHash": identity},
        "properties": {
            "subject": finding.subject,
            "verdict": finding.verdict,
            "witness": dict(finding.witness),
        },
    }
    if others := related(finding):
        result["relatedLocations"] = [
            {"id": number, **_location(place), "message": _message(one_line(how))}
            for number, (place, how) in enumerate(others[: _MOST_LOCATIONS - 1], 1)
        ]
    if state:
        result["baselineState"] = "new" if state == "new" else "unchanged"
    return result


def _unreadable(remark: Remark) -> _Object:
    return {"ruleId": "unreadable", "ruleIndex": len(CHECKS), **_notification(remark, "error")}


def _notification(remark: Remark, level: str) -> _Object:
    message = _message(one_line(remark.message))
    return {"level": level, "message": message, "locations": [_location(remark.place)]}


def _message(text: str) -> _Object:
    return {"text": text.translate(_ESCAPES)}


def _location(place: Place) -> _Object:
    path = portable_path(place.file)
    artifact = (
        {"uri": Path(path).as_uri()}
        if Path(path).is_absolute()
        else {"uri": quote(path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    )
    line = max(1, place.line)
    region = {
        "startLine": line,
        "startColumn": place.column,
        "endLine": line,
        "endColumn": place.column + place.width,
    }
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}
