"""A report as a document: which sections it has, in which order, and how much each says."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from odds.answers.wording import counted
from verify.findings import Finding, Loose, Proof, Remark
from verify.formats.document import Card, Document, Item, Section, line_of
from verify.formats.view import SEVERITIES, View, by_place, headline, is_guess, particulars, quoted

_CROWD = 12
"""New findings past which a terminal says less of each."""
_MOST_PROOFS, _MOST_PROOFS_IN_A_CROWD = 60, 12
_OF_TABLES = ("gap", "overlap", "out-of-range", "near-duplicate")
_VERDICTS = ("proved", "refuted", "vacuous", "unknown", "blocked", "possible", "bounded", "skipped")


def outline(view: View, terminal: bool = False) -> Document:
    return _Outline(view, terminal).document()


class _Outline:
    def __init__(self, view: View, terminal: bool) -> None:
        self.view, self.report, self.terminal = view, view.report, terminal
        self.brief = terminal and not view.verbose
        self.crowded = self.brief and len(view.new) > _CROWD
        self._helped: set[str] = set()
        self._file_names = Counter(PurePath(file).name for file in {found.place.file for found in view.new})

    def document(self) -> Document:
        view, report = self.view, self.report
        in_full = [finding for finding in view.new if view.verbose or not (finding.contrast or finding.term)]
        asides = [finding for finding in in_full if self.crowded and finding.check == "near-duplicate"]
        findings = [
            Section(
                "" if self.terminal else f"New {severity}s" if view.comparison else f"{severity.title()}s",
                cards=[
                    self._card(found)
                    for found in in_full
                    if found.severity == severity and found not in asides
                ],
            )
            for severity in SEVERITIES
        ]
        others = [
            Section(
                "note[near-duplicate] Names and rows to look at",
                [Item(finding.message, self._short(finding)) for finding in asides],
            ),
            self._undefined(),
            self._rulings(),
            self._assumptions(),
            self._known(),
            Section(
                "Mended since the baseline",
                [Item(entry.message, f"[{entry.check}] {entry.subject}") for entry in view.mended],
            ),
            Section("Proved", self._proved(), folded=len(report.proved) > _MOST_PROOFS),
            Section("Searched on a grid, not proved", list(map(_proof, by_place(report.bounded)))),
            Section("Loose: nothing would notice this change", _loose(report.loose)),
            Section("No formal rule", _informal(report.informal), folded=True),
            Section("Skipped", _remarks(report.skipped)),
            Section("Could not be read", _remarks(report.unreadable)),
            Section("Readings", self._readings()),
        ]
        if self.terminal:
            sections = [
                *findings,
                *(replace(part, title=f"{part.title}:") for part in (*others, self._errors())),
            ]
        else:
            sections = [self._errors(), *findings, *others]
        summary = [view.summary, *_obligations(report.obligations)]
        return Document("Verification report", summary[::-1] if self.terminal else summary, sections)

    def _card(self, finding: Finding) -> Card:
        """A crowded report gives each piece of help once, and less of what is not an error."""
        card = Card(
            finding.severity,
            finding.check,
            finding.subject,
            finding.message,
            finding.place,
            particulars(finding),
        )
        if not self.crowded:
            return card
        is_error = finding.severity == "error"
        spared = {"story", "then"} if is_error else {"story", "then", "extent", "help", "rests on"}
        fields = [
            (label, text)
            for label, text in particulars(finding, brief=True)
            if label not in spared and not (label == "help" and text in self._helped)
        ]
        self._helped.update(text for label, text in fields if label == "help")
        place = finding.place if is_error else replace(finding.place, source="")
        return card._replace(
            place=place, fields=fields, also=[at.line for at in quoted(finding)], carets=False
        )

    def _short(self, finding: Finding) -> str:
        """Its line, and its file without the folders unless another finding's file has the same name."""
        name = PurePath(finding.place.file).name
        return f"{name}:{finding.place.line}" if self._file_names[name] == 1 else line_of(finding.place)

    def _undefined(self) -> Section:
        def item(finding: Finding) -> Item:
            if self.crowded:
                return Item(finding.term, finding.subject)
            extent = f" ({finding.extent})" if finding.extent else ""
            return Item(finding.term + extent, finding.subject, finding.place)

        title = "Terms that the rules use and never define"
        items = [item(finding) for finding in self.view.new if finding.term]
        return Section(f"warning[undefined] {title}" if self.terminal else title, items)

    def _rulings(self) -> Section:
        """The one that moves a result most comes first."""
        contrasts = [(finding.contrast, finding) for finding in self.view.new if finding.contrast]
        rows = [
            [finding.subject, contrast.result, " / ".join(map(": ".join, contrast.figures))]
            + ([] if self.terminal else [f"`{finding.command}`" if finding.command else ""])
            for contrast, finding in sorted(contrasts, key=lambda pair: -pair[0].shift)
        ]
        title = "Rulings, ranked by the widest difference found on a grid"
        columns = ["Ruling", "Result", "Reading in force / the other"]
        if not self.terminal:
            return Section(title, columns=[*columns, "Command"], rows=rows)
        remark = "--verbose gives the inputs and a command for each" if self.brief else ""
        return Section(f"note[ambiguity] {title}", columns=columns, rows=rows, remark=remark)

    def _assumptions(self) -> Section:
        assumed = sorted(self.report.assumptions, key=lambda premise: premise.place)
        items = [
            Item(premise.message, premise.name, None if self.terminal else premise.place)
            for premise in assumed
        ]
        if self.crowded and len(items) > _CROWD:
            items = [Item(", ".join(premise.name for premise in assumed) + "; --verbose says what each is")]
        return Section("Assumed, where the source is silent", items)

    def _known(self) -> Section:
        title, known = "Known, in the baseline", self.view.known
        if not self.brief:
            return Section(title, cards=list(map(self._card, known)), folded=bool(self.view.new))
        items = [
            Item(
                found.gist or found.message, f"{found.place}: {found.severity}[{found.check}] {found.subject}"
            )
            for found in known
        ]
        return Section(title, items, one_line_each=True)

    def _errors(self) -> Section:
        items = [
            Item(
                found.gist or found.message,
                f"{self._short(found)} {found.check} {found.subject}",
                starred=is_guess(found),
            )
            for found in self.view.errors
        ]
        title = "Errors" if self.terminal else "Errors in brief"
        if any(item.starred for item in items):
            title += " (* rests on an assumption or a reading)"
        return Section(title, items, one_line_each=True)

    def _readings(self) -> list[Item]:
        """Those that the table of rulings does not give, and those that were checked at one value only."""
        tabled = {finding.subject for finding in self.view.new if finding.contrast and self.brief}
        readings = {name: f"{name}={value}" for name, value in sorted(self.report.readings.items())}
        held = ", ".join(readings.get(name, name) for name in sorted(set(self.report.held)))
        rest = ", ".join(said for name, said in readings.items() if name not in {*tabled, *self.report.held})
        return [Item(text) for text in (rest, held and f"Checked only at these values: {held}") if text]

    def _proved(self) -> list[Item]:
        """The author's own claims lead. A long list of sound tables would bury the findings, so it is only counted."""
        proofs = sorted(by_place(self.report.proved), key=lambda proof: proof.check != "broken-claim")
        if self.view.verbose:
            return list(map(_proof, proofs))
        listed = [proof for proof in proofs if not proof.routine]
        if len(listed) > _MOST_PROOFS:
            listed = [proof for proof in listed if proof.check not in _OF_TABLES]
        if len(listed) > _MOST_PROOFS:
            listed = [proof for proof in listed if proof.check == "broken-claim"][:_MOST_PROOFS]
        items = list(dict.fromkeys(_proof(proof, placed=not self.terminal) for proof in listed))
        if self.crowded and len(items) > _MOST_PROOFS_IN_A_CROWD:
            at_fault = {
                finding.subject for finding in self.report.findings
            }  # a bare name would read as a clean bill
            listed = [proof for proof in listed if proof.subject not in at_fault]
            items = [Item(", ".join(dict.fromkeys(proof.subject for proof in listed)))] if listed else []
        if rest := len(proofs) - len(listed):
            files = counted(len({proof.place.file for proof in proofs}), "file")
            items.append(
                Item(f"{counted(rest, 'more check' if listed else 'check')} in {files}; --verbose lists them")
            )
        return items


