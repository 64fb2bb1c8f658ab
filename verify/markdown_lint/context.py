"""What surrounds a line of a plain file: its name, its heading and the prose nearby."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from odds.errors import Place
from odds.language.markdown import Document, Passage
from odds.language.notation import roll_pattern
from odds.language.rows import plain_cell
from verify.findings import Remark
from verify.markdown_lint.dice import Heading, read_heading
from verify.markdown_lint.languages import TO_ROLL, in_notation, with_d

_LONGEST_SUBJECT = 300
_NEARBY = 1_500
_LONGEST_CAPTION = 60
HAS_DICE = re.compile(r"[0-9%F\u0660-\u06f9](?<=[dwtnkкдDWTNKКД].)")
_NEXT_FIELD = re.compile(r"\n(?=[- \t]*[^\W\d]\w*:)")
_FIELDS_BEFORE = re.compile(rf"(?s:.*){_NEXT_FIELD.pattern}")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_ROLL_BEFORE = re.compile(rf"\b(?:(?:re-?)?roll|throw|{TO_ROLL})\w*\b[^.;]{{0,50}}$", re.IGNORECASE)
_TOLD_AFTER = re.compile(r"\):$|\)? roll[.:]$")
_ROLL_ON = re.compile(r"\broll\w*\b.{0,160}\b(?:table|chart|list|below|following)\b|\broll:?$", re.IGNORECASE)
_AMOUNT_AFTER = re.compile(
    r" (?:\w+ )?(?:times|damage|dmg|hp|hit points|rounds?|turns?|minutes|hours|days|feet|gp|gold)\b",
    re.IGNORECASE,
)
_ADDS = re.compile(
    r"\)? ?[-+−–] ?\w|.{0,40}\b(?:plus|minus|add(?:s|ing)?|subtract\w*|modifie\w+)\b", re.IGNORECASE
)


Text = tuple[int, str, tuple[str, ...]]
"""A line, what is written there, and for a cell the titles of its column and row."""


class Cue(NamedTuple):
    """What the words above a table or a list say of rolling on it."""

    dice: Heading | None = None
    is_sure: bool = False
    """Whether they say to roll these dice, and do not merely mention them."""
    says_roll: bool = False
    words: str = ""


def book(document: Document) -> str:
    return os.path.basename(document.file)


def subject(document: Document, line: int) -> str:
    """The heading above a line; a note with none goes by its file name, as in Obsidian."""
    heading = document.heading_above(line)
    title = plain_cell(heading.text[:_LONGEST_SUBJECT]).partition(" {")[0] if heading else ""
    return title or PurePath(document.file).stem


def skipped(document: Document, place: Place, reason: str) -> Remark:
    name = subject(document, place.line)
    return Remark(place=place, message=f"{name}: {reason}", subject=name)


def place_of(document: Document, line: int, text: str) -> Place:
    """Where a key or a figure stands by itself, even if the same digits come earlier in the line."""
    source, own = document.lines[line - 1], f"({re.escape(text)})"
    for pattern in (
        rf"(?:^|[|>])[ \t*_`]{{0,60}}{own}[ \t*_`]{{0,60}}(?:[|<]|$)",
        rf"(?<![\w/-]){own}(?![\w/-])",
    ):
        if found := re.search(pattern, source, re.IGNORECASE):
            return Place(document.file, line, found.start(1) + 1, len(text), source)
    return document.place(line)


def prose_near(document: Document, line: int, before: int, after: int = 0) -> str:
    """So many paragraphs before and after a line, within its section."""
    middle = bisect_left(document.paragraphs, line, key=lambda passage: passage.line)
    section = document.heading_above(line)
    return " ".join(
        plain_cell(passage.text[-_NEARBY:] if passage.line < line else passage.text[:_NEARBY])
        for passage in document.paragraphs[max(0, middle - before) : middle + after]
        if document.heading_above(passage.line) is section
    )


def cue_at(document: Document, line: int) -> Cue:
    """The cue in the paragraph or heading just above a line; or else the one roll that its section names."""
    section, middle = (
        document.heading_above(line),
        bisect_left(document.paragraphs, line, key=lambda part: part.line),
    )
    above = document.paragraphs[middle - 1] if middle else None
    if above and document.heading_above(above.line) is not section:
        above = None
    title = cue_in(subject(document, line), is_title=True)
    cue = cue_in(above.text[-_NEARBY:]) if above else title
    if not cue.dice and title.is_sure:
        cue = title._replace(words=cue.words)
    start = above.last_line if above else section.line if section else 0
    tables = bisect_left(document.grids, start, key=lambda grid: grid.line)
    if document.grids[tables:][:1] and document.grids[tables].rows[-1].line < line:
        cue = Cue(cue.dice)  # the words belong to an earlier table
    for text in () if cue.dice else (prose_near(document, line, 1), prose_near(document, line, 6)):
        if dice := named_in(text):
            return cue._replace(dice=dice)
    return cue


def cue_in(text: str, is_title: bool = False) -> Cue:
    """The cue in the last sentence of a text, or else in the last two."""
    sentences = _SENTENCE_END.split(with_d(in_notation(plain_cell(text))))
    words = " ".join(sentences[-1:] if HAS_DICE.search(sentences[-1]) else sentences[-2:])
    *earlier, found = [None, *roll_pattern().finditer(words)] if HAS_DICE.search(words) else [None]
    says_roll = bool(_ROLL_ON.search(words))
    if not (found and (dice := read_heading(found[0]))):
        return Cue(None, False, says_roll, words)
    before, after = words[: found.start()], words[found.end() :]
    # Of several rolls, the last counts if it has a word of rolling to itself: `for d4 rounds (roll d6)`.
    if earlier[-1] and not named_in(words):
        if not _ROLL_BEFORE.search(before := before[earlier[-1].end() :]):
            return Cue(None, False, says_roll, words)
    # A caption has its dice first, last or in brackets: `d6 rumours`, `Weather (2d6)`.
    is_caption = is_title or (len(words) <= _LONGEST_CAPTION and not words.endswith("."))
    is_last = not after.strip(")]: ") and (is_title or bool(after))
    is_set_off = not before.strip("([") or is_last or (is_title and before[-1] in "([")
    is_told = (
        bool(_ROLL_BEFORE.search(before)) or (is_caption and is_set_off) or bool(_TOLD_AFTER.match(after))
    )
    is_sure = is_told and not _AMOUNT_AFTER.match(after)
    return Cue(replace(dice, modified=bool(_ADDS.match(after))), is_sure, says_roll or is_sure, words)


def named_in(text: str) -> Heading | None:
    """The dice, if a text names just one roll."""
    if not HAS_DICE.search(text):
        return None
    named = filter(None, (read_heading(found[0]) for found in roll_pattern().finditer(with_d(text))))
    rolls = {heading.identity: heading for heading in named}
    return rolls.popitem()[1] if len(rolls) == 1 else None


def fields(document: Document, wanted: re.Pattern[str]) -> Iterator[Passage]:
    """The named values of stat blocks in which a pattern is found. Each may run over several lines."""
    for block in document.statblocks:
        text, line, start, end = block.text, block.line, 0, 0
        while found := wanted.search(text, end):
            before = _FIELDS_BEFORE.match(text, end, found.end())
            after = _NEXT_FIELD.search(text, found.end())
            line += text.count("\n", start, start := before.end() if before else end)
            end = after.start() if after else len(text)
            yield Passage(line, text[start:end])


def texts(document: Document) -> Iterator[Text]:
    """Each paragraph, field of a stat block and cell that may hold dice."""
    yield from ((part.line, part.text, ()) for part in document.paragraphs if HAS_DICE.search(part.text))
    yield from ((part.line, part.text, ()) for part in fields(document, HAS_DICE))
    for grid in document.grids:
        for row in grid.rows:
            for index, cell in enumerate(row.cells):
                if len(cell) > 5 and HAS_DICE.search(cell):
                    yield row.line_of(index), cell, (*grid.rows[0].cells[index : index + 1], row.cells[0])
