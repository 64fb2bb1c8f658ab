"""Dice as they are pasted from a chat: what is set aside, and what other rollers read differently."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from odds.errors import OverBudget, RulebookError
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.loader import build_roll
from odds.language.types import Kind
from odds.language.values import listed
from odds.limits import Limits

COMMAND = re.compile(
    r"\s*[/!](r|roll|gm?r|gmroll|br|broll|blindroll|sr|selfroll|pr|publicroll)\b:?", re.IGNORECASE
)
_LONGEST = 1000
_BRACKETED = re.compile(r"(?<=[\w%!})\]]) ?(\[ *[^\W\d][^\[\]]*\])")
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]{2,}|['’]s)*"
_BARE = re.compile(rf"(?:[\d%!}})\]]|\d[a-zA-Z]{{1,2}}) +({_WORD}(?:,? +{_WORD})*[.!]?)(?= *(?:[-+−–]|$))")
_ASIDE = re.compile(rf"(?<=[\d%!}})\]]) +(\({_WORD}(?:,? +{_WORD})*\))")
_INLINE = re.compile(r"\[\[([^\[\],]*)\]\]")
_EXPLODING = re.compile(r"(d\d+xo?)(\d+(?:k|d[hlf]|cs|r[or]|m[ia]))", re.IGNORECASE)
"""No modifier can follow a product, so this `x10` is Foundry's."""
_MODIFYING = r"drop|discard|keep|kept|re-?roll|explod|(dis)?adv(antage)?\b|\bdis\b|penetrat|highest|lowest"
_CHANGING = re.compile(
    rf"\b({_MODIFYING}|ignor|remov|subtract|multipl|divid|doubl|tripl|halv|maximi[sz]|minimi[sz]|averag|success|fail"
    r"|repeat|round(ed|ing)|count|cancel|compound|(crit(ical)?s?|high(er)?|low(er)?|best|worst|top|bottom|take|taking"
    r"|twice|thrice|once|again|half|plus|minus|add(ed|ing)?|times|per|each|every|min(imum)?|max(imum)?|least|most|less"
    r"|more|over|under|above|below|up|down|vs|versus|against|dc|if|unless|else|or|not|in|is|mod(ifier)?|bonus|penalty"
    r"|ones?|twos?|threes?|fours?|fives?|six(es)?|tens?|aces?|acing|wild|open|ea|[a-z]|[kdp][hlf]|r[ora]|c[sf]|xo|m[iat]"
    r"|s[adf]|even|odd|squared|negative|resist(ed|ance)|vulnerab\w+|sum|sorted)\b)",
    re.IGNORECASE,
)
_DICE = r"(?<![\w.)])(?P<dice>(?P<count>\d{0,9})d(?P<sides>\d{1,9}))"
_TEST = r"(?P<sign>[<>]=?|==?) *(?P<number>\d{1,9})(?![\w.])"
_OR_EQUAL = {">": ">=", "<": "<="}


class Pasted(NamedTuple):
    model: d.Model
    expression: s.Expr
    kind: Kind
    notes: tuple[str, ...]


def read_pasted(text: str, limits: Limits) -> Pasted:
    """Text that can be read whole is, so nothing that has a meaning is ever taken for a label."""
    text = " ".join(text.split())
    if len(text) < _LONGEST:
        text = _EXPLODING.sub(r"\1=\2", _INLINE.sub(r"(\1)", text) if _is_inline(text) else text)
    code, mark, comment = (text, "", "") if '"' in text.partition("#")[0] else text.partition("#")
    aside = [mark + comment] if comment.strip() else []
    try:
        built = build_roll(text, limits)
    except RulebookError as error:
        code, labels = _without_labels(code) if len(code) < _LONGEST else (code, [])
        if not labels or isinstance(error, OverBudget):
            raise
        built, aside = build_roll(code, limits), labels + aside
    notes = [f"Set aside, as no part of the roll: {listed([f'`{one}`' for one in aside])}."] if aside else []
    return Pasted(*built, (*notes, *dict.fromkeys(_other_readings(code[:_LONGEST].lower()))))


def _is_inline(text: str) -> bool:
    """Whether `[[...]]` is a chat's roll within a line. As a list of lists it would be handed to something."""
    return not re.search(r"\w\(|\b(in|for)\b|\]\]\[\d|[=!]=", text)


