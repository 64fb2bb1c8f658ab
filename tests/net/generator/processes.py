"""Processes, with and without choices, and looks at them."""

from .expressions import Sight
from .forms import SIGN
from .lines import LineWriter, under

_STATES = {
    "s": (
        "«¦: 0..3¦: 0..2» = «0¦0¦1¦@s»",
        "{0} = «min(3, {0} + @s)¦min(2, {0} + 1)¦max(0, {0} - 1)¦@s¦({0} + @n) mod 3»",
    ),
    "t": ("«¦: yes/no» = «no¦no¦@t»", "{0} = «@t¦yes¦not {0}»"),
    "c": (": colours = «red¦@c»", "{0} = @c"),
    "r": (" = {flag: no, size: 0}", "{0} = {{flag: {0}.flag or @t, size: min(2, abs(@n))}}"),
    "P": (" = «[1, 1]¦pool(2d2)»", "{0} = «pool(2d2)¦sorted([{0}[1], d2])¦[{0}[2], min(2, @s)]»"),
    "D": (" = pouch", "{0} = pouch if count({0}) < «1¦2» else {0}"),
    "w": (" = gear[axe]", "{0} = @w"),
    "n": (" = «0¦0¦@O»", "{0} «+= 1¦+= @s¦= max({0}, @O)¦= @O¦-= 1»"),
}


