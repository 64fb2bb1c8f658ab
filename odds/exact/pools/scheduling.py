"""Schedules a dataflow graph along an order of dealing, and compiles each step.

A node is worked out as soon as its inputs are dealt, and a sum or fold takes in each operand as it comes. Only the
values that later steps read stay in the state. One sum may be left out of the state, to be carried as a polynomial.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from math import ceil, floor, gcd, inf, lcm
from operator import mul
from typing import NamedTuple, cast

from odds.core.operators import Function
from odds.dice.costs import FRACTION_STEPS
from odds.dice.transfer import Packed, added, capped, unpacked
from odds.exact.codegen import code_of, indented, packed
from odds.exact.pools.dataflow import COUNT, NUMBER, TRUTH, WHOLE, Node, Sym
from odds.language.values import Rational, Value, whole

State = tuple[Value, ...]
Move = tuple[State, Value, int]
Weight = int | Packed
_LARGEST_FACTOR = 2000
_LOW_CAP = 6
"""A sum that matters only up to this is cheaper in the state than carried."""
_REMEMBERED = 4096
_NAME = re.compile(r"\b[cknl]\d+\b")
_STEP = "def step(going, width, spend, {}):\n onward = {{}}\n found = onward.get\n {}\n return onward"
_DROP = "if {1}: continue"
_ADDING = "to = {}\nonward[to] = found(to, 0) + {}"
_CARRYING = "to = {}\nonward[to] = added(found(to), {}, {} * ways, width, spend)"


class Step(NamedTuple):
    """`deal` takes what is left of one lot, and gives the values of the `inputs`, what is then left, and the ways."""

    lot: int
    inputs: tuple[Node, ...]
    deal: Callable[..., Sequence[Move]]


class Order(NamedTuple):
    steps: list[Step]
    start: State
    """What is left of each lot at first."""
    totals: Mapping[tuple[Node, ...], tuple[int, list[Node]]]
    """Inputs, in the order of dealing; the number that they add up to; and the input for what each leaves of it."""
    guessed: Node | None = None
    """The first step tries each value of this node, and the wrong guesses are dropped as they come to light."""


class _Line(NamedTuple):
    text: str
    reads: tuple[str, ...]


class _Sum(NamedTuple):
    """A sum times `scale`, so that it is gathered in whole numbers."""

    constant: int
    terms: dict[Node, int]
    scale: int

    @property
    def is_whole(self) -> bool:
        return all(term.kind <= WHOLE for term in self.terms)


class Schedule:
    def __init__(self, order: Order, nodes: list[Node], outputs: list[Sym], carry: bool) -> None:
        self.order, self._end = order, len(order.steps)
        self._names: dict[str, object] = {}
        self._constants: dict[object, str] = {}
        self._lines: list[list[_Line]] = [[] for _ in range(self._end + 1)]
        self._gains: list[list[_Line]] = [[] for _ in range(self._end + 1)]
        self._made: dict[str, str] = {}
        self._time: dict[str, int] = {}
        self._of: dict[Node, str] = {}
        for time, step in enumerate(order.steps):
            for node in step.inputs:
                self._of[node] = f"c{len(self._of)}"
                self._time[self._of[node]] = time
        self.size = len(nodes)
        self._sums = {node: self._terms(node) for node in nodes if node.op == "sum"}
        self._caps = _caps(nodes, self._sums, [*outputs, order.guessed])
        self._carried = self._best_sum(nodes, outputs) if carry else None
        self._unit = _unit(self._sums[self._carried].terms) if self._carried else 1
        self._most = -(-self._caps.get(cast(Node, self._carried), 0) // self._unit)
        """The units of the carried sum past which all are alike, if there is such a number."""
        for node in nodes:
            if node is order.guessed:
                self._check(node)
            elif node.op != "input":
                self._of[node] = self._placed(node)
        self.carries_from = next((time for time, gains in enumerate(self._gains) if gains), self._end + 1)
        """The first step that gives polynomials for weights."""
        self.last = self._end if self._carried or not self._end else self._end - 1
        """The step that gives the outputs. A carried sum takes one of its own, to be unpacked."""
        self._result = [self._text(output) for output in outputs]
        self._fractions = Counter(
            self._time.get(self._of[summed])
            for node in nodes
            if node.kind == NUMBER and node.op == "sum"
            for summed in (node, *(t for t in self._sums[node].terms if t.kind == NUMBER))
        )
        self.held = self._liveness()
        """For each step, and the end, the values in the state before it."""
        self.bits = self._sizes()
        """For each of them, a rough measure of how much that state holds."""

    def _sizes(self) -> list[float]:
        """Rough bits in the state at each step. A truth counts for little, unless it says whether a face shows."""
        sizes = {name: 0.15 for text, name in self._made.items() if " and " in text or " or " in text}
        for node, name in self._of.items():
            if node.kind == TRUTH:
                sizes[name] = (
                    1 if node.op == "compare" and cast(Node, node.operands[0]).op == "input" else 0.15
                )
        lots = [step.lot for step in self.order.steps]
        return [
            2 * len({*lots[:time]} & {*lots[time:]}) + sum(sizes.get(name, 2) for name in held)
            for time, held in enumerate(self.held)
        ]

    def _best_sum(self, nodes: list[Node], outputs: list[Sym]) -> Node | None:
        """Of the sums that are read only near the end, or only on their way out, the one that gathers longest."""
        time = {node: self._time[name] for node, name in self._of.items()}
        shared: set[Node] = set()
        for node in nodes:
            time.setdefault(node, max((time.get(operand, 0) for operand in _nodes(node.operands)), default=0))
        for node in reversed(nodes):
            if node in shared or len(set(_nodes(node.operands))) > 1:
                shared.update(_nodes(node.operands))

        def worth(node: Node) -> int:
            terms = self._sums[node].terms
            factors, times = list(map(abs, terms.values())), {time[term] for term in terms}
            late = node not in shared or time[node] >= self._end - 1 - len(self.order.start)
            fits = (
                late
                and self._caps.get(node, inf) > _LOW_CAP
                and len(times) > 1
                and max(factors) <= _LARGEST_FACTOR * _unit(terms)
            )
            return sum(factors) if fits else 0

        best = max((node for node, total in self._sums.items() if total.is_whole), key=worth, default=None)
        return best if best and worth(best) > 2 else None

    def _text(self, value: object) -> str:
        if isinstance(value, Node):
            return self._of[value]
        key = value if type(value) is int else (id(value),)
        self._names[name := self._constants.setdefault(key, f"k{len(self._names)}")] = value
        return name

    def _function(self, node: Node) -> str:
        return self._text(lru_cache(_REMEMBERED)(cast(Function, node.detail)))

    def _line(self, text: str, reads: Iterable[str], time: int = 0, form: str = "{} = {}") -> str:
        if text not in self._made:
            reads = tuple(name for name in reads if name in self._time)
            name = self._made[text] = f"n{len(self._made)}"
            self._time[name] = max([time, *map(self._time.__getitem__, reads)])
            self._lines[self._time[name]].append(_Line(form.format(name, text), reads))
        return self._made[text]

    def _check(self, node: Node) -> None:
        """Adds lines that drop a wrong guess of the node. For a `max`, no operand may pass it and one must reach it."""
        guess, sign = self._of[node], {"max": ">", "min": "<"}.get(node.op, "!=")
        parts = [self._placed(node)] if sign == "!=" else list(map(self._text, node.operands))
        for part in parts:
            self._line(f"{part} {sign} {guess}", (part, guess), form=_DROP)
        reached = self._folded("or", [self._line(f"{part} == {guess}", (part, guess)) for part in parts])
        self._line(f"not ({reached})", (reached,), form=_DROP)

    def _placed(self, node: Node) -> str:
        if node.op == "sum":
            return self._sum(node)
        parts = [self._text(operand) for operand in node.operands]
        match node.op:
            case "compare":
                sign, bound = cast("tuple[str, Rational]", node.detail)
                return self._line(f"{parts[0]} {sign} {self._text(bound)}", parts)
            case "assume":
                return self._line(f"not ({parts[0]})", parts, form=_DROP)
            case "not":
                return self._line(f"not {parts[0]}", parts)
            case "pick":
                return self._line(f"{parts[1]} if {parts[0]} else {parts[2]}", parts)
            case "call":
                return self._line(f"{self._function(node)}{packed(parts[1:])} if {parts[0]} else 0", parts)
        return self._folded(self._function(node) if node.op == "merge" else node.op, parts)

    def _folded(self, function: str, parts: list[str]) -> str:
        so_far: list[str] = []
        for _, now in self._by_time([(part, part) for part in parts]):
            items = [*so_far, *(text for text, _ in now)]
            if function in ("max", "min") and len(items) == 2:
                text = (
                    f"{items[0]} if {items[0]} {'>' if function == 'max' else '<'} {items[1]} else {items[1]}"
                )
            else:
                text = f" {function} ".join(items) if function in ("and", "or") else function + packed(items)
            so_far = items if len(items) == 1 and function not in self._names else [self._line(text, items)]
        return so_far[0]

    def _by_time(self, parts: list[tuple[str, str]]) -> list[tuple[int, list[tuple[str, str]]]]:
        """Pairs of a text and the name that it reads, by when that is known."""
        grouped: dict[int, list[tuple[str, str]]] = {}
        for part in sorted(parts):
            grouped.setdefault(self._time.get(part[1], -1), []).append(part)
        return sorted(grouped.items())

    def _terms(self, node: Node) -> _Sum:
        given = cast("tuple[Rational, ...]", node.detail)
        scale = lcm(*(factor.denominator for factor in given))
        constant, *factors = (int(factor * scale) for factor in given)
        # An input that is not dealt is stood in for by another, which every sum has too.
        pairs = zip(cast("tuple[Node, ...]", node.operands), factors, strict=True)
        terms = {term: k for term, k in pairs if term.op != "input" or term in self._of}
        for inputs, (total, lefts) in self.order.totals.items():
            each = [terms.get(term, 0) for term in inputs]
            first, last, run = each[0], each[-1], each.count(each[0])
            if each == [first] * run + [last] * (len(each) - run):
                # The faces so far count alike, and so do the rest, so it is enough to know how many are left.
                terms |= dict.fromkeys(inputs, 0) | {lefts[run - 1]: last - first}
                constant += first * total
            elif each[-2] and last:
                # The last count follows from the others, so a sum need not wait for it.
                terms |= {term: k - last for term, k in zip(inputs, each, strict=True)}
                constant += last * total
        return _Sum(constant, {term: k for term, k in terms.items() if k}, scale)

    def _sum(self, node: Node) -> str:
        constant, terms, scale = self._sums[node]
        if (cap := self._caps.get(node)) == 1 and not constant:
            return self._folded(
                "or", [self._line(f"{self._of[t]} > 0", [self._of[t]]) for t in terms] or ["0"]
            )
        parts = [
            (self._of[t] if k == 1 else f"{self._text(k)}*{self._of[t]}", self._of[t])
            for t, k in terms.items()
        ]
        so_far: list[str] = []
        for time, now in self._by_time(parts):
            text, reads = (
                "+".join([*so_far, *(text for text, _ in now)]),
                (*so_far, *(name for _, name in now)),
            )
            if node is self._carried:
                self._gains[time].append(_Line(text, reads))
            else:
                clamped = f"t if (t := {text}) < {self._text(cap)} else {self._text(cap)}"
                so_far = [self._line(clamped if cap and len(parts) > 2 else text, reads)]
        if node is self._carried:
            so_far = [self._line(f"carried*{self._text(self._unit)}", (), self._end)]
        text = "+".join([*so_far, *([self._text(constant)] if constant or not so_far else [])])
        if node.kind > WHOLE:
            return self._line(f"{self._text(_divided)}({text},{self._text(scale)})", so_far)
        if len(parts) == 1 and not constant:  # a truth becomes a number
            return self._line(f"+{text}", so_far)
        return text if text in self._time else self._line(text, so_far)

    def _liveness(self) -> list[list[str]]:
        live, held = {name for name in self._result if name in self._time}, []
        for time in reversed(range(self._end + 1)):
            live.update(name for line in (*self._lines[time], *self._gains[time]) for name in line.reads)
            live = {name for name in live if self._time[name] < time}
            held.append(sorted(live))
        return held[::-1]

    def _state(self, time: int) -> str:
        return packed([*(f"l{lot}" for lot in range(len(self.order.start))), *self.held[time]])

    def cost(self, time: int) -> int:
        """Steps of work in one move."""
        return 1 + len(self._lines[time]) // 8 + FRACTION_STEPS * self._fractions[time]

    def compiled(self, time: int) -> Callable[..., dict[State, Weight]]:
        """A function from the states before a step, or the end, to those after it or to the outputs."""
        onward = packed(self._result) if time == self.last else self._state(time + 1)
        if time == self._end:
            loop = (
                "for carried, ways in unpacked(weight, width):" if self._carried else "for ways in weight,:"
            )
            adding = _ADDING.format(onward, "ways")
        else:
            step, gain = self.order.steps[time], "+".join(line.text for line in self._gains[time])
            inputs, lot = packed(map(self._text, step.inputs)), f"l{step.lot}"
            loop = f"for {inputs}, {lot}, ways in {self._text(step.deal)}({lot}):"
            adding = _ADDING.format(onward, "weight * ways")
            if time >= self.carries_from:
                low, part = ("weight[0]", "weight[1]") if time > self.carries_from else ("0", "weight")
                gained = f"{low} + ({gain}) // {self._text(self._unit)}" if gain else low
                gained = f"min({gained}, {self._text(self._most)})" if gain and self._most else gained
                adding = _CARRYING.format(onward, gained, part)
        body = [*(line.text for line in self._lines[time]), *adding.split("\n")]
        inner = [loop, *indented(body)]
        if time > self.carries_from and self._most:
            inner.insert(0, f"weight = capped(weight, {self._text(self._most)}, width)")
        outer = [f"for {self._state(time)}, weight in going.items():", *indented(inner)]
        # Names are given afresh in order of use, so that steps which differ only in their constants share their code.
        names: dict[str, str] = {}
        text = _NAME.sub(lambda name: names.setdefault(name[0], f"v{len(names)}"), "\n ".join(outer))
        given = {new: self._names[old] for old, new in names.items() if old in self._names}
        made: dict[str, Callable[..., object]] = {"added": added, "capped": capped, "unpacked": unpacked}
        exec(code_of(_STEP.format(", ".join(given), text)), made)
        return cast("Callable[..., dict[State, Weight]]", partial(made["step"], **given))


def _caps(nodes: list[Node], sums: Mapping[Node, _Sum], outputs: list[Sym]) -> dict[Node, int]:
    """For a sum of counts that is only compared or capped, a total of its terms past which all are alike."""
    needs: dict[Node, float] = dict.fromkeys(_nodes(outputs), inf)
    for node in nodes:
        need: float = inf
        if node.op == "compare":
            sign, bound = cast("tuple[str, Rational]", node.detail)
            need = ceil(bound) if sign in (">=", "<") else floor(bound) + 1
        elif node.op == "min" and type(node.operands[-1]) is int:
            need = max(2, node.operands[-1])  # a sum that is capped at 1 becomes a truth
        for operand in _nodes(node.operands):
            needs[operand] = max(need, needs.get(operand, need))
    return {
        node: max(1, int(needs[node]) - constant)
        for node, (constant, terms, scale) in sums.items()
        if needs.get(node, inf) < inf
        and scale == 1
        and all(t.kind <= COUNT and k > 0 for t, k in terms.items())
    }


def _divided(number: Rational, scale: int) -> Value:
    quotient: Value = whole(number if scale == 1 else Fraction(number, scale))
    return quotient


def _unit(terms: Mapping[Node, int]) -> int:
    """A number that divides their sum."""
    return gcd(*(k * _divisor(term) for term, k in terms.items())) or 1


@lru_cache(1000, typed=True)
def _divisor(value: Sym) -> int:
    if not isinstance(value, Node):
        return value if type(value) is int else 1
    if value.op == "sum" and value.kind <= WHOLE:
        constant, *factors = cast("list[int]", value.detail)
        return gcd(constant, *map(mul, factors, map(_divisor, value.operands)))
    return gcd(*map(_divisor, value.operands[1:])) if value.op == "pick" else 1


def _nodes(values: Iterable[Sym]) -> list[Node]:
    return [value for value in values if isinstance(value, Node)]


def reachable(nodes: list[Node], roots: Iterable[Sym]) -> list[Node]:
    """Dead code elimination."""
    wanted = set(_nodes(roots))
    for node in reversed(nodes):
        if node in wanted:
            wanted.update(_nodes(node.operands))
    return [node for node in nodes if node in wanted]
