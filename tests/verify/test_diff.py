"""`odds diff`: what moved, why, and what became of the findings."""

import json
import subprocess
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import book_from, run_odds

import odds
import verify
from odds.answers.asking import Asker
from odds.language.changes import changed
from odds.language.loader import build_model
from odds.language.markdown import read_markdown

ROOT = Path(__file__).parent.parent.parent
GAME = """# Skirmish

| Weapon | Damage |
|--------|--------|
| Knife  | 1d4    |
| Axe    | 1d8    |

```odds
table weapons
input skill: 0..10 = 3 "Skill"
input weapon: weapons = knife "Weapon"
setting armour: 0..5 = 0
rule hits(skill): d20 + skill >= 13
rule harm(weapon): max(0, weapons[weapon].damage - armour)
rule grade(level):
    cases:
        level < 5: 1
        level >= 5: 2
question attack(skill, weapon):
    show hit = hits(skill) "Hit"
    show damage = harm(weapon) "Damage"
question rank(skill):
    show rank = grade(skill) "Rank"
question cap:
    show rank = grade(9) "Rank"
```
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))


def edited(*pairs, text=GAME):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def diff(*pairs, **options):
    return verify.diff(book_from(GAME), book_from(edited(*pairs)), **options)


def printed(*pairs, options=(), text=GAME):
    Path("old.md").write_text(text)
    Path("new.md").write_text(edited(*pairs, text=text))
    ran = run_odds("diff", "old.md", "new.md", *options)
    assert (ran.status, ran.err) == (0, "")
    return ran.out


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments], check=True)


def causes(found):
    return [(one.question, one.result, [cause.name for cause in one.causes]) for one in found.moved]


def test_each_figure_names_its_own_rule_largest_first():
    pairs = (">= 13", ">= 16", "| 1d4 ", "| 1d8 ")
    assert causes(diff(*pairs)) == [("attack", "damage", ["weapons"]), ("attack", "hit", ["hits"])]
    assert "Hit: 55% → 40%" in printed(*pairs)


def test_the_grid_finds_the_largest_move():
    (moved,) = (found := diff("d20 + skill", "d20 + skill * skill // 3")).moved

    def chance(bonus):
        return Fraction(sum(face + bonus >= 13 for face in range(1, 21)), 20)

    assert moved.usual is None
    assert moved.most.size == max(abs(chance(skill * skill // 3) - chance(skill)) for skill in range(11))
    assert [(grid.points, grid.complete) for grid in found.grids] == [(22, True)]


def test_only_what_depends_on_a_change_is_asked(monkeypatch):
    asked = set()

    class Noted(Asker):
        def answer(self, inputs, only=None):
            asked.update(product([self.question.name], only))
            return super().answer(inputs, only)

    monkeypatch.setattr("verify.changes.figures.Asker", Noted)
    diff(">= 13", ">= 16")
    assert asked == {("attack", "hit")}


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        (("0..5 = 0", "0..5 = 1"), [("attack", "damage", ["armour"])]),
        (("0..10 = 3", "0..10 = 4"), [("attack", "hit", ["skill"])]),
        (("= hits(skill)", "= hits(skill + 1)"), [("attack", "hit", ["attack"])]),
        (("1d8 ", "1d10"), [("attack", "damage", ["weapons"])]),
        (("d20 + skill >= 13", "skill + d20 > 12"), []),
        (("rank(skill):", "rank(skill):\n    require skill > 0"), [("rank", None, ["rank"])]),
    ],
)
def test_each_kind_of_change_is_traced(pairs, expected):
    assert causes(diff(*pairs)) == expected


def test_a_spread_that_keeps_its_mean_still_moved():
    assert "Damage (2): 25% → 50%" in printed("| 1d4 ", "| 1d2+1 ")


def test_endless_listings_with_no_outcome_in_common_moved():
    old, new = (book_from(f"question ask: show it = pool({count}d3!!)") for count in (1, 2))
    limits = odds.Limits(work=200_000, solver=10_000)
    assert [one.result for one in verify.diff(old, new, limits=limits).moved] == ["it"]


def changed_from(text, old, new):
    return verify.diff(book_from(text), book_from(text.replace(old, new)))


@pytest.mark.parametrize(
    ("text", "old", "new", "at", "size"),
    [
        (
            "ruling ties = a | b\nquestion q: show it = d20 >= (15 if ties is a else 16)",
            "16",
            "20",
            "ties=b",
            "1/5",
        ),
        ("setting b: 0..2 = 0\nquestion q: show it = d6 + b > 2", "+ b", "- b", "b=2", "2/3"),
        (
            "input might: 3..18 = 10\ninput armour: 0..9 = 1\nwork out armour = might // 4\n"
            "question q(armour): show it = d6 > armour",
            "// 4",
            "// 2",
            "a sheet with the defaults",
            "1/2",
        ),
    ],
)
def test_a_figure_that_moves_only_under_another_reading_or_on_a_sheet(text, old, new, at, size):
    (moved,) = changed_from(text, old, new).moved
    assert (moved.usual, moved.most.at, moved.most.size) == (None, at, Fraction(size)) and moved.causes


@pytest.mark.parametrize(
    ("text", "old", "new", "said"),
    [
        (
            "question q:\n    r = d6!\n    show it = r + (1 if r == 31 else -1 if r == 32 else 0)",
            "1 if",
            "0 if",
            "as far as",
        ),
        ("setting b = 0\nquestion q: show it = d6 + b > 2", "+ b", "- b", "other values of b"),
        (
            "input n: 1..9999 = 1\nquestion q(n): show it = d6 > (1 if n == 7778 else 2)",
            "7778",
            "7779",
            "cases sampled",
        ),
        ("rule idle: d6\nquestion q: show it = d4", "d6", "d8", "no question"),
    ],
)
def test_what_a_change_may_have_moved_unseen_is_listed(text, old, new, said):
    found = changed_from(text, old, new)
    assert not found.moved and any(said in remark.message for remark in found.uncompared)


def test_words_alone_move_nothing():
    assert printed("# Skirmish", "# Brawl\n\nNew words.", '"Hit"', '"Strike"  # a note') == "Nothing moved.\n"


@pytest.mark.parametrize(
    "path",
    [*ROOT.glob("examples/*.md"), *ROOT.glob("odds/rulebooks/*/"), *ROOT.glob("tests/language/good/*.md")],
)
def test_moving_rules_down_the_page_changes_none(path):
    from odds.language.changes import changed

    book = odds.load(path)
    moved = [read_markdown("Words.\n\n" + "\n".join(one.lines), one.file) for one in book.documents]
    assert not changed(book._model, build_model("other", moved, odds.Limits()))


def test_what_is_added_and_removed():
    found = diff("question cap:", "question top:", "question rank(skill)", "question rank(skill, weapon)")
    said = {(one.how, one.kind, one.name) for one in found.changes}
    assert {
        ("added", "question", "top"),
        ("removed", "question", "cap"),
        ("added", "input", "weapon in rank"),
    } <= said
    assert not found.moved


def test_findings_are_new_and_then_mended():
    old, new = book_from(GAME), book_from(edited("level >= 5", "level > 5"))
    there, back = verify.diff(old, new), verify.diff(new, old)
    assert [(one.check, one.subject) for one in there.new_findings] == [("gap", "grade")] and not there.mended
    assert [(one.check, one.subject) for one in back.mended] == [("gap", "grade")] and not back.new_findings


def test_a_fault_that_another_question_already_had_is_not_new():
    faulty = edited("level >= 5", "level > 5")
    assert not verify.diff(
        book_from(faulty), book_from(edited("grade(9)", "grade(5)", text=faulty))
    ).new_findings


def test_a_character_is_compared_at_its_own_values():
    Path("ada.toml").write_text("skill = 7\n")
    assert "Hit: 75% → 60%" in printed(">= 13", ">= 16", options=("--character", "ada.toml"))
    out = printed("0..10 = 3", "0..6 = 3", options=("--character", "ada.toml"))
    assert "Not compared" in out and "does not suit the new version" in " ".join(out.split())


def test_work_past_the_budget_is_listed():
    found = diff("d20 + skill", "900d20 + skill", limits=odds.Limits(dice=100))
    assert not found.moved and any("`attack`, `hit`" in one.message for one in found.uncompared)
    out = printed("d20 + skill", "900d20 + skill", options=("--limit", "dice=100"))
    assert "No difference was found where it could be compared" in out


def test_json_has_exact_figures():
    (moved,) = json.loads(printed(">= 13", ">= 16", options=["--json"]))["moved"]
    assert [moved["usual"][side]["result"]["exact"] for side in ("before", "after")] == ["11/20", "2/5"]


def test_markdown_keeps_a_rulebooks_text_as_text():
    text = edited('"Hit"', '"<b>@all | [x](y)"')
    out = printed(">= 13", ">= 16", options=("--format", "markdown"), text=text)
    html = MarkdownIt().enable("table").render(out)
    assert "<td>&lt;b&gt;@all | [x](y)</td>\n<td>55% → 40%</td>" in html


def test_a_revision_is_compared_with_the_working_tree(monkeypatch):
    file = Path("rules/deep/é game.md")
    file.parent.mkdir(parents=True)
    file.write_bytes(b"\xef\xbb\xbf" + GAME.replace("\n", "\r\n").encode())
    Path("rules/.draft.md").write_text(GAME)
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "First")
    assert run_odds("diff", "HEAD").out == "Nothing moved.\n"
    file.write_text(edited(">= 13", ">= 16"))
    for arguments in (
        ["HEAD"],
        ["HEAD", "rules"],
        ["HEAD", file],
        ["HEAD:rules", file],
        ["HEAD", "--book", file],
    ):
        assert "Hit: 55% → 40%" in run_odds("diff", *arguments).out
    monkeypatch.chdir("rules")
    assert "Hit: 55% → 40%" in run_odds("diff", "HEAD").out
    Path("later.md").write_text("```odds\nrule one: 1\n```\n")
    for arguments, cause in (
        (["v9"], "`v9` is not a file"),
        (["HEAD", "later.md"], "no rulebook at later.md in HEAD"),
    ):
        ran = run_odds("diff", *arguments)
        assert ran.status == 2 and cause in ran.err and not ran.out


def test_a_revision_needs_a_repository():
    Path("game.md").write_text(GAME)
    ran = run_odds("diff", "HEAD", "game.md")
    assert ran.status == 2 and "not a git repository" in ran.err


def test_a_question_keeps_the_commands_name():
    Path("game.md").write_text(edited("question cap", "question diff"))
    assert "Rank" in run_odds("--book", "game.md", "diff").out
    assert run_odds("--book", "game.md", "odds.diff", "game.md").out == "Nothing moved.\n"


def test_a_long_comment_is_cut_short_and_says_so():
    shows = "".join(f'    show r{n} = d20 >= need "{"word " * 200}"\n' for n in range(80))
    out = printed(
        "need: 5",
        "need: 9",
        options=("--format", "markdown"),
        text=f"```odds\nrule need: 5\nquestion q:\n{shows}```\n",
    )
    assert len(out) < 65_536 and "80 results moved" in out and " more, which" in out


def test_a_title_cannot_command_a_ci_runner():
    assert "  : :error" in printed(">= 13", ">= 16", text=edited('"Hit"', '"::error"'))


def test_a_change_to_the_headings_of_a_chart_is_not_laid_on_its_readers():
    text = "| A | 1-2 | 3-6 |\n|-|-|-|\n| 1 | 5 | 6 |\n\n```odds\nchart odds\nrule read: odds[1, d6]\n```"
    old, new = (book_from(one)._model for one in (text, text.replace("1-2 | 3-6", "1-3 | 4-6")))
    assert changed(old, new) == [("table", "odds"), ("columns of table", "odds")]
