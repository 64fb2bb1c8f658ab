"""A choice whose options give away something that is hidden from whoever makes it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from odds.core.questions import lowered
from odds.core.subjects import Subject
from odds.dice.unbounded import Undecided
from odds.errors import RulebookError
from odds.exact.engine import Engine
from odds.exact.hidden.giveaways import Giveaway, first_giveaway
from odds.exact.hidden.world import World
from odds.language import declarations as d
from odds.language import secrets
from odds.language.values import Value, listed
from verify.evidence.grids import Point
from verify.evidence.replay import Incomplete, Replay, Starts
from verify.findings import Finding, Proof
from verify.ledger.context import Context, proof
from verify.ledger.obligation import Decision, Obligation


class NoGiveaway(Obligation[Giveaway]):
    """It is proved if the options rest only on what their player has seen. Otherwise every case is tried."""

    check = "giveaway"
    declared: d.Routine

    def __init__(self, context: Context, subject: Subject, process: d.Process) -> None:
        super().__init__(context, subject.declared, process.place)
        self._process, self._subject = process, subject
        self._doubted = [
            player for player in secrets.BOTH if secrets.may_give_away(context.model, process, player)
        ]
        self.parameters = subject.parameters if self._doubted else ()

    @classmethod
    def of(cls, context: Context, routine: d.Routine) -> Iterator[Self]:
        for used in (routine, *context.model.uses(routine)):
            if isinstance(used, d.Process) and secrets.hides(used):
                yield cls(context, context.subject(routine), used)

    def examine(self, point: Point) -> Giveaway | None:
        if not self._doubted:
            return None
        starts, program = Starts(), self.context.engine().program
        routines, guard = [self._subject.routine], None
        if isinstance(self.declared, d.Question):
            asked = lowered(program, self.declared)
            routines, guard = [result.routine for result in asked.results], asked.guard
        self.meter.restart()
        runs = starts.of(
            Engine(program, self.context.readings, self.meter, observer=starts), routines, point, guard
        )

        def search(engine: Engine) -> Giveaway | None:
            worlds = (World(engine, run, None) for run in runs if run.process.declared is self._process)
            found = (first_giveaway(world, player) for world in worlds for player in self._doubted)
            return next(filter(None, found), None)

        try:
            return Replay(program, self.context.readings, self.meter)(search)
        except (
            RulebookError,
            Undecided,
        ):  # a fault has an obligation of its own, and hides what lies past it
            raise Incomplete from None

    def is_blocked_by(self, refuted: Obligation[object]) -> bool:
        return refuted.check in ("gap", "overlap", "out-of-range")

    def proofs(self, decision: Decision[Giveaway]) -> Iterator[Proof]:
        over = self._subject.ranges if self._doubted else ""
        yield proof(self.check, self._process, "No choice gives away what is hidden", over)

    def unknown(self, decision: Decision[Giveaway]) -> Finding:
        name, why = self._process.name, decision.fruitless("fault")
        return self.context.unknown(
            self.check, name, self.place, f"whether a choice in `{name}` gives anything away", why
        )

    def findings(self, decision: Decision[Giveaway]) -> Iterator[Finding]:
        assert decision.evidence
        (choice, other), (ours, theirs), say = *decision.evidence, self.context.model.say
        titles = {state.name: state.title for state in self._process.states}
        differing = [
            name for name in ours if name in theirs and ours[name] != theirs[name] and name[0] != "#"
        ]
        differing = [name for name in differing if type(ours[name]) is not tuple] or differing

        def when(values: dict[str, Value]) -> str:
            said = listed([f"{titles.get(name, f'`{name}`')} is {say(values[name])}" for name in differing])
            return f" when {said}" if said else ""

        name = choice.op.binder.name
        yield self.context.finding(
            self.check,
            self._process.name,
            choice.op.place,
            f"The options of `{name}` give away what is hidden from the {secrets.PLAYERS[choice.player]}:"
            f" they are {say(choice.options)}{when(ours)}, but {say(other.options)}{when(theirs)}",
            decision.witness,
            detail=name,
            reproduction=self.context.reproduction(self.declared, decision.witness or {}),
            help="offer the same options either way, or `reveal` what they rest on",
        )
