"""Markdown files as pages: their headings and links, with each mark under the line that it concerns."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from justhtml import Element, JustHTML, Node, Text
from markupsafe import Markup

import odds
from cli.editor.keywords import Token, tokens
from cli.page.address import line_id
from cli.page.markup import tree_of
from cli.page.public import public_text
from cli.page.rendering import templates
from odds.language.markdown import Document

_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_STYLED = re.compile(r"markdown-alert(-\w+)?|admonition(-title)?|footnotes|task-list-item")
"""The classes that the page has a style for. Any other could pass an author's words off as the page's own."""
_SHORT_CELL = 12
"""Characters that are kept on one line, as the key of a row must be."""


class Note(NamedTuple):
    """HTML to stand under a line."""

    place: odds.Place
    html: str


class Section(NamedTuple):
    title: str
    anchor: str
    level: int


class Chapter(NamedTuple):
    title: str
    anchor: str
    sections: list[Section]
    html: Markup


def chapters(
    documents: Sequence[Document],
    notes: Sequence[Note],
    limits: odds.Limits,
    elsewhere: Callable[[str, str], str] = lambda file, heading: "",
) -> list[Chapter]:
    """`elsewhere` gives the address of a heading in a file that is not among these, if it has one."""
    trees = {document.file: tree_of(public_text(document, limits), limits) for document in documents}
    ordered = sorted(enumerate(documents), key=lambda pair: _in_natural_order(pair[1].file))
    taken: dict[str, int] = {}
    ids = {document.file: {"": line_id(number, 0)} for number, document in ordered}
    sections = {file: _named(trees[file], ids[file], taken) for file in ids}
    found = []
    for number, document in ordered:
        file, tree = document.file, trees[document.file]
        _restyle(tree)
        for link in _elements(tree, "a[href]"):
            target = _target(link.attrs.pop("href") or "", file, ids, elsewhere)
            link.attrs.update({"href": target, "rel": "noreferrer"} if target else {})
        _annotate(tree, document, number, [note for note in notes if note.place.file == file])
        title = (sections[file][0].title if sections[file] else "") or posixpath.basename(file)
        found.append(Chapter(title, ids[file][""], sections[file][1:], Markup(tree.to_html(pretty=False))))
    return found


def _elements(tree: Node, selector: str) -> list[Element]:
    return [node for node in tree.query(selector) if isinstance(node, Element)]


def _in_natural_order(file: str) -> list[list[str | int]]:
    """`2-combat` before `10-appendix`."""
    parts = (re.split(r"([0-9]+)", name) for name in file.casefold().split("/"))
    return [[int(part) if index % 2 else part for index, part in enumerate(name)] for name in parts]


def _named(tree: Node, ids: dict[str, str], taken: dict[str, int]) -> list[Section]:
    """Gives each heading and anchor an id. GitHub counts like names in one file, and the page in all."""
    sections, in_file = [], dict[str, int]()
    for element in _elements(tree, "h1, h2, h3, h4, h5, h6, [id], a[name]"):
        names = [name.lower() for key in ("id", "name") if (name := element.attrs.pop(key, None))]
        if is_heading := re.fullmatch(r"h(\d)", element.name):
            title = element.to_text(separator="", strip=False).strip()
            kept = (c for c in title.lower() if c in " -_" or unicodedata.category(c)[0] in "LNM")
            names.append("".join(kept).replace(" ", "-"))
        element.attrs["id"] = id = f"about-{_unique(''.join(names[:1]), taken)}"
        ids |= {_unique(name, in_file) or id: id for name in dict.fromkeys(names)}
        if is_heading:
            sections.append(Section(title, id, int(is_heading[1])))
            element.name = f"h{min(6, int(is_heading[1]) + 1)}"
    return sections


def _unique(slug: str, taken: dict[str, int]) -> str:
    name = slug
    while name in taken:
        taken[slug] += 1
        name = f"{slug}-{taken[slug]}"
    taken[name] = 0
    return name


def _target(
    link: str, here: str, ids: Mapping[str, Mapping[str, str]], elsewhere: Callable[[str, str], str]
) -> str:
    """A link leads to the web or to these files."""
    if _OUTSIDE.match(link):
        return link
    path, _, heading = map(unquote, link.partition("#"))
    wanted = posixpath.normpath(posixpath.join(posixpath.dirname(here), path)) if path else here
    file = next((name for name in (wanted, f"{wanted}.md") if name in ids), None)
    return f"#{ids[file].get(heading.lower()) or ids[file]['']}" if file else elsewhere(wanted, heading)


def _restyle(tree: Node) -> None:
    """No picture is fetched, nothing can be filled in, and a wide table scrolls."""
    for element in _elements(tree, "[class], img, input, td, pre, table"):
        parent, classes = element.parent, (element.attrs.pop("class", None) or "").split()
        assert parent
        classes = [name for name in classes if _STYLED.fullmatch(name)]
        if element.name == "img":
            parent.replace_child(Text(f"[{element.attrs.get('alt') or 'picture'}]"), element)
        elif element.name == "input":
            parent.replace_child(Text("☑" if "checked" in element.attrs else "☐"), element)
        elif element.name == "td" and _is_short(element):
            classes.append("short")
        elif element.name == "pre":
            element.attrs["tabindex"] = "0"
        elif element.name == "table":
            parent.replace_child(
                frame := Element("div", {"class": "scroll", "tabindex": "0"}, "html"), element
            )
            frame.append_child(element)
        element.attrs.update({"class": " ".join(classes)} if classes else {})


def _is_short(cell: Element) -> bool:
    """Looks only a little way in, since a cell may hold whole tables."""
    inner = [node for child in cell.children for node in child.children or [child]]
    return all(node.name == "#text" for node in inner) and len(cell.to_text()) <= _SHORT_CELL


def _annotate(tree: Node, document: Document, chapter: int, notes: Sequence[Note]) -> None:
    """Each line's anchor and notes go to the last paragraph, heading, row or block that starts at or before it."""
    hosts = {1: Element("div", {}, "html")}
    tree.insert_before(hosts[1], next(iter(tree.children or ()), None))
    for element in _elements(tree, "[data-at]"):
        at = element.attrs.pop("data-at") or ""
        if (
            element.name == "tr"
            and not any(cell.children for cell in element.children)
            and not _is_merged(element)
            and element.parent
        ):
            element.parent.remove_child(element)  # a comment among the rows of a table leaves an empty one
        elif at.isdecimal() and len(at) < 10:
            hosts[int(at)] = element
    starts, under = sorted(hosts), defaultdict[int, str](str)
    for note in notes:
        under[note.place.line] += note.html
    blocks, colours = {block.line - 1: block for block in document.blocks}, defaultdict(list)
    for token in tokens(document):
        colours[token.place.line].append(token)
    for first, end in zip(starts, [*starts[1:], len(document.lines) + 1], strict=True):
        host, lines = hosts[first], list(range(first, min(end, len(document.lines) + 1)))
        if first in blocks and host.name == "pre":
            texts = enumerate(blocks[first].text.splitlines(), first + 1)
            rows = {n: (list(_coloured(text, colours[n])), under.pop(n, "")) for n, text in texts}
            drawn = templates().get_template("block.html").render(chapter=chapter, rows=rows)
            host.name, host.attrs, lines = "div", {"class": "block"}, [n for n in lines if n not in rows]
            host.children.clear()
            _insert(drawn, host)
        inside = next((cell for cell in host.children if cell.name in ("td", "th")), host)
        for line in reversed(lines):
            if line and document.lines[line - 1].strip():
                anchor = Element("span", {"id": line_id(chapter, line)}, "html")
                inside.insert_before(anchor, next(iter(inside.children), None))
        if html := "".join(under[line] for line in lines if line in under):
            _put_under(host, html, f"{line_id(chapter, first)}-notes")


