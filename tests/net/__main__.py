"""The long run: `python -m tests.net --seed 0 --count 20000`. Given files, it tries those instead."""

import argparse
import gc
import sys
import time
from collections import Counter
from pathlib import Path

from .generator.books import FAMILIES
from .judging import Disagreement
from .shrinking import shrunk
from .switches import BOUNDS, switches, switches_for
from .trial import generated, trial


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.net", description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, help="rulebooks to try, under every setting of the passes"
    )
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many rulebooks")
    parser.add_argument(
        "--verify-every", type=int, default=20, metavar="K", help="verify one in K; 0 for none"
    )
    parser.add_argument(
        "--save", type=Path, metavar="FOLDER", help="shrink failing rulebooks, and save them here"
    )
    parser.add_argument(
        "--each", type=int, default=3, metavar="N", help="save at most N of each kind of failure"
    )
    for option in ("always", "never"):
        parser.add_argument(
            f"--{option}", nargs="+", default=(), choices=FAMILIES, help=f"forms to use {option}"
        )
    parser.add_argument(
        "--bounds", type=float, default=0.4, metavar="SHARE", help="force proved bounds on this share of them"
    )
    parser.add_argument("--print", action="store_true", help="print the rulebooks, and try nothing")
    parser.add_argument("--tell", metavar="WORD", help="print the seeds with a count that has this word")
    return parser.parse_args()


def _failure(text, verifying, settings):
    try:
        trial(text, verifying, settings)
    except Disagreement as disagreement:
        return disagreement
    return None


def _said(disagreement):
    return " ".join([str(disagreement), *(f"[{note}]" for note in getattr(disagreement, "__notes__", ()))])


def _save(file, text, verifying, settings, kind):
    verifying = verifying and not _failure(text, False, settings)
    if kind != "not read":
        text = shrunk(text, lambda less: getattr(_failure(less, verifying, settings), "kind", "") == kind)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    print(f"    {file}: {_said(_failure(text, verifying, settings))}", flush=True)


def main():
    asked, tally, failures = _arguments(), Counter(), Counter()
    gc.set_threshold(100_000)
    for name in asked.files or range(asked.seed, asked.seed + asked.count):
        verifying = bool(asked.verify_every) and (bool(asked.files) or name % asked.verify_every == 0)
        text = (
            name.read_text(encoding="utf-8")
            if asked.files
            else generated(name, verifying, asked.always, asked.never)
        )
        if asked.print:
            print(f"# Seed {name}\n\n{text}")
            continue
        settings = (
            [*switches(), [*switches()[0], BOUNDS]] if asked.files else switches_for(name, asked.bounds)
        )
        tally.update({"rulebooks": 1, "rulebooks verified": verifying})
        try:
            counts = trial(text, verifying, settings, work=400_000 if asked.files else 25_000)
        except Disagreement as disagreement:
            failures[disagreement.kind] += 1
            print(f"{name}: {_said(disagreement)}", flush=True)
            if asked.save and failures[disagreement.kind] <= asked.each:
                file = asked.save / (name.name if asked.files else f"seed-{name}.md")
                _save(file, text, verifying, settings, disagreement.kind)
        except Exception as error:
            error.add_note(f"The net itself failed on {name}")
            raise
        else:
            tally += counts
            if asked.tell and (told := [what for what in counts if asked.tell in what]):
                print(f"{name}: {'; '.join(told)}", flush=True)
    for what, count in [*sorted(tally.items()), *((f"FAILED: {kind}", n) for kind, n in failures.items())]:
        print(f"{count:>8,}  {what}")
    print(f"{time.process_time():>8,.0f}  seconds of CPU")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
