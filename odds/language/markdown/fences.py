"""Which fences hold rules, and what looks like rules but is not in one."""

from __future__ import annotations

import re
from typing import NamedTuple

from markdown_it.token import Token

from odds.errors import OddsError, nearest
from odds.language.builtins import DECLARATIONS

_FLAGS = re.IGNORECASE | re.MULTILINE
_TAG = r"[ \t]*(?:\{[ \t]*)?\.?odds(?![\w-])"
_ODDS_TAG = re.compile(_TAG, re.IGNORECASE)
OPENING = re.compile(rf"^[ \t>]*(`{{3,}}|~{{3,}}){_TAG}[^`\n]*$", _FLAGS)
_ANY_OPENING = re.compile(r"^[ \t>]*(`{3,}|~{3,})[ \t]*\w", re.MULTILINE)
_KEYWORD = rf"(?:{'|'.join(DECLARATIONS)})"
_DECLARATION = re.compile(rf"\n[ \t]*+{_KEYWORD}[ \t]", _FLAGS)
_DECLARED = rf'{_KEYWORD} +(?:["“]|\w+ *(?:[:(="“]|->|$))'
_ON_THE_FENCE = re.compile(rf"{_TAG}[ \t:}}]+(?:rule|claim|question|example|statement) +\w+[^:]*:", _FLAGS)
# Marks that people type for a fence, or a true fence that does not start its line, with rules after it.
_FALSE_OPENING = re.compile(
    r"(?:[`~'´‘’\"“”｀:]{2}|\\`|^`|(?:language-|[%<] ?highlight|lang=[\"']?|class=[\"']))[ {.]{0,3}odds?\b"
    rf"(?:[`\"'}}]{{0,4}}(?:[^<>\n]{{0,80}}(?:>\}}{{0,2}}|%\}}))?)"
    rf"(?:\s|<br ?/?>|<code>){{1,80}}(?:#.*\n\s{{0,80}}){{0,20}}{_DECLARED}",
    _FLAGS,
)
_RULE = re.compile(r"^[ \t]*(?:rule|claim|question|process|example|statement) +\w+ *[:(\"“-]", re.MULTILINE)
_WORKING = re.compile(r"[=<>]|\bd\d|\dd\d|\bis +\d")
# MyST renders what such a fence holds, so a block inside it is no quotation.
_DIRECTIVE = re.compile(
    r"\{(?:note|tip|hint|important|warning|caution|attention|admonition|dropdown|tab-\w+)\}"
)
_NO_LANGUAGE = ("", "rule", "rules", "rulebook")
_LONGEST_TRIED = 20_000
_OWN_LINE = "above the rules put a line of three backticks and `odds`, and below them one of three backticks"


class Slip(NamedTuple):
    below: int
    """Lines from the start of the token."""
    message: str
    help: str
    fatal: bool = False


def is_odds(info: str) -> bool:
    """Whether the words after a fence mark a block of rules."""
    return _ODDS_TAG.match(info) is not None


def slip_in_fence(token: Token) -> Slip | None:
    assert token.map
    text, mark = token.content, token.markup
    inner = [found[1] for found in OPENING.finditer(text)] if "```" in text or "~~~" in text else []
    runs_out = token.map[1] - token.map[0] - 2 == text.removesuffix("\n").count("\n") and bool(text)
    unclosed = Slip(0, "this block is never closed", f"end it with a line that holds only {mark}", True)
    if is_odds(token.info):
        if _ON_THE_FENCE.match(token.info):
            return Slip(0, "a rule on the line of the fence is not read", "start it on the next line")
        return unclosed if runs_out or inner else None
    if inner[:1] == [mark]:
        return unclosed
    tag = token.info.strip().partition(" ")[0].lower()
    if inner and (tag.startswith("ad-") or _DIRECTIVE.match(tag)):
        help = "use a callout, or move the block out"
        return Slip(0, "an `odds` block inside this one is not read", help, tag.startswith("ad-"))
    if not inner:
        return _misnamed(tag, token.info, text)
    # A fence of its own kind and length cannot be quoted in a block: it shows that the block has run on.
    runs_on = any(found[1].startswith(mark) for found in _ANY_OPENING.finditer(text))
    return unclosed._replace(fatal=False) if runs_out or runs_on else None


def _misnamed(tag: str, info: str, text: str) -> Slip | None:
    if (tag not in _NO_LANGUAGE and "d" not in info.lower()) or not _DECLARATION.search(f"\n{text}"):
        return None
    misspelt = Slip(0, f"a block marked `{tag[:40]}` is not read", "did you mean `odds`?")
    if len(tag) <= len("odds") + 1 and nearest(tag, ["odds"]):
        return misspelt._replace(fatal=True)
    named = info.lower() if tag.startswith(("{", "lang", "code", "rule")) else tag
    if re.search(r"odds?(?!\.\w)|0dds", named) or sorted(tag) == sorted("odds"):
        return misspelt._replace(message=f"a block marked `{info.strip()[:40]}` is not read")
    if not tag and text.split(None, 1)[0].lower() == "odds":
        return Slip(1, "this block is not read", "move `odds` up, onto the line of the fence")
    if tag in _NO_LANGUAGE and _are_rules(text):
        help = "mark it `odds`; or `text`, if it is only quoted"
        return Slip(0, "this block holds rules, but is not marked `odds`", help)
    return None


def slip_in_text(text: str, source: str, is_html: bool = False) -> Slip | None:
    """For a paragraph, heading, cell or block of HTML, whose first line is `source`."""
    if "odd" in text.lower():
        if text.lstrip().startswith("<!--") and OPENING.search(text):
            return Slip(0, "this comment is never closed, and hides rules", "end it with -->")
        if found := OPENING.search(text):
            message = "this block is part of the text or HTML above it"
            return Slip(text.count("\n", 0, found.start()), message, "put an empty line before it", True)
        if (found := _FALSE_OPENING.search(text)) and not _in_longer_span(text, found.start()):
            return Slip(text.count("\n", 0, found.start()), "this does not open a block of rules", _OWN_LINE)
    if is_html:
        return _misnamed_in_html(text)
    if (source.startswith(("    ", "\t")) or text.startswith(("claim ", "question "))) and _RULE.match(text):
        if _are_rules(text):
            return Slip(0, "these rules are in no block", _OWN_LINE)
    return None


def _in_longer_span(text: str, start: int) -> bool:
    """Prose may quote a whole block as inline code, between more backticks than the block's own."""
    return "```` " in text[max(0, start - 8) : start + 3]


def _misnamed_in_html(text: str) -> Slip | None:
    for found in re.finditer(r"^[ \t]*(?:```|~~~)([^`~\n]*)\n([^`~]*)", text, re.MULTILINE):
        if slip := _misnamed(found[1].strip().partition(" ")[0].lower(), found[1], found[2]):
            help = "mark it `odds`, and put an empty line before it"
            return Slip(text.count("\n", 0, found.start()), slip.message, help)
    return None


def _are_rules(text: str) -> bool:
    """Whether unmarked text is rules: it must work something out, and parse from end to end."""
    if not (_RULE.search(text) and _WORKING.search(text)):
        return False
    if len(text) > _LONGEST_TRIED:
        return True
    from odds.language.parsing.parser import parse
    from odds.language.parsing.snippet import Snippet

    try:
        parse(Snippet(text.rstrip("\n") + "\n", "", 1, text.split("\n")))
    except OddsError:
        return False
    return True
