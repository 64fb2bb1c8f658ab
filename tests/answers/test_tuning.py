"""Goals, levers and swept settings, against odds that can be counted on a d20."""

import csv
import json
from fractions import Fraction

import pytest
from support import book_from, markdown, run_odds

import odds

LOCK = """
    setting need: 5..25 = 15 "Need"
    setting unused: 1..3 = 1
    ruling ties = pass | fail "Ties"
    input skill: 0..10 = 3 "Skill"
    input picks: 1..7 = 1 "Picks"
    input hat: red | blue = red "Hat"

    rule opens(skill, picks):
        total = d20 + skill + 2 * (3 - abs(picks - 4))
        total >= need if ties == pass else total > need

    process tries(skill, picks):
        state done = no
        each attempt:
            done = opens(skill, picks)
        until done

    question pick(skill, picks, hat) "Does it open?":
        require picks < 7 because "a hand holds six picks"
        lock = tries(skill, picks)
        show noise = d6 + picks "Noise"
        show hit = opens(skill, picks) "Hit", higher is better
        show attempts = wait until lock.done "Attempts"
        show how = smooth if opens(skill, picks) else stuck "How"

    outcomes ways = smooth | stuck

    question flip:
        input p: chance = 1/2
        show twice = happens(p) and happens(p)
"""
BOOK = book_from(LOCK)


def hit(skill=3, picks=1, need=15):
    return Fraction(sum(die + skill + 2 * (3 - abs(picks - 4)) >= need for die in range(1, 21)), 20)


@pytest.fixture
def pick(tmp_path):
    (tmp_path / "lock.md").write_text(markdown(LOCK))
    return lambda *options: run_odds("--book", tmp_path, "pick", *options)


def words(ran):
    assert ran.status == 0, ran.err
    assert max(map(len, ran.out.splitlines())) <= 80
    return " ".join(ran.out.split())


@pytest.mark.parametrize(
    ("want", "test"),
    [
        ("hit>=60%", lambda p: p >= Fraction(3, 5)),
        ("HIT > 3/5", lambda p: p > Fraction(3, 5)),
        ("hit=0.6", lambda p: p == Fraction(3, 5)),
        ("≤ 40%", lambda p: p <= Fraction(2, 5)),
        ("attempts<2", lambda p: 1 / p < 2),
        ("attempts.p90<=3", lambda p: 1 - (1 - p) ** 3 >= Fraction(9, 10)),
        ("how.stuck<50%", lambda p: 1 - p < Fraction(1, 2)),
    ],
)
def test_a_search_finds_every_value_that_meets_its_goal(want, test):
    found = BOOK.seek("pick", "skill", want)
    assert found.values == [skill for skill in range(11) if test(hit(skill))]
    assert found.nearest.value == min(found.values, key=lambda skill: abs(skill - 3))
    assert found.complete and not found.undecided and found.closest is None


def test_more_need_not_be_better(pick):
    found = BOOK.seek("pick", "picks", "hit>=65%", picks=6)
    assert (found.values, found.nearest.value, found.nearest.exact) == ([3, 4, 5], 5, hit(picks=5))
    said = words(pick("--seek", "picks", "--want", "hit>=65%", "--picks", 7))
    assert "Nearest Picks 5: 65% All that do Picks 3 to 5 Now Picks 7: a hand holds six picks" in said


def test_a_goal_that_nothing_meets_shows_the_closest(pick):
    assert "No value of Picks meets it Closest Picks 4: 75%" in words(
        pick("--seek", "picks", "--want", "hit>90%")
    )
    data = json.loads(pick("--seek", "picks", "--want", "hit>90%", "--json").out)
    assert (data["values"], data["nearest"], data["closest"]["exact"]) == ([], None, "3/4")
    assert data["trials"][-1]["forbidden"] and data["inputs"]["picks"] == 4


def test_a_setting_is_sought_and_an_endless_wait_is_longer_than_any_number():
    assert BOOK.seek("pick", "need", "hit=60%").values == [12]
    assert BOOK.seek("pick", "need", "attempts>=20").values == [23, 24, 25]
    assert BOOK.seek("pick", "need", "attempts<=20").values == list(range(5, 24))
    assert BOOK.seek("pick", "set.need", "attempts>=100%").values == list(range(5, 24))


def test_a_narrowed_search_keeps_the_present_value_and_says_what_it_tried(pick):
    said = words(pick("--seek", "skill", "--skill", "6..10..2", "--want", "hit>=65%"))
    assert "All that do Skill 8 and 10 Now Skill 3: 45% Only 3 values were tried" in said
    assert BOOK.seek("flip", "p", "twice>=49%").nearest.value == Fraction(7, 10)


