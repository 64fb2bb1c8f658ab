"""A quick, seeded slice of the net for games with hidden information."""

from collections import Counter

from net.hidden import trial


def test_random_games_agree_with_their_whole_tree():
    tally = sum((trial(seed, verifying=seed % 5 == 0) for seed in range(25)), Counter())
    assert tally["equal"] > 15 and tally["mixed"] and tally["gives away"] and tally["gives nothing away"]
