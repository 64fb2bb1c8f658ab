"""The lines of rules, questions and steps."""

from .expressions import ExpressionWriter, Sight
from .forms import SIGN

_KINDS_OF = {"core": "nnnt", "lists": "PLrc", "pools": "PPPn", "tables": "wwg", "open": "nrP", "charts": "o"}
_AS_NUMBER = {
    "n": "{}",
    "t": "(5 if {} else 0)",
    "P": "«{0}[1]¦{0}[2]¦sum({0})»",
    "L": "«count({0})¦sum({0})»",
    "r": "{}.size",
    "o": "(5 if {} > miss else 0)",
    "c": "(5 if {} is red else 0)",
    "w": "{}.hit",
    "g": "gear[{}].light",
}


def under(heading, lines):
    return [f"{heading}:", *(f"    {line}" for line in lines)]


class LineWriter(ExpressionWriter):
    """`changes` maps each variable that lines may change to the form of a line that changes it."""

    def naming(self, sight, kind=None, depth=2):
        """A line that names a new value, and what is in sight after it."""
        if not kind:
            (family,) = self.random.choices(list(_KINDS_OF), [self.families.get(one, 0) for one in _KINDS_OF])
            kind = self.random.choice(_KINDS_OF[family])
        name, value = self.new_name(), self.expression(kind, sight, depth)
        return f"{name} = {value}", sight.adding(name, kind)

    def block(self, sight, changes, depth, gives=None):
        lines = []
        if self.sometimes(0.15):
            line, sight = self.naming(sight, depth=1)
            lines.append(line)
        for _ in range(self.random.choice([1, 1, 2])):
            lines += self.line(sight, changes, depth, gives)
        return lines

    def line(self, sight, changes, depth, gives=None):
        ways = {self._change: 4}
        if depth > 0:
            ways |= {self._if: 3, self._cases: 1.5, self._for: 2 + 4 * bool(sight.of("P")), self._loop: 1}
        if gives:
            ways[self._exit] = 0.6
        if sight.of("D") and sight.rolls:
            ways[self._draw] = 4
        if "faults" in self.families:
            ways[self._require] = 0.4
        (way,) = self.random.choices(list(ways), list(ways.values()))
        return way(sight, changes, depth - 1, gives)

    def _change(self, sight, changes, depth, gives):
        return [self.filled(self.random.choice(list(changes.values())), sight)]

    def _draw(self, sight, changes, depth, gives):
        count = next((name for name in changes if sight.names.get(name) == "n"), None)
        if not self.affords(3):
            return self._change(sight, changes, depth, gives)
        use = self.random.choice(list(changes.values())).replace("@n", "$a").replace("@s", "($a mod 3)")
        forms = [
            f"$a = draw from &D\n{use}",
            f"$a = draw from &D\n{use}\nif $a «>¦==¦!=» 1: put $a back in &D",
            f"if count(&D) > 0:\n    $a = draw from &D\n    {use}",
            f"$b = draw «2¦@s~» from &D\n$a = sum($b)\n{use}\nshuffle $b into &D",
            "if «1¦2¦3» in &D: take max(&D) from &D",
            "if count(&D) > 2: take «lowest(2, &D)¦[1, 2]» from &D",
        ]
        if count:
            forms += [f"{count} += draw from &D"] * 2
            forms += [f"repeat:\n    $a = draw from &D\n    {count} += «1¦$a»\nuntil $a «== 1¦>= 2¦== 3»"] * 2
        if "pack" in sight.names:
            forms.append("if @t: reshuffle pack")
        return self.filled(self.random.choice(forms), sight).splitlines()

    def dealt(self, sight):
        """Lines that deal a hand or two from a declared deck, and what is then in sight."""
        lines, sight = [], sight.adding("pack", "D")
        for _ in range(self.random.choice([1, 1, 2])):
            name = self.new_name()
            if self.sometimes(0.3) and self.affords(15):
                ranks = self.new_name()
                lines += [f"{name} = draw 2 from cards", f"{ranks} = [card.rank for card in {name}]"]
                sight = sight.adding(name, "H").adding(ranks, "P")
            elif self.sometimes(0.7) and self.affords(7):
                lines.append(self.either(f"{name} = draw «2¦2¦3¦(2 + level mod 2)» from pack"))
                lines[-1] = lines[-1] if "level" in sight.names else lines[-1].replace("level", "1")
                sight = sight.adding(name, "P")
            elif self.affords(3):
                lines, sight = [*lines, f"{name} = draw from pack"], sight.adding(name, "n")
        if not any("from pack" in line for line in lines):
            lines.append("reshuffle pack")
        return lines, sight

    def _exit(self, sight, changes, depth, gives):
        if gives == "t" and self.sometimes(0.5):
            return [self.filled('hopeless if @t because "it cannot be done"', sight)]
        return [self.filled(f"if @t: «give ¦»@{gives}", sight)]

    def _require(self, sight, changes, depth, gives):
        return [self.filled('require «@t or @t¦@n < 4»«¦ because "it is forbidden"»', sight)]

    def _if(self, sight, changes, depth, gives):
        headings = ["if @t", *["«else if¦elif» @t"] * self.sometimes(0.2)]
        headings += ["«else¦otherwise»"] * self.sometimes(0.5)
        return self._branches(headings, sight, changes, depth, gives)

    def _branches(self, headings, sight, changes, depth, gives):
        lines = []
        for heading in headings:
            lines += under(self.filled(heading, sight), self.block(sight, changes, depth, gives))
        return lines

    def _cases(self, sight, changes, depth, gives):
        naming, sight = self.naming(sight, "n", 1)
        name = naming.partition(" ")[0]
        headings = [f"{name} < 1", f"{name} in 1..2", f"«otherwise¦{name} > 2»"]
        if "faults" in self.families:
            headings = [f"«@t¦{name} {SIGN} 1»", f"{name} {SIGN} 2", *["otherwise"] * self.sometimes(0.5)]
        return [naming, *under("cases", self._branches(headings, sight, changes, min(depth, 0), gives))]

    def _for(self, sight, changes, depth, gives):
        name = self.new_name()
        loops = [("f", 3, "«1..3¦@L¦[3, 1]»"), ("i", 2, "1..2"), (None, 2, "«2¦@s»")]
        loops += [(None, 2, "«@s / 2¦@s - 1»")] if "faults" in self.families else []
        if sight.of("P"):
            loops += [
                ("f", 4, "«1..4¦1..4¦0..3¦[4, 3, 2, 1]¦sorted(1..3)»"),
                ("f", 4, "«&P¦&P¦distinct(&P)»"),
            ] * 2
        kind, times, source = self.random.choice(loops)
        heading = self.filled(f"for {name} in {source}" if kind else f"repeat {source} times", sight)
        with self.repeated(times):
            inner = sight.adding(name, kind) if kind else sight
            if kind and self.sometimes(0.2):
                heading += self.filled(" where @t", inner)
            return under(heading, self.block(inner, changes, depth, gives))

    def _loop(self, sight, changes, depth, gives):
        """A loop that may go round any number of times. Only a count may grow in it without a cap."""
        counts = "open" in self.families and sight.rolls and self.affords(15)
        if not (counts or (sight.rolls and self.affords(3))):
            return self._change(sight, changes, depth, gives)
        capped = {name: f"{name} = @s" for name in changes if sight.names.get(name) in ("n", "s")}
        changes = {
            name: form for name, form in changes.items() if sight.names.get(name) in ("t", "c")
        } | capped
        if not changes:
            return [self.filled("while d2 == 1: $a = @n~", sight)]
        first = next(iter(capped), None)
        if counts and first and sight.names[first] == "n":
            changes[first] = f"{first} «+=¦+=¦-=» «1¦@s»"
        with self.repeated(2):
            body = self.block(sight, changes, 0 if counts else min(depth, 1), gives)
        test = self.filled(
            "«d2 == 1¦d3 > 1¦d2 == 1 or @t~»" if counts or self.sometimes(0.8) else "«@t¦d4 > @s~¦d3 != d3»",
            sight,
        )
        form = self.random.randrange(5)
        if form == 0:
            return under(f"while not ({test})", body)
        if form == 1 and gives:
            endless = under("repeat", [*body, self.filled(f"if {test}: @{gives}", sight)])
            return under(self.filled("if @t", sight), endless)
        # Lines after a plain `until no` are refused as out of reach.
        return [*under("repeat", body), f"until {'not yes' if test.strip('()') == 'no' else test}"]

    def opening(self, sight):
        """Lines that name what the favoured families work on, and what is then in sight."""
        written = []
        if "mixed" in self.families and self.sometimes(0.4) and sight.rolls and self.affords(9):
            name = self.new_name()
            written = [self.filled(f"{name} = pool(«2¦1¦@s~» of boost«¦, setback»)", sight)]
            sight = sight.adding(name, "Y")
        if "tables" in self.families and self.sometimes(0.6):
            line, sight = self.naming(sight, "w", 0)
            written.append(line)
            if self.sometimes(0.25):
                cells, picked = self.new_name(), self.new_name()
                held = f"«{cells} = [&w.light, &w.heavy]\n{picked} = {cells}[2 if &w.sturdy and @t else 1]"
                held += f"¦{cells} = &w.heavy\n{picked} = {cells} if &w.sturdy else 0»"
                written, sight = written + self.filled(held, sight).splitlines(), sight.adding(picked, "n")
        if "decks" in self.families and sight.rolls:
            dealing, sight = self.dealt(sight)
            written += dealing
        elif "pools" in self.families and sight.rolls:
            for _ in range(self.random.choice([1, 1, 2])):
                usual, self.families = (
                    self.families,
                    {"core": 0.3, "pools": 3, "mixed": 5 * ("mixed" in self.families)},
                )
                line, sight = self.naming(sight, "P", 1)
                written, self.families = [*written, line], usual
        elif sight.rolls and self.sometimes(0.3 if "open" in self.families else 0.7):
            name = self.new_name()
            written, sight = [*written, f"{name} = {self.roll(sight)}"], sight.adding(name, "n")
        return written, sight

    def body(self, sight, lines, gives=None):
        """Some variables, and lines that change them. Also what is then in sight, and a number made of them all."""
        (written, sight), changes = self.opening(sight), {}
        for index in range(self.random.choice([1, 2, 2])):
            line, sight = self.naming(
                sight, "n" if index == 0 else None, 0 if lines and self.sometimes(0.5) else 2
            )
            name = line.partition(" ")[0]
            kind = sight.names[name]
            written.append(line)
            changes[name] = f"{name} = @{kind}"
            if kind == "n":
                changes[name] = (
                    f"{name} «+= @n¦+= @n¦+= 1¦-= @n¦= @n¦*= 2¦= max({name}, @n)¦= {name} + 1 if @t else 0»"
                )
        for _ in range(lines):
            written += self.line(sight, changes, 2 if self.sometimes(0.3) else 1, gives)
        return written, sight, " + ".join(_AS_NUMBER[sight.names[name]].format(name) for name in changes)

    def rule(self, name, parameters, gives, room):
        """Write a rule, and let later expressions call it. `parameters` are pairs of a heading and a kind."""
        self.room = room
        sight = Sight({heading.partition(":")[0]: kind for heading, kind in parameters}, rolls=room > 1)
        lines, sight, outcome = self.body(sight, self.random.choice([0, 1, 1, 2]), gives)
        if self.sometimes(0.05):
            lines.insert(0, "relies on rumour")
        last = {"n": f"{outcome} «¦+ @n¦- @n¦* 2 + @n»", "t": f"{outcome} {SIGN} @n"}.get(gives, f"@{gives}")
        last += " given @t~" * ("conditions" in self.families and self.sometimes(0.4))
        lines.append(self.filled(last, sight, 2))
        promise = self.either("«¦¦ -> 0..¦ -> ..9¦ -> -3..12¦ -> number»") if gives == "n" else ""
        listed = f"({', '.join(heading for heading, _ in parameters)})" if parameters else ""
        call = f"{name}({', '.join(f'@{kind}' for _, kind in parameters)})"
        self.rules.append((gives, max(room / self.room, 1), call))
        return under(f"rule {name}{listed}{promise}", lines)
