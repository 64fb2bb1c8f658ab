"""What a question's command does: ask in the way that its options choose, and print in their format."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import odds
from cli import output, plots, spellings
from cli.present import answers, playings, readings, spreadsheet, sweeps, tuning
from cli.terminal import answers as answer_text
from cli.terminal import playings as playing_text
from cli.terminal import tuning as tuning_text
from cli.terminal import variations as variation_text
from odds.answers.options import named

Request = dict[str, Any]
"""Keywords for the library."""

_RANGE = "a range"
_CLASHES = (
    (_RANGE, "seek", "levers", "at", "play", "estimate", "readings", "explain", "formula"),
    ("json", "csv", "latex"),
    ("plot", "formula", "seek", "levers", "at", "play", "estimate"),
    ("csv", "play", "explain", "formula"),
)
"""Of each of these groups of options, at most one may be given."""
_GOES_WITH = {"want": ["seek"], "seed": ["play", "estimate"], "playings": ["estimate"], "latex": ["formula"]}
_VALUES = {"seek": " and the name of the input or setting to change", "formula": " INPUT"}


class Asking(NamedTuple):
    book: odds.Rulebook
    question: odds.Question
    request: Request
    options: Mapping[str, Any]
    """The command's options that were given, by their names."""

    def spelt(self, option: str) -> str:
        return option if option == _RANGE else spellings.option(self.question, option)

    @property
    def in_full(self) -> bool:
        return bool(self.request["only"]) or "all" in self.options


class Printable(NamedTuple):
    """What was found, in each format. Only the one asked for is made."""

    text: Callable[[], str]
    json: Callable[[], object]
    csv: Callable[[], Iterable[spreadsheet.Row]] = list
    answers: Iterable[odds.Answer] = ()
    """Those whose results must all have been worked out, for the command to succeed."""


def run(asking: Asking) -> None:
    options, estimate = asking.options, asking.spelt("estimate")
    ask = _way(asking)
    if "plot" in options:
        plots.check_plot_path(options["plot"])
    with output.progress(asking.question.name) as report:
        try:
            found = ask(asking._replace(request=asking.request | {"progress": report}))
        except odds.OverBudget as error:
            if error.can_estimate:
                first = (
                    "" if ask in (_answer, _sweep) and "explain" not in options else "ask for one answer and "
                )
                offer = f"for an estimate by sampling, {first}add {estimate}"
                error.help = f"{error.help}. Or, {offer}" if error.help else offer
            raise
    if "json" in options:
        output.show_json(found.json())
    elif "csv" in options:
        output.show_csv(found.csv())
    else:
        output.show(found.text())
    _fail_if_over_budget(found.answers, estimate)


def _way(asking: Asking) -> Callable[[Asking], Printable]:
    """The way of asking that the options choose, if they make sense together."""
    given, spelt = set(asking.options), asking.spelt
    for option, others in _GOES_WITH.items():
        if option in given and given.isdisjoint(others):
            needed = " or ".join(spelt(other) + _VALUES.get(other, "") for other in others)
            raise odds.InputError(f"{spelt(option)} goes with {needed}")
    if "seek" in given and "want" not in given:
        help = f"add one such as {spelt('want')} 'RESULT>=75%', in quotes"
        raise odds.InputError(f"{spelt('seek')} needs a goal", help=help)
    sweeping = _is_sweep(asking)
    if sweeping and given.isdisjoint(("formula", "estimate", "seek")):  # these have their own use for a range
        given.add(_RANGE)
    for group in _CLASHES:
        if len(clash := [spelt(option) for option in group if option in given]) > 1:
            raise odds.InputError(f"{clash[0]} and {clash[1]} cannot be used together")
    ways = {
        _RANGE: _sweep,
        "seek": _seek,
        "levers": _levers,
        "at": _advice,
        "play": _play,
        "estimate": _estimated_sweep if sweeping else _estimate,
        "readings": _other_readings,
        "formula": _formula,
    }
    return next((way for option, way in ways.items() if option in given), _answer)


def _is_sweep(asking: Asking) -> bool:
    """Whether a range was typed, or else the sheet has several rows to compare."""
    book, question, request, options = asking
    typed = [(option, request[name]) for name, option in question.inputs.items() if name in request]
    typed += [
        (named(name, book.readings, "ruling or setting"), text) for name, text in request["readings"].items()
    ]
    if any(option.read_range(text) is not None for option, text in typed):
        return True
    takes_one_row = options.keys() & {"seek", "levers", "play", "readings", "explain", "formula"}
    return bool(request["character"] and not takes_one_row and book.compared(question.name, **request))


def _fail_if_over_budget(found: Iterable[odds.Answer], estimate: str) -> None:
    missing = {
        name: result.can_estimate
        for answer in found
        for name, result in answer.results.items()
        if isinstance(result, odds.NoResult) and result.over_budget
    }
    if missing:
        offer = f"for an estimate by sampling, add {estimate}" if any(missing.values()) else None
        raise odds.OverBudget(f"over budget, and so not shown: {', '.join(missing)}", help=offer)


def _without_detail(asking: Asking, keep: Iterable[str] = ()) -> tuple[Request, str]:
    """The request for only what the screen will show; and, if that is not all, the option that shows the rest."""
    book, question, request, options = asking
    if asking.in_full or "json" in options or "csv" in options:
        return request, ""
    shown = {*book.on_screen(question.name, **request), *keep}
    if len(shown) == len(question.results):
        return request, ""
    return request | {"only": sorted(shown)}, asking.spelt("all")


