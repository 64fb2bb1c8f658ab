"""Which waits a question, claim or rule takes, and which of them are for a goal."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from odds.errors import Place
from odds.language import declarations as d
from odds.language import syntax as s

Behind = Callable[[d.Question, s.Show], Container[Place]]
"""The places of the looks that a result depends on."""


class Wait(NamedTuple):
    query: s.Query
    show: s.Show | None = None
    """The result that rests on it."""

    @property
    def place(self) -> Place:
        return self.query.place

    @property
    def is_result(self) -> bool:
        """Whether the result is the wait or its mean, so that no later line needs its value."""
        return self.show is not None and _direct(self.show) is self.query

    @property
    def name(self) -> str:
        if self.show and self.is_result:
            return self.show.name
        return " ".join([*([self.show.name] if self.show else []), *self.query.subject.place.text.split()])

    @property
    def title(self) -> str:
        if self.show and self.is_result:
            return f"“{d.titled(self.show.name, self.show.label)}”"
        needed = f", which “{d.titled(self.show.name, self.show.label)}” waits for," if self.show else ""
        return f"`{self.query.subject.place.text}`{needed}"


def goals_of(model: d.Model, declared: d.Routine, behind: Behind) -> Iterator[Wait]:
    queries = waits_in(model, declared)
    if not queries:
        return
    if isinstance(declared, d.Question):
        yield from _question_goals(model, declared, queries, behind)
        return
    # A wait that some result rests on is a goal or a hazard as that result is.
    shown = [
        wait for question in model.questions.values() for wait in _behind_results(model, question, behind)
    ]
    is_claim = isinstance(declared, d.Claim)
    settled = {wait.query for wait in shown if not is_claim or (wait.show and _is_hazard(wait.show))}
    settled |= _aims(model, declared, greatest=True)
    yield from (Wait(query) for query in queries if query not in settled)


def wait_for_the_end(process: d.Process) -> Wait | None:
    """The wait that an `until` implies, unless the author has said that the end may never come."""
    tests = [ending.test for ending in process.endings if not isinstance(ending.test, s.Literal)]
    if not tests or any(ending.perhaps_never for ending in process.endings):
        return None
    return Wait(s.Query(process.endings[0].place, "wait", tests[0]))


def look_shown(show: s.Show) -> Place | None:
    """The place of the look, if that is all that a result shows or measures."""
    return direct.place if isinstance(direct := _direct(show), s.Query) else None


def _question_goals(
    model: d.Model, question: d.Question, queries: list[s.Query], behind: Behind
) -> Iterator[Wait]:
    waits = list(_behind_results(model, question, behind))
    least, greatest = (_aims(model, question, greatest=most) for most in (False, True))
    results = sorted((wait for wait in waits if wait.is_result), key=lambda wait: not _is_bare(wait))
    for wait in waits:
        assert wait.show
        first = next((result for result in results if _same(question, result.query, wait.query)), wait)
        assert first.show
        if _is_bare(wait) or first is wait:
            is_goal = wait.query in least or not (wait.query in greatest or _is_hazard(wait.show))
        else:  # Another result shows this very wait, and stands for it wherever it is shown.
            always_shown = first.show in question.body and not first.show.unless
            is_goal = not (always_shown or _is_hazard(first.show) or _is_hazard(wait.show))
        if is_goal:
            yield wait
    unshown = least.difference(wait.query for wait in waits)
    yield from (Wait(query) for query in queries if query in unshown)


def _behind_results(model: d.Model, question: d.Question, behind: Behind) -> Iterator[Wait]:
    queries = waits_in(model, question)
    for show in question.shows if queries else ():
        places = behind(question, show)
        yield from (Wait(query, show) for query in queries if query.place in places)


def _nodes(model: d.Model, routine: d.Routine) -> Iterator[s.Node]:
    return s.walk(routine, *(used for used in model.uses(routine) if isinstance(used, d.Routine)))


def waits_in(model: d.Model, routine: d.Routine) -> list[s.Query]:
    if not any(isinstance(used, d.Process) for used in model.uses(routine)):
        return []
    return [node for node in _nodes(model, routine) if isinstance(node, s.Query) and node.kind == "wait"]


def _aims(model: d.Model, routine: d.Routine, greatest: bool) -> set[s.Query]:
    return {n.query for n in _nodes(model, routine) if isinstance(n, s.Aim) and n.greatest == greatest}


def _direct(show: s.Show) -> s.Expr:
    return show.value.subject if isinstance(show.value, s.Measure) else show.value


def _is_bare(wait: Wait) -> bool:
    return wait.show is not None and wait.show.value is wait.query


def _is_hazard(show: s.Show) -> bool:
    """Whether it waits for something bad: it is marked so, or is a mean wait that is better the longer it is."""
    direct = _direct(show)
    is_mean_wait = direct is not show.value and isinstance(direct, s.Query) and direct.kind == "wait"
    return show.hazard or (is_mean_wait and show.better == "higher")


def _same(question: d.Question, query: s.Query, other: s.Query) -> bool:
    """Whether two waits of a question are written alike, in names that keep their values."""
    if query is other:
        return True
    nodes = list(s.walk(*question.body))
    assigned = [n.name for n in nodes if isinstance(n, s.Assign) and not isinstance(n.value, s.Aim)]
    assigned += [parameter.name for parameter in question.parameters]
    return (
        other in nodes
        and query.subject.place.text.split() == other.subject.place.text.split()
        and all(assigned.count(name) == 1 for name in s.variables_read(query))
    )
