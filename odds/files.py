"""Reading and writing users' files. Every file goes through here, so that none that is read is overwritten."""

from __future__ import annotations

import math
import os
import stat
import sys
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path

from odds.errors import InputError, OverBudget
from odds.ignoring import Ignored
from odds.limits import Limits

_UNSEEN = {
    **dict.fromkeys(map(chr, (0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000)), " "),
    **dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", ""),
}
_USUAL_SIZE = Limits().file_size
_WHOLE_SHARE = 100
_ENTRY_SIZE = 100
_LEAST_FILE_SIZE = 1000
_MOST_ENTRIES_PAST_LIMIT = 200_000

_sources: ContextVar[dict[object, Path] | None] = ContextVar("sources", default=None)


def enforce_share(limits: Limits, amount: int, share: float, what: str, unit: str) -> None:
    """Refuse past a budget that follows the `file_size` limit. `what` starts the message."""
    if amount > (most := int(limits.file_size * share)):
        raise _too_large(limits, what, most, unit, math.ceil((amount + 1) / share))


def _too_large(limits: Limits, what: str, most: int, unit: str, needed: int) -> OverBudget:
    message = f"{what} more than {most:,} {unit}, which is what the `file_size` limit allows"
    return OverBudget(message, help=limits.advice("file_size", needed))


def tidied(text: str) -> str:
    """Text without the differences that nobody sees: line ends, odd spaces and the two forms of an accent."""
    text = unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
    for unseen, plain in () if text.isascii() else _UNSEEN.items():
        text = text.replace(unseen, plain)
    return text


def enforce_whole(limits: Limits, size: int, what: str) -> None:
    """Refuse a file or folder of too many bytes."""
    enforce_share(limits, size, _WHOLE_SHARE, what, "bytes")


def decoded(data: bytes, file: str) -> str:
    """NULs are valid UTF-8, but only another encoding, such as UTF-16, puts them in a text file."""
    try:
        if (at := data.find(b"\0")) < 0:
            return data.decode()
    except UnicodeDecodeError as error:
        at = error.start
    line = data.count(b"\n", 0, at) + 1
    raise InputError(f"{file}:{line}: this is not UTF-8 text", help="save the file as UTF-8")