def _proof(proof: Proof, placed: bool = True) -> Item:
    over = f" (over {proof.over})" if proof.over else ""
    return Item(headline(proof) + over, line_of(proof.place) if placed else "")


def _remarks(remarks: Iterable[Remark]) -> list[Item]:
    return [Item(remark.message, line_of(remark.place)) for remark in by_place(remarks)]


def _loose(changes: Sequence[Loose] | None) -> list[Item]:
    if changes is not None and not changes:
        return [Item("none: something notices a step in each number and comparison")]
    return [
        Item(
            f"{loose.change}, in `{' '.join(loose.place.source.split())}`",
            str(loose.place),
            notes=[f"pin it with `{loose.pin}`" if loose.pin else "no line was found that would pin it"],
        )
        for loose in changes or ()
    ]


def _informal(remarks: Sequence[Remark]) -> list[Item]:
    headings = defaultdict(list)
    for remark in by_place(remarks):
        headings[remark.place.file].append(remark.message)
    return [Item("; ".join(titles), file) for file, titles in headings.items()]


def _obligations(verdicts: Mapping[str, int]) -> list[str]:
    counts = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in _VERDICTS if verdicts.get(verdict))
    return [f"{counted(sum(verdicts.values()), 'obligation')}: {counts}."] if counts else []
