"""What surrounds a line of a plain file: its name, its heading and the prose nearby."""

from __future__ import annotations

from bisect import bisect_left
from pathlib import PurePath

from odds.errors import OddsError, Place
from odds.language.markdown import Document
from odds.language.rows import plain_cell
from verify.findings import Remark

_LONGEST_SUBJECT = 300
_NEARBY = 1_500


def remark_on(error: OddsError, file: str) -> Remark:
    message = f"{error.message} ({error.help})" if error.help else error.message
    return Remark(place=error.place or Place(file, 1), message=message)


def book(document: Document) -> str:
    return PurePath(document.file).name


def subject(document: Document, line: int) -> str:
    """The heading above a line; a note with none goes by its file name, as in Obsidian."""
    heading = document.heading_above(line)
    title = plain_cell(heading.text[:_LONGEST_SUBJECT]).partition(" {")[0] if heading else ""
    return title or PurePath(document.file).stem


def prose_near(document: Document, line: int, before: int, after: int = 0) -> str:
    """So many paragraphs before and after a line, within its section."""
    middle = bisect_left(document.paragraphs, line, key=lambda passage: passage.line)
    section = document.heading_above(line)
    return " ".join(
        plain_cell(passage.text[-_NEARBY:] if passage.line < line else passage.text[:_NEARBY])
        for passage in document.paragraphs[max(0, middle - before) : middle + after]
        if document.heading_above(passage.line) is section
    )
