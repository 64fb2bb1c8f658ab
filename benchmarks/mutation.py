"""`python -m benchmarks.mutation`: how many planted faults `odds verify` notices.

The engine alone, on a grid of inputs, says which of them are gaps, overlaps or dead ends. Exits with 1 if the
verifier misses one of those.
"""

from __future__ import annotations

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import odds
import verify
from benchmarks.planting import mutants
from odds.answers.asking import Asker
from odds.answers.options import readings_of
from odds.core import ir
from odds.core.faults import Fault
from odds.core.lowering import Program
from odds.core.subjects import routines_of
from odds.language import declarations as d
from verify.evidence import grids
from verify.ledger.context import Context
from verify.mends import planting
from verify.mends.planting import Mutant

ROOT = Path(__file__).parent.parent
KINDS = ("changed number", "flipped comparison", "dropped row", "dropped case")
HOLES = ("gap", "overlap", "dead-end")
GRID, WORK = 30, 1_000_000


class Outcome(NamedTuple):
    mutant: Mutant
    new: set[str]
    """The checks that gave a finding which the original lacks."""
    holes: set[str]
    missed: set[str]
    masked: set[str]
    """Holes that only widen a finding which the original has too."""


def findings_in(model: d.Model) -> tuple[verify.Finding, ...]:
    return verify.check(odds.Rulebook(model, odds.Limits()), cache=True, explain=False).findings


def context_of(model: d.Model) -> Context:
    return Context(model, readings_of(model, None), odds.Limits())


@cache
def original(book: str) -> d.Model:
    return odds.load(book)._model


@cache
def known(book: str) -> Counter[str]:
    return Counter(finding.fingerprint for finding in findings_in(original(book)))


def planted(book: str, mutant: Mutant) -> d.Model | None:
    """None if the rulebook can no longer be read, which tests the parser rather than the verifier."""
    return planting.planted(original(book), mutant, odds.Limits())


def routines(model: d.Model) -> dict[str, d.Routine]:
    """Those that can be tried by themselves. A question is named apart, as it may share a rule's name."""
    askable = (one for one in routines_of(model) if isinstance(one, d.Question | d.Rule))
    return {f"{type(one).__name__} {one.name}": one for one in askable}


def holes_in(model: d.Model, names: list[str]) -> Iterator[tuple[str, str, grids.Point]]:
    """Each check, routine and point at which the engine gives no answer, or a goal never comes."""
    for name in names:
        context, routine = context_of(model), routines(model)[name]
        for point in grids.sample(routine.parameters, GRID):
            if context.spent < WORK and (check := hole_at(context, routine, point)):
                yield check, name, point


def hole_at(context: Context, routine: d.Routine, point: grids.Point) -> str | None:
    meter = context.meter(share=40)
    try:
        if not isinstance(routine, d.Question):
            context.engine(share=40).run(Program.of(context.model).rule(routine), point)
            return None
        results = (
            Asker(context.model, routine, context.readings, meter, brief=True).answer(point).results.values()
        )
    except Fault as fault:
        return fault.check
    except odds.OddsError:
        return None
    stops = (node for node in context.subject(routine).nodes if isinstance(node, ir.Stop))
    meant = [stop.text.template.split("{")[0] for stop in stops if stop.kind == "hopeless"]
    never = [
        one.why or "" for one in results if isinstance(one, odds.Wait) and not one.hazard and not one.chance
    ]
    return "dead-end" if any(not any(reason in why for reason in meant) for why in never) else None


def judged(book: str, mutant: Mutant) -> Outcome:
    before, model = original(book), planted(book, mutant)
    owner = context_of(before).owner(mutant.place)
    users = [name for name, one in routines(before).items() if one is owner or owner in before.uses(one)]
    holes = {
        (check, name)
        for check, name, point in holes_in(model, users)
        if check in HOLES and hole_at(context_of(before), routines(before)[name], point) != check
    }
    findings = findings_in(model)
    added = Counter(finding.fingerprint for finding in findings) - known(book)
    new = {finding.check for finding in findings if finding.fingerprint in added}
    old = {(finding.check, finding.subject) for finding in findings}
    unseen = {(check, name) for check, name in holes if check not in new}
    missed = {
        check
        for check, name in unseen
        if not any(
            (check, one.name) in old for one in (routines(model)[name], *model.uses(routines(model)[name]))
        )
    }
    return Outcome(mutant, new, {hole[0] for hole in holes}, missed, {check for check, _ in unseen} - missed)


def chosen(books: list[str], each: int, draws: random.Random) -> Iterator[tuple[str, Mutant]]:
    """Up to so many readable mutants of each kind."""
    everything = [(book, mutant) for book in books for mutant in mutants(context_of(original(book)))]
    draws.shuffle(everything)
    taken: Counter[str] = Counter()
    for book, mutant in everything:
        if taken[mutant.kind] < each and planted(book, mutant):
            taken[mutant.kind] += 1
            yield book, mutant


def summary(outcomes: list[Outcome]) -> Iterator[str]:
    yield "| Fault | Planted | New finding |\n|---|---|---|"
    for kind in (*KINDS, "all"):
        some = [outcome for outcome in outcomes if kind in ("all", outcome.mutant.kind)]
        found = sum(bool(outcome.new - {"unknown"}) for outcome in some)
        yield f"| {kind.capitalize()} | {len(some)} | {found} ({found / max(1, len(some)):.0%}) |"
    yield "\n| The engine meets a new | Mutants | New finding | Under a known finding | Missed |\n|---|---|---|---|---|"
    for hole in HOLES:
        total, masked, missed = (
            sum(hole in getattr(outcome, part) for outcome in outcomes)
            for part in ("holes", "masked", "missed")
        )
        yield f"| `{hole}` | {total} | {total - masked - missed} | {masked} | {missed} |"
    yield f"\n`unknown` came up for {sum('unknown' in outcome.new for outcome in outcomes)}."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--each", type=int, default=25, help="faults of each kind, in each group of rulebooks"
    )
    parser.add_argument("--root", type=Path, default=ROOT, help="the checkout whose rulebooks are changed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    draws, groups = random.Random(options.seed), ("examples/*.md", "odds/rulebooks/[a-z]*")
    shelves = [sorted(map(str, options.root.glob(group))) for group in groups]
    work = [one for books in shelves for one in chosen(books, options.each, draws)]
    outcomes = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(judged, *zip(*work, strict=True)):
            verdict = "MISSED" if outcome.missed else ", ".join(sorted(outcome.new)) or "escaped"
            kind, place, replacement, *_ = outcome.mutant
            print(
                f"{verdict}: {place}: {kind}: {' '.join(replacement or [place.source]).strip()}",
                file=sys.stderr,
                flush=True,
            )
            outcomes.append(outcome)
    print("\n".join(summary(outcomes)))
    return any(outcome.missed for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main())
