"""The geometry of a ladder of stages."""

from __future__ import annotations

from typing import NamedTuple

from cli.present.ladders import Ladder, Rung

_LEFT, _WIDTH, _HEIGHT, _PITCH = 84, 208, 44, 68


class Arrow(NamedTuple):
    path: str
    figure: str
    x: int
    y: int
    anchor: str


class Diagram(NamedTuple):
    boxes: list[tuple[int, Rung]]
    """Each with the height of its top."""
    arrows: list[Arrow]
    said: str
    """For a reader who cannot see it."""
    box: tuple[int, int, int] = (_LEFT, _WIDTH, _HEIGHT)

    @property
    def height(self) -> int:
        return self.boxes[-1][0] + _HEIGHT + 2


def drawn(ladder: Ladder) -> Diagram:
    rungs = list(enumerate(ladder.rungs))
    said = (
        f"{rung.label}{' (now)' * rung.present}: {rung.figures}"
        + (f", then {ladder.onward(rung)}" if rung.arrows else "")
        for rung in ladder.rungs
    )
    return Diagram(
        [(_top(place), rung) for place, rung in rungs],
        [_arrow(place, arrow.to, arrow.figure) for place, rung in rungs for arrow in rung.arrows],
        ". ".join(said) + ".",
    )


def _top(place: int) -> int:
    return 2 + place * _PITCH


def _arrow(start: int, end: int, figure: str) -> Arrow:
    """Straight down to the next stage; round by the right to skip ahead, and by the left to fall back."""
    top, to = _top(start), _top(end)
    if end == start + 1:
        middle = _LEFT + _WIDTH // 2
        return Arrow(
            f"M{middle} {top + _HEIGHT}V{to - 1}m-4 -6l4 6l4 -6", figure, middle + 9, to - 8, "start"
        )
    way = 1 if end > start else -1
    side, reach = _LEFT + _WIDTH * (way > 0), min(44, 12 + 8 * abs(end - start))
    bulge = side + way * reach
    leave, arrive = top + _HEIGHT // 2 + 8 * way, to + _HEIGHT // 2 - 8 * way
    tip = f"m{6 * way} -4l{-6 * way} 4l{6 * way} 4"
    path = f"M{side} {leave}C{bulge} {leave} {bulge} {arrive} {side + way} {arrive}{tip}"
    x, y = side + way * (3 * reach // 4 + 3), (leave + arrive) // 2 + 4
    return Arrow(path, figure, x, y, "start" if way > 0 else "end")