class ProcessWriter(LineWriter):
    _is_endless = False

    def process(self, chooses):
        """Write the process `trial`. Afterwards `self.seen` has what a look can read, with the kinds."""
        self.room, sight = 3, Sight({"level": "s"})
        lines = []
        if self.sometimes(0.25):
            line, sight = self.naming(sight.still, "s", 1)
            lines += [line, *[self.filled("require level < 3 or @t", sight)] * ("faults" in self.families)]
            sight = sight._replace(rolls=True)
        others = "st" + "cr" * ("lists" in self.families) + "PP" * ("pools" in self.families)
        others += "w" * ("tables" in self.families) + "nn" * ("open" in self.families)
        others += "DDDDDD" * ("decks" in self.families)
        changes, self.seen = {}, {"run.ended": "t"}
        for kind in [
            "s",
            *self.random.choices(others, k=self.random.choice([0, 0, 1] if chooses else [0, 1, 1])),
        ]:
            name, (start, change) = self.new_name(), _STATES[kind]
            self.room = 30 if kind == "n" else 3
            lines.append(f"state {name}{self.filled(start, sight)}")
            changes[name], sight = change.format(name), sight.adding(name, kind)
            self.seen[f"run.{name}"] = kind.replace("D", "L")
        first, states = next(iter(changes)), sight
        self.first = first
        self.totals = [
            self.new_name() for _ in range(self.random.choice([1, 2, 2] if chooses else [0, 1, 1, 2]))
        ]
        lines += [f"total {name}" for name in self.totals]
        changes |= {name: f"{name} «+= @n¦+= @n¦+= 1¦+= @s¦-= @s¦+= @q»" for name in self.totals}
        clock, closing, endings = self._ending(first, states)
        self._is_short, self._is_endless = "day" in clock, not endings
        closing += [self.either(f"{name} += «{first}¦d2¦1»") for name in self.totals if self.sometimes(0.3)]
        if clock:
            lines.append(f"state {clock}")
            self.seen[f"run.{clock.split()[0]}"] = "t" if "no" in clock.split() else "s"
        self.room = 150 if "open" in self.families else 40 if "pools" in self.families else 12
        step = self._step(sight, changes, chooses) + closing
        lines += under(self.either("each turn«¦¦¦, 6 per hour»"), step)
        lines += [f"until {test}" + self.either('«¦ because "it is over"»') for test in endings]
        if self.sometimes(0.3):
            lines.append(self.either(f"claim steady: {first} «>=¦<= 1 +¦<= 3 +¦!= 2 +» previous({first})"))
        return under(self.either("process trial(level«¦: 0..3»)"), lines)

    def walk(self, chooses):
        """The process `trial` as a table of moves between a few places, then a goal and a loss."""
        count, options = self.random.choice([1, 2, 2, 3, 3]), self.random.choice([2, 2, 3]) if chooses else 1
        self.totals, self._is_short = ["gold", "time"], False
        self.seen, self.first = {"run.ended": "t", "run.place": "s"}, "place"

        def table(values):
            rows = [[self.random.choices(values, k=2) for _ in range(options)] for _ in range(count)]
            return f"{rows}[place + 1][move][roll]"

        places = [*range(count + 1), count, *[count + 1] * self.sometimes(0.5)]
        choice = [f"choose move in 1..{options}" if chooses else "move = 1"]
        if chooses and "opponent" in self.families:
            theirs = under(self.either("if place «==¦!=» «0¦1»"), [f"opponent chooses move in 1..{options}"])
            choice = theirs + under("else", choice)
        roll = [self.either("roll = «d2¦d{1,1,2}»")]
        step = roll + choice if self.sometimes(0.2) and count < 3 else choice + roll
        gains = self.random.choice([[0, 1, 2], [-2, -1, 0, 0, 1], [0, 0, 1], [-1, 0]])
        step += [f"gold += {table(gains)}", self.either("time += «1¦move¦roll»"), f"place = {table(places)}"]
        lines = [f"state place = «0¦0¦level mod {count}»", "total gold, time", *under("each turn", step)]
        return [
            self.either(line) for line in under("process trial(level)", [*lines, f"until place >= {count}"])
        ]

    def offer(self):
        """The process `trial` as a choice between an open-ended roll, once seen, and a sure amount."""
        self.totals, self._is_short, self.room = ["gold", "time"], True, 30
        self.seen, self.first = {"run.ended": "t", "run.day": "s"}, "day"
        step = [
            self.filled("offered = «tries¦@O»", Sight({"level": "s"})),
            "choose keep in [yes, no]",
            self.either("gold += offered if keep else «2¦3¦5¦8¦12»"),
            self.either("time += «1¦2¦-offered» if keep else «0¦-4»"),
            "day += 1",
        ]
        lines = ["state day = 0", "total gold, time", *under("each turn", step), "until day == 1"]
        return under("process trial(level)", lines)

    def _ending(self, first, sight):
        """A state that brings the end about, the lines that change it, and the tests of `until`."""
        reached = self.filled(f"«{first} >= 2¦{first} == 3¦{first} == 2¦@t~»", sight)
        match self.random.choice(["days", "luck", "reached"] * 4 + ["never"]):
            case "days":
                return (
                    "day = 0",
                    ["day += 1"],
                    [self.either("day «== 1¦== 2¦>= 2»"), *[reached] * self.sometimes(0.3)],
                )
            case "luck":
                line = self.either("«done = d2 == 1¦if d3 > 1: done = yes¦done = happens(3/4)»")
                return "done = no", [line], ["done", *[reached] * self.sometimes(0.4)]
            case "reached":
                return "", [self.either(f"if d«2¦3» > 1: {first} = min(3, {first} + 1)")], [reached]
        return "", [], []

    def _step(self, sight, changes, chooses):
        lines = []
        for deck in sight.of("D"):
            name = self.new_name()
            lines += [changes[deck]] * self.sometimes(0.8) + [f"{name} = draw from {deck}"]
            lines, sight = [*map(self.either, lines)], sight.adding(name, "s")
        if self.sometimes(0.4):
            line, sight = self.naming(sight, depth=1)
            lines.append(line)
        if self.sometimes(0.7):
            name, opens = self.new_name(), "open" in self.families and self.sometimes(0.6)
            few = chooses and not opens and self.sometimes(0.7)
            roll = (
                self.filled("@O" if opens else "«d2¦d3¦d3 - 1»", sight) if opens or few else self.roll(sight)
            )
            lines, sight = [*lines, f"{name} = {roll}"], sight.adding(name, "n")
        for index in range(chooses):
            choice = self._choice(sight, changes)
            if "opponent" in self.families and self.sometimes(0.8 if index else 0.4):
                choice[0] = choice[0].replace("choose", "opponent chooses")
            lines += (
                under(self.filled("if @t", sight, 0), choice) if index or self.sometimes(0.15) else choice
            )
        if not chooses or self.sometimes(0.3):
            lines += [self.filled(form, sight) for form in changes.values() if self.sometimes(0.6)]
        for _ in range(self.random.choice([0, 0, 1] if chooses else [1, 1, 2])):
            lines += self.line(sight, changes, 1)
        return lines

    def _choice(self, sight, changes):
        name = self.new_name()
        if self.sometimes(0.3):
            source = self.filled("«0..1¦1..2¦0..2¦[2, 0]¦0..min(1, @s~)»", sight)
            sight = sight.adding(name, "s")
            where = self.filled(f" where {name} «== 1 or @t~¦<= @s~»", sight) if self.sometimes(0.25) else ""
            earning = self.filled(f"{self.totals[0]} += {name} * «@n¦(@n - 2)»", sight)
            return [f"choose {name} in {source}{where}", earning, *self.block(sight, changes, 0)]
        lines = [f"choose {name} in stay | go" + self.either(f'«¦ "Now {{{name}}}"»')]
        latest = (sight.of("ns") or ["1"])[-1]
        for heading in (f"if {name} is stay", "else"):
            earning = f"{self.random.choice(self.totals)} += «{latest}¦2 * {latest} - 3¦2¦1¦@n»"
            body = [self.filled(earning, sight)] * self.sometimes(0.8)
            lines += under(
                heading, body + (self.block(sight, changes, 0) if not body or self.sometimes(0.6) else [])
            )
        return lines

    def _subject(self, kind, sight):
        """Something to look at, which names the process whatever else it does."""
        totals = (
            {f"run.{name}": "q" for name in self.totals}
            if self.sometimes(0.4 if self._is_short else 0.06)
            else {}
        )
        seen = self.seen | totals
        number = self.random.choice([name for name, its in seen.items() if its in "snq"])
        inner = Sight({**sight.names, **seen}, rolls=False)
        if kind == "t":
            form = f"«run.ended¦{number} {SIGN} «1¦2»¦{number} >= «2¦3¦@s»¦({number} > 0 «and¦or» @t)»"
        else:
            form = f"«{number}¦{number}¦({number} «+¦-¦*» @n)¦«min¦max»({number}, 2)»"
        return self.filled(form, inner, 0)

    def aim(self, sight):
        aims = [f"chance(ever {self._subject('t', sight)})", f"mean(wait until {self._subject('t', sight)})"]
        aims += [f"mean({self._subject('n', sight)} at end)"]
        aims += [f"mean(run.{self.random.choice(self.totals)} at end)"] * 4 if self.totals else []
        aimed = self.random.choice(aims)
        return self.either(
            f"aim for «greatest¦least¦{'least' if 'wait' in aimed else 'greatest'}» {aimed}"
        ), aimed

    def going_on(self, sight):
        """Lines that take the process up midway, or change a state."""
        later = [f"run = run from when {self._subject('t', sight)}"] * self.sometimes(0.8)
        changed = self.either(f"run = run with {{{self.first}: «0¦1¦level¦max(0, run.{self.first} - 1)»}}")
        return later + [changed] * (not later or self.sometimes(0.4))

    def conditional_look(self, sight):
        test, number, other = self._subject("t", sight), self._subject("n", sight), self._subject("t", sight)
        given = f"given «ever {other}¦ever {other} within «1¦2»¦{other} at end¦{other} after «1¦2»»"
        looks = [
            f"wait until {test} {given}",
            f"mean(wait until {test} {given})",
            f"ever {test}«¦ within 2» {given}",
            f"«{number}¦{test}» «at end¦after 1¦after 2» «{given}¦given {other}»",
            f"mean({number} «at end¦after 2» «{given}¦given {other}»)",
            *(f"mean(run.{name} at end {given})" for name in self.totals),
        ]
        return self.either(self.random.choice(looks))

    def figure_of_look(self, sight):
        """A look that gives one number."""
        test, number = self._subject("t", sight), self._subject("n", sight)
        looks = [
            f"chance(ever {test}«¦¦ within 2»)",
            f"mean(wait until {test})",
            f"mean({number} «at end¦after 2»)",
        ]
        looks += [f"(«highest¦lowest» ever {number})", f"chance({test} «at end¦after 1»)"]
        return self.either(
            self.random.choice(looks + [f"mean(run.{name} at end)" for name in self.totals] * 2)
        )

    def look(self, sight):
        if "conditions" in self.families and self.sometimes(0.7):
            return self.conditional_look(sight)
        test, number = self._subject("t", sight), self._subject("n", sight)
        whole = self.random.choice([name for name, kind in self.seen.items() if kind not in "rw"])
        looks = [
            f"wait until {test}«¦¦, hazard»",
            f"ever {test}«¦ within «0¦1¦2¦3»»",
            f"«{number}¦{test}¦{whole}» «at end¦at end¦after «0¦1¦2¦3¦level»»",
            f"({number} after 1) «+¦-¦>» ({self._subject('n', sight)} «after 2¦at end»)",
        ]
        if "onward" in self.families:
            looks.append(f"chain of run.{self.first}«¦ marking level¦ named run.{self.first} + 1»")
        if self.sometimes(0.6 if self._is_endless else 0.1):
            looks = [f"run.{self.first}«¦ >= 1» in the long run", f"mean(run.{self.first} in the long run)"]
            return self.either(self.random.choice(looks + [f"rate of run.{name}" for name in self.totals]))
        looks += [f"run.{name} «at end¦after 2¦>= 2 at end»" for name in self.totals[:1]]
        return self.figure_of_look(sight) if self.sometimes(0.45) else self.either(self.random.choice(looks))
