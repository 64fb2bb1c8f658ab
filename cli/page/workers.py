"""A few worker processes, in pebble's pools: the standard ones cannot stop a call that is running."""

from __future__ import annotations

import asyncio
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import TypeVar

from pebble import ProcessExpired, ProcessPool

Returned = TypeVar("Returned")
News = TypeVar("News")
_LOOK_AGAIN = 0.02
_MOST_WAITING = 64
_CLOSED = "The server has stopped. Start `odds serve` again to go on."
_CROWDED = "This was stopped so that others could have their answers. Try again, or ask for less at once."


class Stopped(Exception):
    """Work was cut short. The message is for the player."""

    def __init__(self, message: str, overtime: bool = False) -> None:
        super().__init__(message)
        self.overtime = overtime


class _Worker:
    """A pool of one, so that it starts only when it is needed and has a pipe of its own for news."""

    def __init__(self, warm_up: Callable[[], None] | None) -> None:
        os.environ["PYTHONSAFEPATH"] = (
            "1"  # the current folder may be a stranger's, so nothing is imported from it
        )
        self.news, told = multiprocessing.Pipe(duplex=False)
        self.pool = ProcessPool(1, 0, _start, (told, warm_up), multiprocessing.get_context("spawn"))
        self.reason = "The work on this ended without an answer."
        with told:
            self.pool.schedule(int)


class Workers:
    """At most `size` calls run at once, each for `timeout` seconds at most.

    While every worker is busy, a call that has had its `turn` of seconds gives way to one that waits.
    The newest of those goes first, so that a backlog of heavy calls delays nobody for more than a turn.
    """

    def __init__(
        self, size: int, timeout: float, turn: float, warm_up: Callable[[], None] | None = None
    ) -> None:
        self._size, self._timeout, self._turn, self._warm_up = size, timeout, turn, warm_up
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, float] = {}
        """When each began, oldest first."""
        self._waiting: list[object] = []
        self._threads = ThreadPoolExecutor(4 * size)
        self._closed = False

    async def run(
        self, call: Callable[..., Returned], hear: Callable[[News], None] | None = None
    ) -> Returned:
        """What a picklable call returns. Cancelling this kills its worker.

        With `hear`, the call is given a function, and whatever it passes to that is heard here.
        """
        worker, loop = await self._take(), asyncio.get_running_loop()
        self.keep_a_spare()
        try:
            async with asyncio.timeout(self._timeout):
                future = worker.pool.schedule(_called, (call, hear is not None))
                while (news := await loop.run_in_executor(self._threads, worker.news.recv)) and hear:
                    hear(news)
                returned = await asyncio.wrap_future(future)
        except BaseException as error:
            await self._dismiss(worker)
            self.keep_a_spare()
            if isinstance(error, TimeoutError):
                message = f"This was stopped after {self._timeout:g} s. Ask for less at once."
                raise Stopped(message, overtime=True) from None
            if isinstance(error, EOFError | OSError | ProcessExpired):
                raise Stopped(worker.reason) from None
            raise
        if self._busy.pop(worker, None):
            self._idle.append(worker)
        return returned

    def keep_a_spare(self) -> None:
        """So that the next call need not wait for Python to start."""
        if self._warm_up and not self._idle and len(self._busy) < self._size and not self._closed:
            self._idle.append(_Worker(self._warm_up))

    async def close(self) -> None:
        self._closed, everyone, self._idle = True, [*self._idle, *self._busy], []
        await asyncio.gather(*(self._dismiss(worker, _CLOSED) for worker in everyone))

    async def _take(self) -> _Worker:
        ticket, deadline = object(), time.monotonic() + self._timeout
        self._waiting.append(ticket)
        try:
            while (
                not self._closed and time.monotonic() < deadline and ticket in self._waiting[-_MOST_WAITING:]
            ):
                if self._waiting[-1] is ticket and len(self._busy) < self._size:
                    self._idle = [worker for worker in self._idle if worker.pool.active]
                    worker = self._idle.pop() if self._idle else _Worker(self._warm_up)
                    self._busy[worker] = time.monotonic()
                    return worker
                if self._waiting[-1] is ticket and time.monotonic() > min(self._busy.values()) + self._turn:
                    await self._dismiss(next(iter(self._busy)), _CROWDED)
                else:
                    await asyncio.sleep(_LOOK_AGAIN)
            raise Stopped(_CLOSED if self._closed else _CROWDED)
        finally:
            self._waiting.remove(ticket)

    async def _dismiss(self, worker: _Worker, reason: str | None = None) -> None:
        self._busy.pop(worker, None)
        worker.reason = reason or worker.reason
        worker.pool.stop()
        await asyncio.get_running_loop().run_in_executor(self._threads, worker.pool.join)


_told: Connection
"""In a worker, its end of the pipe for news."""


def _start(told: Connection, warm_up: Callable[[], None] | None) -> None:
    global _told
    _told = told
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a handler would wait for the solver to come back
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if warm_up:
        warm_up()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _called(call: Callable[..., Returned], news_wanted: bool) -> Returned:
    try:
        return call(_told.send) if news_wanted else call()
    finally:
        _told.send(None)
