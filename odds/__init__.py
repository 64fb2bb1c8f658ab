"""Exact odds for tabletop games. Only the names listed here are public."""

from odds.answers.dice import roll
from odds.answers.distribution import Distribution
from odds.answers.estimates import Estimate, EstimatedSweep, Estimates
from odds.answers.explaining import Step
from odds.answers.goals import Goal, Measure, Trial
from odds.answers.options import Heading, Option, Question
from odds.answers.plans import Advice, Alternative, Plan
from odds.answers.provenance import Origin, Provenance
from odds.answers.results import (
    Answer,
    Chain,
    Chance,
    Fact,
    Group,
    Move,
    NoResult,
    Number,
    Result,
    Stage,
    Wait,
)
from odds.answers.stories import Event, Story
from odds.answers.tuning import Lever, Levers, Search
from odds.answers.variations import OtherReading, Sweep
from odds.book import Rulebook, bundled, load, starter_sheet
from odds.dice.bounds import Bounds
from odds.errors import InputError, OddsError, OverBudget, Place, Refused, RulebookError
from odds.formulas.results import Formula, FormulaAnswer, Piece
from odds.limits import Limits
from odds.marked_figures import Refresh, StaleFigure, refresh
from odds.sampling.intervals import Interval

__all__ = [
    "Advice",
    "Alternative",
    "Answer",
    "Bounds",
    "Chain",
    "Chance",
    "Distribution",
    "Estimate",
    "EstimatedSweep",
    "Estimates",
    "Event",
    "Fact",
    "Formula",
    "FormulaAnswer",
    "Goal",
    "Group",
    "Heading",
    "InputError",
    "Interval",
    "Lever",
    "Levers",
    "Limits",
    "Measure",
    "Move",
    "NoResult",
    "Number",
    "OddsError",
    "Option",
    "Origin",
    "OtherReading",
    "OverBudget",
    "Piece",
    "Place",
    "Plan",
    "Provenance",
    "Question",
    "Refresh",
    "Refused",
    "Result",
    "Rulebook",
    "RulebookError",
    "Search",
    "Stage",
    "StaleFigure",
    "Step",
    "Story",
    "Sweep",
    "Trial",
    "Wait",
    "bundled",
    "load",
    "refresh",
    "roll",
    "starter_sheet",
]
