"""`python -m benchmarks.estimating`: `--estimate` of a 20-step process, to within one point in a hundred."""

from __future__ import annotations

import sys

from benchmarks.measuring import ROOT, Bench

BOOK, SEED = "benchmarks/skirmish.md", 1
COMMAND, TARGET = f"--book {BOOK} contest --estimate --seed {SEED}", 10
"""The most that it may take, in units of `python -c "import sympy"`."""
MARGIN = 0.01


def margin() -> float:
    """How far the interval of that command reaches from its estimate."""
    import odds

    wins = odds.load(ROOT / BOOK).estimate("contest", seed=SEED)["wins"]
    assert isinstance(wins, odds.Estimate)
    assert wins.chance
    return max(wins.chance.high - wins.chance.estimate, wins.chance.estimate - wins.chance.low)


def main() -> int:
    bench = Bench(runs=5, cap=60, cpu=True)
    ours, unit = bench.beside_the_unit("-m", "cli", *COMMAND.split())
    if ours.absent or unit.absent:
        print(f"not measured: {ours.absent or unit.absent}")
        return 1
    ratio, reach = ours.seconds() / unit.seconds(), margin()
    print(f"{ours.seconds():.2f} s of processor time: {ratio:.1f} imports of sympy (target {TARGET})")
    print(f"within {100 * reach:.2f} points in a hundred (target {100 * MARGIN:.0f})")
    return int(ratio > TARGET or reach > MARGIN)


if __name__ == "__main__":
    sys.exit(main())
