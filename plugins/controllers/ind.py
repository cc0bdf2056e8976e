from dataclasses import dataclass
from typing import Any

import deapx

from .pop import updated


def mean(vectors: list[dict[str, float]]) -> dict[str, float]:
    if len(vectors) == 1:
        return vectors[0]
    return {name: sum([vector[name] for vector in vectors]) / len(vectors) for name in vectors[0]}


@dataclass(kw_only=True)
class Ind:
    """IND: POP's rule, but each individual has its own probabilities, which its children inherit."""

    penalty: float = 0.95

    def __post_init__(self) -> None:
        deapx.check_probability("penalty", self.penalty)

    def probabilities(self, individual: Any) -> dict[str, float]:
        return self.own.get(deapx.uid_of(individual), self.uniform)

    @deapx.hookimpl
    def deapx_run_start(self, run: deapx.Run) -> None:
        self.uniform = dict.fromkeys(run.operators, 1 / len(run.operators))
        self.own: dict[int, dict[str, float]] = {}

    @deapx.hookimpl
    def deapx_choose_operator(self, parent: Any) -> str:
        draw = deapx.generator().random()
        for name, probability in self.probabilities(parent).items():  # noqa: B007
            if (draw := draw - probability) < 0:
                break
        return name

    @deapx.hookimpl
    def deapx_after_offspring(self, birth: deapx.Birth) -> None:
        weights = updated(mean([self.probabilities(parent) for parent in birth.parents]), birth, self.penalty)
        total = sum(weights.values())
        self.own[deapx.uid_of(birth.child)] = {name: weight / total for name, weight in weights.items()}

    @deapx.hookimpl
    def deapx_after_generation(self, run: deapx.Run) -> None:
        self.own = {uid: self.own[uid] for uid in map(deapx.uid_of, run.population) if uid in self.own}
        run.probabilities = mean([self.probabilities(each) for each in run.population])
        run.log(**{f"p_{name}": probability for name, probability in run.probabilities.items()})
