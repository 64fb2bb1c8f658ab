"""The answer to a question, against brute force."""

import json
from collections import Counter

import odds
from odds.dice.bounds import ends
from odds.language.syntax import Expr

from .judging import WITHIN, Disagreement, under_some_best_plan
from .reference.interpreter import NOT_SHOWN, Interpreter
from .reference.looks import Plan, Wait
from .reference.values import CUT, FAULTS, NO_VALUE, Bounds, Record, Stop, averaged, ends_of, leaves, stops_in

EXACT, BOTH_REFUSE = "equal", "refused by both"
UNSETTLED = "not settled by brute force"
ONLY_BOUNDS, DECLINED = "bounded, where brute force is exact", "declined, where brute force is exact"
DECLINED_OPEN = "declined, where brute force has bounds"


def asked(book, question, inputs, readings, limits, only=None):
    try:
        answer = book.ask(question.name, readings=readings, limits=limits, only=only, **inputs)
    except odds.OddsError as error:
        return error
    json.dumps(answer.to_json(), allow_nan=False)
    return answer


def compare(model, question, inputs, readings, shows, answer, effort):
    """Counts how each result stands, or raises `Disagreement`."""
    interpreter = Interpreter(model, readings, effort, lenient=isinstance(answer, odds.Answer))

    def judge():
        truths = {show: interpreter.shown(question, show, inputs) for show in (*shows, None)}
        if isinstance(answer, odds.OddsError):
            return Counter([_refusal(interpreter, answer)])
        for stop in (stop for truth in truths.values() for stop in stops_in(truth)):
            if stop.why == "refused" and not any(map(_is_over_budget, answer.results.values())):
                raise Disagreement("missed refusal", f"the `require` at {stop.place} can fail")
        tally = Counter()
        for show in shows:
            try:
                tally[_result(answer.results.get(show.name), truths[show], interpreter)] += 1
            except Disagreement as error:
                raise Disagreement(
                    error.kind, f"`{show.name}` with {inputs | readings}: {error.detail}"
                ) from None
        return tally

    return under_some_best_plan([interpreter], judge)


def _is_over_budget(result):
    return result.kind == "none" and "over budget" in result.why


def _refusal(interpreter, error):
    if not isinstance(error, odds.OverBudget):
        interpreter.audit_processes()
        if any(
            (stop.why == "refused") == isinstance(error, odds.Refused)
            for stop in interpreter.met | interpreter.unaimed
        ):
            return BOTH_REFUSE
        if not (interpreter.cut or interpreter.may_lack_value):
            raise Disagreement("false refusal", error.message)
    return DECLINED_OPEN if interpreter.cut else DECLINED


def _result(result, truth, interpreter):
    stops = stops_in(truth)
    if NOT_SHOWN in stops or result is None:
        if result is not None or not (NOT_SHOWN in stops or CUT in truth):
            raise Disagreement("wrongly shown or left out", result)
        return EXACT
    if result.kind == "none":
        if stops:
            return EXACT if NO_VALUE in stops else BOTH_REFUSE
        is_open = CUT in truth or any(type(value) is Bounds for value in truth) or interpreter.cut
        if not (is_open or interpreter.may_lack_value or _is_over_budget(result)):
            interpreter.audit_processes()  # such a step is a fault of the rules, which any result may report
            if "a step with no value" not in interpreter.reached:
                raise Disagreement("false lack of a value", result.why)
        return DECLINED_OPEN if is_open else DECLINED
    if stops:
        kind = "missed fault" if stops[0].why in FAULTS else "a value where there is none"
        raise Disagreement(kind, f"{stops[0].why} at {stops[0].place}")
    if truth.keys() == {CUT}:
        return UNSETTLED
    standing = _KINDS[result.kind](result, truth, interpreter.blur)
    return UNSETTLED if truth.get(CUT, 0) > 0.01 else standing


def _figure(what, low, high, truth, blur):
    """The engine says that the figure lies from `low` to `high`."""
    if truth is CUT:
        return UNSETTLED
    if type(truth) is Stop:
        raise Disagreement("a value where there is none", f"{what} is {low}")
    least, most = ends_of(truth)
    if high < least - blur or low > most + blur:
        said = low if low == high else Bounds(low, high)
        raise Disagreement(
            "wrong figure", f"{what} is {said} ({float(low):.8g}), but brute force gives {truth}"
        )
    return WITHIN if least != most or blur else EXACT if low == high else ONLY_BOUNDS


def _chance(result, truth, blur):
    return _figure("the chance", result.low, result.high, averaged(truth, True), blur)


def _only_value(truth):
    values = [value for value in truth if value is not CUT]
    if len(values) != 1:
        raise Disagreement("wrong figure", f"it is shown as certain, but can be any of {values[:5]}")
    return values[0]


