"""The verifier's report, against brute force: no false proof, no false finding and no silent pass."""

from collections import Counter

from odds.language import syntax as s

from .judging import Disagreement, under_some_best_plan
from .promise import worked_out_in
from .reference.auditing import (
    Auditor,
    Hopeful,
    cases_of,
    contradict,
    every_reading,
    example_holds,
    faults_of_table,
)
from .reference.interpreter import Interpreter
from .reference.looks import Plan, Stages
from .reference.values import FAULTS, Stop

_CHECKS = (*FAULTS, "broken-claim")


def compare(model, report, effort):
    tally = _examples(model, report, effort) + _statements(model, report, effort)
    in_force, *others = every_reading(model)
    cases = []
    for routine, inputs in cases_of(model, effort, [finding.witness for finding in report.findings]):
        used = {name for name, setting in model.settings.items() if setting in model.uses(routine)}
        changed = [way for way in others if all(way[name] == in_force[name] for name in way.keys() - used)]
        changed = [] if routine in model.claims.values() else changed
        cases += [(routine, inputs, Auditor(model, readings, effort)) for readings in (None, *changed)]

    def judge():
        for routine, inputs, auditor in cases:
            auditor.broken, auditor.reached = set(), set()
            auditor.gave = auditor.audit(routine, inputs)
            if auditor.stuck and any(type(node) is s.Hopeless for node in s.walk(*model.rules.values())):
                (hopeful := Hopeful(model, auditor.readings, effort)).audit(routine, inputs)
                auditor.meant = auditor.stuck - hopeful.stuck
        return _Truth(model, cases, effort).judge(report)

    return tally + under_some_best_plan([auditor for _, _, auditor in cases], judge)


def _faults(auditor):
    """Claims, ranges and waits go by the settings in force, and what stops a question by all of them."""
    if not auditor.in_force:
        return {stop for stop in auditor.met if stop.why in FAULTS}
    waits = {Stop("dead-end", query.place) for query in auditor.stuck - auditor.meant}
    return {stop for stop in auditor.met | auditor.broken | waits if stop.why in _CHECKS}


def _said(entry):
    return f"{entry.check} at {entry.place} ({entry.message})"


def _waits_in(show):
    return [node for node in s.walk(show.value) if type(node) is s.Query and node.kind == "wait"]


