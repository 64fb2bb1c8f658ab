"""Syntax mistakes as messages, with a guess at what the author meant."""

from __future__ import annotations

import re
from dataclasses import replace

from lark import UnexpectedInput, UnexpectedToken

from odds.errors import Place, RulebookError, nearest
from odds.language.builtins import DECLARATIONS, RESERVED
from odds.language.hints import expression_at, loose_dice, meant_dice
from odds.language.parsing.grammar import starts_with_dice
from odds.language.parsing.modifiers import STAGES
from odds.language.parsing.snippet import QUOTED, Snippet

_WANTED = {
    "COLON": "`:`",
    "EQUALS": "`=`",
    "RPAR": "`)`",
    "RSQB": "`]`",
    "RBRACE": "`}`",
    "BECAUSE": "`because`",
    "ELSE": "`else`",
    "FROM": "`from`",
    "INTO": "`into`",
    "NUMBER": "a value",
    "NAME": "a name",
    "STRING": "text in quotes",
    "_INDENT": "an indented line",
    "_NL": "the end of the line",
}
_ENDS = ("$END", "_NL", "_DEDENT", "_INDENT")
_DICE_HELP = "dice are written like 3d6, 4d6kh3, 2d20kl + 5 or 3d6 <= 12"
_CLOSING = ("RPAR", "RSQB", "RBRACE")
FORMS = {
    "game": 'game "Title"',
    "ruling": 'ruling ties = attacker | defender "Who wins a tie"',
    "setting": 'setting bonus = 2 "Bonus for cover"',
    "input": 'input skill: 1..10 = 3 "Skill"',
    "outcomes": "outcomes grades = hit | miss",
    "missing": 'missing fatigue "what fatigue does"',
    "assumption": 'assumption one_die "a save is one d20"',
    "cites": 'cites "Core rules, p. 12"',
    "table": 'table weapons "Weapons"',
    "chart": 'chart to_hit "Attack against armour"',
    "deck": "deck pack: rank in 2..14, suit in suits",
    "bag": "bag tokens: 4 of skull, 1 of star",
    "symbols": "symbols hit cancels block, surge",
    "die": "die red: blank, hit, 2 hit, hit and surge",
    "on": "on 20: roll twice more, first roll only",
    "draw": "hand = draw 5 from pack",
    "put": "put card back in pack",
    "take": "take card from hand",
    "shuffle": "shuffle discards into pack",
    "opponent": "opponent chooses move in left | right",
    "reveal": "reveal card to opponent",
    "rule": "rule hits(skill): d20 + skill >= 15",
    "process": "process duel(skill):",
    "question": 'question attack(skill) "Do I hit?":',
    "example": "example first_blow: hits(3) rolling 12 is yes",
    "claim": 'claim fair "What must hold":',
    "term": 'term can_fly "It can fly"',
    "version": 'version draft "The first draft"',
    "statement": 'statement birds_fly "Birds fly": can_fly',
    "state": 'state wounds = 0 "Wounds"',
    "total": 'total gold "Gold"',
    "each": "each round:",
    "until": "until wounds >= 3",
    "require": 'require skill > 0 because "..."',
    "hopeless": 'hopeless if skill == 0 because "..."',
    "relies": "relies on fatigue",
    "show": 'show hit = hits(skill) "Hit"',
    "choose": "choose bet in 1..5",
    "aim": "aim for greatest chance(ever run.won)",
    "cases": "cases:",
    "repeat": "repeat 3 times:",
    "for": "for level in 1..5:",
}
_HIDDEN_CHOICE = re.compile(
    r"(?=.*\bchooses?\b).*\b(secretly|in secret|hidden|blind(ly)?|face down|simultaneous(ly)?|at the same time|at once"
    r"|(both|each)( players?)? chooses?)\b"
)
_LINES = ("if", "else", "otherwise", "while", "give")
_HOMES = {
    **dict.fromkeys(DECLARATIONS, "starts at the block's left margin"),
    **dict.fromkeys(("state", "total", "each"), "belongs directly under a `process`"),
    "until": "lines up with the `each` or `repeat` that it ends",
    **dict.fromkeys(("else", "elif", "otherwise"), "lines up with its `if`, or is the last of some `cases`"),
}
# Habits from other languages. The first pattern that fits the line gives the help; ‸ marks where parsing stopped.
_HABITS = (
    (r"^‸?(output|print)\b|^‸\d*d\d|\bshow +‸\d*d\d",
     "a result has a name, and stands in a question: `question attack: show damage = 3d6`"),
    (r"^‸?return\b", "a value on a line of its own is the result, so leave out `return`"),
    (r"‸.*\b(hidden|secret(ly)?|face down)\b(?! *[-+*]?=)|\b(hidden|secret(ly)?) *‸ *(from|draw|d\d|$)",
     "end the line with `, hidden from player`, `, hidden from opponent` or `, hidden from both`"),
    (r"\bdraw\b.*‸.*\bfrom\b|\bdraw +‸from\b",
     "a draw has a line of its own in a rule, question or step: `card = draw from pack`, or `hand = draw 5 from pack`"),
    (r"d\d+x *‸$", "an `x` that ends a line is times; to explode, write `!`, or give a test, as in `x=6`"),
    (r"d\d+ *‸\[|‸/r(oll)? ", "leave out chat commands, and put a label in a comment, after #"),
    (r"\bgiven\b.*\b(not|and|or) +‸?ever +‸?",
     "a condition is one look; keep a state that says whether it has happened, and test that `at end`"),
    (r"\b(not|and|or) +ever +‸", "put this look at a process in brackets, as in `not (ever run.hurt)`"),
    (r"^die \w+.*: *-?\d+‸,", "a die of numbers needs no declaration: write d{1,1,2,5}"),
    (r"‸given\b", "join two conditions with `and`"),
    (r"^‸?(def|function|func|fn)\b", f"a rule is written like this: {FORMS['rule']}"),
    (r"^‸?(let|var|const|set) ‸?\w+ *=", "write just `name = value`; for the whole rulebook, `setting name = value`"),
    (r"^‸(//|/\*|--|<!--)", "a comment starts with #"),
    (r"^‸\|", "a Markdown table goes just above the block, not inside it"),
    (r": *‸?(if|cases|while|repeat)\b.*‸?.*:", "start what follows the first `:` on a line of its own, indented"),
    (r"‸&", "write `and`"),
    (r"\|‸\||‸\|\|", "write `or`"),
    (r"‸!(?!=)", "write `not`"),
    (r"‸;", "put each statement on a line of its own, with no `;`"),
    (r"‸\?", "write `a if test else b`"),
    (r"‸['‘’”]", 'text goes in double quotes: "like this"'),
    (r"‸then\b|^(if|else|while|for|rule)\b.*‸\{$", "end the test or heading with `:`, and indent what follows"),
    (r"‸=[<>]|=‸[<>]|<‸>", "the comparisons are <, <=, >, >=, == and !="),
    (r"\+‸?\+‸?$", "to add one, write `+= 1`"),
    (r"\d(‸,|,‸)\d{3}\b", "write a number without commas, as in 10000"),
    (r"\d\+ *‸(:|$|and\b|or\b)", "for a number or more, compare: `total >= 10`"),
    (r"[a-z_)]% *‸", "`%` follows only a written number; write `d100 <= skill`, or `skill / 100`"),
    (r"‸(to|through) |\.\.‸\.", "a range is written 1..5"),
    (r"(?<!\w)‸\.\d", "put a 0 before the point, as in 0.5"),
    (r"[\w)] +‸\d*d(\d|%|f\b|\()", "join a count to its dice, as in 2d6 or (count)d6; to add dice, write `+`"),
    (r"\d‸[a-z(]", "a name cannot start with a digit; to multiply, write `*`"),
    (r"^(\w+ )?\w+‸?-‸?[a-z][\w-]* *[:=(]|^(?!return)(input|rule|question|setting|ruling|state) \w+ ‸\w+ *[:=(]",
     "a name is one word: join its parts with `_`"),
    (r"^(require|hopeless|until)\b.*‸[\"“]", 'put `because` before the reason: because "..."'),
    (r"^(?!(input|rule|process|question|total) )\S.*(‸=|==‸=)", "to compare, write `==` or `is`"),
    (r"\b(after|within|at end|in the long run)\b.*‸[<>=!]", "put the test first, as in `run.gold > 5 after 3`"),
    (r"‸(wait until|ever|highest ever|lowest ever|after|at end|in the long run)\b",
     "put this look at a process in brackets"),
)  # fmt: skip


