"""What best play does where the aim leaves it free. Its figures are tested against every plan in `tests/net`."""

import pytest
from support import book_from

import odds

DAWDLE, GAMBLE, SAME = "0", "d2", "d3 - 1"


def asked(options, *lines):
    """Each option gives the next place: 0 is the start, 1 the goal and 2 a loss."""
    return book_from(
        f"""
        process walk:
            state place = 0
            each turn:
                choose option in 1..{len(options)}
                place = [{", ".join(options)}][option]
            until place > 0
        question ask:
            run = walk()
    """.rstrip()
        + "".join(f"\n            {line}" for line in lines)
    ).ask("ask")


@pytest.mark.parametrize(
    ("options", "choice"), [([SAME, GAMBLE], 1), ([GAMBLE, SAME], 1), ([DAWDLE, SAME, GAMBLE], 2)]
)
def test_a_tie_goes_to_the_earliest_option_that_gets_anywhere(options, choice):
    answer = asked(options, "aim for greatest chance(ever run.place == 1)", "show plan = plan of run")
    assert [row.choice for row in answer["plan"].rows] == [choice]


@pytest.mark.parametrize(("options", "choice", "chance"), [([GAMBLE, DAWDLE], 2, 0), (["1", SAME], 2, 0.5)])
def test_the_longest_wait_is_the_one_least_likely_to_end(options, choice, chance):
    aim = "aim for greatest mean(wait until run.place == 1)"
    answer = asked(options, aim, "show plan = plan of run", "show life = wait until run.place == 1")
    assert [row.choice for row in answer["plan"].rows] == [choice]
    assert (answer["life"].chance, answer["life"].mean) == (chance, None)
    assert answer["life"].why.startswith("with best play, ")


def test_a_wait_that_must_end_is_drawn_out():
    aim = "aim for greatest mean(wait until run.ended)"
    assert asked([GAMBLE, SAME], aim, "show life = wait until run.ended")["life"].mean == 1.5


def test_no_plan_is_best_where_going_round_again_always_pays():
    book = book_from("""
        process farming:
            state done = no
            total gold
            each turn:
                choose move in farm | stop
                if move is farm: gold += 1
                else: done = yes
            until done
        question ask:
            run = farming()
            aim for greatest mean(run.gold at end)
            show plan = plan of run
    """)
    assert "no plan is best" in book.ask("ask")["plan"].why


def test_a_process_with_choices_needs_an_aim():
    with pytest.raises(odds.RulebookError, match="how it is played"):
        asked([DAWDLE, GAMBLE], "show reach = ever run.place == 1")
