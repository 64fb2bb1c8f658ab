"""The questions of `pools.md` and of the examples, in icepool: its own operation where it has one, or else a fold."""

from __future__ import annotations

from typing import Any

from icepool import Deck, Die, MultisetEvaluator, Order, Pool, UnsupportedOrder, d

_APART = 1000
"""Two counts are added faster as one whole number than as a `Vector`."""


def straight(n: int) -> Any:
    return d(10).pool(n).largest_straight()


class _BestSet(MultisetEvaluator):
    def next_state(self, state: Any, order: Any, face: int, count: int) -> Any:
        return max(state or 0, face * count)


def best_set(n: int) -> Any:
    return _BestSet()(d(10).pool(n))


def cancel(n: int) -> Any:
    return (d(6).pool(n) - d(6).pool(n)).sum()


def pairs(n: int) -> Any:
    return d(6).pool(n).sort_pair(">", d(6).pool(n)).size()


def top_two(n: int) -> Any:
    return d(10).pool(n)[..., -1, 1].sum()


def third_best(n: int) -> Any:
    return d(6).highest(4, 3).pool(n)[-3]


def widest_set(n: int) -> Any:
    return d(10).pool(n).largest_count_and_outcome().map(lambda width, face: 100 * width + face, star=True)


def criticals(n: int) -> Any:
    die = d(10).map(lambda face: (face >= 6) + _APART * (face == 10))
    return (n @ die).map(lambda both: both % _APART + 2 * (both // _APART // 2))


def unbeaten(n: int) -> Any:
    return d(10).highest(10, 1).map(lambda best: n @ (d(10) > best))


def middle(n: int) -> Any:
    return d(10).pool(n)[n // 4 : n - n // 4].sum()


def singles(n: int) -> Any:
    return d(12).pool(n).keep_counts("==", 1).sum()


class _Raises(MultisetEvaluator):
    def initial_state(self, order: Any, *_: Any) -> Any:
        if order != Order.Descending:
            raise UnsupportedOrder
        return 0, 0

    def next_state(self, state: Any, order: Any, face: int, count: int) -> Any:
        made, so_far = state
        for _ in range(count):
            made, so_far = (made + 1, 0) if so_far + face >= 10 else (made, so_far + face)
        return made, so_far

    def final_outcome(self, state: Any, *_: Any) -> Any:
        return state[0]


def raises(n: int) -> Any:
    return _Raises()(d(10).pool(n))


class _Margin(MultisetEvaluator):
    """The side that is ahead, and the face at which it got ahead; or once the other has shown a die, the gap."""

    def initial_state(self, order: Any, *_: Any) -> Any:
        if order != Order.Descending:
            raise UnsupportedOrder
        return 0, 0

    def next_state(self, state: Any, order: Any, face: int, mine: int, theirs: int) -> Any:
        side, value = state
        if side == 0 and mine != theirs:
            return 1 if mine > theirs else -1, face
        if side and (theirs if side > 0 else mine):
            return None, side * (value - face)
        return state

    def final_outcome(self, state: Any, *_: Any) -> Any:
        return state[1]


def margin(n: int) -> Any:
    return _Margin()(d(10).pool(n), d(10).pool(n))


class _Needed(_Raises):
    def next_state(self, state: Any, order: Any, face: int, count: int) -> Any:
        used, total = state
        more = min(count, -((total - 40) // face))
        return used + more, min(40, total + more * face)

    def final_outcome(self, state: Any, *_: Any) -> Any:
        return state[0] if state[1] == 40 else 0


def needed(n: int) -> Any:
    return _Needed()(d(10).pool(n))


class _Ranks(MultisetEvaluator):
    def next_state(self, state: Any, order: Any, face: int, count: int) -> Any:
        (width, faces), size = state or (0, 0), min(count, 6)
        return (width, faces + face) if size == width else max((width, faces), (size, face))

    def final_outcome(self, state: Any, *_: Any) -> Any:
        return state[1] + (100 * state[0] if state[0] > 1 else 0)


def ranks(n: int) -> Any:
    return _Ranks()(d(8).pool(n))


def stress(n: int) -> Any:
    return d(6).pool(n).max_pair_drop("<=", d(6).pool(n), "high").size()


class _BestUnhurt(MultisetEvaluator):
    def next_state(self, state: Any, order: Any, face: int, ours: int, hurt: int) -> Any:
        return max(state or 0, 10 * face + (ours > 1) if ours and not hurt else 0)


def noir(n: int) -> Any:
    return _BestUnhurt()(d(6).pool(2 * n), d(6).pool(n))


class _WidestWith(MultisetEvaluator):
    def next_state(self, state: Any, order: Any, face: int, kept: int, rolled: int) -> Any:
        return max(state or 0, kept + rolled)


def outgunned(n: int) -> Any:
    """The faces are alike, so one fall stands for all that have its sets."""
    widest = _WidestWith()

    def rolled_again(sets: tuple[int, ...]) -> Any:
        kept = dict(enumerate(sets, 1))
        return widest(kept, d(6).pool(n - sum(sets))) if sets else 1

    return d(6).pool(n).all_counts(filter=2).map(rolled_again, star=False)


def _exploding(sides: int, target: int) -> Any:
    """A die that reaches the target by itself need go no further, so the cut changes nothing."""
    return d(sides).explode(depth=target // sides).clip(max_outcome=target)


class _Reaches(MultisetEvaluator):
    def __init__(self, target: int) -> None:
        self._target = target

    def next_state(self, state: Any, order: Any, face: int, count: int) -> Any:
        return min(self._target, (state or 0) + face * count)


def _best_reach(dice: Any, keep: int, target: int) -> Any:
    return _Reaches(target)(Pool(dice).highest(keep)).probability(target)


def l5r(n: int) -> Any:
    return _best_reach({_exploding(10, 9 * n // 2): n}, n // 2, 9 * n // 2)


def reroll(n: int) -> Any:
    return d(6).reroll([1, 2, 3], depth=1).highest(n, 3)


class _Colours(MultisetEvaluator):
    def initial_state(self, order: Any, *_: Any) -> Any:
        if order != Order.Descending:
            raise UnsupportedOrder
        return 0, 0

    def next_state(self, state: Any, order: Any, face: int, green: int, red: int) -> Any:
        greens, reds = state
        room = 2 - greens - reds
        return greens + max(0, min(green - red, room)), reds + max(0, min(red - green, room))

    def final_outcome(self, state: Any, *_: Any) -> Any:
        return 1 + bool(state[0]) - bool(state[1])


def colours(n: int) -> Any:
    return _Colours()(Pool({d(8): n, d(12): n}), Pool({d(6): n, d(10): n}))


class _Danger(MultisetEvaluator):
    def next_state(self, state: Any, order: Any, face: int, action: int, danger: int) -> Any:
        spare = action - danger
        return max(state or 0, 0 if spare <= 0 else 5 + spare if face == 6 else face)


def danger(n: int) -> Any:
    return _Danger()(d(6).pool(n), d(6).pool(n))


def shields(n: int) -> Any:
    return d(8).pool(n).max_pair_drop("<=", d(8).pool(n), "high").sum()


def shared(n: int) -> Any:
    return Pool({d(10): n, d(8): n}).keep_outcomes(d(10).pool(n)).sum()


def willpower(n: int) -> Any:
    """Tens, successes and failures are the digits of one number."""
    die = d(10).map(lambda face: _APART**2 * (face == 10) + _APART * (face >= 6) + (face < 6))
    final = (n @ die).map(lambda digits: digits + min(3, digits % _APART) @ die)
    return final.map(lambda digits: digits // _APART % _APART + 2 * (digits // _APART**2 // 2))


class _Partners(MultisetEvaluator):
    def next_state(self, state: Any, order: Any, face: int, count: int) -> Any:
        pairs, waiting = state or (0, None)
        return (pairs, count) if waiting is None else (pairs + waiting * count, None)

    def final_outcome(self, state: Any, *_: Any) -> Any:
        return state[0]


def sevens(n: int) -> Any:
    """The faces are renumbered so that those which make 7 are neighbours."""
    return _Partners()(d(6).pool(n))


def aces(n: int) -> Any:
    return _best_reach({_exploding(6, 20): n, _exploding(8, 20): n}, 2, 20)


def lands(deck: int, lands: int, hand: int) -> Any:
    return Deck({1: lands, 0: deck - lands}).deal(hand).sum()


def bridge(hand: int) -> Any:
    aces = Deck({1: 4, 0: 48}).deal(hand).sum()
    points = Deck({0: 36, 1: 4, 2: 4, 3: 4, 4: 4}).deal(hand).sum()
    return [points, aces.probability(">=", 2) / aces.probability(">=", 1)]


class _Poker(MultisetEvaluator):
    """A card at a time. It keeps the sets, the one suit so far, and the ranks for as long as they may run."""

    def initial_state(self, *_: Any) -> Any:
        return (), 0, None, ()

    def next_state(self, state: Any, order: Any, card: tuple[int, int], count: int) -> Any:
        (sets, alike, suit, ranks), (rank, its_suit) = state, card
        if count:
            alike, suit = alike + 1, its_suit if suit in (None, its_suit) else -1
        if alike and its_suit == (3 if order > 0 else 0):
            sets = tuple(sorted((*sets, alike), reverse=True))
            runs = ranks is not None and alike == 1
            runs = runs and (not ranks or abs(ranks[-1] - rank) == 1 or {ranks[-1], rank} == {5, 14})
            ranks, alike = (*ranks, rank) if runs else None, 0
        return sets, alike, suit, ranks

    def final_outcome(self, state: Any, *_: Any) -> Any:
        sets, _alike, suit, ranks = state
        if sets[0] > 1:
            return _SETS[sets[:2]]
        if ranks:
            return "straight" if suit < 0 else "straight_flush"
        return "high_card" if suit < 0 else "flush"


_SETS = {
    (4, 1): "four_of_a_kind",
    (3, 2): "full_house",
    (3, 1): "three_of_a_kind",
    (2, 2): "two_pair",
    (2, 1): "pair",
}


def poker() -> Any:
    return _Poker()(Deck([(rank, suit) for rank in range(2, 15) for suit in range(4)]).deal(5))


def first_ace() -> Any:
    def turn(turned: int, found: bool) -> Any:
        if found:
            return turned, found
        return Die({(turned + 1, True): 4, (turned + 1, False): 48 - turned})

    return Die([(0, False)]).map(turn, star=True, repeat="inf").marginals[0]


def best_two(sixes: int, eights: int, tens: int) -> Any:
    return Pool({d(6): sixes, d(8): eights, d(10): tens}).highest(2).sum()


def _symbols(faces: str) -> Any:
    nets = ((f.count("S") - f.count("F"), f.count("A") - f.count("T")) for f in faces.split())
    return Die([_APART * successes + advantages for successes, advantages in nets])


def check(ability: int, proficiency: int, difficulty: int) -> Any:
    net = (
        ability @ _symbols("- S S SS A A SA AA")
        + proficiency @ _symbols("- S S SS SS A SA SA SA AA AA S")
        + difficulty @ _symbols("- F FF T T T TT FT")
    )
    both = net.map(lambda left: left > _APART and 0 < left % _APART < _APART // 2)
    return [net.probability(">", _APART // 2), both.probability(True)]
