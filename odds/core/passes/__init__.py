"""Optional rewrites from core to core. They change how fast an answer comes, and never what it is."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from odds.core import ir
from odds.core.analysis import Names, is_straight
from odds.core.passes import distributing, fusion, inlining, nesting, outlining, rewards, symmetry

Pass = Callable[[ir.Block, Names], ir.Block]
"""It is told which variables are live after the block."""
PASSES: dict[str, Pass] = {
    "symmetry": symmetry.run,
    "inlining": inlining.run,
    "distributing": distributing.run,
    "nesting": nesting.run,
    "fusion": fusion.run,
    "rewards": rewards.run,
    "outlining": outlining.run,
}
_enabled = tuple(PASSES)


def enabled() -> tuple[str, ...]:
    return _enabled


@contextmanager
def only(names: Collection[str]) -> Iterator[None]:
    """For tests: work with just these passes."""
    global _enabled
    before, _enabled = _enabled, tuple(name for name in PASSES if name in names)
    try:
        yield
    finally:
        _enabled = before


def optimised(block: ir.Block, live: Names, seen: Names | None = None, but: str = "") -> ir.Block:
    """For the step of a process, `seen` is what is read between steps, by anything but the next step."""
    if all(map(is_straight, block)):
        return block
    if seen is not None and "symmetry" in _enabled:
        block = symmetry.reduced(block, seen)
    for name in _enabled:
        block = block if name == but else PASSES[name](block, live)
    return block
