"""`in the long run` and `rate of`, against closed forms. The net has them on random chains."""

from fractions import Fraction

import pytest
from support import book_from

import odds


def book(step, *shows, start="0", before=""):
    lines = "".join(f"\n        {line}" for line in shows)
    return book_from(f"""
    {before}
    process walk:
        state place = {start}
        total gold
        each turn:
            {step}
            gold += place
    question ask:
        run = walk(){lines}
    """)


def shares_and_rate(step, **more):
    answer = book(step, "show place = run.place in the long run", "show rate = rate of run.gold", **more).ask(
        "ask"
    )
    return dict(answer["place"].items()), answer["rate"].exact


def test_a_periodic_chain_has_shares_though_it_never_settles():
    assert shares_and_rate("place = (place + 1) mod 3") == (dict.fromkeys(range(3), Fraction(1, 3)), 1)


def test_each_closed_class_counts_by_the_chance_of_coming_to_it():
    shares, rate = shares_and_rate("place = d4 if place == 0 else [2, 1, 3, 1][place]")
    assert (shares, rate) == ({1: Fraction(3, 8), 2: Fraction(3, 8), 3: Fraction(1, 4)}, Fraction(15, 8))


def test_a_walk_between_walls_is_geometric():
    shares, _ = shares_and_rate("place = min(3, place + 1) if d3 == 1 else max(0, place - 1)")
    assert shares == {place: Fraction(8 >> place, 15) for place in range(4)}


def test_at_end_points_to_them():
    why = book("place = d2", "show it = run.place at end").ask("ask")["it"].why
    assert "`in the long run`" in why and "`rate of`" in why


def test_rate_is_still_free_to_be_a_name():
    shows = "rate = 2", "show copies = sum(rate of 5)", "show seen = sum(rate of run.place) after 1"
    answer = book("place = 3", *shows, "show gain = (rate of run.gold) * rate").ask("ask")
    assert (answer["copies"].exact, answer["seen"].mean, answer["gain"].exact) == (10, 6, 6)


@pytest.mark.parametrize(
    ("look", "help"),
    [
        ("run.gold in the long run", "rate of run.gold"),
        ("rate of run.place", "in the long run"),
        ("rate of run.gold * 2", "(rate of run.gold)"),
    ],
)
def test_a_state_has_no_rate_and_a_total_no_share(look, help):
    with pytest.raises(odds.RulebookError) as caught:
        book("place = d2", f"show it = {look}")
    assert help in caught.value.help


def test_an_estimate_does_not_pass_a_short_run_off_as_the_long_one():
    slow = book(
        "if d(100000) == 1: place = 1",
        "show it = run.place == 1 in the long run",
        "show r = rate of run.gold",
    )
    found = slow.estimate("ask", playings=200)
    assert (found["it"].to_json()["chance"]["estimate"], found["r"].value) == (1, 1)
