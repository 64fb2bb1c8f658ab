"""Games with hidden information, against published values and closed forms."""

from fractions import Fraction
from pathlib import Path

import pytest
from support import book_from, run_odds

import odds
import verify
from odds.exact.hidden import equilibrium, sequence_form

EXAMPLES = Path(__file__).parents[2] / "examples"


def ask(game, question, **inputs):
    return odds.load(EXAMPLES / f"{game}.md").ask(question, **inputs)


def game(step, states="", aim="greatest mean(g.won at end)", until="over", more=""):
    lines = [
        "process play:",
        *(f"    {line}" for line in ["state over = no", "state won = 0", *states.splitlines(), "each turn:"]),
        *(f"        {line}" for line in step.splitlines()),
        f"    until {until}",
        "question ask:",
        "    g = play()",
        f"    aim for {aim}",
        f"    show value = {aim.partition(' ')[2]}",
        *(f"    {line}" for line in more.splitlines()),
    ]
    return book_from("\n".join(lines))


@pytest.mark.parametrize(
    ("name", "question", "inputs", "result", "value"),
    [
        ("kuhn-poker", "deal", {}, "winnings", "-1/18"),
        ("liars-dice", "round", {"sides": 4}, "first_wins", "17/32"),
        ("morra", "throw", {}, "winnings", "1/12"),
        ("blackjack", "hand", {}, "winnings", "-317867299/588232260"),
        ("blackjack", "hand", {"peek": True}, "winnings", "-273849919/540213300"),
        ("yahtzee", "turn", {"box": "full_house"}, "score", "137138375/15116544"),
    ],
)
def test_an_example_has_its_known_value(name, question, inputs, result, value):
    assert ask(name, question, only=result, **inputs)[result].exact == Fraction(value)


def test_the_second_player_of_kuhn_poker_bluffs_one_time_in_three():
    plan = ask("kuhn-poker", "deal")["plan"]
    (jack,) = [row for row in plan.at({"theirs": 1}).rows if row.choose == "reply"]
    assert jack.text == "With the 1, after a check, check (2 times in 3) or bet (1 time in 3)"
    assert len({option.worth for option in jack.played}) == 1
    assert "mine" not in jack.situation


def test_without_highs_a_small_game_is_solved_and_a_large_one_refused(monkeypatch):
    monkeypatch.setattr(sequence_form, "_has_highs", lambda: False)
    assert ask("liars-dice", "round", sides=3, only="first_wins")["first_wins"].exact == Fraction(5, 9)
    with pytest.raises(odds.OverBudget, match="without HiGHS"):
        ask("liars-dice", "round", sides=6)


def test_a_poor_candidate_is_never_called_exact(monkeypatch):
    monkeypatch.setattr(equilibrium.Equilibria, "candidates", lambda self: [({}, {})])
    winnings = ask("morra", "throw", only="winnings")["winnings"]
    assert (winnings.exact, winnings.low, winnings.high) == (None, -2, 3)


def test_a_cycle_gets_bounds_around_an_irrational_value():
    """The matrix is [[v/2, 1], [1, 0]], so v = 1 / (2 - v/2), which is 2 - √2."""
    step = """\
at the same time:
    choose a in 1..2
    opponent chooses b in 1..2
if a != b: won = 1
over = a + b > 2 or d2 == 1"""
    for aim in ("greatest mean(g.won at end)", "greatest chance(ever g.won == 1)"):
        answer = game(step, aim=aim, more="show turns = wait until g.over").ask("ask")
        low, high = answer["value"].low, answer["value"].high
        assert (2 - high) ** 2 < 2 < (2 - low) ** 2 and high - low < 1e-9
        assert "only within bounds" in answer["turns"].why


def test_a_goal_that_is_only_nearly_sure_is_bounded():
    """Hide or run: no plan is sure to win, but some come as near as one likes."""
    step = """\
at the same time:
    choose runs in [no, yes]
    opponent chooses throws in [no, yes]
over = runs or throws
if runs != throws: won = 1"""
    value = game(step, aim="greatest chance(ever g.won == 1)").ask("ask")["value"]
    assert 1 - 1e-6 < value.low < value.high == 1


def test_a_tie_that_is_played_again_is_exact():
    step = """\
at the same time:
    choose a in 0..2
    opponent chooses b in 0..2
over = a != b
if (a - b) mod 3 == 1: won = 1"""
    answer = game(step, more="show turns = mean(wait until g.over)").ask("ask")
    assert (answer["value"].exact, answer["turns"].exact) == (Fraction(1, 2), Fraction(3, 2))


GUESS = "choose guess in 1..4\nif guess == secret: won = 1\nover = yes"


