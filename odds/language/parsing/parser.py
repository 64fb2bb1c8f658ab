"""Text to Lark trees."""

from __future__ import annotations

from functools import cache, lru_cache

from lark import Token, Tree, UnexpectedInput, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from odds.errors import RulebookError
from odds.language.parsing.grammar import Misindented, indented, parser
from odds.language.parsing.lexer import Lexer
from odds.language.parsing.snippet import Snippet


def parse(snippet: Snippet) -> Tree[Token]:
    """Parse a block of declarations, or a dice expression."""
    try:
        return _tree(snippet.code, "block" if snippet.is_block else "roll")
    except Misindented as error:
        token, mixed = error.args
        place = snippet.place(token.end_line, token.end_column)
        if mixed:
            help = "indent the whole block with spaces, or the whole block with tabs"
            raise RulebookError("tabs and spaces are mixed in this indentation", place, help) from None
        help = "line it up with the line that it should follow"
        raise RulebookError("this line's indentation matches no line above it", place, help) from None
    except UnexpectedInput as error:
        from odds.language.parsing.syntax_errors import explained

        raise explained(error, error.interactive_parser.accepts(), snippet) from None


@cache
def _lexer() -> Lexer:
    return Lexer(parser())


@lru_cache(maxsize=200)  # after an edit, most blocks are as they were
def _tree(code: str, start: str) -> Tree[Token]:
    session = parser().parse_interactive(code, start)
    try:
        return _fed(session, code)
    except UnexpectedInput as error:
        error.interactive_parser = session  # the lexer's errors lack it
        raise


def _fed(session: InteractiveParser, code: str) -> Tree[Token]:
    token = None
    for token in indented(_lexer().tokens(code, session.choices)):
        try:
            session.feed_token(token)
        except UnexpectedToken as error:
            # The lexer cannot always tell that a keyword has no place here, as with `total` after a loop.
            if "NAME" not in error.expected or not token.isalpha() or token.type == "NAME":
                raise
            session.feed_token(token.update("NAME"))
    tree: Tree[Token] = session.feed_eof(token)
    return tree
