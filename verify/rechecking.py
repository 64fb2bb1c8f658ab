"""Verifying a rulebook again after an edit: what was found stands, unless the edit touches it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import fields, is_dataclass, replace
from hashlib import sha256
from typing import NamedTuple, TypeVar, cast

import odds
from odds.language import changes
from odds.language import declarations as d
from odds.language.changes import Key
from verify.books import check, context_of
from verify.findings import Finding, Proof, Remark, Report, merged
from verify.ledger.parallel import Progress
from verify.ledger.premises import enclosing, grounded, sources
from verify.markdown_lint import check_plain

Line = tuple[str, int]
_REST: Key = ("", "")
"""The lines of which it is not known what depends on them."""
_FOLLOWED = (d.Routine, d.Example, d.Table, d.Input)
_OF_ITSELF = ("near-duplicate", "dominated-row", "undefined", "ambiguity")
"""Findings that the solver's search of a declaration's users has no part in."""
_Result = TypeVar("_Result", Finding, Proof, Remark)


class Part(NamedTuple):
    """A declaration."""

    lines: list[Line]
    digest: str
    uses: frozenset[Key]


class Outline(NamedTuple):
    """The lines that the formal checks read: `odds` blocks, and the tables that those declare."""

    lines: list[Line]
    digest: str
    """Of their text, their order, and which of them share a section."""


class Verified(NamedTuple):
    report: Report
    of_prose: Report
    outline: Outline
    parts: Mapping[Key, Part]
    partly: bool = False
    """Whether some of it was found before the last edit."""


def outline(book: odds.Rulebook) -> Outline:
    lines, texts = [], []
    for document in book.documents:
        declared = _declared(book, document.file)
        grids = [grid for grid in document.grids if grid.line in declared]
        read = {line for passage in document.blocks for line in range(passage.line, passage.last_line + 1)}
        read |= {block.line - 1 for block in document.blocks} | {
            row.line for grid in grids for row in grid.rows
        }
        read |= {
            line
            for block in document.html
            if declared.difference(grid.line for grid in grids)
            for line in range(block.line, block.last_line + 1)
        }
        read |= {unread.error.place.line for unread in document.unread if unread.error.place}
        lines += [(document.file, line) for line in sorted(read)]
        texts += [document.file, *(document.lines[line - 1] for line in sorted(read))]
        texts += [repr([row.cells for row in grid.rows]) for grid in grids]
        texts += [passage.text for passage in document.blocks]
        # A citation holds for its section. Its heading's words do not matter, and nor do sections with no rules.
        sections: dict[object, int] = {}
        for line in [*(block.line for block in document.blocks), *sorted(declared)]:
            texts.append(repr([sections.setdefault(one, len(sections)) for one in enclosing(document, line)]))
    return Outline(lines, sha256(repr(texts).encode()).hexdigest())


def verified(
    book: odds.Rulebook, limits: odds.Limits, earlier: Verified | None, progress: Progress | None
) -> Verified:
    """As in `odds diff`, only what depends on the edits since an `earlier` verification is searched."""
    parts = _parts(book._model)
    if earlier is None or earlier.parts[_REST].digest != parts[_REST].digest:
        report = check(book, limits=limits, progress=progress)
        return Verified(report, _of_prose(book, limits), outline(book), parts)
    before, old = earlier.parts, earlier.report
    same = {key for key in parts.keys() & before if parts[key].digest == before[key].digest}
    affected = _using({*before, *parts} - same, before, parts)
    if any(kind == "statement" for kind, _ in affected):  # they clash with no rule in common
        affected |= {key for key in parts if key[0] == "statement"}
    was, now = ({used for key in affected & one.keys() for used in one[key].uses} for one in (before, parts))
    rulings = {key for key in affected | was | now if key[0] == "ruling"}
    shared = {key for key in was | now if key[0] in ("rule", "process", "table")} - affected

    # What holds of a shared rule rests on all its users. The others are searched if it has a fault, or lost a user.
    again, wider = None, _using(affected | (shared - now) | _in_doubt(old, before, affected, shared), parts)
    while wider != again:
        again, new = wider, _searched(book, limits, wider, progress)
        wider = _using(again | _in_doubt(new, parts, affected, shared), parts)
    wider |= {key for key in shared if _using({key}, parts) <= {key, *wider}}

    standing = same - wider - rulings - {_REST}
    moves = {a: b for key in same for a, b in zip(before[key].lines, parts[key].lines, strict=True)}
    kept = _moved(_about(old, before, standing), moves)
    new = merged([new, _answered(book, limits, rulings, progress)])
    found = merged([kept, _about(new, parts, parts.keys() - standing)])
    ranked = sorted(found.findings, key=lambda one: (1, -one.contrast.shift) if one.contrast else (0, 0))
    report = replace(
        new, findings=tuple(ranked), proved=found.proved, bounded=found.bounded, skipped=found.skipped
    )
    return Verified(report, _of_prose(book, limits), outline(book), parts, partly=True)


def rechecked(book: odds.Rulebook, limits: odds.Limits, earlier: Verified) -> Report | None:
    """What there is to find now, but for the sections with no rule. None if the rules themselves have changed."""
    now, of_prose = outline(book), _of_prose(book, limits)
    if now.digest != earlier.outline.digest:
        return None
    if (now, of_prose) == (earlier.outline, earlier.of_prose):
        return earlier.report
    report, before = earlier.report, earlier.of_prose
    stale = {(one.fingerprint, one.place) for one in before.findings}
    of_rules = replace(
        report,
        findings=tuple(one for one in report.findings if (one.fingerprint, one.place) not in stale),
        proved=tuple(one for one in report.proved if one not in before.proved),
        skipped=tuple(one for one in report.skipped if one not in before.skipped),
        unreadable=tuple(one for one in report.unreadable if one not in before.unreadable),
        informal=(),
        files=0,
    )
    return merged([_moved(of_rules, dict(zip(earlier.outline.lines, now.lines, strict=True))), of_prose])


def _declared(book: odds.Rulebook, file: str) -> set[int]:
    return {table.line for table in book._model.tables.values() if table.place.file == file}


def _of_prose(book: odds.Rulebook, limits: odds.Limits) -> Report:
    report = merged([check_plain(one, limits, _declared(book, one.file)) for one in book.documents])
    cited = (replace(one, rests_on=tuple(sources(book._model, *one.places))) for one in report.findings)
    return replace(report, findings=tuple(cited))


def _moved(report: Report, moves: Mapping[Line, Line]) -> Report:
    """With each place, and each `file:line` in a message, where that line now stands."""
    short = {(file.rpartition("/")[2], line): to for (file, line), to in moves.items()}
    cited = re.compile(rf"({'|'.join({re.escape(name) for name, _ in short})}):(\d+)")

    def recited(found: re.Match[str]) -> str:
        line = found[1], int(found[2])
        return f"{found[1]}:{short.get(line, line)[1]}"

    def moved(part: object) -> object:
        if isinstance(part, odds.Place):
            return replace(part, line=moves.get((part.file, part.line), ("", part.line))[1])
        if isinstance(part, str):
            return cited.sub(recited, part) if short else part
        if type(part) is tuple:
            return tuple(map(moved, part))
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{one.name: moved(getattr(part, one.name)) for one in fields(part)})
        return part

    return cast(Report, moved(report))


def _parts(model: d.Model) -> dict[Key, Part]:
    """Words count as well as meaning, since findings quote them."""
    keys = {one: key for key, one in changes.declared(model).items()}
    followed = {key: one for one, key in keys.items() if isinstance(one, _FOLLOWED)}
    starts = {(one.place.file, one.place.line): key for key, one in reversed(followed.items())}
    starts |= {(one.place.file, one.place.line): _REST for one, key in keys.items() if key not in followed}
    lines: dict[Key, list[Line]] = {key: [] for key in (_REST, *followed)}
    for document in model.documents:
        for block in document.blocks:
            key = _REST
            for number, text in enumerate(block.text.split("\n"), block.line):
                if text.strip()[:1] not in ("", "#"):
                    key = key if text[0].isspace() else starts.get((document.file, number), _REST)
                    lines[key].append((document.file, number))
    texts = {document.file: document.lines for document in model.documents}

    def part(key: Key) -> Part:
        one, uses, more = followed.get(key), set[Key](), list[object]()
        if one:
            inputs = getattr(one, "parameters", ())
            uses = {keys[used] for used in model.uses(one) if used in keys}
            uses |= {("input", named.name) for named in (*inputs, *getattr(one, "binders", ()))}
            more = [changes.meaning((one, inputs)), [cited.name for cited in sources(model, one.place)]]
        if isinstance(one, d.Table) and one.rows:
            lines[key] += [(one.place.file, n) for n in range(one.line, one.rows[-1].place.line + 1)]
            uses |= {("table", column.domain.source) for column in one.columns if column.domain}
            more += [one.name in model.modified, [row.written for row in one.rows]]
        said = repr([more, [(file, texts[file][line - 1]) for file, line in lines[key]]])
        return Part(lines[key], sha256(said.encode()).hexdigest(), frozenset(uses))

    return {key: part(key) for key in lines}


def _using(keys: set[Key], *versions: Mapping[Key, Part]) -> set[Key]:
    """These, and whatever rests on one of them."""
    wider = keys | {key for parts in versions for key, part in parts.items() if part.uses & keys}
    return keys if wider == keys else _using(wider, *versions)


def _owners(parts: Mapping[Key, Part]) -> Callable[[Finding | Proof | Remark], list[Key]]:
    """The declarations that a result is about, its own first. A trap stands at an input, but is a question's."""
    keys = {line: key for key, part in reversed([*parts.items()]) for line in part.lines}

    def owners(one: Finding | Proof | Remark) -> list[Key]:
        if not isinstance(one, Remark) and one.check == "trap":
            return [("question", one.subject)]
        places = one.places if isinstance(one, Finding) else [one.place]
        return [keys.get((place.file, place.line), _REST) for place in places]

    return owners


