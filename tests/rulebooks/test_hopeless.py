"""A project that is allowed but hopeless says "never", and points at the rule that makes it so."""

import json
import re
from pathlib import Path

import pytest
from support import run_odds

import odds

BUNDLED_FOLDER = Path(odds.__file__).with_name("rulebooks")


def cited_line(why, words):
    """The rulebook's line that is cited after these words."""
    file, line = re.search(rf"{re.escape(words)} \(([\w-]+\.md):(\d+)\)", why).groups()
    (chapter,) = BUNDLED_FOLDER.glob(f"*/{file}")
    return chapter.read_text(encoding="utf-8").splitlines()[int(line) - 1].strip()


@pytest.mark.parametrize(
    ("command", "result", "words", "rule"),
    [
        (
            "write --int 30 --art 4 --level 2 --purify",
            "months",
            "record the level is 0",
            "rule writing_target",
        ),
        ("study --int 58 --art 7 --source-level 8", "months", "gain the level is -2", "rule study_target"),
        ("study --art 3 --source-level 3", "months", "to teach a student of level 3", "hopeless if"),
        ("research --art 9 --crystals 3", "gain", "gain the level is -2", "rule study_target"),
        ("research --art 9 --crystals 1", "gain", "to teach a student of level 9", "hopeless if"),
        ("research --int 40 --crystals 5", "gain", "to teach a student of level 2", "hopeless if"),
        ("ladder --target 40", "success", "on a d20 is 33", "rule roll_needed"),
        ("plan --art 9 --to 10 --crystals 4", "reach", "is -2 at most", "rule study_target"),
        ("plan --art 2 --to 6 --crystals 3", "reach", "the crystals run out by Art 5", "until stock == 0"),
        ("spell --art-total 4 --complexity 7 --power 7", "months", "research is 1", "rule research_target"),
        ("learn --rea 3 --proficiency 18 --order 10", "mastered", "on a d20 is 21", "rule roll_needed"),
        ("mesmerology", "successes", "of the next order is 0", "rule has_spell_of"),
        ("corruption --energy 3", "next_stage", "is always Success", "rule spending"),
        ("corruption --stage 5", "possessed", "cannot gather energy", "until starving"),
    ],
)
def test_never_names_its_rule(command, result, words, rule):
    asked = (*command.split(), "--only", result)
    why = json.loads(run_odds(*asked, "--json").out)["results"][result]["why"]
    assert cited_line(why, words).startswith(rule)
    ran = run_odds(*asked)
    assert ran.status == 0 and f"never: {why}" in " ".join(ran.out.split())


def test_a_hopeless_spell_says_so_before_its_price():
    lines = run_odds("spell", "--art-total", 4, "--complexity", 7, "--power", 7).out.splitlines()
    assert lines[2].startswith("Finish the spell") and "never" in lines[2]
    assert not any(line.startswith("What to buy") for line in lines)


def test_a_hopeless_tome_has_no_pages():
    answer = odds.load("mages-in-black").ask("write", int=30, art=4, level=2, purify=True)
    assert (answer["mean_pages"].kind, answer["pages"].kind) == ("none", "none")
