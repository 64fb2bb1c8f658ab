"""`python -m benchmarks`: the speed of `odds` beside icepool, dyce and Storm.

Exits with 1 if two tools disagree, or if a target is missed.
"""

from __future__ import annotations

import argparse
import os
import platform
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from importlib.metadata import PackageNotFoundError, version
from itertools import chain, islice
from pathlib import Path
from statistics import geometric_mean

from benchmarks.changes import arguments_of, verified_again
from benchmarks.measuring import FORBIDDEN, ROOT, UNIT, Bench, Timing
from benchmarks.workloads import (
    COMMANDS,
    EDITED,
    ENDLESS,
    ITS_MEGABYTES,
    LARGE_CHAIN,
    LARGEST_GAME,
    MEGABYTES,
    POOLS,
    RANDOM_INPUTS,
    RANDOM_SHARE,
    RANDOM_UNITS,
    UNCHANGED,
    WORKLOADS,
    Workload,
)

PAGE = ROOT / "docs" / "performance.md"
_FIGURES = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)
_PACKAGES = (
    "arcane-odds",
    "icepool",
    "dyce",
    "stormpy",
    "open_spiel",
    "highspy",
    "python-flint",
    "networkx",
    "sympy",
)
Row = list[str]


class Report:
    def __init__(self, bench: Bench, only: str, growth: bool, samples: int) -> None:
        def chosen(works: Iterable[Workload], title: str = "") -> list[Workload]:
            return [work for work in works if only in f"{title} {work.names[0]}".lower()]

        self.bench, self.workloads = bench, chosen(WORKLOADS)
        self.pools = {title: found for title, works in POOLS.items() if (found := chosen(works, title))}
        self.commands = [command for command in COMMANDS if only in f"odds {command}"]
        self.samples = samples if only in RANDOM_INPUTS.lower() else 0
        self.sizes = (0, 1) if growth else (0,)
        self.problems: list[str] = []
        self._timings: dict[str, dict[str, Timing]] = {}

    def timing(self, tool: str, work: Workload, size: int) -> Timing:
        """Measured once, however many tables show it. A peer that is slow small is not tried large."""
        key, tools = f"{work.kind} {work.sizes[size]}", ("odds", *work.peers)
        if key not in self._timings:
            print(key, file=sys.stderr)
            has_target = not size or any(work.sizes[size] == other.sizes[0] for other in self.workloads)
            usual = {one: Timing() if has_target else self.timing(one, work, 0) for one in tools}
            tried = [
                one for one in tools if not usual[one].absent and usual[one].seconds() <= self.bench.cap / 2
            ]
            timings = self._timings[key] = dict.fromkeys(tools, Timing(absent="not tried"))
            timings |= self.bench.contestants(tried, work.kind, work.sizes[size], patient=has_target)
            ours = timings["odds"]
            self.problems += [f"{work.names[size]}: odds failed"] * (ours.absent == "failed")
            for peer, theirs in timings.items():
                if theirs.result and ours.result and theirs.result != ours.result:
                    self.problems.append(f"{work.names[size]}: {peer} and odds disagree")
        return self._timings[key][tool]

    def compared(self, work: Workload, size: int) -> tuple[Row, float | None]:
        """The cells that both tables have, and our time over the fastest peer's."""
        ours = self.timing("odds", work, size)
        theirs = {tool: self.timing(tool, work, size) for tool in work.peers}
        finished = [one for one in theirs.values() if not one.absent]
        ratio = None
        if finished and not ours.absent:
            ratio = ours.seconds(work.phase) / min(one.seconds(work.phase) for one in finished)
        equal = (
            "-" if ratio is None else "yes" if all(one.result == ours.result for one in finished) else "NO"
        )
        name = work.names[size] + (f", solving {ours.states:,} states" if ours.states else "")
        peers = "; ".join(f"{tool} {_cost(one, work.phase)}" for tool, one in theirs.items())
        return [name, _cost(ours, work.phase), peers, equal, _ratio(ratio)], ratio

    def verdict(self, name: str, figure: float | None, target: float) -> str:
        if figure is not None and figure > target:
            self.problems.append(f"{name}: the target is missed")
        return "not measured" if figure is None else "met" if figure <= target else "MISSED"

    def against_peers(self, work: Workload) -> Row:
        row, ratio = self.compared(work, 0)
        return [*row, f"{_ratio(work.target)}: {self.verdict(row[0], ratio, work.target)}"]

    def pools_table(self, workloads: list[Workload]) -> Iterator[Row]:
        """Each also as the first question that is asked of its rulebook, and then the geometric means."""
        ratios, firsts = [], []
        for work in workloads:
            ours, ratio = self.timing("odds", work, 0), self.compared(work, 0)[1]
            ratios.append(ratio)
            firsts.append(ratio and ratio * ours.seconds("first") / ours.seconds(work.phase))
            first_ask = [ours.absent or _time(ours.seconds("first")), _ratio(firsts[-1])]
            yield [*self.against_peers(work), *(first_ask if work.phase != "first" else ())]
        ratio, first = (
            None if None in some else geometric_mean(filter(None, some)) for some in (ratios, firsts)
        )
        target, words = (1 / 3, "3x faster") if workloads[0].phase == "first" else (1, "faster")
        verdict = self.verdict("The geometric mean", ratio, target)
        first_ask = ["", _ratio(first)] if workloads[0].phase != "first" else []
        yield ["Geometric mean", "", "", "", _ratio(ratio), f"{words}: {verdict}", *first_ask]

    @cached_property
    def unit(self) -> Timing:
        return self.bench.process(*UNIT)

    def processes(self) -> Iterator[Row]:
        for command in self.commands:
            target = COMMANDS[command]
            if command in (UNCHANGED, EDITED):
                ours, unit = verified_again(self.bench, edits=command == EDITED)
            else:
                with arguments_of(command) as arguments:
                    ours, unit = self.bench.beside_the_unit("-m", "cli", *arguments)
            name = "Refusing a state that grows for ever" if command == ENDLESS else f"`odds {command}`"
            if not ours.absent and ours.over_budget != (command == ENDLESS):
                ours = Timing(absent="over budget" if ours.over_budget else "not refused")
            self.problems += [f"{name}: {ours.absent}"] * bool(ours.absent)
            self.verdict(
                f"{name}, memory", ours.megabytes, ITS_MEGABYTES if LARGEST_GAME in command else MEGABYTES
            )
            units = None if ours.absent else ours.seconds() / unit.seconds()
            verdict = self.verdict(name, units, target)
            yield [name, _cost(ours), f"{units:.3g}" if units else "-", f"{target}: {verdict}"]
        if self.samples:
            yield self._random_inputs()
        if self.commands or self.samples:
            yield ["`import sympy`, the unit", _cost(self.unit), "1", ""]

    def _allowed(self, commands: Iterator[list[str]]) -> Iterator[tuple[list[str], Timing]]:
        timed = ((command, self.bench.once("-m", "cli", *command)) for command in commands)
        return islice((pair for pair in timed if pair[1].absent != FORBIDDEN), self.samples)

    def _random_inputs(self) -> Row:
        from benchmarks.inputs import commands

        timings, missed = list[Timing](), 0
        for command, one in chain.from_iterable(map(self._allowed, commands())):
            timings.append(one)
            in_full = not (one.absent or one.over_budget) and one.megabytes <= MEGABYTES
            if not in_full or one.seconds() > RANDOM_UNITS * self.unit.seconds():
                missed += 1
                print("odds", *command, _cost(one), "over budget" * one.over_budget, file=sys.stderr)
        verdict = self.verdict(RANDOM_INPUTS, missed / len(timings), 1 - RANDOM_SHARE)
        return [
            RANDOM_INPUTS,
            f"at most {_cost(max(timings, key=Timing.seconds))}",
            f"{len(timings) - missed} of {len(timings)} in full within {RANDOM_UNITS}",
            f"{RANDOM_SHARE:.0%}: {verdict}",
        ]

    def growth(self) -> Iterator[Row]:
        """The large sizes, but for those that are the usual size of other work."""
        usual = [work.sizes[0] for work in self.workloads]
        larger = (work for work in self.workloads if work.sizes[1:] and work.sizes[1] not in usual)
        return (self.compared(work, 1)[0] for work in larger)

    def chains(self) -> Iterator[Row]:
        for work, size in ((work, size) for work in self.workloads for size in self.sizes):
            for tool in ("odds", *work.peers):
                one = self.timing(tool, work, size) if size < len(work.sizes) else Timing()
                if "build" not in one.phases:
                    continue
                memory = f"{one.megabytes:.0f} MB"
                if tool == "odds" and (one.states or 0) >= LARGE_CHAIN:
                    memory += f" (1 GB: {self.verdict(work.names[size], one.megabytes, MEGABYTES)})"
                phases = (
                    _time(one.phases[p]) if p in one.phases else "-" for p in ("load", "build", "solve")
                )
                yield [
                    work.names[size] + (f", {one.states:,} states" if one.states else ""),
                    tool,
                    *phases,
                    memory,
                ]

    def markdown(self) -> str:
        compared = ["Work", "odds", "Against", "Equal", "Ratio"]
        parts = [
            _setting(self.bench),
            _table("Speed", [*compared, "Target"], map(self.against_peers, self.workloads)),
            *(
                _table(title, [*compared, "Target", *more], self.pools_table(works))
                for title, works in self.pools.items()
                for more in [["With compiling", "Ratio"] if works[0].phase != "first" else []]
            ),
            _table("Whole processes", ["Work", "odds", "Units", "Target"], self.processes()),
            _table("Growth", compared, self.growth()) if len(self.sizes) > 1 else "",
            _table(
                "Building and solving", ["Chain", "Tool", "Load", "Build", "Solve", "Peak"], self.chains()
            ),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _cost(timing: Timing, phase: str | None = None) -> str:
    return timing.absent or f"{_time(timing.seconds(phase))}, {timing.megabytes:.0f} MB"


def _ratio(ratio: float | None) -> str:
    if ratio is None:
        return "-"
    return f"{1 / ratio:,.0f}x faster" if ratio < 0.2 else f"{ratio:.3g}x its time"


def _table(title: str, heading: Row, rows: Iterable[Row]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)]
    return "\n".join([f"## {title}", "", *lines]) if len(lines) > 2 else ""


