"""What a question's command does: ask in the way that its options choose, and print in their format."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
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


@dataclass(frozen=True)
class Options:
    everything: bool
    compare: bool
    seek: str | None
    want: str | None
    levers: bool
    at: tuple[str, ...]
    play: bool
    estimate: bool
    seed: int | None
    playings: int | None
    explain: bool
    formula: str | None
    latex: bool
    plot: Path | None
    as_json: bool
    as_csv: bool


class Asking(NamedTuple):
    book: odds.Rulebook
    question: odds.Question
    request: Request
    options: Options


class Printable(NamedTuple):
    """What was found, in each format. Only the one asked for is made."""

    text: Callable[[], str]
    json: Callable[[], object]
    csv: Callable[[], Iterable[spreadsheet.Row]] = list
    answers: Iterable[odds.Answer] = ()
    """Those whose results must all have been worked out, for the command to succeed."""


def run(book: odds.Rulebook, question: odds.Question, request: Request, options: Options) -> None:
    seek, want, levers = (spellings.option(question, name) for name in ("seek", "want", "levers"))
    if options.seek is None and options.want is not None:
        raise odds.InputError(f"{want} goes with {seek} and the name of the input or setting to change")
    if options.seek is not None and options.want is None:
        raise odds.InputError(f"{seek} needs a goal", help=f"add one such as {want} 'RESULT>=75%', in quotes")
    play, estimate = (spellings.option(question, name) for name in ("play", "estimate"))
    if options.seed is not None and not (options.play or options.estimate):
        raise odds.InputError(f"{spellings.option(question, 'seed')} goes with {play} or {estimate}")
    if options.playings is not None and not options.estimate:
        raise odds.InputError(f"{spellings.option(question, 'playings')} goes with {estimate}")
    typed = [(one, request[name]) for name, one in question.inputs.items() if name in request]
    typed += [
        (named(name, book.readings, "ruling or setting"), text) for name, text in request["readings"].items()
    ]
    sweeping = any(one.read_range(text) is not None for one, text in typed)
    alone = (
        options.seek
        or options.levers
        or options.play
        or options.compare
        or options.explain
        or options.formula
    )
    if request["character"] and not (sweeping or alone):
        sweeping = bool(book.compared(question.name, **request))
    ways = {
        "a range": (sweeping and not (options.formula or options.estimate) and options.seek is None, _sweep),
        seek: (options.seek is not None, _seek),
        levers: (options.levers, _levers),
        spellings.option(question, "at"): (options.at, _advice),
        play: (options.play, _play),
        estimate: (options.estimate, _estimated_sweep if sweeping else _estimate),
        "--readings": (options.compare, _other_readings),
        "--explain": (options.explain, _answer),
        "--formula": (options.formula, _formula),
    }
    _at_most_one({name: chosen for name, (chosen, _) in ways.items()})
    _at_most_one({"--json": options.as_json, "--csv": options.as_csv, "--latex": options.latex})
    _at_most_one(
        {"--plot": options.plot, "--formula": options.formula, seek: options.seek, levers: options.levers}
    )
    _at_most_one({"--plot": options.plot, play: options.play, estimate: options.estimate})
    _at_most_one({"--csv": options.as_csv, play: options.play})
    _at_most_one({"--csv": options.as_csv, "--explain": options.explain, "--formula": options.formula})
    if options.latex and not options.formula:
        raise odds.InputError("--latex goes with --formula INPUT")
    if options.plot:
        plots.check_plot_path(options.plot)
    ask = next((way for chosen, way in ways.values() if chosen), _answer)
    with output.progress(question.name) as report:
        try:
            found = ask(Asking(book, question, request | {"progress": report}, options))
        except odds.OverBudget as error:
            if error.can_estimate:
                first = "" if ask in (_answer, _sweep) and not options.explain else "ask for one answer and "
                offer = f"for an estimate by sampling, {first}add {estimate}"
                error.help = f"{error.help}. Or, {offer}" if error.help else offer
            raise
    if options.as_json:
        output.show_json(found.json())
    elif options.as_csv:
        output.show_csv(found.csv())
    else:
        output.show(found.text())
    _fail_if_over_budget(found.answers, estimate)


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


def _at_most_one(chosen: dict[str, object]) -> None:
    both = [name for name, on in chosen.items() if on]
    if len(both) > 1:
        raise odds.InputError(f"{both[0]} and {both[1]} cannot be used together")


def _without_detail(asking: Asking, keep: Iterable[str] = ()) -> tuple[Request, str]:
    """The request for only what the screen will show; and, if that is not all, the option that shows the rest."""
    book, question, request, options = asking
    if request["only"] or options.everything or options.as_json or options.as_csv:
        return request, ""
    shown = {*book.on_screen(question.name, **request), *keep}
    if len(shown) == len(question.results):
        return request, ""
    return request | {"only": sorted(shown)}, spellings.option(question, "all")


def _answer(asking: Asking) -> Printable:
    book, question, _, options = asking
    request, more = _without_detail(asking)
    try:
        found = book.ask(question.name, **request)
    except odds.OverBudget as error:
        if error.partial is None:
            raise
        found = error.partial
    steps = book.explain(question.name, **request) if options.explain else None
    picked = bool(asking.request["only"])
    if options.plot:
        plots.write_plot(options.plot, answers.view(book, found, picked=True))

    def text() -> str:
        view = answers.view(book, found, picked or options.everything)
        said = answer_text.answer(
            view, picked or options.everything, spellings.option(question, "all"), bool(more)
        )
        if any(
            isinstance(r, odds.NoResult) and r.can_estimate and not r.over_budget
            for r in found.results.values()
        ):
            said += "\n" + playing_text.offer(spellings.option(question, "estimate"))
        return said if steps is None else f"{said}\n{answer_text.explanation(steps)}"

    explained = {} if steps is None else {"explanation": [step.to_json() for step in steps]}
    return Printable(
        text, lambda: found.to_json() | explained, lambda: spreadsheet.answer_rows(found), [found]
    )


def _advice(asking: Asking) -> Printable:
    book, question, request, options = asking
    pairs = [typed.partition("=") for typed in options.at]
    for name, _, value in pairs:
        if not (name.strip() and value.strip()):
            at = spellings.option(question, "at")
            raise odds.InputError(f"{at} takes a state and its value", help=f"for example: {at} level=5")
    if options.plot:
        raise odds.InputError("a plan cannot be plotted")
    found = book.advise(question.name, {name: value for name, _, value in pairs}, **request)
    return Printable(
        lambda: answer_text.answer(answers.view(book, found, picked=True), in_full=True),
        found.to_json,
        lambda: spreadsheet.answer_rows(found),
    )


def _sweep(asking: Asking) -> Printable:
    book, question, _, options = asking
    request, more = _without_detail(
        asking, keep=(name for name, one in question.results.items() if one.better)
    )
    found = book.sweep(question.name, **request)
    if options.plot:
        plots.write_plot(options.plot, sweeps.view(book, found))
    return Printable(
        lambda: variation_text.sweep(sweeps.view(book, found), more),
        found.to_json,
        lambda: spreadsheet.sweep_rows(found),
        found.rows,
    )


def _other_readings(asking: Asking) -> Printable:
    book, question, _, options = asking
    request, more = _without_detail(asking)
    found, others = book.ask(question.name, **request), book.other_readings(question.name, **request)
    if options.plot:
        plots.write_plot(options.plot, answers.view(book, found, picked=True))
    return Printable(
        lambda: variation_text.readings(readings.view(book, found, others), more),
        lambda: found.to_json() | {"other_readings": [other.to_json() for other in others]},
        lambda: spreadsheet.reading_rows(found, others),
        [found, *(other.answer for other in others)],
    )


def _seek(asking: Asking) -> Printable:
    book, question, request, options = asking
    found = book.seek(question.name, options.seek or "", options.want or "", **request)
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


def _play(asking: Asking) -> Printable:
    book, question, request, options = asking
    every = {"only": request["only"] or list(question.results)} if options.everything else {}
    found = book.play(question.name, **request | every | {"odds.seed": options.seed})
    seed = spellings.option(question, "seed")
    return Printable(lambda: playing_text.story(playings.story_view(book, found, seed)), found.to_json)


def _estimate(asking: Asking) -> Printable:
    book, question, _, options = asking
    request, more = _without_detail(asking)
    found = book.estimate(
        question.name, **request | {"odds.seed": options.seed, "odds.playings": options.playings}
    )
    seed, full = spellings.option(question, "seed"), bool(asking.request["only"]) or options.everything
    return Printable(
        lambda: playing_text.estimates(playings.estimates_view(book, found, seed, full), more),
        found.to_json,
        lambda: playings.estimate_rows(book, found),
    )


def _estimated_sweep(asking: Asking) -> Printable:
    book, question, _, options = asking
    request, more = _without_detail(asking)
    found = book.estimate_sweep(
        question.name, **request | {"odds.seed": options.seed, "odds.playings": options.playings}
    )
    seed = spellings.option(question, "seed")
    return Printable(
        lambda: playing_text.estimates(playings.sweep_view(book, found, seed, options.everything), more),
        found.to_json,
        lambda: playings.sweep_rows(book, found),
    )


def _formula(asking: Asking) -> Printable:
    from cli.present.formulas import view
    from cli.terminal.formulas import as_latex, as_text

    book, question, request, options = asking
    assert options.formula
    found = book.formula(question.name, options.formula, **request)
    return Printable(lambda: (as_latex if options.latex else as_text)(view(book, found)), found.to_json)
