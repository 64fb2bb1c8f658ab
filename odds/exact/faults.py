"""What can go wrong while a rule is worked out."""

from __future__ import annotations

from typing import Any

from odds.errors import RulebookError
from odds.language.declarations import Table
from odds.language.syntax import Node


class Fault(RulebookError):
    """The rules give no answer here. `check` is the verifier's name for it; `node` is where."""

    def __init__(self, check: str, node: Node, message: str, help: str | None = None) -> None:
        super().__init__(message, node.place, help)
        self.check, self.node = check, node


class RowFault(Fault):
    """A table has no row for a key, or several."""

    def __init__(self, check: str, node: Node, message: str, table: Table, key: Any) -> None:
        super().__init__(check, node, f"the table `{table.name}` has {message}")
        self.table, self.key = table, key


class NoValue(RulebookError):
    """What was asked for does not exist, such as the mean of a wait that may never end."""


class Unworkable(Exception):
    """An operation cannot be done with these operands. The caller knows where, and makes it a `Fault`."""
