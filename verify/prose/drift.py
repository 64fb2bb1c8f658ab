"""Between two versions: a figure that changed in a rule and not in its prose, or the other way round."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from odds.language import declarations as d
from verify.prose.figures import Figure
from verify.prose.in_rules import is_meant
from verify.prose.pairing import Mismatch, passages


class Drift(NamedTuple):
    mismatch: Mismatch
    was: Figure
    """The side that changed, as it was."""
    in_rule: bool


def drifts(old: d.Model, new: d.Model) -> Iterator[Drift]:
    earlier = {name: found for found in passages(old) for name in found.declared}
    for now in passages(new):
        if not (then := next((earlier[name] for name in now.declared if name in earlier), None)):
            continue
        for was, rule, said in _left_behind(then.rules, now.rules, then.prose, now.prose):
            if not rule.aside and not is_meant(rule.place):
                yield Drift(now.mismatch(rule, said), was, in_rule=True)
        for was, said, rule in _left_behind(then.prose, now.prose, then.rules, now.rules):
            if not rule.aside and not is_meant(rule.place):
                yield Drift(now.mismatch(rule, said), was, in_rule=False)


def _left_behind(
    before: list[Figure], after: list[Figure], opposite_before: list[Figure], opposite: list[Figure]
) -> Iterator[tuple[Figure, Figure, Figure]]:
    """Each figure that changed, as it was and is, with the one opposite that still agrees with what it was."""
    for was, now in _replaced(before, after):
        kept = [figure for figure in opposite if figure.agrees_with(was) and not figure.agrees_with(now)]
        followed = any(
            _count(opposite, version) * sign > _count(opposite_before, version) * sign
            for version, sign in ((was, -1), (now, 1))
        )
        if kept and not followed:
            other = max(kept, key=lambda figure: (not figure.aside, figure.likeness(now)))
            rivals = (figure for figure in after if figure.agrees_with(other) and not figure.aside)
            if all(rival.likeness(other) <= now.likeness(other) > 0 for rival in rivals):
                if not now.is_number or was.value > 1 or now.likeness(other) > 1:
                    yield was, now, other


def _count(figures: list[Figure], like: Figure) -> int:
    return sum(map(like.agrees_with, figures))


def _replaced(before: list[Figure], after: list[Figure]) -> Iterator[tuple[Figure, Figure]]:
    old, new = ([(figure.value, figure.count, figure.cut) for figure in side] for side in (before, after))
    for how, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        gone = before[start:end] if how == "replace" else []
        for now in after[new_start:new_end]:
            alike = [was for was in gone if was.role == now.role or (was.is_number and now.is_number)]
            if alike and not now.agrees_with(was := max(alike, key=lambda was: was.likeness(now))):
                gone.remove(was)
                yield was, now
