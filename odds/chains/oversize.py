"""Why a process is too large for its budget, and what to do about it."""

from __future__ import annotations

from fractions import Fraction

from odds.chains.reasons import values_in
from odds.chains.steps import Stepper
from odds.errors import OverBudget
from odds.exact.liveness import only_added_to
from odds.language import declarations as d
from odds.language.syntax import Literal, Operation, variables_read, walk

_SAMPLED = 4000


def explain_size(error: OverBudget, stepper: Stepper) -> None:
    """Add to a refusal how far the process had got, and the state to blame if one runs away."""
    if stepper.situations and (runaway := _runaway(stepper)):
        state, far = runaway
        grows = far > 0
        reached = f"{far:,}" if abs(far) < 10**15 else "a number of more than 15 digits"
        error.place = state.place
        error.message += (
            f"; `{state.name}` keeps {'growing' if grows else 'falling'} and had reached {reached},"
            " so the process may have no end of states"
        )
        remedy = _remedy(stepper.process, state, grows)
        error.help = f"{remedy}. Raising the limit helps only if it stops by itself"
    elif error.place is None:
        error.place = stepper.process.place
        error.message += f"; the process had {len(stepper.situations):,} states, and more to come"


def _remedy(process: d.Process, state: d.State, grows: bool) -> str:
    cap = f"cap it with {'min' if grows else 'max'}()"
    tests = [node for node in walk(*process.endings) if state.name in variables_read(node)]
    if state.total:
        return f"ask for its mean, or for it or a test of it `at end`; or make it a state and {cap}"
    if any(isinstance(test, Operation) and test.name == "==" for test in tests):
        return f"if it can jump past its goal, test with `{'>=' if grows else '<='}`, not `==`; or {cap}"
    if not tests and only_added_to(state.name, process.step):
        return f"if it only keeps count, declare it as `total {state.name}`; or {cap}"
    return cap


def _runaway(stepper: Stepper) -> tuple[d.State, int] | None:
    """A state that is still moving outward, though far past every number that the process was given."""
    process, count = stepper.process, len(stepper.situations)
    written = (
        node.value
        for node in walk(*process.step, *process.endings, *process.states)
        if isinstance(node, Literal)
    )
    given = (*written, *stepper.situations[0], *stepper.engine.readings.values())
    beyond = 2 * max((abs(value) for value in given if type(value) is int), default=0)
    stride = count // _SAMPLED + 1
    early = values_in(stepper, range(0, count // 2, stride))
    for state, values in values_in(stepper, range(count - 1, count // 2, -stride)).items():
        if state in early and type(values[0]) in (int, Fraction):
            far = int(max(values, key=abs))
            if abs(far) > max(beyond, *map(abs, early[state])):
                return state, far
    return None
