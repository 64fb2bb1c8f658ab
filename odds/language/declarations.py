"""What a rulebook declares, and the checked model that holds it all.

Other packages hold a `Show` or an `Expr` by its name here. Only the language and the lowering take one apart.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import inf
from typing import TYPE_CHECKING, cast

from odds.errors import Place
from odds.language import syntax
from odds.language.rows import Stretch, in_order
from odds.language.syntax import Binder, Block, Call, Message, Node, Relies, walk
from odds.language.syntax import Expr as Expr
from odds.language.syntax import Show as Show
from odds.language.values import Rational, Record, Value, in_words, plural, singular

if TYPE_CHECKING:
    from odds.language.markdown import Document


class Domain(Node):
    """What a quantity may be. `kind` is range, options, truth or chance; number, text or any set no limit.

    As parsed, the kind may also be "named", with the name of a table or of outcomes in `source`.
    """

    kind: str
    low: Expr | None = None
    high: Expr | None = None
    options: tuple[Value, ...] = ()
    source: str = ""

    @property
    def bounds(self) -> tuple[Rational | None, Rational | None]:
        """The ends of a range, where they are plain numbers."""
        return getattr(self.low, "value", None), getattr(self.high, "value", None)

    @property
    def values(self) -> Sequence[Value] | None:
        """Every whole or named value, if they can be listed."""
        low, high = self.bounds
        if self.kind == "range" and type(low) is int and type(high) is int:
            return range(low, high + 1)
        return self.options or None

    def __str__(self) -> str:
        if self.kind == "range":
            ends = (
                "" if end is None else end.place.text if value is None else str(value)
                for end, value in zip((self.low, self.high), self.bounds, strict=True)
            )
            return "..".join(ends)
        if self.kind == "chance":
            return "0..1"
        return " | ".join(map(in_words, self.options)) if self.options else self.kind


class Declaration(Node):
    name: str
    label: str

    @property
    def title(self) -> str:
        return titled(self.name, self.label)


def titled(name: str, label: str) -> str:
    """A short name for a reader: the label up to its colon, or else the name."""
    return label.partition(": ")[0] or name.replace("_", " ").capitalize()


class Input(Declaration):
    """An input, a parameter, a ruling or a setting."""

    domain: Domain | None = None
    written: Expr | None = None
    """The default as written; `default` is its value."""
    default: Value = None
    kind: str = "input"
    cost: bool = False
    optional: bool = False
    inherited: bool = False
    """A parameter that takes its range from the input of the same name."""
    glosses: tuple[tuple[str, str], ...] = ()
    better: str | None = None
    """Whether a `higher` or a `lower` value is meant to help."""

    @property
    def title(self) -> str:
        short = self.label.partition(": ")[0]
        return titled(self.name, short if len(short) <= 20 else "")

    @property
    def values(self) -> Sequence[Value] | None:
        """Every value that can be listed, "not given" first."""
        values = self.domain.values if self.domain else None
        if self.domain and self.domain.kind == "chance":
            values = [0, *(Fraction(tenths, 10) for tenths in range(1, 10)), 1]
        return [None, *values] if values and self.optional else values


class PerRow(Declaration):
    """An input that a character sheet holds for each row of a table. `word` is what a row is called."""

    cell: Input
    word: str
    rows: Domain


class Aside(Declaration):
    """A value of the inputs alone, settled before a question is asked. Linking fills in what it reads."""

    value: Expr
    needs: tuple[Input, ...] = ()
    lists: tuple[PerRow, ...] = ()

    def reads(self, name: str) -> bool:
        """Whether it uses an input's value, and not only whether one was given."""
        return name in syntax.variables_read(self.value)


class WorkOut(Aside):
    """How the input of this name follows from a character sheet."""

    target: Input | None = None
    row: tuple[PerRow, Expr] | None = None
    """The list and the key, if the value is simply one row of the sheet."""
    picks: tuple[tuple[PerRow, str], ...] = ()
    """Each list that it reads a row of, where one input alone picks the row; and that input."""


class Group(Aside):
    """Results that stand under a heading, the `label`, where the `value` is yes."""

    entries: tuple[Declaration, ...] = ()


class Note(Declaration):
    """A declaration that is only a name and some words: game, missing, assumption, cites, version or outcomes."""

    kind: str
    options: tuple[Value, ...] = ()
    ordered: bool = False
    """Whether the options are outcomes that run from lowest to highest."""


class Symbol(Declaration):
    """Something on the faces of dice. It and the one that it `cancels`, if any, go one for one."""

    cancels: str = ""


