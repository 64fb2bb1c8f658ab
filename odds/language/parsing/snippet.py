"""The text of one block or dice expression, and the way back from its tokens to places in the file."""

from __future__ import annotations

import re

from lark import Token

from odds.errors import Place

QUOTED = re.compile(r'("(?:\\.|[^"\\\n])*+"?|[“„][^“”"\n]*[“”"]?)')
_COUNTLESS = re.compile(
    r'(?<![\w"“„])d(?=([0-9]+|f)(x[okcdm]|[kd][hl]?[xcmr]|m[ia]|e[0-9<>=]|p[hl][0-9]|s[ad]?\b))'
)
_SIGNS = str.maketrans(dict.fromkeys("−–—‒‐‑", "-") | {"İ": "i"})


class Snippet:
    def __init__(self, text: str, file: str, first_line: int = 1, lines: list[str] | None = None) -> None:
        """`lines` are those of the whole file, when the text is a block of it."""
        self._file, self._first_line = file, first_line
        self._own = text.split("\n")
        self._lines = lines or self._own
        self.is_block = lines is not None
        pieces = QUOTED.split(text)
        pieces[::2] = (piece.translate(_SIGNS).lower() for piece in pieces[::2])
        code = "".join(pieces)
        # The first line end sets a block's margin, and the closing comment brings the text back to it.
        self.code = f"\n{code.rstrip()}\n#" if self.is_block else _COUNTLESS.sub("D", code)

    def place(self, line: int, column: int, width: int = 1) -> Place:
        index = max(0, min(line - 1 - self.is_block, len(self._own) - 1))
        source = self._lines[min(self._first_line - 1 + index, len(self._lines) - 1)]
        margin = len(source) - len(self._own[index])  # what a list or quotation put before the line
        return Place(self._file, self._first_line + index, max(1, column + margin), width, source)

    def at(self, token: Token) -> Place:
        return self.place(token.line or 1, token.column or 1, 1 if token.type[0] == "_" else len(token))
