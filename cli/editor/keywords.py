"""The language's own words, as an editor offers, explains and colours them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from odds.errors import Place
from odds.language.builtins import DECLARATIONS, FUNCTIONS, RESERVED
from odds.language.markdown import Document
from odds.language.parsing.grammar import starts_with_dice
from odds.language.parsing.snippet import QUOTED
from odds.language.parsing.syntax_errors import FORMS

FUNCTION_HELP = {
    "abs": "abs(x): the number without its sign",
    "floor": "floor(x): rounded down",
    "ceil": "ceil(x): rounded up",
    "round": "round(x): to the nearest whole number, with halves going up",
    "sum": "sum(list): the numbers added up",
    "min": "min(d8, d10): the least of a list, or of several numbers",
    "max": "max(d8, d10): the greatest of a list, or of several numbers",
    "all": "all(list): whether every one is yes",
    "any": "any(list): whether at least one is yes",
    "count": "count(list): how many items it has. To count the dice that pass a test, write 5d6cs>=5",
    "sorted": "sorted(list): the numbers, highest first",
    "sets": "sets(list): how many of each value, largest first. A full house is [3, 2]",
    "distinct": "distinct(list): the items without repeats",
    "happens": "happens(1/3): yes, with that chance",
    "chance": "chance(test): how likely it is, over every roll inside the brackets",
    "mean": "mean(number): its average, over every roll inside the brackets",
    "pool": "pool(5d6): the separate dice as a list, highest first",
    "roll": "roll(table): rolls on a table, and gives the row",
    "previous": "previous(state): in a claim of a process, the state before the step",
    "bag": "bag(a, list, ...): items and lists together, as a deck",
    "highest": "highest(2, list): that many of the highest",
    "lowest": "lowest(2, list): that many of the lowest",
    "without": "without(list, others): the list less one match for each of the others",
    "unpaired": "unpaired(dice, others): what is left once each of the others cancels a die that is no higher",
    "selections": "selections(dice), selections(2, hand): every way to take some of them, or so many",
    "rows": "rows(table): its rows in order, so that rows(table)[2] is the second",
}
_PHRASES = (
    *(
        "wait until",
        "at end",
        "in the long run",
        "rate of",
        "after",
        "within",
        "highest ever",
        "lowest ever",
        "plan of",
        "chain of",
        "given",
    ),
    *("from when", "work out", "under heading", "aim for greatest", "aim for least", "opponent chooses"),
    *("relies on", "hopeless if", "because", "unless", "where", "implies", "mod", "rolling", "times", "from"),
    *("hidden from player", "hidden from opponent", "hidden from both", "at the same time", "given that"),
    *("higher is better", "lower is better", "perhaps never"),
)
IN_LINES = tuple(dict.fromkeys((*RESERVED, *_PHRASES)))
"""The words that may stand anywhere in a line. Those of `FORMS` only open one."""

_OPENERS = "|".join(sorted({*DECLARATIONS, *FORMS}, key=len, reverse=True))
_PIECE = re.compile(
    rf"(?P<string>{QUOTED.pattern})|(?P<comment>#.*)"
    rf"|(?P<keyword>\b(?:{'|'.join(sorted(IN_LINES, key=len, reverse=True))})\b|^[ \t]*(?:{_OPENERS})(?= +[^-+*=.]|:))"
    r"|(?P<word>\w+%?)",
    re.IGNORECASE,
)


class Token(NamedTuple):
    place: Place
    kind: str
    """One of `TOKEN_KINDS`."""


TOKEN_KINDS = ("keyword", "function", "number", "dice", "string", "comment")


def tokens(document: Document) -> Iterator[Token]:
    """What to colour in the `odds` blocks, in order. A line with a mistake in it is coloured like any other."""
    for block in document.blocks:
        for number, text in enumerate(block.text.splitlines(), block.line):
            source = document.lines[number - 1]
            for piece in _PIECE.finditer(text):
                word = piece[0].lstrip()
                if kind := _kind(word.lower(), text[piece.end() :]) if piece["word"] else piece.lastgroup:
                    column = len(source) - len(text) + piece.end() - len(word) + 1
                    yield Token(Place(document.file, number, column, len(word), source), kind)


def _kind(word: str, after: str) -> str | None:
    if starts_with_dice(word):
        return "dice"
    if word[0].isdigit():
        return "number"
    return "function" if word in FUNCTIONS and after.startswith("(") else None
