"""What bare `odds` prints."""

from __future__ import annotations

import odds
from cli.terminal.layout import WIDTH, wrapped
from odds.errors import printable

_COMMANDS = {
    "roll": "The odds of any dice, such as 4d6kh3",
    "verify": "Check rulebooks, or any Markdown, for faults",
    "init": "Write a small rulebook to start from",
    "serve": "Open the questions as a local web page",
    "export": "Write a process's graph for Graphviz, PRISM or Storm",
    "completion": "Print a shell's completion script",
}


def contents(books: list[odds.Rulebook]) -> str:
    sections = [
        (book.title, {name: question.title for name, question in book.questions.items()}) for book in books
    ]
    sections.append(("For any game", _COMMANDS))
    width = min(24, max(len(name) for _, entries in sections for name in entries)) + 2
    lines = []
    for title, entries in sections:
        lines.append(printable(title))
        for name, about in entries.items():
            lines += [f"  {line}" for line in wrapped(f"{name:{width - 1}} {about}", WIDTH - 2, width)]
        lines += ["" if entries else "  (no questions yet)\n"]
    return "\n".join(
        [*lines, "For a question's inputs: odds QUESTION --help. For your own game: --book PATH."]
    )