def _without_labels(text: str) -> tuple[str, list[str]]:
    aside: list[str] = []
    if command := COMMAND.match(text):
        aside, text = [command[0].strip()], text[command.end() :]
    modified = re.search(r"d(\d+|%)[a-z!]|\}[kd]", text, re.IGNORECASE)

    def without(found: re.Match[str]) -> str:
        label = found[1]
        if label[0] != "[":
            changes = bool(_CHANGING.search(label)) or label.lower().startswith("and ")
        else:  # `[d2]` picks from a list, and `4d6[drop lowest]` is surely meant to drop
            changes = bool(re.search(rf"\bd\d{'' if modified else f'|{_MODIFYING}'}", label, re.IGNORECASE))
        if changes:
            return found[0]
        aside.append(label)
        return found[0][: found.start(1) - found.start()].rstrip()

    return _BARE.sub(without, _ASIDE.sub(without, _BRACKETED.sub(without, text))), aside


def _other_readings(text: str) -> Iterator[str]:
    def each(pattern: str) -> Iterator[tuple[re.Match[str], str, int, int]]:
        for found in re.finditer(_DICE + pattern, text):
            yield found, found["dice"], int(found["sides"]), int(found["number"])

    for found, dice, _, number in each(rf"(?P<how>!!?p?){_TEST}"):
        how, sign = found["how"], _OR_EQUAL.get(found["sign"], found["sign"])
        here = "tests for any other total" if how + sign == "!=" else "compares the total"
        there = f"{dice}{how * (how != '!')}x{sign}{number}"
        yield f"Here `{found[0]}` {here}. In Roll20 the test says which faces explode; for that, write `{there}`."
    for found, dice, sides, number in each(r"x(?P<number>\d{1,9})(?![\w.])"):
        if number <= sides:
            yield (
                f"Here `{found[0]}` multiplies by {number}. In Foundry it explodes on {number};"
                f" for that, write `{dice}x={number}`."
            )
    for found, dice, _, number in each(r"x *(?P<sign>[-+]) *(?P<number>\d{1,9})"):
        yield (
            f"Here `{found[0]}` multiplies by {found['sign']}{number}. In Foundry the dice explode;"
            f" for that, write `{dice}!{found['sign']}{number}`."
        )
    for found, dice, _, number in each(rf"k{_TEST}"):
        sign = "==" if found["sign"] == "=" else found["sign"]
        yield (
            f"Here `{found[0]}` compares the highest die. In Avrae it keeps every die that passes the test;"
            f" for that, write `sum(die for die in pool({dice}) where die {sign} {number})`."
        )
    for found, dice, _, number in each(r"(?P<before>[\w!<>=]*?r[or])(?P<sign>[<>])(?P<number>\d{1,9})"):
        there = f"{dice}{found['before']}{found['sign']}={number}"
        yield (
            f"Here `{found[0]}` does not reroll a {number}, as in Foundry and Avrae. In Roll20 it does;"
            f" for that, write `{there}`."
        )
    for found, dice, _, _ in each(r"cs[<>=]*(?P<number>\d{1,9})(?![\w.])"):
        if int(found["count"] or 1) == 1:
            yield f"Here `{found[0]}` is 1 or 0. In Roll20 `cs` only marks a critical; for that, write `{dice}`."
    for found in re.finditer(rf"(?<![\w)])(?P<group>\{{[^{{}}]*,[^{{}}]*\}}) *{_TEST}", text):
        there = f"{found['group']}cs{_OR_EQUAL.get(found['sign'], found['sign'])}{found['number']}"
        yield f"Here `{found[0]}` compares the total. In Roll20 it counts those that pass; for that, write `{there}`."
    for found, dice, sides, number in each(rf"(?P<before>(?:[kd][hl]?\d+|r[or][<>=]*\d+)*) *{_TEST}"):
        sign, several = found["sign"], int(found["count"] or 1) > 1
        if number <= sides and (several or sign in _OR_EQUAL):
            there = f"{dice}{found['before']}cs{_OR_EQUAL.get(sign, sign)}{number}"
            also = f", a {number} included" * (sign in _OR_EQUAL)
            yield (
                f"Here `{found[0]}` compares the total. In Roll20 it counts the dice that pass{also};"
                f" for that, write `{there}`."
            )
