"""Dice in the rules that another roller would read differently."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from odds.language import declarations as d
from odds.language.dice_notes import notes_on
from verify.findings import Finding
from verify.ledger.obligation import Inspected


class DiceHaveOneMeaning(Inspected):
    check = "dice-notation"

    @classmethod
    def declarations(cls, model: d.Model) -> Iterable[d.Declaration]:
        return [declared for declared in (*model.routines, *model.tables.values()) if any(notes_on(declared))]

    def results(self) -> Iterator[Finding]:
        places = {note: place for place, note in reversed(list(notes_on(self.declared)))}
        for note, place in reversed(places.items()):
            here, _, elsewhere = note.partition(". ")
            detail = " ".join(here.split("`")[1:2])
            yield self.context.finding(
                self.check, self.declared.name, place, here, detail=detail, help=elsewhere
            )

    def behind(self, finding: Finding) -> Sequence[d.Declaration]:
        return ()
