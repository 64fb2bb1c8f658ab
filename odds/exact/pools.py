"""Questions about the kept dice of a roll one by one, rather than about their total."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import comb, factorial

from odds.errors import RulebookError
from odds.exact.costs import bits_of, make_room, multisets, products
from odds.exact.dice import scored
from odds.exact.keeping import Ranking, nth_best, ways_to_finish
from odds.exact.rolls import Roll, check, kept_dice, one_die
from odds.exact.spread import Spread, certain
from odds.limits import Meter

Hand = tuple[int, ...]
_SLOT_BITS = 64
"""What one place in a tuple takes to hold."""


def sorted_dice(roll: Roll, meter: Meter, die: Spread | None = None) -> Spread:
    """The kept dice as a tuple, highest first. `die` is thrown in place of the roll's own."""
    die = die or pool_die(roll, meter)
    kept, highest = kept_dice(roll)
    if kept == 0:
        return certain(())
    hands = multisets(len(die.weights), kept, meter.limits.outcomes + 1)
    bits = bits_of(die.total, roll.count)
    make_room(hands, bits, meter)
    held = hands + multisets(len(die.weights), kept - 1, hands)
    meter.spend(held * (2 + kept * _SLOT_BITS // 160) + _dealing_cost(die, roll.count, kept, held))

    def add(hand: Hand, face: int, number: int) -> Hand:
        return hand + (face,) * number if highest else (face,) * number + hand

    return Spread(_deal(_ranking(die, highest), roll.count, kept, add), die.total**roll.count)


def dealt(roll: Roll, die: Spread, add: Callable[[Hand, int, int], Hand], meter: Meter) -> Spread:
    """What `add` makes of the kept dice, given a face and how many show it, best face first."""
    (kept, highest), bits = kept_dice(roll), bits_of(die.total, roll.count)
    make_room(1, bits, meter)
    meter.spend(_dealing_cost(die, roll.count, kept, 0))
    each = 3 + products(1, bits, bits // 2) + bits // 1000

    def charged(hand: Hand, face: int, number: int) -> Hand:
        meter.spend(each)
        return add(hand, face, number)

    return Spread(_deal(_ranking(die, highest), roll.count, kept, charged), die.total**roll.count)


def nth_highest(roll: Roll, n: int, meter: Meter) -> Spread:
    """The die in place `n` among the kept dice, where 1 is the highest."""
    die = pool_die(roll, meter)
    kept, highest = kept_dice(roll)
    if not 1 <= n <= kept:
        raise RulebookError(
            f"there is no such place in a pool of {kept} {'die' if kept == 1 else 'dice'}",
            help=f"ask for a place from 1 to {kept}, or roll more dice" if kept else "keep at least one die",
        )
    rank = n if highest else roll.count - kept + n
    return Spread(nth_best(_ranking(die, True), roll.count, rank, meter), die.total**roll.count)


def count_faces(roll: Roll, wanted: Callable[[int], bool], meter: Meter) -> Spread:
    """How many of the kept dice show a wanted face."""
    return scored(roll, pool_die(roll, meter), lambda face: 1 if wanted(face) else 0, meter)


def set_sizes(roll: Roll, meter: Meter) -> Spread:
    """The sizes of the groups of equal kept dice, largest first: a full house is `(3, 2)`."""
    die = pool_die(roll, meter)
    kept, highest = kept_dice(roll)
    if kept == 0:
        return certain(())
    faces, bits = len(die.weights), bits_of(die.total, roll.count)
    shapes = _count_shapes(kept, faces, meter)
    make_room(shapes[kept], bits, meter)
    if kept == roll.count and die.total == faces:
        meter.spend(shapes[kept] * (8 + min(kept, faces)) + products(10 * shapes[kept], bits, bits))
        return Spread(dict(_fair_shapes((), kept, faces, 1)), faces**kept)
    moves = sum(number * (kept - dealt) for dealt, number in enumerate(shapes)) * max(1, faces - 2)
    meter.spend(2 * moves + _dealing_cost(die, roll.count, kept, moves))

    def add(sizes: Hand, _face: int, number: int) -> Hand:
        return tuple(sorted((*sizes, number), reverse=True))

    return Spread(_deal(_ranking(die, highest), roll.count, kept, add), die.total**roll.count)


def pool_die(roll: Roll, meter: Meter) -> Spread:
    check(roll, meter)
    if roll.explode:
        raise RulebookError(
            "exploding dice cannot be looked at one by one: there is no end to the ways they can fall",
            help="leave out the `!`, or use their total, `!!kh1` for the highest, or `cs` to count successes",
        )
    return one_die(roll)


def _ranking(die: Spread, highest: bool) -> Ranking:
    return sorted(die.weights.items(), reverse=highest)


def _dealing_cost(die: Spread, count: int, kept: int, moves: int) -> int:
    bits, faces = bits_of(die.total, count), len(die.weights)
    each_face = 8 + products(2, bits, bits // 2) + products(5 * kept, bits, bits_of(die.total, kept) // 4)
    return faces * each_face + products(moves, bits, bits_of(die.total, kept) // 2)


def _deal(ranking: Ranking, count: int, kept: int, add: Callable[[Hand, int, int], Hand]) -> dict[Hand, int]:
    """Give out the kept dice face by face, best first. The dropped dice are only ever counted."""
    worse = sum(weight for _, weight in ranking)
    unfinished: list[dict[Hand, int]] = [{(): 1}, *({} for _ in range(kept - 1))]
    finished: dict[Hand, int] = {}
    for face, weight in ranking:
        worse -= weight
        finishing = ways_to_finish(count, kept, weight, worse)
        # Fullest hands first, so that none gets the same face twice.
        for dealt in reversed(range(kept)):
            hands = unfinished[dealt]
            if not hands:
                continue
            ways = 1
            for number in range(1 if worse else kept - dealt, kept - dealt + 1):
                if dealt + number == kept:
                    ways, target = finishing[dealt], finished
                else:
                    ways, target = ways * weight * (dealt + number) // number, unfinished[dealt + number]
                for hand, so_far in hands.items():
                    hand = add(hand, face, number)
                    target[hand] = target.get(hand, 0) + so_far * ways
    return finished


def _count_shapes(dice: int, faces: int, meter: Meter) -> list[int]:
    """For each number of dice up to `dice`, the ways to split it into at most `faces` groups."""
    shapes = [1] + [0] * dice
    for size in range(1, min(dice, faces) + 1):
        for number in range(size, dice + 1):
            shapes[number] += shapes[number - size]
        meter.limits.enforce("outcomes", shapes[dice], "this roll has")
    return shapes


def _fair_shapes(sizes: Hand, dice: int, faces: int, ways: int) -> Iterator[tuple[Hand, int]]:
    """Every way to go on from `sizes` with smaller groups. On a fair die, their faces need only counting."""
    if dice == 0:
        yield sizes, ways
        return
    largest = min(dice, sizes[-1] - 1) if sizes else dice
    for size in range(largest, (dice - 1) // faces, -1):
        # The smaller groups must be able to take the dice that are left.
        for groups in range(max(1, dice - faces * (size - 1)), dice // size + 1):
            used = size * groups
            split = factorial(used) // factorial(size) ** groups if groups > 1 else 1
            chosen = ways * comb(faces, groups) * comb(dice, used) * split
            yield from _fair_shapes(sizes + (size,) * groups, dice - used, faces - groups, chosen)
