"""The Lark parser for `grammar.lark`, with indentation as tokens and its tables kept between runs."""

from __future__ import annotations

import io
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NoReturn

import lark
from lark import Lark, Token

from odds.errors import InputError
from odds.files import cache_folder, write_whole

_BRACKETS = {"LPAR": 1, "LSQB": 1, "LBRACE": 1, "RPAR": -1, "RSQB": -1, "RBRACE": -1}


class Misindented(Exception):
    """Holds the line end before the line at fault, and whether tabs and spaces are mixed there."""


def indented(stream: Iterator[Token]) -> Iterator[Token]:
    """Turns changes of indentation into tokens.

    A line end does not count inside brackets, or before a further indented line unless a `:` opens a block.
    Margins are compared as written, so that no meaning depends on how wide an editor shows a tab.
    """
    margins: list[str] = []
    brackets, last = 0, ""
    for token in stream:
        if token.type != "_NL":
            brackets += _BRACKETS.get(token.type, 0)
            last = token.type
            yield token
            continue
        margin = token.rpartition("\n")[2]
        margin = (margins or [""])[0] if margin == "#" else margin
        further = bool(margins) and margin != margins[-1] and margin.startswith(margins[-1])
        if margins and brackets <= 0 and not further and margin not in margins:
            raise Misindented(token, len(set(margin + margins[-1])) > 1)
        if brackets > 0 or (further and last != "COLON"):
            continue
        yield token
        if further or not margins:
            margins.append(margin)
        if further:
            yield Token("_INDENT", "", line=token.end_line, column=token.end_column)
        while margin != margins[-1]:
            margins.pop()
            yield Token.new_borrow_pos("_DEDENT", "", token)


@cache
def parser() -> Lark:
    """Building the tables takes longer than most answers. A kept copy is used only if it is intact."""
    source = Path(__file__).with_name("grammar.lark").read_bytes()
    recipe = source + f"{lark.__version__} {sys.version_info[:2]} basic".encode()
    file = (folder := cache_folder()) and folder / f"grammar-{sha256(recipe).hexdigest()[:20]}"
    with suppress(OSError, pickle.UnpicklingError):
        digest, _, tables = (file.read_bytes() if file else b"").partition(b"\n")
        if digest == _digest(recipe, tables):
            return Lark.load(_DataOnly(io.BytesIO(tables)).load())
    built = Lark(source.decode(), parser="lalr", lexer="basic", start=["block", "roll"])
    with suppress(InputError):
        if file:
            built.save(saved := io.BytesIO())
            write_whole(file, _digest(recipe, saved.getvalue()) + b"\n" + saved.getvalue())
    return built


@cache
def terminal(name: str) -> str:
    """The pattern of one of the grammar's terminals, such as `DIE` or `KEEP`."""
    return str(parser().get_terminal(name).pattern.to_regexp())


def starts_with_dice(word: str) -> bool:
    """Whether an expression would read a word as dice, and not as a name."""
    return bool(re.match(r"\d*d[\d%f]", word) and re.match(terminal("DIE"), word))


class _DataOnly(pickle.Unpickler):
    """Reads text, numbers and containers. A pickle that can name no class or function cannot run code."""

    def find_class(self, module: str, name: str, /) -> NoReturn:
        raise pickle.UnpicklingError(f"{module}.{name} is not data")


def _digest(recipe: bytes, tables: bytes) -> bytes:
    return sha256(recipe + tables).hexdigest().encode()
