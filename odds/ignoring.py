"""Which files git ignores. Dulwich reads its rules and its index, since a checkout can make git run code."""

from __future__ import annotations

import codecs
import io
import os
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from odds.errors import InputError

if TYPE_CHECKING:
    from dulwich.ignore import Pattern

_ANY_CHAPTER = "\ufffd.md"
_LARGEST = 100_000


class Ignored:
    """What git ignores under a folder that the user named. A file that git tracks is never ignored."""

    def __init__(self, named: Path) -> None:
        self._named, self._root = named, named.resolve()
        self._checkout = cache(self._checkout_of)
        self._patterns = cache(self._patterns_in)
        self._hides_chapters = cache(self._hides_chapters_in)

    def __call__(self, path: Path) -> bool:
        """Whether git ignores this file or folder, for any reason but that it ignores the named folder."""
        return self._ignores(self._root / path.relative_to(self._named), path.is_dir(), self._root.anchor)

    def passed_over(self, path: Path) -> bool:
        """Whether it is ignored with all the chapters around it. One chapter kept out of git is still read."""
        is_folder = path.is_dir()
        return self._hides_chapters(path if is_folder else path.parent) and self._ignores(
            self._root / path.relative_to(self._named), is_folder, self._since
        )

    def _hides_chapters_in(self, folder: Path) -> bool:
        folder = self._root / folder.relative_to(self._named)
        return folder != self._root and self._ignores(folder / _ANY_CHAPTER, False, self._since)

    @cached_property
    def _since(self) -> Path | str:
        """Patterns above the named folder do not count if they ignore all of it."""
        is_ignored = self._matches(self._root / _ANY_CHAPTER, False, self._root.anchor)
        return self._root if is_ignored else self._root.anchor

    def _ignores(self, path: Path, is_folder: bool, since: Path | str) -> bool:
        folders = (folder for folder in path.parents if self._root in folder.parents)
        if self._matches(path, is_folder, since) or any(self._matches(up, True, since) for up in folders):
            return not self._checkout(path.parent).tracks(path)
        return False

    def _matches(self, path: Path, is_folder: bool, since: Path | str) -> bool:
        """The last pattern to match decides, of those in `since` and the folders below it."""
        for home, pattern in reversed(self._patterns(path.parent)):
            name = os.fsencode(path.relative_to(home).as_posix())
            if home.is_relative_to(since) and pattern.matches(name, is_folder):
                return pattern.is_exclude
        return False

    def _checkout_of(self, folder: Path) -> _Checkout:
        """A submodule is a checkout of its own. Outside any, the named folder stands in for one."""
        tops = (top for top in (folder, *folder.parents) if os.path.exists(top / ".git"))
        top = next(tops, self._root)
        return _Checkout(top) if top == folder else self._checkout(top)

    def _patterns_in(self, folder: Path) -> list[tuple[Path, Pattern]]:
        checkout = self._checkout(folder)
        above = [] if folder == checkout.top else self._patterns(folder.parent)
        files = [*(checkout.excludes if folder == checkout.top else ()), folder / ".gitignore"]
        return above + [(folder, pattern) for file in files for pattern in _read(file, checkout.folds_case)]


class _Checkout:
    def __init__(self, top: Path) -> None:
        self.top, self.folds_case, self.excludes, self._repo = top, False, list[Path](), None
        if not os.path.exists(top / ".git"):
            return
        from dulwich.errors import NotGitRepository
        from dulwich.ignore import default_user_ignore_filter_path
        from dulwich.repo import Repo

        try:
            self._repo = Repo(top)
            config = self._repo.get_config_stack()
            self.folds_case = config.get_boolean(b"core", b"ignorecase", False)
        except NotGitRepository:
            return
        except Exception as error:  # dulwich's errors share no class
            raise self._unreadable(error) from None
        own = os.path.expanduser(default_user_ignore_filter_path(config))
        self.excludes = [Path(os.path.realpath(top / own)), Path(self._repo.commondir(), "info", "exclude")]

    def tracks(self, path: Path) -> bool:
        """Whether the index has this file, or anything in this folder."""
        return os.fsencode(path.relative_to(self.top).as_posix()) in self._tracked

    @cached_property
    def _tracked(self) -> set[bytes]:
        try:
            names = list(self._repo.open_index()) if self._repo else []
        except Exception as error:
            raise self._unreadable(error) from None
        return {name.rsplit(b"/", up)[0] for name in names for up in range(name.count(b"/") + 1)}

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(
            f"cannot tell which files git ignores: {self.top / '.git'} cannot be read ({error})"
        )


def _read(file: Path, folds_case: bool) -> list[Pattern]:
    data, patterns = b"", []
    with suppress(OSError):
        if file.is_file() and not file.is_symlink():
            if file.stat().st_size > _LARGEST:
                raise InputError(f"{file} has more than {_LARGEST:,} bytes")
            data = file.read_bytes().removeprefix(codecs.BOM_UTF8)
    if data:
        from dulwich.ignore import Pattern, read_ignore_patterns
        from dulwich.wildmatch import MalformedPattern

        for line in read_ignore_patterns(io.BytesIO(data)):
            with suppress(MalformedPattern):  # git passes over it too
                patterns.append(Pattern(line, folds_case))
    return patterns
