"""The moves of a process.

A node is a pair: the variables or a `Deciding`, and the values of those totals that a look reads.
"""

from dataclasses import replace

from odds.language import syntax as s

from . import chains
from .values import NO_VALUE, Bounds, Deciding, Record, Scope, Stop, TooBig, certain, mapped, stops_in, tidy


class Playing:
    """A process with its parameters given."""

    def __init__(self, interpreter, process, fixed):
        self.interpreter, self.process, self.fixed = interpreter, process, fixed
        self.totals = [state.name for state in process.states if state.total]
        self._lasting = {*fixed, *(state.name for state in process.states)}
        self._moves, self._ended, self._mentioned, self.solved = {}, {}, {}, {}
        self.beginning = interpreter.lines(
            [s.Assign(one.place, one.name, one.start) for one in process.states], fixed
        )
        self.origins = dict(self.beginning)
        """Everywhere that a run of it has started."""

    def ended(self, scope):
        if scope not in self._ended:
            tests = (certain(self.interpreter.used(one.test, scope)) for one in self.process.endings)
            self._ended[scope] = next(filter(None, tests), False)
        return self._ended[scope]

    def moves(self, at):
        """For each option, or for the one way on: the chance of each place next, with what the totals gain."""
        if at not in self._moves:
            self._moves[at] = {
                option: mapped(ends, self._with_gains) for option, ends in self._followed(at).items()
            }
        return self._moves[at]

    def _followed(self, at):
        interpreter = self.interpreter
        if type(at) is Scope:
            ended = self.ended(at)
            if ended:
                return {None: {ended: 1}} if type(ended) is Stop else {}
            return {None: interpreter.lines(self.process.step, at)}
        binder = at.choose.binder
        options = certain(interpreter.listed([binder], at.scope, lambda inner: {inner[binder.name]: 1}))
        if not options and interpreter.lenient:
            raise TooBig  # the gap need be reported only if the choice bears on the result
        if type(options) is Stop or not options:
            return {None: {options or interpreter.stop("gap", at.choose.place): 1}}
        rest = _lines_after(at.choose, self.process.step)
        return {option: interpreter.lines(rest, at.scope.given(binder.name, option)) for option in options}

    def _with_gains(self, end):
        scope = end.scope.only(self._needed(end.choose)) if type(end) is Deciding else end.only(self._lasting)
        if any(type(scope[name]) is Bounds for name in self.totals):
            raise TooBig
        cleared = Scope(scope | dict.fromkeys(self.totals, 0)) if self.totals else scope
        return (replace(end, scope=cleared) if type(end) is Deciding else cleared), scope.only(self.totals)

    def _needed(self, choose):
        """What a decision may rest on: the states, and whatever the rest of the step mentions."""
        if choose not in self._mentioned:
            later = (choose, *_lines_after(choose, self.process.step))
            self._mentioned[choose] = self._lasting.union(*map(s.variables_read, later))
        return self._mentioned[choose]

    def onward(self, node):
        """The moves from a node, by option."""
        at, kept = node

        def arrival(end):
            to, gains = end
            spoilt = stops_in([gains[name] for name in kept])
            return (
                spoilt[0] if spoilt else (to, Scope({name: tidy(kept[name] + gains[name]) for name in kept}))
            )

        return {option: mapped(move, arrival) for option, move in self.moves(at).items()}

    def gain(self, at, option, total):
        gains = mapped(self.moves(at)[option], lambda end: end[1][total])
        return sum(gain * p for gain, p in gains.items() if type(gain) is not Stop)

    def graph(self, start, stays=lambda node: False):
        """Every node that any rolls and choices reach."""
        graph = chains.explored(
            start,
            lambda node: [] if stays(node) else list(self.onward(node).values()),
            self.interpreter.effort,
        )
        return self.interpreter.watched(graph)

    def observer(self, query, scope):
        """What a look sees at a node, or None in the middle of a step."""
        seen = {}

        def observe(node):
            if type(node) is Stop or type(node[0]) is Deciding:
                return None
            if node not in seen:
                at, kept, *_ = node
                parts = (
                    {one.name: at[one.name] for one in self.process.states} | kept | {"ended": self.ended(at)}
                )
                view = scope.given(query.run, Record(tuple(sorted(parts.items()))))
                seen[node] = certain(self.interpreter.used(query.subject, view))
            return seen[node]

        return observe

    def totals_in(self, query):
        return [
            name for name in self.totals if any(getattr(n, "name", "") == name for n in s.walk(query.subject))
        ]

    def lone_total(self, query):
        """The total that is all there is to a look at the end, whose mean is the sum of its gains."""
        subject = query.subject
        is_total = query.kind == "end" and type(subject) is s.Field and subject.name in self.totals
        return subject.name if is_total and type(subject.record) is s.Word else None

    def audit(self):
        """Go everywhere, to meet every fault and to test the ranges of the states and the claims."""
        interpreter, states = self.interpreter, self.process.states
        graph = self.graph(mapped(self.origins, lambda scope: (scope, Scope())))
        places = [node[0] for node in graph if type(node) is tuple and type(node[0]) is Scope]
        ends = [node for node, moves in graph.items() if not moves]
        onward = {node: [to for move in moves for to in move] for node, moves in graph.items()}
        if self.process.endings and len(chains.leading_to(ends, onward)) < len(graph):
            interpreter.reached.add(("a stalemate", self.process.endings[0].place))
        if NO_VALUE in graph:
            interpreter.reached.add("a step with no value")
        for at in places:
            for state in states:
                interpreter.hold(
                    at[state.name], state.domain, self.fixed, state.domain and state.domain.place
                )
            before = {f"previous {state.name}": at[state.name] for state in states}
            for claim in self.process.claims:
                for after in self._a_step_from(at):
                    if False in mapped(
                        interpreter.lines(claim.body, Scope(after | before)), lambda e: e.value
                    ):
                        interpreter.broken.add(Stop("broken-claim", claim.place))

    def _a_step_from(self, at):
        for move in self.moves(at).values():
            for to, _ in (end for end in move if type(end) is not Stop):
                yield from self._a_step_from(to) if type(to) is Deciding else [to]


def _lines_after(choose, lines):
    for index, line in enumerate(lines):
        if line is choose:
            return lines[index + 1 :]
        blocks = [line.then, line.otherwise] if type(line) is s.If else []
        blocks += [*(arm.body for arm in line.arms), line.otherwise or ()] if type(line) is s.Cases else []
        for block in blocks:
            if (rest := _lines_after(choose, block)) is not None:
                return rest + lines[index + 1 :]
    return None
