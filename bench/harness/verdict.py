"""Decides whether two builds differ by more than the noise of their own measurements.

If the builds are equally fast, each round is a toss of a coin, however the machine's noise is distributed. So one build
is worse only if it lost more rounds than a coin would: the sign test. A wild round counts as one round, and no more.
"""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from statistics import median

FALSE_ALARM_CHANCE = 0.001  # for each row
LEAST_NOISE = 0.03  # where code happens to lie in memory can cost this much, in every round alike


class Verdict(enum.Enum):
    WORSE = "worse"
    SAME = "same"
    BETTER = "better"
    NEW = "new"  # there is nothing to compare with


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    noise: float  # 0.05 is 5%


def chance_of_losing(rounds: int, exceptions: int = 0) -> float:
    """The chance that one of two equal builds loses every round, bar at most this many."""
    return sum(comb(rounds, won) for won in range(exceptions + 1)) / 2**rounds


def exceptions_allowed(rounds: int) -> int:
    """How many rounds may disagree with a verdict. Zero, if there are too few to keep to FALSE_ALARM_CHANCE."""
    exceptions = 0
    while chance_of_losing(rounds, exceptions + 1) <= FALSE_ALARM_CHANCE:
        exceptions += 1
    return exceptions


def is_decided(ratios: Sequence[float], rounds: int) -> bool:
    """Whether each build has won so often that the verdict is SAME, however the rest of the rounds go."""
    above = sum(ratio > 1 for ratio in ratios)
    below = sum(ratio < 1 for ratio in ratios)
    return min(above, below) > exceptions_allowed(rounds)


def judge(ratios: Sequence[float], rounds: int, higher_is_better: bool = False) -> Judgement:
    """Takes each round's ratio of the new figure to the old. There may be fewer than `rounds` if they have decided the verdict."""
    gained = (median(ratios) > 1) == higher_is_better
    # Turned so that the median is at least 1, and the first rounds are those that speak most against a change.
    changes = sorted(ratios if median(ratios) > 1 else [1 / ratio for ratio in ratios])
    change = median(changes)
    least_change = changes[exceptions_allowed(rounds)]

    noise = max(change / least_change - 1, LEAST_NOISE)
    if change - 1 <= noise:
        return Judgement(Verdict.SAME, noise)
    return Judgement(Verdict.BETTER if gained else Verdict.WORSE, noise)
