"""One slip gives one finding, and ordinary sound rules give none."""

import pytest
from support import book_from

import odds
import verify

ACTION = """
rule action(dice: 1..4) -> critical | success | failure:
    rolled = pool((dice)d6)
    sixes = count(die for die in rolled where die == 6)
    cases:
        sixes >= 2: critical
        sixes < 2 and rolled[1] >= 4: success
        rolled[1] < 4: failure
claim more_dice:
    for dice in 1..3: chance(action(dice + 1) is failure) <= chance(action(dice) is failure)
"""
LEVELS = """
| XP | Level |
|---|---|
| 0-299 | 1 |
| 400-899 | 2 |
| 1000+ | 3 |

```odds
table levels
rule level(xp: 0..350): levels[xp].level
rule next_level(xp: 0..350): levels[xp + 1].level
rule late_level(xp: 500..2000): levels[xp].level
```
"""
WALK = """
input start: 1..6
process walking(start):
    state place = start
    each step: {step}
    until {end}
question walk(start):
    run = walking(start)
    show steps = wait until run.ended
"""


def findings(text, **options):
    return [(one.check, one.subject) for one in verify.check(book_from(text), **options).findings]


@pytest.mark.parametrize(
    ("slip", "check"), [(("sixes < 2 and ", ""), "overlap"), (("[1] < 4", "[1] < 3"), "gap")]
)
def test_a_case_that_is_wrong_spoils_neither_outcomes_nor_claims(slip, check):
    report = verify.check(book_from(ACTION.replace(*slip)))
    assert [(one.check, one.subject) for one in report.findings] == [(check, "action")]
    assert "more_dice" not in {proof.subject for proof in report.proved}


def test_each_hole_in_a_table_is_reported_once(tmp_path):
    (tmp_path / "levels.md").write_text(LEVELS, encoding="utf-8")
    found = verify.check_paths([tmp_path]).findings
    assert [dict(one.witness) for one in found] == [{"xp": 300}, {"xp": 900}]


def test_a_reading_that_is_asked_for_is_the_only_one_checked():
    text = "ruling ties = win | void\nrule duel:\n    cases:\n        ties is win: 1"
    assert ("gap", "duel") in findings(text)
    assert ("gap", "duel") not in findings(text, readings={"Ties": "win"})


def test_a_gap_under_another_reading_does_not_stand_for_one_under_the_usual():
    text = "ruling ties = win | void\nrule duel:\n    cases:\n        ties is {}: 1"
    other, usual = (verify.check(book_from(text.format(reading))).findings[0] for reading in ("win", "void"))
    assert (other.check, usual.check) == ("gap", "gap")
    assert other.fingerprint != usual.fingerprint


@pytest.mark.parametrize(
    ("step", "end", "witness"),
    [
        ("place -= d6 / 2", "place <= 0", None),
        ("place = place * 1.1", "place >= 100", None),
        ("place += dF", "place == 0", None),
        ("place = max(0, place - d6!)", "place == 0", None),
        ("place -= d2 / 2", "place == 0", {"start": 1}),
        ("place += start - d4", "place <= 0", {"start": 4}),
        ("place = max(0, 2 * place - d4)", "place == 0", {"start": 2}),
    ],
)
def test_a_state_without_a_range(step, end, witness):
    found = verify.check(book_from(WALK.format(step=step, end=end))).findings
    assert [(one.check, one.witness) for one in found] == ([("dead-end", witness)] if witness else [])


HAND = """
process turn:
    state hand = [2, 1]
    state best = 0
    each throw:
        hand = sorted([hand[1], d6])
        best = min(5, best + 1)
    claim never_worse: hand[{place}] >= previous(hand)[{place}] and best >= previous(best)
input luck: chance
question play(luck):
    run = turn()
    show top = run.hand after 2
    show luck
"""


def test_a_state_may_be_a_list_or_have_a_cap():
    assert findings(HAND.format(place=1)) == []
    assert findings(HAND.format(place=2)) == [("broken-claim", "never_worse")]


def test_a_claim_that_always_divides_by_zero_is_not_also_vacuous():
    report = verify.check(book_from("rule share(n): 6 / n\nclaim whole: share(0) >= 1"))
    assert [finding.check for finding in report.findings] == ["out-of-range"]


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ("rule hits(n: 0..3): count(5d6, 5, 6) + n", None),
        ("rule share(n: 0..3): 6 // n", "narrow the ranges of the inputs, or `require` this case away"),
        (
            "rule double(n: 0..3) -> 0..5: 2 * n",
            "cap it with min() or max(), `require` it away, or widen the range",
        ),
    ],
)
def test_only_a_declared_range_is_mended_by_a_cap(rule, advice):
    (finding,) = verify.check(book_from(rule)).findings
    assert (finding.check, finding.help) == ("out-of-range", advice)