def _setting(bench: Bench) -> str:
    versions, processor = [f"Python {platform.python_version()}"], platform.processor()
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))[0]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    machine = [
        processor,
        f"{os.cpu_count()} cores",
        f"{memory:.0f} GB",
        platform.system(),
        platform.machine(),
    ]
    return (
        f"- Command: `{' '.join(['python -m benchmarks', *sys.argv[1:]])}`\n"
        f"- Hardware: {', '.join(filter(None, machine))}\n"
        f"- Versions: {', '.join(versions)}\n"
        f"- Times: {'processor' if bench.cpu else 'wall-clock'} time, the best of up to {bench.runs} fresh processes"
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", default="", metavar="TEXT", help="only the work with this in its name")
    parser.add_argument("--no-growth", action="store_true", help="leave out the work at ten times the size")
    parser.add_argument("--runs", type=int, default=7, help="most fresh processes for one time")
    parser.add_argument("--cap", type=int, default=15, metavar="SECONDS", help="stop a tool after this long")
    parser.add_argument("--samples", type=int, default=5, help="random inputs for each bundled question")
    parser.add_argument("--cpu", action="store_true", help="use processor time, for a busy machine")
    parser.add_argument("--write", action="store_true", help="put the figures in docs/performance.md")
    given = parser.parse_args()
    if given.runs < 1 or given.cap < 1:
        parser.error("--runs and --cap are at least 1")
    bench = Bench(given.runs, given.cap, given.cpu)
    report = Report(bench, given.only.lower(), not given.no_growth, given.samples)
    if not (report.workloads or report.pools or report.commands or report.samples):
        parser.error(f"no work has `{given.only}` in its name")
    figures = report.markdown()
    print(figures, *report.problems, sep="\n")
    if given.write:
        from odds.files import write_whole

        write_whole(PAGE, _FIGURES.sub(lambda _: figures, PAGE.read_text(encoding="utf-8")), updating=True)
    return int(bool(report.problems))


if __name__ == "__main__":
    sys.exit(main())