def _plot(asking: Asking, view: Callable[[], answers.AnswerView | sweeps.SweepView]) -> None:
    if "plot" in asking.options:
        plots.write_plot(asking.options["plot"], view())


def _answer(asking: Asking) -> Printable:
    book, question, _, options = asking
    request, more = _without_detail(asking)
    try:
        found = book.ask(question.name, **request)
    except odds.OverBudget as error:
        if error.partial is None:
            raise
        found = error.partial
    steps = book.explain(question.name, **request) if "explain" in options else None
    _plot(asking, lambda: answers.view(book, found, picked=True))

    def text() -> str:
        view = answers.view(book, found, asking.in_full)
        said = answer_text.answer(view, asking.in_full, asking.spelt("all"), bool(more))
        if any(
            isinstance(r, odds.NoResult) and r.can_estimate and not r.over_budget
            for r in found.results.values()
        ):
            said += "\n" + playing_text.offer(asking.spelt("estimate"))
        return said if steps is None else f"{said}\n{answer_text.explanation(steps)}"

    explained = {} if steps is None else {"explanation": [step.to_json() for step in steps]}
    return Printable(
        text, lambda: found.to_json() | explained, lambda: spreadsheet.answer_rows(found), [found]
    )


def _advice(asking: Asking) -> Printable:
    book, question, request, options = asking
    pairs = [typed.partition("=") for typed in options["at"]]
    for name, _, value in pairs:
        if not (name.strip() and value.strip()):
            at = asking.spelt("at")
            raise odds.InputError(f"{at} takes a state and its value", help=f"for example: {at} level=5")
    found = book.advise(question.name, {name: value for name, _, value in pairs}, **request)
    return Printable(
        lambda: answer_text.answer(answers.view(book, found, picked=True), in_full=True),
        found.to_json,
        lambda: spreadsheet.answer_rows(found),
    )


def _sweep(asking: Asking) -> Printable:
    book, question, *_ = asking
    request, more = _without_detail(
        asking, keep=(name for name, heading in question.results.items() if heading.better)
    )
    found = book.sweep(question.name, **request)
    _plot(asking, lambda: sweeps.view(book, found))
    return Printable(
        lambda: variation_text.sweep(sweeps.view(book, found), more),
        found.to_json,
        lambda: spreadsheet.sweep_rows(found),
        found.rows,
    )


def _other_readings(asking: Asking) -> Printable:
    book, question, *_ = asking
    request, more = _without_detail(asking)
    found, others = book.ask(question.name, **request), book.other_readings(question.name, **request)
    _plot(asking, lambda: answers.view(book, found, picked=True))
    return Printable(
        lambda: variation_text.readings(readings.view(book, found, others), more),
        lambda: found.to_json() | {"other_readings": [other.to_json() for other in others]},
        lambda: spreadsheet.reading_rows(found, others),
        [found, *(other.answer for other in others)],
    )


def _seek(asking: Asking) -> Printable:
    book, question, request, options = asking
    found = book.seek(question.name, options["seek"], options["want"], **request)
    return Printable(
        lambda: tuning_text.search(tuning.search_view(book, found)),
        found.to_json,
        lambda: spreadsheet.search_rows(found),
    )


def _levers(asking: Asking) -> Printable:
    book, question, request, _ = asking
    found = book.levers(question.name, **request)
    return Printable(
        lambda: tuning_text.levers(tuning.levers_view(book, found)),
        found.to_json,
        lambda: spreadsheet.lever_rows(found),
    )


def _sampling(asking: Asking) -> Request:
    """The library's keywords for `--seed` and `--playings`."""
    return {
        spellings.PREFIX + name: asking.options[name]
        for name in ("seed", "playings")
        if name in asking.options
    }


def _play(asking: Asking) -> Printable:
    book, question, request, options = asking
    every = {"only": request["only"] or list(question.results)} if "all" in options else {}
    found = book.play(question.name, **request | every | _sampling(asking))
    return Printable(
        lambda: playing_text.story(playings.story_view(book, found, asking.spelt("seed"))), found.to_json
    )


def _estimate(asking: Asking) -> Printable:
    book, seed, (request, more) = asking.book, asking.spelt("seed"), _without_detail(asking)
    found = book.estimate(asking.question.name, **request | _sampling(asking))
    return Printable(
        lambda: playing_text.estimates(playings.estimates_view(book, found, seed, asking.in_full), more),
        found.to_json,
        lambda: spreadsheet.estimate_rows(book, found),
    )


def _estimated_sweep(asking: Asking) -> Printable:
    book, seed, (request, more) = asking.book, asking.spelt("seed"), _without_detail(asking)
    found = book.estimate_sweep(asking.question.name, **request | _sampling(asking))
    return Printable(
        lambda: playing_text.estimates(playings.sweep_view(book, found, seed, "all" in asking.options), more),
        found.to_json,
        lambda: spreadsheet.estimated_sweep_rows(book, found),
    )


def _formula(asking: Asking) -> Printable:
    from cli.present.formulas import view
    from cli.terminal.formulas import as_latex, as_text

    book, question, request, options = asking
    found = book.formula(question.name, options["formula"], **request)
    return Printable(lambda: (as_latex if "latex" in options else as_text)(view(book, found)), found.to_json)
