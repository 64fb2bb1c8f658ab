"""Addresses as a static host has them. Links are relative, and spell out `index.html`, as some hosts need."""

from __future__ import annotations

import re

from cli.page.address import LICENCES, relinked

_PARTS = re.compile(r"/([^?#]*)(.*)", re.DOTALL)
_STATIC = "-/static/"


def relative(html: str, path: str, static: str = _STATIC) -> str:
    """The page at `path`, for a site in any subfolder. `static` is the folder of its scripts and styles."""
    root = "../" * len([part for part in path.split("/") if part]) or "./"

    def moved(link: str) -> str:
        parts = _PARTS.fullmatch(link)
        assert parts
        if parts[1].startswith(_STATIC):
            return root + static + parts[1].removeprefix(_STATIC)
        return root + file_of(parts[1]) + parts[2]

    return relinked(html, moved)


def file_of(path: str) -> str:
    """A page is a folder, and only the text of a licence is a file."""
    path = path.lstrip("/")
    return path if f"/{path}".startswith(f"{LICENCES}/") else f"{path}/index.html".lstrip("/")
