"""Best play, by trying every plan in each set of nodes that lead to one another.

A node's worth is a pair: the chance of finishing, and the mean, which counts only if finishing is sure.
"""

from fractions import Fraction
from itertools import product
from math import prod

from . import chains
from .values import CUT, NO_VALUE, Deciding, Scope, Stop, TooBig, stops_in


class NotBest(Exception):
    """The options picked are each as good as any, but together they go round for ever."""


class BestPlay:
    is_unbounded = False

    def __init__(self, run):
        playing, aim, scope = run.playing, run.aim, run.scope
        self.playing, self.interpreter, self.effort = playing, playing.interpreter, playing.interpreter.effort
        query, self._sign = aim.query, 1 if aim.greatest else -1
        self._kind, total = query.kind, playing.lone_total(query)
        self.kept = [] if total else playing.totals_in(query)
        observe = playing.observer(query, scope)
        self._start = run.start(self.kept)
        graph = playing.graph(self._start, (lambda node: False) if query.kind == "end" else observe)
        seen = {node: observe(node) for node, moves in graph.items() if not moves}
        self.stop = next(iter(stops_in([*graph, *seen.values()])), None)
        if self.stop:
            return
        if CUT in seen.values():
            raise TooBig
        self._moves = {}
        for node, moves in graph.items():
            if moves == [{CUT: 1}]:
                self._moves[node] = {CUT: (0, moves[0])}
            elif moves:
                options = playing.moves(node[0])
                is_step = query.kind == "wait" and type(node[0]) is Scope
                gains = [playing.gain(node[0], one, total) if total else int(is_step) for one in options]
                self._moves[node] = dict(zip(options, zip(gains, moves, strict=True), strict=True))
        self._ends = {node: self._worth_at_end(node, value, total) for node, value in seen.items()}
        self._parts = _components(
            {n: {to for _, m in o.values() for to in m} for n, o in self._moves.items()}
        )
        self._theirs = {
            n for n in self._moves if type(n[0]) is Deciding and getattr(n[0].choose, "against", False)
        }
        if self._theirs and query.kind == "end" and self._may_not_finish():
            raise TooBig  # such a mean has no plain meaning
        self._worths = self._best(self._ends, self._merit, self._theirs)
        self.blur = self._blur() if CUT in graph else 0
        self._options = {node: self._as_good(node) for node in self._moves}
        self._settled = None

    def _may_not_finish(self):
        worths = self._best(self._ends, lambda worth: -worth[0])
        return _ahead(0, self._start, worths)[0] < 1

    def _worth_at_end(self, node, seen, total):
        if self._kind == "end":
            return 1, 0 if total or node is CUT else seen
        return int(bool(seen) or (node is CUT and self._kind == "wait")), 0

    def _merit(self, worth):
        chance, mean = worth
        if (
            self._kind == "wait"
        ):  # one that may not end is the longest, and the more so the less likely it is to
            return -self._sign * chance, self._sign * mean
        return (0, self._sign * chance) if self._kind == "ever" else (chance, self._sign * mean)

    def _blur(self):
        """How far the cut may have moved any worth."""
        worths = self._best({node: (int(node is CUT), 0) for node in self._ends}, lambda worth: worth)
        cut = _ahead(0, self._start, worths)[0]
        is_sure = self._kind == "ever" or _ahead(0, self._start, self._worths)[0] == 1
        if cut > Fraction(1, 2000) or not is_sure:  # a cut counts as finishing, and must not decide the plan
            raise TooBig
        # A cut far out is most unlikely, but loses a gain that may be far larger than any worth.
        return Fraction(1, 10**8) + cut * 20 * (1 + max(abs(mean) for _, mean in self._worths.values()))

    def _best(self, ends, merit, theirs=()):
        """Each plan of ours is worth what the best answer to it leaves us."""
        worths = dict(ends)
        for part in self._parts:
            if prod(len(self._moves[node]) for node in part) > 256:
                raise TooBig
            tried = []
            for plan in self._plans([node for node in part if node not in theirs]):
                answers = self._plans([node for node in part if node in theirs])
                answered = [self._under(plan | answer, worths) for answer in answers]
                tried.append({node: min((one[node] for one in answered), key=merit) for node in part})
            worths |= {node: max((one[node] for one in tried), key=merit) for node in part}
        return worths

    def _plans(self, nodes):
        for moves in product(*(self._moves[node].values() for node in nodes)):
            yield dict(zip(nodes, moves, strict=True))

    def _under(self, plan, worths):
        """The worth of each node of a plan, given that of every node outside it."""
        chain = chains.leaving({node: move for node, (_, move) in plan.items()})
        self.effort.spend(sum(map(len, chain.values())))

        def outside(node, side):
            return sum(p * worths[to][side] for to, p in chain[node].items() if to not in plan)

        chances = chains.solved(chain, {node: outside(node, 0) for node in chain}, self.effort)
        sure = {node: row for node, row in chain.items() if chances[node] == 1 and self._kind != "ever"}
        means = chains.solved(sure, {node: plan[node][0] + outside(node, 1) for node in sure}, self.effort)
        return {node: (chances.get(node, 0), means.get(node, 0)) for node in plan}

    def _as_good(self, node):
        """The options that are worth as much as the best, the best first."""
        best = self._merit(self._worths[node])
        merits = {one: self._merit(_ahead(*move, self._worths)) for one, move in self._moves[node].items()}
        if node in self._theirs:
            close = [one for one, merit in merits.items() if merit <= (best[0], best[1] + self.blur)]
            return sorted(close, key=merits.get)
        if max(merits.values()) > best and node in self._sure_region():
            self.stop, self.is_unbounded = NO_VALUE, True  # going round once more always does better
        close = [one for one, merit in merits.items() if merit >= (best[0], best[1] - self.blur)]
        return sorted(close, key=merits.get, reverse=True)

    def _sure_region(self):
        """The nodes that play can come to without giving up a sure finish."""
        onward = {
            node: [to for _, move in moves.values() if _ahead(0, move, self._worths)[0] == 1 for to in move]
            for node, moves in self._moves.items()
        }
        return (
            chains.reached_from(self._start, onward)
            if _ahead(0, self._start, self._worths)[0] == 1
            else onward
        )

    def option(self, node):
        """Past its aim a plan says nothing, so that any option will do."""
        node = node[0], node[1].only(self.kept)
        if node not in self._moves and self.blur:
            return CUT
        return self.interpreter.pick(
            (self, node), self._options.get(node) or list(self.playing.moves(node[0]))
        )

    def settle(self):
        """Check that the options picked make a best plan, and list its choices."""
        self.interpreter.blur = max(self.interpreter.blur, self.blur)
        if self._settled is None or self._settled[0] is not self.interpreter.ties:
            plan, choices, waiting = {}, [], list(self._start)
            for node in waiting:
                if node in self._moves and node not in plan:
                    option = self.option(node) if type(node[0]) is Deciding else next(iter(self._moves[node]))
                    plan[node] = self._moves[node][option]
                    waiting += plan[node][1]
                    if type(node[0]) is Deciding and not self.blur:
                        matters = len(self._options[node]) < len(self._moves[node])
                        choices.append((node[0].scope | node[1], node[0].choose.binder.name, option, matters))
            got = self._merit(_ahead(0, self._start, self._ends | self._under(plan, self._ends)))
            best = self._merit(_ahead(0, self._start, self._worths))
            if got[0] != best[0] or abs(got[1] - best[1]) > self.blur:
                raise NotBest
            self._settled = self.interpreter.ties, tuple(choices)
        return self._settled[1]


def _ahead(gain, move, worths):
    chance = sum(p * worths[to][0] for to, p in move.items())
    return chance, gain + sum(p * worths[to][1] for to, p in move.items()) if chance == 1 else 0


def _components(onward):
    """The sets of nodes that lead to one another, each after all that it leads to."""
    reach = {node: chains.reached_from([node], onward) for node in onward if type(node) is not Stop}
    parts, placed = [], set()
    for node in sorted(reach, key=lambda node: len(reach[node])):
        if node not in placed:
            parts.append([other for other in reach if other in reach[node] and node in reach[other]])
            placed.update(parts[-1])
    return parts
