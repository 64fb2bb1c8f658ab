"""A process under way, and each way of looking at one."""

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import inf

from odds.language import syntax as s

from . import chains
from .plans import BestPlay
from .playing import Playing
from .values import (
    CUT,
    DROPPED,
    NO_VALUE,
    Bounds,
    Deciding,
    Scope,
    Stop,
    TooBig,
    averaged,
    conditioned,
    gathered,
    mapped,
    stops_in,
    then,
)

_CURVE, _BEYOND = 6, 10**100


@dataclass(frozen=True)
class Wait:
    chance: object
    mean: object
    curve: tuple
    """The chance that it is over after 0, 1, ... steps."""


@dataclass(frozen=True, eq=False)
class Plan:
    choices: tuple
    """For each decision that the plan comes to: the variables, the choice, the option, and whether it matters."""


@dataclass(frozen=True, eq=False)
class Stages:
    reached: dict
    """The chance that each value is ever reached."""
    stays: dict
    """The mean number of stays at each value."""
    steps: dict
    moves: dict
    """The mean number of moves between each pair of values."""


@dataclass(frozen=True)
class Run:
    playing: Playing
    origin: tuple
    """Pairs of a scope to start from and its chance."""
    aim: object = None
    scope: object = None

    def start(self, kept):
        return mapped(dict(self.origin), lambda scope: (scope, Scope(dict.fromkeys(kept, 0))))

    def look(self, query, scope):
        interpreter = self.playing.interpreter
        if query.kind in ("highest", "lowest"):
            return interpreter.measured(self._extreme(query, scope))
        if query.kind == "with":
            observe = self.playing.observer(query, scope)

            def changed(node):
                states = observe(node)
                return states if type(states) is Stop else Scope(node[0] | dict(states.fields))

            return {self._from(mapped(self.start([]), changed)): 1}
        look = self._look(query, scope, reads_totals=query.kind != "rate")
        if type(look) is Stop and not query.steps:
            return {self._from({look: 1}) if query.kind == "from" else look: 1}
        match query.kind:
            case "from":
                return {self._from(look.arrivals()): 1}
            case "plan":
                return {Plan(look.choices): 1}
            case "wait":
                return {look.wait(): 1}
            case "long run":
                return look.long_run()
            case "rate":
                return look.rate(query.subject.name)
            case "chain":
                return {look.stages(): 1}
        if query.steps:

            def after(steps):
                is_count = type(steps) is int and steps >= 0
                if not is_count:
                    return {interpreter.stop("out-of-range", query.place): 1}
                return {look: 1} if type(look) is Stop else look.after(steps)

            return then(interpreter.exact(query.steps, scope), after)
        return look.ever() if query.kind == "ever" else look.at_end()

    def _from(self, origin):
        self.playing.origins |= origin
        return replace(self, origin=tuple(origin.items()))

    def mean(self, query, scope):
        total = None if getattr(query, "given", None) else self.playing.lone_total(query)
        look = self._look(query, scope, reads_totals=not total)
        beyond = self.playing.interpreter.beyond
        if type(look) is Stop:
            is_aim = self.aim and self.aim.query.place.text == query.place.text and not query.given
            if beyond and is_aim and look == NO_VALUE and self.playing.solved[self].is_unbounded:
                return Bounds(_BEYOND, inf) if self.aim.greatest else Bounds(-inf, -_BEYOND)
            return look
        if query.kind == "wait":
            return Bounds(_BEYOND, inf) if beyond and False in look.ever() else look.mean(_is_step)
        if total:
            return look.mean(lambda node: self.playing.gain(node[0], look.option(node), total))
        return averaged(look.at_end(), False)

    def _look(self, query, scope, reads_totals=True):
        playing, best, given = self.playing, None, getattr(query, "given", None)
        if self.aim:
            if self not in playing.solved:
                playing.solved[self] = BestPlay(self)
            best = playing.solved[self]
            if best.stop:
                return best.stop
        elif any(type(node) is s.Choose for node in s.walk(*playing.process.step)):
            playing.interpreter.unaimed.add(Stop("gap", query.place))
        kept = [*(playing.totals_in(query) if reads_totals else ()), *(best.kept if best else ())]
        look = Look(
            playing, query, scope, self.start(kept + (playing.totals_in(given) if given else [])), best
        )
        look.choices = best.settle() if best else ()
        return (given and look.keep_only(given, scope)) or look

    def _extreme(self, query, scope):
        graph = self.playing.graph(self.start(self.playing.totals_in(query)))
        seen = [value for value in map(self.playing.observer(query, scope), graph) if value is not None]
        if stops := stops_in([*graph, *seen]):
            return stops[0]
        if CUT in seen or not seen:
            return CUT
        if query.kind == "highest":
            return Bounds(max(seen), float("inf")) if CUT in graph else max(seen)
        return Bounds(float("-inf"), min(seen)) if CUT in graph else min(seen)


