"""A worker process: it reads pickled calls from its parent, and writes back what they return."""

from __future__ import annotations

import os
import pickle
import queue
import sys
import threading
import traceback
from typing import Any, BinaryIO

HEADER = 8
"""Bytes that give the length of a reply."""


def _listen(pipe: BinaryIO, calls: queue.SimpleQueue[Any]) -> None:
    """On a thread of its own, so that a worker ends with its parent even in the middle of long work."""
    try:
        while True:
            calls.put(pickle.load(pipe))
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    os._exit(0)


def main() -> None:
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    threading.Thread(target=_listen, args=(open(0, "rb"), calls), daemon=True).start()  # noqa: SIM115
    while True:
        call, reply_wanted = calls.get()
        reply = pickle.dumps(call())
        try:
            if reply_wanted:
                replies.write(len(reply).to_bytes(HEADER) + reply)
                replies.flush()
        except BrokenPipeError:
            os._exit(0)


if __name__ == "__main__":
    main()
