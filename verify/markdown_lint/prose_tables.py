"""Roll tables that are written as a list, or as rows in a sentence."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from odds.language.coverage import ends_of
from odds.language.markdown import Document
from odds.language.rows import plain_cell
from verify.markdown_lint.context import HAS_DICE, Cue, Text, cue_at, cue_in
from verify.markdown_lint.dice import read_heading, roll_ends
from verify.markdown_lint.keys import WRITTEN_KEY, Column, Row, leading_key, read_key

_MARGIN = re.compile(r"[ \t>]*(?:[-+*] +)?(?:(\d{1,3})[.)][ \t])?")
_NUMBERED = re.compile(r"[-+*> \t]*\d")
_MAY_LEAD = re.compile(r"^[ \t*_`\[(]{0,12}\d", re.MULTILINE)
_MAY_BE_KEY = r"(?:[,;.:(!|—→]|(?<= )–|\bor|\band)[\s*_(]{0,5}(?:\d|[Oo]n a)"
_IN_SENTENCE = re.compile(
    rf"(?:^|[,;.:(!|—→]|(?<= )–|\b(?:or|and)) ?(?P<on>[Oo]n an? (?:roll of )?)?(?P<key>{WRITTEN_KEY})"
    r"(?P<sign> ?[:=→]|\)| [-–—](?= )|[.,](?= \D)|(?= [^\W\d]| \+|[\x22”]))"
)
# A die, and soon after it two numbers that follow punctuation.
_MAY_HAVE_ROWS = re.compile(rf"{HAS_DICE.pattern}[^.:\n]{{0,70}}?{_MAY_BE_KEY}(?s:.{{0,600}}?){_MAY_BE_KEY}")
_OTHERWISE = re.compile(r"\b(?:otherwise|else|any other)\b", re.IGNORECASE)
_STEP = re.compile(
    r"\W*(?:(?:re-?)?roll|choose|pick|select|add|subtract|compare|apply|determine|decide|note|record|write|check"
    r"|consult|look up|calculate|resolve|repeat|declare|describe|assign|if|then|next|first|finally)\b",
    re.IGNORECASE,
)
_OF_STEPS = re.compile(r"\b(?:steps?|in order|procedure|sequence|for each of|how to)\b", re.IGNORECASE)


def prose_tables(document: Document, texts: Sequence[Text]) -> Iterator[Column]:
    for rows, lead in _lists(document):
        if len(rows) > 1:
            cue = cue_in(lead) if lead else cue_at(document, rows[0].line)
            orders = sum(bool(_STEP.match(row.text)) for row in rows)
            if cue.says_roll and orders * 2 <= len(rows) and not _OF_STEPS.search(cue.words):
                yield _column(cue, rows)
    for line, text, _ in texts:
        if _MAY_HAVE_ROWS.search(text) and not _rows(line, text, ""):
            yield from _in_sentence(line, text)


def _column(cue: Cue, rows: list[Row]) -> Column:
    dice = cue.dice if cue.is_sure else None
    column = Column(dice, "", rows[0].line, cue.is_sure, announced=True, borrowed=True)
    for row in rows:
        column.add(row)
    return column


def _lists(document: Document) -> list[tuple[list[Row], str]]:
    """Each run of lines that start with keys, with the words before it in the same paragraph."""
    lists: list[tuple[list[Row], str]] = []
    # By the width of its margin, each list that may go on, and whether other text has come since its last row.
    open_lists: dict[int, tuple[list[Row], bool]] = {}
    for paragraph in document.paragraphs:
        if not (
            open_lists
            or _MAY_LEAD.search(paragraph.text)
            or _NUMBERED.match(document.lines[paragraph.line - 1])
        ):
            continue
        prefix = _MARGIN.match(document.lines[paragraph.line - 1])
        assert prefix
        number, margin = prefix[1], prefix.start(1) + 2 if prefix[1] else prefix.end()
        if not (rows := _rows(paragraph.line, paragraph.text, number or "")):
            open_lists = {at: (kept, broken or at >= margin) for at, (kept, broken) in open_lists.items()}
            continue
        open_lists = {at: kept for at, kept in open_lists.items() if at <= margin}
        earlier, broken = open_lists.get(margin, ([], False))
        lead = " ".join(paragraph.text.split("\n")[: rows[0].line - paragraph.line])
        last = earlier[-1] if earlier else rows[0]
        is_same_section = document.heading_above(last.line) is document.heading_above(paragraph.line)
        if not (earlier and is_same_section) or ((broken or lead) and not _follows(last, rows[0])):
            lists.append((earlier := [], lead))
        elif number and int(number) <= (last.start or 0):
            # Markdown numbers the items of a list in turn, whatever is typed.
            shown = str((last.start or 0) + 1)
            rows[0] = replace(rows[0], key=shown, stretches=read_key(shown))
        earlier += rows
        open_lists[margin] = earlier, False
    return lists


def _follows(last: Row, row: Row) -> bool:
    return any(high is not None and high + 1 == row.start for _, high in last.stretches or ())


def _rows(first_line: int, text: str, number: str) -> list[Row]:
    """An item of a numbered list is one row. In any other paragraph, so is each line that starts with a key."""
    if number:
        return [Row(first_line, number, read_key(number), (text,), text=text)]
    rows = []
    for line, words in enumerate(text.split("\n"), first_line) if _MAY_LEAD.search(text) else ():
        if parts := leading_key(words):
            rows.append(Row(line, parts[0], read_key(parts[0]), (words,), text=parts[1]))
    return rows


def _in_sentence(line: int, text: str) -> Iterator[Column]:
    """`Roll 1d6. 1: ear, 2-3: hand, 4-6: foot.`"""
    lines = [f"{plain_cell(part)} " for part in text.split("\n")]
    words, line_ends, done = "".join(lines), list(accumulate(map(len, lines))), 0
    runs: list[tuple[Cue, list[Row], list[re.Match[str]]]] = []
    for found in _IN_SENTENCE.finditer(words):
        row = Row(
            line + bisect_right(line_ends, found.start("key")), found["key"], read_key(found["key"]), (text,)
        )
        if cue := _opening(words[done : found.start() + 1][-200:]):
            runs.append((cue, [], []))
        elif not (runs and _goes_on(runs[-1][1][-1], runs[-1][2][0], row, found)):
            continue
        runs[-1][1].append(row)
        runs[-1][2].append(found)
        done = found.end()
    for cue, rows, matches in runs:
        if len(rows) > 1 and _are_keys(cue, rows, matches[0]):
            otherwise = _OTHERWISE.search(words, matches[-1].end(), matches[-1].end() + 100)
            column = _column(cue, [*rows, Row(line, otherwise[0], None, (text,))] if otherwise else rows)
            # A sentence that seems to lack its first row more likely has it in a form that was not read.
            ends = cue.dice and roll_ends(cue.dice.dice)
            column.certain = bool(
                ends and any(low is None or low <= ends[0] for row in rows for low, _ in row.stretches or ())
            )
            yield column


def _opening(lead: str) -> Cue | None:
    """What the words before a first key say: to roll, or just the dice, as in `d8 (1 = flees`."""
    if lead[-1:] not in tuple(",.:(!|—→–") or not HAS_DICE.search(lead):
        return None
    if (cue := cue_in(lead)).is_sure:
        return cue
    dice = lead[-1] in ":(" and read_heading(lead[:-1].rstrip(" )").rpartition(" ")[2])
    return Cue(dice, is_sure=True) if dice and dice.bare else None


def _are_keys(cue: Cue, rows: list[Row], first: re.Match[str]) -> bool:
    """Numbers with no sign after them may count things, and `on a 1` need not name every roll."""
    counts_up = all(map(_follows, rows, rows[1:]))
    if first["on"] and rows[0].stretches:
        ends, written = cue.dice and roll_ends(cue.dice.dice), ends_of(rows)
        is_rising = all(earlier < later for earlier, later in pairwise(row.start or 0 for row in rows))
        is_open = any(high is None for _, high in rows[-1].stretches or ())
        is_spanned = ends and ends[0] == written[0] and (is_open or ends[1] == written[-1])
        is_nested = ends_of(rows[:-1])[-1] >= written[-1]
        return bool(is_spanned) and is_rising and not is_nested and (counts_up or len(rows) > 2)
    has_ranges = not all(row.key.isdigit() for row in rows)
    return (
        bool(first["sign"].strip(" .,")) or has_ranges or (counts_up and len(rows) > 2 and rows[0].start == 1)
    )


def _goes_on(last: Row, first: re.Match[str], row: Row, found: re.Match[str]) -> bool:
    """Whether a number is the next key: it carries on the count, or is marked as the first key is."""
    sign = found["sign"].strip()
    if first["on"] or found["on"]:
        return bool(found["on"] and row.stretches)
    is_marked = sign == first["sign"].strip() and (
        bool(sign.strip(".,")) or (row.start or 0) > (last.start or 0)
    )
    return _follows(last, row) or is_marked
