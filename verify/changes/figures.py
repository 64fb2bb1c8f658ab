"""One question put to both versions, at its usual inputs and on a grid of inputs and readings."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import chain, zip_longest

import odds
from odds.answers.asking import Asker
from odds.answers.inputs import Inputs, work_outs
from odds.answers.options import SETTING, readings_of, settings_behind, split_settings
from odds.answers.results import Note, difference, differing_parts
from odds.answers.sheets import Stored, inputs_behind
from odds.language import declarations as d
from odds.language.values import Value, in_words, listed
from odds.limits import Meter
from verify.changes.results import Grid, Movement, Shift
from verify.changes.versions import Versions
from verify.evidence import grids
from verify.findings import Remark

MOST_POINTS = 250
_POINT_SHARE = 10
"""One answer on the grid may take one part in this many of the work limit."""
_LEAST_POINTS = 3
Pair = tuple[odds.Answer, odds.Answer]


@dataclass
class Compared:
    moved: list[Movement] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    uncompared: list[Remark] = field(default_factory=list)


class Comparison:
    """Only the results that depend on a change are asked for. `settled` has each version's inputs and readings.

    The readings in `fixed` were chosen, and so are not varied.
    """

    def __init__(
        self, versions: Versions, settled: Pair, limits: odds.Limits, fixed: Collection[str] = ()
    ) -> None:
        self._versions, self._settled, self._limits = versions, settled, limits
        self._fixed = {*fixed, *(settled[1].provenance.readings if settled[1].provenance else ())}
        self._askers: dict[tuple[object, ...], Asker] = {}
        self._name = name = settled[1].question
        self._old, self._new = versions.old.questions[name], versions.new.questions[name]
        before, after = (side.inputs for side in settled)
        other = [key for key in after if key in before and before[key] != after[key]]
        self._by_inputs = versions.about_inputs(name, other)
        self._by_sheet = versions.behind_sheet(name)
        if other and settled[1].provenance:
            self._by_inputs += self._by_sheet
        self._by_inputs += (added := versions.about_inputs(name, before.keys() ^ after.keys()))
        was_shown = {show.name for show in self._old.shows}
        shown: list[str | None] = [show.name for show in self._new.shows if show.name in was_shown]
        self._causes = {result: versions.behind(name, result) for result in (None, *shown)}
        self._on_grid = [result for result, causes in self._causes.items() if causes or added]
        self._at_usual = list(self._causes) if other else self._on_grid

    @property
    def needs_grid(self) -> bool:
        return bool(self._on_grid or self._by_sheet)

    def run(self, found: Compared, budget: int) -> None:
        """`budget` is the work that the grid may take."""
        usual = self._usual(found) if self._at_usual else {}
        most = self._grid(found, budget, usual.keys()) if self._on_grid else {}
        on_sheets = self._grid(found, budget, {*usual, *most}, on_sheets=True) if self._by_sheet else {}
        for result in (name for name in self._causes if name in {*usual, *most, *on_sheets}):
            causes = [*self._causes[result], *(self._by_inputs if result in usual else ())]
            if result in on_sheets and not (result in most or self._causes[result]):
                most[result], causes = on_sheets[result], causes + self._by_sheet
            elif result in on_sheets:
                most.setdefault(result, on_sheets[result])
            found.moved.append(
                Movement(
                    question=self._name,
                    result=result,
                    causes=tuple(dict.fromkeys(causes or self._causes[None] or self._by_inputs)),
                    usual=usual.get(result),
                    most=most.get(result),
                )
            )

    def _usual(self, found: Compared) -> dict[str | None, Shift]:
        meter, shifts, names = Meter(self._limits), {}, self._at_usual
        for result in names if None in names else [None, *names]:
            try:
                pair = self._pair(meter, None, [result])
            except odds.OddsError as error:
                found.uncompared.append(self._remark(result, f"at its usual inputs, {error.message}"))
                continue
            if result and (doubt := _doubt(pair, result)):
                found.uncompared.append(self._remark(result, f"at its usual inputs, {doubt}"))
            elif shift := _shift(pair, result):
                shifts[result] = shift
            if all(answer.refused is not None for answer in pair):
                why = f"neither version answers at its usual inputs ({pair[1].refused})"
                found.uncompared.append(self._remark(None, why))
                break
            if None in shifts:
                break
        return shifts

    def _pair(
        self, meter: Meter, point: grids.Point | None, results: Sequence[str | None], on_sheet: bool = False
    ) -> Pair:
        """At a point of a grid, or else in full at the usual inputs."""
        only, answers = [name for name in results if name], []
        inputs, readings = split_settings(point or {})
        for model, settled in zip((self._versions.old, self._versions.new), self._settled, strict=True):
            chosen = {name: value for name, value in readings.items() if name in model.settings}
            if (key := (id(model), id(meter), *chosen.items())) not in self._askers:
                in_force = readings_of(model, {**settled.readings, **chosen})
                self._askers[key] = Asker(
                    model, model.questions[self._name], in_force, meter, point is not None
                )
            asker = self._askers[key]
            if on_sheet:
                sheet = Stored("a sheet", {}, {name: partial(inputs.get, name) for name in inputs}, {}, {})
                answers.append(Inputs(asker, {}, sheet).attempt(only))
            else:
                answer = asker.attempt({**settled.inputs, **inputs}, only)
                answers.append(replace(answer, provenance=settled.provenance))
        return answers[0], answers[1]

    def _varied(self, results: Sequence[str | None], on_sheets: bool) -> tuple[list[d.Input], list[str]]:
        """The readings and inputs of a grid; and what is held at one value, in words."""
        old, new, usual = self._versions.old, self._versions.new, self._settled[1]
        read = self._versions.settings_read(self._name, results)
        lines = [*work_outs(self._old), *work_outs(self._new)]
        for model in (old, new) if on_sheets else ():
            read |= {setting.name for line in lines for setting in settings_behind(model, line)}
        settings = {**old.settings, **new.settings}
        names = [name for name in settings if name in read and name not in self._fixed]
        ranged = [name for name in names if grids.domain_of(settings[name]).values]
        pairs = [
            (old.settings.get(name, settings[name]), replace(settings[name], name=SETTING + name, label=name))
            for name in ranged
        ]
        held = [f"other values of {name}, which has no range" for name in names if name not in ranged]
        earlier = {declared.name: declared for declared in self._old.parameters}
        inputs = [declared for declared in self._new.parameters if declared.name in earlier]
        if on_sheets:
            earlier = {declared.name: declared for declared in inputs_behind(self._old)}
            targets = {line.name for line in lines if not line.lists}
            behind = earlier | {declared.name: declared for declared in inputs_behind(self._new)}
            inputs = [declared for name, declared in behind.items() if name not in targets]
            if rows := list(dict.fromkeys(f"[{rows.name}]" for line in lines for rows in line.lists)):
                held.append(f"sheets that list {listed(rows, 'or')} (--character compares one)")
        pairs += [(earlier.get(declared.name, declared), declared) for declared in inputs]
        centre = {**usual.inputs, **{SETTING + name: value for name, value in usual.readings.items()}}
        return list(_shared(pairs, centre)), held

    def _grid(
        self, found: Compared, budget: int, moved: Collection[str | None], on_sheets: bool = False
    ) -> dict[str | None, Shift]:
        """Where each result moved most. `moved` are those that are already known to have."""
        meter = Meter(replace(self._limits, work=max(1, self._limits.work // _POINT_SHARE)))
        results, most = list(self._causes) if on_sheets else self._on_grid, dict[str | None, Shift]()
        varied, held = self._varied(results, on_sheets)
        asked, missed, why = 0, 0, ""
        self._askers.clear()
        for point in _points(varied):
            if meter.spent > budget * (1 if asked >= _LEAST_POINTS else _LEAST_POINTS):
                break
            try:
                pair = self._pair(meter, point, results, on_sheets)
            except odds.OddsError as error:
                missed, why = missed + 1, error.message
                continue
            doubts = {result: doubt for result in results if result and (doubt := _doubt(pair, result))}
            asked, missed, why = asked + 1, missed + bool(doubts), next(iter(doubts.values()), why)
            for result in {None, *results} - doubts.keys():
                shift = _shift(pair, result)
                if shift and (result not in most or _rank(shift, result) > _rank(most[result], result)):
                    most[result] = replace(shift, at=self._at(varied, point, on_sheets))
        whole = asked == grids.size_of(varied)
        if missed and (varied or not found.uncompared):
            found.uncompared.append(self._remark(None, f"at {missed} of the grid's sets of inputs, {why}"))
        still = [f"`{name}`" for name in results if name and name not in most and name not in moved]
        if (rest := held if whole or missed else [f"all but the {asked} cases sampled", *held]) and (
            still or not most
        ):
            same = listed(still) or "what it forbids"
            found.uncompared.append(
                self._remark(None, f"no difference was found in {same}, but that leaves out {listed(rest)}")
            )
        found.grids.append(
            Grid(
                question=self._name,
                ranges={declared.name: _in_words(declared) for declared in varied},
                titles={declared.name: declared.title for declared in varied},
                points=asked,
                complete=whole and not missed,
                on_sheets=on_sheets,
            )
        )
        return most

    def _at(self, varied: Sequence[d.Input], point: grids.Point, on_sheet: bool) -> str:
        def said(declared: d.Input, value: Value) -> str:
            if declared.name.startswith(SETTING):
                return f"{declared.name.removeprefix(SETTING)}={in_words(value)}"
            if value is None or isinstance(value, bool):
                return declared.title if value else f"no {declared.title}"
            return f"{declared.title} {self._versions.new.say(value)}"

        unusual = [
            said(declared, point[declared.name])
            for declared in varied
            if point[declared.name] != grids.usual(declared)
        ]
        return f"a sheet with {', '.join(unusual) or 'the defaults'}" if on_sheet else ", ".join(unusual)

    def _remark(self, result: str | None, why: str) -> Remark:
        place = next((show.place for show in self._new.shows if show.name == result), self._new.place)
        return Remark(
            place=place, message=f"`{self._name}`" + (f", `{result}`" if result else "") + f": {why}"
        )


def _in_words(declared: d.Input) -> str:
    domain = grids.domain_of(declared)
    return f"({len(domain.options)} values)" if len(domain.options) > 3 else str(domain).replace(" | ", "/")


def _shared(pairs: Sequence[tuple[d.Input, d.Input]], usual: Mapping[str, Value]) -> Iterator[d.Input]:
    """Each input with the values that both of its versions allow, and centred on its usual one."""
    for other, declared in pairs:
        ours, theirs = grids.domain_of(declared), grids.domain_of(other)
        if ours.kind == theirs.kind == "range":
            (low, _), (high, _) = (
                pick((domain.bounds[at], index) for index, domain in enumerate((ours, theirs)))[::-1]
                for at, pick in enumerate((max, min))
            )
            ours = replace(ours, low=(ours, theirs)[low].low, high=(ours, theirs)[high].high)
        elif ours.kind != "chance" or theirs.kind != "chance":
            fewer, other_values = sorted((ours.values or (), theirs.values or ()), key=len)
            kind = "truth" if ours.kind == theirs.kind == "truth" else "options"
            ours = d.Domain(
                ours.place, kind, options=tuple(value for value in fewer if value in other_values)
            )
        both = replace(declared, domain=ours, optional=declared.optional and other.optional)
        if ours.kind == "chance" or (values := ours.values):
            value = usual.get(declared.name, declared.default)
            allowed = both.optional if value is None else ours.kind == "chance" or value in (values or ())
            yield replace(both, default=value if allowed else (ours.values or both.values or ())[0])


def _points(inputs: Sequence[d.Input]) -> Iterator[grids.Point]:
    """All of them if they are few. Else the verifier's sample, in turn with each input alone at every value."""
    size, centre = grids.size_of(inputs), grids.defaults(inputs)
    points = grids.sample(inputs, MOST_POINTS)
    if size is None or size > MOST_POINTS:
        lines = [
            [centre | {declared.name: value} for value in values[:: len(values) // MOST_POINTS + 1]]
            for declared in inputs
            for values in [grids.domain_of(declared).values or declared.values or ()]
        ]
        alone = filter(None, chain.from_iterable(zip_longest(*lines)))
        points = filter(None, chain.from_iterable(zip_longest(points, alone)))
    elif size > 1:  # if the work runs out, the ends have been seen
        points = chain(grids.sample(inputs, min(size - 1, 3 * len(inputs) + 3)), points)
    seen = set[tuple[Value, ...]]()
    for point in points:
        if (key := tuple(point.values())) not in seen and len(seen) < MOST_POINTS:
            seen.add(key)
            yield point


def _rank(shift: Shift, result: str | None) -> tuple[bool, Fraction]:
    """A figure that moves says more than one that comes or goes."""
    results = (answer.results.get(result or "") for answer in (shift.before, shift.after))
    return all(result is not None and not isinstance(result, odds.NoResult) for result in results), shift.size


def _doubt(pair: Pair, name: str) -> str | None:
    """Why it cannot be told whether a result moved."""
    results = [answer.results.get(name) for answer in pair]
    for result in results:
        if isinstance(result, odds.NoResult) and result.unsettled:
            return result.why
    if _moved(*results):
        return None
    if any(result is not None and result.is_bounded for result in results):
        return "it is known only by its bounds, and moved by no more than they allow"
    if any(isinstance(result, odds.Distribution) and result.is_open for result in results):
        return "it has no last value, and is the same as far as it is listed"
    return None


def _moved(first: odds.Result | None, second: odds.Result | None) -> bool:
    if first is None or second is None or first.kind != second.kind:
        return any(result is not None and result.kind != "none" for result in (first, second))
    return bool(differing_parts(first, second))


def _shift(pair: Pair, name: str | None) -> Shift | None:
    before, after = pair
    refusals = [answer.refused is not None and type(answer.refused) is not Note for answer in pair]
    unanswered = [answer.refused is not None for answer in pair]
    if name is None:
        differ = refusals[0] != refusals[1] or unanswered[0] != unanswered[1]
        return Shift(before=before, after=after, size=Fraction(1)) if differ else None
    if any(unanswered):
        return None
    first, second = before.results.get(name), after.results.get(name)
    if not _moved(first, second):
        return None
    plans = isinstance(first, odds.Plan) and isinstance(second, odds.Plan)
    return Shift(before=before, after=after, size=Fraction(0) if plans else difference(first, second))
