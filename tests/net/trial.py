"""One rulebook, put to `odds` through its public calls and to brute force."""

import contextlib
import tempfile
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

import odds

from . import figures, promise, verdicts
from .generator.books import rulebook
from .generator.corners import corners
from .generator.promises import promises
from .judging import TOO_BIG, Disagreement, closing_in
from .switches import switched, switches

LIMITS = odds.Limits(work=100_000, states=500, horizon=12, outcomes=20_000, solver=300_000)
_TWO_MEANINGS = "would mean different things for the different kinds"


def loaded(text):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "net.md")
        file.write_text(text, encoding="utf-8")
        try:
            return odds.load(file)
        except odds.OddsError as error:
            raise Disagreement("not read", str(error).replace(folder, "")) from None


def generated(seed, verifying=False, always=(), never=()):
    text = rulebook(seed, always, never)
    if verifying:
        with contextlib.suppress(Disagreement):
            model = loaded(text)._model
            text += promises(model, seed) + corners(model, seed)
    return text


def trial(text, verifying=False, settings=None, depth=1, work=25_000, limits=LIMITS):
    """Counts how the results stand, or raises `Disagreement`. `settings` are lists of passes to switch on."""
    tally, settings = Counter(), settings or switches()[:1]
    try:
        book = loaded(text)
    except Disagreement as error:
        if _TWO_MEANINGS in str(error):
            return Counter(["refused, as one rule tests both a hand and a list for equality"])
        raise
    model = book._model
    for question in model.questions.values():
        for index, (inputs, readings) in enumerate(_points(model, question, len(settings))):
            on = settings[index % len(settings)]
            try:
                with switched(on), _crashes():
                    answers = _answers(book, question, inputs, readings, limits)
                for shows, answer in answers:
                    compare = partial(figures.compare, model, question, inputs, readings, shows, answer)
                    closing_in(compare, tally, depth, work)
                if len(settings) < 3 and TOO_BIG in tally:
                    break
            except Disagreement as disagreement:
                disagreement.add_note(f"switched on: {', '.join(on) or 'none'}")
                raise
    if verifying:
        import verify

        with switched(settings[0]), _crashes():
            report = verify.check(book, limits=limits)
        with _crashes():
            tally += promise.kept(book, report, limits)
        closing_in(partial(verdicts.compare, model, report), tally, depth, 8 * work)
    return tally


def _points(model, question, settings):
    """The defaults, and then the last value of every input and reading; under each setting if there are many."""
    usual = {one.name: one.default for one in question.parameters}
    last = {one.name: one.values[-1] for one in question.parameters}
    readings = {name: one.values[-1] for name, one in model.settings.items() if one.values}
    if settings > 2:
        return [(usual, {})] * settings + [(last, readings)] * settings
    return [(usual, {}), *[(last, readings)] * (settings == 2 or usual != last or bool(readings))]


def _answers(book, question, inputs, readings, limits):
    """The whole answer; or, if that is past a budget, each result apart."""
    ask = partial(
        figures.asked, book, question, {k: v for k, v in inputs.items() if v is not None}, readings, limits
    )
    answer = ask()
    if isinstance(answer, odds.OverBudget) and len(question.shows) > 1:
        return [([show], ask(show.name)) for show in question.shows]
    return [(question.shows, answer)]


@contextlib.contextmanager
def _crashes():
    try:
        yield
    except Disagreement:
        raise
    except Exception as error:
        *_, before, last = traceback.extract_tb(error.__traceback__)
        kind = f"crash ({type(error).__name__} in {Path(last.filename).name}, {last.name})"
        raise Disagreement(kind, f"{error} (line {last.lineno}, from {before.name})") from error
