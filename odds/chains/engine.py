"""The whole evaluator: rules and processes. networkx is imported only once a process is looked at."""

from __future__ import annotations

from typing import Any

from odds.exact.engine import Engine
from odds.exact.expressions import Look


class ChainEngine(Engine):
    last_look: Look | None = None

    def look(self, look: Look, measure: str | None) -> Any:
        from odds.chains.runs import look_at

        result = look_at(self, look, measure)
        self.last_look = look
        return result

    def why_not(self, look: Any) -> str:
        from odds.chains.runs import why_not

        return why_not(self, look)

    def forget_processes(self) -> None:
        self.processes.clear()
        self.notes.clear()
