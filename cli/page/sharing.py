"""A rulebook inside a link. It stands in the fragment, which a browser sends to no host."""

from __future__ import annotations

import binascii
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from functools import lru_cache
from typing import NamedTuple

import odds
from cli.page.address import SHARED, within
from cli.page.books import Fixed

_LONGEST, _CHAT = 30_000, 1_900
"""Characters of packed rules: in any link, and in one that every chat program takes."""
_LARGEST = 500_000
_ASK_AGAIN = "ask for the link again, or for the rulebook as a file"


class Parcel(NamedTuple):
    text: str
    """Without its comments."""
    packed: str
    """Empty if it is too long for a link."""
    problem: odds.OddsError | None = None

    @property
    def is_long(self) -> bool:
        return len(self.packed) > _CHAT

    def link(self, address: str) -> str:
        return f"{within(SHARED, address)}#rules={self.packed}"


@lru_cache(maxsize=2)
def parcel(draft: Fixed) -> Parcel:
    from cli.page.public import public_copy  # a player's questions need no Markdown drawn

    try:
        ((_, text),) = public_copy(draft).files
    except odds.OddsError as error:
        return Parcel("", "", error)
    data = text.encode(errors="replace")
    packed = urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")
    return Parcel(text, packed if len(packed) <= _LONGEST and len(data) <= _LARGEST else "")


def unpacked(packed: str | None) -> str:
    if not packed:
        raise odds.InputError("this link holds no rules: they stand after its `#`", help=_ASK_AGAIN)
    stream = zlib.decompressobj()
    try:
        data = stream.decompress(urlsafe_b64decode(packed + "=="), _LARGEST + 1)
    except (binascii.Error, ValueError, zlib.error):
        data = b""
    if len(data) > _LARGEST:
        raise odds.InputError(f"the rules in this link have more than {_LARGEST:,} bytes", help=_ASK_AGAIN)
    if not stream.eof:
        raise odds.InputError("this link was cut short or changed on its way", help=_ASK_AGAIN)
    return data.decode(errors="replace")
