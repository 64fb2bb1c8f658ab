"""Dice as they are pasted from a chat: what is set aside, and what other rollers read differently."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

from odds.errors import RulebookError
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.dialects import in_this_notation
from odds.language.dice_notes import notes_on
from odds.language.hints import meant_dice
from odds.language.loader import build_roll
from odds.language.types import Kind
from odds.language.values import listed
from odds.limits import Limits

COMMAND = re.compile(
    r"\s*[/!](r|roll|gm?r|gmroll|br|broll|blindroll|sr|selfroll|pr|publicroll)\b:?", re.IGNORECASE
)
_LONGEST = 1000
_MOST_NOTES = 20
_BRACKETED = re.compile(r"(?<=[\w%!})\]]) ?(\[ *[^\W\d][^\[\]]*\])")
_WORD = r"[^\W\d_]+(?:['’-][^\W\d_]{2,}|['’]s)*"
_BARE = re.compile(rf"(?:[\d%!}})\]]|\d[a-zA-Z]{{1,2}}) +({_WORD}(?:,? +{_WORD})*[.!]?)(?= *(?:[-+−–]|$))")
_ASIDE = re.compile(rf"(?<=[\d%!}})\]]) +((?:\(|\*\*){_WORD}(?:,? +{_WORD})*(?:\)|\*\*))")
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
_COMMENT = re.compile(r" ?(/\*.*?\*/)")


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
        built, rewritten = build_roll(text, limits), None
    except RulebookError as error:
        code, labels = _without_labels(code) if len(code) < _LONGEST else (code, [])
        rewritten, aside = in_this_notation(code.lower()) if '"' not in code else None, labels + aside
        try:
            if not (labels or rewritten):
                raise
            built = build_roll(rewritten.text if rewritten else code, limits)
        except RulebookError as last:
            if rewritten:  # the place is in text that nobody typed
                raise RulebookError(last.message, error.place, last.help) from None
            last.help = meant_dice(text) or last.help
            raise
    notes = (
        [f"Set aside, as no part of the roll: {listed([f'`{label}`' for label in aside])}."] if aside else []
    )
    notes += rewritten.notes if rewritten else ()
    notes += (note for _, note in islice(notes_on(built[1], is_pasted=not rewritten), _MOST_NOTES))
    return Pasted(*built, tuple(dict.fromkeys(notes)))


def _is_inline(text: str) -> bool:
    """Whether `[[...]]` is a chat's roll within a line. As a list of lists it would be handed to something."""
    return not re.search(r"\w\(|\b(in|for)\b|\]\]\[\d|[=!]=", text)


def _without_labels(text: str) -> tuple[str, list[str]]:
    aside: list[str] = []
    if command := COMMAND.match(text):
        aside, text = [command[0].strip()], text[command.end() :]
    aside += _COMMENT.findall(text)
    text = _COMMENT.sub("", text)
    modified = re.search(r"d(\d+|%)[a-z!]|\}[kd]", text, re.IGNORECASE)

    def without(found: re.Match[str]) -> str:
        label = found[1]
        if label[0] != "[":
            changes = bool(_CHANGING.search(label)) or label.lower().startswith("and ")
        else:  # `[d2]` picks from a list, and `4d6[drop lowest]` is surely meant to drop
            changes = bool(
                re.search(rf"\w\(|\bd\d{'' if modified else f'|{_MODIFYING}'}", label, re.IGNORECASE)
            )
        if changes:
            return found[0]
        aside.append(label)
        return found[0][: found.start(1) - found.start()].rstrip()

    return _BARE.sub(without, _ASIDE.sub(without, _BRACKETED.sub(without, text))), aside
