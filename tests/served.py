"""`odds serve` as a process of its own, and a small rulebook for it."""

import contextlib
import os
import re
import signal
import subprocess
import sys

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"

GAME = f"""\
# Darts {MARKUP}

{MARKUP} *Aim* well. ![a board](http://localhost/board.png) [Run](javascript:alert(3))

| Zone | Name {MARKUP} |
|-----:|------|
| 1    | Rim  |
| 2    | Ring |
| 3    | Bull |
| 4    | Wall |

```odds
table zones "The zones":
    zone: 1..4

input skill: 1..20 = 5 "Skill: {MARKUP}"
input darts: 1..5 = 1 "Darts"
ruling skill_ties = hit | miss "A roll equal to the skill":
    hit "{MARKUP}"
    miss "it misses"
setting wind: 0..5 = 0 "Wind"

rule hits(skill):
    d20 + wind <= (skill if skill_ties is hit else skill - 1)

question throw(skill, darts) "Will I hit? {MARKUP}":
    require darts < 5 because "a hand holds four darts"
    show hit = hits(skill - 2 * (darts - 1)) "Hit {MARKUP}", higher is better
    show score = d6 + darts "Score"

process walk(skill):
    state zone: 1..4 = 1 "Zone"
    each turn:
        zone = zone + 1 if hits(skill) else 1
    until zone == 3

question close_in(skill) "How long to the bull?":
    player = walk(skill)
    show bull = wait until player.zone == 3 "The bull"
```
"""

GRIND = """
rule grind(rounds):
    tally = 0
    for outer in 1..rounds:
        for inner in 1..rounds:
            tally = (tally * 3 + outer + inner) mod 1000003
    tally

question heavy "Far too much work":
    input rounds: 1..100000 = 1 "Rounds"
    show tally = grind(rounds) "Tally"
"""


@contextlib.contextmanager
def serving(*arguments, cwd=None):
    """Yields the process, with its address in `url`. With no npm to be found, it fetches no editor."""
    command = [sys.executable, "-P", "-m", "cli", "serve", "--port", "0", *map(str, arguments)]
    signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # a background job hands on its deafness to Ctrl-C
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env=os.environ | {"PATH": ""},
    ) as server:
        try:
            address = re.search(r"http://[^/]+", server.stdout.readline())
            assert address, server.stderr.read()
            server.url = address[0]
            yield server
        finally:
            server.terminate()
