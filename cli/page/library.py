"""The texts that come with the page: the manual, and its recipes and examples as drafts to start from."""

from __future__ import annotations

import re
from functools import cache
from importlib import resources

from cli.page.address import MANUAL
from odds.language.markdown import Document, read_markdown

_FIRST = ("writing", "cookbook", "dice", "language", "components", "checks", "page", "playing")
"""What the author of a draft most needs."""
_RULE = re.compile(r"^rule (\w+)", re.M)
_EXAMPLE = re.compile(r"^(?:example \w+:|   ) (?!.* rolling |.* = | )(.*) is \d[^a-z\n]*$", re.M)
_COOKBOOKS_OWN = re.compile(
    r"\[([^]]*)\]\((?!http)[^)]*\)|^```console\n.*?^```\n|^game .*?\n\n?", re.M | re.S
)
"""Its links, whose words stay; its commands; and its title."""


@cache
def documents() -> dict[str, Document]:
    """By their addresses. The two folders are links to the project's own, and real ones in a wheel."""
    found = {}
    for folder, address in ("docs", MANUAL), ("examples", f"{MANUAL}/examples"):
        files = resources.files("cli.page") / folder
        for file in sorted(files.iterdir() if files.is_dir() else (), key=lambda file: _rank(file.name)):
            if file.name.endswith(".md"):
                text = file.read_text(encoding="utf-8")
                found[f"{address}/{file.name.removesuffix('.md')}"] = read_markdown(
                    text, f"{folder}/{file.name}"
                )
    return found


def _rank(file: str) -> tuple[int, str]:
    return next((rank for rank, name in enumerate(_FIRST) if file == f"{name}.md"), len(_FIRST)), file


def starter() -> str:
    return (resources.files("cli.commands") / "starter.md").read_text(encoding="utf-8")


@cache
def starting_points() -> dict[str, dict[str, str]]:
    """In groups, the text of each by its title."""
    examples = [document for document in documents().values() if document.file.startswith("examples/")]
    cookbook = documents().get(f"{MANUAL}/cookbook")
    sections = re.split(r"^#(?=# )", "\n".join(cookbook.lines), flags=re.MULTILINE)[1:] if cookbook else []
    recipes = [_recipe(section, sections) for section in sections if "```odds" in section]
    return {
        "To begin with": {"The starter: Lockpicks": starter()},
        "Recipes": {text.partition("\n")[0].removeprefix("# "): text for text in recipes},
        "Whole games": {document.headings[0].text: "\n".join(document.lines) for document in examples},
    }


def _recipe(section: str, sections: list[str]) -> str:
    """With any recipe whose rules it calls. If it has no question it gets one, which shows what its examples check."""
    called = set(re.findall(r"(\w+)\(", section)) - set(_RULE.findall(section))
    text = _COOKBOOKS_OWN.sub(
        r"\1", "#".join([section, *(s for s in sections if called & set(_RULE.findall(s)))])
    )
    shows = [f'    show figure_{n} = {said} "{said}"\n' for n, said in enumerate(_EXAMPLE.findall(text), 1)]
    if shows and not re.search(r"^question ", text, re.MULTILINE):
        text = f'{text.rstrip()}\n\n```odds\nquestion try_it "What are the odds?":\n{"".join(shows)}```'
    return text.rstrip() + "\n"
