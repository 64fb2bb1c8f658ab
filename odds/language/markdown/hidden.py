"""What a reader of the file does not see: front matter, HTML comments and Obsidian's `%%` comments."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from odds.language.markdown.fences import OPENING

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w#].*\n(?:.*\n)*?)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_NOT_YAML = re.compile(r"^(?![\w\"'][^:\n]*:|[ \t#\]}]|-|\.\.\.|$)", re.MULTILINE)
_TEXT_VALUE = re.compile(r": +[|>][-+]?[ \t]*\n")
# `d%%` and `50%%` open nothing, and nor does a mark that is escaped or quoted as code.
_MARK = re.compile(r"(?P<code>``[^\n]{1,200}?``|`[^`\n]{1,200}`|\\[%<])|<!--|%%")
_PERCENT = re.compile(r"(?:\d|\b[dD])\Z")
_PARAGRAPH_END = re.compile(r"\n[ \t>]*(?:\n|```|~~~)")
_MARGIN = re.compile(r"[ \t>]*")
_ROW = re.compile(r"[ \t>]*\|")
_HEADING_ROW = re.compile(r".*\n[ \t>|:]*-[-|: \t]*$", re.MULTILINE)


class Fence(NamedTuple):
    """Where a fenced block starts and ends in the text."""

    start: int
    end: int
    odds: bool


def front_matter(text: str) -> str:
    """The YAML at the top of a file. Empty if the opening `---` is only a horizontal rule above Markdown."""
    found = _FRONT_MATTER.match(text)
    if not found or _NOT_YAML.search(found[0]):
        return ""
    return "" if OPENING.search(found[0]) and not _TEXT_VALUE.search(found[0]) else found[0]


def may_have_comments(text: str) -> bool:
    return "<!--" in text or "%%" in text


def comments_in(text: str, fences: Sequence[Fence]) -> list[tuple[int, int]]:
    """Where each comment starts and ends. One that is never closed does not count."""
    spans = list(_comments(text, fences, far=True))
    if spans and spans[-1] is None:
        # One `%%` is unpaired, and it could be any. So nothing past the end of a paragraph is hidden.
        spans = list(_comments(text, fences, far=False))
    return list(filter(None, spans))


def without_comments(text: str, comments: Sequence[tuple[int, int]]) -> str:
    """The text with spaces for its comments."""
    parts, done = [], 0
    for start, end in comments:
        parts += [text[done:start], _blanked(text, start, end)]
        done = end
    return "".join([*parts, text[done:]])


def _comments(text: str, fences: Sequence[Fence], far: bool) -> Iterator[tuple[int, int] | None]:
    """Each stretch to hide. With `far`, a `%%` may be closed in a later paragraph, and None says that it is not."""
    at, last_close = 0, text.rfind("-->")
    while mark := _MARK.search(text, at):
        start, at = mark.span()
        if fence := _fence_at(fences, start):
            at = fence.end
            continue
        if mark["code"] or (mark[0] == "%%" and _PERCENT.search(text, max(0, start - 1), start)):
            continue
        before = text[max(0, start - 80) : start].rpartition("\n")[2]
        starts_line = _MARGIN.fullmatch(before) is not None
        if mark[0] == "%%":
            close = _closing_percents(text, at, fences)
            if close < 0 and far:
                yield None
                return
            if close < 0 or (not far and _PARAGRAPH_END.search(text, start, close)):
                continue
            at = close + 2
        else:
            if start + 2 > last_close:
                continue
            # With another opening before its end, it may have been left open by mistake.
            again = text.find("<!--", at)
            close = text.find("-->", start + 2, len(text) if again < 0 or starts_line else again + 2)
            if close < 0 or (not starts_line and _fence_at(fences, close)):
                continue
            at = close + 3
            if (rules := OPENING.search(text, start, close)) and text.find("<!--", rules.end(), close) >= 0:
                continue
        # Markdown itself shows a block after an opening in mid-line, so such a block is still read.
        hides_rules = mark[0] == "%%" and starts_line
        for fence in () if hides_rules else _fences_within(fences, start, at):
            if fence.odds:
                yield start, fence.start
                start = min(at, fence.end)
        yield start, at


def _closing_percents(text: str, at: int, fences: Sequence[Fence]) -> int:
    while (close := text.find("%%", at)) >= 0 and (fence := _fence_at(fences, close)):
        at = fence.end
    return close


def _fence_at(fences: Sequence[Fence], at: int) -> Fence | None:
    before = bisect_right(fences, at, key=lambda fence: fence.start)
    return fences[before - 1] if before and at < fences[before - 1].end else None


def _fences_within(fences: Sequence[Fence], start: int, end: int) -> Sequence[Fence]:
    first, last = (bisect_right(fences, at, key=lambda fence: fence.start) for at in (start, end - 1))
    return fences[first:last]


def _blanked(text: str, start: int, end: int) -> str:
    """Spaces, but for what holds the lines together: the `>` of a quotation, and a `|` among a table's rows."""
    lines = text[start:end].split("\n")
    line_start = text.rfind("\n", max(0, start - 200), start) + 1 if start else 0
    margin = text[line_start:start] if start - line_start <= 200 else "."
    depth = margin.count(">") if margin.lstrip().startswith(">") else 0
    quoted = re.compile(rf"(?:[ \t]*>){{0,{min(depth, 200)}}}")
    kept = ["", *(found[0] if (found := quoted.match(line)) else "" for line in lines[1:])]
    above = text.rfind("\n", 0, max(0, line_start - 1)) + 1 if _MARGIN.fullmatch(margin) else line_start
    among_rows = (
        above < line_start
        and _ROW.match(text, above)
        and text.startswith("\n", end)
        and _ROW.match(text, end + 1)
        and not _HEADING_ROW.match(text, end + 1)
    )
    return "\n".join(
        (keep + ("|" if among_rows else "")).ljust(len(line)) for keep, line in zip(kept, lines, strict=True)
    )
