"""What a roll asks for: the die that is thrown, how many are kept, and whether it makes sense."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import floor

from odds.dice.pmf import Pmf
from odds.dice.unbounded import Open, Undecided
from odds.errors import RulebookError
from odds.language.builtins import COMPARISONS
from odds.language.values import Value, in_words
from odds.limits import Meter

Test = tuple[str, int]
"""A comparison and a number."""


@dataclass(frozen=True, slots=True)
class Roll:
    """Some dice of one kind. Rerolls come first, then explosions, a floor or cap, keeping, and counting."""

    count: int
    faces: int | tuple[int, ...]
    """A number of sides, or the faces themselves; a repeated face is that much more likely."""
    rerolls: tuple[tuple[str, str, int], ...] = ()
    """`once` or `always`, and a test. They apply in turn, a run of one kind as one, and to extra rolls too."""
    explode: str | None = None
    """`extra` adds a die and `compound` adds a roll to the same die. `each` does not say which."""
    keep: tuple[str, int] | None = None
    """`kh`, `kl`, `dh` or `dl`, and a number of dice."""
    successes: Test | None = None
    """Count the kept dice that meet this comparison, instead of adding them up."""
    failures: tuple[Test, ...] = ()
    """A die that meets any of these is no success, and cancels one."""
    on: tuple[Test, ...] = ()
    """The faces that explode, if not the highest."""
    single: bool = False
    """An extra roll does not explode in its turn."""
    penalty: int = 0
    """What is taken off each extra roll."""
    floor: int | None = None
    cap: int | None = None

    @property
    def adds_dice(self) -> bool:
        return self.explode in ("each", "extra")

    def explodes_on(self, face: int) -> bool:
        if self.on or not self.explode:
            return meets(self.on, face)
        return face == (self.faces if isinstance(self.faces, int) else max(self.faces))

    def shown(self, die: int) -> int:
        die = die if self.floor is None else max(die, self.floor)
        return die if self.cap is None else min(die, self.cap)

    def worth(self, shown: int) -> int:
        if self.successes is None:
            return shown
        return -1 if meets(self.failures, shown) else int(meets((self.successes,), shown))

    @property
    def reroll_runs(self) -> list[tuple[str, list[Test]]]:
        return [
            (kind, [reroll[1:] for reroll in run])
            for kind, run in groupby(self.rerolls, lambda reroll: reroll[0])
        ]


def meets(tests: Iterable[Test], face: int) -> bool:
    return any(COMPARISONS[sign](face, number) for sign, number in tests)


def whole_number(value: Value, what: str) -> int:
    if type(value) is Open:
        raise Undecided
    if type(value) is not int:
        floor(value)  # type: ignore[arg-type]  # a symbol first sets apart the values at which it is whole
        raise RulebookError(f"{what} is {in_words(value)}, which is not a whole number")
    return value


def roll_of(modifiers: Sequence[tuple[str, str]], explode: str | None, operands: Sequence[Value]) -> Roll:
    """The operands are the count, the sides or faces, and a number for each modifier's kind and sign."""
    count, faces, *amounts = operands
    roll = Roll(
        whole_number(count, "the number of dice"),
        tuple(whole_number(face, "a face") for face in faces)
        if type(faces) is tuple
        else whole_number(faces, "the number of sides"),
        explode=explode,
    )
    for (kind, sign), written in zip(modifiers, amounts, strict=True):
        amount = whole_number(written, "the modifier's number")
        match kind:
            case "once" | "always":
                roll = replace(roll, rerolls=(*roll.rerolls, (kind, sign, amount)))
            case "successes":
                roll = replace(roll, successes=(sign, amount))
            case "failures":
                roll = replace(roll, failures=(*roll.failures, (sign, amount)))
            case "on":
                roll = replace(roll, on=(*roll.on, (sign, amount)))
            case "single":
                roll = replace(roll, single=True)
            case "penalty":
                roll = replace(roll, penalty=amount)
            case "floor":
                roll = replace(roll, floor=amount)
            case "cap":
                roll = replace(roll, cap=amount)
            case _:
                roll = replace(roll, keep=(kind, amount))
    return roll