def _in_doubt(report: Report, parts: Mapping[Key, Part], affected: set[Key], shared: set[Key]) -> set[Key]:
    """Whatever takes part in a fault that the edit may bear on."""
    owners, near, doubted = _owners(parts), affected | shared, set[Key]()
    for finding in report.findings:
        if finding.check not in _OF_ITSELF and near.intersection(owners(finding)):
            doubted.update(owners(finding), shared if finding.check == "unknown" else ())
    return doubted - {_REST}


def _about(report: Report, parts: Mapping[Key, Part], keys: set[Key]) -> Report:
    owners = _owners(parts)

    def only(results: tuple[_Result, ...]) -> tuple[_Result, ...]:
        return tuple(one for one in results if owners(one)[0] in keys)

    return Report(
        findings=only(report.findings),
        proved=only(report.proved),
        bounded=only(report.bounded),
        skipped=only(report.skipped),
    )


def _searched(book: odds.Rulebook, limits: odds.Limits, keys: set[Key], progress: Progress | None) -> Report:
    from verify.checking import inspect

    model = book._model
    asked = {name: one for name, one in model.questions.items() if ("question", name) in keys}
    among = [one for key, one in changes.declared(model).items() if key in keys]
    report = inspect(
        replace(context_of(book, None, limits, progress), model=replace(model, questions=asked)), among
    )
    return replace(report, findings=tuple(one for one in report.findings if one.check != "undefined"))


def _answered(
    book: odds.Rulebook, limits: odds.Limits, rulings: set[Key], progress: Progress | None
) -> Report:
    """The checks that need every question, and no solver. No question uses a ruling's copy, so it costs nothing."""
    from verify.checking import compare_readings
    from verify.checks import figures, undefined

    model = book._model
    settings = {
        name: one if ("ruling", name) in rulings else copy(one) for name, one in model.settings.items()
    }
    whole = context_of(book, None, limits, progress)
    terms = tuple(grounded(whole, one, lambda *_: True) for one in undefined.check(whole))
    readings = compare_readings(replace(whole, model=replace(model, settings=settings)))
    return merged([Report(findings=terms), readings, figures.check(odds.Rulebook(model, limits, book._path))])
