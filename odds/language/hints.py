"""Guesses at what an author meant by a name that is unknown, or a value of the wrong kind or form."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from odds.errors import Place, RulebookError
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.dialects import in_this_notation
from odds.language.types import NUMBER, TRUTH, Kind

_FOREIGN = {
    "true": "write `yes`",
    "false": "write `no`",
    **dict.fromkeys(("bool", "boolean"), "write yes/no"),
    **dict.fromkeys(("integer", "float"), "write a range such as 1..20, or `number`"),
    **dict.fromkeys(("len", "length"), "write `count`"),
    **dict.fromkeys(("average", "avg"), "write `mean`"),
    **dict.fromkeys(("probability", "prob", "p"), "write `chance`"),
    **dict.fromkeys(("random", "rand"), "roll dice such as d6, or write happens(1/3)"),
    **dict.fromkeys(
        ("sqrt", "log", "exp"), "results are exact, so there are no roots or logarithms; compare squares"
    ),
    "range": "a range is written 1..5",
    "return": "a value on a line of its own is the result, so leave out `return`",
    "break": "end a loop with `until`, or by giving a value",
}
_KEEPING = re.compile(
    r"\b(?:(drop|discard|keep|take)\w* +(?:the +)?(\d+ +)?)?(low|worst|high|best|top)(?:e?st|er)?\b( +\d+\b)?"
)
_AS_VARIABLE = re.compile(
    r"[-+*<>=.] ?[a-z]+\b(?! ?[(\d])|(?:^|\b(?:if|until|while|rule|and|or) )[a-z]+ ?(?=[-+*<>=.])"
)
_COUNTING = re.compile(r"\b(?:count|success(?:es)?|hits?)\b|\bsum\(.*[<>]|\d[st]\d")
# What books and other rollers say of dice. The first that fits gives the advice.
_DICE_HABITS = {
    r"(?<![a-z])(dis|(dis)?adv(antage)?)\b": "write `2d{sides}kh` for advantage, or `2d{sides}kl` for disadvantage",
    r"![!p]*[<>]=?\d+[a-z<>]|[<>]=?\d+[!f]": (
        "write `{dice}x>=5` to explode on a test, `cs>=5` to count successes, and `df=1` to let failures cancel them"
    ),
    r"\bexplod(e|es|ing)\b|\de$": "write `{dice}!` for dice that explode on their highest face",
    r"\bre-?roll(s|ing)?\b": "write `{dice}ro1` to reroll 1s once, or `{dice}rr1` to reroll them until clear",
    r"\b(vs|versus|against|dc)\b": "write a comparison, such as `{dice} + 5 >= 15`",
    r"^\d+ *\(.*\)": "give only the dice in the brackets, without the printed average",
    r"^roll[ (]+\d*d": "dice roll by themselves, so write just `{dice}`",
    r"\d(cf|cs$)": "as a mark for criticals it changes no total, so write `{dice}`; to count dice, write `{dice}cs<=2`",
    r"\duo?\b": "only a bare `u` on a few dice is read; for more, draw from a `deck` in a rulebook",
    r"\dm[ia][hl]\d": "a floor or cap holds for every die, as in `{dice}min2`",
    r"/\*(?!.*\*/)": "end the comment with */",
    r"\)[kdp][hl]\d": "put each modifier straight after the dice, as in `{dice}kh5kl2`",
    r"<>": "for any number but one, write `!=`, as in `{dice}x!=4`",
}


def loose_dice(text: str) -> re.Match[str] | None:
    """The first dice in text that is at fault, whatever is joined to them. For advice only."""
    return re.search(r"(?<![a-z\d_])\d{0,9}d(?P<sides>\d{1,9}|%|f\b)", text, re.IGNORECASE)


def meant_dice(text: str) -> str | None:
    """The notation for what an expression says of its dice in words, or as another roller would."""
    text = text[:200].lower().strip()
    if not (found := loose_dice(text)):
        return None
    if rewritten := in_this_notation(text):
        return f"write `{rewritten.text}`"
    if "pool(" not in text and (keeping := _KEEPING.search(_AS_VARIABLE.sub("", text))):
        verb = "drop" if keeping[1] in ("drop", "discard") else "keep"
        end = "lowest" if keeping[3] in ("low", "worst") else "highest"
        number = (keeping[2] or keeping[4] or "1").strip()
        return f"write `{found[0]}{verb[0]}{end[0]}{number}` to {verb} the {end} {number}"
    habit = next((advice for pattern, advice in _DICE_HABITS.items() if re.search(pattern, text)), None)
    return habit.format(dice=found[0], sides=found["sides"]) if habit else meant_count(text)


def meant_count(text: str) -> str | None:
    if not (_COUNTING.search(_AS_VARIABLE.sub("", text)) and (found := loose_dice(text))):
        return None
    test, numbers = re.search(r"([<>]=?) *(\d+)", text), re.findall(r"\d{1,9}", text.replace(found[0], " "))
    sign, number = test.groups() if test else (">=", min(numbers or ["5"], key=int))
    return (
        f"to count the dice that pass a test, write `{found[0]}cs{sign}{number}`,"
        f" or count(die for die in pool({found[0]}) where die {sign} {number})"
    )


def expression_at(place: Place) -> str:
    """The expression in which a place stands, taken to start after the last `=` or `:` before it."""
    starts = [found.end() for found in re.finditer(r"(?<![<>=!])=(?!=)|:", place.source[: place.column - 1])]
    return re.split(r'["“#]', place.source[max(starts, default=0) :][:200])[0]


def meant_name(name: str) -> str | None:
    if re.match(r"d([0-9]+|f)(x[okcdm]|m(in?|ax?)[0-9]|e[0-9]|p[hl][0-9])", name):
        return f"to roll these dice, give their count: `1{name}`"
    if dice := re.fullmatch(r"(\w+?)_?(d[0-9]+)", name):
        return f"for that many dice, write ({dice[1]}){dice[2]}"
    if dice := re.fullmatch(r"d_(\w+)", name):
        return f"for a die with that many sides, write d({dice[1]})"
    return _FOREIGN.get(name)


def meant_range(node: s.Node) -> str | None:
    if isinstance(node, s.Operation) and node.name == "-":
        return f"a range is written {'..'.join(end.place.text for end in node.operands)}"
    return None


def meant_chain(left: s.Expr, sign: Place) -> str:
    if isinstance(left, s.Dice) and left.explode and left.place.column + left.place.width == sign.column:
        return f"`{sign.text}` after `!` compares the total; to explode on a test, write `x`, as in `d10x>=9`"
    return "write `x in 1..5`, or join two comparisons with `and`"


def refuse_thousands(items: Sequence[s.Expr], extreme: bool = False) -> None:
    """`min(gold, 1,500)` would quietly be 1. `[50,100,200]` and `max(1,100)` are left alone."""
    places = [item.place for item in items]
    spaced = any(a.source[a.column + a.width - 1 :].startswith(", ") for a in places[:-1])
    for a, b in pairwise(places):
        touching = (b.line, b.column) == (a.line, a.column + a.width + 1)
        head = re.search(r"(?<![\w.])[1-9]\d{0,2}$", a.text[-5:]) if touching else None
        tail = re.match(r"\d{3}\b", b.text)
        if head and tail and (spaced or tail[0][0] == "0" or (extreme and len(items) > 2)):
            place = replace(b, column=b.column - 1 - len(head[0]), width=len(head[0]) + 4)
            help = f"write {head[0]}{tail[0]} for one number, or put a space after the comma for two"
            raise RulebookError(f"`{place.text}` could be one number or two", place, help)


def meant_either(node: s.Conditional) -> str | None:
    """As in `total == 7 or 11`."""
    match node:
        case s.Conditional(
            word="or", test=s.Operation(name="==", operands=(subject, first)), otherwise=s.Literal() as second
        ) if type(second.value) is not bool:
            return (
                meant_count(expression_at(node.place))
                or f"write `{subject.place.text[:40]} in {first.place.text[:40]} | {second.place.text[:40]}`"
            )
    return None


def meant_numbers(table: d.Table, column: str) -> str | None:
    """Why a column that looks like numbers was read as names."""
    index = table.names.index(column)
    odd = (row for row in table.rows if isinstance(row.cells[index], str))
    cell = next((row.written[index] for row in odd if re.match(r"\d+(?!\d|$)", row.written[index])), None)
    if cell is None:
        return None
    if index == 0:
        keys = f"the {table.noun}s of `{table.written_name}`"
        return f"keys such as `{cell[:40]}` are names; write {keys} as numbers, such as 1-3"
    return (
        f"`{cell[:40]}` makes that column one of names; mend it, or if the cells end in a unit,"
        f" put `{column}: number` under `table {table.name}:`"
    )


def meant_kind(node: s.Expr, found: Kind, wanted: Kind) -> str | None:
    written = node.place.text[:40]
    if "list" in (wanted.name, found.name) and (counting := meant_count(expression_at(node.place))):
        return counting
    if wanted.name == "list" and found == NUMBER:
        if isinstance(node, s.Dice):
            return f"dice are added up; for the separate dice, write pool({written})"
        return meant_range(node) or f"for the numbers up to it, write 1..{written}"
    if found.name == "list" and wanted == TRUTH:
        return "write `or` rather than `|`" if "|" in written else "write all(...) or any(...)"
    if found.name == "list" and wanted.name != "list":
        return "to test for one of several, write `in`; to add a list up, write sum(...)"
    if (found, wanted) == (TRUTH, NUMBER):
        return "to count it, write `1 if ... else 0`"
    if (found, wanted) == (NUMBER, TRUTH):
        if (meant := meant_range(node)) and re.fullmatch(r"\d+\W\d+", written):
            return f"{meant}, and tested with `in`"
        return f"compare it with something, as in `{written} > 0`"
    if found.name == "record" and wanted.name == "list" and isinstance(node, s.Lookup):
        return "a column is read by its name; to pick one by a value, declare a `chart`, and write name[row, column]"
    if found.name == "record" and wanted.name != "record":
        return f"pick one part, as in `{written}.{found.fields[-1][0]}`"
    if wanted.name == "name" and isinstance(node, s.Word):
        return f'for the outcome rather than the variable, write "{node.name}" in quotes'
    if found.name == "name" and wanted == NUMBER and isinstance(node, s.Lookup) and node.column:
        return f"a cell in that column is not a number; to find it, put `{node.column}: number` under the table's name"
    if found.name == "name" and wanted == TRUTH:
        return f"test which it is, as in `{written} is ...`"
    if found.name == "name" and wanted == NUMBER and _is_ranked(node.place):
        return "to rank outcomes, give them an order: outcomes grades = miss < graze < wound"
    return "a name, a list and a rule's result each keep to one kind of value"


def _is_ranked(place: Place) -> bool:
    after = place.source[place.column - 1 + place.width :]
    return bool(re.match(r" *[<>≤≥]", after))
