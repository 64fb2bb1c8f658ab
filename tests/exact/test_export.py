"""Exported graphs, read back by a small parser here and by Storm when it is installed."""

import re
from fractions import Fraction

import pytest
from net.generator.books import random_walk
from net.reference.interpreter import Interpreter
from net.reference.values import certain, mapped
from support import book_from, run_odds

import odds


def expected_edges(model):
    run = certain(Interpreter(model).start(model.processes["trial"], (0,)))
    return {
        (node[0]["place"], to): chance
        for node, moves in run.playing.graph(run.start([])).items()
        for move in moves
        for to, chance in mapped(move, lambda onward: onward[0]["place"]).items()
    }


@pytest.mark.parametrize("seed", range(15))
def test_dot_and_prism_hold_every_edge_with_its_exact_chance(seed):
    book = book_from(random_walk(seed, False, "show turns = wait until {goal}"))
    expected, dot = expected_edges(book._model), book.export("ask", "dot")
    place = {node: int(n) for node, n in re.findall(r'(s\d+) \[label="Place (\d)"', dot)}
    edges = re.findall(r'(s\d+) -> (s\d+) \[label="(.+)"', dot)
    assert {(place[a], place[b]): Fraction(p) for a, b, p in edges} == expected
    commands = re.findall(r'// "Place (\d)"\n  \[\] s=(\d+) -> (.+);', book.export("ask", "prism"))
    place = {number: int(n) for n, number, _ in commands}
    assert expected == {
        (place[number], place[to]): Fraction(p.replace(".0", ""))
        for _, number, moves in commands
        for p, to in re.findall(r"([\d/.]+):\(s'=(\d+)\)", moves)
        if any(place[number] == source for source, _ in expected)
    }


@pytest.fixture(scope="module")
def storm(tmp_path_factory):
    stormpy = pytest.importorskip("stormpy", reason="stormpy (the `storm` extra) is not installed")
    file = tmp_path_factory.mktemp("storm") / "model.prism"

    def check(text, formula):
        file.write_text(text, encoding="utf-8")
        program = stormpy.parse_prism_program(str(file))
        (asked,) = stormpy.parse_properties(formula, program)
        model = stormpy.build_model[stormpy.Rational](program, asked)
        return Fraction(str(stormpy.model_checking(model, asked).get_value(model.initial_states[0])))

    return check


@pytest.mark.parametrize("seed", range(15))
def test_storm_finds_the_same_best_play(storm, seed):
    aim = "aim for least mean(wait until {goal})"
    book = book_from(random_walk(seed, True, aim, "show turns = wait until {goal}"))
    text, quickest = book.export("ask", "prism"), book.ask("ask")["turns"]
    assert storm(text, 'Pmax=? [F "goal"]') == quickest.chance
    assert quickest.mean is None or storm(text, 'Rmin=? [F "goal"]') == quickest.mean


def test_storm_agrees_on_the_bundled_processes(storm):
    sancturi, mages = odds.load("sancturi"), odds.load("mages-in-black")
    asked = {"stage": 3, "only": "aberration"}
    mean = sancturi.ask("corruption", **asked)["aberration"].mean
    assert storm(sancturi.export("corruption", "prism", **asked), 'R=? [F "goal"]') == mean
    asked = {"to": 4, "crystals": 6, "only": "reach"}
    reach = mages.ask("plan", **asked)["reach"].exact
    assert storm(mages.export("plan", "prism", **asked), 'Pmax=? [F "goal"]') == reach


def test_the_first_wait_is_exported_though_a_chance_comes_before_it(storm):
    book = odds.load("cli/commands/starter.md")
    assert storm(book.export("pick", "prism"), 'R=? [F "goal"]') == book.ask("pick")["minutes"].mean


def test_a_game_of_two_keeps_its_opponent(tmp_path):
    book = odds.load("examples/pig-duel.md")
    (file := tmp_path / "pig.prism").write_text(book.export("duel", "prism", goal=6), encoding="utf-8")
    stormpy = pytest.importorskip("stormpy", reason="stormpy (the `storm` extra) is not installed")
    program = stormpy.parse_prism_program(str(file))
    model = stormpy.build_model(program)
    # stormpy builds a game but does not solve one, so its states, players and chances are iterated here.
    moves = [
        [[(t.column, t.value) for t in action.transitions] for action in s.actions] for s in model.states
    ]
    values = [float("goal" in state.labels) for state in model.states]
    for _ in range(100):
        for state, actions in enumerate(moves):
            best = min if model.get_player_of_state(state) else max
            values[state] = best(sum(p * values[to] for to, p in action) for action in actions)
    assert values[model.initial_states[0]] == pytest.approx(book.ask("duel", goal=6)["first_wins"].exact)


def test_the_diagram_of_stages_only_goes_up():
    diagram = odds.load("sancturi").diagram("corruption", "stage")
    assert list(diagram) == [f"Stage {n}" for n in range(1, 7)]
    assert all(diagram[f"Stage {n}"] == [f"Stage {n}", f"Stage {n + 1}"] for n in range(1, 6))
    assert (
        '"Stage 5" -> "Stage 6" [label="100%"];' in run_odds("export", "corruption", "--diagram", "stage").out
    )


def test_a_quote_in_a_label_stays_inside_it():
    book = book_from(r"""
        process toss:
            state heads = no "Say \"heads\""
            each turn: heads = d2 == 1
        question ask:
            run = toss()
            show turns = wait until run.heads
    """)
    assert r'[label="Say \"heads\" no", shape=box]' in book.export("ask")


def test_export_writes_a_file_or_says_why_not(tmp_path):
    file = tmp_path / "study.prism"
    assert run_odds("export", "study", "--format", "prism", "--output", file).status == 0
    assert file.read_text(encoding="utf-8") == odds.load("mages-in-black").export("study", "prism")
    for arguments, words in [
        (["research"], "follows no process"),
        (["studdy"], "`study`"),
        (["study", "--diagram", "gaind"], "`gained`"),
        (["study", "--output", tmp_path / "nowhere" / "x.dot"], "x.dot"),
    ]:
        ran = run_odds("export", *arguments)
        assert (ran.status, ran.out) == (2, "")
        assert words in ran.err
