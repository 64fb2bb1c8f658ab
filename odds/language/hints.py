"""Guesses at what an author meant by a name that is unknown, or a value of the wrong kind."""

from __future__ import annotations

import re

from odds.language import syntax as s
from odds.language.kinds import NUMBER, TRUTH, Kind

_FOREIGN = {
    "true": "write `yes`",
    "false": "write `no`",
    **dict.fromkeys(("bool", "boolean"), "write yes/no"),
    **dict.fromkeys(("integer", "float"), "write a range such as 1..20, or `number`"),
    **dict.fromkeys(("len", "length"), "write `count`"),
    **dict.fromkeys(("average", "avg"), "write `mean`"),
    **dict.fromkeys(("probability", "prob"), "write `chance`"),
    **dict.fromkeys(("random", "rand"), "roll dice such as d6, or write happens(1/3)"),
    "range": "a range is written 1..5",
    "return": "a value on a line of its own is the result, so leave out `return`",
    "break": "end a loop with `until`, or by giving a value",
}


def meant_name(name: str) -> str | None:
    if dice := re.fullmatch(r"(\w+?)_?(d[0-9]+)", name):
        return f"for that many dice, write ({dice[1]}){dice[2]}"
    if dice := re.fullmatch(r"d_(\w+)", name):
        return f"for a die with that many sides, write d({dice[1]})"
    return _FOREIGN.get(name)


def meant_range(node: s.Node) -> str | None:
    if isinstance(node, s.Operation) and node.name == "-":
        return f"a range is written {'..'.join(end.place.text for end in node.operands)}"
    return None


def meant_kind(node: s.Expr, found: Kind, wanted: Kind) -> str | None:
    written = node.place.text[:40]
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
    if found.name == "record" and wanted.name != "record":
        return f"pick one part, as in `{written}.{found.fields[-1][0]}`"
    if wanted.name == "name" and isinstance(node, s.Word):
        return f'for the outcome rather than the variable, write "{node.name}" in quotes'
    if found.name == "name" and wanted == NUMBER and isinstance(node, s.Lookup) and node.column:
        return f"a cell in that column is not a number; to find it, put `{node.column}: number` under the table's name"
    if found.name == "name" and wanted == TRUTH:
        return f"test which it is, as in `{written} is ...`"
    return "a name, a list and a rule's result each keep to one kind of value"
