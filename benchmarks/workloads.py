"""What is timed, and the targets."""

from __future__ import annotations

from typing import NamedTuple

from benchmarks import estimating

Size = dict[str, int | str]


class Workload(NamedTuple):
    kind: str
    peers: tuple[str, ...]
    names: tuple[str, ...]
    sizes: tuple[Size, ...]
    """The usual size, and perhaps about ten times that."""
    target: float
    """Our time over the fastest peer's, at most."""
    phase: str | None = None
    """The part of the work that is compared, if not all of it."""


def _dice(count: int, sides: int, keep: int, times_faster: int) -> Workload:
    usual, large = ({"count": count * n, "sides": sides, "keep": keep * n} for n in (1, 10))
    name = "`{count}d{sides}kh{keep}`" if keep < count else "`{count}d{sides}`"
    names = name.format(**usual), name.format(**large)
    return Workload("dice", ("icepool", "dyce"), names, (dict(usual), dict(large)), 1 / times_faster)


def _corruption(name: str, *sizes: tuple[int, int, int, int, int]) -> Workload:
    inputs = ("wil", "cha", "energy", "casts_per_day", "rests")
    usual, large = (dict(zip(inputs, size, strict=True)) for size in sizes)
    return Workload("corruption", ("storm",), (name, name), (dict(usual), dict(large)), 1.5, "solve")


def _game(name: str, game: str, target: float, **inputs: int) -> Workload:
    return Workload("game", ("storm",), (f"{name}, to proved bounds",), ({"game": game, **inputs},), target)


def _pool(book: str, question: str, **inputs: int) -> Workload:
    name = " ".join([question, *(f"--{name} {value}" for name, value in inputs.items())])
    size: Size = {"book": book, "question": question, **inputs}
    return Workload("pool", ("icepool",), (f"`{name}`",), (size,), 3, "solve")


_DICE = {"straight": 20, "best_set": 20, "cancel": 15, "pairs": 15, "top_two": 40, "third_best": 12}
_DICE |= {"widest_set": 30, "criticals": 30, "unbeaten": 30, "middle": 40, "singles": 30, "raises": 20}
_DICE |= {"margin": 10, "needed": 20, "ranks": 20}
_REWORKED = {"stress": 15, "noir": 15, "outgunned": 14, "l5r": 20, "reroll": 40, "colours": 10}
_REWORKED |= {"danger": 15, "shields": 10, "shared": 8, "willpower": 15, "sevens": 30, "aces": 6}
_CARDS, _MIXED, _SYMBOLS = (f"examples/{name}.md" for name in ("cards", "mixed-pool", "symbol-dice"))
POOLS = {
    "Pools": tuple(_pool("benchmarks/pools.md", question, n=n) for question, n in _DICE.items()),
    "Pools taken apart, joined and rolled again, from the first ask": tuple(
        _pool("benchmarks/pools.md", question, n=n)._replace(phase="first")
        for question, n in _REWORKED.items()
    ),
    "Cards and special dice": (
        _pool(_CARDS, "lands", deck=60, lands=24, hand=7),
        _pool(_CARDS, "lands", deck=250, lands=100, hand=70),
        _pool(_CARDS, "poker"),
        _pool(_CARDS, "bridge", hand=13),
        _pool(_CARDS, "first_ace"),
        *(_pool(_MIXED, "best_two", sixes=2 * n, eights=2 * n, tens=n) for n in (1, 10)),
        *(_pool(_SYMBOLS, "check", ability=2 * n, proficiency=n, difficulty=2 * n) for n in (1, 10)),
    ),
}
"""Each of these tables is also to be faster than icepool in the geometric mean; from the first ask, 3 times as fast."""


WORKLOADS = (
    _dice(100, 6, 100, 25),
    _dice(1000, 6, 1000, 500),
    _dice(100, 10, 10, 15),
    _dice(50, 100, 25, 40),
    Workload(
        "risk",
        ("icepool",),
        ("Risk, 30 against 30", "Risk, 300 against 300"),
        ({"armies": 30}, {"armies": 300}),
        1 / 20,
    ),
    Workload(
        "bluff",
        ("openspiel",),
        ("Liar's dice, 5 sides", "Liar's dice, 6 sides"),
        ({"sides": 5}, {"sides": 6}),
        1 / 2,
    ),
    _corruption("Corruption without cycles", (15, 15, 1, 3, 0), (15, 15, 1, 12, 0)),
    _corruption("Corruption with cycles", (1, 1, 3, 1, 2), (1, 1, 1, 4, 2)),
    _game("Three like heroes", "melee", 1 / 2, hero_health=20, foe_health=20),
    _game("Two against a dragon", "dragon", 1, dragon_health=150),
    _game("A delve with choices", "delve", 1, wanted=120),
)

_BOXES = ("yahtzee", "full_house", "large_straight", "four_of_a_kind", "chance")
ENDLESS = "--book benchmarks/endless.md drift"
"""It is to be refused."""
UNCHANGED, EDITED = "verify (again)", "verify (after an edit to carry)"
COMMANDS = {
    "research": 1.5,
    "corruption --stage 3": 3,
    "research --seek int --want gain>=50%": 3,
    "research --levers": 3,
    estimating.COMMAND: estimating.TARGET,
    "diff --no-cache mages-in-black CHANGED": 15,
    "diff --no-cache sancturi CHANGED": 15,
    "carry --crystals 20 --dark 3 --days 60 --recovery 2": 3,
    "carry --crystals 20 --dark 3 --days 90 --recovery 2": 6,
    "plan --int 70 --art 1 --to 12 --crystals 120": 4,
    "--book examples/pig-duel.md duel --goal 20": 20,
    "--book examples/pig-duel.md duel --goal 100 --only first_wins": 40,
    "--book benchmarks/farkle.md best --only ev --json": 5,
    "--book benchmarks/modifier-deck.md ten": 10,
    "--book benchmarks/volley.md shoot --shots 100 --models 30 --json": 10,
    "--book benchmarks/party.md fight --only win": 100,
    "carry --crystals 21 --days 400 --recovery 2": 10,
    "carry --crystals 253 --dark 71 --days 348 --recovery 3 --threshold 195": 10,
    "--book examples/liars-dice.md round --sides 6": 40,
    "--book examples/blackjack.md hand --decks 1 --up 10 --first 10 --second 6": 5,
    "--book examples/blackjack.md hand --decks 8 --up 2 --first 1 --second 1": 40,
    **{f"--book examples/yahtzee.md turn --box {box}": 5 for box in _BOXES},
    ENDLESS: 20,
    "verify --no-cache": 15,
    UNCHANGED: 2,
    EDITED: 4,
    "verify --no-cache 5000-ROWS-WITH-A-MODIFIER": 15,
    "verify --no-cache 5000-RANKED-ROWS": 15,
}
"""Whole processes, and the most that each may take in units of `python -c "import sympy"`."""

RANDOM_INPUTS = "Seeded random inputs of every bundled question"
RANDOM_UNITS, RANDOM_SHARE = 10, 1
LARGE_CHAIN, MEGABYTES = 100_000, 1024
LARGEST_GAME, ITS_MEGABYTES = "party.md", 2048
