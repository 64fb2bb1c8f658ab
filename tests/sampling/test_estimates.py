"""Estimates against the exact engine: their intervals cover it about as often as they claim."""

import json
from pathlib import Path

import pytest
from support import book_from, markdown, run_odds

import odds

EXAMPLES = Path(__file__).parents[2] / "examples"
WALK = """
rule high:
    face = d6
    face given face > 2
process walk:
    state place = d2
    total coins
    each turn:
        place += 1 if happens(3/5) else -1
        coins += d3
    until place <= 0 or place >= 4
question looks:
    run = walk()
    later = run from when run.place == 3
    moved = later with {place: 1}
    show wins = chance(ever run.place == 4)
    show soon = ever run.place == 4 within 3
    show second = mean(run.place after 2)
    show coins = mean(run.coins at end)
    show long = wait until run.ended
    show rich = run.coins > 8 at end given ever run.place == 3
    show slow = mean(wait until run.ended given run.place == 0 at end)
    show resumed = mean(later.coins at end)
    show again = ever moved.place == 4
    show ratio = chance(ever run.place == 4) / chance(d6 > 2) + mean(d6)
    show kept = mean(high + 3d4xkh2 + 2d6!p + 4d6ro1min2cs>=5df=2)
    show sets = sets(pool(3d3))[1]
"""


def pairs(exact, found):
    """Each exact figure, with its interval."""
    if found.of == "chance":
        return [(exact.exact, found.chance)]
    if found.of == "number":
        return [(exact.exact, found.value)]
    if found.of == "wait":
        return [(exact.mean, found.mean), (exact.chance, found.chance)]
    return [(exact.probability(value), one) for value, one in found.outcomes.items()]


def test_intervals_cover_about_as_often_as_they_claim():
    book = book_from(WALK)
    exact, covered = book.ask("looks"), {}
    for seed in range(40):
        for name, found in book.estimate("looks", seed=seed, playings=80).results.items():
            (truth, interval), *_ = pairs(exact[name], found)
            covered.setdefault(name, []).append(interval.low <= truth <= interval.high)
    assert covered.keys() == exact.results.keys()
    assert all(sum(hits) >= 33 for hits in covered.values())
    every = [hit for hits in covered.values() for hit in hits]
    assert 0.92 < sum(every) / len(every) < 0.98


@pytest.mark.parametrize(
    ("file", "question", "inputs"),
    [
        ("pig.md", "pig", {}),
        ("pig-duel.md", "duel", {"goal": 8}),
        ("cards.md", "bridge", {}),
        ("symbol-dice.md", "check", {}),
        ("risk.md", "battle", {}),
    ],
)
def test_the_examples_agree_with_their_exact_answers(file, question, inputs):
    book = odds.load(EXAMPLES / file)
    exact, found = book.ask(question, **inputs), book.estimate(question, seed=1, playings=600, **inputs)
    estimated = {name: one for name, one in found.results.items() if one.kind == "estimate"}
    assert estimated.keys() == {name for name, one in exact.results.items() if one.kind != "plan"}
    for name, one in estimated.items():
        for truth, interval in pairs(exact[name], one):
            assert abs(truth - interval.estimate) <= interval.high - interval.low


DRIFT = """
process drift:
    state place = 0
    each turn: place += 1 if happens(2/3) else -1
question away:
    run = drift()
    show back = ever run.place == -1
    show time = mean(wait until run.place == -1)
    show far = highest ever run.place
    show two = 1 + 1
"""


def test_playings_cut_short_are_counted_and_widen_the_interval():
    found = book_from(DRIFT, odds.Limits(horizon=50, states=99)).estimate("away", seed=1, playings=300)
    back = found["back"]
    assert 120 < back.cut_short < 180
    assert back.chance.low < 0.5 < back.chance.high == 1
    assert "cut short" in found["time"].why
    assert found["far"].why.startswith("not estimated")
    assert found["two"].value == 2


def test_a_refusal_offers_it_and_no_figure_passes_for_exact(tmp_path):
    (path := tmp_path / "walk.md").write_text(markdown(WALK))
    ask = ("--book", path, "looks", "--only", "wins", "--only", "long", "--limit", "work=50")
    refused = run_odds(*ask)
    assert refused.status == 2
    assert "--estimate" in refused.err
    ask += ("--estimate", "--seed", 4, "--playings", 200)
    text, data = run_odds(*ask).out, run_odds(*ask, "--json").out
    assert text.count("estimate from 200 playings") == text.count("95% interval") == 2
    assert "exact" not in data
    assert data == run_odds(*ask, "--json").out
    assert json.loads(data)["results"]["wins"]["chance"].keys() == {"estimate", "low", "high"}
    assert run_odds(*ask, "--csv").out.startswith("result,figure,outcome,estimate,low,high,playings")


