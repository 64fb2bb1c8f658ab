"""A game with hidden information of a kind that cannot be solved. It is looked for on a few inputs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from odds.core.lowering import Program
from odds.core.questions import lowered
from odds.dice.unbounded import Undecided
from odds.errors import OddsError
from odds.exact.engine import Engine
from odds.exact.hidden.world import World
from odds.language import declarations as d
from odds.language import secrets
from verify.evidence import grids
from verify.evidence.replay import Starts
from verify.findings import Finding
from verify.ledger.context import REPLAY_SHARE
from verify.ledger.obligation import Inspected

_CASES = 4
_SHARE_OF_WORK = 20


class CanBeSolved(Inspected):
    check, undecided = "unknown", "possible"
    declared: d.Question

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Question]:
        return [
            question
            for question in model.questions.values()
            if any(isinstance(used, d.Process) and secrets.hides(used) for used in model.uses(question))
        ]

    def results(self) -> Iterator[Finding]:
        context, question, starts = self.context, self.declared, Starts()
        program, meter = Program.of(context.model), context.meter(REPLAY_SHARE)
        asked = lowered(program, question)
        for point in grids.sample(question.parameters, _CASES):
            if meter.spent > context.limits.work // _SHARE_OF_WORK:
                return
            meter.restart()
            engine = Engine(program, context.readings, meter, observer=starts)
            starts.of(engine, [result.routine for result in asked.results], point, asked.guard)
            try:
                for aim in (aim for aim in starts.aims if aim.run.process.secrets):
                    World(Engine(program, context.readings, meter), aim.run, aim)
            except secrets.Unsupported as error:
                yield context.finding(
                    self.check,
                    question.name,
                    error.place or self.place,
                    f"This question has no answer: {error.message}",
                    point,
                    verdict="unknown",
                    detail="unsolvable",
                    reproduction=context.reproduction(question, point),
                    help=error.help,
                )
                return
            except (OddsError, Undecided):
                continue  # faults have obligations of their own
