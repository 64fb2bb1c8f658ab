"""Notes on dice that other rollers read differently, with how to write what those rollers mean."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from odds.errors import Place
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.parsing.modifiers import STAGES, parts_of

_TEST = re.compile(r"(?P<space> *)(?P<sign>[<>]=?|[!=]?=) *(?P<number>\d{1,9})(?![\w.])")
_TIMES = re.compile(r"x *(?P<sign>[-+]?) *(?P<number>\d{1,9})(?![\w.])")
_OR_EQUAL = {">": ">=", "<": "<="}
_IN_WORDS = {">": "more than {}", "<": "less than {}", ">=": "{} or more", "<=": "{} or less"}


def notes_on(node: s.Node, is_pasted: bool = False) -> Iterator[tuple[Place, str]]:
    """The notes on all dice under a node. Dice in a rulebook get fewer than those pasted from a chat."""
    for part in s.walk(node):
        if isinstance(part, s.Dice) and part.written:
            notes = [*_on_what_follows(part, is_pasted), *_on_modifiers(part, is_pasted), *_on_order(part)]
            yield from ((part.place, note) for note in notes)
        elif isinstance(part, s.Operation) and part.name == "sum" and part.place.text[:1] in ("{", "("):
            yield from ((part.place, note) for note in _on_set(part.place))
        elif isinstance(part, d.Table):
            cells = (cell for row in part.rows for cell in row.cells if isinstance(cell, s.Expr))
            yield from (note for cell in cells for note in notes_on(cell))


def _after(place: Place) -> str:
    """The rest of the line, unless brackets already say where the roll ends."""
    is_bracketed = place.text.startswith("(") and place.text.endswith(")")
    return "" if is_bracketed else place.source[place.column - 1 + place.width :][:40].lower()


def _by_roller(does: str, stem: str, sign: str, number: str) -> str:
    """Roll20 takes `>` for "or more". rpg-dice-roller takes it as written."""

    def said(rollers: str, sign: str) -> str:
        faces = _IN_WORDS.get(sign, "{}").format(number)
        return f"In {rollers} it {does} {faces}; for that, write `{stem}{sign}{number}`."

    if sign in _OR_EQUAL:
        return f"{said('Roll20', _OR_EQUAL[sign])} {said('rpg-dice-roller', sign)}"
    return said("Roll20 and rpg-dice-roller", sign)


def _on_what_follows(dice: s.Dice, is_pasted: bool) -> Iterator[str]:
    text, after = "".join(dice.written), _after(dice.place)
    sides, is_several = getattr(dice.faces, "value", 0), getattr(dice.count, "value", 2) != 1
    if (times := _TIMES.match(after)) and not dice.explode:
        sign, number = times["sign"], times["number"]
        here = f"Here `{text}{times[0]}` multiplies by {sign}{number}."
        if sign:
            yield f"{here} In Foundry the dice explode; for that, write `{text}!{sign}{number}`."
        elif int(number) <= sides:
            yield f"{here} In Foundry it explodes on {number}; for that, write `{text}x={number}`."
    if not (test := _TEST.match(after)) or (test["space"] and not is_pasted):
        return
    sign, number, last = test["sign"], test["number"], dice.written[-1]
    here = f"Here `{text}{test[0]}` {'tests for any other total' if sign == '!=' else 'compares the total'}."
    if not test["space"] and (sign == "!=" or last in ("!", "!!", "!p", "!!p")):
        stem = f"{text}!" if sign == "!=" else text
        stem = stem[:-1] if stem.endswith("!") and not stem.endswith("!!") else stem
        yield f"{here} {_by_roller('explodes on', f'{stem}x', sign.removeprefix('!'), number)}"
    elif last == "k" and not test["space"]:
        kept = f"sum(die for die in pool({text[:-1]}) where die {'==' if sign == '=' else sign} {number})"
        here = here.replace("total", "highest die")
        yield f"{here} In Avrae it keeps every die that passes the test; for that, write `{kept}`."
    elif int(number) <= sides and sign != "!=" and (is_several or (is_pasted and sign in _OR_EQUAL)):
        if all(modifier.kind != "successes" for modifier in dice.modifiers):
            yield f"{here} {_by_roller('counts the dice that show', f'{text}cs', sign, number)}"


def _on_modifiers(dice: s.Dice, is_pasted: bool) -> Iterator[str]:
    text, keeps = "".join(dice.written), []
    for position, modifier in enumerate(dice.written[1:], 1):
        word, sign, number = parts_of(modifier)
        before, after = "".join(dice.written[:position]), "".join(dice.written[position + 1 :])
        if word in ("ro", "rr") and sign in _OR_EQUAL:
            yield (
                f"Here `{text}` does not reroll a {number}, as in Foundry, Avrae and rpg-dice-roller."
                f" In Roll20 it does; for that, write `{before}{word}{sign}={number}{after}`."
            )
        elif (
            word == "cs" and is_pasted and (getattr(dice.count, "value", 0) == 1 or sign not in (">=", "<="))
        ):
            yield (
                f"Here `{text}` counts successes, as in Foundry. In Roll20 and rpg-dice-roller `cs` only marks"
                f" a critical; for that, write `{before}`."
            )
        elif word == "k" and number and is_pasted:
            yield (
                f"Here `k{number}` keeps the highest {number}. In Avrae it keeps the dice that show {number};"
                f" for that, write `sum(die for die in pool({before}) where die == {number})`."
            )
        keeps += [modifier] if STAGES[word] == "keep" else []
    yield from _on_keeps(text, keeps)


def _on_keeps(text: str, keeps: Sequence[str]) -> Iterator[str]:
    """A note on dice that are kept or dropped twice. Dropping from each end needs none, as all rollers agree."""
    ends = {{"d": "l", "k": "h"}.get(word, word[-1]) for word, _, _ in map(parts_of, keeps)}
    if len(keeps) > 1 and (len(ends) < len(keeps) or any(keep[0] == "k" for keep in keeps)):
        yield (
            f"Here `{keeps[1]}` in `{text}` picks among what `{keeps[0]}` leaves, as in Foundry."
            " In Avrae and rpg-dice-roller each may pick among all that were rolled;"
            " for that, name the dice by rank, as in `sum(dice[1] + dice[4] for dice in [pool(4d6)])`."
        )


def _on_set(place: Place) -> Iterator[str]:
    text = place.text.lower()
    if re.fullmatch(r"\{[^,]*\}", text) and (test := _TEST.match(_after(place))):
        yield (
            f"Here `{text}{test[0]}` compares the total, as in rpg-dice-roller. In Roll20 each die is tested, with"
            " what is added to it; for that, count the dice that pass, as in `3d20cs>=16`."
        )
    if not (found := re.fullmatch(r"([{(].*,.*[})]) *((?:[a-z]+\d* *)*)", text)):
        return
    keeps = [keep for keep in re.findall(r"[a-z]+\d*", found[2]) if STAGES.get(parts_of(keep)[0]) == "keep"]
    yield from _on_keeps(text, keeps)
    test = _TEST.match(_after(place))
    if text[0] == "(" and keeps and parts_of(keeps[-1])[0] == "k":
        passes = f"{test['sign']} {test['number']}" if test else f"== {keeps[-1][1:] or 1}"
        yield (
            f"Here `k` keeps the highest. In Avrae it keeps those that pass a test; for that, write"
            f" `sum(roll for roll in [{found[1][1:-1]}] where roll {passes})`."
        )
    elif text[0] == "{" and test:
        others = _by_roller("counts the rolls that come to", f"{text}cs", test["sign"], test["number"])
        yield f"Here `{text}{test[0]}` compares the total. {others}"


def _on_order(dice: s.Dice) -> Iterator[str]:
    """The order matters just where dice are rerolled or exploded after something else was done to them."""
    runs = [
        (stage, list(run)) for stage, run in groupby(dice.written[1:], lambda text: STAGES[parts_of(text)[0]])
    ]
    steps = [run for run in runs if run[0] not in ("count", "sort")]
    if not any(stage in ("reroll", "explode") for stage, _ in steps[1:]):
        return
    die = f"1d{dice.written[0].rpartition('d')[2]}"
    items = f"pool({dice.written[0]}{''.join(steps[0][1])})"
    counts = [parts_of(text) for stage, run in runs if stage == "count" for text in run]
    for number, (stage, run) in enumerate(steps[1:], 2):
        top = getattr(dice.faces, "value", None) or f"max(face for face in [{die[2:].strip('{}')}])"
        items = _applied(items, stage, run, die, str(top), is_summed=number == len(steps) and not counts)
    passing = {word: f"die {_as_test(sign, number)}" for word, sign, number in counts}
    worth = f"(1 if {passing['cs']} else 0)" if passing else ""
    worth = f"(-1 if {passing['df']} else {worth[1:]}" if "df" in passing else worth
    total = f"sum({worth} for die in {items})" if worth else f"sum({items})"
    yield (
        f"Here `{''.join(dice.written)}` rerolls every die first, extra dice too, then explodes, then caps and keeps,"
        f" in whatever order it is written. Avrae and Foundry go in the order written; for that, write `{total}`."
    )


def _as_test(sign: str, number: str) -> str:
    return f"{'==' if sign in ('', '=') else sign} {number}"


def _applied(items: str, stage: str, run: list[str], die: str, top: str, is_summed: bool) -> str:
    """The list of dice that some modifiers of one stage make of a list that is already rolled."""
    parts = [parts_of(text) for text in run]
    if stage == "explode":
        test = (
            " or ".join(f"die {_as_test(sign, number)}" for _, sign, number in parts if number)
            or f"die == {top}"
        )
        words = "".join(word for word, _, _ in parts)
        extra = die if "xo" in words else die + "".join(run)
        if is_summed or "!!" in words:
            return f"[die + ({extra}{' - 1' if 'p' in words else ''} if {test} else 0) for die in {items}]"
        return f"[new for die in {items}, new in (pool([die], {extra}) if {test} else [die])]"
    for word, same in groupby(parts, lambda part: part[0]) if stage == "reroll" else ():
        tests = list(same)
        again = die + "".join("".join(test) for test in tests if word == "rr")
        test = " or ".join(f"die {_as_test(sign, number)}" for _, sign, number in tests)
        items = f"[({again} if {test} else die) for die in {items}]"
    for word, _, number in parts if stage != "reroll" else ():
        if stage == "bound":
            items = f"[{'max' if word.startswith('mi') else 'min'}(die, {number}) for die in {items}]"
        elif word[0] == "k":
            items = f"{'lowest' if word == 'kl' else 'highest'}({number or 1}, {items})"
        else:
            rest = f"{'lowest' if word[-1] == 'h' else 'highest'}(max(0, count(dice) - {number or 1}), dice)"
            items = f"[die for dice in [{items}], die in {rest}]"
    return items
