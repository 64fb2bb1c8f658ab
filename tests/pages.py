"""Asking for a page in this process, and reading its HTML."""

import re
from html import unescape
from html.parser import HTMLParser

import odds
from cli.page import views
from cli.page.books import OnDisk
from cli.page.visit import Request


def written(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return OnDisk(str(folder / name if len(files) == 1 else folder), odds.Limits())


def get(source, address, show=None, checked=None, **kept):
    return views.page(source, Request(address, **kept), show, checked=checked)


def words(html):
    html = re.sub(r'<span class="is-\w+">([^<]*)</span>', r"\1", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def part(page, pattern):
    return words(re.search(pattern, page.html, re.DOTALL)[1])


def elements(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page.html)
    return found


def links(page):
    return [attributes["href"] for tag, attributes in elements(page) if tag == "a" and "href" in attributes]


def ids(page):
    return [attributes["id"] for _, attributes in elements(page) if "id" in attributes]


def value_of(page, field):
    return next(
        attributes["value"] for _, attributes in elements(page) if attributes.get("id") == f"field-{field}"
    )


def address_of(page):
    return next(
        attributes["data-address"] for _, attributes in elements(page) if "data-address" in attributes
    )
