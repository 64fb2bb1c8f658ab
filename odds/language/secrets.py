"""Who sees what in a process, and its step rewritten to keep a record of that.

The record is the list `SEEN`. Each entry is an observation: the players who make it, a name, and a value.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from odds.errors import Place, RulebookError
from odds.language import declarations as d
from odds.language import syntax as s
from odds.language.desugaring import temporary

PLAYERS = ("player", "opponent")
BOTH = (0, 1)
SEEN = "#seen"
TABLE = "#table"
"""The name of the observation of the states that a player makes before choosing."""
HISTORY = "seen_so_far"
"""In a situation of a plan: what the player has seen, in words."""
_AT_ONCE = "what the other chooses at the same time"


class Unsupported(RulebookError):
    """A game with hidden information that is sound, but of a kind that cannot be solved."""


def hides(process: d.Process) -> bool:
    return any(getattr(node, "hidden_from", ()) for node in s.walk(process))


def hidden_states(process: d.Process) -> dict[str, s.Players]:
    """Each state, with the players who do not see it. A pile would give away a hidden draw, so it is hidden too."""
    hidden = {state.name: state.hidden_from for state in process.states}
    for node in s.walk(*process.opening, *process.step):
        if isinstance(node, s.Deal) and node.deck in hidden:
            drawn = (*node.hidden_from, *hidden.get(node.into or node.name, ()))
            hidden[node.deck] = tuple(sorted({*hidden[node.deck], *drawn}))
    return hidden


def hidden_titles(process: d.Process) -> list[list[str]]:
    """For each player: the states, rolls and choices that they do not see."""
    titles = {state.name: state.title for state in process.states} | {_AT_ONCE: _AT_ONCE}
    lines = (node for node in s.walk(*process.step) if isinstance(node, s.Assign | s.Deal | s.Choose))
    marks = [*hidden_states(process).items()]
    for line in lines:
        is_together = isinstance(line, s.Choose) and line.together
        marks.append((_AT_ONCE if is_together else name_set(line), line.hidden_from))
    return [
        list(dict.fromkeys(titles.get(name, f"`{name}`") for name, hidden in marks if player in hidden))
        for player in BOTH
    ]


def guard_secrets(process: d.Process) -> None:
    """Refuses a hidden value that is put in a visible state, which would give it away at once."""
    hidden = hidden_states(process)
    for node in s.walk(*process.step):
        if isinstance(node, s.Assign | s.Deal | s.Choose) and not getattr(node, "together", False):
            name = name_set(node)
            if seeing := [PLAYERS[p] for p in node.hidden_from if p not in hidden.get(name, BOTH)]:
                help = f"add `, hidden from {seeing[0] if len(seeing) == 1 else 'both'}` where it is declared"
                raise RulebookError(f"the {seeing[0]} sees the state `{name}`", node.place, help)


def name_set(line: s.Assign | s.Deal | s.Choose) -> str:
    return line.binder.name if isinstance(line, s.Choose) else getattr(line, "into", "") or line.name


def others(players: s.Players) -> s.Players:
    return tuple(player for player in BOTH if player not in players)


def may_give_away(model: d.Model, process: d.Process, player: int) -> bool:
    """False if the options of each of the player's choices are worked out only from what that player has seen."""
    hidden = hidden_states(process)
    visible = {name for name, players in hidden.items() if player not in players}
    unseen, doubts = hidden.keys() - visible, []

    def is_unseen(node: s.Node | None) -> bool:
        return bool(node and not model.rolls(node) and unseen & s.variables_read(node))

    def follow(lines: s.Block, in_the_dark: bool) -> None:
        """`in_the_dark` says that the player may not know whether these lines are run."""
        for line in lines:
            if isinstance(line, s.Choose) and line.against == player:
                if not (line.together or in_the_dark):
                    unseen.difference_update(visible)
                doubts.append(in_the_dark or is_unseen(line.binder))
            elif isinstance(line, s.Assign | s.Deal | s.Choose):
                is_shown = player not in (*line.hidden_from, *hidden.get(name_set(line), ()))
                is_event = isinstance(line, s.Choose) or model.rolls(line)
                is_dealt_blind = isinstance(line, s.Deal) and is_unseen(line.count)
                if in_the_dark or is_dealt_blind or (not is_shown if is_event else is_unseen(line)):
                    unseen.update(s.variables_set(line))
            elif isinstance(line, s.Disclose) and player in line.to and not in_the_dark:
                unseen.difference_update(word.name for word in line.words)
            elif isinstance(line, s.If | s.Cases | s.Repeat | s.For):
                branches(line, in_the_dark)

    def branches(line: s.Line, in_the_dark: bool) -> None:
        while True:
            before, after = set(unseen), set(unseen)
            is_dark = in_the_dark or any(map(is_unseen, s.heads(line)))
            for block in s.blocks(line):
                unseen.clear()
                unseen.update(before)
                follow(block, is_dark)
                after |= unseen
            unseen.update(after)
            if after == before or isinstance(line, s.If | s.Cases):
                return

    follow(process.step, in_the_dark=False)
    return any(doubts)