def _number(result, truth, blur):
    return _figure("the number", result.low, result.high, _only_value(truth), blur)


def _fact(result, truth, blur):
    value = _only_value(truth)
    if blur or Bounds in map(type, leaves(value)):
        return UNSETTLED
    if result.value != value:
        raise Disagreement("wrong figure", f"it is {result.value}, but brute force gives {value}")
    return EXACT


def _distribution(result, truth, blur):
    if any(type(leaf) is Bounds for value in truth for leaf in leaves(value)):
        return UNSETTLED
    listed, cut = dict(result.items()), truth.get(CUT, 0)
    lows = [ends(chance)[0] for chance in listed.values()]
    if sum(lows) + result.rest != 1 or not (all(listed.values()) and min(lows, default=0) >= 0):
        raise Disagreement("wrong figure", "the chances do not add up to 1, or one is 0")
    for value, chance in listed.items():
        least = truth.get(value, 0)
        _figure(f"the chance of {value}", *ends(chance), Bounds(least, least + cut) if cut else least, blur)
    unlisted = sum(p for value, p in truth.items() if value not in listed and value is not CUT)
    _figure("what is not listed", 0, result.rest, unlisted, blur)
    if result.mean_bounds:
        _figure("the mean", *result.mean_bounds, averaged(truth, False), blur)
    return WITHIN if cut or blur else ONLY_BOUNDS if result.rest else EXACT


def _wait(result, truth, blur):
    wait = _only_value(truth)
    assert type(wait) is Wait
    standing = _figure("the chance that it ends", *ends(result.chance), wait.chance, blur)
    if result.mean is not None:
        _figure("the mean wait", *ends(result.mean), wait.mean, blur)
    elif type(wait.mean) not in (Stop, Bounds):
        raise Disagreement("false lack of a value", f"the mean wait is {wait.mean}")
    for steps, chance in result.curve:
        if steps < len(wait.curve):
            _figure(f"the chance by step {steps}", *ends(chance), wait.curve[steps], blur)
    for found, tenths in ((result.median, 5), (result.p90, 9)) if standing == EXACT else ():
        first = next((n for n, chance in enumerate(wait.curve) if 10 * ends_of(chance)[0] >= tenths), None)
        least, most = (None, None) if found is None else ends(found)
        if found is not None and first is not None and least <= first <= most:
            continue
        if found != first and (first is not None or most < len(wait.curve)):
            raise Disagreement("wrong figure", f"{tenths} in 10 are over by step {first}, not {found}")
    return standing


def _same(ours, theirs):
    """A row's cell with dice or a blank has no one value to compare."""
    if type(ours) is Record:
        parts = dict(zip(theirs.names, theirs.values, strict=True))
        return all(_same(part, parts.get(name, part)) for name, part in ours.fields)
    return ours is None or isinstance(ours, Expr) or ours == theirs


def _plan(result, truth, blur):
    plan = _only_value(truth)
    assert type(plan) is Plan
    for variables, name, option, matters in plan.choices:
        rows = [row for row in result.rows if row.choose == name]
        rows = [row for row in rows if all(_same(variables.get(k, v), v) for k, v in row.situation.items())]
        if any(row.choice != option for row in rows) or (matters and not rows and not result.unlisted):
            raise Disagreement(
                "wrong plan", f"at {variables} it takes {[r.choice for r in rows]}, not {option}"
            )
    return UNSETTLED if blur else EXACT


def _chain(result, truth, blur):
    """Times and moves are checked for the stages that no playing comes back to."""
    stages = _only_value(truth)
    if not stages.reached.keys() <= {stage.value for stage in result.stages}:
        raise Disagreement("wrong figure", f"some of the stages {list(stages.reached)} are left out")
    for stage in result.stages:
        value, reached = stage.value, stages.reached.get(stage.value, 0)
        _figure(f"the chance of reaching {value}", stage.reached, stage.reached, reached, blur)
        if reached and stages.stays.get(value) == reached:
            if stage.mean is not None:
                _figure(f"the time at {value}", stage.mean, stage.mean, stages.steps[value] / reached, blur)
            given = {move.target: move.chance for move in result.moves if move.source == value}
            for to in stages.reached.keys() - {value}:
                chance = given.get(to, 0)
                _figure(
                    f"the move from {value} to {to}", chance, chance, stages.moves[value, to] / reached, blur
                )
    return EXACT


_KINDS = {
    "chain": _chain,
    "chance": _chance,
    "number": _number,
    "fact": _fact,
    "distribution": _distribution,
    "wait": _wait,
    "plan": _plan,
}