def test_readings_are_no_further_apart_than_their_chances():
    """The mean damage falls from 1 to 0, but only one roll in ten is changed."""
    rules = """
ruling reach = long | short
question shot:
    roll = d10
    show damage = 10 if roll == 10 and reach is long else 0
    show hit = roll > (2 if reach is long else 5)
"""
    (finding,) = verify.check(book_from(rules)).findings
    assert "“Hit” is 80%" in finding.message


def test_an_outcome_behind_a_fault_elsewhere_is_not_called_unreachable():
    book = book_from("""
        input level: 0..2 = 1
        outcomes colours = red | green | blue
        rule shade(level) -> colours: red if level < 1 else green if level < 3 else blue
        process trial:
            state seen = no
            each turn:
                face = d3
                seen = {colour: shade(face), size: pool(2d3)[face + 2]}.colour is blue""")
    found = {(finding.check, finding.subject) for finding in verify.check(book).findings}
    assert ("out-of-range", "trial") in found and ("unreachable", "shade") not in found


@pytest.mark.parametrize(
    ("step", "ending", "ends"), [(0, "n == 1", False), (2, "n == 1", False), (0, "d6 == 6", True)]
)
def test_a_round_that_stays_in_an_inner_loop_has_not_left_the_outer(step, ending, ends):
    book = book_from(f"""
        rule nested:
            n = 0
            repeat:
                repeat:
                    face = d2
                until face == 1
                n = (n + {step}) mod 20
            until {ending}
            n""")
    errors = {finding.check for finding in verify.check(book).findings if finding.severity == "error"}
    assert errors == (set() if ends else {"dead-end"})


@pytest.mark.parametrize("counts", ["", "n += 1"])
@pytest.mark.parametrize(("wanted", "ends"), [(5, True), (6, False), (7, False)])
def test_a_roll_that_a_condition_leaves_out_has_not_left_a_loop(counts, wanted, ends):
    book = book_from(f"""
        rule low:
            face = d6
            face given face < 6
        rule spin:
            n = 0
            repeat:
                face = low
                {counts}
            until face == {wanted}
            face + n""")
    errors = {finding.check for finding in verify.check(book).findings if finding.severity == "error"}
    assert errors == (set() if ends else {"dead-end"})


def test_a_wait_in_a_question_that_is_always_forbidden_is_not_undecided():
    book = book_from("""
        input luck: chance
        process series(luck):
            require 1 > 2
            state won = no
            each game: won = happens(luck)
            until won
        question length(luck):
            match = series(luck)
            show games = wait until match.ended""")
    assert {finding.check for finding in verify.check(book).findings} == {"unreachable"}


def test_traces_go_on_where_a_longer_way_with_no_choice_replaces_a_shorter():
    book = book_from("""
        input top: 5..9 = 9
        process box(top):
            state tiles = bag(1..top)
            state stuck = no
            each throw:
                total = 2d6 if sum(tiles) <= 6 else d6
                ways = [way for way in selections(tiles) where sum(way) == total]
                if count(ways) == 0:
                    stuck = yes
                else:
                    choose way in ways
                    take way from tiles
            until stuck or count(tiles) == 0
        question shut(top):
            game = box(top)
            aim for greatest chance(ever count(game.tiles) == 0)
            show shut = ever count(game.tiles) == 0""")
    report = verify.check(book, limits=odds.Limits(work=3_000_000, solver=1))
    assert {finding.check for finding in report.findings} <= {"unknown"}


def test_a_fault_that_was_met_on_the_way_is_told_when_the_budget_is_spent():
    book = book_from("""
        input size: 3..7 = 5
        process play(size):
            state pile = bag([rank for rank in 1..10, copy in 1..4])
            state hand = draw size from pile
            state score = 0
            each turn:
                choose card in distinct(hand)
                take card from hand
                score += card
                fresh = draw from pile
                put fresh in hand
            until score >= 30
        question quick(size):
            game = play(size)
            show turns = wait until game.ended""")
    report = verify.check(book, limits=odds.Limits(work=1_000_000, solver=1), explain=False)
    assert any("depend on how it is played" in finding.message for finding in report.findings)


@pytest.mark.parametrize(("cap", "words"), [("min(20, {})", "probability 1"), ("{}", "always has a way out")])
def test_a_loop_that_can_drift_away_is_not_said_to_be_sure_to_end(cap, words):
    book = book_from(f"""
        rule drift:
            x = 1
            while x > 0: x = {cap.format("x + (1 if d6 > 1 else -1)")}
            x""")
    (proof,) = (proof for proof in verify.check(book).proved if proof.check == "dead-end")
    assert words in proof.message
