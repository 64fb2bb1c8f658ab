"""Expressions and lines. Each method named after a kind of node gives the distribution of what it comes to."""

from dataclasses import replace
from fractions import Fraction

from odds.language import syntax as s

from . import chains, dice
from .looks import Run
from .operators import OPERATORS, on_bounds
from .playing import Playing
from .values import (
    CUT,
    DROPPED,
    FAULTS,
    NO_VALUE,
    Blank,
    Bounds,
    Deciding,
    Gave,
    Record,
    Scope,
    Stop,
    TooBig,
    averaged,
    conditioned,
    leaves,
    mapped,
    then,
    tidy,
)

NOT_SHOWN = Stop("not shown")


class Effort:
    """How far open-ended playings are followed, and how much work may go into it."""

    def __init__(self, depth=1, work=25_000):
        self.floor, self.nodes, self.left = 1e-5**depth, 70 * depth**2, work

    def spend(self, steps):
        self.left -= steps
        if self.left < 0:
            raise TooBig


class Interpreter:
    """A fault ends its playing. If `lenient`, it only spoils the variables that its line would have set."""

    def __init__(self, model, readings=None, effort=None, lenient=False):
        self.model, self.effort, self.lenient = model, effort or Effort(), lenient
        self.readings = {name: one.default for name, one in model.settings.items()} | (readings or {})
        self.met = set()
        """Every fault and refusal on any playing."""
        self.broken = set()
        """The promises that some playing broke, which does not stop it."""
        self.unaimed = set()
        """The queries of a process with choices and no aim. Each may be a fault, if a choice can bear on it."""
        self.reached = set()
        self.beyond = False
        """Whether an endless mean is a number beyond any other, as it is in a claim."""
        self.cut = False
        """Whether any playing at all was cut."""
        self.may_lack_value = False
        """Whether some line had no value, or two players may not finish. A result may then be refused."""
        self.playings, self.terms = {}, {}
        self.script = None
        """For an example: given the distribution of each roll, it says what was rolled."""
        self.steps = []
        self._wanted, self._unusual = None, False
        self.follow({})

    def follow(self, picks):
        """Start afresh. `picks` says which of several equally good options to take, where not the first."""
        self.picks, self.ties, self.blur, self._given = picks, {}, 0, {}

    def pick(self, where, options):
        if len(options) > 1:
            self.ties[where] = len(options)
        return options[self.picks.get(where, 0)]

    def stop(self, why, place):
        self.met.add(stop := Stop(why, place))
        return stop

    def watched(self, chances):
        self.cut = self.cut or CUT in chances
        return chances

    def measured(self, value):
        self._unusual = self._unusual or type(value) is Bounds
        return self.watched({value: 1})

    def shown(self, question, show, inputs):
        """What one result comes to; with no `show`, whether the question's lines run through."""
        self._wanted = show
        ends = self.lines(question.body, Scope(inputs))
        chances = conditioned(mapped(ends, lambda end: end.value if type(end) is Gave else NOT_SHOWN))
        if show and type(show.value) is s.Measure and NOT_SHOWN not in chances:
            return self.measured(averaged(chances, show.value.kind == "chance"))
        return chances

    # Expressions

    def value(self, node, scope):
        chances = getattr(self, type(node).__name__)(node, scope)
        self.effort.spend(len(chances))
        return chances

    def used(self, node, scope):
        chances = self.value(node, scope)
        return mapped(chances, self.filled) if self._unusual else chances

    def filled(self, value):
        blank = next((leaf for leaf in leaves(value) if type(leaf) is Blank), None)
        return self.stop("gap", blank.place) if blank else value

    def exact(self, node, scope):
        chances = self.used(node, scope)
        if self._unusual:
            return self.watched(mapped(chances, lambda v: CUT if Bounds in map(type, leaves(v)) else v))
        return chances

    def joined(self, parts, so_far):
        """Independent lists, end to end. A part is not worked out once every playing has stopped."""
        while any(type(value) is not Stop for value in so_far) and (part := next(parts, None)):
            self.effort.spend(len(so_far) * len(part))
            so_far = then(so_far, lambda before, part=part: mapped(part, lambda more: before + more))
        return so_far

    def together(self, nodes, scope, work_out):
        """The values of the nodes as a list, from left to right."""
        known = []
        for index, node in enumerate(nodes):
            part = work_out(node, scope)
            if len(part) > 1 or type(value := next(iter(part))) is Stop:
                rest = (mapped(work_out(node, scope), lambda one: (one,)) for node in nodes[index + 1 :])
                return self.joined(rest, mapped(part, lambda one: (*known, one)))
            known.append(value)
        return {tuple(known): 1}

    def Literal(self, node, scope):
        return {_ours(node.value) if isinstance(node.value, tuple) else node.value: 1}

    def Word(self, node, scope):
        return {scope[node.name]: 1}

    def Let(self, node, scope):
        return then(
            self.value(node.value, scope), lambda one: self.value(node.body, scope.given(node.name, one))
        )

    def OutOfRange(self, node, scope):
        return {self.stop("out-of-range", node.place): 1}

    def Given(self, node, scope):
        return then(
            self.used(node.test, scope), lambda ok: self.value(node.subject, scope) if ok else {DROPPED: 1}
        )

    def Operation(self, node, scope):
        if node.name == "list":
            return self.together(node.operands, scope, self.value)
        if node.name == "happens":
            return then(self.exact(node.operands[0], scope), lambda chance: self._happens(node, chance))
        return mapped(
            self.together(node.operands, scope, self.used), lambda given: self._operated(node, given)
        )

    def _happens(self, node, chance):
        if not 0 <= chance <= 1:
            return {self.stop("out-of-range", node.place): 1}
        return {value: p for value, p in ((True, chance), (False, 1 - chance)) if p}

    def _operated(self, node, operands):
        if self._unusual and Bounds in map(type, leaves(operands)):
            return on_bounds(node.name, operands)
        try:
            value = tidy(OPERATORS[node.name](*operands))
        except ArithmeticError:
            return self.stop("out-of-range", node.place)
        if type(value) is bool:
            self.reached.add((node.place, value, node.name == "not"))
        return value

    def Conditional(self, node, scope):
        return then(
            self.used(node.test, scope),
            lambda holds: self.value(node.then if holds else node.otherwise, scope),
        )

    def Dice(self, node, scope):
        def throw(given):
            count, faces, *numbers = given
            modifiers = tuple((m.kind, m.sign, n) for m, n in zip(node.modifiers, numbers, strict=True))
            try:
                chances = dice.thrown(count, faces, modifiers, node.explode, node.pool, self.effort.floor)
            except ArithmeticError:
                return {self.stop("out-of-range", node.place): 1}
            self.effort.spend(len(chances))
            return {self.script(chances): 1} if self.script else self.watched(chances)

        parts = (node.count, node.faces, *(modifier.amount for modifier in node.modifiers))
        return then(self.together(parts, scope, self.exact), throw)

    def RecordOf(self, node, scope):
        values = self.together(node.values, scope, self.value)
        return mapped(values, lambda given: Record(tuple(sorted(zip(node.names, given, strict=True)))))

    def Field(self, node, scope):
        return then(self.value(node.record, scope), lambda record: self._read(record[node.name], node))

    def _read(self, cell, node):
        if cell is None:
            self._unusual = True
            return {Blank(node.place): 1}
        return self.value(cell, Scope()) if isinstance(cell, s.Expr) else {cell: 1}

    def Lookup(self, node, scope):
        def look_up(holder, key):
            if type(holder) is tuple:
                inside = type(key) is int and 1 <= key <= len(holder)
                return {holder[key - 1] if inside else self.stop("out-of-range", node.place): 1}
            rows = rows_for(holder, key)
            if len(rows) != 1:
                return {self.stop("overlap" if rows else "gap", node.place): 1}
            self.reached.add(rows[0].place)
            row = Record(tuple(sorted(zip(holder.names, (key, *rows[0].cells[1:]), strict=True))))
            return self._read(row[node.column], node) if node.column else {row: 1}

        holders = self.value(node.holder, scope)
        return then(
            holders, lambda holder: then(self.exact(node.key, scope), lambda key: look_up(holder, key))
        )

    def Each(self, node, scope):
        return self.listed(node.binders, scope, lambda inner: self.value(node.item, inner))

    def listed(self, binders, scope, item_of):
        if not binders:
            return mapped(item_of(scope), lambda item: (item,))
        binder = binders[0]

        def part(item):
            inner = scope.given(binder.name, item)
            return then(
                self._passes(binder, inner),
                lambda holds: self.listed(binders[1:], inner, item_of) if holds else {(): 1},
            )

        return then(self.value(binder.source, scope), lambda items: self.joined(map(part, items), {(): 1}))

    def _passes(self, binder, scope):
        return self.used(binder.test, scope) if binder.test else {True: 1}

    def Call(self, node, scope):
        if node.kind == "setting":
            return {self.readings[node.name]: 1}
        if node.kind == "table":
            return {self.model.tables[node.name]: 1}
        arguments = self.together(node.arguments, scope, self.value)
        if node.kind == "term":
            return mapped(arguments, lambda given: self.terms[node.name, given])
        routine = (self.model.rules if node.kind == "rule" else self.model.processes)[node.name]

        def call(given):
            for one, written, value in zip(routine.parameters, node.arguments, given, strict=True):
                if not one.inherited:
                    self.hold(value, one.domain, Scope(), written.place)
            return (self.rule if node.kind == "rule" else self.start)(routine, given)

        return then(arguments, call)

    def rule(self, rule, arguments):
        if self.script or (rule, arguments) not in self._given:
            scope = _parameters(rule, arguments)
            self._given[rule, arguments] = chances = conditioned(
                mapped(self.lines(rule.body, scope), lambda end: end.value)
            )
            for value in chances if rule.result else ():
                self.hold(value, rule.result, scope, rule.result.place)
                self.reached.add((rule.result.place, value))
            self.steps += [(rule.name, value) for value in chances if self.script]
        return self._given[rule, arguments]

    def hold(self, value, domain, scope, place):
        """Note a value that is outside its range."""
        if domain is None or type(value) in (Stop, Blank, Bounds):
            return
        low, high = (end and next(iter(self.value(end, scope))) for end in (domain.low, domain.high))
        low, high = (0, 1) if domain.kind == "chance" else (low, high)
        beyond = (low is not None and value < low) or (high is not None and value > high)
        if beyond or (domain.options and value not in domain.options):
            self.broken.add(Stop("out-of-range", place))

    def Measure(self, node, scope):
        subject = node.subject
        if _is_mean_of_look(node):
            return then(self._run(subject, scope), lambda run: self.measured(run.mean(subject, scope)))
        return self.measured(averaged(conditioned(self.used(subject, scope)), node.kind == "chance"))

    def start(self, process, arguments):
        if (process, arguments) not in self.playings:
            fixed = self.lines(process.body, _parameters(process, arguments))
            self.playings[process, arguments] = mapped(fixed, lambda scope: Playing(self, process, scope))
        return mapped(self.playings[process, arguments], lambda one: Run(one, tuple(one.beginning.items())))

    def audit_processes(self):
        for started in list(self.playings.values()):
            for playing in (one for one in started if type(one) is Playing):
                playing.audit()

    def _run(self, query, scope):
        return {scope[query.run]: 1}

    def Query(self, node, scope):
        return self.watched(then(self._run(node, scope), lambda run: run.look(node, scope)))

    def Aim(self, node, scope):
        read = scope.only(s.variables_read(node) - {node.query.run})
        return mapped(self._run(node.query, scope), lambda run: replace(run, aim=node, scope=read))

    # Lines: each comes to a new scope, a `Gave`, a `Deciding` or a `Stop`.

    def lines(self, lines, scope):
        ends = {scope: 1}
        for line in lines:
            ends = self._onward(ends, lambda before, line=line: self._line(line, before))
        return ends

    def _onward(self, ends, follow):
        return then(ends, lambda end: follow(end) if type(end) is Scope else {end: 1})

    def _line(self, line, scope):
        ends = self.value(line, scope)
        spoilt = [
            e for e in ends if type(e) is Stop and (e == NO_VALUE or (self.lenient and e.why in FAULTS))
        ]
        kinds = set(map(type, s.walk(line))) if spoilt else set()
        if s.Choose in kinds and self.lenient:
            raise TooBig  # the fault need be reported only if the choice bears on the result
        if not spoilt or kinds & {s.Give, s.Show, s.Require, s.Hopeless, s.Choose}:
            return ends
        ends, self.may_lack_value = dict(ends), self.may_lack_value or NO_VALUE in spoilt
        for stop in spoilt:
            after = Scope(scope | dict.fromkeys(s.variables_set(line), stop))
            ends[after] = ends.get(after, 0) + ends.pop(stop)
        return ends

    def Assign(self, line, scope):
        values = self.value(line.value, scope)
        self.steps += [(line.name, value) for value in values if self.script]
        return mapped(values, lambda value: scope.given(line.name, value))

    def Give(self, line, scope):
        return mapped(self.value(line.value, scope), Gave)

    def If(self, line, scope):
        return then(
            self.used(line.test, scope),
            lambda holds: self.lines(line.then if holds else line.otherwise, scope),
        )

    def Cases(self, line, scope):
        def enter(holding):
            arms = [arm for arm, holds in zip(line.arms, holding, strict=True) if holds]
            if len(arms) > 1 or (not arms and line.otherwise is None):
                return {self.stop("overlap" if arms else "gap", line.place): 1}
            self.reached.update(arm.place for arm in arms)
            return self.lines(arms[0].body if arms else line.otherwise, scope)

        return then(self.together([arm.test for arm in line.arms], scope, self.used), enter)

    def Require(self, line, scope):
        return mapped(
            self.used(line.test, scope), lambda ok: scope if ok else self.stop("refused", line.place)
        )

    def Hopeless(self, line, scope):
        return mapped(self.used(line.test, scope), lambda holds: Gave(False) if holds else scope)

    def Relies(self, line, scope):
        return {scope: 1}

    Together = Disclose = Relies

    def For(self, line, scope):
        def once(before, item):
            inner = before.given(line.binder.name, item)
            ends = then(
                self._passes(line.binder, inner),
                lambda ok: self.lines(line.body, inner) if ok else {inner: 1},
            )
            return mapped(ends, lambda end: end.only(scope) if type(end) is Scope else end)

        def through(items):
            ends = {scope: 1}
            for item in items:
                ends = self._onward(ends, lambda before, item=item: once(before, item))
            return ends

        return then(self.value(line.binder.source, scope), through)

    def Repeat(self, line, scope):
        """A node of the chain is a list of one scope while the loop goes on."""

        def tested(after):
            return mapped(self.used(line.until, after), lambda done: after if done else (after.only(scope),))

        def step(node):
            return self._onward(self.lines(line.body, node[0]), tested) if type(node) is tuple else None

        ends = {(scope,): Fraction(1)}
        if self.script:
            while type(node := next(iter(ends))) is tuple:
                ends = step(node)
            return ends
        ends, _ = chains.absorbed(ends, chains.chain_from(ends, step, self.effort), self.effort)
        if chains.NEVER in ends:
            ends[self.stop("dead-end", line.place)] = ends.pop(chains.NEVER)
        return self.watched(ends)

    def Choose(self, line, scope):
        return {Deciding(line, scope): 1}

    def Deal(self, line, scope):
        """One card at a time."""

        def one_more(held):
            hand, deck = held
            self.effort.spend(len(deck))
            cards = dice.evenly(deck)
            cards = {self.script(cards): 1} if self.script else cards
            return mapped(cards, lambda card: (OPERATORS["bag"](hand, [card]), _without(card, deck)))

        def deal(count, deck):
            if type(count) is not int or not 0 <= count <= len(deck):
                return {self.stop("out-of-range", line.place): 1}
            held = {((), deck): 1}
            for _ in range(count):
                held = then(held, one_more)
            return mapped(
                held,
                lambda both: Scope(
                    scope | {line.name: both[0] if line.count else both[0][0], line.deck: both[1]}
                ),
            )

        counts = self.exact(line.count, scope) if line.count else {1: 1}
        return then(counts, lambda count: then({scope[line.deck]: 1}, lambda deck: deal(count, deck)))

    def Show(self, line, scope):
        if line is not self._wanted:
            return {scope: 1}
        over_all = type(line.value) is s.Measure and not _is_mean_of_look(line.value)
        value = line.value.subject if over_all else line.value
        excused = self.used(line.unless, scope) if line.unless else {False: 1}
        return then(excused, lambda holds: {NO_VALUE: 1} if holds else mapped(self.used(value, scope), Gave))


def _without(card, deck):
    at = deck.index(card)
    return deck[:at] + deck[at + 1 :]


def _ours(value):
    if type(value) is tuple:
        return tuple(map(_ours, value))
    if isinstance(value, tuple):
        return Record(tuple(sorted(zip(value.names, map(_ours, value.values), strict=True))))
    return value


def _is_mean_of_look(node):
    return node.kind == "mean" and type(node.subject) is s.Query and node.subject.kind in ("wait", "end")


def _parameters(routine, arguments):
    return Scope(zip((one.name for one in routine.parameters), arguments, strict=True))


def rows_for(table, key):
    def covers(low, high):
        return (low is None or low <= key) and (high is None or key <= high)

    return [
        r for r in table.rows if (any(covers(*one) for one in r.stretches) if r.stretches else r.key == key)
    ]