def _is_step(node):
    return type(node[0]) is Scope


class Look:
    """The Markov chain behind one look, with each choice made by the plan."""

    def __init__(self, playing, query, scope, start, best):
        self.playing, self.query, self.start, self.best = playing, query, start, best
        self.effort, self.observe = playing.interpreter.effort, playing.observer(query, scope)
        self._to_goal, self._next = query.kind in ("wait", "ever", "from"), {}
        self._onward = self._played

    def option(self, node):
        if _is_step(node):
            return None
        if not self.best:
            raise TooBig  # there is no aim, which the engine minds only if the choice bears on the look
        return self.best.option(node)

    def _played(self, node):
        option = self.option(node)
        return {CUT: 1} if option is CUT else self.playing.onward(node).get(option)

    def step(self, node):
        if node not in self._next:
            seen = self._to_goal and self.observe(node)
            self._next[node] = {seen: 1} if type(seen) is Stop else None if seen else self._onward(node)
        return self._next[node]

    def keep_only(self, given, scope):
        """Weigh each move by the chance that the condition then holds. Gives a `Stop` if that cannot be done.

        A node gains a third part: the verdict, or else the number of steps left before it falls, if any.
        """
        holds = self.playing.observer(given, scope)
        (steps,) = self.playing.interpreter.exact(given.steps, scope) if given.steps else (None,)

        def judged(node, left):
            if type(left) is bool or not _is_step(node):
                return (*node, _VERDICTS[left] if type(left) is bool else left)
            is_last = left == 0 or self.playing.ended(node[0])
            if not (is_last or given.kind == "ever"):
                return (*node, left)
            seen = holds(node)
            return seen if type(seen) is Stop else (*node, _VERDICTS[seen] if seen or is_last else left)

        def onward(node):
            left = node[2]
            left = left == "held" if type(left) is str else left - _is_step(node) if left else left
            return (moves := self._played(node[:2])) and mapped(moves, lambda to: judged(to, left))

        start = mapped(self.start, lambda node: judged(node, steps))
        chain = chains.chain_from(start, lambda n: None if type(n[2]) is str else onward(n), self.effort)
        ends, _ = chains.absorbed(start, chain, self.effort)
        if stops := [stop for stop in stops_in(ends) if stop != chains.NEVER]:
            return stops[0]
        held = sum(p for end, p in ends.items() if type(end) is tuple and end[2] == "held")
        if CUT in ends:  # it is taken to hold past a cut, though it may not
            self.playing.interpreter.blur += ends[CUT] / (held + ends[CUT])
        if (CUT in ends and not held) or (chains.NEVER in ends and given.kind == "end"):
            self.playing.interpreter.may_lack_value = True
        passing = chains.leaving(chain)

        def at_once(node):
            return int(node is CUT or node[2] == "held")

        sure = {node: sum(p * at_once(to) for to, p in row.items()) for node, row in passing.items()}
        hope = chains.solved(passing, sure, self.effort)

        def weighed(moves):
            weights = {to: weight for to, p in moves.items() if (weight := p * hope.get(to, at_once(to)))}
            return conditioned(weights | {DROPPED: 0})

        self.start = weighed(start)
        self._onward = lambda node: weighed(chain[node]) if node in chain else onward(node)
        return NO_VALUE if NO_VALUE in self.start else None

    @cached_property
    def _solved(self):
        chain = chains.chain_from(self.start, self.step, self.effort)
        return chain, *chains.absorbed(self.start, chain, self.effort)

    def ever(self):
        ends = mapped(self._solved[1], self.observe)
        return gathered((False if end == chains.NEVER else end, p) for end, p in ends.items())

    def arrivals(self):
        """Where the test first holds, given that it does."""
        ends = mapped(self._solved[1], lambda node: node[0] if self.observe(node) else DROPPED)
        return conditioned(gathered((DROPPED if end == chains.NEVER else end, p) for end, p in ends.items()))

    def at_end(self):
        ends = self._solved[1]
        if chains.NEVER in ends:
            return {next((stop for stop in stops_in(ends) if stop != chains.NEVER), NO_VALUE): 1}
        return mapped(ends, self.observe)

    def after(self, steps):
        if type(steps) is not int or steps < 0:
            return {self.playing.interpreter.stop("out-of-range", self.query.place): 1}
        now = self.start
        for _ in range(steps):
            now = self._whole_step(now)
        return mapped(now, self.observe)

    def _whole_step(self, now):
        now = then(now, lambda node: self.step(node) or {node: 1})
        while any(type(node) is tuple and type(node[0]) is Deciding for node in now):
            now = then(now, lambda node: {node: 1} if _is_step(node) else self.step(node))
        self.effort.spend(4 * len(now))
        return now

    def mean(self, gain):
        """The mean of what is gained on the way, if the way is sure to end as it should."""
        chain, ends, visits = self._solved
        arrived = self.ever() if self._to_goal else self.at_end()
        if stops := stops_in(arrived):
            return stops[0]
        if self._to_goal and False in arrived:
            return NO_VALUE
        gains = {node: gain(node) for node in visits if chain[node] != {CUT: 1}}
        mean = sum(visits[node] * gained for node, gained in gains.items())
        if CUT not in ends:
            return averaged({mean: 1}, False)
        # What is still to come after a cut is guessed from the whole of what is gained on the way.
        scale = sum(map(abs, gains.values())) + sum(visits[node] * abs(g) for node, g in gains.items())
        slack = averaged({CUT: ends[CUT], scale: 0}, False)
        return slack if slack is CUT else Bounds(mean + slack.low, mean + slack.high)

    def wait(self):
        chance = averaged(self.ever(), True)
        if type(chance) is Stop:
            return chance
        curve, now = [], self.start
        while len(curve) < _CURVE and len(now) < 40:
            curve.append(averaged(mapped(now, self.observe), True))
            now = self._whole_step(now)
        return Wait(chance, self.mean(_is_step), tuple(curve))

    def _shares(self):
        """The visits to each node for each step, in the long run: those of a lap of its closed class."""
        chain = chains.chain_from(self.start, self.step, self.effort)
        reach = {node: chains.reached_from([node], chain) for node in chains.reached_from(self.start, chain)}
        self.effort.spend(sum(map(len, reach.values())))
        if CUT in reach:
            raise TooBig
        closed = {node for node in reach if all(node in reach[other] for other in reach[node])}
        passing = {node: row for node, row in chain.items() if node not in closed}
        shares = Counter()
        for entry, chance in chains.absorbed(self.start, passing, self.effort)[0].items():
            lap = {entry: 1}
            if entry in chain:
                others = {node: chain[node] for node in reach[entry] if node != entry}
                lap |= chains.absorbed(chain[entry], others, self.effort)[1]
            steps = sum(times for node, times in lap.items() if type(node) is Stop or _is_step(node))
            shares.update({node: Fraction(chance) * times / steps for node, times in lap.items()})
        return shares

    def long_run(self):
        return mapped(
            {n: p for n, p in self._shares().items() if type(n) is Stop or _is_step(n)}, self.observe
        )

    def rate(self, total):
        shares = self._shares()
        if stops := stops_in(shares):
            return {stops[0]: 1}
        gains = (
            p * self.playing.gain(n[0], self.option(n), total) for n, p in shares.items() if self.step(n)
        )
        return {averaged({sum(gains): 1}, False): 1}

    def stages(self):
        """Visits are counted only if the process is sure to end."""
        chain = chains.chain_from(
            self.start, lambda n: self.step(n) and self._whole_step({n: 1}), self.effort
        )
        nodes = chains.reached_from(self.start, chain)
        seen = {node: node if type(node) is Stop else self.observe(node) for node in nodes}
        if stops := [value for value in seen.values() if type(value) is Stop]:
            return min(stops, key=lambda stop: stop is CUT)
        value = {node: record["value"] for node, record in seen.items()}
        reached, stays, steps, moves = {}, Counter(mapped(self.start, value.get)), Counter(), Counter()
        for stage in set(value.values()):
            before = {node: row for node, row in chain.items() if value[node] != stage}
            reached[stage] = mapped(chains.absorbed(self.start, before, self.effort)[0], value.get)[stage]
        ends, visits = chains.absorbed(self.start, chain, self.effort)
        if chains.NEVER in ends:
            return Stages(reached, {}, {}, {})
        for node, times in visits.items():
            steps[value[node]] += times
            for to, p in chain[node].items():
                if value[to] != value[node]:
                    moves[value[node], value[to]] += times * p
                    stays[value[to]] += times * p
        return Stages(reached, stays, steps, moves)


_VERDICTS = {True: "held", False: "failed"}
