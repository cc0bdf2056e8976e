import math
from collections import deque
from dataclasses import dataclass

import deapx


@dataclass(kw_only=True)
class UCB:
    """Sliding-window UCB1: the operator whose rate of success might be the highest.

    `window` is a generation's births unless given, and `scale` weighs exploration.
    """

    scale: float = 1.0
    window: int | None = None

    def __post_init__(self) -> None:
        deapx.check_number("scale", self.scale, 0)
        deapx.check_count("window", 1 if self.window is None else self.window)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        self.recent: deque[tuple[str, bool]] = deque()
        self.uses, self.successes = dict.fromkeys(run.operators, 0), dict.fromkeys(run.operators, 0)

    @deapx.hookimpl
    def deapx_choose_operator(self, run: deapx.Run, parent: object) -> str:
        return max(run.operators, key=self.upper_bound)

    def upper_bound(self, name: str) -> float:
        if not (uses := self.uses[name]):
            return math.inf
        return self.successes[name] / uses + self.scale * math.sqrt(2 * math.log(len(self.recent)) / uses)

    @deapx.hookimpl
    def deapx_after_offspring(self, run: deapx.Run, birth: deapx.Birth) -> None:
        self.recent.append((birth.operator, birth.improved))
        self.uses[birth.operator] += 1
        self.successes[birth.operator] += birth.improved
        if len(self.recent) > (self.window or run.generation_size):
            name, improved = self.recent.popleft()
            self.uses[name] -= 1
            self.successes[name] -= improved