class Column(Node):
    name: str
    domain: Domain | None = None
    many: bool = False
    better: str | None = None
    as_names: list[str] = field(default_factory=list)
    """Where its cells could be dice or names, such as `3d6x10`, what each is as a name."""


class Row(Node):
    key: Value
    """A name, or the first number covered."""
    stretches: tuple[Stretch, ...]
    cells: tuple[Value | Expr, ...]
    """Values; None for a blank number; an `Expr` for dice."""
    written: tuple[str, ...]

    def items(self, index: int) -> tuple[Value | Expr, ...]:
        """Each thing that a cell lists, or else the cell alone."""
        cell = self.cells[index]
        return cell if isinstance(cell, tuple) else (cell,)

    def covers(self, key: object) -> bool:
        if not self.stretches:
            return bool(key == self.key)
        number = cast(Rational, key)
        return any((a is None or a <= number) and (b is None or number <= b) for a, b in self.stretches)


class FurtherRolls(Node):
    """On one of these keys, roll on the table `count` more times."""

    keys: tuple[int, ...]
    count: int
    keeps: bool
    """Whether the row is a result as well."""
    first_only: bool
    """Whether it is simply rolled again if it comes up in a further roll."""
    most: int | None = None
    """How many times it may count, before it too is simply rolled again."""


class Table(Declaration):
    columns: tuple[Column, ...] = ()
    relies: Block = ()
    rows: tuple[Row, ...] = ()
    die: Expr | None = None
    """The dice in the first heading of a roll table."""
    dice: str = ""
    """Those dice as the heading has them, in a standard spelling."""
    line: int = 0
    noun: str = "row"
    """What a reader calls one of its rows: the table of a chart's headings has a row for each "column"."""
    chart: bool = False
    """Whether a column is picked by a value, through the table named `headings`."""
    further: tuple[FurtherRolls, ...] = ()

    @property
    def headings(self) -> str:
        return f"{self.name} columns"

    @property
    def written_name(self) -> str:
        """As the author wrote it: the table of a chart's headings goes by the chart's name."""
        return self.name.removesuffix(" columns")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def rows_near(self, key: object) -> Sequence[Row]:
        """Some rows, in their order, among which are all that cover the key."""
        if type(key) not in (int, str):
            return self.rows
        by_name, stretches, reaches = self._index
        found = set(by_name.get(key, ()))
        at = bisect_right(stretches, (key, inf, inf)) if type(key) is int else 0
        while at and reaches[at - 1] >= cast(int, key):
            at -= 1
            found.add(stretches[at][2])
        return [self.rows[position] for position in sorted(found)]

    @cached_property
    def _index(self) -> tuple[dict[object, list[int]], list[tuple[float, float, int]], list[float]]:
        """The positions of the rows for each name; the stretches in order; and how far any up to each one reaches."""
        by_name: dict[object, list[int]] = {}
        for position, row in enumerate(self.rows):
            if not row.stretches:
                by_name.setdefault(row.key, []).append(position)
        stretches = in_order(self.rows)
        return by_name, stretches, list(accumulate((high for _, high, _ in stretches), max))

    @cached_property
    def blank_columns(self) -> frozenset[str]:
        columns = enumerate(self.names)
        return frozenset(name for at, name in columns if any(row.cells[at] is None for row in self.rows))

    def read_as_names(self, index: int) -> None:
        for row, name in zip(self.rows, self.columns[index].as_names, strict=True):
            row.cells = (*row.cells[:index], name, *row.cells[index + 1 :])

    def has_dice(self, column: str | None) -> bool:
        """Whether reading this column (None: a whole row) rolls."""
        wanted = [index for index, name in enumerate(self.names) if column in (name, None)]
        return any(isinstance(row.cells[index], Expr) for row in self.rows for index in wanted)

    @cached_property
    def keys(self) -> tuple[Value, ...]:
        """What `for x in table` goes through. A row with an open end stands for its one written number."""
        keys: list[Value] = []
        for row in self.rows:
            closed = [range(a, b + 1) for a, b in row.stretches if a is not None and b is not None]
            keys += [key for stretch in closed for key in stretch[:10_000]] or [row.key]
        return tuple(dict.fromkeys(keys))


class Routine(Declaration):
    parameters: tuple[Input, ...]
    body: Block

    @property
    def ranged(self) -> bool:
        """Whether every parameter has a range, so that it can be checked on its own."""
        return all(parameter.values for parameter in self.parameters)


