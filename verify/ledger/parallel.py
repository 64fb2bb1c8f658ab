"""Runs the jobs that the cache has no result for, on several cores. The results are the same on any number of them."""

from __future__ import annotations

import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from verify.ledger.cache import Cache
from verify.ledger.slices import Line

Progress = Callable[[str], None]


class Job(NamedTuple):
    key: str
    work: Callable[[], Any]
    label: str
    lines: Sequence[Line] | None = None
    """Those that its result may speak of, if the key holds no places."""


_inherited: Sequence[Job] = ()


def results_of(jobs: Sequence[Job], cache: Cache, processes: int, progress: Progress | None) -> list[Any]:
    results = [cache.get(job.key, job.lines) for job in jobs]
    # Of jobs with one key, as in two versions of a rulebook, the first serves the rest. Large slices go first.
    first = {
        job.key: job for job, result in reversed(list(zip(jobs, results, strict=True))) if result is None
    }
    missing = sorted(first.values(), key=lambda job: -len(job.lines or ()))
    done = {}
    for job, result in zip(missing, _run(missing, processes, progress or (lambda label: None)), strict=True):
        cache.put(job.key, result, job.lines)
        done[id(job)] = result
    for at, job in enumerate(jobs):
        if results[at] is None:
            found = done[id(job)] if id(job) in done else cache.get(job.key, job.lines)
            results[at] = job.work() if found is None else found
    return results


def _run(jobs: Sequence[Job], processes: int, progress: Progress) -> Iterator[Any]:
    """A job holds a whole model, so it is inherited and not sent. That is safe only on Linux, with one thread."""
    if min(processes, len(jobs)) < 2 or sys.platform != "linux" or threading.active_count() > 1:
        for job in jobs:
            progress(job.label)
            yield job.work()
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    global _inherited
    _inherited, others = jobs, active_children()
    with ProcessPoolExecutor(min(processes, len(jobs)), get_context("fork"), _start_worker) as pool:
        try:
            for job, future in [(job, pool.submit(_work, at)) for at, job in enumerate(jobs)]:
                progress(job.label)
                yield future.result()
        except BrokenProcessPool:
            raise MemoryError from None  # nothing else stops a worker
        except BaseException:
            for worker in set(active_children()).difference(others):
                worker.terminate()  # or Ctrl-C would wait for every job
            raise


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Looking for garbage among inherited objects would copy their pages.
    gc.freeze()
    gc.set_threshold(1_000_000)


def _work(at: int) -> Any:
    return _inherited[at].work()
