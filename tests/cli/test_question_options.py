"""What every question takes: readings, explanations, sheets, plots, export, and machine output."""

import csv
import json
import sys
from fractions import Fraction
from pathlib import Path

import click
import pytest
from support import markdown, run_odds

import odds
from cli.main import run

QUESTIONS = [name for book in odds.bundled() for name in odds.load(book).questions]
PARTS = {
    "chance": {"exact", "approx"},
    "number": {"exact", "approx"},
    "distribution": {"outcomes"},
    "wait": {"unit", "chance", "mean", "median", "p90", "curve"},
    "fact": {"value", "text"},
    "plan": {"rows"},
    "chain": {"unit", "stages", "moves"},
    "none": {"why"},
}


def answer(*arguments):
    ran = run_odds(*arguments, "--json")
    assert (ran.status, ran.err) == (0, "")
    return json.loads(ran.out)


def lines_of(*arguments):
    ran = run_odds(*arguments)
    assert ran.status == 0, ran.err
    return [" ".join(line.split()) for line in ran.out.splitlines()]


def figures_in(node):
    if isinstance(node, dict) and "exact" in node:
        yield node
    elif isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from figures_in(part)


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_shape_of_json(question):
    data = answer(question)
    assert data["question"] == question
    assert (
        {"inputs", "readings", "results"}
        <= data.keys()
        <= {"question", "inputs", "readings", "results", "notes"}
    )
    for result in data["results"].values():
        assert PARTS[result["kind"]] <= result.keys()
        if result["kind"] == "distribution":
            listed = [*result["outcomes"], result.get("rest", {"exact": 0})]
            assert sum(Fraction(outcome["exact"]) for outcome in listed) == 1
        if result["kind"] == "wait":
            assert (result["mean"] is None) == (result["chance"]["exact"] != "1") == ("why" in result)
    for figure in figures_in(data["results"]):
        assert figure["approx"] == pytest.approx(float(Fraction(figure["exact"])))


def test_named_outcomes_are_lower_case_and_have_no_mean():
    outcome = answer("learn")["results"]["outcome"]
    assert [one["value"] for one in outcome["outcomes"]] == ["success", "partial", "failure"]
    assert "mean" not in outcome


def test_a_wait_cut_short_gives_its_horizon():
    wait = answer("study", "--int", 1, "--art", 0, "--limit", "horizon=100")["results"]["months"]
    assert (wait["mean"]["exact"], wait["median"], wait["p90"], wait["horizon"]) == ("102", 71, None, 100)


def test_one_answer_as_csv_has_a_row_for_each_figure():
    rows = list(csv.reader(run_odds("research", "--csv").out.splitlines()))
    assert rows[:2] == [["result", "part", "exact", "approx"], ["gain", "", "153/500", "0.306"]]
    assert ["source_level", "12", " 2/25", "0.08"] in rows and [
        "source_level",
        "mean",
        "61/20",
        "3.05",
    ] in rows


def test_other_readings_come_largest_change_first():
    others = answer("research", "--readings")["other_readings"]
    assert [(other["ruling"], other["reading"], other["change"]["exact"]) for other in others] == [
        ("extreme", "roll_96", "7/25"),
        ("crystal_multiplier", "example", "1/10"),  # a tenth of the chance moves to the lowest multiple
        ("half_crystals", "up", "29/334"),
        ("purify_hits_research", "yes", "0"),
    ]
    assert others[1]["results"] == answer("research", "--set", "crystal_multiplier=example")["results"]


def test_other_readings_start_from_those_in_force():
    assert "Mishap 5% → 33%" in lines_of("research", "--set", "extreme=roll_96", "--readings")


def test_a_reading_that_forbids_the_question_says_so():
    said = " ".join(lines_of("ritual", "--order", 5, "--set", "ritual_above_cap=allowed", "--readings"))
    assert "ritual_above_cap=forbidden" in said and "allows orders up to 3, not 5" in said


def test_a_question_with_no_rulings_says_so():
    assert "This question depends on no ruling." in lines_of("scribe", "--readings")


def test_an_explanation_points_at_the_rules_and_gives_the_odds_on_the_way():
    steps = {step["name"]: step for step in answer("research", "--explain")["explanation"]}
    assert "int 58, art 2, teaches 6, purify no → yes 78%" in steps["improves"]["uses"]
    assert "level 0, mishap yes (33%); level 1, mishap no (29%); " in steps["research_month"]["uses"][0]
    for name, step in steps.items():
        chapter = Path(odds.__file__).parent.parent / step["file"]
        assert chapter.read_text(encoding="utf-8").splitlines()[step["line"] - 1].startswith(f"rule {name}")


def test_one_sheet_serves_both_games_and_options_override_it(tmp_path):
    sheet = tmp_path / "wolfram.toml"
    sheet.write_text('Int = 70\nwil = 5\n[readings]\nextreme = "roll_96"\nhalf-crystals = "up"\n')
    data = answer("research", "--character", sheet)
    assert data.pop("provenance")
    assert data == answer("research", "--int", 70, "--set", "extreme=roll_96", "--set", "half_crystals=up")
    assert answer("episode", "--character", sheet)["inputs"]["wil"] == 5
    overridden = answer("research", "--character", sheet, "--int", 40, "--set", "extreme=by_30")
    assert overridden.pop("provenance")
    assert overridden == answer("research", "--int", 40, "--set", "half_crystals=up")