class Rule(Routine):
    result: Domain | None = None
    deck: bool = False
    """Whether it was declared as a deck or bag, and so gives the list of its cards."""
    rolling: str = ""
    """If it was made to roll on a table until no roll is due: whether it gives the "count" of rows, or one "row"."""


class Term(Rule):
    """Something that statements speak of and no rule computes."""


class Question(Routine):
    asides: list[Aside] = field(default_factory=list)
    """A list, so that `walk` passes it by: no result depends on it."""

    @cached_property
    def shows(self) -> list[Show]:
        return [node for node in walk(*self.body) if isinstance(node, Show)]

    def mean_of(self, show: Show) -> str | None:
        """The other result of which this one is the mean."""
        if not (isinstance(show.value, syntax.Measure) and show.value.kind == "mean"):
            return None
        subject = show.value.subject
        return next((other.name for other in self.shows if syntax.alike(other.value, subject)), None)


class Claim(Routine):
    """A claim, or a statement (perhaps of one `version`). The `binders` say what it is about."""

    kind: str = "claim"
    version: str = ""
    binders: tuple[Binder, ...] = ()


class State(Declaration):
    domain: Domain | None
    start: Expr | syntax.Deal
    total: bool = False
    better: str | None = None
    hidden_from: syntax.Players = ()


class Ending(Node):
    test: Expr
    message: Message | None
    perhaps_never: bool = False
    """Whether the process is meant to be able to go on for ever."""


class Process(Routine):
    """The `body` runs once, to set things up; then the `step` runs until one of the `endings` holds."""

    states: tuple[State, ...] = ()
    unit: str = "step"
    step: Block = ()
    endings: tuple[Ending, ...] = ()
    claims: tuple[Claim, ...] = ()
    rate: Expr | None = None
    """Steps in one `long_unit`."""
    long_unit: str = ""
    conditions: tuple[syntax.Given, ...] = ()
    """Each `given that`: what is known to hold at the start."""

    @property
    def opening(self) -> Block:
        """The lines that start it."""
        starts = (
            state.start
            if isinstance(state.start, syntax.Deal)
            else syntax.Assign(state.place, state.name, state.start)
            for state in self.states
        )
        return (*starts, *(syntax.Assign(given.place, "#given", given) for given in self.conditions))


class Worked(Node):
    """One line of an example: with these rolls, this comes to that, by way of these steps."""

    subject: Expr
    expected: Expr
    rolls: tuple[Expr, ...] | None
    step_names: tuple[str, ...]
    step_values: tuple[Expr, ...]


class Example(Declaration):
    lines: tuple[Worked, ...]


