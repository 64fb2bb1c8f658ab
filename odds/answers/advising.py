"""A solved game as a `Plan`, in the rulebook's words."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any, cast

from odds.answers.plans import Advice, Alternative, Plan, Standing, mix_in_words
from odds.core import ir
from odds.exact.decisions import Decision, Game
from odds.exact.runtime import Query, Runtime
from odds.language import secrets
from odds.language.values import Value, listed, plural

_NEVER, _ALWAYS = Fraction(0), Fraction(1)
_CLAUSES = re.compile("[,:;] ")
_STATES_A_ROW = 10
"""A row of a plan takes the room of this many states."""


def plan_of(runtime: Runtime, query: Query, game: Game, brief: bool, where: Mapping[str, object]) -> Plan:
    """A `brief` one has no options and nothing lost. With `where`, it has those situations, however long it is."""
    declared, look = game.process.declared, cast(Query, query.run.aim).look
    titles = {state.name: state.title for state in declared.states}
    if game.process.secrets:
        titles[secrets.HISTORY] = "Seen so far"
    standing, most = Standing(where, titles), runtime.meter.limits.states // _STATES_A_ROW + 1
    adviser = _Adviser(runtime, game.is_contest, titles, isinstance(look, ir.Wait), brief)

    def listing(decisions: Iterable[Decision]) -> tuple[Advice, ...]:
        return tuple(map(adviser.advice, islice(standing.among(decisions) if where else decisions, most)))

    rows, lost = listing(game.decisions()), () if brief else listing(game.decisions(lost=True))
    return Plan(
        rows,
        titles,
        lost,
        aim="chance" if isinstance(look, ir.Ever) else "wait" if isinstance(look, ir.Wait) else "mean",
        unit=plural(declared.unit),
        knowledge=_knowledge(game),
        unlisted=0 if where else game.size - len(rows),
        where=standing.named(),
    )


def _knowledge(game: Game) -> str:
    hidden = secrets.hidden_titles(game.process.declared)[: 1 + game.is_contest]
    said = [
        f"The {secrets.PLAYERS[player]} does not see {listed(titles, 'or')}"
        for player, titles in enumerate(hidden)
        if titles
    ]
    if said[1:] and hidden[0] == hidden[1]:
        said = [f"Neither player sees {listed(hidden[0], 'or')}"]
    if not said:
        return f"{'Both players see' if game.is_contest else 'The player sees'} every state, roll and draw so far"
    return ". ".join((*said, "All else is seen and remembered"))


class _Options(Sequence[Alternative]):
    """Worked out when first read, since most are never shown. Until then it keeps the solved game."""

    def __init__(self, make: Callable[[], tuple[Alternative, ...]]) -> None:
        self._make = make

    @cached_property
    def _made(self) -> tuple[Alternative, ...]:
        return vars(self).pop("_make")()

    def __len__(self) -> int:
        return len(self._made)

    def __getitem__(self, at: Any) -> Any:
        return self._made[at]

    def __repr__(self) -> str:
        return repr(self._made)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._made,)


class _Adviser:
    def __init__(
        self, runtime: Runtime, is_contest: bool, titles: Mapping[str, str], is_wait: bool, brief: bool
    ) -> None:
        self._brief = brief
        self._under_way = int(is_wait)
        """A wait from a choice counts the step in which it is made."""
        self._runtime, self._say, self._is_contest, self._titles = (
            runtime,
            runtime.model.say,
            is_contest,
            titles,
        )
        self._label = cache(self._labelled)

    def advice(self, decision: Decision) -> Advice:
        choose, shares = decision.choose, decision.shares or {decision.chosen: _ALWAYS}
        options = () if self._brief else _Options(partial(self._options, decision, shares))
        choice = decision.options[decision.chosen]
        mix = ((self._say(decision.options[at]), share) for at, share in shares.items())
        text = self._text(decision, mix_in_words(mix) if len(shares) > 1 else self._say(choice))
        if decision.close:
            text += f" (too close to call with {listed([self._say(decision.options[at]) for at in decision.close])})"
        player = secrets.PLAYERS[choose.against] if self._is_contest else None
        return Advice(decision.situation, choose.binder.name, choice, text, player, options, len(shares) > 1)

    def _options(self, decision: Decision, shares: Mapping[int, Fraction]) -> tuple[Alternative, ...]:
        worths = (None if worth is None else worth + self._under_way for worth in decision.worths())
        return tuple(
            Alternative(option, self._label(decision.choose, option), worth, shares.get(at, _NEVER))
            for at, (option, worth) in enumerate(zip(decision.options, worths, strict=True))
        )

    def _text(self, decision: Decision, choice: str) -> str:
        name, text = decision.choose.binder.name, decision.choose.text
        if not text:
            at = (f"{self._titles.get(key, key)} {self._say(v)}" for key, v in decision.situation.items())
            return f"At {', '.join(at) or 'the start'}: {name} {choice}"
        known = {key: decision.values.get(key, "?") for key in text.names if key != name}
        return self._runtime.model.filled(text.template, known).replace(f"{{{name}}}", choice)

    def _labelled(self, choose: ir.Choose, option: Value) -> str:
        """The clause of the choice's own words that names the option, as in "keep 3, 3, 3"."""
        name, said = choose.binder.name, self._say(option)
        clauses = _CLAUSES.split(choose.text.template) if choose.text else []
        for clause in clauses:
            if clause.count("{") == 1 and f"{{{name}}}" in clause:
                return (clause[0].lower() + clause[1:]).replace(f"{{{name}}}", said)
        return said if isinstance(option, str) else f"{name.replace('_', ' ')} {said}"
