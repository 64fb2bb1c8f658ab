"""Verifies each game as written, and again with its fault. Exits 1 if a sound game has a finding."""

from __future__ import annotations

import sys
import time
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import verify

GAMES = Path(__file__).parent


def verified(text: str) -> tuple[list[verify.Finding], float]:
    """The warnings and errors, and the CPU time taken."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "game.md")
        path.write_text(text, encoding="utf-8")
        start = time.process_time()
        report = verify.check_paths([path])
    assert not report.unreadable, report.unreadable
    return [finding for finding in report.findings if finding.severity != "note"], time.process_time() - start


def main() -> int:
    twins = tomllib.loads((GAMES / "faults.toml").read_text(encoding="utf-8"))
    named = alarms = 0
    print("| Game | Findings when sound | Fault | Named by | CPU s, sound | CPU s, faulty |")
    print("|---|---|---|---|---|---|")
    for game, twin in twins.items():
        text = (GAMES / f"{game}.md").read_text(encoding="utf-8")
        on_sound, sound_time = verified(text)
        for old, new in twin["edits"]:
            assert text.count(old) == 1, (game, old)
            text = text.replace(old, new)
        on_faulty, faulty_time = verified(text)
        checks = sorted(
            {finding.check for finding in on_faulty if finding.subject == twin["subject"]} - {"unknown"}
        )
        named, alarms = named + bool(checks), alarms + len(on_sound)
        verdict = ", ".join(checks) or "missed"
        print(
            f"| {game} | {len(on_sound)} | {twin['fault']} | {verdict} | {sound_time:.2f} | {faulty_time:.2f} |"
        )
    print(f"\nFaults named: {named} of {len(twins)}. Warnings and errors on the sound games: {alarms}.")
    return bool(alarms)


if __name__ == "__main__":
    sys.exit(main())
