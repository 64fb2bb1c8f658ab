"""Markdown as GitHub and MkDocs show it, as a tree of HTML with nothing left that is unsafe to show.

Each paragraph, heading, row and block has its first line in `data-at`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache

from justhtml import JustHTML, Node, SanitizationPolicy, UrlPolicy, UrlRule
from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markdown_it.utils import EnvType
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.gfm import gfm_plugin

import odds
from odds.language.markdown import new_parser

_LINED = "p li dt dd tr caption summary pre h1 h2 h3 h4 h5 h6".split()  # noqa: SIM905
_WRAPPERS = "div section details center aside figure".split()  # noqa: SIM905
_OTHERS = (
    "a abbr b blockquote br code col colgroup del dl em figcaption font hr i img input ins kbd mark ol s samp "
    "small span strike strong sub sup table tbody td tfoot th thead tt u ul var"
)
_TAGS = [*_LINED, *_WRAPPERS, *_OTHERS.split()]
_POLICY = SanitizationPolicy(
    allowed_tags=frozenset(_TAGS),
    allowed_attributes={
        "*": ["data-at", "id", "class", "title"],
        "a": ["href", "name"],
        "details": ["open"],
        "img": ["alt"],
        "input": ["checked"],
        "ol": ["start"],
        **dict.fromkeys(("td", "th"), ("colspan", "rowspan", "align")),
    },
    url_policy=UrlPolicy(
        allow_rules={
            ("a", "href"): UrlRule(
                allowed_schemes=["http", "https", "mailto"], resolve_protocol_relative=None
            )
        }
    ),
)
_OTHER_TAG = re.compile(rf"<(?!/?(?:{'|'.join(_TAGS)})(?![^\s/>]))", re.IGNORECASE)
_LINED_TAG = re.compile(rf"<(?:{'|'.join(_LINED)})\b", re.IGNORECASE)
_WRAPPER_LINE = re.compile(
    rf"(?:(?:</?(?:{'|'.join(_WRAPPERS)})\b[^<>]*>|<summary\b.*</summary>)[ \t]*)+", re.IGNORECASE
)
_TAB = re.compile(r'^([ \t]*)===[+!]* +(?=")', re.MULTILINE)
_IS_READ = re.compile(r"^[ \t]*(?:```|~~~|</?(?:t[a-z]{1,4}|div)\b|[-|: ]*-[-: ]*\|)", re.MULTILINE | re.I)
_OWN_ID = re.compile(r" *\{:? *#([^\s{}]+)[^{}]*\}$")


@cache
def parser(nesting: int) -> MarkdownIt:
    """Blocks were held to `nesting` when the file was read. This holds what is inside them to it too."""
    made = new_parser().disable("admonition").enable("reference").use(gfm_plugin).use(admon_plugin)
    made.options.update({"maxNesting": nesting + 10, "store_labels": True})
    made.block.ruler.before("table", "indented", _indented)
    made.block.ruler.before("html_block", "wrapper", _wrapper, {"alt": ["paragraph", "blockquote"]})
    return made


def tokens_of(text: str, limits: odds.Limits, env: EnvType) -> list[Token]:
    """MkDocs' tabs are shown one under another, like its admonitions."""
    return parser(limits.nesting).parse(_TAB.sub(r"\1!!! tab ", text), env)


def tree_of(text: str, limits: odds.Limits) -> Node:
    env: EnvType = {}
    reader, tokens = parser(limits.nesting), list(_lined(tokens_of(text, limits, env)))
    return JustHTML(reader.renderer.render(tokens, reader.options, env), fragment=True, policy=_POLICY).root


def _indented(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """An indented block is code, unless it holds a table or a fence: those are read however far in they stand."""
    last = line
    if line and not state.isEmpty(line - 1):
        return False
    while last < end and not state.isEmpty(last) and state.sCount[last] - state.blkIndent >= 4:
        last += 1
    text = state.getLines(line, last, state.blkIndent + 4, True)
    if not text or _IS_READ.search(text):
        return False
    token = state.push("code_block", "code", 0)
    token.content, token.map, state.line = text, [line, last], last
    return True


def _wrapper(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A line such as `<div class="wide">` stands alone, so that the Markdown under it is still Markdown."""
    found = _WRAPPER_LINE.fullmatch(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
    if found and not silent:
        token = state.push("html_block", "", 0)
        token.content, token.map, state.line = found[0], [line, line + 1], line + 1
    return found is not None


def _lined(tokens: Sequence[Token]) -> Iterator[Token]:
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        line = token.map[0] + 1 if token.map else 0
        if token.hidden:  # the paragraph of an item in a tight list
            token.hidden, token.tag = False, "span"
        if token.type in ("paragraph_open", "heading_open", "tr_open") and line:
            token.attrs["data-at"] = line
        if "style" in token.attrs:
            token.attrs["align"] = str(token.attrs.pop("style")).removeprefix("text-align:")
        if token.type == "heading_open" and after and after.children:
            if own := _OWN_ID.search(after.children[-1].content):
                token.attrs["id"] = own[1]
                after.children[-1].content = after.children[-1].content[: own.start()]
        if token.type in ("fence", "code_block"):
            token.type, token.content = (
                "html_block",
                f'<pre data-at="{line}">\n{escapeHtml(token.content)}</pre>',
            )
        elif token.type == "html_block":
            lines = enumerate(_OTHER_TAG.sub("&lt;", token.content).split("\n"), line)
            token.content = "\n".join(_LINED_TAG.sub(rf'\g<0> data-at="{at}"', text) for at, text in lines)
        for child in token.children or ():
            if child.type == "html_inline":
                child.content = _OTHER_TAG.sub("&lt;", child.content)
        yield token
