"""docs/games.md lists exactly what the bundled rulebooks declare."""

import re
from pathlib import Path

import odds
from odds.language.values import in_words

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "games.md").read_text(encoding="utf-8")
MODELS = [odds.load(name)._model for name in odds.bundled()]


def rows_under(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in row] for row in rows[2:]]


def quoted(cell):
    return re.search("`(.+?)`", cell)[1]


def test_every_question_is_under_its_game_with_its_chapter():
    for model in MODELS:
        listed = {quoted(command): links for _, command, links in rows_under(model.title)}
        assert listed.keys() == {f"odds {name}" for name in model.questions}
        for name, question in model.questions.items():
            assert Path(question.place.file).as_posix() in listed[f"odds {name}"]


def test_every_ruling_has_its_readings_and_every_setting_its_value():
    declared = [one for model in MODELS for one in model.settings.values()]
    listed = {
        quoted(name): re.findall("`(.+?)`", " ".join(cells)) for name, _, *cells in rows_under("Readings")
    }
    assert listed == {
        one.name: [*map(in_words, one.domain.options)] for one in declared if one.kind == "ruling"
    }
    assert all(f"`{one.name}`, which is {one.default}" in PAGE for one in declared if one.kind != "ruling")


def test_all_that_is_assumed_or_missing_is_listed_with_its_commands():
    for kind, heading in {"assumption": "Assumptions", "missing": "What the sources leave undefined"}.items():
        assert {quoted(name): commands.split(", ") for name, _, commands in rows_under(heading)} == {
            note.name: sorted(
                name for name, question in model.questions.items() if note in model.uses(question)
            )
            or ["verify"]
            for model in MODELS
            for note in model.missing.values()
            if note.kind == kind
        }


def test_every_link_leads_somewhere():
    assert [link for link in re.findall(r"\]\((.+?)\)", PAGE) if not (DOCS / link).exists()] == []
