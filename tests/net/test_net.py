"""A quick, seeded slice of the net, and the rulebooks that it has caught before."""

from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest

import odds
import verify
from net.judging import TOO_BIG, WITHIN
from net.switches import BOUNDS, switches, switches_for
from net.trial import generated, trial

FOLDER = Path(__file__).parent / "kept"
KEPT = sorted(FOLDER.glob("*.md"))
KNOWN = {
    "choice-on-open-roll": {("ask", "gold"): 20 + 20 * Fraction(19, 20) ** 20},
    "records-of-open-rolls": {("ask", "alike"): Fraction(1, 39)},
    "means-of-open-rolls": {
        # The sum over n of the chance of reaching n.
        ("capped", "result"): sum(Fraction(6 - n % 6, 6 ** (n // 6 + 1)) for n in range(50)),
        ("both_ways", "result"): 6 * (1 - Fraction(2, 4)),
    },
}
"""Their tails are too long for brute force to close in quickly."""
BATCH = 50


@pytest.mark.parametrize("first", range(0, 3 * BATCH, BATCH))
def test_random_rulebooks_agree_with_brute_force(first):
    tally = Counter()
    for seed in range(first, first + BATCH):
        verifying = seed % 10 == 0
        try:
            tally += trial(generated(seed, verifying), verifying, switches_for(seed))
        except AssertionError as disagreement:
            disagreement.add_note(
                f"python -m tests.net --seed {seed} --count 1 --verify-every 10 --save failures"
            )
            raise
    assert tally["equal"] > 2 * BATCH
    assert tally[TOO_BIG] < BATCH / 4


@pytest.mark.parametrize("file", [one for one in KEPT if one.stem not in KNOWN], ids=lambda file: file.stem)
def test_a_kept_rulebook_agrees_with_brute_force(file):
    text = file.read_text(encoding="utf-8")
    tally = trial(text, True, [*switches()[1:3], [*switches()[1], BOUNDS]], work=400_000)
    assert tally.keys() & {"equal", WITHIN}
    assert TOO_BIG not in tally


@pytest.mark.parametrize("name", KNOWN)
def test_a_kept_rulebook_with_long_tails_gives_its_closed_form(name):
    book = odds.load(FOLDER / f"{name}.md")
    for (question, shown), value in KNOWN[name].items():
        result = book.ask(question, only=shown)[shown]
        assert result.low <= value <= result.high
        assert result.high - result.low < Fraction(1, 1000)
    assert not [proof for proof in verify.check(book).proved if proof.check == "broken-claim"]
