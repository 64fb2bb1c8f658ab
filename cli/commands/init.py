"""`odds init`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

import odds
from odds.errors import printable


@click.command("init")
@click.argument("path", default="rulebook.md", type=click.Path(readable=False, path_type=Path))
def command(path: Path) -> None:
    """Write a small rulebook to start from. An existing file is never overwritten."""
    file = path if path.suffix.lower() in (".md", ".markdown") or path.is_file() else path / "rulebook.md"
    starter = Path(__file__).with_name("starter.md").read_text(encoding="utf-8")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as created:
            created.write(starter)
    except FileExistsError as error:
        raise odds.InputError(
            f"{error.filename} already exists", help="name another file: odds init my-game.md"
        ) from None
    except OSError as error:
        raise odds.InputError(f"cannot write {file}: {error.strerror}") from None
    name = shlex.quote(printable(file.as_posix()))
    click.echo(f"Wrote {name}. Next:\n  odds --book {name} pick --skill 2\n  odds verify {name}")
