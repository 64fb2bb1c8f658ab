"""The syntax tree. The parser builds it, and the resolver swaps each `Word` and `Call` for what it means."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, TypeVar, dataclass_transform

from odds.errors import Place
from odds.language.values import Value


@dataclass_transform(eq_default=False)
class _Struct:
    def __init_subclass__(cls) -> None:
        if cls.__annotations__:
            dataclass(eq=False, repr=False)(cls)


class Node(_Struct):
    """Each kind of node is a dataclass of the fields that it declares, and is compared by identity."""

    place: Place


class Expr(Node):
    pass


class Line(Node):
    """A statement."""


Block = tuple[Line, ...]
Players = tuple[int, ...]
"""0 is the player, and 1 the opponent."""
AnyNode = TypeVar("AnyNode", bound=Node)


class Literal(Expr):
    value: Value


class Word(Expr):
    """A name as parsed; once resolved, always a variable."""

    name: str


class Call(Expr):
    """`kind` is "" as parsed, then: rule, process, term, table, or setting (which covers rulings)."""

    name: str
    arguments: tuple[Expr, ...]
    kind: str = ""


class Operation(Expr):
    """An operator or built-in function, applied to operands that are all worked out first."""

    name: str
    operands: tuple[Expr, ...]


class Conditional(Expr):
    """`a if test else b`; also `and`, `or` and `implies` (the `word`), which stop early in the same way."""

    test: Expr
    then: Expr
    otherwise: Expr
    word: str = "if"


class Modifier(Node):
    """`kind` is kh, kl, dh, dl, single, penalty, floor, cap; with a `sign`: once, always, on, successes, failures."""

    kind: str
    sign: str
    amount: Expr


class Dice(Expr):
    count: Expr
    faces: Expr
    """A number of sides, or a list of faces."""
    modifiers: tuple[Modifier, ...] = ()
    explode: str | None = None
    pool: bool = False
    written: tuple[str, ...] = ()
    """The dice and then each modifier, as they were typed."""

    @property
    def keeps(self) -> tuple[Modifier, ...]:
        """The modifiers that keep or drop. Each picks among the dice that those before it leave."""
        return tuple(modifier for modifier in self.modifiers if modifier.kind in ("kh", "kl", "dh", "dl"))


class RecordOf(Expr):
    names: tuple[str, ...]
    values: tuple[Expr, ...]


class Field(Expr):
    record: Expr
    name: str


class Lookup(Expr):
    """A table's row, one `column` of it, or a list's item."""

    holder: Expr
    key: Expr
    column: str | None = None


class Binder(Node):
    """`name in source where test`. `from_input` says that the source is the range of that input."""

    name: str
    source: Expr
    test: Expr | None = None
    from_input: bool = False


class Each(Expr):
    """The list `item for ...`."""

    binders: tuple[Binder, ...]
    item: Expr


class Measure(Expr):
    """`chance(...)` or `mean(...)`."""

    kind: str
    subject: Expr


class Query(Expr):
    """A look at the process that the variable `run` holds.

    It is a wait, ever, after, end, long run, rate, highest, lowest, plan or chain.
    The kinds `from` and `with` make another process under way: from where a test first holds, or with states changed.
    """

    kind: str
    subject: Expr
    steps: Expr | None = None
    run: str = ""
    given: Query | None = None
    """A yes-or-no query of the same trace. Only the traces in which it holds count."""


class Given(Expr):
    """The subject, over only those traces in which the test holds."""

    subject: Expr
    test: Expr


class Aim(Expr):
    """The query's process, played for the greatest or least value of the query."""

    greatest: bool
    query: Query


class Message(Node):
    """Text for a reader, in which `{name}` stands for a variable's value."""

    text: str
    words: tuple[Word, ...] = ()


class Let(Expr):
    """The `body`, with the `value` worked out once under a `name`. Only desugaring makes one."""

    name: str
    value: Expr
    body: Expr


class OutOfRange(Expr):
    """No value: reaching it is a fault of the rules. Only desugaring makes one, as a side of a `Conditional`."""

    message: Message


class Assign(Line):
    name: str
    value: Expr
    hidden_from: Players = ()


class Give(Line):
    value: Expr


class If(Line):
    test: Expr
    then: Block
    otherwise: Block = ()


class Arm(Node):
    test: Expr
    body: Block


class Cases(Line):
    """Exactly one arm must apply, unless there is an `otherwise`."""

    arms: tuple[Arm, ...]
    otherwise: Block | None


class Require(Line):
    test: Expr
    message: Message


class Hopeless(Line):
    test: Expr
    message: Message


class Relies(Line):
    terms: tuple[tuple[str, Place], ...]


class Repeat(Line):
    """Run the body, then stop if `until` holds."""

    body: Block
    until: Expr


