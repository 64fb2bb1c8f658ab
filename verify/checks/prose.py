"""Prose that gives other numbers or dice than the block beside it."""

from __future__ import annotations

from collections.abc import Iterator

from odds.language import declarations as d
from odds.language.values import name_key
from verify.findings import Finding, Report
from verify.prose.drift import drifts
from verify.prose.pairing import Mismatch, mismatches_in, passages

_HELP = "correct one of them; if they differ on purpose, end the rule's line with `# meant`"


def check(model: d.Model) -> Report:
    """Each block with figures in its prose is one obligation. Prose can only be searched, so none is proved."""
    every = passages(model)
    findings = [
        _finding(model, pair, f"The prose says “{pair.prose.quote}”, but the rule has `{pair.rule.quote}`")
        for pair in mismatches_in(every)
    ]
    blocks = sum(any(not figure.aside for figure in found.prose) for found in every)
    verdicts = {"refuted": len(findings), "bounded": max(0, blocks - len(findings))}
    return Report(findings=tuple(findings), obligations=verdicts)


def changed_on_one_side(old: d.Model, new: d.Model) -> Iterator[Finding]:
    for pair, was, in_rule in drifts(old, new):
        rule, prose = f"`{pair.rule.quote}`", f"“{pair.prose.quote}”"
        if in_rule:
            message = f"In the rule, `{was.quote}` became {rule}, but the prose still says {prose}"
        else:
            message = f"In the prose, “{was.quote}” became {prose}, but the rule still has {rule}"
        yield _finding(new, pair, message)


def _finding(model: d.Model, pair: Mismatch, message: str) -> Finding:
    rule, prose = pair.rule.place, pair.prose.place
    return Finding(
        check="prose-mismatch",
        subject=pair.subject or model.name,
        place=rule,
        message=message,
        book=name_key(model.title),
        detail=f"{prose.text} {rule.text}",
        related=((prose, "the prose"),),
        help=_HELP,
    )
