"""`--play` and `--estimate`."""

from __future__ import annotations

from cli.present.playings import EstimatesView, StoryView
from cli.terminal import layout
from cli.terminal.frame import framed
from cli.terminal.layout import WIDTH, bold, clipped, faint, wrapped


def story(view: StoryView) -> str:
    body: list[str] = []
    for chapter in view.chapters:
        for text, depth, stressed in chapter:
            lines = wrapped(text, WIDTH - 2 * depth, hang=2)
            body += ["  " * depth + (bold(line) if stressed else line) for line in lines]
        body.append("")
    if view.results:
        body.append(bold("In this playing"))
        body += [f"  {line}" for pair in view.results for line in wrapped(": ".join(pair), WIDTH - 2, hang=2)]
    return "\n".join(framed(view.context, body if view.results else body[:-1]))


def offer(option: str) -> str:
    return faint(f"For an estimate of what could not be worked out: add {option}")


def estimates(view: EstimatesView, more: str) -> str:
    body: list[str] = []
    for index, result in enumerate(view.results):
        if index and (result.figures or view.results[index - 1].figures):
            body.append("")
        first, *rest = wrapped(f"{result.title}: {result.summary}", hang=2)
        body += [bold(first[: len(result.title)]) + first[len(result.title) :], *rest]
        if result.figures:
            rows = ([clipped(label, 44), estimate, interval] for label, estimate, interval in result.figures)
            heading, *lines = layout.table([["", "Estimate", "95% interval"], *rows], left={0, 2})
            body += [faint(f"  {heading}"), *(f"  {line}" for line in lines)]
        body += [f"  {line}" for remark in result.remarks for line in wrapped(remark, WIDTH - 2)]
    return "\n".join(framed(view.context, body, more))
