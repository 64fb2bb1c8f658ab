"""Telling a report that `odds verify` wrote from Markdown that someone wrote."""

from __future__ import annotations

import re
from pathlib import Path

_SUMMARY = r"(?:No (?:new )?findings|[\d,]+ [\w, ]{1,80}) in [\d,]+ files?(?:; [\w, ]{1,200})?\."
_OPENING = re.compile(
    rf"# Verification report\n\n{_SUMMARY}\n"
    r'|\{\s+"version": 1,\s+"findings": \['
    r'|\{\s+"\$schema": "[^"]*sarif'
    r'|<\?xml [^>]*>\s+<testsuites name="odds verify"'
    r"|<!DOCTYPE html>[\s\S]{0,600}<title>Verification report"
)
_CLOSING = re.compile(rf"(?:\A|\n){_SUMMARY}\n\Z")
_RULES = re.compile(r"^[ \t>]*(?:```|~~~).*odds", re.MULTILINE | re.IGNORECASE)


def is_report(path: Path) -> bool:
    """Whether the file holds a report, in any format, and no rules that were added to it since."""
    try:
        text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except (OSError, UnicodeDecodeError):
        return False
    return bool(_OPENING.match(text) or _CLOSING.search(text[-1000:])) and not _RULES.search(text)
