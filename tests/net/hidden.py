"""Random games with hidden information, against their whole game tree: `python -m tests.net.hidden 0 2000`.

The tree is unfolded from the syntax by the manual's rules, with nothing merged, and solved in floating point.
"""

import sys
from collections import Counter, defaultdict
from random import Random

import highspy

import verify
from odds.language import syntax as s

from .judging import Disagreement
from .reference.interpreter import Effort, Interpreter
from .reference.values import Record, Scope, TooBig, certain
from .switches import switched, switches
from .trial import loaded

MARKS = ("", ", hidden from player", ", hidden from opponent", ", hidden from both")
_MOST_NODES = 8000


class Writer:
    def __init__(self, seed):
        self.random = Random(seed)
        self.pick = self.random.choice
        self.players = self.pick([(0,), (0, 1), (0, 1), (0, 1)])
        self.count = 0

    def value(self, names):
        first, second, third = (self.pick(names) for _ in range(3))
        return f"({first} * {second} + {self.pick([1, 2])} * {third} + {self.pick([0, 1])}) mod 3"

    def named(self, names):
        self.count += 1
        names.append(f"v{self.count}")
        return names[-1]

    def choice(self, names, player, marks):
        rare = f" where v{self.count + 1} != {self.pick(names)}" if self.random.random() < 0.12 else ""
        verb = "opponent chooses" if player else "choose"
        return f"{verb} {self.named(names)} in 1..2{rare}{self.pick(marks)}"

    def line(self, names, depth):
        player = self.pick(self.players)
        kind = self.pick(
            ["choose"] * 3 + ["together", "together", "roll", "draw", "reveal", "set", "set", "if", "loop"]
        )
        if kind == "together" and len(self.players) == 2:
            earlier = list(names)
            choices = [self.choice(names, player, [""]), self.choice(earlier, 1 - player, [""])]
            names.append(earlier[-1])
            return ["at the same time:", *(f"    {line}" for line in choices)]
        if kind == "roll":
            roll = self.pick(["d2", "d{1,1,2}", f"(d{{0,0,1}} + {self.pick(names)}) mod 2"])
            return [f"{self.named(names)} = {roll}{self.pick(MARKS)}"]
        if kind == "draw" and self.draws:
            self.draws -= 1
            target = self.pick([f"{self.named(list(names))} =", "mine +="])
            return [f"{target} draw from pile{self.pick(MARKS) if target[0] == 'v' else ''}"]
        if kind == "reveal":
            return [f"reveal {self.pick(names)}{self.pick(['', ' to player', ' to opponent'])}"]
        if kind == "set":
            value, target = self.value(names), self.pick(["mine", "theirs", "shown", "shown", ""])
            return [f"{target or self.named(names)} = {value}"]
        if kind == "loop":
            return ["repeat 2 times:", f"    mine = (mine + d2) mod {self.pick([2, 3])}"]
        if kind == "if" and depth < 2:
            test = self.pick([f"{self.value(names)} == 1", "d3 == 1", f"d3 <= {self.pick(names)}"])
            arms = [self.block(list(names), self.pick([1, 2]), depth + 1) for _ in range(2)]
            return [f"if {test}:", *(f"    {x}" for x in arms[0]), "else:", *(f"    {x}" for x in arms[1])]
        return [self.choice(names, player, ["", *[MARKS[2 - player]] * 2])]

    def block(self, names, length, depth=0):
        lines = [text for _ in range(length) for text in self.line(names, depth)]
        # A payoff that turns on everything at once is what makes it pay to be unpredictable.
        everything = f"({' + '.join(names)}) mod 2 * {self.pick([1, 3, names[-1]])}"
        return [
            *lines,
            f"won {self.pick(['+=', '-='])} {self.pick([self.value(names), everything, everything])}",
        ]

    def text(self):
        pick, steps, names = self.pick, self.pick([1, 2, 2, 3]), ["mine", "theirs", "shown"]
        self.draws = 2 // steps
        step = self.block(names, pick([2, 3, 4]) if steps < 3 else 2)
        if self.random.random() < 0.3:
            step += ["mine = 0", "theirs = 0"]
        subject = self.value(["game.mine", "game.theirs", "game.shown"])
        aim, again = pick(
            [
                *[("mean(game.won at end)", "mean(game.won + 0 at end)")] * 3,
                ("chance(ever game.won > 1)", "chance(ever game.won > 1 within 9)"),
                (f"mean({subject} at end)", f"mean({subject} + 0 at end)"),
                ("mean(wait until game.ended)", "mean(game.clock at end)"),
            ]
        )
        lines = [
            "process play:",
            "    state pile = bag([0, 1, 1, 2])",
            f"    state mine = {pick(['d2', 'd2', '1', 'draw from pile'])}{pick(MARKS[2:])}",
            f"    state theirs = {pick(['d2', 'd{1,1,2}', '1', 'draw from pile'])}{pick(MARKS[:2])}",
            f"    state shown = {pick(['0', '0', 'd2'])}",
            "    state clock = 0",
            f"    total won{pick(['', MARKS[3]])}",
            *pick([[], [], ["    given that mine + theirs != 4"]]),
            "    each round:",
            *(f"        {line}" for line in [*step, "clock += 1"]),
            f"    until clock == {steps} or (clock > 0 and {self.value(names[:3])} == {pick([1, 5])})",
            "question ask:",
            "    game = play()",
            f"    aim for {pick(['greatest', 'least'])} {aim}",
            f"    show value = {aim}",
            f"    show again = {again}",
            "    show plan = plan of game",
        ]
        return "\n".join(["```odds", *lines, "```", ""])


