"""Games with hidden information in OpenSpiel. `python -m benchmarks.hidden_peer` checks our values against its own."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import pyspiel
from open_spiel.python.algorithms import sequence_form_lp

import odds

ROOT = Path(__file__).parent.parent
_TOLERANCE = 1e-6


def value(game: pyspiel.Game) -> float:
    """For the first player, by its sequence-form solver."""
    if game.get_type().dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS:
        game = pyspiel.convert_to_turn_based(game)
    return float(sequence_form_lp.solve_zero_sum_game(game)[0])


def liars_dice(sides: int) -> float:
    """It pays 1 for a win and -1 for a loss."""
    return (1 + value(pyspiel.load_game(f"liars_dice(dice_sides={sides})"))) / 2


def _morra(fingers: int) -> float:
    hands = range(1, fingers + 1)
    won = [[(a + b) * (1 if (a + b) % 2 else -1) for b in hands] for a in hands]
    lost = [[-payoff for payoff in row] for row in won]
    return value(pyspiel.create_matrix_game(won, lost))


def _cases() -> Iterator[tuple[str, str, dict[str, int], float]]:
    yield "examples/kuhn-poker.md", "deal", {}, value(pyspiel.load_game("kuhn_poker"))
    yield "benchmarks/leduc.md", "deal", {}, value(pyspiel.load_game("leduc_poker"))
    for sides in range(2, 6):
        yield "examples/liars-dice.md", "round", {"sides": sides}, liars_dice(sides)
    for fingers in range(2, 6):
        yield "examples/morra.md", "throw", {"fingers": fingers}, _morra(fingers)


def main() -> int:
    agree = True
    for book, question, inputs, theirs in _cases():
        ours = next(iter(odds.load(ROOT / book).ask(question, **inputs).results.values()))
        assert isinstance(ours, odds.Chance | odds.Number)
        is_close = ours.low - _TOLERANCE < theirs < ours.high + _TOLERANCE
        how = "exact" if ours.exact is not None else "bounded"
        print(f"{book} {inputs}: {float(ours.low):.9f} ({how}), OpenSpiel {theirs:.9f}: {is_close}")
        agree &= is_close
    return int(not agree)


if __name__ == "__main__":
    sys.exit(main())
