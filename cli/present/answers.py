"""One answer: each result's words and chart, in the order in which they are read."""

from __future__ import annotations

from typing import NamedTuple, cast

import odds
from cli.present import words
from cli.present.bars import Bars
from cli.present.context import Context, Title, context, titles_of
from cli.present.curves import Curve, curve
from cli.present.ladders import Ladder, ladder
from cli.present.plans import Plans, is_told_in_full
from odds.dice.bounds import Figure


class Gauge(NamedTuple):
    chance: Figure


Chart = Gauge | Bars | Curve | Plans | Ladder


class Entry(NamedTuple):
    name: str
    title: str
    help: str
    said: words.Said
    chart: Chart | None
    under: str = ""
    """The heading that it stands under."""

    @property
    def full_title(self) -> str:
        return Title(self.under, self.title).full

    @property
    def summary(self) -> str:
        """One line that needs no chart: names have no sentence, so the likeliest stand in."""
        if self.said.sentence or not isinstance(self.chart, Bars):
            return self.said.sentence
        return ", ".join(f"{bar.label} {bar.figure}" for bar in self.chart.rows(4))


class Section(NamedTuple):
    title: str
    """Empty for the results that stand under no heading."""
    entries: list[Entry]
    detail: bool = False
    """Whether these are shown only on request."""


class AnswerView(NamedTuple):
    context: Context
    sections: list[Section]

    @property
    def entries(self) -> list[Entry]:
        return [entry for section in self.sections for entry in section.entries]


def view(book: odds.Rulebook, found: odds.Answer, picked: bool = False) -> AnswerView:
    """Those under headings first, then the others, and detail last. No reason is given twice running.

    Nothing is detail if the results were `picked`.
    """
    headings, last = book.questions[found.question].results, ""

    def entry(name: str) -> Entry:
        nonlocal last
        heading, result = headings[name], found.results[name]
        why = result.why or ""
        again = bool(why and last) and (last.endswith(why) or why.endswith(last))
        last = why or last
        help = heading.help.removeprefix(heading.title).lstrip(": ")
        is_table = isinstance(result, odds.Plan) and not is_told_in_full(result)
        chart = Plans(book, cast(odds.Plan, result)) if is_table else chart_of(result)
        under, title, _ = titles_of(heading, found)
        return Entry(name, title, help, words.said(result, again), chart, under)

    grouped = [
        (group.title, [name for name in group.results if name in found.results]) for group in found.groups
    ]
    others = [name for name in found.results if not any(name in names for _, names in grouped)]
    detail = (
        set()
        if picked
        else {name for name in found.results if headings[name].detail or name in found.set_aside}
    )
    sections = [
        Section(title, [entry(name) for name in names if (name in detail) == is_detail], is_detail)
        for is_detail in (False, True)
        for title, names in (*grouped, ("", others))
    ]
    return AnswerView(context(book, [found]), [section for section in sections if section.entries])


def chain_entry(chain: odds.Chain) -> Entry:
    """For a chain that was asked for apart from the question's results."""
    return Entry("", chain.title, "", words.said(chain), ladder(chain))


def chart_of(result: odds.Result) -> Chart | None:
    match result:
        case odds.Chance():
            return Gauge(result.figure)
        case odds.Distribution() if len(Bars(result)) > 1:
            return Bars(result)
        case odds.Wait():
            return curve(result)
        case odds.Chain():
            return ladder(result)
    return None
