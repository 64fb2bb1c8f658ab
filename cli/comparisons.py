"""Sweeps and other readings in words, for the terminal, the page and plots alike."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import odds
from cli import phrases
from odds.answers.results import difference, headline, merit
from odds.language.values import in_words


def ranked(question: odds.Question, found: odds.Sweep) -> list[str]:
    """The results that some row has; first those by which the best row is chosen."""
    names = [name for name in question.results if any(name in row.results for row in found.rows)]
    return sorted(names, key=lambda name: question.results[name].better is None)


def varying(question: odds.Question, found: odds.Sweep) -> list[str]:
    """The results worth a column: those that differ between rows, and the one that rows are judged by."""
    answered = [row for row in found.rows if row.refused is None]
    names = ranked(question, found)
    differ = [n for n in names if len({phrases.in_a_cell(row.results.get(n)) for row in answered}) > 1]
    judged = [name for name in names[:1] if question.results[name].better or not differ]
    return list(dict.fromkeys([*judged, *differ]))


def constants_said(question: odds.Question, found: odds.Sweep) -> str:
    """The results that `varying` leaves out."""
    shown, answered = varying(question, found), [row for row in found.rows if row.refused is None]
    same = [
        _constant(question, answered, name)
        for name in ranked(question, found)
        if name not in shown and phrases.in_a_cell(answered[0].results.get(name)) != "-"
    ]
    return f"The same throughout. {'; '.join(same)}." if same else ""


def _constant(question: odds.Question, rows: Sequence[odds.Answer], name: str) -> str:
    """A sure thing needs no word of means or of what is likeliest."""
    said = {_in_brief(row[name]) for row in rows if name in row.results}
    if len(said) == 1 and (sure := said.pop()).endswith(("never", "already", "for certain")):
        return f"{phrases.title_of(question.results[name], *rows)}: {sure.removesuffix(', for certain')}"
    return f"{heading(question, rows, name)}: {phrases.in_a_cell(rows[0][name])}"


def heading(question: odds.Question, rows: Sequence[odds.Answer], name: str) -> str:
    """A result's title over a column of its figures."""
    unit = next(filter(None, (phrases.cell_unit(row.results.get(name)) for row in rows)), "")
    return phrases.title_of(question.results[name], *rows) + f" ({unit})" * bool(unit)


def shares(found: odds.Sweep, name: str) -> list[Fraction]:
    """Each row's figure as a share of the largest, for bars."""
    figures = [max(headline(row.results.get(name)) or Fraction(0), Fraction(0)) for row in found.rows]
    largest = max(figures) or 1
    return [figure / largest for figure in figures]


def where(book: odds.Rulebook, found: odds.Sweep, row: odds.Answer) -> str:
    """What sets one row apart from the others."""
    inputs = book.questions[row.question].inputs
    return ", ".join(f"{inputs[name].title} {book._model.say(row.inputs[name])}" for name in found.swept)


def best_said(book: odds.Rulebook, question: odds.Question, found: odds.Sweep) -> str:
    if found.best is None:
        return ""
    best = found.rows[found.best]
    figures = "; ".join(
        f"{phrases.title_of(question.results[name], best)}: {_in_brief(result)}"
        for name, result in best.results.items()
        if question.results[name].better
    )
    equals = sum(_merits(question, row) == _merits(question, best) for row in found.rows) - 1
    tie = f", tied with {equals} other{'s' * (equals > 1)}" * bool(equals)
    return f"Best: {where(book, found, best)}{tie}. {figures}."


def _merits(question: odds.Question, row: odds.Answer) -> list[tuple[Fraction, ...]]:
    judged = ((name, one.better) for name, one in question.results.items() if one.better)
    return [merit(row.results.get(name), better) or () for name, better in judged]


def waste_said(question: odds.Question, found: odds.Sweep) -> str:
    """A warning, where the input is a cost and nothing is gained by paying more than the best row does."""
    name, *others = found.swept
    if found.best is None or others or not question.inputs[name].cost:
        return ""
    best = found.rows[found.best]
    dearer = [row for row in found.rows if row.refused is None and row.inputs[name] > best.inputs[name]]
    pairs = (
        pair for row in dearer for pair in zip(_merits(question, row), _merits(question, best), strict=True)
    )
    if not dearer or any(theirs > ours for theirs, ours in pairs):
        return ""
    return "Paying more is wasted: no dearer row does better on any of these counts."


def _in_brief(result: odds.Result) -> str:
    """A "never" goes without its reason, which `never_said` gives."""
    cell = phrases.in_a_cell(result)
    return cell if cell == "never" else phrases.sentences(result)[0] or cell


def never_said(book: odds.Rulebook, found: odds.Sweep, name: str) -> str:
    """Why the first hopeless row is so."""
    for row in found.rows:
        if phrases.in_a_cell(row.results.get(name)) == "never" and getattr(row[name], "why", None):
            return f"Never at {where(book, found, row)}: {row[name].why}."
    return ""


def refusal_said(found: odds.Sweep) -> str:
    return next((f"Forbidden, for example: {row.refused}" for row in found.rows if row.refused), "")


def reading_said(other: odds.OtherReading) -> str:
    return f"{other.ruling}={in_words(other.reading)}"


def gloss_of(question: odds.Question, other: odds.OtherReading) -> str:
    return question.readings[other.ruling].glosses.get(in_words(other.reading), "")


def unchanged_said(others: Sequence[odds.OtherReading]) -> str:
    same = ", ".join(reading_said(other) for other in others if not other.change)
    return f"No change under {same}" if same else "" if others else "This question depends on no ruling."


class Change(NamedTuple):
    title: str
    before: str
    after: str


def changes(question: odds.Question, now: odds.Answer, other: odds.Answer) -> list[Change]:
    """The results that another reading moves."""
    found = []
    for name in question.results:
        pair = now.results.get(name), other.results.get(name)
        if difference(*pair):
            before, after = map(phrases.in_a_cell, pair)
            after = after if after != before else "differs in detail"
            found.append(Change(heading(question, (now, other), name), before, after))
    return found
