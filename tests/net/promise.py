"""The promise: if the verifier reports no error, no legal question stops on a fault of the rules."""

import tempfile
from collections import Counter
from itertools import islice, product
from pathlib import Path
from random import Random

import odds
from odds.language import declarations as d

from .judging import Disagreement
from .reference.auditing import every_reading, tried
from .reference.values import FAULTS

_MOST_CASES = 40
_CANNOT_WORK_OUT = "this depends on exactly how far"
_NOT_FAULTS = ("broken-claim", "example-mismatch", "contradiction")
"""These are errors that no question stops on, so they excuse nothing."""


def kept(book, report, limits):
    """Asks every question under each input, setting, reading and sheet, or under a seeded sample of them."""
    for finding in report.findings:
        if (question := worked_out_in(book._model, finding)) and finding.check in FAULTS:
            if not any(
                error and error.place == finding.place for _, error in answers(book, question, limits)
            ):
                raise Disagreement("false finding", f"no sheet meets {finding.message}")
    if any(finding.severity == "error" and finding.check not in _NOT_FAULTS for finding in report.findings):
        return Counter()
    tally = Counter(["rulebooks held to the promise"])
    for question in book._model.questions.values():
        for case, error in islice(answers(book, question, limits), _MOST_CASES):
            if error:
                raise Disagreement("broken promise", f"`{question.name}` with {case}: {error.message}")
            tally["questions asked under the promise"] += 1
    return tally


def worked_out_in(model, entry):
    """The question, if a finding or proof is about one of its `work out` lines. Brute force does not read sheets."""
    for question in model.questions.values():
        if any(
            isinstance(line, d.WorkOut) and line.place.line == entry.place.line for line in question.asides
        ):
            return question
    return None


def answers(book, question, limits):
    """Each case in a seeded order, with the fault that it stops on, if any."""
    model, worked = book._model, [line for line in question.asides if isinstance(line, d.WorkOut)]
    choices = {given.name: tried(given, question) for given in question.parameters}
    choices |= {"readings": every_reading(model), "character": [None, *_sheets(model)] if worked else [None]}
    cases = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    with tempfile.TemporaryDirectory() as folder:
        sheet = Path(folder, "sheet.toml")
        for case in Random(0).sample(cases, len(cases)):
            asked = {name: value for name, value in case.items() if value is not None}
            if "character" in asked:
                sheet.write_text(asked["character"], encoding="utf-8")
                asked = {name: asked[name] for name in asked.keys() - {line.name for line in worked}}
                asked["character"] = sheet
            yield case, _fault(book, question, asked, limits)


def _fault(book, question, asked, limits):
    try:
        book.ask(question.name, limits=limits, **asked)
    except odds.RulebookError as error:
        return None if _CANNOT_WORK_OUT in error.message else error
    except (odds.Refused, odds.OverBudget):
        pass
    return None


def _sheets(model):
    """Each input that has rows, with every row at one of its first two values or its last."""
    for name, listed in model.per_row.items():
        rows, values = listed.rows.values, listed.cell.values
        for cells in product([*values[:2], values[-1]], repeat=len(rows)):
            yield "\n".join(
                [f"[{name}]", *(f"{row} = {cell}" for row, cell in zip(rows, cells, strict=True))]
            )
