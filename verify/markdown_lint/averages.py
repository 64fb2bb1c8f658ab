"""Printed averages, such as `11 (2d6 + 3)`, against their dice."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from odds.errors import Place
from odds.language.markdown import Document
from odds.language.notation import plain_terms, roll_pattern, tidy
from odds.language.rows import plain_cell
from odds.limits import Limits
from verify.findings import Finding, Proof, Remark
from verify.markdown_lint.context import Text, book, place_of, skipped, subject
from verify.markdown_lint.dice import average, roll_ends, rolling
from verify.markdown_lint.languages import DAMAGE, HEALTH, HIT, LEVEL, with_d

_NUMBER = r"(?P<number>\d{1,3}(?:,\d{3}){1,2}|\d{1,7}(?:\.\d{1,3})?)"
_GAP = r"(?:[\s*_`]|&nbsp;|</?(?:b|i|em|strong)>){0,8}"
_POINTS = rf"(?:hit points?|hp|{HEALTH})"
_NUMBER_FIRST = re.compile(
    rf"(?=\d)(?<![\d.]){_NUMBER}{_GAP}(?P<unit>(?:{_POINTS}|damage){_GAP})?\\?\((?P<dice>[^()]{{2,80}}?)\\?\)",
    re.IGNORECASE,
)
_NUMBER_AFTER = re.compile(
    rf"{_GAP}\((?P<unit>(?:avg|average)[.:]{{0,2}} ?|[~≈] ?)?{_NUMBER}(?P<points> ?{_POINTS}| avg\.?| average)?\)",
    re.IGNORECASE,
)
_MAY_FOLLOW_DICE = re.compile(r"\((?:[aA][vV]|[~≈]|[\d.,]{1,11}[ )hH])")
_AVERAGE_TITLE = re.compile(
    r"(?:average|avg|mean)\.?(?: (?:damage|dmg|roll|result|value|hp|hit points))?", re.IGNORECASE
)
_STAT = re.compile(r"\n(hp|hit_dice):[ \t\"']*([^\n\"']*)", re.IGNORECASE)
_JOINED_ON = re.compile(r"(?:\b(?:plus|and)|\d ?[+/;]|[½¼]) ?$")
_ROLLER = re.compile(r"^dice: ?|^/r(?:oll)? |\|.*|;.*")

# What stands just before a number that is a face, a rank or a count, and no average.
_NOT_AN_AVERAGE = re.compile(
    r"(?:\d ?(?:[-‐‑‒–—−/]|or|to|and|in|of|on)|[×#≤≥<]|[<>]=|(?<![a-z])x"
    r"|\b(?:on an?|of an?|dc|tn|ac|cr|hd|hit dice|levels?|lvl?|tiers?|ranks?|order|circle|stage|phase|step"
    r"|round|turn|day|week|room|area|table|page|p|no|size|grade|slot|rating|difficulty|recharges?|rolls?"
    r"|rolled|rolling|results?(?: of)?|roll of|attacks|atk?|att|appearing|max\w*|min\w*|at least|at most"
    rf"|up to|initiative|{LEVEL})[.:]{{0,2}}) ?$|[+−-]$"
)
_AVERAGE_BEFORE = re.compile(
    rf"\b(?:{_POINTS}|{HIT}|health|hit|failure|takes?|taking|deals?|dealing|regains?|regaining|heals?|restores?"
    r"|loses?|plus|extra|additional|damage|dmg|average|avg)[ .:=|–—-]{0,5}$"
)
_AVERAGE_AFTER = re.compile(rf" ?(?:[^\W\d]+ ){{0,3}}?(?:damage|healing|{DAMAGE}|{_POINTS})\b")
_HEALTH = re.compile(rf"\b(?:{_POINTS}|health)[ .:=|]{{0,4}}$")
_NEXT_IN_LIST = re.compile(r"[\s,;/*_]{0,6}(?:(?:and|or|then)[\s*_]{1,4})?(?:at )?")
_CONTEXT = 80


@dataclass(frozen=True, slots=True)
class _Printed:
    number: str
    dice: str
    place: Place
    certain: bool
    """Whether the words around it say that it is an average."""
    health: bool
    rounds_down: bool = True
    """Whether it is in the form `11 (2d6 + 3)`, in which books always round down."""
    is_named: bool = True
    """Whether that form, or a word such as "average", says what the number is."""

    @property
    def value(self) -> Fraction:
        return Fraction(self.number.replace(",", ""))


def check_averages(
    document: Document, texts: Sequence[Text], limits: Limits
) -> Iterator[Finding | Proof | Remark]:
    sound: dict[str, list[_Printed]] = {}
    wrong: dict[str, list[tuple[_Printed, Fraction]]] = {}
    for printed in (*_in_brackets(document, texts), *_in_columns(document), *_in_statblocks(document)):
        mean, name = average(printed.dice, limits), subject(document, printed.place.line)
        if isinstance(mean, str):
            if printed.certain:
                yield skipped(document, printed.place, mean)
        elif _agrees(printed, mean):
            sound.setdefault(name, []).append(printed)
        elif printed.health and _is_full_first_die(printed, mean):
            reason = (
                f"`{printed.number} ({printed.dice})` seems to count a die at its highest, not its average"
            )
            yield skipped(document, printed.place, reason)
        elif printed.certain or _is_near_miss(printed, mean):
            wrong.setdefault(name, []).append((printed, mean))
    for name, mismatches in wrong.items():
        # Some games print a fixed amount after the dice, by a rule of their own such as half the greatest roll.
        unsaid = [printed for printed, _ in mismatches if not printed.is_named]
        if len(unsaid) > max(2, sum(not printed.is_named for printed in sound.get(name, ()))):
            reason = f"the numbers after dice, as in `{unsaid[0].place.text}`, are mostly not their averages"
            yield skipped(document, unsaid[0].place, reason)
            mismatches = [(printed, mean) for printed, mean in mismatches if printed.is_named]
        yield from (_mismatch(document, name, printed, mean) for printed, mean in mismatches)
    for name, averages in sound.items():
        many = f"{len(averages):,} printed averages match their dice"
        yield Proof(
            check="example-mismatch",
            subject=name,
            place=averages[0].place,
            message=many if len(averages) > 1 else "1 printed average matches its dice",
            over=", ".join(dict.fromkeys(printed.dice for printed in averages)),
        )


def _agrees(printed: _Printed, mean: Fraction) -> bool:
    if places := len(printed.number.partition(".")[2]):
        return abs(printed.value - mean) < Fraction(1, 10**places)
    # Books print no less than 1, or than 0.
    is_rounded_up = not printed.rounds_down and printed.value == math.ceil(mean)
    # Hit points from several kinds of dice may be rounded down kind by kind.
    halves = sum(count * (sides + 1) % 2 for count, sides in _pools(printed.dice)) if printed.health else 0
    if halves > 1 and printed.value == mean - Fraction(halves, 2):
        return True
    return is_rounded_up or printed.value == math.floor(mean) or (mean < 1 and printed.value <= 1)


def _is_full_first_die(printed: _Printed, mean: Fraction) -> bool:
    """Character sheets count one hit die at its highest. Some games round each of the others up."""
    pools = _pools(printed.dice)
    return any(
        printed.value == mean + Fraction(count + sides - 2, 2)
        or 0 <= mean + Fraction(sides - 1, 2) - printed.value <= Fraction(len(pools), 2)
        for count, sides in pools
    )


def _pools(dice: str) -> list[tuple[int, int]]:
    """The number of dice and of sides of each kind."""
    return [(count, sides) for count, sides in plain_terms(dice) or () if sides]


def _is_near_miss(printed: _Printed, mean: Fraction) -> bool:
    """With no word to go by, only a number close to the average of more than a lone die is taken for one."""
    lone_die = re.fullmatch(r"1?d(?:\d+|%)", printed.dice)
    return not lone_die and abs(printed.value - mean) <= max(Fraction(2), mean / 5)


def _mismatch(document: Document, name: str, printed: _Printed, mean: Fraction) -> Finding:
    exact = f"{float(mean):.3f}".rstrip("0").rstrip(".")
    right = exact if "." in printed.number else str(max(0, math.floor(mean)))
    rounded = "" if right == exact else f" ({exact}, rounded down)"
    return Finding(
        check="example-mismatch",
        subject=name,
        book=book(document),
        place=printed.place,
        message=f"{printed.number} should be {right}, the average of {printed.dice}{rounded}",
        detail=f"{printed.number} ({printed.dice})",
        witness={"printed": _number(printed.number), "average": _number(right), "dice": printed.dice},
        help=f"print `{right}`, or change the dice",
        command=rolling(printed.dice).command(),
        reproduction=rolling(printed.dice),
    )


def _number(text: str) -> int | str:
    return text if "." in text else int(text.replace(",", ""))


def _in_brackets(document: Document, texts: Sequence[Text]) -> Iterator[_Printed]:
    cursors: dict[int, int] = {}
    for line, text, labels in texts:
        if "(" not in text:
            continue
        matches = [(match.start(), match) for match in _NUMBER_FIRST.finditer(text)]
        if _MAY_FOLLOW_DICE.search(text):
            pairs = (
                (dice.start(), _NUMBER_AFTER.match(text, dice.end()))
                for dice in roll_pattern().finditer(text)
            )
            matches += [(start, match) for start, match in pairs if match]
        counted, refused = 0, None
        for start, match in sorted(matches, key=lambda pair: pair[0]):
            line, counted = line + text.count("\n", counted, start), start
            # In "levels 5 (2d6), 11 (3d6) and 17 (4d6)", the first word speaks for the whole list.
            if refused is not None and _NEXT_IN_LIST.fullmatch(text, refused, start):
                printed = None
            else:
                printed = _read(
                    match, start, labels, _place(document, line, text[start : match.end()], cursors)
                )
            refused = None if printed else match.end()
            if printed:
                yield printed


def _in_columns(document: Document) -> Iterator[_Printed]:
    """A column of averages is for the dice in the column before it, or else for the only dice in each row."""
    for top, *rows in (grid.rows for grid in document.grids):
        for index in (n for n, cell in enumerate(top.cells) if _AVERAGE_TITLE.fullmatch(cell.strip("*_ "))):
            for row in rows:
                cells = [plain_cell(cell) for cell in row.cells]
                dice = [n for n, cell in enumerate(cells) if roll_pattern().fullmatch(cell)]
                dice = [index - 1] if index - 1 in dice else dice
                if len(dice) == 1 and index < len(cells) and re.fullmatch(_NUMBER, cells[index]):
                    place = place_of(document, row.line_of(index), cells[index])
                    yield _Printed(cells[index], tidy(cells[dice[0]]), place, True, False, rounds_down=False)


def _in_statblocks(document: Document) -> Iterator[_Printed]:
    for block in document.statblocks:
        stats = {found[1].lower(): found for found in _STAT.finditer(f"\n{block.text}")}
        number, dice = (stats[name][2].strip() if name in stats else "" for name in ("hp", "hit_dice"))
        if re.fullmatch(_NUMBER, number) and roll_pattern().fullmatch(dice):
            line = block.line + block.text.count("\n", 0, stats["hp"].start())
            yield _Printed(number, tidy(dice), document.place(line, number), True, True)


def _place(document: Document, line: int, text: str, cursors: dict[int, int]) -> Place:
    """Where `text` next stands on its line, which may hold several averages."""
    source, text = document.lines[line - 1], text.partition("\n")[0]
    start = source.find(text, cursors.get(line, 0))
    cursors[line] = len(source) if start < 0 else start + 1
    return Place(document.file, line, max(0, start) + 1, len(text), source)


def _read(match: re.Match[str], start: int, labels: tuple[str, ...], place: Place) -> _Printed | None:
    """The number of a match, with its dice: those in the brackets, or else those from `start` to the match."""
    text, is_number_first = match.string, match.re is _NUMBER_FIRST
    written = (
        _ROLLER.sub("", plain_cell(match["dice"])).strip() if is_number_first else text[start : match.start()]
    )
    dice = written if roll_pattern().fullmatch(written) else with_d(written)
    if not roll_pattern().fullmatch(dice) or text[start - 1 : start].isalpha():
        return None
    # The marker keeps the space, or its absence, between the words and the number.
    before = plain_cell(text[max(0, start - _CONTEXT) : start] + "0").lower().removesuffix("0")
    leads = [before] if before.strip() else [plain_cell(label[:_CONTEXT]).lower() for label in labels]
    unit = match["unit"] or (not is_number_first and match["points"]) or ""
    if is_number_first and any(_NOT_AN_AVERAGE.search(lead) for lead in leads):
        return None
    if not is_number_first and not match["unit"]:
        # The dice may be the last of several, and the number their greatest roll.
        ends = roll_ends(tidy(dice))
        if _JOINED_ON.search(before) or not ends or (match["number"] == str(ends[1]) and not unit):
            return None
    after = plain_cell(text[match.end() : match.end() + _CONTEXT]).lower()
    certain = unit or _AVERAGE_AFTER.match(after) or any(map(_AVERAGE_BEFORE.search, leads))
    if dice != written and not certain:  # too few words of other languages are known to tell what else it is
        return None
    health = any(map(_HEALTH.search, [*leads, unit.lower()]))
    return _Printed(
        match["number"],
        tidy(dice),
        place,
        bool(certain),
        health,
        is_number_first,
        is_number_first or bool(unit),
    )
