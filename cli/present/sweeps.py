"""A sweep as columns of cells, with the remarks that go under them."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple, cast

import odds
from cli.present import words
from cli.present.context import Context, Title, context, titles_of
from odds.answers.results import compare, headline, merit
from odds.answers.wording import counted
from odds.dice.bounds import middle
from odds.language.values import Rational


class Axis(NamedTuple):
    """An input or a setting that varies."""

    key: str
    """As in `Sweep.swept`."""
    title: str
    values: Sequence[object]
    labels: list[str]


class Column(NamedTuple):
    """One result, with a cell for each row."""

    name: str
    title: Title
    cells: list[str]
    figures: list[Fraction | None]
    """Each cell as one number, for bars and plots."""
    is_chance: bool = False

    @property
    def has_figures(self) -> bool:
        return any(figure is not None for figure in self.figures)

    @property
    def shares(self) -> list[Fraction]:
        """Each figure as a share of the largest, for bars."""
        figures = [max(figure or Fraction(0), Fraction(0)) for figure in self.figures]
        largest = max(figures) or 1
        return [figure / largest for figure in figures]


class SweepView(NamedTuple):
    context: Context
    axes: list[Axis]
    """One for a list; for a grid, the one down and then the one across, which varies fastest."""
    followers: list[Column]
    """Inputs that are not swept and yet differ between rows, because a sheet gives them for each."""
    columns: list[Column]
    """The results that differ, led by the one that rows are judged by."""
    refused: list[words.Refusal | None]
    best: int | None
    verdict: str
    remarks: list[str]
    constants: str

    @property
    def lead(self) -> Column:
        """The one result that a grid shows."""
        cells = [refusal.word if refusal else words.NOTHING for refusal in self.refused]
        return (
            self.columns[0]
            if self.columns
            else Column("", Title("", "No result"), cells, [None] * len(cells))
        )

    @property
    def points(self) -> list[dict[str, object]]:
        """The swept values of each row, by their keys."""
        keys = [axis.key for axis in self.axes]
        return [
            dict(zip(keys, point, strict=True)) for point in product(*(axis.values for axis in self.axes))
        ]


def view(book: odds.Rulebook, found: odds.Sweep) -> SweepView:
    rows, question = found.rows, book.questions[found.rows[0].question]
    axes = [
        Axis(key, question.options[key].title, values, list(map(book.name_of, values)))
        for key, values in found.swept.items()
    ]
    places = question.places(found.swept, book.name_of)
    followers = [
        Column(
            name,
            Title("", declared.title),
            [book.name_of(row.inputs[name]) for row in rows],
            [None] * len(rows),
        )
        for name, declared in question.inputs.items()
        if name not in found.swept and len({row.inputs[name] for row in rows}) > 1
    ]
    answered = [row for row in rows if row.refused is None]
    headings = [question.results[name] for name in found.leading if any(name in row.results for row in rows)]
    differ = [
        heading
        for heading in headings
        if len({words.cell(row.results.get(heading.name)) for row in answered}) > 1
    ]
    judged = [heading for heading in headings[:1] if heading.better or not differ]
    shown = judged + [heading for heading in differ if heading not in judged]
    same = [
        _constant(heading, answered)
        for heading in headings
        if heading not in shown and words.cell(answered[0].results.get(heading.name)) != words.NOTHING
    ]
    refused = list(map(words.refusal, rows))
    examples = dict(refusal for refusal in reversed(refused) if refusal)
    remarks = [
        _waste(question, found),
        _never(rows, places, shown[0].name) if shown else "",
        *(f"{word.capitalize()}, for example: {why}" for word, why in examples.items() if axes[1:]),
    ]
    return SweepView(
        context=context(book, rows, leave_out=[*found.swept, *(follower.name for follower in followers)]),
        axes=axes,
        followers=followers,
        columns=[column(heading, rows) for heading in shown],
        refused=refused,
        best=found.best,
        verdict="" if found.best is None else _verdict(question, found, rows[found.best], places[found.best]),
        remarks=list(filter(None, remarks)),
        constants=f"The same throughout. {'; '.join(same)}." if same else "",
    )


def column(heading: odds.Heading, rows: Sequence[odds.Answer]) -> Column:
    results = [row.results.get(heading.name) for row in rows]
    return Column(
        name=heading.name,
        title=titles_of(heading, *rows),
        cells=[words.cell_in(row, heading.name) for row in rows],
        figures=[None if figure is None else middle(figure) for figure in map(headline, results)],
        is_chance=any(isinstance(result, odds.Chance) for result in results),
    )


def _constant(heading: odds.Heading, rows: Sequence[odds.Answer]) -> str:
    """A sure thing needs no word of means or of what is likeliest."""
    every = [words.said(row.results[heading.name]) for row in rows if heading.name in row.results]
    if all(said.sure and said.figure == every[0].figure for said in every):
        return f"{titles_of(heading, *rows).full}: {every[0].figure}"
    return f"{titles_of(heading, *rows).with_unit}: {words.cell(rows[0].results[heading.name])}"


def _against(question: odds.Question, row: odds.Answer, best: odds.Answer) -> set[int | None]:
    """How a row compares with the best, on each result that can be better and that either has a figure for."""
    return {
        compare(row.results.get(name), best.results.get(name), heading.better)
        for name, heading in question.results.items()
        if heading.better and any(merit(answer.results.get(name), heading.better) for answer in (row, best))
    }


def _verdict(question: odds.Question, found: odds.Sweep, best: odds.Answer, place: str) -> str:
    """With the figures that it was judged by, under the first heading that has any."""
    judged = [
        (*titles_of(question.results[name], best)[:2], words.in_brief(best[name]))
        for name in found.leading
        if name in best.results and question.results[name].better
    ]
    rows, over = found.rows, judged[0][0]
    figures = "; ".join(f"{title}: {figure}" for under, title, figure in judged if under == over)
    figures = f"{over} · {figures}" if over else figures
    equals = sum(_against(question, row, best) == {0} for row in rows if row is not best)
    tie = f", tied with {counted(equals, 'other')}" if equals else ""
    return f"Best: {place}{tie}. {figures}."


def _waste(question: odds.Question, found: odds.Sweep) -> str:
    """A warning, where the input is a cost and nothing is gained by paying more than the best row does."""
    name, *others = found.swept
    if found.best is None or others or name not in question.inputs or not question.inputs[name].cost:
        return ""
    best = found.rows[found.best]
    paid = cast(Rational, best.inputs[name])
    dearer = [row for row in found.rows if row.refused is None and cast(Rational, row.inputs[name]) > paid]
    if not dearer or any(_against(question, row, best) & {1, None} for row in dearer):
        return ""
    return "Paying more is wasted: no dearer row does better on any of these counts."


def _never(rows: Sequence[odds.Answer], places: list[str], name: str) -> str:
    """Why the first hopeless row is so."""
    for row, place in zip(rows, places, strict=True):
        if words.is_never(row.results.get(name)) and (why := row[name].why):
            return f"Never at {place}: {why}."
    return ""
