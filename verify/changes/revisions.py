"""A rulebook as it was at a git revision. Nothing is checked out."""

from __future__ import annotations

import io
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import odds
from odds.files import decoded, enforce_whole, is_read
from odds.language.loader import build_model
from odds.language.markdown import read_markdown

_HELP = "name two files or folders, or a revision and then the rulebook: odds diff HEAD rules/"
_DEEPEN = "fetch it with `git fetch --unshallow`; in a GitHub workflow, check out with `fetch-depth: 0`"
_REVISION = re.compile(r"(?:\{[^}]*\}|[^:])*")
_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_LINK = b"120000"


class _Stored(NamedTuple):
    within: PurePosixPath
    """Its path in the rulebook."""
    size: int
    home: Path
    """A folder of the repository that holds it."""
    spec: bytes


def split(version: str) -> tuple[str, str | None]:
    """`REVISION:PATH` as its two parts. A colon in braces, as in `HEAD@{10:00}`, belongs to the revision."""
    revision = found[0] if (found := _REVISION.match(version)) else ""
    return revision, None if revision == version else version[len(revision) + 1 :]


def at_revision(revision: str, path: Path, limits: odds.Limits) -> odds.Rulebook:
    """`path` is where the rulebook is, or would be, in the working tree."""
    real = path.resolve()
    home = next(folder for folder in (real, *real.parents) if folder.is_dir())
    inside = PurePosixPath(real.relative_to(home))
    tree = _tree(home, revision, f"`{revision[:80]}` is not a file, a folder or a git revision")
    files = sorted(_listed(home, tree, inside, PurePosixPath()))
    enforce_whole(limits, sum(file.size for file in files), f"the files of {path} at {revision} have")
    contents = dict(_contents(files))
    documents = []
    for file in files:
        shown = f"{revision}:{(path / file.within).as_posix()}"
        if (content := contents[file]) is None:
            raise odds.InputError(f"cannot read {shown}: it is a link that leads nowhere")
        documents.append(read_markdown(decoded(content, shown), shown, limits))
    if not any(document.blocks for document in documents):
        raise odds.InputError(
            f"there is no rulebook at {path} in {revision}",
            help=f"if it had another name then, give that: odds diff {revision}:OLD-PATH {path}",
        )
    title = real.stem if inside.parts and not any(file.within.parts for file in files) else real.name
    return odds.Rulebook(build_model(title, documents, limits), limits)


def _tree(home: Path, revision: str, failure: str) -> str:
    asked = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")
    try:
        return _git(home, failure, *asked).decode().strip()
    except odds.InputError:
        if _git(home, failure, "rev-parse", "--is-shallow-repository").strip() != b"true":
            raise
    raise odds.InputError(f"{failure}: this is a shallow clone, and its history is missing", help=_DEEPEN)


def _listed(home: Path, tree: str, inside: PurePosixPath, under: PurePosixPath) -> Iterator[_Stored]:
    """The chapters in a tree, and in each of its submodules that is checked out."""
    listing = _git(home, f"cannot list {home}", "ls-tree", "-r", "-z", "--long", tree, "--", str(inside))
    for entry in filter(None, listing.split(b"\0")):
        about, _, name = entry.partition(b"\t")
        mode, kind, digest, size = about.split()
        if not (place := PurePosixPath(os.fsdecode(name))).is_relative_to(inside):
            continue
        within = under / place.relative_to(inside)
        if kind == b"commit" and is_read([*within.parts, "chapter.md"]):
            if os.path.exists(home / place / ".git"):
                missing = f"the submodule {within} does not have commit {digest[:12].decode()}"
                own = _tree(home / place, digest.decode(), missing)
                yield from _listed(home / place, own, PurePosixPath(), within)
        elif kind == b"blob" and is_read(within.parts):
            if not size.isdigit():
                raise odds.InputError(f"cannot read {place}: this is a partial clone, and it was not fetched")
            if not (mode == _LINK and within.parts and _leaves(home, digest, within)):
                yield _Stored(within, int(size), home, b"%s:./%s\n" % (tree.encode(), name))


def _contents(files: list[_Stored]) -> Iterator[tuple[_Stored, bytes | None]]:
    for home in {file.home for file in files}:
        own = [file for file in files if file.home == home]
        asked = b"".join(file.spec for file in own)
        stream = io.BytesIO(
            _git(home, "cannot read", "cat-file", "--batch", "--follow-symlinks", given=asked)
        )
        for file in own:
            *_, kind, size = stream.readline().split()
            content = stream.read(int(size) + 1)[:-1] if size.isdigit() else b""
            yield file, content if kind == b"blob" else None


def _leaves(home: Path, digest: bytes, within: PurePosixPath) -> bool:
    """Whether a link leads out of the rulebook's folder."""
    target = os.fsdecode(_git(home, "cannot read a link", "cat-file", "blob", digest.decode()))
    return os.path.normpath(within.parent / target).startswith(("..", "/"))


def _git(folder: Path, failure: str, *arguments: str, given: bytes = b"") -> bytes:
    """Git finds the repository from the folder. It may not fetch or watch files: a checkout names the programs."""
    command = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=", "-C", str(folder), *arguments]
    env = {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS}
    env["GIT_ALLOW_PROTOCOL"] = ""
    try:
        ran = subprocess.run(command, input=given, capture_output=True, check=False, env=env)
    except (OSError, ValueError):
        raise odds.InputError(f"{failure} that can be read, since git did not start", help=_HELP) from None
    if ran.returncode:
        said = ran.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise odds.InputError(f"{failure} (git says: {said})" if said else failure, help=_HELP)
    return ran.stdout
