"""`--plot FILE`. matplotlib is imported only once there is something to draw."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import odds
from cli.present.answers import AnswerView
from cli.present.rolls import Rolled
from cli.present.sweeps import SweepView

_EXTENSIONS = (".svg", ".png")


def check_plot_path(path: Path) -> None:
    """Refuse a file that cannot be drawn to, before any long work."""
    if path.suffix.lower() not in _EXTENSIONS:
        raise odds.InputError(f"cannot draw to {path}: a plot's name must end in .svg or .png")
    try:
        missing = not path.parent.is_dir()
    except OSError as error:
        raise odds.InputError(f"cannot write {path}: {error.strerror}") from None
    if missing:
        raise odds.InputError(f"cannot write {path}: there is no folder {path.parent}")


def write_plot(path: Path, view: AnswerView | SweepView) -> None:
    check_plot_path(path)
    from cli.plots import answers, sheet, sweeps

    panels = sweeps.panels(view) if isinstance(view, SweepView) else answers.panels(view)
    if not panels:
        raise odds.InputError(
            "there is nothing to draw: no result here is a chance or a figure that varies",
            help="give an input a range, such as 1..8, to draw how a figure changes with it",
        )
    about = view.context
    caption = ". ".join(filter(None, (about.inputs, f"Readings: {about.readings}" if about.readings else "")))
    sheet.write(path, about.title, caption, panels)


def write_roll_plot(path: Path, rolls: Sequence[Rolled]) -> None:
    """One dice expression as bars, or several as lines on the same axes."""
    check_plot_path(path)
    from cli.plots import answers, sheet

    sheet.write(path, " against ".join(roll.expression for roll in rolls), "", answers.roll_panels(rolls))
