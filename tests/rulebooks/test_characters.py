"""What follows from a named Art and from a character, and rules that bear on a figure only once applied."""

from fractions import Fraction

import pytest

import odds

MAGES, SANCTURI = odds.load("mages-in-black"), odds.load("sancturi")
WOLFRAM = """
int = 58
cool = 45
will_power = 52
college = "amber"
[arts]
flesh = 2
flame = 3
order = 1
purify = 2
attune = 1
[stock]
amber = 7
jade = 9
dark = 2
[domains]
fire = 6
air = 4
"""


@pytest.fixture
def saved(tmp_path):
    def save(text=WOLFRAM):
        (tmp_path / "w.toml").write_text(text, encoding="utf-8")
        return tmp_path / "w.toml"

    return save


@pytest.mark.parametrize("question", ["research", "study", "sources", "plan", "write"])
def test_naming_purify_brings_its_penalty(question):
    named, flagged = MAGES.ask(question, art_name="purify"), MAGES.ask(question, purify=True)
    assert named["penalty"].exact == 30
    assert flagged.to_json()["results"].items() <= named.to_json()["results"].items()
    assert flagged.to_json()["results"] != MAGES.ask(question).to_json()["results"]


def test_purify_lowers_the_ceiling():
    # One crystal and a roll of 1 at Int 11 teach at level 2, for a target of 11 - 10 + 10.
    tops = [MAGES.ask("ceiling", int=11, art_name=name)["highest_art"].exact for name in ("flesh", "purify")]
    assert tops[0] >= 2 and tops[1] == 1


def test_an_older_sheet_that_names_an_art(saved):
    sheet = saved('int = 58\nart = 2\nart_name = "purify"')
    assert MAGES.ask("research", character=sheet)["gain"].exact == Fraction(224, 1000)
    assert MAGES.ask("study", character=sheet)["gain"].exact == Fraction(28, 100)


@pytest.mark.parametrize("question", ["research", "plan", "cast"])
def test_the_wrong_colour_is_forbidden(question):
    with pytest.raises(odds.Refused, match=r"Amber crystals .* Flame"):
        MAGES.ask(question, art_name="flame", colour="amber", crystals=2)


def test_each_of_a_characters_arts_has_its_level_and_colour(saved):
    rows = MAGES.sweep("research", character=saved(), art_name="all", only="gain").rows
    assert {
        row.inputs["art_name"]: (row.inputs["art"], row.refused or row.inputs["colour"]) for row in rows
    } == {
        "flame": (3, "No crystals that would serve are to hand"),
        "flesh": (2, "jade"),
        "order": (1, "jade"),
        "purify": (2, "jade"),
        "attune": (1, "amber"),
    }
    assert (
        MAGES.inputs_for("plan", character=saved(), art_name="flesh", colour="amber").inputs["crystals"] == 7
    )
    with pytest.raises(odds.Refused, match="than the 9 to hand"):
        MAGES.ask("research", character=saved(), art_name="flesh", crystals=10)


@pytest.mark.parametrize("question", ["research", "study", "sources"])
def test_a_skill_gates_the_next_level(question, saved):
    with pytest.raises(odds.Refused, match="until Heal Wounds is learnt"):
        MAGES.ask(question, character=saved(WOLFRAM + "[skills]\nidentify_undead = true"), art_name="flesh")
    learnt = saved(WOLFRAM + "[skills]\nheal_wounds = true")
    assert (
        MAGES.ask(question, character=learnt, art_name="flesh", only="gates")["gates"].text == "Heal Wounds"
    )


def test_carrying_takes_the_stock_recovery_and_threshold_from_a_character(saved):
    assert MAGES.inputs_for("carry", character=saved()).inputs == {
        "crystals": 16,
        "dark": 2,
        "days": 8,
        "recovery": 52 // 20 + 2,
        "threshold": 21 + 1,
    }
    plain = saved("int = 58\ncool = 45\nwill_power = 52\norder_level = 1")
    assert MAGES.inputs_for("carry", character=plain).inputs["threshold"] == 21 + 1


def test_each_domain_has_its_proficiency(saved):
    rows = SANCTURI.sweep("learn", character=saved(), domain="all", only="mastered").rows
    assert [row["mastered"] for row in rows] == [
        SANCTURI.ask("learn", proficiency=n)["mastered"] for n in (4, 6)
    ]


