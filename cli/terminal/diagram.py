"""A ladder of stages, drawn in text."""

from __future__ import annotations

from cli.stages import Stage
from cli.terminal.layout import WIDTH, width_of, wrapped
from odds.errors import printable


def diagram(title: str, stages: list[Stage]) -> str:
    """An arrow joins a stage to the one below it; any other move is said in words."""
    width = max(width_of(stage.label) for stage in stages) + 2
    lines = [*wrapped(f"{title}: where it can go from here"), ""]
    for stage, below in zip(stages, [*(stage.key for stage in stages[1:]), None], strict=True):
        first, *rest = wrapped(_remark(title, stage, below), WIDTH - 2 - width) or [""]
        lines.append(f"  {printable(stage.label)}{' ' * (width - width_of(stage.label))}{first}".rstrip())
        lines += [" " * (2 + width) + line for line in rest]
        lines.append("  ↓" if below in stage.onward else "")
    return "\n".join(lines)


def _remark(title: str, stage: Stage, below: str | None) -> str:
    if not (stage.stays or stage.onward):
        return "the end" if stage.reached else "out of reach"
    jumps = ", ".join(key.removeprefix(f"{title} ") for key in stage.onward if key != below)
    return "  ".join(filter(None, ("↻ can stay" * stage.stays, f"→ {jumps}" * bool(jumps))))
