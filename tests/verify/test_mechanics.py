"""Decks, pools, conditions, processes taken up midway and opponents, over ranges too wide to try every case."""

import pytest
from support import book_from

import odds
import verify

CARDS = """
outcomes suits = clubs | diamonds | hearts | spades
deck cards: rank in 2..14, suit in suits
"""


def report_on(text):
    """Without extents, which take most of the time."""
    return verify.check(book_from(text), explain=False)


def faults(text):
    return [(one.check, one.subject, dict(one.witness)) for one in report_on(text).findings]


def assert_proved(text, *checks):
    """By the solver, and not by trying every case."""
    report = report_on(text)
    assert not [one.message for one in report.findings]
    assert {one.check for one in report.proved if "cases tried" not in one.over} >= set(checks)


POKER = """
rule kind -> nothing | pair | two_pair | three | full_house | four:
    hand = draw 5 from cards
    shape = sets([card.rank for card in hand])
    cases:
        shape[1] == 4:                    four
        shape[1] == 3 and shape[2] == 2:  full_house
        shape[1] == 3 and shape[2] == 1:  three
        shape[1] == 2 and shape[2] == 2:  two_pair
        shape[1] == 2 and shape[2] == 1:  pair
        shape[1] == 1:                    nothing
"""


def test_every_hand_of_a_whole_pack_has_one_case():
    assert_proved(CARDS + POKER, "gap", "overlap", "out-of-range")


def test_a_hand_that_the_pack_cannot_give_is_unreachable():
    text = CARDS + POKER + "        shape[1] == 5:                    four\n"
    assert [one.detail for one in report_on(text).findings] == ["case shape[1] == 5"]


@pytest.mark.parametrize(("most", "expected"), [(37, []), (36, ["broken-claim"])])
def test_a_bridge_hand_holds_at_most_37_points(most, expected):
    rule = "rule points:\n    hand = draw 13 from cards\n    sum(max(0, card.rank - 10) for card in hand)\n"
    assert [check for check, *_ in faults(f"{CARDS}{rule}claim most: points <= {most}")] == expected


LANDS = """
outcomes kinds = land | other
question ask:
    input size: 7..200 = 10
    input lands: 0..200 = 4
    input hand: 0..200 = 7
    require lands <= size{more}
    pack = bag(lands of land, (size - lands) of other)
    held = draw hand from pack
    show drawn = count(card for card in held where card is land)
"""


def test_a_hand_larger_than_its_deck_is_a_fault():
    assert faults(LANDS.format(more="")) == [("out-of-range", "ask", {"size": 10, "lands": 4, "hand": 11})]
    assert_proved(LANDS.format(more=" and hand <= size"), "out-of-range")


DEALING = """
bag tiles: 4 of each rank in 1..5
input turns: 1..{most} = 2
process game(turns):
    state pack = tiles
    state turn = 0
    each round:
        hand = draw 3 from pack
        turn += 1
    until turn == turns
question ask(turns):
    play = game(turns)
    show rounds = wait until play.ended
"""


def test_a_process_that_deals_past_the_end_of_its_deck():
    assert faults(DEALING.format(most=9)) == [("out-of-range", "game", {"turns": 7})]
    assert_proved(DEALING.format(most=6), "out-of-range", "dead-end")


TURNING = """
bag tiles: 3 of each rank in 1..4
rule turned(wanted: 1..{most}):
    pack = tiles
    n = 0
    repeat:
        tile = draw from pack
        n += 1
    until tile >= wanted
    n
"""


def test_a_loop_that_draws_until_something_shows():
    assert faults(TURNING.format(most=5)) == [("out-of-range", "turned", {"wanted": 5})]
    assert faults(TURNING.format(most=4)) == []


def test_an_ace_always_turns_up_by_the_49th_card():
    rule = """
rule turned -> 1..49:
    pack = cards
    n = 0
    repeat:
        card = draw from pack
        n += 1
    until card.rank == 14
    n
"""
    assert_proved(CARDS + rule, "out-of-range", "dead-end")


def test_a_mixed_pool_of_any_size():
    rule = "rule best(a: 0..300, b: 0..300, c: 0..300) -> 0..{}: sum(highest(2, pool((a)d6, (b)d8, (c)d10)))"
    assert_proved(rule.format(20), "out-of-range")
    assert faults(rule.format(19)) == [("out-of-range", "best", {"a": 0, "b": 0, "c": 2})]


def test_symbol_dice_of_any_number():
    text = """
symbols win cancels lose
die boost: blank, win, 2 win
die setback: blank, lose
rule net(n: 0..400, m: 0..400): sum(face.win for face in pool(n of boost, m of setback))
claim bounded: for n in 0..400, m in 0..400: net(n, m) <= {} * n
"""
    assert_proved(text.format(2), "broken-claim")
    assert faults(text.format(1)) == [("broken-claim", "bounded", {"n": 1, "m": 0})]


def test_a_condition_guards_its_own_result_and_no_other():
    ask = "question ask:\n    n = d6 - 1\n    show share = 6 / n given n > 0\n"
    assert_proved(ask, "out-of-range")
    assert faults(ask + "    show again = 12 / n") == [("out-of-range", "ask", {})]


def test_a_result_with_no_value_hides_no_fault_in_another():
    text = """
rule high(n):
    x = d6
    x given x < n
question ask:
    input n: 1..6 = 3
    show first = high(n)
    show second = 1 / (n - 1)
"""
    assert faults(text) == [("out-of-range", "ask", {"n": 1})]


