"""Sharing the work among processes changes nothing in a report."""

import subprocess
import sys
from pathlib import Path

# In a process of its own, since the test runner may have threads, and then nothing is forked.
COMPARISON = """
import os, sys, verify
forks = []
os.register_at_fork(before=lambda: forks.append(1))
alone, shared = (verify.check_paths(sys.argv[1:], processes=n) for n in (1, 2))
assert len(alone.findings) >= 3
assert alone == shared
assert forks or sys.platform != "linux"
forks.clear()
alone, shared = (verify.diff(*sys.argv[2:], processes=n) for n in (1, 2))
assert alone.new_findings and alone.mended
assert (alone.new_findings, alone.mended) == (shared.new_findings, shared.mended)
assert forks or sys.platform != "linux"
"""


def test_two_processes_give_the_report_of_one():
    books = [Path(__file__).parent / "bad" / f"{name}.md" for name in ("ambiguity", "gap-reading", "trap")]
    subprocess.run([sys.executable, "-c", COMPARISON, *books], check=True)
