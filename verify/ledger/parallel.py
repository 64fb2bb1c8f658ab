"""Runs independent jobs on several cores, by forking. The results are the same on any number of them."""

from __future__ import annotations

import gc
import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Sequence

from verify.findings import Report

Progress = Callable[[str], None]
Job = Callable[[Progress | None], Report]
_jobs: Sequence[Job] = ()


def reports_of(jobs: Sequence[Job], processes: int, progress: Progress | None) -> list[Report]:
    """A job holds a whole model, so it is inherited and not sent. That is safe only on Linux, with one thread."""
    global _jobs
    if min(processes, len(jobs)) < 2 or sys.platform != "linux" or threading.active_count() > 1:
        return [job(progress) for job in jobs]
    _jobs, reports = jobs, list[Report]()
    context = multiprocessing.get_context("fork")
    with context.Pool(min(processes, len(jobs)), _start_worker) as pool:
        workers, coming = context.active_children(), pool.imap(_run, range(len(jobs)))
        while len(reports) < len(jobs):
            try:
                reports.append(coming.next(timeout=0.5))
            except multiprocessing.TimeoutError:
                if not all(worker.is_alive() for worker in workers):
                    raise MemoryError from None  # nothing else stops a worker
                if progress:
                    progress(f"part {len(reports) + 1} of {len(jobs)}")
    return reports


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Looking for garbage among inherited objects would copy their pages, and a worker is soon over.
    gc.freeze()
    gc.set_threshold(1_000_000)


def _run(index: int) -> Report:
    return _jobs[index](None)
