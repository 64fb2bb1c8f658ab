"""`--plot FILE`. matplotlib is imported only once there is something to draw."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import odds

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


def write_plot(path: Path, question: odds.Question, found: odds.Answer | odds.Sweep) -> None:
    check_plot_path(path)
    from cli.plots import answers, sheet, sweeps

    if isinstance(found, odds.Sweep):
        panels, caption = sweeps.panels(question, found), sheet.caption(question, found.rows, found.swept)
    else:
        panels, caption = answers.panels(question, found), sheet.caption(question, [found])
    if not panels:
        raise odds.InputError(
            f"there is nothing to draw: no result of `{question.name}` here is a chance or a figure that varies",
            help="give an input a range, such as 1..8, to draw how a figure changes with it",
        )
    sheet.write(path, question.title, caption, panels)


def write_roll_plot(path: Path, rolls: Mapping[str, odds.Distribution]) -> None:
    """One dice expression as bars, or several as lines on the same axes."""
    check_plot_path(path)
    from cli.plots import answers, sheet

    sheet.write(path, " against ".join(rolls), "", answers.roll_panels(rolls))
