"""A deck held as counts, for rules that only draw from it. A shoe of 416 cards is then ten pairs to hash and copy."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, repeat, starmap
from math import comb

from odds.core import ir
from odds.core.analysis import children, uses, walk
from odds.language.values import Value

Faces = tuple[tuple[Value, int], ...]
"""Each value with its weight, or its number of cards; highest first."""


class Deck:
    """It stands in for a list only where `is_only_drawn` holds."""

    __slots__ = ("_hash", "faces", "size")

    def __init__(self, faces: Faces, size: int) -> None:
        self.faces, self.size, self._hash = faces, size, hash(faces)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return type(other) is Deck and self.faces == other.faces

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Value]:
        return chain.from_iterable(starmap(repeat, self.faces))

    def draws(self, size: int) -> list[tuple[tuple[Value, ...], Deck, int]]:
        """Each hand of this size, the rest of the deck, and the ways to draw it."""
        faces, left = self.faces, self.size - size
        found: list[tuple[tuple[Value, ...], Deck, int]] = [] if size else [((), self, 1)]
        # A hand so far, the faces that it leaves before a place, that place, the cards from there on, and its ways.
        waiting: list[tuple[tuple[Value, ...], Faces, int, int, int]] = [((), (), 0, self.size, 1)]
        for hand, passed, start, later, ways in waiting:
            wanted = size - len(hand)
            for at, (card, copies) in enumerate(faces[start:], start):
                later -= copies
                before = passed + faces[start:at]
                for count in (1,) if wanted == 1 else range(max(1, wanted - later), min(wanted, copies) + 1):
                    rest = (*before, (card, copies - count)) if copies > count else before
                    longer, more = hand + (card,) * count, ways * comb(copies, count)
                    if count == wanted:
                        found.append((longer, Deck(rest + faces[at + 1 :], left), more))
                    else:
                        waiting.append((longer, rest, at + 1, later, more))
        return found

    @property
    def name(self) -> str:
        return f"of {self.size} cards"


def is_only_drawn(deck: str, block: ir.Block, directly: bool = False) -> bool:
    """Whether the block only draws from the deck and, unless `directly`, counts it or gives it to rules that do."""
    allowed: set[ir.Node] = set()
    for node in walk(*block):
        match node:
            case ir.Hands(deck=ir.Var(name=name) as source) if name == node.rest:
                allowed.add(source)
                if any(hand == deck for hand, _, _ in node.sizes):
                    return False
            case ir.Apply(operator="count") if not directly:
                allowed.update(children(node))
            case ir.Call(routine=routine) if not directly:
                given = zip(routine.parameters, node.arguments, strict=True)
                allowed.update(
                    term
                    for parameter, term in given
                    if isinstance(term, ir.Var)
                    and term.name == deck
                    and is_only_drawn(parameter, routine.body)
                )
            case ir.Var() | ir.Text() if deck in uses(node) and node not in allowed:
                return False
            case ir.Branch() if deck in node.quoted:
                return False
            case ir.Let() | ir.Earn() | ir.Draw() | ir.For() | ir.Binder() | ir.Pool() if node.name == deck:
                return False
    return True


def drawn_decks(block: ir.Block) -> list[str]:
    """The variables that the block draws cards from."""
    return sorted({node.rest for node in walk(*block) if isinstance(node, ir.Hands)})
