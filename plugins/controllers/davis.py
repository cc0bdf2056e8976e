import math
from collections import deque
from dataclasses import dataclass
from typing import Any

import deapx

from .floors import check_floor, with_floor

PARENTS, CREDIT = 1, 2  # in an entry, after the operator


@dataclass(kw_only=True)
class Davis:
    """DAVIS (Davis 1989, as in Silva's GPLAB): operators earn credit from their children and later descendants.

    With N children a generation and K operators, `interval` is N unless given, `window` 3N and `floor` 0.1 / K.
    """

    levels: int = 3
    pass_back: float = 0.25
    rate: float = 0.25
    interval: int | None = None
    window: int | None = None
    floor: float | None = None

    def __post_init__(self) -> None:
        deapx.check_count("levels", self.levels)
        deapx.check_probability("pass_back", self.pass_back)
        deapx.check_probability("rate", self.rate)
        deapx.check_probability("floor", 0 if self.floor is None else self.floor)
        deapx.check_count("interval", 1 if self.interval is None else self.interval)
        deapx.check_count("window", 1 if self.window is None else self.window)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        self.least = check_floor(0.1 / len(run.operators) if self.floor is None else self.floor, run)
        self.entries: dict[int, list[Any]] = {}  # by the child's id
        self.oldest: deque[int] = deque()
        self.births = 0

    @deapx.hookimpl
    def deapx_after_offspring(self, run: deapx.Run, birth: deapx.Birth) -> None:
        child = deapx.uid_of(birth.child)
        self.entries[child] = [birth.operator, list(map(deapx.uid_of, birth.parents)), 0.0]
        self.oldest.append(child)
        if len(self.oldest) > (self.window or 3 * run.generation_size):
            del self.entries[self.oldest.popleft()]
        self.award(child, self.margin(run.cost(run.leader), run.cost(birth.child)))
        self.births += 1
        if self.births % (self.interval or run.generation_size) == 0:
            run.probabilities = self.updated(run.probabilities)

    def margin(self, leader: float, child: float) -> float:
        if not math.isfinite(child):
            return float(min([entry[CREDIT] for entry in self.entries.values()][:-1], default=0.0))
        return leader - child if math.isfinite(leader) else 0.0

    def award(self, child: int, credit: float) -> None:
        due = [(child, credit, self.levels)]
        for uid, amount, levels in due:
            if entry := self.entries.get(uid):
                entry[CREDIT] += amount
                if levels > 1:
                    share = amount * self.pass_back / len(entry[PARENTS])
                    due += [(parent, share, levels - 1) for parent in entry[PARENTS]]

    def updated(self, probabilities: dict[str, float]) -> dict[str, float]:
        credits: dict[str, list[float]] = {}
        for operator, _, credit in self.entries.values():
            credits.setdefault(operator, []).append(credit)
        means = {name: sum(values) / len(values) for name, values in credits.items()}
        low, span = min(means.values()), max(means.values()) - min(means.values())
        scores = {
            name: 100 * ((means[name] - low) / span) if name in means and 0 < span < math.inf else 200.0
            for name in probabilities
        }
        total = sum(scores.values())
        blend = {name: (1 - self.rate) * old + self.rate * scores[name] / total for name, old in probabilities.items()}
        return with_floor(blend, self.least)
