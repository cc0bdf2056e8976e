"""What an operator has earned. A controller's rule then decides what follows from that."""

import math
from bisect import bisect
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

import deapx

from .tally import Tally


class Credit(Protocol):
    def of(self, tally: Tally) -> dict[str, float]:
        """From 0 to 1, for each operator in the tally."""


@dataclass
class Successes:
    """Children that beat their parents' mean, per evaluation spent."""

    def of(self, tally: Tally) -> dict[str, float]:
        return {name: len(gains) / tally.spent[name] for name, gains in tally.gains.items()}


@dataclass
class Gain:
    """The cost gained per evaluation spent, as a share of the best operator's."""

    def of(self, tally: Tally) -> dict[str, float]:
        return _of_the_best({name: sum(gains) / tally.spent[name] for name, gains in tally.gains.items()})


@dataclass
class Extreme:
    """Fialho et al. (2008): the greatest gain, per evaluation that one use takes, as a share of the best operator's."""

    def of(self, tally: Tally) -> dict[str, float]:
        price = {name: spent / tally.uses[name] for name, spent in tally.spent.items()}
        return _of_the_best({name: max(gains, default=0.0) / price[name] for name, gains in tally.gains.items()})


@dataclass
class Rank:
    """Fialho et al. (2010): as `Gain`, but each success counts with its rank among all, so no outlier decides."""

    def of(self, tally: Tally) -> dict[str, float]:
        ordered = sorted(chain.from_iterable(tally.gains.values()))
        ranks = {name: sum([bisect(ordered, gain) for gain in gains]) for name, gains in tally.gains.items()}
        return _of_the_best({name: rank / tally.spent[name] for name, rank in ranks.items()})


CREDITS: dict[str, Credit] = {"successes": Successes(), "gain": Gain(), "extreme": Extreme(), "rank": Rank()}


def credit_named(credit: str | Credit) -> Credit:
    """An object stands for itself."""
    if not isinstance(credit, str | type) and hasattr(credit, "of"):
        return credit
    return CREDITS[deapx.check_choice("credit", credit, CREDITS)]


def _of_the_best(earned: dict[str, float]) -> dict[str, float]:
    """Gains shrink by orders of magnitude as a run goes on. That over a parent without a finite cost is infinite."""
    best = max(earned.values(), default=0.0)
    if best == math.inf:
        return {name: float(amount == best) for name, amount in earned.items()}
    return {name: amount / best if best else 0.0 for name, amount in earned.items()}
