"""Roll tables that are written as a list, or as rows in a sentence."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from odds.language.coverage import ends_of
from odds.language.markdown import Document, Passage
from odds.language.rows import plain_cell
from verify.markdown_lint.context import HAS_DICE, Cue, Text, cue_at, cue_in, fields
from verify.markdown_lint.dice import SIDES, read_heading, roll_ends
from verify.markdown_lint.keys import WRITTEN_KEY, Column, Row, by_digits, leading_row, read_key

_MARGIN = re.compile(r"[ \t>]*(?:[-+*] +)?(?:(\d{1,3})[.)][ \t])?")
_NUMBERED = re.compile(r"[-+*> \t]*\d")
_MAY_LEAD = re.compile(r"^[ \t*_`\[(]{0,12}+[<>≤≥]?\d", re.MULTILINE)
_KEYED_LINE = re.compile(rf"\n{_MAY_LEAD.pattern[1:]}")
_IN_SENTENCE = re.compile(
    rf"(?:^|[,;.:(!|—→]|(?<= )–|\b(?:or|and)) ?(?P<on>[Oo]n an? (?:(?:roll|result) of )?)?(?P<key>{WRITTEN_KEY})"
    r"(?P<sign> ?[:=→]|\)| [-–—](?= )|[.,](?= \D)|(?= [^\W\d]| \+|[\x22”]))"
)
# Punctuation, and then 1 or a number with a sign.
_MAY_HAVE_ROWS = re.compile(
    r"[,;.:(!|—→–](?<!\w–)[\s*_(]{0,5}+"
    r"(?:[Oo]n an? [*_]*(?:roll|result|\d)|0?1\b(?!/)|\d{1,3}+[*_]*+(?: ?[-‐‑‒–—−:=→]|[)+]|, ?\d| to | or ))"
)
# A first row that needs no dice before it: `result: 1-3: one`.
_MAY_OPEN = re.compile(r"[-–](?:(?<=1.)\d\d?[*_ ]{0,3}[:=]|sided di)")
_OTHERWISE = re.compile(r"\b(?:otherwise|else|any other)\b", re.IGNORECASE)
_STEP = re.compile(
    r"\W*(?:(?:re-?)?roll|choose|pick|select|add|subtract|compare|apply|determine|decide|note|record|write|check"
    r"|consult|look up|calculate|resolve|repeat|declare|describe|assign|if|then|next|first|finally)\b",
    re.IGNORECASE,
)
_TITLED = re.compile(r"^random\b.{0,40}$|\btable:?$|^\(?\d ?[-–] ?\d\)?$", re.IGNORECASE)
_OF_STEPS = re.compile(r"\b(?:steps?|in order|procedure|sequence|for each of|how to)\b", re.IGNORECASE)


def prose_tables(document: Document, texts: Sequence[Text]) -> Iterator[Column]:
    keyed_fields = ([field] for field in fields(document, _KEYED_LINE))
    for passages in (document.paragraphs, *keyed_fields):
        for rows, lead in _lists(document, passages):
            if len(rows) > 1:
                yield from _in_list(cue_in(lead) if lead else cue_at(document, rows[0].line), rows)
    for rows in _keyed_headings(document):
        # Rooms and chapters are numbered too, so words above count only if the keys are just those of their dice.
        cue, ends = cue_at(document, rows[0].line - 1), ends_of(rows)
        is_spanned = cue.dice and cue.is_sure and roll_ends(cue.dice.dice) == (ends[0], ends[-1])
        yield from _in_list(cue if is_spanned else Cue(), rows)
    sentences = {(line, text) for line, text, _ in texts if _MAY_HAVE_ROWS.search(text)}
    sentences |= {(part.line, part.text) for part in document.paragraphs if _MAY_OPEN.search(part.text)}
    for line, text in sorted(sentences):
        if all(map(_is_bare, _rows(line, text, None))):
            yield from _in_sentence(line, text)


def _in_list(cue: Cue, rows: list[Row]) -> Iterator[Column]:
    """The list as a column, if the words above say to roll on it, or its keys are like those of dice."""
    keyed = [row for row in rows if not _is_bare(row)]
    if not keyed and not (cue.is_sure and len(rows) > 2):
        return
    # A line that was wrapped may start with a number.
    covered = {number for row in keyed for number in ends_of([row])}
    rows = [row for row in rows if not (_is_bare(row) and row.start in covered)]
    bands = sum(row.is_band and (row.is_marked or len(rows) >= 10) for row in rows)
    orders = sum(bool(_STEP.match(row.text)) for row in rows)
    are_results = (bands or orders * 2 < len(rows)) and not _OF_STEPS.search(cue.words)
    if cue.says_roll and are_results:
        yield _column(cue, rows)
    elif ends := ends_of(rows):
        is_spanned = (
            cue.dice and roll_ends(cue.dice.dice) == (ends[0], ends[-1]) and "roll" in cue.words.lower()
        )
        # Few lists of any other kind have just 20, 36 or 100 items.
        is_sized = ends[-1] in SIDES and (len(rows) == ends[-1] >= 20 or _TITLED.search(cue.words))
        is_banded = bands * 3 >= len(rows) or (bands and "roll" in cue.words.lower())
        if by_digits(ends) or is_banded or (are_results and (is_spanned or is_sized)):
            yield _column(Cue(), rows)


def _column(cue: Cue, rows: list[Row]) -> Column:
    dice = cue.dice if cue.is_sure else None
    column = Column(dice, "", rows[0].line, cue.is_sure, cue.says_roll, borrowed=True, untitled=True)
    column.add(*rows)
    return column


def _lists(document: Document, passages: Sequence[Passage]) -> list[tuple[list[Row], str]]:
    """Each run of lines that start with keys, with the words before it in the same passage."""
    lists: list[tuple[list[Row], str]] = []
    # By the width of its margin, each list that may go on, and whether other text has come since its last row.
    open_lists: dict[int, tuple[list[Row], bool]] = {}
    for passage in passages:
        source = document.lines[passage.line - 1]
        if not (open_lists or _MAY_LEAD.search(passage.text) or _NUMBERED.match(source)):
            continue
        prefix = _MARGIN.match(source)
        assert prefix
        number, margin = prefix[1], prefix.start(1) + 2 if prefix[1] else prefix.end()
        earlier, broken = open_lists.get(margin, ([], False))
        if earlier and document.heading_above(earlier[-1].line) is not document.heading_above(passage.line):
            earlier = []
        if number:
            rows = [Row(passage.line, number, read_key(number), (passage.text,), text=passage.text)]
        elif not (rows := _rows(passage.line, passage.text, earlier[-1] if earlier else None)):
            open_lists = {at: (kept, broken or at >= margin) for at, (kept, broken) in open_lists.items()}
            continue
        open_lists = {at: kept for at, kept in open_lists.items() if at <= margin}
        lead = " ".join(passage.text.split("\n")[: rows[0].line - passage.line])
        is_parted = broken or lead or (_is_bare(rows[0]) and rows[0].start == 1)
        if not earlier or (is_parted and not (_follows(earlier[-1], rows[0]) and _is_rising(earlier[-2:]))):
            lists.append((earlier := [], lead))
        elif number and int(number) <= (last := earlier[-1].start or 0):
            # Markdown numbers the items of a list in turn, whatever is typed.
            rows[0] = replace(rows[0], key=str(last + 1), stretches=((last + 1, last + 1),))
        earlier += rows
        open_lists[margin] = earlier, False
    return lists


def _keyed_headings(document: Document) -> list[list[Row]]:
    """Each run of headings of one level that start with keys: `### 11. Banshee`."""
    runs: list[list[Row]] = []
    open_runs: dict[int, list[Row]] = {}
    for heading in document.headings:
        row = leading_row(heading.line, f"{heading.text} ") if _MAY_LEAD.match(heading.text) else None
        if not (row or open_runs):
            continue
        level = document.lines[heading.line - 1].count("#", 0, 6)
        open_runs = {at: run for at, run in open_runs.items() if at < level or (at == level and row)}
        if row and row.stretches:
            if level not in open_runs or row.start == open_runs[level][0].start:
                open_runs[level] = []
                runs.append(open_runs[level])
            open_runs[level].append(replace(row, is_marked=True))
    return [run for run in runs if len(run) > 1]


def _follows(last: Row, row: Row) -> bool:
    return any(high is not None and high + 1 == row.start for _, high in last.stretches or ())


def _is_rising(rows: Sequence[Row]) -> bool:
    return all(earlier < later for earlier, later in pairwise(row.start or 0 for row in rows))


def _is_bare(row: Row) -> bool:
    """Whether its number may count something, as in `3 goblins`."""
    return not row.is_marked and row.key.isdigit()


def _rows(first_line: int, text: str, last: Row | None) -> list[Row]:
    """The lines that start with keys. A bare number is one if it is 1, or about the next after an unmarked row."""
    rows: list[Row] = []
    for line, words in enumerate(text.split("\n"), first_line) if _MAY_LEAD.search(text) else ():
        if row := leading_row(line, words):
            reached = ends_of([last]) if last and not last.is_marked else []
            is_next = bool(reached) and 0 <= (row.start or 0) - reached[-1] <= 2
            if not _is_bare(row) or is_next or (row.start == 1 and not rows):
                rows.append(last := row)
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
        elif row.start == 1 and row.is_band and found["sign"].endswith((":", "=")):
            runs.append((Cue(), [], []))
        elif not (runs and _goes_on(runs[-1][1][-1], runs[-1][2][0], row, found)):
            continue
        runs[-1][1].append(row)
        runs[-1][2].append(found)
        done = found.end()
    for cue, rows, matches in runs:
        if len({row.key for row in rows}) > 1 and _are_keys(cue, rows, matches[0]):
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
    if lead[-1:] not in tuple(",.:;(!|—→–") or not (HAS_DICE.search(lead) or "sided" in lead):
        return None
    # What ends in a semicolon is a clause, and no caption.
    if (cue := cue_in(f"{lead[:-1]}." if lead[-1] == ";" else lead)).is_sure:
        return cue
    dice = lead[-1] in ":;(" and read_heading(lead[:-1].rstrip(" )").rpartition(" ")[2])
    return Cue(dice, True, True) if dice and dice.bare else None


def _are_keys(cue: Cue, rows: list[Row], first: re.Match[str]) -> bool:
    """Numbers with no sign after them may count things, and `on a 1` need not name every roll."""
    counts_up = all(map(_follows, rows, rows[1:]))
    if first["on"] and rows[0].stretches:
        ends, written = cue.dice and roll_ends(cue.dice.dice), ends_of(rows)
        is_open = any(high is None for _, high in rows[-1].stretches or ())
        is_spanned = ends and ends[0] == written[0] and (is_open or ends[1] == written[-1])
        is_nested = ends_of(rows[:-1])[-1] >= written[-1]
        return bool(is_spanned) and _is_rising(rows) and not is_nested and (counts_up or len(rows) > 2)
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
