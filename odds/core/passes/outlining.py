"""Moves a roll, with the lines that read it, into a routine of its own.

A routine remembers its results, so those lines then run once for all the frames that agree on what they read.
"""

from __future__ import annotations

from odds.core import ir
from odds.core.analysis import NONE, Names, contains, definitions, live_before, outlined, uses, with_blocks
from odds.core.decks import drawn_decks
from odds.core.expressions import listing, temporary

_LONGEST = 40


def run(block: ir.Block, live: Names) -> ir.Block:
    return _within(block, live, definitions(*block) & live)


def _within(block: ir.Block, live: Names, varying: Names) -> ir.Block:
    """`varying` is what may differ between the frames that arrive together."""
    after = [live]
    for op in reversed(block):
        after.append(live_before((op,), after[-1]))
    after.reverse()
    done: list[ir.Op] = []
    start = 0
    while start < len(block):
        op, end = block[start], start + 1
        for candidate in _ends(block, start, after):
            segment = block[start:candidate]
            outputs = sorted(definitions(*segment) & after[candidate])
            if (after[start] & varying) - live_before(segment, frozenset(outputs)) and not _only_calls(
                segment
            ):
                done += _called(segment, outputs)
                end = candidate
                break
        else:
            inner = varying | definitions(op)
            done.append(with_blocks(op, after[end], lambda b, alive, v=inner: _within(b, alive, v)))  # type: ignore[misc]
        varying |= definitions(*block[start:end])
        start = end
    return tuple(done)


def _ends(block: ir.Block, start: int, live: list[Names]) -> list[int]:
    """Where a segment from here could end: once the named roll is dead, or else once the temporaries are."""
    first = block[start]
    opens_a_sum = isinstance(first, ir.Let) and first.name[0] == "#" and isinstance(first.value, ir.Const)
    if not (opens_a_sum or (isinstance(first, ir.Draw) and not isinstance(first.source, ir.Query))):
        return []
    temporaries, copies, ends, rolls = set[str](), set[str](), list[int](), False
    for end, op in enumerate(block[start : start + _LONGEST], start + 1):
        if contains(ir.Return | ir.Choose | ir.Observe | ir.Loop, op):
            break
        rolls |= contains(ir.Draw | ir.Reveal, op)
        temporaries.update(name for name in definitions(op) if name[0] == "#")
        if isinstance(op, ir.Let) and isinstance(op.value, ir.Var) and uses(op) <= temporaries:
            copies.add(op.name)
        elif (
            rolls and temporaries.isdisjoint(live[end]) and not (end == start + 2 and isinstance(op, ir.Earn))
        ):
            ends.append(end)
        if temporaries.isdisjoint(live[end]) and copies.isdisjoint(live[end]):
            return ends[-1:] + ends[:-1][:1]
        # The result of an expression may itself be a temporary, which the next line reads.
        if rolls and isinstance(op, ir.Let) and temporaries & live[end] == {op.name}:
            if not ends or (op.name not in live[end - 1] and temporaries.isdisjoint(live[start])):
                ends.append(end)
    return ends[:1] if not opens_a_sum else ends[-1:] + ends[:-1][:1]


def _only_calls(segment: ir.Block) -> bool:
    """Whether it just names the result of a routine, or its parts. That is remembered already."""
    for at, op in enumerate(segment):
        match op:
            case ir.Draw(source=ir.Call()) if not at:
                pass
            case ir.Let(value=ir.Var() | ir.Apply(operator="part")) if at:
                pass
            case _:
                return False
    return True


def with_draws_apart(block: ir.Block, live: Names) -> ir.Block:
    """Outlines each loop that draws from a deck which is then forgotten, so that it can be reweighted.

    The lines that then read only what the loop has set go with it, which leaves fewer results.
    """
    done: list[ir.Op] = []
    for op in reversed(block):
        after, decks = live_before(tuple(done), live), []
        match op:
            case ir.Loop() | ir.For() | ir.Branch(arms=(ir.Arm(body=(ir.Loop(),)),), otherwise=()):
                decks = drawn_decks((op,))
        if not decks or not after.isdisjoint(decks) or contains(ir.Return | ir.Choose | ir.Observe, op):
            done.insert(0, with_blocks(op, after, with_draws_apart))
            continue
        segment: ir.Block = (op,)
        while done and isinstance(done[0], ir.Let) and NONE < uses(done[0]) <= definitions(*segment):
            segment += (done.pop(0),)
        done[:0] = _called(segment, sorted(definitions(*segment) & live_before(tuple(done), live)))
    return tuple(done)


def _called(segment: ir.Block, outputs: list[str]) -> list[ir.Op]:
    place = segment[0].place
    if len(outputs) == 1:
        return [ir.Draw(outputs[0], outlined(segment, ir.Var(outputs[0]), place, rolls=True), place)]
    name, call = temporary(), outlined(segment, listing(place, *map(ir.Var, outputs)), place, rolls=True)
    parts = (ir.Apply("part", (ir.Var(name), ir.Const(index)), place) for index in range(len(outputs)))
    return [
        ir.Draw(name, call, place),
        *(ir.Let(out, part, place) for out, part in zip(outputs, parts, strict=True)),
    ]