def explained(error: UnexpectedInput, accepted: set[str], snippet: Snippet) -> RulebookError:
    if not isinstance(error, UnexpectedToken):
        place = snippet.place(error.line, error.column)
        mistake = _unexpected_character(error, place, snippet)
    elif error.token.type in _ENDS or "RULING" in accepted:
        return _unexpected(error, accepted, snippet)
    else:
        place = snippet.at(error.token)
        mistake = _in_dice(place, snippet.is_block) or _unexpected(error, accepted, snippet)
    mistake.help = meant_dice(expression_at(place)) or mistake.help
    return mistake


def _in_dice(place: Place, is_block: bool) -> RulebookError | None:
    """Letters that are joined to dice and are no modifier; or in a roll on its own, any words that are left over."""
    source, at = place.source, place.column - 1
    start = at - len(re.findall(r"[\w!%]*$", source[:at][-100:])[0])
    word = re.findall(r"[\w!%]*", source[start:])[0]
    if (dice := loose_dice(word)) and not dice.start():
        known = max(dice.end(), at - start)
        if stray := re.match(r"([^\W\d]+)\w*", word[known:]):
            place = replace(place, column=start + known + 1, width=len(stray[0]))
            close = [
                name for name in STAGES if len(name) == len(stray[1]) > 1 and name[0] == stray[1][0].lower()
            ]
            meant = (f"`{word[:known]}{name}{word[known + len(name) :]}`" for name in close)
            help = f"did you mean {' or '.join(meant)}?" if close else _DICE_HELP
            return RulebookError(f"`{stray[0][:40]}` is not a modifier of dice", place, help)
    elif re.fullmatch(r"\d+d", word):
        return RulebookError("these dice have no sides", place, f"write `{word}6` for dice of six sides")
    elif (not is_block or (start < at and source[start : at + 1].isalpha())) and (
        words := re.match(r"[^\W\d]\w*(?: +[^\W\d]+\b)*", source[start:])
    ):
        place = replace(place, column=start + 1, width=len(words[0]))
        return RulebookError(f"`{words[0][:40]}` is not dice notation", place, _DICE_HELP)
    return None