class For(Line):
    binder: Binder
    body: Block


class Choose(Line):
    binder: Binder
    message: Message | None
    against: bool = False
    """Whether it is the opponent's choice, made against the aim."""
    hidden_from: Players = ()
    together: bool = False
    """Whether it stands under `at the same time`."""


class Together(Line):
    """Where `at the same time` opens, or where it closes and its choices are shown."""

    opens: bool


class Disclose(Line):
    """`reveal`: these players see what the names now hold."""

    words: tuple[Word, ...]
    to: Players


class Deal(Line):
    """`name` gets one card, or a list of `count`, at random from the list in the variable `deck`, which loses them."""

    name: str
    deck: str
    count: Expr | None = None
    hidden_from: Players = ()
    into: str = ""
    """In `hand += draw from pile`: the name that the card is added to."""

    @property
    def deck_place(self) -> Place:
        """The deck's name ends the line."""
        place, width = self.place, min(self.place.width, len(self.deck))
        return replace(place, column=place.column + place.width - width, width=width)


class Show(Line):
    name: str
    value: Expr
    label: str
    better: str | None = None
    hazard: bool = False
    unless: Expr | None = None
    because: Message | None = None
    detail: bool = False
    """Whether it is left off the screen unless asked for."""

    @property
    def measure(self) -> str | None:
        """Whether the whole result is a "chance" or a "mean"."""
        return self.value.kind if isinstance(self.value, Measure) else None


def children(node: Node) -> list[Node]:
    found = []
    for part in vars(node).values():
        if type(part) is tuple:
            found += [item for item in part if isinstance(item, Node)]
        elif isinstance(part, Node):
            found.append(part)
    return found


def walk(*nodes: Node) -> Iterator[Node]:
    """The nodes and everything under them, in reading order."""
    waiting = list(reversed(nodes))
    while waiting:
        node = waiting.pop()
        yield node
        waiting += children(node)[::-1]


def rebuilt(node: AnyNode, change: Callable[[Node], Node]) -> AnyNode:
    """A copy of the node with `change` applied to each of its children."""
    changed: dict[str, Any] = {}
    for name, part in vars(node).items():
        if isinstance(part, Node):
            changed[name] = change(part)
        elif type(part) is tuple and part and isinstance(part[0], Node):
            changed[name] = tuple(change(item) for item in part)
    return replace(node, **changed) if changed else node


def blocks(line: Line) -> list[Block]:
    """The blocks directly under a line, and under its arms."""
    holders = line, *getattr(line, "arms", ())
    return [getattr(holder, key, None) or () for holder in holders for key in ("then", "otherwise", "body")]


def heads(line: Line) -> list[Node]:
    """The parts of a line, with the tests of its arms, and without its blocks."""
    return [
        part.test if isinstance(part, Arm) else part for part in children(line) if not isinstance(part, Line)
    ]


def list_of_words(place: Place, names: Iterable[str]) -> Expr:
    return Operation(place, "list", tuple(Word(place, name) for name in names))


def variables_read(node: Node) -> set[str]:
    """The variables from outside that an expression uses."""
    if isinstance(node, Word):
        return {node.name}
    if isinstance(node, Let):
        return variables_read(node.value) | (variables_read(node.body) - {node.name})
    if isinstance(node, Each):
        names = variables_read(node.item)
        for binder in reversed(node.binders):
            names = (names - {binder.name}) | variables_read(binder)
        return names
    if isinstance(node, Binder):
        tested = variables_read(node.test) - {node.name} if node.test else set()
        return tested | variables_read(node.source)
    inner = {name for child in children(node) for name in variables_read(child)}
    if isinstance(node, Query) and node.run:
        return inner | {node.run}
    return inner | {node.deck} if isinstance(node, Deal) else inner


def variables_set(*lines: Line) -> set[str]:
    nodes = list(walk(*lines))
    bound = {node.binder.name for node in nodes if isinstance(node, For | Choose)}
    dealt = {name for node in nodes if isinstance(node, Deal) for name in (node.name, node.deck)}
    return bound | dealt | {node.name for node in nodes if isinstance(node, Assign)}


def starts_process(node: Node) -> bool:
    """Whether its value is a process under way."""
    return isinstance(node, Aim) or (
        isinstance(node, Call | Query) and node.kind in ("process", "from", "with")
    )


def alike(first: Node, second: Node) -> bool:
    """Whether the two are written the same, wherever they stand."""

    def own(node: Node) -> tuple[object, ...]:
        parts = vars(node).items()
        plain = (part for key, part in parts if isinstance(part, str | int | Fraction) or key == "names")
        return type(node), len(children(node)), node.value if isinstance(node, Literal) else None, *plain

    return list(map(own, walk(first))) == list(map(own, walk(second)))