def _coloured(text: str, found: Sequence[Token]) -> Iterator[tuple[str, str]]:
    """A line of rules in pieces, each with its kind."""
    done = 0
    for place, kind in found:
        start = place.column - 1 - len(place.source) + len(text)
        yield from (("", text[done:start]), (kind, text[start : (done := start + place.width)]))
    yield "", text[done:]


def _is_merged(row: Node) -> bool:
    return bool(row.parent and row.parent.query_one("[rowspan]"))


def _put_under(host: Element, html: str, id: str) -> None:
    """A row among merged ones would shift them, so their notes stand under the table."""
    if host.name != "div":
        host.attrs["class"] = f"{host.attrs.get('class') or ''} flagged".strip()
    after: Node = host
    if host.name == "tr" and not _is_merged(host):
        notes = Element("tr", {"class": "notes", "id": id}, "html")
        notes.append_child(cell := Element("td", {"colspan": "99"}, "html"))
    else:
        notes = cell = Element("div", {"id": id}, "html")
        while after.parent and after.name in ("tr", "caption", "thead", "tbody", "tfoot", "table"):
            after = after.parent
    _insert(html, cell)
    assert after.parent and after.parent.children
    siblings = after.parent.children
    after.parent.insert_before(notes, next(iter(siblings[siblings.index(after) + 1 :]), None))


def _insert(html: str, parent: Element) -> None:
    """The page's own HTML."""
    for node in list(JustHTML(html, fragment=True, sanitize=False).root.children or ()):
        parent.append_child(node)
