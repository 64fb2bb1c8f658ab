"""Where each input of an answer came from, when a character sheet is used."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from odds.answers.distribution import Json, json_value
from odds.language.values import Value

Source = Literal["given", "sheet", "worked_out", "default"]


@dataclass(frozen=True, kw_only=True)
class Origin:
    name: str
    title: str
    value: Value
    text: str
    """The input and its value as a player says them: Int 58. Empty for a no that nobody stated."""
    source: Source
    basis: tuple[Origin, ...] = ()
    """What it was worked out from."""

    def to_json(self) -> Json:
        basis = {"basis": {origin.name: origin.to_json() for origin in self.basis}} if self.basis else {}
        return {"value": json_value(self.value), "source": self.source, **basis}


@dataclass(frozen=True)
class Provenance:
    sheet: str
    """The name of the file."""
    inputs: Mapping[str, Origin]
    """Every input that has a value."""
    readings: tuple[str, ...] = ()
    """The rulings and settings of this answer that the sheet picked."""

    def sentences(self) -> list[str]:
        def listed(source: Source) -> list[str]:
            return [origin.text for origin in self.inputs.values() if origin.source == source and origin.text]

        readings = [f"the reading of {name}" for name in self.readings]
        worked_out = [
            origin for origin in self.inputs.values() if origin.source == "worked_out" and origin.text
        ]
        lines = {
            "Given": ", ".join(listed("given")),
            f"From {self.sheet}": ", ".join(listed("sheet") + readings) or "nothing that this question takes",
            "Worked out": "; ".join(origin.text + _from(origin.basis) for origin in worked_out),
            "Defaults": ", ".join(listed("default")),
        }
        return [f"{lead}: {said}" for lead, said in lines.items() if said]

    @staticmethod
    def shared(rows: Iterable[Provenance | None]) -> Provenance | None:
        """What the rows of a sweep have in common. An input whose value differs keeps only its title."""
        known = [row for row in rows if row]
        if not known:
            return None
        alike = {}
        for name, first in known[0].inputs.items():
            others = [row.inputs.get(name) for row in known]
            if all(other == first for other in others):
                alike[name] = first
            elif first.source != "given":
                same = all(other and other.value == first.value for other in others)
                alike[name] = replace(first, text=first.text if same else first.title, basis=())
        return replace(known[0], inputs=alike)

    def to_json(self) -> Json:
        inputs = {name: origin.to_json() for name, origin in self.inputs.items()}
        return {"sheet": self.sheet, "inputs": inputs, "readings": list(self.readings)}


def _from(basis: Sequence[Origin]) -> str:
    def parts(origins: Sequence[Origin]) -> Iterator[str]:
        for origin in origins:
            if origin.text:
                yield origin.text + (" (default)" if origin.source == "default" else "")

    said = ", ".join(parts(basis))
    return f", from {said}" if said else ""
