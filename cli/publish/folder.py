"""Putting a site into its folder: over what an earlier `publish` wrote there, and over nothing else."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from odds import InputError
from odds.files import check_writable

_LIST = "-/published.json"
_KIND = "odds site"
_STAGING = ".odds-publishing-"
NOT_FOUND = "404.html"
"""An author's own page of this name is kept."""


def earlier_site(folder: Path) -> set[str]:
    """The files there that `publish` wrote. A folder that has files, but no such site, is refused."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder", help="name a new or empty folder")
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        listed = json.loads((folder / _LIST).read_bytes())
        if listed["kind"] == _KIND:
            # Only what is really inside the folder, whatever the list says.
            return {_LIST, *listed["files"]}.intersection(_files_in(folder))
    if other := next(_files_in(folder), None):
        raise InputError(
            f"{folder} holds files that `odds publish` did not write, such as {other}",
            help="name a new or empty folder; nothing was changed",
        )
    return set()


def _files_in(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(_STAGING))
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name).relative_to(folder).as_posix() for name in sorted([*files, *links]))


def write_site(folder: Path, site: Mapping[str, bytes]) -> None:
    """Every file is written aside, and only then renamed into place, in the order given.

    Pages name their scripts and engine by content, and the old ones go last. So each page works at every step.
    """
    old = earlier_site(folder)
    others = set(_files_in(folder)) - old
    site = {name: content for name, content in site.items() if name != NOT_FOUND or name not in others}
    for name in site:
        if taken := others.intersection([name, *(parent.as_posix() for parent in Path(name).parents)]):
            raise InputError(
                f"{folder / taken.pop()} is in the way, and `odds publish` did not write it",
                help="move it, or name another folder; nothing was changed",
            )
    stale = sorted(old - site.keys() - {_LIST})
    for name in (*site, *stale):
        check_writable(folder / name)
    # While files move, the list names both sites, so that however this ends all of them are known as ours.
    steps = [(_LIST, _listing(old | site.keys())), *site.items(), (_LIST, _listing(set(site)))]
    help = "nothing was changed"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for left in folder.glob(f"{_STAGING}*"):
            shutil.rmtree(left)
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=folder) as staging:
            staged = [(Path(staging, str(number)), name) for number, (name, _) in enumerate(steps)]
            for (file, _), (_, content) in zip(staged, steps, strict=True):
                file.write_bytes(content)
            help = "some pages may be new and some old; publish again"
            for file, name in staged[:-1]:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                file.replace(folder / name)
            for name in stale:
                (folder / name).unlink()
                with suppress(OSError):  # it is not empty
                    os.removedirs((folder / name).parent)
            staged[-1][0].replace(folder / _LIST)
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}", help=help) from None


def _listing(names: set[str]) -> bytes:
    return json.dumps({"kind": _KIND, "files": sorted(names)}, indent=1).encode()