@pytest.mark.parametrize(
    ("states", "before", "value"),
    [
        ("state secret = d4", "", "1"),
        ("state secret = d4, hidden from opponent", "", "1"),
        ("state secret = d4, hidden from the player", "", "1/4"),
        ("state secret = d4, hidden from both", "reveal secret to opponent\n", "1/4"),
        ("state secret = d4, hidden from both", "reveal secret\n", "1"),
        ("state secret = d4, hidden from both", "odd = secret mod 2\n", "1/4"),
        ("state secret = d4, hidden from both", "odd = secret mod 2\nreveal odd\n", "1/2"),
        ("state secret = d4, hidden from both\nstate odd = secret mod 2", "", "1/2"),
        ("state secret = d4, hidden from both\ngiven that secret > 1", "", "1/3"),
        ("state secret = min(d2!, 4), hidden from both", "", "1/2"),
        ("state pile = bag(1..4)", "secret = draw from pile, hidden from player\n", "1/4"),
        (
            "state pile = bag(1..4)\nstate secret = draw from pile, hidden from both",
            "c = draw from pile\n",
            "1/3",
        ),
    ],
)
def test_a_player_goes_by_what_is_seen(states, before, value):
    assert game(before + GUESS, states).ask("ask")["value"].exact == Fraction(value)


def test_a_dealer_may_play_in_the_step_itself():
    """The cards that end the game are neither recorded nor kept, so one dealer serves for every shoe."""
    loop = """dealt = up + hole
            ace = up == 1 or hole == 1
            while points(dealt, ace) < 17:
                next = draw from shoe
                dealt += next
                if next == 1: ace = yes
            theirs = points(dealt, ace)"""
    text = (EXAMPLES / "blackjack.md").read_text(encoding="utf-8")
    rules = "".join(part.partition("```")[0] for part in text.split("```odds")[1:])
    inline = book_from(rules.replace("theirs = dealer(shoe, up, hole)", loop), odds.Limits(work=1_000_000))
    hand = {"only": "winnings", "up": 7, "first": 6, "second": 7}
    assert inline.ask("hand", **hand)["winnings"].exact == ask("blackjack", "hand", **hand)["winnings"].exact


def test_the_rolls_of_a_loop_are_remembered():
    """Two cards are turned up, each forgotten by the rules at once; the third is one of the two that are left."""
    states = "state pile = bag(1..4)\nstate secret = draw from pile, hidden from both"
    step = "while count(pile) > 1:\n    card = draw from pile\n" + GUESS
    assert game(step, states).ask("ask")["value"].exact == Fraction(1, 2)


@pytest.mark.parametrize(
    ("step", "states", "more", "message"),
    [
        (
            "choose a in 1..2\nover = a == s and d6 == 6",
            "state s = d2, hidden from player",
            "",
            "go on for ever",
        ),
        (GUESS, "state secret = d2!, hidden from player", "", "exploding"),
        (
            GUESS,
            "state secret = d4, hidden from both",
            "h = g from when g.over\nshow x = ever h.over",
            "from when",
        ),
        ("won = d6, hidden from player", "", "", "the player sees the state `won`"),
        ("choose a in 1..2, hidden from player", "", "", "whoever makes a choice knows it"),
        ("at the same time:\n    choose a in 1..2", "", "", "a choice by each player"),
        (GUESS, "state a = d4, secret = d4, hidden from player", "", "not clear what this hides"),
        ("reveal nothing", "", "", "unknown name"),
    ],
)
def test_the_rest_is_refused(step, states, more, message):
    with pytest.raises(odds.RulebookError, match=message):
        game(step, states, more=more).ask("ask")


def test_a_game_that_cannot_be_solved_does_not_verify_clean():
    book = game("choose a in 1..2\nover = a == s and d6 == 6", "state s = d2, hidden from player")
    (finding,) = [finding for finding in verify.check(book).findings if finding.check == "unknown"]
    assert "can go on for ever" in finding.message


def test_the_new_words_take_no_name():
    book = book_from("""
        outcomes ends = draw | both
        process hidden(player):
            given = 1
            state reveal = 2, that = 3, result = draw "Result"
            total opponent, hidden
            each time:
                to = reveal x 2
                at = reveal + to
                same = at
                reveal = same
                hidden += that + given + player
            until reveal > 2
        question ask:
            run = hidden(5)
            show it = mean(run.hidden + run.reveal at end)
    """)
    assert book.ask("ask")["it"].exact == 15


def test_a_story_follows_the_mix_and_the_condition():
    morra = odds.load(EXAMPLES / "morra.md")
    stories = [morra.play("throw", seed=seed, only="winnings") for seed in range(12)]
    assert {story.results["winnings"].value for story in stories} == {-2, 3, -4}
    known = game(GUESS, "state secret = d4, hidden from player\ngiven that secret == 3")
    for seed in range(5):
        rolls = [
            event.value for event in known.play("ask", seed=seed).events if event.kind in ("roll", "choice")
        ]
        assert rolls == [3, 3]


def test_the_command_names_a_fault_in_where_you_stand():
    for typed, said in (("stok=3", "did you mean"), ("16", "takes a state and its value")):
        ran = run_odds("plan", "--at", typed)
        assert ran.status == 2 and said in ran.err
