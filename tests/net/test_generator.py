"""The generator writes every construct of the language, so that a new one cannot go untested."""

import re
from pathlib import Path

import pytest

from net.generator.books import FAMILIES
from net.hidden import Writer
from net.reference.interpreter import Interpreter
from net.reference.operators import OPERATORS
from net.trial import generated, loaded
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.builtins import FUNCTIONS, SIGNATURES

MANUAL = Path(__file__).parents[2] / "docs" / "language.md"
PASTED = ("on", "single", "penalty", "floor", "cap", "failures")
WORDS = ("Operation.name", "Conditional.word")
ABSTRACT = {s.Node, s.Expr, s.Line, d.Declaration, d.Routine, d.Aside}


def kinds_of(base):
    subclasses = [kind for kind in base.__subclasses__() if kind.__module__ in (s.__name__, d.__name__)]
    return {base}.union(*map(kinds_of, subclasses))


def nodes_of(model):
    namespaces = [namespace for namespace in vars(model).values() if isinstance(namespace, dict)]
    namespaces += [dict(enumerate(question.asides)) for question in model.questions.values()]
    return list(
        s.walk(
            *(one for namespace in namespaces for one in namespace.values() if isinstance(one, d.Declaration))
        )
    )


def variants(nodes):
    """Each kind of node, with each word and flag that changes what it means."""
    for node in nodes:
        name = type(node).__name__
        yield name
        for field, value in vars(node).items():
            is_word = field in ("kind", "explode", "better") or f"{name}.{field}" in WORDS
            if value is True or (is_word and value):
                yield f"{name}.{field}={value}" if name != "Literal" else name
            elif isinstance(value, s.Node):
                yield f"{name}.{field}"


@pytest.fixture(scope="module")
def texts():
    usual = [generated(seed, verifying=seed % 4 == 0) for seed in range(120)]
    usual += [generated(seed, verifying=True, never=FAMILIES) for seed in range(20)]  # for worked examples
    usual += [Writer(seed).text() for seed in range(20)]
    return usual + [generated(seed, always=[family]) for family in FAMILIES for seed in range(120, 220)]


@pytest.fixture(scope="module")
def written(texts):
    """Reading is slow, so a rulebook is read only if it has a word or sign that is still rare."""
    found, words = set(), {}
    for text in texts:
        own = set(re.findall(r"[a-z_]+|[^\w\s]+", text))
        if any(words.get(word, 0) < 2 for word in own):
            words |= {word: words.get(word, 0) + 1 for word in own}
            found.update(variants(nodes_of(loaded(text)._model)))
    return found


def test_every_kind_of_node_is_written(written):
    assert {kind.__name__ for kind in kinds_of(s.Node) - ABSTRACT} - written == set()


def test_every_operation_and_function_is_written(written, texts):
    assert {f"Operation.name={name}" for name in (*SIGNATURES, *OPERATORS)} - written == set()
    assert {name for name in FUNCTIONS if not any(f"{name}(" in text for text in texts)} == set()


def test_every_look_and_modifier_is_written(written):
    looks = {
        f"Query.kind={kind}"
        for kind in ("wait", "ever", "after", "end", "highest", "lowest", "plan", "long run", "rate")
    }
    modifiers = {
        f"Modifier.kind={kind}" for kind in ("kh", "kl", "dh", "dl", "once", "always", "successes", *PASTED)
    }
    assert {
        *looks,
        *modifiers,
        "Dice.explode=each",
        "Dice.explode=compound",
        "Dice.explode=extra",
    } - written == set()


def test_everything_in_the_manual_is_written(written):
    assert set(variants(nodes_of(loaded(MANUAL.read_text(encoding="utf-8"))._model))) - written == set()


def test_brute_force_follows_every_expression_and_line():
    kinds = (kinds_of(s.Expr) | kinds_of(s.Line)) - ABSTRACT
    assert {kind.__name__ for kind in kinds if not hasattr(Interpreter, kind.__name__)} == set()


def test_a_seed_always_gives_the_same_rulebook(texts):
    assert [generated(seed) for seed in (1, 2, 3)] == texts[1:4]