def observed_step(model: d.Model, process: d.Process) -> s.Block:
    return _Observed(model, process).block(process.step)


class _Observed:
    def __init__(self, model: d.Model, process: d.Process) -> None:
        self._model, self._hidden = model, hidden_states(process)
        self._totals = {state.name for state in process.states if state.total}

    def block(self, lines: s.Block) -> s.Block:
        return tuple(new for line in lines for new in self._line(line))

    def _line(self, line: s.Line) -> Iterator[s.Line]:
        place = line.place
        match line:
            case s.Assign(name=name, value=s.Operation(operands=(_, amount)) as value) if (
                name in self._totals
            ):
                word = temporary("Amount", place)
                yield s.Assign(place, word.name, amount)
                yield replace(line, value=replace(value, operands=(value.operands[0], word)))
                signed = replace(value, operands=(s.Literal(place, 0), word))
                yield from _seen(self._seeing(line), name, signed)
            case s.Assign() | s.Deal() if self._model.rolls(line):
                yield line
                yield from _seen(self._seeing(line), name_set(line), s.Word(place, line.name))
            case s.Choose(binder=binder):
                word, chooser = s.Word(place, binder.name), int(line.against)
                if not line.together:
                    yield from self._table(place, (chooser,))
                yield line
                yield from _seen(tuple(sorted({chooser, *self._seeing(line)})), binder.name, word)
                if line.together and (later := others((chooser, *self._hidden.get(binder.name, ())))):
                    yield from _seen(later, binder.name, word, "#face down")
            case s.Together(opens=True):
                yield from self._table(place, BOTH)
                yield s.Assign(place, "#face down", s.Literal(place, ()))
            case s.Together():
                yield _recorded(SEEN, s.Word(place, "#face down"))
            case s.Disclose():
                for word in line.words:
                    yield from _seen(line.to, word.name, word)
            case s.If():
                before, test = self._tested(line.test)
                yield from before
                yield s.If(place, test, self.block(line.then), self.block(line.otherwise))
            case s.Cases():
                arms = []
                for arm in line.arms:
                    before, test = self._tested(arm.test)
                    yield from before
                    arms.append(s.Arm(arm.place, test, self.block(arm.body)))
                yield s.Cases(place, tuple(arms), line.otherwise and self.block(line.otherwise))
            case s.Repeat():
                before, until = self._tested(line.until)
                yield s.Repeat(place, (*self.block(line.body), *before), until)
            case s.For(binder=binder):
                before, source = self._tested(binder.source)
                yield from before
                body = (s.If(binder.place, binder.test, line.body),) if binder.test else line.body
                yield s.For(place, replace(binder, source=source, test=None), self.block(body))
            case _:
                yield line

    def _seeing(self, line: s.Assign | s.Deal | s.Choose) -> s.Players:
        return others((*line.hidden_from, *self._hidden.get(name_set(line), ())))

    def _tested(self, node: s.Expr) -> tuple[s.Block, s.Expr]:
        """A test that rolls is made in the open, so both players see how it comes out."""
        if not self._model.rolls(node):
            return (), node
        word = temporary("Test", node.place)
        return (s.Assign(node.place, word.name, node), *_seen(BOTH, node.place.text, word)), word

    def _table(self, place: Place, players: s.Players) -> Iterator[s.Line]:
        for player in players:
            names = (
                n for n, hidden in self._hidden.items() if player not in hidden and n not in self._totals
            )
            yield from _seen((player,), TABLE, s.list_of_words(place, names))


def _seen(players: s.Players, name: str, value: s.Expr, record: str = SEEN) -> Iterator[s.Line]:
    place = value.place
    entry = s.Operation(place, "list", (s.Literal(place, players), s.Literal(place, name), value))
    if players:
        yield _recorded(record, s.Operation(place, "list", (entry,)))


def _recorded(record: str, entries: s.Expr) -> s.Line:
    place, so_far = entries.place, s.Word(entries.place, record)
    return s.Assign(place, record, s.Operation(place, "join", (so_far, entries)))
