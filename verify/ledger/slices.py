"""The slice of a rulebook that some verdicts rest on, as a digest with no places in it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from hashlib import sha256
from typing import NamedTuple

from odds.errors import Place
from odds.language import declarations as d

Line = tuple[str, int, str]
"""A file, a line's number, and its text."""


class Slice(NamedTuple):
    digest: str
    lines: list[Line]
    """Each line that takes part. Slices with one digest have them in the same order, wherever they stand."""
    declarations: list[d.Declaration]


class _Part(NamedTuple):
    digest: str
    lines: list[Line]
    words: set[str]


class Slicer:
    """Words count as well as meaning, since findings quote them."""

    def __init__(self, model: d.Model) -> None:
        self._model, self._parts = model, dict[d.Declaration, _Part]()
        rulings = sum(setting.kind == "ruling" for setting in model.settings.values())
        shapes = sorted(table.names for table in model.tables.values())
        self._shared = repr([model.title, sorted(model.symbols), shapes, rulings])
        """What bears on how any value is said, and on the budgets."""

    def of(self, roots: Iterable[d.Declaration]) -> Slice:
        model = self._model
        used = dict.fromkeys(declared for root in roots for declared in (root, *model.uses(root)))
        words = set[str]().union(*(self._part(declared).words for declared in used))
        # A parameter or a binder takes its label and its default from the input of its name.
        used |= dict.fromkeys(model.inputs[name] for name in sorted(words & model.inputs.keys()))
        parts = list(map(self._part, used))
        positions: dict[Line, int] = {}
        shared = [[positions.setdefault(line, len(positions)) for line in part.lines] for part in parts]
        said = repr([self._shared, [part.digest for part in parts], shared])
        return Slice(sha256(said.encode(errors="replace")).hexdigest(), list(positions), list(used))

    def _part(self, declared: d.Declaration) -> _Part:
        if declared not in self._parts:
            model, lines, words = self._model, dict[Line, int](), set[str]()

            def shape(part: object) -> object:
                if type(part) is str:
                    words.add(part)
                    return part, model.spellings.get(part)
                if type(part) is Place:
                    return (
                        lines.setdefault((part.file, part.line, part.source), len(lines)),
                        part.column,
                        part.width,
                    )
                if isinstance(part, tuple | list):
                    return list(map(shape, part))
                if is_dataclass(part):
                    own = [shape(getattr(part, field.name)) for field in fields(part) if field.name != "line"]
                    return type(part).__name__, own, part in model.dice_fields
                return part

            said = repr([shape(declared), [text for _, _, text in lines], declared.name in model.modified])
            self._parts[declared] = _Part(
                sha256(said.encode(errors="replace")).hexdigest(), list(lines), words
            )
        return self._parts[declared]
