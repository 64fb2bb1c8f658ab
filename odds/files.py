"""Reading and writing users' files."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from odds.errors import InputError
from odds.limits import Limits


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
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def markdown_files(path: Path) -> list[Path]:
    """The file itself, or the Markdown files under a folder, in a fixed order.

    Hidden folders are passed over, and so are links that lead out of the folder: a stranger's
    rulebook must not be able to read other files.
    """
    if not path.is_dir():
        return [path]
    root = path.resolve()
    found = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        for name in names:
            file = Path(folder, name)
            if name.lower().endswith((".md", ".markdown")) and not name.startswith("."):
                found.append(file)
    return sorted(f for f in found if not f.is_symlink() or Path(os.path.realpath(f)).is_relative_to(root))
