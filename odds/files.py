"""Reading and writing users' files."""

from __future__ import annotations

import os
import re
import stat
import threading
import unicodedata
from pathlib import Path

from odds.errors import InputError, OverBudget
from odds.limits import Limits

_ODD_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_FOLDER_SHARE = 10
_ENTRY_SIZE = 100
_LEAST_FILE_SIZE = 1000


def enforce_share(limits: Limits, amount: int, share: float, what: str, unit: str) -> None:
    """Refuse past a budget that follows the `file_size` limit. `what` starts the message."""
    if amount > (most := int(limits.file_size * share)):
        message = f"{what} more than {most:,} {unit}, which is what the `file_size` limit allows"
        raise OverBudget(
            message, help=f"to go on regardless, raise it: --limit file_size={limits.file_size * 10}"
        )


def tidied(text: str) -> str:
    """Text without the differences that nobody sees: line ends, odd spaces and the two forms of an accent."""
    text = unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
    return _INVISIBLE.sub("", _ODD_SPACES.sub(" ", text))


def read_text(path: Path, limits: Limits) -> str:
    """A UTF-8 file's text, with any byte order mark dropped and line ends made plain."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not an ordinary file")
        limits.enforce("file_size", status.st_size, f"{path} has")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text", help="save the file as UTF-8") from None


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace a file whole or not at all."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a device or pipe, such as /dev/stdout, cannot be replaced
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.{threading.get_ident()}.tmp")
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def markdown_files(path: Path, limits: Limits | None = None) -> list[Path]:
    """The file itself, or the Markdown files under a folder, in a fixed order.

    Hidden folders are passed over, and so are links that lead out of the folder: a stranger's
    rulebook must not be able to read other files.
    """
    if not path.is_dir():
        return [path]
    limits = limits or Limits()
    root, found, size = path.resolve(), [], 0
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        for name in ("", *names):
            size += _ENTRY_SIZE  # looking through a whole disk must end too
            if name.lower().endswith((".md", ".markdown")) and not name.startswith("."):
                file = Path(folder, name)
                if os.path.isfile(file) and (not file.is_symlink() or file.resolve().is_relative_to(root)):
                    found.append(file)
                    size += max(_LEAST_FILE_SIZE, min(file.stat().st_size, limits.file_size))
            enforce_share(limits, size, _FOLDER_SHARE, f"the files under {path} count for", "bytes")
    return sorted(found)