def test_study_goes_on_to_a_goal():
    answer = MAGES.ask("study", int=58, art=0, source_level=4, to=4)
    targets = [58, *(58 - 10 * art + 10 * (4 - art) for art in (1, 2, 3))]
    assert answer["goal_months"].mean == 2 + sum(Fraction(100, target) for target in targets)
    assert (answer["goal_ep"].exact, answer["last_level"].exact) == (400, 4)
    beyond = MAGES.ask("study", int=20, source_level=8, to=8)  # the target at level 5 is 0
    assert (beyond["goal_months"].chance, beyond["last_level"].exact, beyond["goal_ep"].kind) == (
        0,
        5,
        "none",
    )


def test_the_three_sources_agree_with_their_own_questions():
    answer = MAGES.ask("sources", art=2, to=4, tome_level=5, tutor_level=6, crystals=2)
    for source, level in (("tome", 5), ("tutor", 6)):
        alone = MAGES.ask("study", art=2, to=4, source=source, source_level=level)
        assert answer[f"{source}_months"].mean == alone["goal_months"].mean
    gains = [MAGES.ask("research", art=art, crystals=2, only="gain")["gain"].exact for art in (2, 3)]
    assert answer["crystal_months"].mean == sum(1 / gain for gain in gains)
    for barred in ({"art": 0}, {"art_name": "flame", "colour": "amber"}, {"to_hand": 2}):
        assert MAGES.ask("sources", **barred)["crystal_months"].kind == "none"


def test_a_spell_needs_its_cost_held_and_takes_turns():
    dear, cheap = (SANCTURI.ask("caster", cost=cost, rank=3) for cost in (60, 24))
    assert (dear["castable"].value, dear["short_by"].exact, dear["turns"].exact) == (
        False,
        Fraction("32.4"),
        17,
    )
    assert (cheap["cost"].exact, cheap["castable"].value, cheap["turns"].exact) == (18, True, 6)
    assert SANCTURI.ask("caster", focus="wizardry")["castable"].kind == "none"
    assert SANCTURI.ask("caster", focus="wizardry", shard_holds=5)["castable"].value is False
    assert SANCTURI.ask("caster", spellcraft="enchanter", domain="fire")["castable"].value is False


@pytest.mark.parametrize(("reading", "cost"), [("adds", 20), ("pays", 6), ("pays_half", 16)])
def test_what_lathanos_channels(reading, cost):
    answer = SANCTURI.ask(
        "caster", language="lathanos", cost=24, last_spell=8, readings={"channelling": reading}
    )
    assert (answer["cost"].exact, "not_applied" in answer.results) == (cost, reading == "adds")


def test_sylvir_uses_the_better_domain():
    costs = [
        SANCTURI.ask("caster", language=one, cost=20, other_proficiency=9) for one in ("sylvir", "runik")
    ]
    assert [(one["cost"].exact, one["order_cap"].exact) for one in costs] == [(11, 5), (16, 3)]


@pytest.mark.parametrize(
    ("inputs", "counted"),
    [
        ({"language": "antusil"}, 18),
        ({"language": "salonas", "rubrics": 10}, 13),
        ({"language": "salonas"}, 20),
        ({"language": "acadian"}, 20),
    ],
)
def test_a_discount_is_applied_or_the_answer_says_why_not(inputs, counted):
    asked = {"tier": 10, "rank": 15, "complexity": 20, **inputs}
    assert "not_applied" in SANCTURI.ask("task", **asked).results
    answer = SANCTURI.ask("task", **asked, readings={"task_complexity": "discounted"})
    plain = SANCTURI.ask("task", **asked | {"complexity": counted})
    assert ("not_applied" in answer.results) == (counted == 20)
    assert [answer[name].items() for name in ("outcome", "minutes")] == [
        plain[name].items() for name in ("outcome", "minutes")
    ]


@pytest.mark.parametrize(
    ("inputs", "quickest"),
    [
        ({}, "The tutor"),
        ({"tome_level": 9, "tutor_level": 5}, "The tome"),
        ({"tome_level": 1, "tutor_level": 2}, "The crystals"),
        ({"tome_level": 1, "tutor_level": 2, "art": 0}, "None of them gets there"),
    ],
)
def test_sources_leads_with_the_quickest(inputs, quickest):
    answer = MAGES.ask("sources", **inputs)
    assert (answer.groups[0].results[0], answer["quickest"].text) == ("quickest", quickest)


def test_a_plan_counts_in_the_singular():
    plan = MAGES.ask("plan", crystals=1, to=3, only="plan")["plan"]
    assert plan.rows[0].text == "At Art 2 with 1 crystal, commit 1"
