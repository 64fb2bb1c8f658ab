"""Compares two versions of a rulebook."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from fractions import Fraction
from pathlib import Path

import odds
from odds.answers.options import named
from verify.books import Verifier
from verify.changes.results import Diff, Movement
from verify.changes.revisions import at_revision, split
from verify.findings import Remark
from verify.ledger.cache import Cache

Version = odds.Rulebook | str | os.PathLike[str]
_GRID_SHARE = 20
"""The grids share one part in this many of the work limit."""


def diff(
    old: Version,
    new: Version = ".",
    *,
    character: str | os.PathLike[str] | None = None,
    readings: Mapping[str, object] | None = None,
    limits: odds.Limits | None = None,
    progress: Callable[[str], None] | None = None,
    processes: int = 1,
    cache: bool = False,
) -> Diff:
    """Each version is a rulebook, or what `odds.load` takes, or `REVISION:PATH` in git.

    The old one may be just a revision, which means the new one's path as it was then.
    Verifying the two is shared among `processes`, and with `cache` it uses the verifier's cache.
    """
    from verify.changes import findings
    from verify.changes.figures import Compared, Comparison
    from verify.changes.versions import Versions

    limits = limits or odds.Limits()
    after = _loaded(new, None, limits)
    books = _loaded(old, _path_of(new), limits), after
    known = {name: name for book in books for name in book.readings}
    chosen = {named(name, known, "ruling or setting"): value for name, value in (readings or {}).items()}
    own = [{name: value for name, value in chosen.items() if name in book.readings} for book in books]
    for book, its in zip(books, own, strict=True):
        for name, value in its.items():
            book.readings[name].read(value)
    versions, found, comparisons = Versions(books[0]._model, after._model), Compared(), {}
    for _, question in versions.common_questions:
        settled = [
            _settled(book, question.name, its, character) for book, its in zip(books, own, strict=True)
        ]
        match settled:
            case [odds.Answer() as first, odds.Answer() as second]:
                comparisons[question.name] = Comparison(versions, (first, second), limits, fixed=chosen)
            case [odds.InputError(), odds.InputError() as error]:
                raise error
            case _:
                why = next(side for side in settled if isinstance(side, odds.OddsError))
                side = "old" if why is settled[0] else "new"
                said = f"`{question.name}`: the sheet does not suit the {side} version: {why.message}"
                found.uncompared.append(Remark(place=question.place, message=said))
    budget = (
        limits.work
        // _GRID_SHARE
        // max(1, sum(comparison.needs_grid for comparison in comparisons.values()))
    )
    waiting = iter(comparisons.items())

    def compare_figures() -> None:
        for name, comparison in waiting:
            if progress:
                progress(name)
            comparison.run(found, budget)

    verifier = Verifier(limits, Cache(cache), progress, processes, explain=False, meanwhile=compare_figures)
    faults = findings.compared(books, own, verifier)
    compare_figures()  # unless that was done beside the workers
    found.uncompared += versions.unasked()
    return Diff(
        old=books[0],
        new=after,
        changes=(*versions.changed.values(), *versions.of_questions()),
        moved=tuple(sorted(found.moved, key=_largest_first)),
        grids=tuple(found.grids),
        new_findings=tuple(faults.new),
        mended=tuple(faults.mended),
        uncompared=(*found.uncompared, *faults.uncompared),
    )


def _settled(
    book: odds.Rulebook, question: str, readings: Mapping[str, object], character: object
) -> odds.Answer | odds.OddsError:
    try:
        return book.inputs_for(question, readings=readings, character=character)
    except odds.OddsError as error:
        return error


def _largest_first(movement: Movement) -> tuple[bool, Fraction]:
    shift = movement.usual or movement.most
    assert shift
    return movement.usual is None, -shift.size


def _is_at_hand(version: str | os.PathLike[str]) -> bool:
    return not isinstance(version, str) or os.path.exists(version) or version in odds.bundled()


def _path_of(version: Version) -> Path | None:
    if isinstance(version, odds.Rulebook):
        return version._path
    return Path(version if _is_at_hand(version) else split(os.fspath(version))[1] or ".")


def _loaded(version: Version, path: Path | None, limits: odds.Limits) -> odds.Rulebook:
    """`path` is what a bare revision is of."""
    if isinstance(version, odds.Rulebook):
        return version
    revision, inside = split(os.fspath(version))
    where = path if inside is None else Path(inside or ".")
    if _is_at_hand(version) or where is None:
        return odds.load(version, limits=limits)
    return at_revision(revision, where, limits)
