"""Runs a command in fresh processes, and keeps the best time."""

from __future__ import annotations

import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path

ROOT = Path(__file__).parent.parent
UNIT = "-c", "import sympy"
MODULES = {"odds": "odds", "icepool": "icepool", "dyce": "dyce", "storm": "stormpy", "openspiel": "pyspiel"}
FORBIDDEN = "forbidden by the rules"
_PATIENCE = 3
"""Work that has a target is given this many times the cap, so that its ratio is measured."""
_ENOUGH = 2.5
"""Seconds of runs after which there is no other."""


@dataclass
class Timing:
    phases: dict[str, float] = field(default_factory=dict)
    megabytes: float = 0
    result: str | None = None
    states: int | None = None
    absent: str | None = None
    """Why there is no time."""
    over_budget: bool = False
    """Whether a command named a limit, in refusing or in place of a result."""

    def seconds(self, phase: str | None = None) -> float:
        return self.phases[phase] if phase else sum(self.phases.values())


def _least(runs: list[Timing]) -> Timing:
    finished = [one for one in runs if not one.absent]
    best = min(finished, key=Timing.seconds, default=runs[0])
    return replace(best, phases={phase: min(one.phases[phase] for one in finished) for phase in best.phases})


@dataclass(frozen=True)
class Bench:
    runs: int
    cap: int
    """Processor seconds after which a process is stopped."""
    cpu: bool

    def contestants(
        self, tools: Sequence[str], kind: str, size: dict[str, int | str], patient: bool
    ) -> dict[str, Timing]:
        clock = "thread_time" if self.cpu else "perf_counter"
        installed = [tool for tool in tools if find_spec(MODULES[tool])]
        commands = [
            ["-m", "benchmarks.contestants", tool, kind, json.dumps(size), clock] for tool in installed
        ]
        timings = dict(zip(installed, self._best(commands, False, patient), strict=True))
        return {tool: timings.get(tool, Timing(absent="not installed")) for tool in tools}

    def process(self, *arguments: str) -> Timing:
        return self._best([list(arguments)], True, True)[0]

    def beside_the_unit(self, *arguments: str) -> list[Timing]:
        return self._best([list(arguments), list(UNIT)], True, True)

    def once(self, *arguments: str) -> Timing:
        return self._once(list(arguments), True, self.cap)

    def _best(self, commands: list[list[str]], whole: bool, patient: bool) -> list[Timing]:
        """The commands take turns, so that a slow spell of the machine falls on all of them."""
        runs, spent = [list[Timing]() for _ in commands], [0.0] * len(commands)
        for _, (at, arguments) in product(range(self.runs), enumerate(commands)):
            if spent[at] < _ENOUGH and not any(one.absent for one in runs[at]):
                started = time.monotonic()
                runs[at].append(self._once(arguments, whole, self.cap * (_PATIENCE if patient else 1)))
                spent[at] += time.monotonic() - started
        return list(map(_least, runs))

    def _once(self, arguments: list[str], whole: bool, cap: int) -> Timing:
        # An installed package has its bytecode, so a checkout may have it too.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            started = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, *arguments],
                cwd=ROOT,
                env=environment,
                stdout=out,
                stderr=err,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (cap, cap)),
            )
            _, status, usage = os.wait4(child.pid, 0)
            elapsed, used = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
            child.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0), err.seek(0)
            printed, complaint = out.read(), err.read()
        if child.returncode == -signal.SIGKILL and used > cap - 1:
            return Timing(absent=f"over {cap} s")
        if child.returncode == 2 and "this rule is at" in complaint:
            return Timing(absent=FORBIDDEN)
        over_budget = bool(re.search(r"the `\w+` limit", printed + complaint))
        # `odds verify` exits with 1 when it has findings.
        expected = (1,) * ("verify" in arguments) + (2,) * over_budget
        if child.returncode and (child.returncode not in expected or "Traceback" in complaint):
            print(*arguments, complaint[-500:], file=sys.stderr)
            return Timing(absent="failed")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        if whole:
            return Timing({"process": used if self.cpu else elapsed}, megabytes, over_budget=over_budget)
        return Timing(megabytes=megabytes, **json.loads(printed.splitlines()[-1]))