def check(roll: Roll, meter: Meter) -> None:
    """Refuse a roll that means nothing, could mean two things, or is plainly too big."""
    if roll.count < 0:
        raise RulebookError(
            "cannot roll a negative number of dice",
            help="to subtract dice write `-(2d6)`; to roll none instead write `(max(0, n))d6`",
        )
    if not roll.faces or (isinstance(roll.faces, int) and roll.faces < 0):
        raise RulebookError(
            "a die needs at least one side",
            help="write `d6` for 1 to 6, `d{0}` for a die that always shows 0, or `-d6` to subtract one",
        )
    if roll.keep and roll.keep[1] < 0:
        raise RulebookError(
            "cannot keep or drop a negative number of dice",
            help="`kh1` keeps the highest die and `dl1` drops the lowest",
        )
    if roll.keep and roll.explode == "each":
        raise RulebookError(
            "`!` with keep or drop has two readings: an extra roll may be a new die, or add to its own",
            help="write `!!` to add extra rolls to their die before keeping, or `x` to make them new dice",
        )
    if roll.floor is not None and roll.cap is not None and roll.floor > roll.cap:
        raise RulebookError(
            f"no die can be both at least {roll.floor} and at most {roll.cap}",
            help="`min` is the floor and `max` is the cap, as in `4d6min2max5`",
        )
    meter.limits.enforce("dice", roll.count, "this roll has")
    sides = roll.faces if isinstance(roll.faces, int) else len(roll.faces)
    meter.limits.enforce("outcomes", sides, "this die has")
    meter.spend(10 + sides * (1 + len(roll.rerolls) + len(roll.on) + len(roll.failures)))


def one_die(roll: Roll) -> Pmf[int]:
    """One throw of one die after its rerolls, in rising order."""
    if isinstance(roll.faces, int):
        die = Pmf(dict.fromkeys(range(1, roll.faces + 1), 1), roll.faces)
    else:
        die = Pmf(dict(sorted(Counter(roll.faces).items())), len(roll.faces)).reduced()
    fresh = die
    for how_often, tests in roll.reroll_runs:
        die = _rerolled(die, fresh, how_often, tests)
    return die


def _rerolled(die: Pmf[int], fresh: Pmf[int], how_often: str, tests: list[Test]) -> Pmf[int]:
    stands = {face: weight for face, weight in die.weights.items() if not meets(tests, face)}
    again, second = die.total - sum(stands.values()), fresh.weights
    if how_often == "always":
        second = {face: weight for face, weight in second.items() if not meets(tests, face)}
        if not second:
            raise RulebookError(
                "this roll never ends: every face of the die is rerolled",
                help="reroll only once with `ro`, or change the comparison so that some face stands",
            )
    total = sum(second.values())
    weights = {face: second.get(face, 0) * again + stands.get(face, 0) * total for face in fresh.weights}
    return Pmf({face: weight for face, weight in weights.items() if weight}, die.total * total).reduced()


def parted(roll: Roll) -> tuple[dict[int, int], dict[int, int]]:
    """The weights of the faces that stand, and of those that explode."""
    parts: tuple[dict[int, int], dict[int, int]] = {}, {}
    for face, weight in one_die(roll).weights.items():
        parts[roll.explodes_on(face)][face] = weight
    if not (parts[0] or roll.single):
        raise RulebookError(
            "this roll never ends: the die always shows a face that explodes",
            help="leave out the `!` or `x`, or use a die that can also show another face",
        )
    return parts


def mapped(weights: dict[int, int], change: Callable[[int], int]) -> dict[int, int]:
    """The weights with each face changed, in rising order."""
    return dict(sorted(Pmf(weights, 1).map(change).weights.items()))


def kept_dice(roll: Roll) -> tuple[int, bool]:
    """How many dice are kept, and whether they are the highest."""
    if roll.keep is None:
        return roll.count, True
    how, number = roll.keep
    number = min(number, roll.count)
    return (number if how in ("kh", "kl") else roll.count - number), how in ("kh", "dl")