class Tree:
    """A node is a scope, each player's history and last sequence, and the chance of getting there."""

    def __init__(self, model):
        self.interpreter, self.process = (
            Interpreter(model, effort=Effort(work=10**7)),
            model.processes["play"],
        )
        self.aim = next(node for node in s.walk(model.questions["ask"]) if isinstance(node, s.Aim))
        self.totals = [state.name for state in self.process.states if state.total]
        self.hidden = {state.name: set(state.hidden_from) for state in self.process.states}
        for deal in s.walk(self.process):
            if isinstance(deal, s.Deal):
                self.hidden[deal.deck] |= {*deal.hidden_from, *self.hidden.get(deal.into or deal.name, ())}
        self.sets, self.payoffs, self.nodes, self.offered = ({}, {}), Counter(), 0, defaultdict(set)
        starts = self.interpreter.lines(self.process.opening[: len(self.hidden)], Scope())
        tests = [given.test for given in self.process.conditions]
        starts = {at: p for at, p in starts.items() if all(self.sure(test, at) for test in tests)}
        for scope, chance in starts.items():
            self.between(scope, ((), ()), (None, None), chance / sum(starts.values()), 0)

    def sure(self, node, scope):
        return certain(self.interpreter.used(node, scope))

    def table(self, scope, player):
        seen = (name for name, hidden in self.hidden.items() if player not in hidden)
        return "table", tuple(scope[name] for name in seen if name not in self.totals)

    def between(self, scope, seen, played, chance, clock):
        ended, query = any(self.sure(ending.test, scope) for ending in self.process.endings), self.aim.query
        parts = {name: scope[name] for name in self.hidden} | {"ended": ended}
        value = self.sure(query.subject, Scope({query.run: Record(tuple(sorted(parts.items())))}))
        if ended or (value and query.kind != "end"):
            self.payoffs[played] += chance * (clock if query.kind == "wait" else value)
            return
        seen = tuple((*seen[player], clock, self.table(scope, player)) for player in (0, 1))
        self.run(self.process.step, scope, seen, played, chance, clock, ())

    def run(self, lines, scope, seen, played, chance, clock, face_down):
        if (nodes := self.nodes + 1) > _MOST_NODES:
            raise TooBig
        self.nodes = nodes
        if not lines:
            return self.between(scope, seen, played, chance, clock + 1)
        line, rest, model = lines[0], lines[1:], self.interpreter.model

        def go(lines=rest, scope=scope, seen=seen, played=played, p=1, face_down=face_down):
            self.run(lines, scope, seen, played, chance * p, clock, face_down)

        def told(players, what, seen=seen):
            return tuple((*seen[player], what) if player in players else seen[player] for player in (0, 1))

        if isinstance(line, s.Assign | s.Deal):
            name = getattr(line, "into", "") or line.name
            seeing = {0, 1} - {*line.hidden_from, *self.hidden.get(name, ())}
            for after, p in self.interpreter.lines([line], scope).items():
                shown = after[name] - scope[name] if name in self.totals else after[line.name]
                is_seen = model.rolls(line) or name in self.totals
                go(scope=after, seen=told(seeing if is_seen else (), (name, shown)), p=p)
        elif isinstance(line, s.If):
            for holds, p in self.interpreter.used(line.test, scope).items():
                watching = (0, 1) if model.rolls(line.test) else ()
                arm = line.then if holds else line.otherwise
                go((*arm, *rest), seen=told(watching, (line.test.place.text, holds)), p=p)
        elif isinstance(line, s.For):
            go((*line.body * len(self.sure(line.binder.source, scope)), *rest))
        elif isinstance(line, s.Disclose):
            go(seen=told(line.to, (line.words[0].name, scope[line.words[0].name])))
        elif isinstance(line, s.Together):
            shown = [self.table(scope, player) if line.opens else face_down for player in (0, 1)]
            go(seen=tuple((*seen[player], shown[player]) for player in (0, 1)), face_down=())
        else:
            player, name = int(line.against), line.binder.name
            options = certain(self.interpreter.listed([line.binder], scope, lambda at: {at[name]: 1}))
            seen = seen if line.together else told([player], self.table(scope, player))
            self.offered[player, seen[player], name].add(options)
            seen = told([player], (name, "among", options), seen)
            self.sets[player][seen[player]] = played[player], options
            for option in options:
                last = [*played[:player], (seen[player], option), *played[player + 1 :]]
                go(
                    scope=scope.given(name, option),
                    seen=told({0, 1} - set(line.hidden_from), (name, option), seen),
                    played=tuple(last),
                    face_down=(*face_down, option),
                )

    def value(self):
        sign, lp = 1 if self.aim.greatest else -1, highspy.Highs()
        lp.setOptionValue("output_flag", False)
        plan = {None: lp.addVariable(1, 1)}
        for seen, (before, options) in self.sets[0].items():
            plan |= {(seen, option): lp.addVariable(0) for option in options}
            lp.addConstr(lp.qsum(plan[seen, option] for option in options) == plan[before])
        worth = {seen: lp.addVariable(-highspy.kHighsInf) for seen in (None, *self.sets[1])}
        after = defaultdict(list)
        for (ours, theirs), payoff in self.payoffs.items():
            after[theirs] += [sign * float(payoff) * plan[ours]] if payoff else []
        for seen, (before, _) in self.sets[1].items():
            after[before].append(worth[seen])
        sequences = [None, *((seen, x) for seen, (_, options) in self.sets[1].items() for x in options)]
        for sequence in sequences:
            lp.addConstr(worth[sequence and sequence[0]] - lp.qsum(after[sequence]) <= 0)
        lp.maximize(worth[None])
        return sign * lp.getObjectiveValue()