def test_a_reason_is_given_once():
    assert "Aberration never, for the same reason" in lines_of("corruption", "--energy", 3)


def test_one_step_is_singular():
    assert "Settled 1 set, for certain" in lines_of("ladder", "--target", 40)


def test_a_plans_rows_are_shared_and_never_clipped():
    assert {"2 to 3 any 1", "4 4, 6, 8, 10, 12, 14, 16 2", "5 2, 4 to 37 2"} <= set(
        lines_of("plan", "--to", 6, "--crystals", 40, "--only", "plan")
    )
    assert "…" not in run_odds("spell", "--only", "plan").out


@pytest.mark.parametrize("command", [["plan", "--limit", "work=1"], ["roll", "d1!"]])
def test_a_bad_plot_path_is_refused_before_any_work(command, tmp_path):
    ran = run_odds(*command, "--plot", tmp_path / "odds.gif")
    assert ran.status == 2 and "must end in .svg or .png" in ran.err


def test_the_stages_of_corruption_as_text():
    drawn = (
        "export",
        "corruption",
        "--stage",
        3,
        "--diagram",
        "stage",
        "--format",
        "text",
        "--only",
        "next_stage",
    )
    lines = lines_of(*drawn)
    assert lines[3] == "2 · Tainted out of reach: it starts further on, and never goes back" and lines[
        4
    ].startswith("▶ 3 · Defiled (now) ≈12.41 casts")
    assert lines[-2:] == [
        "6 · Aberration the end",
        "7 · Possessed out of reach: an Aberration cannot gather energy",
    ]
    assert lines_of(*drawn, "--set", "aberration=gathers")[-1] == "7 · Possessed the end"


def test_a_diagram_names_the_moves_that_skip_or_fall_back(tmp_path):
    rules = """
    process climbing:
        state rung = 1 "Rung"
        each try: rung = 1 if d6 == 1 else min(3, rung + d2)
        until rung == 3
    question climb:
        ladder = climbing()
        show tries = wait until ladder.ended"""
    (tmp_path / "climb.md").write_text(markdown(rules))
    drawn = lines_of("--book", tmp_path, "export", "climb", "--diagram", "rung", "--format", "text")
    # Rung 1 is left for 2 or 3 alike, in 6/5 tries; it is entered 1 / (1 - 1/12) times, and rung 2 half as often.
    assert [line.translate(dict.fromkeys(map(ord, "█▏▎▍▌▋▊▉"))).split() for line in drawn[2:]] == [
        line.split()
        for line in (
            "▶ 1 (now) ≈1.31 tries → 2 (50%), 3 (50%)",
            "2 ≈1.09 tries → 1 (≈16.67%), 3 (≈83.33%) 50% reach it",
            "3 the end",
        )
    ]
    dot = run_odds("--book", tmp_path, "export", "climb", "--diagram", "rung").out
    assert '"Rung 2" -> "Rung 1" [label="≈16.67%"];' in dot and '"Rung 1" -> "Rung 1";' in dot


def test_an_export_has_the_questions_own_odds():
    asked = ("export", "study", "--int", 40, "--art", 0, "--source", "tutor")
    assert {'s0 -> s1 [label="2/5"];', 's0 -> s0 [label="3/5"];'} <= set(lines_of(*asked))
    (step,) = (line for line in lines_of(*asked, "--format", "prism") if line.startswith("[] s=0 -> "))
    assert set(step.removeprefix("[] s=0 -> ").rstrip(";").split(" + ")) == {"2/5:(s'=1)", "3/5:(s'=0)"}


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("export study --format text", "add --diagram"),
        ("export study --format prism --diagram gained", "in DOT or as text"),
        ("export scribe", "has no graph"),
        ("research --set extrem=roll_96", "did you mean `extreme`?"),
        ("research --set extreme=often", "must be by_30"),
        ("research --only gian", "did you mean `gain`?"),
        ("research --int 0", "in 1..100"),
    ],
)
def test_misuse_gets_one_message(command, complaint):
    ran = run_odds(*command.split())
    assert (ran.status, ran.out) == (2, "") and complaint in ran.err and ran.err.count("error:") == 1


@pytest.mark.parametrize(
    ("terminal", "no_color", "styled"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_styles_are_only_for_a_terminal_that_wants_them(terminal, no_color, styled, monkeypatch, capsys):
    asked = ["research", "--crystals", "1..4"]
    plain = run_odds(*asked).out
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    assert run(asked) == 0
    printed = capsys.readouterr().out
    assert ("\x1b[" in printed) == styled and click.unstyle(printed) == plain


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_result_over_budget_fails_the_command_and_spares_the_others(form, tmp_path):
    (rules := tmp_path / "rules.md").write_text(
        "```odds\ninput n: 1..2 = 1\nquestion ask(n):\n    show small = d4 > n\n    show large = 500d6 > n\n```\n"
    )
    ran = run_odds("--book", rules, "ask", "--limit", "dice=100", *form)
    assert ran.status == 2 and "large" in ran.err
    assert "3/4" in ran.out or "75%" in ran.out