def read_text(path: Path, limits: Limits, verbatim: bool = False) -> str:
    """A UTF-8 file's text. Unless `verbatim`, any byte order mark is dropped and line ends are made plain."""
    protect(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not an ordinary file")
        if limits.file_size < _USUAL_SIZE and status.st_size > limits.file_size:
            raise _too_large(limits, f"{path} has", limits.file_size, "bytes", status.st_size)
        enforce_whole(limits, status.st_size, f"{path} has")
        text = decoded(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not verbatim:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > limits.file_size:
        enforce_share(limits, max(map(len, text.split("\n"))), 1, f"a line of {path} has", "characters")
    return text


@contextmanager
def one_run() -> Iterator[None]:
    """Within this, `write_whole` refuses every file that `read_text` has been asked for."""
    token = _sources.set({})
    try:
        yield
    finally:
        _sources.reset(token)


def protect(path: Path) -> None:
    """Count a file among those that this run reads."""
    if (sources := _sources.get()) is not None:
        sources.update(dict.fromkeys(_identities(path), path))


def check_writable(path: Path, *, earlier_output: bool = False) -> None:
    """Refuse a file that this run has read, one that is read-only, and Markdown that is no `earlier_output`.

    Call it early to refuse before other work or other writing.
    """
    sources = _sources.get() or {}
    if source := next((sources[identity] for identity in _identities(path) if identity in sources), None):
        what = "it" if source == path else f"it is {source}, and that"
        raise InputError(
            f"cannot write {path}: {what} is read by this run",
            help="what is read and what is written must be different files; nothing was changed",
        )
    markdown = _is_markdown(path.name) or _is_markdown(os.path.realpath(path))
    if markdown and not earlier_output and os.path.isfile(path) and path.stat().st_size:
        raise InputError(
            f"cannot write {path}: it is a Markdown file, and not an earlier report",
            help="choose another name, or remove that file first; nothing was changed",
        )
    _refuse_read_only(path)


def _refuse_read_only(path: Path) -> None:
    """A rename would replace it regardless, and so would root."""
    if os.path.isfile(path) and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"cannot write {path}: it is read-only", help="nothing was changed")


def _identities(path: Path) -> Iterator[object]:
    """The path with its links followed; and the file's number, which hard links and other letter cases share."""
    yield os.path.realpath(path)
    with suppress(OSError):
        if (status := path.stat()).st_ino:
            yield status.st_dev, status.st_ino


def write_whole(path: Path, content: str | bytes, *, updating: bool = False) -> None:
    """Replace a file whole or not at all, keeping its permissions.

    `check_writable` must allow it, unless the command's purpose is `updating` that very file.
    """
    if not updating:
        check_writable(path)
    if os.path.exists(path) and not path.is_file():
        with _writing(path):  # a device or pipe, such as /dev/stdout, cannot be replaced
            path.write_bytes(_encoded(content))
    else:
        update_all({path: content})


def update_all(contents: Mapping[Path, str | bytes]) -> None:
    """Replace all of these files or none. Each is written beside its place before any is moved in."""
    with ExitStack() as drafts, ExitStack() as undo:
        staged = {path: drafts.enter_context(_draft(path, content)) for path, content in contents.items()}
        for path, draft in staged.items():
            with _writing(path):
                before = path.read_bytes() if len(staged) > 1 else None
                draft.replace(os.path.realpath(path))
            if before is not None:
                undo.callback(update_all, {path: before})
        undo.pop_all()


@contextmanager
def _draft(path: Path, content: str | bytes) -> Iterator[Path]:
    _refuse_read_only(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".odds.{os.urandom(8).hex()}.tmp")
    try:
        with _writing(path), draft.open("wb") as file:
            _copy_permissions(target, draft)
            file.write(_encoded(content))
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _copy_permissions(old: Path, new: Path) -> None:
    try:
        status = old.stat()
    except FileNotFoundError:
        return
    if hasattr(os, "chown"):
        for owner in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(new, *owner)
    new.chmod(stat.S_IMODE(status.st_mode))


def cache_folder() -> Path | None:
    """A folder of the user's own: never one in the checkout, nor where others can write, who could plant a pass."""
    folder = user_cache_path("arcane-odds", appauthor=False)
    with suppress(OSError):
        if folder.is_absolute():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = folder.stat()
            if sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o022):
                return folder
    return None


def markdown_files(
    path: Path, limits: Limits | None = None, closed: Callable[[OSError], None] | None = None
) -> list[Path]:
    """The file itself, or the Markdown files under a folder, in a fixed order.

    Hidden folders and those that git ignores are passed over, and so are links that lead out of the
    folder: a stranger's rulebook must not be able to read other files. `closed` is told of each folder
    that could not be looked into.
    """
    if not path.is_dir():
        return [path]
    limits = limits or Limits()
    found, size, past = [], 0, 0
    for file in _entries(path, closed):
        size += _ENTRY_SIZE
        if file:
            found.append(file)
            size += max(_LEAST_FILE_SIZE, file.stat().st_size)
        # Counting goes on past the limit, for advice that is enough; but a look through a whole disk must end.
        past += size > limits.file_size * _WHOLE_SHARE
        if past > _MOST_ENTRIES_PAST_LIMIT:
            break
    enforce_whole(limits, size, f"the files under {path} count for")
    return sorted(found)


def _is_open(name: str) -> bool:
    return not name.startswith(".") and name != "node_modules"


def is_read(parts: Sequence[str]) -> bool:
    """Whether a file counts, going by its path within a rulebook. With no parts, it is the rulebook."""
    return all(map(_is_open, parts)) and all(map(_is_markdown, parts[-1:]))


def _is_markdown(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown"))


def _entries(path: Path, closed: Callable[[OSError], None] | None) -> Iterator[Path | None]:
    """Each Markdown file to read, and None for every other entry that had to be looked at."""
    root, ignored = path.resolve(), Ignored(path)
    for folder, folders, names in os.walk(path, onerror=closed):
        here = Path(folder)
        folders[:] = [name for name in folders if _is_open(name) and not ignored.passed_over(here / name)]
        yield None
        for name in names:
            file = here / name
            wanted = (
                is_read([name])
                and os.path.isfile(file)
                and (not file.is_symlink() or file.resolve().is_relative_to(root))
                and not ignored.passed_over(file)
            )
            yield file if wanted else None
