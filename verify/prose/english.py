"""How English rules speak of numbers: the words for them, and the phrases that say what one is for."""

from __future__ import annotations

import re


def _words(text: str) -> list[str]:
    return text.split()


_UNITS = _words(
    "zero one two three four five six seven eight nine ten"
    " eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = dict(
    zip(_words("twenty thirty forty fifty sixty seventy eighty ninety"), range(20, 100, 10), strict=True)
)
NUMBERS = {
    **{word: value for value, word in enumerate(_UNITS)},
    **_TENS,
    **{f"{tens}-{_UNITS[unit]}": value + unit for tens, value in _TENS.items() for unit in range(1, 10)},
    **{"dozen": 12, "hundred": 100, "thousand": 1000},
}
ORDINALS = _words("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth")
SCALING = {
    **dict.fromkeys(_words("half halve halved double doubled twice"), 2),
    **{"triple": 3, "tripled": 3, "quarter": 4},
}
IMPLIED = {
    **NUMBERS,
    **SCALING,
    **{word: value for value, word in enumerate(ORDINALS, 1)},
    **dict.fromkeys(_words("halving doubling pair both even odd"), 2),
    **{"treble": 3, "thrice": 3, "once": 1, "single": 1, "no": 0, "week": 7, "percent": 100, "sixe": 6},
}
"""Words that bear a number out, with or without a plural `s`. Only those that scale are exact enough to be wrong."""

FILLERS = frozenset(
    _words(
        "the and for with that this from are was has have its his her you your their they not but any all one each per"
        " than then when who which may can must more less rule state total input setting show else until while yes"
        " min max roll rolls rolled die dice a an as at be by if in is it no of on or so to up"
    )
)
"""Words that do not tell one figure from another."""

EXAMPLE = re.compile(r"\b(examples?|e\.g|for instance|suppose|imagine|say|so an?|thus)\b", re.IGNORECASE)
WORKED_OUT = re.compile(
    r"\b(average|mean|about|roughly|nearly|of the time|expect\w*|odds|probabilit\w+|likel\w+"
    r"|used to|edition|draft)\b|=|≈",
    re.IGNORECASE,
)
REFERENCE = re.compile(
    r"\b(pages?|pp?|chapters?|ch|sections?|tables?|figures?|fig|parts?|steps?|rule|appendix|version|v|vol)"
    r"\.? ?(\d+ ?(-|–|and|,) ?)*$|[§#]$"
)

_NEVER = "(?!)"
_GAP = r"( (a|an|the|total|roll|score|result|number|natural|of|is))*[ :]*$"
_UP = "over|above|more than|greater than|higher than"
_DOWN = "under|below|less than|fewer than|lower than"
CUTS = (
    (-1, _NEVER, r"\+(?! ?\w*\d)|( \w+){0,2} (or|and) (more|higher|better|above|over|greater|up)\b"),
    (1, _NEVER, r"( \w+){0,2} (or|and) (less|lower|fewer|under|below)\b"),
    (
        -1,
        rf"(\b(at least|no ({_DOWN})|(at|equal to) or ({_UP})|(meet|equal)s? or (beat|exceed)s?)|≥|>=){_GAP}",
        _NEVER,
    ),
    (1, rf"(\b(at|equal to) or ({_DOWN})|≤|<=){_GAP}", _NEVER),
    (0, rf"\b(at most|up to|(no|not|never|cannot) (\w+ )?({_UP}|{_DOWN}|exceeds?)){_GAP}", _NEVER),
    (0, r"\d ?(-|–|to) ?$", r" ?(-|–|to) ?\d"),
    (1, rf"(\b({_UP}|exceed(s|ing)?)|>){_GAP}", _NEVER),
    (-1, rf"(\b({_DOWN})|<){_GAP}", _NEVER),
)
"""On which side of a number a phrase before it, or one after it, cuts. 0 is a limit, which may be tested either way."""
BEATEN = re.compile(rf"\bbeats?{_GAP}")
KEEPING = re.compile(r"\b((?P<keeps>keep|tak|us)|drop|discard|ignor)(e|es|s|p?ing)?( only)? the( \w+)? $")
"""What stands before "highest" or "lowest" to say which dice count."""

ROLES = {
    "factor": (
        r"\b(times|multipl\w+ by|divided by|(each|every|per)( full| whole)?) $|(×|\*|\bx) ?$",
        r"( \w+){0,3} (for each|per)\b| times\b| ?×",
    ),
    "added": (
        r"[-+−–] ?$|\b(add|plus|minus|less|subtract|gain|lose|regain|heal|cost|deal|take|bonus|penalty|by|extra)"
        rf"s?{_GAP}",
        r" (more|less|extra|fewer|bonus)\b",
    ),
    "threshold": (
        r"\b(need|against|target|dc|tn|difficulty|reach|beat|on|at|until|roll|show|to|versus|vs)"
        rf"(s|es|ing)?{_GAP}",
        r" to (hit|succeed|win|pass)",
    ),
}
"""The phrases before and after a number that give it each role."""
