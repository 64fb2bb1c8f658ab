"""A question with a fault, or nearly one, in a corner: of a wide range, a setting, a ruling or a character sheet."""

from random import Random

from .expressions import ExpressionWriter
from .lines import under

WIDE = 200
"""An input with more values than this matters only near the one large number that it is compared with."""
LEAST_MARK, NEAR = 10, range(-1, 5)

_SMALL = [
    "«3¦1» if wealth == {mark} else «0¦1¦2»",
    "min(3, abs(wealth - {mark}))",
    "min(3, max(«0¦1», wealth - {mark}))",
    "(wealth - {mark}) mod 4",
    "«margin¦margin¦max(1, margin)¦(margin + pace) mod 4»",
    "«0¦1» if temper is calm else «2¦1¦pace»",
    "pace",
    "«3 - pace¦max(1, pace)»",
]
"""Numbers from 0 to 3."""
_USES = [
    "«6¦d6» «//¦mod¦/» «gift¦(gift + 1)¦(gift - 3)¦(gift + margin)¦(gift + d2 - 2)»",
    "[4, 5, 6«¦, 7»][«gift¦gift + 1¦max(1, gift)»]",
    "«d(gift)¦d(gift + 1)¦(gift - 1)d2¦(gift)d2¦(gift / 2)d2»",
    "happens(gift / «2¦3»)",
    "max(n for n in «0¦1»..gift)",
    "graded(gift)",
    "forged(gift)",
    "spun(gift)",
    "happens(«1¦gift¦(gift - 1)¦(3 - gift)» / «gift¦(gift + 1)¦(gift - 3)¦(4 - gift)»«¦ + 1/2¦ - 1»)",
    "lined_up(gift)",
    "per_turn(gift)",
]
_WORKED = [
    "hoard[top]",
    "min(3, sum(hoard))",
    "3 // «hoard[top]¦(hoard[top] + 1)¦max(hoard)¦(hoard[top] + margin)»",
    "[0, 1, 2«¦, 3»][hoard[bottom]«¦ + 1»]",
    "«pace¦2» mod «(hoard[top] - hoard[bottom])¦(hoard[top] + 2)»",
]
_DECLARED = {
    "forged": 'rule pierces(n):\n    hopeless if n >= «2¦3» because "too thick"\n    d«3¦4» > n\n'
    "process forge(n):\n    state made = 0\n    state nicked = no\n    each day:\n        nicked = pierces(n)\n"
    "        if «nicked¦nicked¦d3 > n¦nicked and d2 > n¦nicked or d2 > n»: made += 1\n    until made == 2\n"
    "rule forged(n):\n    work = forge(n)\n    «mean(wait until work.ended)¦chance(ever work.ended)»",
    "spun": "rule trimmed(n):\n    face = d4\n    face given face «!=¦>¦>=» n\n"
    "rule spun(n):\n    spins = 0\n    repeat:\n        face = trimmed(n)\n"
    "        spins = «0¦min(spins + 1, 5)¦1 - spins»\n"
    '        require face != «3¦5¦5» because "a three"\n    until face «==¦==¦<=» «1¦2¦3¦4»\n    spins',
    "lined_up": "process row(n):\n    state men = «n¦(n + 1)» of «1¦2»\n    each turn:\n"
    "        at = «1¦max(1, n)¦d2¦d(count(men))¦min(k for k in 1..count(men) where men[k] > 0)»\n"
    "        men[at] = max(0, men[at] - «1¦(d2 - 1)»)\n    until «all¦all¦any»(man == 0 for man in men)\n"
    "rule lined_up(n):\n    run = row(n)\n    «mean(wait until run.ended)¦chance(ever run.ended)»",
    "per_turn": "process tally(n):\n    state left = «n¦n + 1¦2»\n    total score\n    each turn:\n"
    "        left -= «1¦d2»\n        score += «1¦1¦n¦(n - 1)¦d2 - 1¦1/2»\n    until left <= 0\n"
    "rule per_turn(n):\n    first = tally(n)\n"
    "    run = «tally(n)¦first with {left: 3 - n}¦first from when first.left <= 1»\n"
    "    mean(«6 / run.score¦6 / (run.score - 2)¦6 / (run.left + 1)¦[1, 2, 3, 4][run.score]» «at end¦at end¦after n»)",
    "graded": "rule graded(n):\n    cases:\n        n «<¦<=» 1: 0\n        n «>=¦>» 1: 1",
    "hoard": "outcomes shelves = top | bottom\ninput hoard: 0..3 = «0¦1» for each shelf in shelves",
    "margin": "setting margin: «0¦1»..3 = «1¦2»",
    "temper": "ruling temper = calm | wild",
}


def corners(model, seed):
    """A block to add to the rulebook, half of the time."""
    random = Random(f"corners {seed}")
    writer, reach = ExpressionWriter(random, {}), random.choice([400, 400, 40_000])
    if writer.sometimes(0.5):
        return ""
    gift = random.choice(_SMALL).format(mark=random.randint(LEAST_MARK, reach))
    lines = [f"input wealth: -{reach}..{reach} = 7"] if "wealth" in gift else []
    if "pace" in (gift := writer.either(gift)):
        lines += [
            "input pace: 0..3 = «1¦2»",
            *[f"work out pace = {random.choice(_WORKED)}"] * writer.sometimes(0.8),
        ]
    lines.append(f"gift = {gift}")
    uses = [*_USES, *["main(gift)"] * (6 if "main" in model.rules else 0)]
    if "trial" in model.processes and writer.sometimes(0.6):
        lines += ["run = trial(gift)", *["aim for least mean(wait until run.ended)"] * writer.sometimes(0.4)]
        uses = ["«run.ended after¦ever run.ended within» «gift¦gift¦(gift - 1)¦(gift / 2)»"]
    text = "\n".join(under("question corner", [*lines, f"show found = {random.choice(uses)}"]))
    text = writer.either(text)
    declared = [writer.either(line) for name, line in _DECLARED.items() if name in text]
    return "\n".join(["", "```odds", *declared, text, "```", ""])
