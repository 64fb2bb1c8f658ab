"""The one reader of Markdown structure, for the calculator, the verifier and the page."""

from odds.language.markdown.document import Document, Grid, GridRow, Passage, Unread
from odds.language.markdown.fences import is_odds
from odds.language.markdown.html import html_tables, with_embedded
from odds.language.markdown.parser import cells_of, new_parser
from odds.language.markdown.reading import read_markdown

__all__ = [
    "Document",
    "Grid",
    "GridRow",
    "Passage",
    "Unread",
    "cells_of",
    "html_tables",
    "is_odds",
    "new_parser",
    "read_markdown",
    "with_embedded",
]