def _unexpected_character(error: UnexpectedInput, place: Place, snippet: Snippet) -> RulebookError:
    if place.text in ('"', "“", "„"):
        return RulebookError("this quotation is never closed", place, 'end it with " on the same line')
    line = _marked(snippet, error.line, error.column)
    said = f"`{place.text}`" if place.text.isascii() and place.text.isprintable() else _coded(place)
    return RulebookError(
        f"unexpected character {said}", place, _habit(line) or "take it out, or put it in quotes"
    )


def _coded(place: Place) -> str:
    return f"`{place.text}` (U+{ord(place.text[:1] or ' '):04X})"


def _marked(snippet: Snippet, line: int, column: int) -> str:
    """The part of a line around where parsing stopped, which is marked with ‸."""
    text = snippet.code.split("\n")[line - 1]
    return f"{text[: column - 1][-200:]}‸{text[column - 1 :][:200]}".strip()


def _unexpected(error: UnexpectedToken, accepted: set[str], snippet: Snippet) -> RulebookError:
    token, place = error.token, snippet.at(error.token)
    before = snippet.code[: token.start_pos if token.type != "$END" else None]
    if unclosed := _unclosed(before, token.type == "$END", snippet):
        return unclosed
    line = _marked(snippet, token.line or 1, token.column or 1)
    if snippet.is_block and token.type[0] != "_" and line[0] == "‸" and accepted & {"COLON", "_NL"}:
        help = "end the line above with `:`" if "COLON" in accepted else "line it up with the line above"
        return RulebookError("this line is indented, but the line above opens no block", place, help)
    if _HIDDEN_CHOICE.search(QUOTED.sub("", line.replace("‸", ""))):
        help = "end the choice with `, hidden from opponent`, or put both under `at the same time:`"
        return RulebookError("this is not how a secret choice is written", place, help)
    ended, text = token.type in _ENDS, place.text[:40]
    if not snippet.is_block:
        if ended:
            place = replace(place, width=len(place.source) - place.column + 1)
            text = place.text[:40]
        message = (
            f"the roll is not finished after `{text}`" if ended else f"`{text}` cannot stand here in a roll"
        )
        return RulebookError(message if text else "there is nothing to roll", place, _DICE_HELP)
    message = f"expected {_wanted(accepted)}, but {'the line ends' if ended else f'found `{text}`'}"
    # A declaration's heading is better served by an example of it.
    closing = "COLON" not in accepted and next(
        (_WANTED[terminal] for terminal in _CLOSING if terminal in accepted), None
    )
    if closing:
        return RulebookError(
            message, place, _habit(line) or f"put {closing} before this, or an operator or a comma"
        )
    return RulebookError(message, place, _hint(line, accepted))


