"""Finds the marked figures that are no longer true, and rewrites those alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from odds.answers.distribution import Json
from odds.book import Rulebook, Where, load
from odds.errors import InputError, OddsError, Place
from odds.files import read_text, update_all
from odds.limits import Limits

if TYPE_CHECKING:
    from odds.language.markdown.document import Document, Mark
    from odds.marked_figures.edits import Edit
    from odds.marked_figures.marks import Asked

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n?|\n")
_CODE = re.compile(r"``.*?``|`[^`]*`|\\<", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class StaleFigure:
    """A figure that is not what the rules give; or a row or table that is missing, or left over."""

    place: Place
    question: str
    about: str
    before: str | None
    """As printed. None if it was missing."""
    after: str | None
    """None if it is taken out."""

    def to_json(self) -> Json:
        where = {"file": self.place.file, "line": self.place.line, "column": self.place.column}
        return where | {name: part for name, part in vars(self).items() if name != "place"}


@dataclass(frozen=True, kw_only=True)
class Refresh:
    marks: int
    stale: tuple[StaleFigure, ...]
    written: tuple[str, ...]
    """The files that were replaced."""

    def to_json(self) -> Json:
        stale = [stale.to_json() for stale in self.stale]
        return {"marks": self.marks, "stale": stale, "written": list(self.written)}


class Checked(NamedTuple):
    """One mark, with what would make it true or why that cannot be told."""

    mark: Mark
    asked: Asked | None
    edits: list[Edit]
    error: OddsError | None = None

    def stale(self, lines: Sequence[str]) -> Iterator[StaleFigure]:
        for edit in self.edits:
            assert self.asked
            source = lines[edit.line - 1].rstrip("\r\n")
            start, end = (edit.start, edit.end) if edit.before else (0, len(source))
            place = Place(
                self.mark.place.file, edit.line, start + 1, max(1, min(end, len(source)) - start), source
            )
            name = self.asked.question.name
            yield StaleFigure(
                place=place, question=name, about=edit.about, before=edit.before, after=edit.after
            )


def checked(book: Rulebook, document: Document, lines: Sequence[str]) -> Iterator[Checked]:
    """`lines` are the document's, with their ends."""
    from odds.marked_figures.edits import figure_edits, table_edits
    from odds.marked_figures.marks import asked_by, is_meant

    for mark in document.marks:
        if not is_meant(book, mark):
            continue
        asked = None
        try:
            asked = asked_by(book, mark)
            if mark.kind == "figure":
                edits = list(figure_edits(lines, mark, asked.figure()))
            elif (grid := document.grid_under(mark)) and _holds_rules(book, document, grid.line):
                raise InputError("the table under this mark is one of the rules", help="write `odds.table`")
            else:
                edits = list(table_edits(document, lines, mark, asked.table()))
        except OddsError as error:
            if type(error) is not InputError or error.place is None:
                error.place = mark.place
            yield Checked(mark, asked, [], error)
        else:
            yield Checked(mark, asked, edits)


def unclosed(document: Document) -> Iterator[InputError]:
    """A mark that is still in the text after the comments have been taken out."""
    from odds.language.markdown.marks import MARK_OPENING

    for passage in (*document.paragraphs, *document.html) if MARK_OPENING.search(document.body) else ():
        text = _CODE.sub(lambda code: "\n" * code[0].count("\n"), passage.text)
        if (found := MARK_OPENING.search(text)) and found["joint"] == ".":
            place = document.place(passage.line + text.count("\n", 0, found.start()), found[0])
            if found[0].startswith("<!--"):
                yield InputError("this mark is never closed", place, "end it with -->")
            else:
                yield InputError("this mark has a dash for its two hyphens", place, "write <!-- and -->")


def _holds_rules(book: Rulebook, document: Document, line: int) -> bool:
    return any(
        (table.place.file, table.line) == (document.file, line) for table in book._model.tables.values()
    )


def refresh(
    path: Where,
    *,
    write: bool = True,
    limits: Limits | None = None,
    progress: Callable[[str], None] | None = None,
) -> Refresh:
    """Rewrite the stale figures of the rulebook in a file or folder. If any mark is at fault, no file is changed."""
    book, texts, stale, marks = load(Path(path), limits=limits), {}, list[StaleFigure](), 0
    for document in book.documents:
        for slip in unclosed(document):
            raise slip
        if not document.marks:
            continue
        if progress:
            progress(document.file)
        text = read_text(Path(document.file), limits or Limits(), verbatim=True)
        lines = _LINE.findall(text)
        edits: list[Edit] = []
        for marked in checked(book, document, lines):
            if marked.error:
                raise marked.error
            marks += 1
            edits += marked.edits
            stale += marked.stale(lines)
        if edits:
            texts[document.file] = text, _edited(lines, edits)
    for file, (text, _) in texts.items():
        # An editor may have saved it while the questions were being answered.
        if read_text(Path(file), limits or Limits(), verbatim=True) != text:
            raise InputError(f"{file} was changed meanwhile", help="run this again; nothing was written")
    if write:
        update_all({Path(file): edited for file, (_, edited) in texts.items()})
    return Refresh(marks=marks, stale=tuple(stale), written=tuple(texts) if write else ())


def _edited(lines: Sequence[str], edits: Sequence[Edit]) -> str:
    changed = list(lines)
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.start))[::-1]:
        line, near = changed[edit.line - 1], "".join(reversed(lines[max(0, edit.line - 2) : edit.line]))
        end = found[0] if (found := _LINE_END.search(near)) else "\n"
        changed[edit.line - 1] = line[: edit.start] + edit.text.replace("\n", end) + line[edit.end :]
    return "".join(changed)