def test_best_play_past_the_budget_is_not_guessed():
    found = odds.load(EXAMPLES / "pig.md", limits=odds.Limits(states=5)).estimate("pig")
    assert "best play has to be worked out exactly" in found["points"].why


def test_a_rulebook_keeps_the_names_of_its_inputs(tmp_path):
    text = "input seed: 1..9 = 1\ninput estimate: 1..9 = 1\nquestion q(seed, estimate): show n = d6 + seed + estimate"
    found = book_from(text).estimate("q", seed=7, playings=50, **{"odds.seed": 3})
    assert (found.seed, found.asked.inputs["seed"]) == (3, 7)
    (path := tmp_path / "q.md").write_text(markdown(text))
    ran = run_odds(
        "--book", path, "q", "--seed", 7, "--odds.estimate", "--odds.seed", 3, "--playings", 50, "--json"
    )
    assert json.loads(ran.out) == found.to_json()


@pytest.mark.parametrize(
    "options",
    [
        "--seed 1",
        "--play --estimate",
        "--play --seed -1",
        "--estimate --playings 2",
        "--play --csv",
        "--play --int 1..3",
    ],
)
def test_options_that_do_not_go_together(options):
    ran = run_odds("research", *options.split())
    assert (ran.status, ran.out) == (2, "")


def test_a_sweep_is_estimated_row_by_row(tmp_path):
    text = """
    input skill: 0..3 = 1 "Skill"
    setting need: 4..6 = 5 "Need"
    question hit(skill):
        require skill < 3 because "nobody is that good"
        show hit = d6 + skill >= need"""
    book, options = book_from(text), {"seed": 2, "playings": 50}
    found = book.estimate_sweep("hit", skill="2..3", readings={"need": "4..5"}, **options)
    alone = book.estimate("hit", skill=2, readings={"need": 5}, **options)
    assert found.rows[2].to_json() == alone.to_json()
    assert found.rows[1].to_json()["refused"] == "nobody is that good"
    (path := tmp_path / "hit.md").write_text(markdown(text))
    ask = ("--book", path, "hit", "--skill", "2..3", "--set", "need=4..5", "--estimate", "--playings", 50)
    assert "Need 5, Skill 2: Chance" in run_odds(*ask).out
    assert run_odds(*ask, "--csv").out.splitlines()[-1].endswith("nobody is that good")


def test_a_chain_is_estimated_stage_by_stage():
    book = book_from(WALK + "question stages:\n    run = walk()\n    show way = chain of run.place")
    found = book.estimate("stages", seed=1, playings=400)["way"]
    for stage in book.ask("stages")["way"].stages:
        figures = [(stage.reached, found.outcomes[stage.value]), (stage.mean, found.stays.get(stage.value))]
        for truth, interval in figures:
            assert truth is interval or abs(truth - interval.estimate) <= interval.high - interval.low


def test_it_is_not_offered_where_it_would_be_refused_too():
    refused = run_odds("--book", EXAMPLES / "pig.md", "pig", "--limit", "states=5", "--exact")
    assert refused.status == 2 and "--estimate" not in refused.err


def test_an_extreme_that_is_quick_to_find_needs_no_playings():
    book = book_from(WALK + "question far:\n    run = walk()\n    show top = highest ever run.place")
    assert book.estimate("far")["top"].value == 4


def test_a_result_that_is_left_out_stays_out():
    book = book_from(
        "question q:\n    likely = chance(d6 > 1) < 1/4\n    if likely: show it = 1\n    show n = 2"
    )
    assert list(book.estimate("q", seed=1, playings=50).results) == ["n"]


@pytest.mark.parametrize(
    "rare",
    [
        "(1000000 if d(100000) == 1 else 0)",
        "(1000000 if d(100000) == 777 else 0)",
        "(-1000000 if happens(1 / 100000) else 0)",
        "1000000 * max(0, d(100000) - 99999)",
        "(10000000 if 4d20 == 80 else 0)",
    ],
)
def test_an_interval_allows_for_what_was_never_played(rare):
    book = book_from(f"question ask: show it = mean(d6 + {rare})")
    found = book.estimate("ask", seed=3, playings=500)["it"]
    assert found.value.estimate < 4 and found.unplayed
    assert found.value.low <= book.ask("ask")["it"].exact <= found.value.high


def test_a_wait_that_may_rarely_never_end_has_no_mean():
    book = book_from("""
        process climb:
            state height = 0
            state fallen = no
            each turn:
                if d(100000) == 5: fallen = yes
                else if d2 == 1: height += 1
            until fallen or height == 2
        question ask:
            run = climb
            show it = wait until run.height == 2
    """)
    found = book.estimate("ask", seed=3, playings=500)["it"]
    assert found.mean is None and "never happens" in found.why
