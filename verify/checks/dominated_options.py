"""No named option of a choice is beaten by one other wherever it is offered. It is searched on a grid of inputs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, permutations
from typing import NamedTuple, Self

from odds.answers.wording import counted, decimal, percent
from odds.core import ir
from odds.core.analysis import walk
from odds.core.lowering import Program
from odds.core.questions import lowered
from odds.dice.bounds import Figure, middle, order
from odds.dice.unbounded import Undecided
from odds.errors import OddsError, Place
from odds.exact.decisions import Decision
from odds.exact.engine import Engine
from odds.exact.induced_chain import solved_game
from odds.exact.runtime import Query
from odds.language import declarations as d
from odds.language.values import Value, listed
from verify.evidence import grids
from verify.evidence.grids import Point
from verify.evidence.replay import Starts
from verify.findings import Finding
from verify.ledger.context import REPLAY_SHARE, Context
from verify.ledger.obligation import Inspected

_GRID, _FEWEST = 40, 8
"""The most cases that are tried for one question, and the fewest that a warning may rest on."""
_SHARE_OF_WORK = 4


class _Gap(NamedTuple):
    """A situation in which an option does worse than its rival."""

    figures: tuple[Figure, Figure]
    decision: Decision
    aim: ir.Query
    question: d.Question
    point: Point

    @property
    def size(self) -> Figure:
        return abs(middle(self.figures[0] - self.figures[1]))


class NoOptionIsDominated(Inspected):
    check, undecided = "dominated-option", "possible"
    declared: d.Process

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Process]:
        return model.processes.values()

    @classmethod
    def reads(cls, model: d.Model, process: d.Process) -> list[d.Question]:
        return [question for question in model.questions.values() if process in model.uses(question)]

    @classmethod
    def of(cls, context: Context, process: d.Process) -> Iterator[Self]:
        lowered_process = Program.of(context.model).process(process)
        if not lowered_process.secrets and any(map(_names, walk(*lowered_process.step))):
            yield cls(context, process)

    def results(self) -> Iterator[Finding]:
        context, step = self.context, Program.of(self.context.model).process(self.declared).step
        suspects: dict[tuple[Place, Value, Value], _Gap | None] = {
            (node.place, *pair): None
            for node in walk(*step)
            if isinstance(node, ir.Choose)
            for pair in permutations(_names(node), 2)
        }
        questions, cases, meter = self.reads(context.model, self.declared), 0, context.meter(REPLAY_SHARE)
        for question in questions:
            until, tried = meter.spent + context.limits.work // _SHARE_OF_WORK // len(questions), 0
            given, starts = question.parameters, Starts()
            points = {
                tuple(p.items()): p for p in chain(grids.extremes(given, _FEWEST), grids.sample(given, _GRID))
            }
            engine = Engine(Program.of(context.model), context.readings, meter, observer=starts)
            asked = lowered(engine.program, question)
            routines = [result.routine for result in asked.results if self.declared in result.processes]
            for point in points.values():
                if not suspects or meter.spent > until:
                    break
                meter.restart()
                engine.forget_processes()
                try:
                    starts.of(engine, routines, point, asked.guard)
                    for aim in (aim for aim in starts.aims if aim.run.process.declared is self.declared):
                        _narrow(suspects, solved_game(engine, aim).decisions(), aim, question, point)
                    tried, cases = tried + 1, cases + bool(starts.aims)
                except (OddsError, Undecided):
                    return  # the option may be best just where the game could not be solved
            if tried < min(_FEWEST, len(points)):
                return
        widest = sorted(
            ((gap, *key) for key, gap in suspects.items() if gap), key=lambda found: found[0].size
        )
        for gap, option, rival in {
            (at, option): (gap, option, rival) for gap, at, option, rival in widest
        }.values():
            yield self._finding(gap, option, rival, cases)

    def _finding(self, gap: _Gap, option: Value, rival: Value, cases: int) -> Finding:
        context, process, choose = self.context, self.declared, gap.decision.choose
        say, titles = context.model.say, {state.name: state.title for state in process.states}
        option, rival = (say(name) if type(name) is bool else name for name in (option, rival))
        worse, better = map(percent if isinstance(gap.aim, ir.Ever) else decimal, gap.figures)
        where = [f"{titles.get(name, name)} {say(value)}" for name, value in gap.decision.situation.items()]
        given = context.said(gap.question.parameters, grids.unusual(gap.question.parameters, gap.point))
        return context.finding(
            self.check,
            process.name,
            choose.place,
            f"`{option}` is never better than `{rival}`, and sometimes worse. At {listed(where) or 'the start'}"
            f"{f', with {given}' if given else ''}, the aim comes to {worse} with it and {better} with `{rival}`",
            gap.point,
            detail=f"{choose.binder.name} {option}",
            verdict="bounded",
            extent=f"in every situation, for each aim, on a grid of {counted(cases, 'combination')} of inputs",
            witness_told=True,
            reproduction=context.reproduction(gap.question, gap.point),
            help=f"give `{option}` something that `{rival}` lacks, or take it out",
        )

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return self.context.model.uses(self.declared)


def _names(node: ir.Node) -> Sequence[Value]:
    """The options of a choice, if they are written out as names, or as yes and no."""
    source = node.binder.source if isinstance(node, ir.Choose) else None
    options = source.value if isinstance(source, ir.Const) else None
    if isinstance(source, ir.Apply) and source.operator == "list":
        options = tuple(part.value if isinstance(part, ir.Const) else None for part in source.operands)
    return options if isinstance(options, tuple) and set(map(type, options)) <= {str, bool} else ()


def _narrow(
    suspects: dict[tuple[Place, Value, Value], _Gap | None],
    decisions: Iterable[Decision],
    aim: Query,
    question: d.Question,
    point: Point,
) -> None:
    """Drops each pair in which the option may do better than its rival, or is offered without it."""
    for decision in decisions:
        pairs = [key for key in suspects if key[0] == decision.choose.place and key[1] in decision.options]
        worths = dict(zip(decision.options, decision.worths(), strict=True)) if pairs else {}
        wanted = -aim.look.aim if decision.choose.against else aim.look.aim
        for key in pairs:
            ours, theirs = worths[key[1]], worths.get(key[2])
            if ours is None or theirs is None or (lead := order(ours, theirs)) in (None, wanted):
                del suspects[key]
            elif lead:
                gap = _Gap((ours, theirs), decision, aim.look, question, point)
                suspects[key] = max(suspects[key] or gap, gap, key=lambda found: found.size)
