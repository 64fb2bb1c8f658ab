"""Text to Lark trees, and syntax mistakes to messages."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken
from lark.lark import PostLex

from odds.errors import Place, RulebookError, nearest

_QUOTED = re.compile(r'("(?:\\.|[^"\\\n])*"|[“„][^“”"\n]*[“”"])')
_SIGNS = str.maketrans(dict.fromkeys("−–—‒‐‑", "-") | {"İ": "i"})
_DECLARATIONS = (
    "game ruling setting input outcomes missing assumption table rule process question example claim term "
    "version statement"
)
_LINES = "require show choose cases repeat while state total each until give hopeless otherwise else relies"
_BRACKETS = {"LPAR": 1, "LSQB": 1, "LBRACE": 1, "RPAR": -1, "RSQB": -1, "RBRACE": -1}
_WANTED = {
    "COLON": "`:`",
    "EQUALS": "`=`",
    "RPAR": "`)`",
    "RSQB": "`]`",
    "RBRACE": "`}`",
    "BECAUSE": "`because`",
    "ELSE": "`else`",
    "NUMBER": "a value",
    "NAME": "a name",
    "STRING": "text in quotes",
    "_INDENT": "an indented line",
    "_NL": "the end of the line",
}


class Snippet:
    """The text of one block or dice expression, and the way back from its tokens to places in the file."""

    def __init__(self, text: str, file: str, first_line: int = 1, lines: list[str] | None = None) -> None:
        self._file, self._first_line = file, first_line
        self._own = text.split("\n")
        self._lines = lines or self._own
        pieces = _QUOTED.split(text)
        pieces[::2] = (piece.translate(_SIGNS).lower() for piece in pieces[::2])
        self.code = "".join(pieces)
        self.skipped = 0

    def place(self, line: int, column: int, width: int = 1) -> Place:
        index = max(0, min(line - 1 - self.skipped, len(self._own) - 1))
        source = self._lines[min(self._first_line - 1 + index, len(self._lines) - 1)]
        margin = len(source) - len(self._own[index])  # what a list or quotation put before the line
        return Place(self._file, self._first_line + index, max(1, column + margin), width, source)

    def at(self, token: Token) -> Place:
        return self.place(token.line or 1, token.column or 1, 1 if token.type[0] == "_" else len(token))


class _Misindented(Exception):
    pass


class _Indentation(PostLex):
    """Turns changes of indentation into tokens.

    A line end does not count inside brackets, or before a further indented line unless a `:` opens a block.
    """

    always_accept = ("_NL",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        levels: list[int] = []
        brackets, last = 0, ""
        for token in stream:
            if token.type != "_NL":
                brackets += _BRACKETS.get(token.type, 0)
                last = token.type
                yield token
                continue
            margin = token.rpartition("\n")[2]
            level = (levels or [0])[0] if margin == "#" else len(margin.expandtabs(4))
            if brackets <= 0 and (not levels or level <= levels[-1] or last == "COLON"):
                yield token
                yield from self._changes(token, level, levels)

    @staticmethod
    def _changes(token: Token, level: int, levels: list[int]) -> Iterator[Token]:
        if not levels or level > levels[-1]:
            levels.append(level)
            if len(levels) > 1:
                yield Token("_INDENT", "", line=token.end_line, column=token.end_column)
        while len(levels) > 1 and level < levels[-1]:
            levels.pop()
            yield Token.new_borrow_pos("_DEDENT", "", token)
        if level != levels[-1]:
            raise _Misindented(token)


@cache
def _parser() -> Lark:
    # Building the parse tables takes longer than most answers, so they are kept between runs.
    tables: str | bool = False
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "arcane-odds")
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            tables = str(folder / "grammar")
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=["block", "roll"], postlex=_Indentation(), cache=tables)


def parse(snippet: Snippet, start: str) -> Tree[Token]:
    """Parse a `block` of declarations, or a `roll`."""
    code = snippet.code
    if start == "block":
        # The first line end sets the margin, and the closing comment brings the text back to it.
        code, snippet.skipped = f"\n{code.rstrip()}\n#", 1
    try:
        return _parser().parse(code, start)
    except _Misindented as error:
        token = error.args[0]
        place = snippet.place(token.end_line, token.end_column)
        raise RulebookError("this line's indentation matches no line above it", place) from None
    except UnexpectedInput as error:
        raise _explained(error, snippet, code, start) from None


def _explained(error: UnexpectedInput, snippet: Snippet, code: str, start: str) -> RulebookError:
    if not isinstance(error, UnexpectedToken):
        place = snippet.place(error.line, error.column)
        if place.text in ('"', "“", "„"):
            return RulebookError("this quotation is never closed", place, 'end it with " on the same line')
        help = 'text goes in double quotes: "like this"' if place.text in "'‘’" else None
        return RulebookError(f"unexpected character `{place.text}`", place, help)
    token = error.token
    place = snippet.at(token)
    if unclosed := _unclosed(code[: token.start_pos if token.type != "$END" else None], token, snippet):
        return unclosed
    accepted = error.accepts or error.expected
    if start == "block" and token.type[0] != "_" and not code[: token.start_pos].rpartition("\n")[2].strip():
        if accepted & {"COLON", "_NL"} and "RULING" not in accepted:
            help = "end the line above with `:`" if "COLON" in accepted else "line it up with the line above"
            return RulebookError("this line is indented, but the line above opens no block", place, help)
    wanted = [words for kind, words in _WANTED.items() if kind in accepted]
    if "a value" in wanted:
        wanted = ["a value"]
    if start == "roll" and "$END" in accepted:
        wanted = ["an operator such as `+`", "the end"]
    elif "RULING" in accepted:
        wanted = ["a declaration such as `rule`, `input` or `question`"]
    ended = token.type in ("$END", "_NL", "_DEDENT")
    found = "the line ends" if ended else f"found `{place.text[:40]}`"
    message = f"expected {' or '.join(wanted[:3]) or 'something else'}, but {found}"
    if start == "roll":
        return RulebookError(message, place, "dice are written like 3d6, 4d6kh3, 2d20kl + 5 or 3d6 <= 12")
    return RulebookError(
        message, place, _hint(token, code.split("\n")[(token.line or 1) - 1], "RULING" in accepted)
    )


def _unclosed(before: str, token: Token, snippet: Snippet) -> RulebookError | None:
    """A bracket left open on an earlier line is the likelier mistake than what follows it."""
    opened: list[int] = []
    for match in re.finditer(_QUOTED.pattern + r"|#.*|[()\[\]{}]", before):
        if match[0] in "([{":
            opened.append(match.start())
        elif match[0] in ")]}" and opened:
            opened.pop()
    if not opened or (token.type != "$END" and "\n" not in before[opened[-1] :]):
        return None
    earlier = before[: opened[-1]].split("\n")
    return RulebookError("this bracket is never closed", snippet.place(len(earlier), len(earlier[-1]) + 1))


def _hint(token: Token, line: str, at_top: bool) -> str | None:
    keywords = (_DECLARATIONS if at_top else f"{_DECLARATIONS} {_LINES}").split()
    first = re.match(r"\s*(\w*)", line)
    if first and first[1] not in keywords and (keyword := nearest(first[1], keywords)):
        return f"did you mean `{keyword}`?"
    if token == "=":
        return "to compare, write `==` or `is`"
    if token.type == "STRING" and first and first[1] in ("require", "hopeless", "until"):
        return 'put `because` before the reason: require x > 0 because "..."'
    return None
