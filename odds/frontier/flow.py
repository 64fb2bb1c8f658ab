"""A block as a control-flow graph of tables, through which many frames go at once.

Lines are cut into pieces that each read few variables, so that Python runs for few distinct values. A piece of
several operations is a table too, and is filled by a flow of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import fsum

import numpy as np

from odds.core import ir
from odds.core.analysis import (
    NONE,
    Names,
    definitions,
    is_straight,
    live_before,
    live_in_loop,
    operations,
    uses,
)
from odds.core.expressions import temporary
from odds.core.operators import first_option
from odds.dice.pmf import Pmf
from odds.errors import Place
from odds.exact.processes import POLICY
from odds.exact.runtime import Frame
from odds.frontier import decks, tables
from odds.frontier.columns import CHANCE, ORIGIN, Frames, Index, concatenated, selected
from odds.frontier.splitting import RESULT, split
from odds.frontier.tables import Scope, Table
from odds.language.values import Value

END = 0
_FEW_READS, _FEW_ROLLS, _LONG_SUM = 3, 2, 50


@dataclass
class Site:
    """Frames here are joined with the `table`, and go on to `then`; or to `otherwise`, where a `test` is no."""

    live: Names
    table: Table | None = None
    then: int = END
    otherwise: int = END
    test: str | None = None
    choose: ir.Choose | None = None
    loop: ir.Loop | None = None
    """That of which it is the top."""
    inner: Flow | None = None
    largest_sum: int = 0


class Flow:
    """Sites are made last first, so control passes to a lower number, but for the next round of a loop.

    A frame that holds only the `lasting` variables is worth a state of its own. With `is_piece`, the block is one
    that has been cut out already, and it is cut smaller.
    """

    def __init__(
        self, scope: Scope, block: ir.Block, results: Names, lasting: Names = NONE, is_piece: bool = False
    ):
        self.scope, self.sites, self.lasting = scope, [Site(frozenset(scope.varying(results)))], NONE
        self.counters: list[str] = []
        self._keep(lasting)
        self.entry = self._block(block, END, is_piece)

    def _keep(self, names: Names) -> None:
        self.lasting |= names
        self._state = frozenset(name for name in self.lasting if name[0] != "#")

    def _add(self, site: Site) -> int:
        site.live = frozenset(self.scope.varying(site.live))
        self.sites.append(site)
        return len(self.sites) - 1

    def _block(self, block: ir.Block, then: int, is_piece: bool = False) -> int:
        live = [self.sites[then].live]
        for op in reversed(block):
            live.insert(0, live_before((op,), live[0]))
        for piece in reversed(list(self._pieces(block, live, is_piece))):
            is_whole = is_piece and len(piece) == len(block)
            then = (
                self._op(piece[0], then)
                if is_whole or not self._is_worth_a_table(piece, then)
                else self._piece(piece, then)
            )
        return then

    def _pieces(self, block: ir.Block, live: list[Names], is_piece: bool) -> Iterator[ir.Block]:
        """Each roll with the lines that use it up, and each other operation alone."""
        start = 0
        while start < len(block):
            end, first = start + 1, block[start]
            if not (is_straight(first) or _steers(first) or (is_piece and not start)):
                held = (definitions(first) & live[end]) - live[start] - self.lasting
                unrelated = 0
                for at, op in enumerate(block[end:], end + 1):
                    unrelated += not (is_straight(op) or held & uses(op))
                    if not held or _steers(op) or unrelated > _FEW_ROLLS:
                        break
                    end = end if held <= live[at] else at
                    held = ((held | definitions(op)) & live[at]) - live[start] - self.lasting
            yield block[start:end]
            start = end

    def _is_worth_a_table(self, piece: ir.Block, then: int) -> bool:
        if len(piece) > 1:
            return True
        (op,) = piece
        is_compound = isinstance(op, ir.Branch) or len(split(op, self.scope.varying)) > 1
        after = self.sites[then].live
        reads, held = (
            set(self.scope.varying(live_before(piece, live))) for live in (definitions(op) & after, after)
        )
        return (
            is_compound
            and not _steers(op)
            and len(reads) <= _FEW_READS
            and not (held & self._state or held) <= reads
        )

    def _piece(self, piece: ir.Block, then: int) -> int:
        writes = definitions(*piece) & self.sites[then].live
        inner, rolls = Flow(self.scope, piece, writes, is_piece=True), not all(map(is_straight, piece))
        reads = tuple(sorted(inner.sites[inner.entry].live))
        table = Table(self.scope, reads, tuple(sorted(writes)), rolls, inner.through)
        return self._add(Site(self.sites[then].live - writes | set(reads), table, then, inner=inner))

    def _op(self, op: ir.Op, then: int) -> int:
        after = self.sites[then].live
        match op, self.scope.constants.get(POLICY):
            case ir.Let(value=ir.Apply(operator="planned")) as asking, tables.Planner() as planner:
                return self._add(
                    Site(live_before((op,), after), tables.planned(self.scope, planner, asking), then)
                )
        if len(parts := split(op, self.scope.varying)) > 1 or parts[0] is not op:
            for part in reversed(parts):
                then = self._op(part, then)
            return then
        match op:
            case ir.Branch(arms=(arm,), cases=False):
                return self._fork(
                    arm.test, op.place, self._block(arm.body, then), self._block(op.otherwise or (), then)
                )
            case ir.For() if not is_straight(op) or _steers(op):
                return self._for(op, then)
            case ir.Loop():
                top = self._add(Site(live_in_loop(op, after), loop=op))
                self._keep(self.sites[top].live)
                self.sites[top].then = self._block(op.body, self._fork(op.until, op.place, then, top))
                return top
            case ir.Choose():
                return self._choice(op, then)
            case ir.Reveal(lists=(ir.Hands() as hands,)) if decks.is_one_card(op):
                if self.scope.varying(uses(op)) == (hands.rest,):
                    return self._add(Site(live_before((op,), after), decks.drawn(self.scope, hands), then))
            case ir.Return():
                return self._op(ir.Let(RESULT, op.value, op.place), END)
        table = tables.compiled(self.scope, op, tuple(sorted(definitions(op) & after)))
        return self._add(Site(live_before((op,), after), table, then))

    def _fork(self, test: ir.Term, place: Place, then: int, otherwise: int) -> int:
        if isinstance(test, ir.Const):
            return then if test.value else otherwise
        name = test.name if isinstance(test, ir.Var) and self.scope.varying(uses(test)) else temporary()
        live = self.sites[then].live | self.sites[otherwise].live | {name}
        fork = self._add(Site(live, None, then, otherwise, name))
        return fork if name in uses(test) else self._block((ir.Let(name, test, place),), fork)

    def _for(self, op: ir.For, then: int) -> int:
        """It counts down the items that are left, and holds the list only if the body could change it."""
        place, left, source = op.place, temporary(), op.source
        live, opening = live_in_loop(op, self.sites[then].live) | {left}, list[ir.Op]()
        body = [ir.Earn(left, ir.Const(-1), place), *op.body]
        if op.name in live_before(op.body, live):
            if uses(source) & (definitions(*op.body) | {op.name}):
                opening.append(ir.Let(items := temporary(), source, place))
                source = ir.Var(items)
            item = ir.Apply("part", (source, ir.Apply("negative", (ir.Var(left),), place)), place)
            live, body = live | uses(source), [ir.Let(op.name, item, place), *body]
        top = self._add(Site(live))
        self._keep(live)
        self.counters.append(left)
        self.sites[top].then = self._fork(ir.Var(left), place, self._block(tuple(body), top), then)
        return self._block((*opening, ir.Let(left, ir.Apply("count", (source,), place), place)), top)

    def _choice(self, op: ir.Choose, then: int) -> int:
        name, place = op.binder.name, op.place
        each = ir.Each((op.binder,), ir.Var(name), place)
        reads = tuple(sorted(uses(each)))
        evaluate = self.scope.runtime.evaluator(each, reads, place)

        def options(arguments: Frame) -> Pmf[Value]:
            """Each is certain once it is chosen."""
            found = evaluate(*arguments)
            assert isinstance(found, tuple)
            first_option(place, found, name)
            return Pmf(dict.fromkeys([(option,) for option in found], 1), 1)

        table = tables.rolled(self.scope, reads, (name,), options)
        return self._add(Site(live_before((op,), self.sites[then].live), table, then, choose=op))

    @property
    def roundings(self) -> int:
        """The most operations on floats that any chance has come through, where each site is met once."""
        rolling = (site for site in self.sites if site.table and site.table.rolls)
        return sum(2 + (site.inner.roundings if site.inner else 0) for site in rolling) + sum(
            site.largest_sum for site in self.sites
        )

    def step(self, number: int, frames: Frames) -> Iterator[tuple[int, Frames]]:
        """Where the frames go from one site."""
        site = self.sites[number]
        if site.table:
            kept = self.sites[site.then].live.difference(site.table.writes)
            yield site.then, site.table.joined(frames, (*kept, ORIGIN, CHANCE))
        elif site.test is None:
            yield site.then, frames
        else:
            self.scope.charge(len(holds := self.scope.tested(site.test, frames[site.test])))
            for onward, chosen in (
                (site.then, np.flatnonzero(holds)),
                (site.otherwise, np.flatnonzero(~holds)),
            ):
                if len(chosen) == len(holds):
                    yield onward, frames
                elif len(chosen):
                    yield onward, selected(frames, chosen, self.columns(onward))

    def columns(self, number: int) -> tuple[str, ...]:
        return *sorted(self.sites[number].live), ORIGIN, CHANCE

    def through(self, frames: Frames, thinned: Callable[[Frames], Frames] = dict) -> Frames:
        """To the end of a block that has no choice. Like outcomes are merged, in order of origin.

        A loop that rolls ends only if the merged frames are `thinned` to none.
        """
        pending, has_rolled = {self.entry: [frames]}, False
        while pending:
            site = self.sites[number := max(pending)]
            frames = concatenated(pending.pop(number), self.columns(number))
            rolls = bool(site.table and site.table.rolls)
            if has_rolled and (rolls or number == END):
                frames = thinned(merged(frames, site))
            if number == END:
                return selected(frames, np.argsort(frames[ORIGIN], kind="stable"))
            has_rolled |= rolls
            for onward, part in self.step(number, frames) if len(frames[ORIGIN]) else ():
                pending.setdefault(onward, []).append(part)
        return {name: np.zeros(0, np.intp) for name in self.columns(END)}


def _steers(op: ir.Op) -> bool:
    """Whether control must stay in sight: it chooses, returns, or rolls again and again."""
    return any(
        isinstance(inner, ir.Choose | ir.Loop | ir.Return)
        or (isinstance(inner, ir.For) and not is_straight(inner))
        for inner in operations((op,))
    )


def merged(frames: Frames, site: Site) -> Frames:
    names = (ORIGIN, *site.live)
    numbers, firsts = Index(len(names)).numbered([frames[name] for name in names], len(frames[ORIGIN]))
    counts, sums = np.bincount(numbers), np.bincount(numbers, frames[CHANCE])
    if len(long := np.flatnonzero(counts > _LONG_SUM)):  # rounded once, and not at each term
        terms, ends = frames[CHANCE][np.argsort(numbers)], np.cumsum(counts)
        sums[long] = [fsum(terms[ends[at] - counts[at] : ends[at]].tolist()) for at in long]
    site.largest_sum = max(site.largest_sum, min(int(counts.max(initial=0)), _LONG_SUM))
    return selected(frames, firsts, names) | {CHANCE: sums}