def trial(seed, verifying=False):
    """Counts what the game was like, or raises `Disagreement`."""
    book = loaded(Writer(seed).text())
    try:
        tree = Tree(book._model)
    except TooBig:
        return Counter(["too big"])
    with switched(switches()[seed % len(switches())]):
        answer = book.ask("ask")
    value, again, wanted = answer["value"].exact, answer["again"].exact, tree.value()
    if abs(value - wanted) > 1e-7 or again != value:
        raise Disagreement("wrong", f"seed {seed}: {value}, and {again} by the plan, for {wanted}")
    tally = Counter(["equal", *(["mixed"] if any(row.played[1:] for row in answer["plan"].rows) else [])])
    if verifying:
        found = any(finding.check == "giveaway" for finding in verify.check(book).findings)
        leaks = any(len(options) > 1 for options in tree.offered.values())
        # The tree stops at the aim's goal, and the verifier does not.
        if leaks > found or (found > leaks and tree.aim.query.kind != "ever"):
            raise Disagreement("giveaway", f"seed {seed}: it is reported: {found}")
        tally["gives away" if leaks else "gives nothing away"] += 1
    return tally


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    if count == 1:
        print(Writer(first).text())
    print(dict(sum((trial(seed, seed % 4 == 0) for seed in range(first, first + count)), Counter())))
