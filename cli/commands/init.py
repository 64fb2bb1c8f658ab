"""`odds init`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

import odds
from odds.errors import printable


@click.command("init")
@click.argument("path", required=False, type=click.Path(readable=False, path_type=Path))
@click.option("--character", is_flag=True, help="Write a character sheet for the rulebooks in use instead.")
@click.pass_context
def command(ctx: click.Context, path: Path | None, character: bool) -> None:
    """Write a small rulebook, or a character sheet, to start from. An existing file is never overwritten."""
    if character:
        books = ctx.obj.books()
        file = _file(path, "character.toml", ".toml")
        name = _create(file, odds.starter_sheet(*books), "--character my-character.toml")
        book = f" --book {shlex.quote(printable(ctx.obj.book))}" if ctx.obj.book else ""
        question = next((name for book in books for name in book.questions), "QUESTION")
        click.echo(f"Wrote {name}. Fill it in, and then:\n  odds{book} {question} --character {name}")
    else:
        starter = Path(__file__).with_name("starter.md").read_text(encoding="utf-8")
        name = _create(_file(path, "rulebook.md", ".md", ".markdown"), starter, "my-game.md")
        steps = (f"--book {name} pick --skill 2", f"verify {name}", f"--book {name} serve")
        click.echo(f"Wrote {name}. Next:" + "".join(f"\n  odds {step}" for step in steps))


def _file(path: Path | None, usual: str, *suffixes: str) -> Path:
    """Any other path is a folder to put the file in."""
    if path is None:
        return Path(usual)
    return path if path.suffix.lower() in suffixes or path.is_file() else path / usual


def _create(file: Path, starter: str, another: str) -> str:
    """Gives the file's name as it is typed in a shell."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as created:
            created.write(starter)
    except FileExistsError as error:
        raise odds.InputError(
            f"{error.filename} already exists", help=f"name another file: odds init {another}"
        ) from None
    except OSError as error:
        raise odds.InputError(f"cannot write {file}: {error.strerror}") from None
    return shlex.quote(printable(file.as_posix()))
