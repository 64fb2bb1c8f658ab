"""One module a check: a kind of obligation, with its words. Private."""

from verify.checks.ambiguities import ReadingsAgree
from verify.checks.ceilings import LevelsAreReached
from verify.checks.claims import ClaimHolds, PremiseIsMet
from verify.checks.constant_tests import TestCanGoEitherWay
from verify.checks.contradictions import StatementsAgree
from verify.checks.dead_ends import GoalIsWithinReach
from verify.checks.declared_tables import NoRowIsDominated, NoRowIsRepeated, TableIsSound
from verify.checks.dominated_options import NoOptionIsDominated
from verify.checks.examples import ExampleAgrees
from verify.checks.gains import NoEndlessGain
from verify.checks.giveaways import NoGiveaway
from verify.checks.idle_inputs import HasAnEffect
from verify.checks.idle_names import NamesAreUsed
from verify.checks.notation import DiceHaveOneMeaning
from verify.checks.other_readings import SafeUnderAnyReading
from verify.checks.safety import Safe
from verify.checks.stalemates import ProcessCanEnd
from verify.checks.traps import NoDip, NoTrap
from verify.checks.undefined import IsDefined, IsUsed
from verify.checks.unreachable import GoalIsReached, IsAllowed, PartIsReached
from verify.checks.unsolvable import CanBeSolved
from verify.ledger.obligation import Kind

KINDS: tuple[Kind, ...] = (
    ExampleAgrees,
    TableIsSound,
    Safe,
    SafeUnderAnyReading,
    ClaimHolds,
    PremiseIsMet,
    GoalIsWithinReach,
    ProcessCanEnd,
    IsAllowed,
    GoalIsReached,
    LevelsAreReached,
    PartIsReached,
    TestCanGoEitherWay,
    IsUsed,
    HasAnEffect,
    NamesAreUsed,
    StatementsAgree,
    CanBeSolved,
    NoGiveaway,
    NoTrap,
    NoDip,
    NoOptionIsDominated,
    NoEndlessGain,
    NoRowIsDominated,
    IsDefined,
    NoRowIsRepeated,
    ReadingsAgree,
    DiceHaveOneMeaning,
)
"""In the order of the report. Of two that refute one obligation, the earlier speaks."""
