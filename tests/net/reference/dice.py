"""Dice, thrown one at a time. Rerolls come first, then explosions, a floor or cap, keeping, and counting."""

from fractions import Fraction
from functools import lru_cache
from itertools import groupby

from .operators import COMPARISONS
from .values import CUT, TooBig, gathered, mapped, then


def evenly(faces):
    return gathered((face, Fraction(1, len(faces))) for face in faces)


def _meets(face, tests):
    return any(COMPARISONS[sign](face, number) for _, sign, number in tests)


@lru_cache(maxsize=5000)
def thrown(count, faces, modifiers, explode, pool, floor):
    """`modifiers` are triples of a kind, a sign and a number. Playings less likely than `floor` are cut."""
    if type(faces) is not tuple:
        faces = tuple(range(1, faces + 1)) if type(faces) is int else ()
    numbers = {kind: number for kind, _, number in modifiers}
    keep = [(kind, number) for kind, _, number in modifiers if kind in _KEEPS]
    if any(type(number) is not int for number in (count, *faces, *(one[2] for one in modifiers))):
        raise ArithmeticError
    if (
        count < 0
        or not faces
        or any(number < 0 for _, number in keep)
        or numbers.get("floor", -1e9) > numbers.get("cap", 1e9)
    ):
        raise ArithmeticError
    if count > 40 or len(faces) > 200:
        raise TooBig

    def tests(*kinds):
        return [one for one in modifiers if one[0] in kinds]

    def shown(die):
        die = max(die, numbers.get("floor", die))
        return min(die, numbers.get("cap", die))

    def score(die):
        if "successes" not in numbers:
            return die
        return -1 if _meets(die, tests("failures")) else int(_meets(die, tests("successes")))

    def rolls(nothing, add):
        on = (tests("on") or [("on", "==", max(faces))]) if explode else []
        die = _rerolled(evenly(faces), tests("once", "always"))
        return _exploded(die, on, "single" in numbers, numbers.get("penalty", 0), nothing, add, floor)

    # Each die adds to a hand if the dice must be told apart, and otherwise to a total.
    nothing, worth, add = ((), lambda die: (die,), _joined) if keep or pool else (0, score, int.__add__)
    if explode == "compound":
        one = mapped(rolls(0, int.__add__), lambda total: worth(shown(total)))
    else:
        one = rolls(nothing, lambda before, face: add(before, worth(shown(face))))
    so_far = {nothing: 1}
    for _ in range(count):
        if len(so_far) * len(one) > 10_000:
            raise TooBig
        so_far = then(so_far, lambda before: mapped(one, lambda more: add(before, more)))
    for kind, number in keep:
        so_far = mapped(so_far, lambda hand, pick=_KEEPS[kind], most=number: pick(hand, min(most, len(hand))))
    return mapped(so_far, lambda hand: sum(map(score, hand))) if keep and not pool else so_far


_KEEPS = {
    "kh": lambda hand, number: hand[:number],
    "kl": lambda hand, number: hand[len(hand) - number :],
    "dh": lambda hand, number: hand[number:],
    "dl": lambda hand, number: hand[: len(hand) - number],
}


def _joined(hand, more):
    return tuple(sorted(hand + more, reverse=True))


def _rerolled(plain, rerolls):
    """A run of rerolls of one kind is one test."""
    die = plain
    for kind, run in groupby(rerolls, lambda one: one[0]):
        tests = list(run)
        again = {face: p for face, p in plain.items() if kind == "once" or not _meets(face, tests)}
        if not again:
            raise ArithmeticError
        again = {face: p / sum(again.values()) for face, p in again.items()}
        die = then(die, lambda face, again=again, tests=tests: again if _meets(face, tests) else {face: 1})
    return die


def _exploded(die, on, single, penalty, nothing, add, floor):
    if not single and all(_meets(face, on) for face in die):
        raise ArithmeticError
    ended, going, extra = [], {nothing: 1}, False
    while sum(going.values()) >= floor:
        if len(going) > 300:
            raise TooBig
        before, going = going, []
        for so_far, p in before.items():
            for face, q in die.items():
                goes_on = _meets(face, on) and not (single and extra)
                (going if goes_on else ended).append((add(so_far, face - penalty * extra), p * q))
        going, extra = gathered(going), True
    return gathered(ended + [(CUT, p) for p in going.values()])
