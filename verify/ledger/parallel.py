"""Runs the jobs that the cache has no result for, on several cores. The results are the same on any number of them."""

from __future__ import annotations

import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from verify.ledger.cache import Cache
from verify.ledger.slices import Line

if TYPE_CHECKING:
    from multiprocessing.sharedctypes import Synchronized

Progress = Callable[[str], None]


class Job(NamedTuple):
    key: str
    work: Callable[[], Any]
    label: str
    lines: Sequence[Line] | None = None
    """Those that its result may speak of, if the key holds no places."""


_inherited: tuple[Sequence[Job], Synchronized[int]]
"""The jobs, and how many of them have been taken."""


def nothing(*_: object) -> None:
    pass


def results_of(
    jobs: Sequence[Job],
    cache: Cache,
    processes: int = 1,
    progress: Progress | None = None,
    meanwhile: Callable[[], object] = nothing,
) -> list[Any]:
    """`meanwhile` is other work for this process, which it does while the workers make a start."""
    results = [cache.get(job.key, job.lines) for job in jobs]
    # Of jobs with one key, as in two versions of a rulebook, the first serves the rest. Large slices go first.
    first = {
        job.key: job for job, result in reversed(list(zip(jobs, results, strict=True))) if result is None
    }
    missing = sorted(first.values(), key=lambda job: -len(job.lines or ()))
    done = {}
    for at, result in _run(missing, processes, progress or nothing, meanwhile):
        cache.put(missing[at].key, result, missing[at].lines)
        done[id(missing[at])] = result
    for at, job in enumerate(jobs):
        if results[at] is None:
            found = done[id(job)] if id(job) in done else cache.get(job.key, job.lines)
            results[at] = job.work() if found is None else found
    return results


def _run(
    jobs: Sequence[Job], processes: int, progress: Progress, meanwhile: Callable[[], object]
) -> Iterator[tuple[int, Any]]:
    """A job holds a whole model, so it is inherited and not sent. That is safe only on Linux, with one thread.

    This process takes jobs too, so that the workers of a later batch inherit what it has compiled and imported.
    """
    workers = min(processes, len(jobs)) - 1
    if workers < 1 or sys.platform != "linux" or threading.active_count() > 1:
        yield from _done(jobs, range(len(jobs)), progress)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    global _inherited
    fork, others = get_context("fork"), active_children()
    _inherited = jobs, fork.Value("i", 0)
    with ProcessPoolExecutor(workers, fork, _start_worker) as pool:
        try:
            shares = [pool.submit(_share) for _ in range(workers)]
            meanwhile()
            yield from _done(jobs, _untaken(), progress)
            for share in shares:
                yield from share.result()
        except BrokenProcessPool:
            raise MemoryError from None  # nothing else stops a worker
        except BaseException:
            for worker in set(active_children()).difference(others):
                worker.terminate()  # or Ctrl-C would wait for every job
            raise


def _done(jobs: Sequence[Job], positions: Iterable[int], progress: Progress) -> Iterator[tuple[int, Any]]:
    for at in positions:
        progress(jobs[at].label)
        yield at, jobs[at].work()


def _untaken() -> Iterator[int]:
    jobs, taken = _inherited
    while True:
        with taken.get_lock():
            at, taken.value = taken.value, taken.value + 1
        if at >= len(jobs):
            return
        yield at


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Looking for garbage among inherited objects would copy their pages.
    gc.freeze()
    gc.set_threshold(1_000_000)


def _share() -> list[tuple[int, Any]]:
    return list(_done(_inherited[0], _untaken(), nothing))