@dataclass(eq=False, repr=False)
class Model:
    """A checked rulebook. It is not changed once loaded."""

    name: str
    title: str = ""
    documents: list[Document] = field(default_factory=list)
    inputs: dict[str, Input] = field(default_factory=dict)
    per_row: dict[str, PerRow] = field(default_factory=dict)
    work_outs: dict[str, WorkOut] = field(default_factory=dict)
    """Those at the margin, as written. Each question holds its own linked copies."""
    settings: dict[str, Input] = field(default_factory=dict)
    """Rulings too."""
    outcomes: dict[str, Note] = field(default_factory=dict)
    missing: dict[str, Note] = field(default_factory=dict)
    """Assumptions too."""
    citations: dict[str, Note] = field(default_factory=dict)
    """By place. Each names the part of the source that its section restates."""
    versions: dict[str, Note] = field(default_factory=dict)
    symbols: dict[str, Symbol] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    terms: dict[str, Term] = field(default_factory=dict)
    processes: dict[str, Process] = field(default_factory=dict)
    questions: dict[str, Question] = field(default_factory=dict)
    examples: dict[str, Example] = field(default_factory=dict)
    claims: dict[str, Claim] = field(default_factory=dict)
    statements: dict[str, Claim] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    """Each named outcome, as a table or a quotation first wrote it."""
    random_shows: set[Show] = field(default_factory=set)
    """The results that depend on chance, whatever the inputs."""
    dice_fields: set[Expr] = field(default_factory=set)
    """The reads of a record's part that may be a table's cell with dice in it."""
    modified: set[str] = field(default_factory=set)
    """The roll tables that are rolled with a modifier, and so may have rows that the bare dice never reach."""
    numbers: list[Place] = field(default_factory=list)
    """Where each number in a block stands."""
    _uses: dict[Node, tuple[Declaration, ...]] = field(default_factory=dict)
    _rolls: dict[Node, bool] = field(default_factory=dict)

    @property
    def routines(self) -> list[Routine]:
        kinds = (self.rules, self.terms, self.processes, self.questions, self.claims, self.statements)
        return [routine for declared in kinds for routine in declared.values()]

    def filled(self, template: str, values: Mapping[str, object]) -> str:
        """Text with each `{name}` filled in. After a 1, a word that names something counted is made singular."""

        def fill(match: re.Match[str]) -> str:
            name, word = match[1], match[2] or ""
            if name not in values:
                return match[0]
            if type(values[name]) is int and values[name] == 1 and word[1:].lower() in self._counted:
                word = singular(word)
            return self.say(values[name]) + word

        return re.sub(r"\{(\w+)\}( \w+)?", fill, template)

    @cached_property
    def _counted(self) -> set[str]:
        """Other words that follow a number may be verbs: "level 1 allows"."""
        names = {
            *self.inputs,
            *(parameter.name for question in self.questions.values() for parameter in question.parameters),
        }
        for process in self.processes.values():
            names |= {plural(process.unit), *(state.name for state in process.states)}
        return names

    def say(self, value: object) -> str:
        """A table's row goes by its name, and a die's face by the symbols that it shows."""
        if type(value) is tuple and value and type(value[0]) is Record:
            said = list(map(self.say, value))
            return ("; " if any("," in phrase for phrase in said) else ", ").join(said)
        if type(value) is Record:
            parts = dict(zip(*value, strict=True))
            if parts.keys() == self.symbols.keys() and all(type(n) is int for n in value.values):
                shown = (name if count == 1 else f"{count} {name}" for name, count in parts.items() if count)
                return " and ".join(shown) or "blank"
            for table in self.tables.values():
                if parts.keys() == set(table.names) and isinstance(key := parts[table.names[0]], str):
                    return self.say(key)
        return in_words(value, self.spellings)

    def target(self, call: Call) -> Routine:
        """The rule, term or process that a call names."""
        return cast(Routine, self.namespace(call.kind)[call.name])

    def namespace(self, kind: str) -> Mapping[str, Declaration]:
        """What a call of this kind may name."""
        kinds: dict[str, Mapping[str, Declaration]] = {
            "rule": self.rules,
            "process": self.processes,
            "term": self.terms,
            "table": self.tables,
            "setting": self.settings,
        }
        return kinds[kind]

    def named_by(self, node: Node) -> Iterator[tuple[Declaration, Place]]:
        """The declarations that a piece of syntax mentions, and where."""
        for part in walk(node):
            if isinstance(part, Call):
                yield self.namespace(part.kind)[part.name], part.place
            elif isinstance(part, Relies):
                yield from ((self.missing[name], place) for name, place in part.terms)

    def uses(self, node: Node) -> tuple[Declaration, ...]:
        """Everything that a piece of syntax depends on, however indirectly."""
        if node not in self._uses:
            direct = dict.fromkeys(declared for declared, _ in self.named_by(node))
            self._uses[node] = tuple(
                dict.fromkeys(d for declaration in direct for d in (declaration, *self.uses(declaration)))
            )
        return self._uses[node]

    def explodes(self, *nodes: Node) -> bool:
        """Whether exploding dice take part."""
        used = [used for node in nodes for used in self.uses(node)]
        cells = [
            c
            for declaration in used
            for row in getattr(declaration, "rows", ())
            for c in row.cells
            if isinstance(c, Expr)
        ]
        return any(isinstance(part, syntax.Dice) and part.explode for part in walk(*nodes, *used, *cells))

    def rolls(self, node: Node) -> bool:
        """Whether chance is drawn on in working this out."""
        if node not in self._rolls:
            self._rolls[node] = self._rolls_afresh(node)
        return self._rolls[node]

    def forget_rolls(self) -> None:
        self._rolls.clear()

    def _rolls_afresh(self, node: Node) -> bool:
        match node:
            case syntax.Dice() | syntax.Operation(name="happens") | syntax.Deal():
                return True
            case syntax.Query(kind=kind):
                return kind in ("ever", "after", "end", "long run")
            case syntax.Measure() | syntax.Aim():
                return False
            case Call(kind="rule") if self.rolls(self.rules[node.name]):
                return True
            case syntax.Lookup(holder=Call(kind="table", name=name), column=str(column)) if self.tables[
                name
            ].has_dice(column):
                return True
            case syntax.Field() if node in self.dice_fields:
                return True
        return any(self.rolls(child) for child in syntax.children(node))