def test_a_value_over_budget_is_undecided_and_not_a_miss():
    book = book_from("question heap(n: 1..9): show top = (10 * n)d6 >= 60")
    found = book.seek("heap", "n", "top>=50%", limits=odds.Limits(dice=30))
    assert (found.values, found.undecided) == ([2, 3], [4, 5, 6, 7, 8, 9])


def test_a_bound_that_holds_the_target_decides_nothing():
    bound = odds.Trial(value=1, figure=odds.Bounds(Fraction(1, 2), Fraction(3, 5)))
    measure = odds.Measure("hit", "chance")
    verdicts = [odds.Goal(measure, ">=", Fraction(n, 20)).met_by(bound) for n in (10, 11, 12, 13)]
    assert verdicts == [True, None, None, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--seek skill --want hit", "has no comparison"),
        ("--seek skill --want hit>=lots", "`lots` stands where a number should"),
        ("--seek skill --want hit>=75", "from 0 to 100%"),
        ("--seek skill --want hti>=75%", "did you mean `hit`"),
        ("--seek skill --want noise>=75%", "not a chance"),
        ("--seek skill --want how>=75%", "how.smooth"),
        ("--seek skill --want how.smoth>=75%", "did you mean `smooth`"),
        ("--seek skil --want hit>=75%", "did you mean `skill`"),
        ("--seek skill --want hit>=75% --picks 1..2", "one value for picks"),
        ("--seek skill", "needs a goal"),
        ("--want hit>=75%", "goes with --seek"),
        ("--levers --skill 1..2", "cannot be used together"),
        ("--levers --only how", "`how` is not a chance"),
        ("--set unused=1..2", "does not depend on unused"),
        ("--set need=4..6", "in 5..25"),
    ],
)
def test_a_malformed_request_gets_one_message(pick, options, message):
    ran = pick(*options.split())
    assert (ran.status, ran.out) == (2, "") and message in ran.err


def test_levers_are_ranked_by_their_larger_step(pick):
    found = BOOK.levers("pick", picks=4)
    steps = {one.name: [step and step.exact for step in (one.down, one.up)] for one in found.levers}
    assert list(steps.items()) == [
        ("picks", [hit(picks=3), hit(picks=5)]),
        ("skill", [hit(2, 4), hit(4, 4)]),
        ("set.need", [hit(3, 4, 14), hit(3, 4, 16)]),
        ("hat", [None, hit(picks=4)]),
    ]
    said = words(pick("--levers", "--picks", 6))
    assert "Picks 6 5: 65% (+10) 7: forbidden" in said and "no difference in Hat" in said
    data = json.loads(pick("--levers", "--only", "noise", "--json").out)
    assert (data["leading"]["exact"], data["levers"][0]["up"]["exact"]) == ("9/2", "11/2")


def test_a_step_that_makes_a_wait_endless_comes_first():
    found = BOOK.levers("pick", only="attempts", readings={"need": 23})
    assert [one.name for one in found.levers][:2] == ["skill", "set.need"] and found.levers[0].down.endless


def test_a_setting_sweeps_alone_or_in_a_grid(pick):
    rows = json.loads(pick("--set", "need=14..16", "--json").out)
    assert [(row["readings"]["need"], row["results"]["hit"]["exact"], row["best"]) for row in rows] == [
        (need, str(hit(need=need)), need == 14) for need in (14, 15, 16)
    ]
    table = csv.DictReader(pick("--set", "need=14,16", "--skill", "1..2", "--csv").out.splitlines())
    assert [(row["set.need"], row["skill"], row["hit.exact"].strip()) for row in table] == [
        (str(need), str(skill), str(hit(skill, need=need))) for need in (14, 16) for skill in (1, 2)
    ]
    said = words(pick("--set", "need=14..16", "--skill", "1..2"))
    assert "Need 1 2 14 40% 45%* 15 35% 40%" in said and "need=" not in said


def test_a_reading_that_changes_an_open_ended_roll_but_not_its_mean_is_a_change():
    book = book_from("ruling crit = dice | total\nquestion ask: show it = 2d6! if crit is dice else 2 * d6!")
    assert book.other_readings("ask")[0].change > 0.4


def test_a_goal_may_be_about_a_negative_outcome_that_cannot_come_up_yet():
    book = book_from("""
        question hurt:
            input wounds: 0..6 = 0
            show left = d4 - wounds
    """)
    assert book.seek("hurt", "wounds", "left.-2>=25%").values == [3, 4, 5, 6]
