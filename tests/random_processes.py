"""Small random processes, as rulebook text and as dense matrices that share nothing with `odds`."""

from fractions import Fraction
from itertools import product
from typing import NamedTuple

import sympy
from hypothesis import strategies as st


class Walk(NamedTuple):
    """Places 0 to n - 1, then a goal at n and a loss at n + 1.

    `places[place][option]` lists equally likely steps, each a pair of the next place and a gain.
    """

    places: list

    @property
    def goal(self):
        return len(self.places)

    def text(self, *question):
        lines = ["process walk:", "    state place = 0", "    total points", "    each turn:"]
        choosing = any(len(options) > 1 for options in self.places)
        lines.append("        cases:")
        for place, options in enumerate(self.places):
            lines.append(f"            place == {place}:")
            lines += [f"                choose option in 0..{len(options) - 1}"] * choosing
            for option, steps in enumerate(options):
                test = f"option == {option}" if choosing else "yes"
                lines += [f"                if {test}:", f"                    roll = d{len(steps)}"]
                lines.append(f"                    place += {[to - place for to, _ in steps]}[roll]")
                lines.append(f"                    points += {[gain for _, gain in steps]}[roll]")
        lines += [f"    until place >= {self.goal}", "question ask:", "    run = walk()"]
        return "\n".join([*lines, *(f"    {line}" for line in question)])

    def chain(self, policy=None):
        return Chain([options[(policy or {}).get(n, 0)] for n, options in enumerate(self.places)])

    def policies(self):
        return [dict(enumerate(p)) for p in product(*(range(len(options)) for options in self.places))]


class Chain:
    def __init__(self, rows):
        self.rows, self.goal, self.ends = rows, len(rows), {len(rows), len(rows) + 1}

    def reached(self, start=0):
        found = {start}
        for _ in self.rows:
            found |= {to for place in found - self.ends for to, _ in self.rows[place]}
        return found

    def _solved(self, among, reward, start):
        """The mean sum of `reward(to, gain)` over the steps taken from places in `among`."""
        among = sorted(among)
        if start not in among:
            return Fraction(0)
        matrix = sympy.eye(len(among))
        rewards = sympy.zeros(len(among), 1)
        for row, place in enumerate(among):
            for to, gain in self.rows[place]:
                share = sympy.Rational(1, len(self.rows[place]))
                rewards[row] += share * reward(to, gain)
                if to in among:
                    matrix[row, among.index(to)] -= share
        value = matrix.LUsolve(rewards)[among.index(start)]
        return Fraction(value.p, value.q)

    def chance(self, targets, start=0):
        hopeful = [place for place in range(self.goal) if self.reached(place) & targets]
        return self._solved(hopeful, lambda to, gain: int(to in targets), start)

    def mean(self, targets, reward=lambda to, gain: 1, start=0):
        """None unless a target is sure to be reached."""
        sure = all(self.reached(place) & targets for place in self.reached(start))
        return self._solved(self.reached(start) - targets, reward, start) if sure else None

    def steps(self, count, points=True):
        """The chance of each place and total of points, after 0, 1, ... `count` steps."""
        now = {(0, 0): Fraction(1)}
        for _ in range(count + 1):
            yield now
            before, now = now, {}
            for (place, total), chance in before.items():
                row = [(place, 0)] if place in self.ends else self.rows[place]
                for to, gain in row:
                    key = to, total + gain * points
                    now[key] = now.get(key, 0) + chance / len(row)


@st.composite
def walks(draw, options=1, gains=(0, 3), most=4):
    count = draw(st.integers(1, most))
    # Mostly the goal alone, or few waits would have a mean.
    places = st.sampled_from([count, *range(count), *[count + 1] * draw(st.booleans())])
    steps = st.lists(st.tuples(places, st.integers(*gains)), min_size=1, max_size=3)
    rows = st.lists(steps, min_size=min(options, 2), max_size=options)
    drawn = draw(st.lists(rows, min_size=count, max_size=count))
    for place, row in enumerate(drawn[:-1]):
        row[-1].append((place + 1, 0))  # so that every place can be reached
    return Walk(drawn)