def _wanted(accepted: set[str]) -> str:
    if "RULING" in accepted:
        return "a declaration such as `rule`, `input` or `question`"
    if "NUMBER" in accepted:
        return "a value"
    wanted = [words for kind, words in _WANTED.items() if kind in accepted]
    return " or ".join(wanted[:3]) or "something else"


def _unclosed(before: str, at_end: bool, snippet: Snippet) -> RulebookError | None:
    """A bracket left open on an earlier line is the likelier mistake than what follows it."""
    opened: list[int] = []
    for match in re.finditer(QUOTED.pattern + r"|#.*|[()\[\]{}]", before):
        if match[0] in "([{":
            opened.append(match.start())
        elif match[0] in ")]}" and opened:
            opened.pop()
    if not opened or not (at_end or "\n" in before[opened[-1] :]):
        return None
    earlier = before[: opened[-1]].split("\n")
    closing = dict(zip("([{", ")]}", strict=True))[before[opened[-1]]]
    place = snippet.place(len(earlier), len(earlier[-1]) + 1)
    return RulebookError("this bracket is never closed", place, f"close it with `{closing}`")


def _habit(line: str) -> str | None:
    return next((help for pattern, help in _HABITS if re.search(pattern, line)), None)


def _hint(line: str, accepted: set[str]) -> str | None:
    first, assigned = re.findall(r"^(\w*)( *[-+*]?=(?!=))?", line.replace("‸", ""))[0]
    at_top = "RULING" in accepted
    if "_INDENT" in accepted:
        return "indent the lines that belong under the `:`"
    if assigned and at_top:
        return (
            f"a value for the whole rulebook is `setting {first} = ...`; a rule's lines are indented under it"
        )
    if assigned and starts_with_dice(first) and re.match(r"\w+ *‸", line):
        return f"`{first}` is dice, so it cannot be a name"
    if assigned and first in (*RESERVED, *FORMS) and re.match(r"‸|\w+ *‸", line):
        return f"`{first}` is a keyword here, so choose another name"
    if habit := _habit(line):
        return habit
    if first in _HOMES and (line[0] == "‸" or ("EQUALS" in accepted and line.startswith(f"{first} ‸"))):
        return f"`{first}` {_HOMES[first]}"
    if "COLON" in accepted and line[-1] == "‸" and first != "input":
        return "end the line with `:`"
    if "ELSE" in accepted and "_NL" not in accepted:
        return "write `a if test else b`"
    if at_top and first in (*FORMS, *_LINES):
        return f"`{first}` belongs inside a rule, process or question, indented under it"
    if first in FORMS:
        return f"for example: {FORMS[first]}"
    keyword = (
        None if assigned or first in _LINES else nearest(first, DECLARATIONS if at_top else (*FORMS, *_LINES))
    )
    if keyword:
        return f"did you mean `{keyword}`?"
    if line[-1] == "‸":
        return "finish the line, or carry it on with the next line indented further"
    return (
        "prose goes outside the block, or after #"
        if at_top
        else "is an operator or a comma missing before this?"
    )