class _Truth:
    def __init__(self, model, cases, effort):
        self.model, self.cases = model, cases
        self.faults = {fault for _, _, auditor in cases for fault in _faults(auditor)}
        self.complete = not any(auditor.cut for _, _, auditor in cases)
        plain = Interpreter(model, effort=effort)
        self.in_tables = {
            (why, one.name) for one in model.tables.values() for why in faults_of_table(plain, one)
        }
        shows = [show for question in model.questions.values() for show in question.shows]
        waits = [(show, wait) for show in shows for wait in _waits_in(show)]
        feared = {wait.subject.place.text for show, wait in waits if show.hazard}
        self.hazards = {show.place.line for show in shows if show.hazard}
        # A wait that is shown bare speaks for itself.
        self.hazards |= {
            show.place.line
            for show, wait in waits
            if wait is not show.value and wait.subject.place.text in feared
        }
        aims = [node for node in s.walk(*model.questions.values()) if type(node) is s.Aim]
        self.hazards |= {aim.place.line for aim in aims if aim.greatest}
        self.waits = {query.place for _, _, auditor in cases for query in auditor.stuck}
        self.shown_waits = {show.place: wait.place for show, wait in waits}

    def judge(self, report):
        tally = Counter()
        for proof in report.proved:
            place = (
                self.shown_waits.get(proof.place, proof.place) if proof.check == "dead-end" else proof.place
            )
            if (
                Stop(proof.check, place) in self._faults_under(proof, place)
                or (proof.check, proof.subject) in self.in_tables
            ):
                raise Disagreement("false proof", _said(proof))
            tally["proofs upheld"] += 1
        for finding in report.findings:
            if finding.check == "unknown":
                tally["verdicts unknown"] += 1
            elif finding.check == "no-effect":
                self._idle(finding)
                tally["idle inputs upheld"] += 1
            elif finding.check in (*_CHECKS, "unreachable") and not worked_out_in(self.model, finding):
                is_sound = (
                    self._unreachable(finding) if finding.check == "unreachable" else self._found(finding)
                )
                if not is_sound and (self.complete or finding.check == "unreachable"):
                    raise Disagreement("false finding", f"{_said(finding)} with {dict(finding.witness)}")
                tally["findings upheld" if is_sound else "findings not settled by brute force"] += 1
        self._none_passed_over(report)
        return tally

    def _faults_under(self, proof, place):
        """A wait is proved for each routine that takes it, over that routine's own inputs."""
        own = [auditor for routine, _, auditor in self.cases if routine.name == proof.subject]
        return set().union(*map(_faults, own)) if own and place in self.waits else self.faults

    def _audits(self):
        """Then again, going on past each fault: one in a line that a result does not need hides no other."""
        yield from ((inputs, auditor) for _, inputs, auditor in self.cases)
        for routine, inputs, auditor in self.cases:
            lenient = Auditor(self.model, auditor.readings, auditor.effort, True)
            lenient.audit(routine, inputs)
            yield inputs, lenient

    def _found(self, finding):
        """Some routine with the inputs of the witness meets the fault."""
        if (finding.check, finding.subject) in self.in_tables:
            return True
        if finding.detail == "until":
            return any(("a stalemate", finding.place) in auditor.reached for _, auditor in self._audits())
        if "A step cannot be played" in finding.message:
            return any(
                "a step with no value" in one.reached or one.may_lack_value for _, one in self._audits()
            )
        lines = {place.line for place in finding.places}
        for inputs, auditor in self._audits():
            if all(str(inputs.get(name, value)) == str(value) for name, value in finding.witness.items()):
                for fault in _faults(auditor) | auditor.unaimed:
                    is_a_wait = fault.place in self.waits
                    if fault.why == finding.check and (is_a_wait or fault.place.line in lines):
                        return True
        return False

    def _idle(self, finding):
        """The cases of a question that differ only in that input or setting come to the same."""
        seen, name = {}, finding.detail
        for routine, inputs, auditor in self.cases:
            is_setting = finding.place == getattr(self.model.settings.get(name), "place", None)
            if routine in self.model.questions.values() and (is_setting or routine.name == finding.subject):
                case = {key: value for key, value in (inputs | auditor.readings).items() if key != name}
                if auditor.cut or auditor.ties or auditor.met:
                    continue
                plain = [chances for chances in auditor.gave if not {Plan, Stages} & set(map(type, chances))]
                if seen.setdefault((routine, *case.items()), plain) != plain:
                    raise Disagreement("false finding", _said(finding))

    def _unreachable(self, finding):
        if finding.detail.startswith("test "):
            reached = set().union(*(auditor.reached for _, _, auditor in self.cases))
            is_not_in = any((finding.place, value, True) in reached for value in (True, False))
            return (finding.place, "never true" in finding.message, is_not_in) not in reached
        reached = {what for _, _, auditor in self.cases if auditor.in_force for what in auditor.reached}
        if finding.verdict == "vacuous":
            claim = self.model.claims[finding.subject]
            plain = not any(getattr(node, "word", "") == "implies" for node in s.walk(claim))
            # A figure that brute force can only bound may turn out to have no value; so may a line that it skips.
            valueless = "has no value" in finding.message
            own = [one for routine, _, one in self.cases if routine is claim]
            own = [one for one in own if not (valueless and (one.cut or one.may_lack_value))]
            return not (plain and any(True in one.gave for one in own))
        rule = self.model.rules.get(finding.subject)
        if rule and rule.result and rule.result.place == finding.place:
            return not all((finding.place, option) in reached for option in rule.result.options)
        return finding.place not in reached

    def _none_passed_over(self, report):
        """One fault may hide another, so only a report with no error at all has passed over them."""
        errors = {finding.check for finding in report.findings if finding.severity == "error"}
        for fault in self.faults:
            excused = fault.place in self.waits and fault.place.line in self.hazards
            if not (excused or errors & {fault.why, "unknown", *FAULTS}):
                raise Disagreement("silent pass", f"{fault.why} at {fault.place}")
        for why, name in self.in_tables:
            if why not in errors:
                raise Disagreement("silent pass", f"{why} in the table `{name}`")


def _examples(model, report, effort):
    tally = Counter()
    for example in model.examples.values():
        interpreters = [Interpreter(model, effort=effort) for _ in example.lines]
        holds = all(map(example_holds, interpreters, example.lines))
        if not any(one.cut or one.ties for one in interpreters):
            _check(report, "example-mismatch", holds, lambda entry, name=example.name: entry.subject == name)
            tally["examples upheld"] += 1
    return tally


def _statements(model, report, effort):
    if not model.statements:
        return Counter()
    interpreter, statements = Interpreter(model, effort=effort), model.statements.values()
    versions = [[one for one in statements if one.version in ("", name)] for name in ("", *model.versions)]
    holds = not any(contradict(interpreter, version) for version in versions)
    if holds == any(finding.check == "contradiction" for finding in report.findings):
        raise Disagreement("false finding" if holds else "silent pass", "a contradiction")
    return Counter(["statements upheld"])


def _check(report, check, holds, is_about):
    for entry in report.findings if holds else report.proved:
        if entry.check == check and is_about(entry):
            raise Disagreement("false finding" if holds else "false proof", _said(entry))