def test_a_blank_is_a_fault_only_once_it_is_used():
    table = "| Item | Reach |\n|-|-|\n| Axe | 1 |\n| Net | |\n\n```odds\ntable gear\n{}\n```"
    rule = "rule reach(item: gear, far: yes/no):\n    reach = gear[item].reach\n    reach if {} else 0"
    assert faults(table.format(rule.format("far and item is axe"))) == []
    assert faults(table.format(rule.format("far"))) == [("gap", "reach", {"item": "net", "far": True})]


def test_dice_in_a_named_row_are_rolled_at_each_read():
    table = "| Item | Harm |\n|-|-|\n| Axe | 1d6 |\n\n```odds\ntable gear\n{}\n```"
    claim = "rule swing:\n    row = gear[axe]\n    row.harm - row.harm\nclaim even: swing == 0"
    assert faults(table.format(claim)) == [("broken-claim", "even", {})]


CLIMB = """
input skill: 0..500 = 3
process climb(skill):
    state height: 0..10 = 0
    state grip = 1
    each turn:
        if d20 + skill >= 10: height = min(10, height + grip)
        grip = min(grip, 1)
    until height == 10
question ask(skill):
    wall = climb(skill)
    halfway = wall from when wall.height >= 5
    later = halfway with {{{change}}}
    show turns = wait until later.height == 10
"""


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("height: halfway.height - 5", []),
        ("height: halfway.height - 6", ["out-of-range"]),
        ("grip: 0", ["dead-end"]),
    ],
)
def test_a_process_is_checked_from_where_it_is_taken_up(change, expected):
    assert [check for check, *_ in faults(CLIMB.format(change=change))] == expected


DUEL = """
input goal: 1..100000 = 3
process tug(goal):
    state rope = 0
    each turn:
        choose pull in 1..2
        opponent chooses push in 0..{most}
        rope = max(0, rope + pull - push)
    until rope >= goal
    claim never_slips: rope >= previous(rope)
question ask(goal):
    game = tug(goal)
    aim for greatest chance(ever game.ended)
    show turns = wait until game.ended
"""


def test_a_claim_must_hold_whatever_the_opponent_does():
    assert_proved(DUEL.format(most=1), "broken-claim", "dead-end")
    assert faults(DUEL.format(most=2)) == [("broken-claim", "never_slips", {"goal": 3})]


def test_a_claim_is_checked_in_a_step_that_rolls_a_pool():
    text = """
process rolling:
    state dice = [1, 1]
    each turn:
        dice = pool(2d2)
    until dice[2] == 2
    claim low: dice[1] == 1
"""
    assert faults(text) == [("broken-claim", "low", {})]


def test_one_claim_of_a_process_may_rest_on_another():
    text = """
process leapfrog(goal: 10..100000):
    state behind = 0
    state ahead = 1
    state last = 0
    each turn:
        last = ahead - behind
        hop = d6
        behind += hop
        ahead += hop
    until ahead >= goal
    claim in_step: ahead == behind + 1
    claim one_apart: last == 1
"""
    assert_proved(text, "broken-claim")


@pytest.mark.parametrize(
    ("claim", "first"),
    [
        ("sum(x for x in 1..n) < 5000", 100),
        ("sum(a / 2 for a in 1..n) mod 1 == 0", 1),
        ("max(x for x in 1..n) < 150", 150),
        ("count(x for x in 1..n where x mod 7 == 0) < 20", 140),
        ("count(distinct([x mod 50 for x in 1..n])) < 50", 50),
        ("sets([x mod 10 for x in 1..n])[1] < 10", 91),
        ("sum(highest(3, [x for x in 1..n])) < 300", 101),
        ("170 not in [x for x in 1..n]", 170),
        ("[x for x in 1..n] != [x for x in 1..170]", 170),
        ("count(bag([x for x in 1..n], 5)) < 180", 179),
        ("count([a + b for a in 1..n, b in 1..2]) <= 300", 151),
    ],
)
def test_a_list_too_long_to_write_out_hides_no_fault(claim, first):
    assert faults(f"claim always:\n    for n in 1..900: {claim}") == [
        ("broken-claim", "always", {"n": first})
    ]


def test_a_draw_that_runs_short_after_another_is_blamed_itself():
    text = "deck pack: rank in 1..4\nrule deal:\n    mine = draw 3 from pack\n    yours = draw 2 from pack\n"
    report = report_on(text + "    sum(mine) > sum(yours)\n")
    (finding,) = report.findings
    assert finding.place.text == "draw 2 from pack"
    assert "draws 2 from `pack`, which has only 1 left" in finding.message
    assert [one.place.text for one in report.proved] == ["draw 3 from pack"]


def test_a_fault_in_one_result_lets_no_other_be_proved():
    text = """
input level: 0..3 = 1
process forging(level):
    state done = no
    each day: done = d6 + level >= 7
    until done
question ask(level):
    work = forging(level)
    show ratio = 6 / level
    show days = wait until work.ended
    show other = 1 / (2 * level)
"""
    report = report_on(text)
    assert report.findings and not report.proved


@pytest.mark.parametrize("argument", ["0", "d2 - 1"])
def test_a_line_with_no_value_proves_nothing_of_the_steps_after_it(argument):
    book = book_from(f"""
        bag pouch: rank in 1..3
        rule high(n): n given n > 1
        process trial:
            state left = pouch
            each turn:
                card = draw from left
                unread = high({argument})
        question ask:
            run = trial()
            show cards = count(run.left) after 5
    """)
    with pytest.raises(odds.RulebookError, match="nothing left"):
        book.ask("ask")
    report = verify.check(book)
    assert report.findings
    assert not report.proved
