"""One playing of a whole question, told in the rulebook's words. All its looks at a process see the same playing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Literal, NamedTuple, cast

from odds.core import ir
from odds.core.analysis import choosers, definitions
from odds.core.operators import Function, Items
from odds.dice.rolls import Roll
from odds.errors import Place
from odds.exact.engine import Engine
from odds.exact.processes import MIX
from odds.exact.runtime import Query, Run
from odds.language import declarations as d
from odds.language.secrets import PLAYERS, hidden_titles
from odds.language.values import Rational, Record, Value, in_words, listed, plural
from odds.sampling import throwing
from odds.sampling.interpreter import Env, Evaluate, Execute, Rejected
from odds.sampling.sampler import NEVER, CutShort, Endless, Planned, Sampler

RESULT = "#result "
MOST_STEPS, MOST_EVENTS = 200, 500
"""Of one process; the events, also of the rolls outside any."""
_LISTED, _EFFORT = 40, 2_000_000
Kind = Literal["start", "step", "roll", "draw", "choice", "rule", "change", "end", "note"]


class Event(NamedTuple):
    kind: Kind
    text: str
    value: Value = None
    process: str | None = None
    step: int | None = None


@dataclass
class _Telling:
    """The playing of one process, taken only as far as it is wanted."""

    run: Run
    steps: Iterator[Env]
    events: list[Event] = field(default_factory=list)
    history: list[Env] = field(default_factory=list)
    cut: CutShort | None = None


class _Enough(Exception):
    """Ends the story, once one playing behind a chance or a mean has been told."""


class Narrator(Sampler):
    """`results` gets, for each result that is reached, its value in this playing and that in words."""

    def __init__(self, engine: Engine, measured: Collection[str], seed: int) -> None:
        """The `measured` results are each one chance, mean or wait, and so have a value in one playing."""
        super().__init__(engine, engine)
        self.random.seed(seed)
        self.deadline = _EFFORT
        self.results: dict[str, tuple[Value, str]] = {}
        self.cut_short = False
        self._measured, self._say = measured, engine.model.say
        self._events: list[Event] = []
        self._own = self._events
        self._tellings: dict[Run, _Telling] = {}
        self._now: _Telling | None = None
        self._quiet = self._depth = 0
        self._unmet: Rejected | None = None
        self._once = self._just_one = False
        self._said = ""

    def story(self, body: ir.Block, inputs: Mapping[str, Value], just_one: bool) -> list[Event]:
        """With `just_one`, no result has a value in one playing, so the first chance or mean that is met is played."""
        self._just_one = just_one
        try:
            self.block(body)(dict(inputs))
        except _Enough:
            pass
        except CutShort:
            self._stop_early("the playing")
        for telling in self._tellings.values():
            process = telling.run.process
            if process.endings or len(telling.history) < 2:
                with suppress(CutShort):
                    for _ in self._replay(telling):
                        pass
            elif not telling.cut:
                telling.events.append(
                    Event("end", "It would go on, but nothing more is asked of it.", None, process.name)
                )
        return [*self._own, *(event for telling in self._tellings.values() for event in telling.events)]

    def _tell(self, kind: Kind, text: str, value: Value = None) -> None:
        if self._quiet:
            return
        now = self._now
        self._events.append(
            Event(kind, text, value, now.run.name if now else None, len(now.history) if now else None)
        )
        if len(self._events) > MOST_EVENTS and kind not in ("note", "end"):
            raise CutShort

    def _stop_early(self, what: str) -> None:
        self.cut_short = True
        self._tell("note", f"Stopped here, since {what} is a long one. It has not ended.")

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        self._quiet += 1
        try:
            yield
        finally:
            self._quiet -= 1

    def _briefly(self, value: Value) -> str:
        """A whole deck would drown the story."""
        if type(value) is not tuple:
            return self._say(value)
        said = _listed([self._say(item) for item in value])
        return said if len(said) < 150 else f"({len(value)} in all)"

    # Results

    def setting(self, name: str, value: Evaluate, place: Place) -> Execute:
        if not name.startswith(RESULT):
            return super().setting(name, value, place)
        name = name.removeprefix(RESULT)

        def show(env: Env) -> None:
            self._once, self._said = name in self._measured, ""
            try:
                seen = value(env)
                if self._unmet:
                    raise self._unmet
                self.results[name] = None if self._said == NEVER else seen, self._said or self._say(seen)
            except Rejected as rejected:
                self.results[name] = None, f"no value, since `{rejected.place.text}` does not hold"
            except _Unfinished:
                self.results[name] = None, "not known, since the playing has not ended"
            self._once, self._unmet = False, None

        return show

    def observe(self, op: ir.Observe, env: Env) -> None:
        try:
            super().observe(op, env)
        except Rejected as rejected:
            if self._depth or self._now:
                raise
            self._unmet = rejected

    def measure(self, term: ir.Measure, arguments: Items) -> Value:
        if not self._plays_once():
            return super().measure(term, arguments)
        routine, self._once, just_one, self._just_one = term.subject.routine, False, self._just_one, False
        (value,) = self.block(routine.body)(dict(zip(routine.parameters, arguments, strict=True))) or (None,)
        if just_one:
            self._tell("rule", f"`{routine.place.text}`: {self._say(value)}", value)
            raise _Enough
        return value

    def _plays_once(self) -> bool:
        return not self._now and (self._just_one or (self._once and not self._depth))

    # Rules and rolls

    def _function(self, routine: ir.Routine) -> Function:
        call, declared = super()._function(routine), routine.declared
        if not declared:
            return call
        is_written = not (isinstance(declared, d.Rule) and declared.rolling)

        def told(*arguments: Value) -> Value:
            # A rule that does not roll is of interest when it makes something of a roll.
            tells = routine.rolls or (
                arguments and self._events and self._events[-1].kind in ("roll", "draw")
            )
            self._depth += 1
            try:
                value = (
                    call(*arguments)
                    if routine.rolls or self._just_one
                    else self.engine.function(routine)(*arguments)
                )
            finally:
                self._depth -= 1
            if tells and is_written:
                self._tell("rule", f"{declared.title}: {self._briefly(value)}", value)
            return value

        return told

    def _term(self, term: ir.Term) -> Evaluate:
        match term:
            case ir.Apply(
                operator="lookup", operands=(ir.Const(value=d.Table() as table), key, ir.Const(value=column))
            ) if table.die or table.chart:
                return partial(
                    self._read, table, self.term(key), cast("str | None", column), super()._term(term)
                )
        return super()._term(term)

    def _read(self, table: d.Table, key: Evaluate, column: str | None, lookup: Evaluate, env: Env) -> Value:
        """Tells the row that a roll came to, as it is written."""
        value, at = lookup(env), key(env)
        if self._events and self._events[-1].kind in ("roll", "draw", "rule"):
            first, *cells = next(row for row in table.rows_near(at) if row.covers(at)).written
            said = cells[table.names.index(column) - 1] if column in table.names[1:] else ", ".join(cells)
            cell = f"row {first}, {column}" if table.chart else f"row {first}"
            self._tell("rule", f"{table.title}, {cell}: {said}", at)
        return value

    def conditioned(self, play: Callable[[], Value]) -> Value:
        events, start = self._events, len(self._events)

        def afresh() -> Value:
            del events[start:]
            return play()

        return super().conditioned(afresh)

    def thrower(self, source: ir.Dice, roll: Roll, pool: bool) -> Callable[[], Value]:
        throw, written = self.dice(roll), source.place.text
        is_plain = not (source.modifiers or source.explode) and isinstance(roll.faces, int)
        if is_plain and not written.rstrip("%").isalnum():  # worked out, or part of a table's cell
            written = f"{roll.count}d{roll.faces}"

        def told() -> Value:
            kept = throwing.kept(roll, dice := throw())
            total = throwing.result(roll, kept)
            text = f"Roll {written}: {_listed(list(map(in_words, dice)))}"
            text += f", keeping {_listed(list(map(in_words, kept)))}" if len(kept) < len(dice) else ""
            if roll.successes:
                text += f", for {_counted(total, 'success')}"
            elif not pool and len(kept) > 1:
                text += f", making {total}"
            self._tell("roll", text, value := tuple(kept) if pool else total)
            return value

        return told

    def happens(self, source: ir.Happens, chance: Rational) -> Value:
        value = super().happens(source, chance)
        if 0 < chance < 1:
            self._tell("roll", f"A chance of {_chance(chance)}: {self._say(value)}", value)
        return value

    def hand(self, source: ir.Hands, deck: Items, size: int) -> Items:
        cards, name = super().hand(source, deck, size), source.rest.split()[-1].replace("_", " ")
        self._tell("draw", f"Draw from {name}: {_listed(list(map(self._say, cards)))}", cards)
        return cards

    def stopped(self, op: ir.Stop, env: Env) -> None:
        super().stopped(op, env)
        self._tell("rule", f"Hopeless: {self.engine.said(op.text, [*map(env.get, op.text.names)])}")

    # Processes

    def plan_for(self, query: Query) -> Planned | None:
        return super().plan_for(query) if query.run.aim else None

    def choice(self, op: ir.Choose, options: Items, env: Env) -> Value:
        if mix := cast("tuple[tuple[Value, Rational], ...]", env.get(MIX, ())):
            self.rolls += 1
            value = next(option for option, chance in mix if self.random.random() < chance)
        elif self.plan:
            value = super().choice(op, options, env)
        else:
            self.rolls += 1
            value = options[int(self.random.random() * len(options))]
        name, known = op.binder.name, env | {op.binder.name: value}
        said = (
            self.engine.said(op.text, [*map(known.get, op.text.names)])
            if op.text
            else f"{name} {self._say(value)}"
        )
        self._tell("choice", f"{'The opponent chooses' if op.against else 'Choose'}: {said}", value)
        return value

    def look(self, query: Query) -> Value:
        look = query.look
        whole = look.mean or not isinstance(look, ir.Ever | ir.After | ir.AtEnd)
        if (
            isinstance(look, ir.LongRun) and not self._now
        ):  # the story is of the game, which cannot show its value
            played = self.as_played(query, keep_choices=True)
            self._tellings.setdefault(played.run, _Telling(played.run, self._told_steps(played)))
        if look.aim or isinstance(look, ir.FromWhen | ir.With) or (whole and not self._plays_once()):
            return self.exactly(query)
        if self._now:
            with self._quietly():
                return self.one_playing(query)
        query = self.as_played(query, keep_choices=True)
        if query.run not in self._tellings:
            self._tellings[query.run] = _Telling(query.run, self._told_steps(query))
        try:
            value = None
            if isinstance(look, ir.Wait | ir.Ever | ir.After | ir.AtEnd):
                value = self._seen_once(query)
        except CutShort:
            raise (_Enough if self._just_one else _Unfinished) from None
        if self._just_one:
            raise _Enough
        if isinstance(look, ir.Wait):
            unit = query.run.process.declared.unit
            self._said = NEVER if value == NEVER else _counted(cast(int, value), unit)
        return value

    def _seen_once(self, query: Query) -> Value:
        """If this playing fails the condition, the result that is being worked out has no value."""
        telling = self._tellings[query.run]
        try:
            return self.seen(query, self._replay(telling))
        except Rejected as rejected:
            self._unmet = rejected
            return self.seen(replace(query, given=None), self._replay(telling))

    def _replay(self, telling: _Telling) -> Iterator[Env]:
        for clock in count():
            if clock == len(telling.history) and not self._advance(telling):
                return
            yield telling.history[clock]

    def _advance(self, telling: _Telling) -> bool:
        if telling.cut:
            raise telling.cut
        self._now, self._events = telling, telling.events
        try:
            if (env := next(telling.steps, None)) is not None:
                telling.history.append(dict(env))
            return env is not None
        except CutShort as cut:
            telling.cut = cut
            if isinstance(cut, Endless):
                self._tell("end", "Nothing changes any more, so it never ends.")
            elif telling.run.origin and not telling.history:
                self.cut_short = True
                self._tell("note", "No playing that was tried got to where this one starts.")
            else:
                self._stop_early("this playing")
            raise
        finally:
            self._now, self._events = None, self._own

    def _told_steps(self, query: Query, most: int = MOST_STEPS) -> Iterator[Env]:
        run, process = query.run, query.run.process
        declared = process.declared
        self._tell(
            "start", declared.title + (f", as in `{run.origin.look.place.text}`" if run.origin else "")
        )
        if players := choosers(process.step):
            is_planned = run.aim or MIX in definitions(*process.step)
            how = "follow best play" if is_planned else "are made at random, since the question has no aim"
            self._tell("note", f"The choices {how}.")
        for player in players:
            if titles := hidden_titles(declared)[player]:
                self._tell("note", f"The {PLAYERS[player]} does not see {listed(titles, 'or')}.")
        with self._quietly() if run.origin else nullcontext():
            steps = self.steps(query, self.opening(run), None)
        before: Env = {}
        for clock in count():
            if clock > most or (clock and len(self._events) > MOST_EVENTS * 3 // 4):
                raise CutShort
            if clock:
                self._tell("step", f"{declared.unit.capitalize()} {clock}")
            env = next(steps)
            changed = [
                state
                for state in declared.states
                if state.name not in before or before[state.name] != env[state.name]
            ]
            said = ", ".join(f"{state.title} {self._briefly(env[state.name])}" for state in changed)
            record = Record(
                tuple(state.name for state in changed), tuple(env[state.name] for state in changed)
            )
            self._tell(
                "change", f"{'Now' if clock else 'At the start'}: {said}" if said else "No change", record
            )
            before = dict(env)
            if env[ir.ENDING]:
                ending = process.endings[cast(int, env[ir.ENDING]) - 1]
                words = ending.text
                why = (
                    self.engine.said(words, [*map(env.get, words.names)])
                    if words
                    else f"`{ending.place.text.partition(' ')[2].strip()}`"
                )
                self._tell("end", f"It ends after {_counted(clock, declared.unit)}: {why}")
                yield env
                return
            yield env


class _Unfinished(CutShort):
    """A look needs more of a process than was played."""


def _chance(chance: Rational) -> str:
    if (chance * 100).denominator == 1:
        return f"{chance * 100}%"
    return str(chance) if chance.denominator < 10_000 else f"≈{float(chance * 100):.3g}%"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    return ("; " if any("," in item for item in items) else ", ").join(items[:_LISTED]) + more or "nothing"
