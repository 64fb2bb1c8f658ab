"""Everything that is wrong with a rulebook, found by trying every input, roll and choice."""

from fractions import Fraction
from itertools import product

from odds.language import syntax as s

from ..generator.corners import LEAST_MARK, NEAR, WIDE
from . import chains
from .interpreter import Interpreter, rows_for
from .looks import Run
from .values import CUT, NO_VALUE, Blank, Gave, Scope, Stop, TooBig, certain, leaves, mapped, then


class Auditor(Interpreter):
    """Also notes each wait that is a dead end: hopeless from the start, or with no plan that is sure to finish."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.stuck, self.meant = set(), set()
        self.in_force = all(self.readings[name] == one.default for name, one in self.model.settings.items())

    def _run(self, query, scope):
        run = scope[query.run]
        if query.kind == "wait" and type(run) is Run and _is_dead_end(run, query, scope):
            self.stuck.add(query)
        return {run: 1}

    def audit(self, routine, inputs):
        """Follow one routine with one set of inputs. Gives what a rule or claim comes to, or each result."""
        scope, ends = Scope(inputs), {}
        if routine in self.model.questions.values():
            shown = [self.shown(routine, show, inputs) for show in (None, *routine.shows)]
            self.audit_processes()
            return shown
        elif routine in self.model.processes.values():
            self.start(routine, tuple(inputs.values()))
        elif routine in self.model.rules.values():
            ends = self.rule(routine, tuple(inputs.values()))
        else:
            self.beyond = True
            ends = mapped(self.lines(routine.body, scope), lambda end: end.value)
            self.watched(ends)
            if False in ends or NO_VALUE in ends:
                self.broken.add(Stop("broken-claim", routine.place))
        for blank in (leaf for end in ends for leaf in leaves(end) if type(leaf) is Blank):
            self.stop("gap", blank.place)
        self.audit_processes()
        return ends


class Hopeful(Auditor):
    """Lets a hopeless case succeed half of the time. A dead end that this mends is one that the rules mean."""

    def Hopeless(self, line, scope):
        either_way = {Gave(False): Fraction(1, 2), Gave(True): Fraction(1, 2)}
        return then(self.used(line.test, scope), lambda holds: either_way if holds else {scope: 1})


def _is_dead_end(run, query, scope):
    observe, start = run.playing.observer(query, scope), run.start(run.playing.totals_in(query))
    graph = run.playing.graph(start, observe)
    if any(type(node) is Stop for node in graph):
        return False
    ends = {node for node, moves in graph.items() if not moves}
    if not any(observe(node) is True for node in ends):
        return True
    hopeful = set(graph)
    while True:
        safe = {
            node: [to for move in moves if hopeful.issuperset(move) for to in move]
            for node, moves in graph.items()
        }
        narrower = chains.leading_to(ends, safe) & hopeful
        if narrower == hopeful:
            return not hopeful.issuperset(start)
        hopeful = narrower


def cases_of(model, effort, witnesses=()):
    """Each routine that is verified on its own, with each set of its inputs."""
    ranged = [one for one in (*model.rules.values(), *model.processes.values()) if one.ranged]
    started = {used for one in (*ranged, *model.questions.values()) for used in model.uses(one)}
    ranged = [one for one in ranged if one in model.rules.values() or one not in started]
    for routine in (*ranged, *model.questions.values()):
        names = [one.name for one in routine.parameters]
        for values in product(*(tried(given, routine, witnesses) for given in routine.parameters)):
            yield routine, dict(zip(names, values, strict=True))
    for claim in model.claims.values():
        for scope in about(Interpreter(model, effort=effort), claim):
            yield claim, dict(scope)


def tried(given, routine, witnesses=()):
    """A chance is tried in tenths and at its default; a wide range at its ends, and near each number in the routine."""
    values, default = given.values, given.default
    if len(values) > WIDE:
        numbers = {
            node.value
            for node in s.walk(*routine.body)
            if type(node) is s.Literal and type(node.value) is int
        }
        near = {number + step for number in numbers if number >= LEAST_MARK for step in NEAR}
        near |= {witness.get(given.name, default) for witness in witnesses}
        return sorted(value for value in {values[0], values[-1], default, *near} if value in values)
    return values if default is None or default in values else [*values, default]


def every_reading(model):
    """The settings in force first, and then every other way to set those that have a range."""
    ranged = {name: setting for name, setting in model.settings.items() if setting.values}
    ways = product(*(sorted(setting.values, key=setting.default.__ne__) for setting in ranged.values()))
    return [dict(zip(ranged, values, strict=True)) for values in ways]


def about(interpreter, claim):
    return certain(interpreter.listed(claim.binders, Scope(), lambda scope: {scope: 1}))


def faults_of_table(interpreter, table):
    """`gap` if its own dice can miss every row, `overlap` if two rows share a key."""
    if any(len(rows_for(table, key)) > 1 for key in table.keys):
        yield "overlap"
    keys = interpreter.value(table.die, Scope()) if table.die else ()
    if any(not rows_for(table, key) for key in keys if key is not CUT):
        yield "gap"


def example_holds(interpreter, line):
    rolls = [certain(interpreter.value(roll, Scope())) for roll in line.rolls or ()]
    impossible = []

    def roll(chances):
        shown = rolls.pop(0) if rolls else None
        shown = tuple(sorted(shown, reverse=True)) if type(shown) is tuple else shown
        impossible.extend([shown] * (shown not in chances))
        if len(impossible) > 50:
            raise TooBig
        return shown if shown in chances else next(iter(chances))

    stated = [certain(interpreter.value(value, Scope())) for value in (line.expected, *line.step_values)]
    interpreter.script = roll if line.rolls or line.step_names else None
    gives = interpreter.used(line.subject, Scope())
    steps = zip(line.step_names, stated[1:], strict=True)
    return (
        not (rolls or impossible)
        and list(gives) == stated[:1]
        and all(one in interpreter.steps for one in steps)
    )


def contradict(interpreter, statements):
    """Whether no values of the terms make all these statements true."""
    places, options = [], []
    for term in interpreter.model.terms.values():
        for arguments in product(*(one.values for one in term.parameters)):
            places.append((term.name, arguments))
            options.append(term.result.values)
    for values in product(*options):
        interpreter.terms = dict(zip(places, values, strict=True))
        cases = ((one, scope) for one in statements for scope in about(interpreter, one))
        if all(interpreter.lines(one.body, scope) == {Gave(True): 1} for one, scope in cases):
            return False
    return True
