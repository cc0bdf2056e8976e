"""The individuals of a run that no other dominates."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from deapx.core.display import html_table, text_table
from deapx.core.pareto import nondominated
from deapx.core.protocols import Individual
from deapx.encodings.base import as_text

Objectives = Callable[[Individual], tuple[float, ...]]
_LONGEST_TEXT = 100


def undominated(individuals: Sequence[Individual], objectives: Objectives) -> list[Individual]:
    return [individuals[place] for place in nondominated(list(map(objectives, individuals)))]


class ParetoFront(list[Individual]):
    """Individuals, best first by the first objective. On a problem, the objectives are error and size.

    Attributes:
        costs: Each individual's objectives, signed so that lower is better.
    """

    def __init__(self, individuals: Sequence[Individual], costs: Sequence[tuple[float, ...]], model: Any) -> None:
        super().__init__(individuals)
        self.costs, self._model = list(costs), model

    @cached_property
    def models(self) -> list[Any]:
        """On a problem, each individual's model, with its `formula`, `train` and `test`."""
        return [] if self._model is None else list(map(self._model, self))

    def _rows(self) -> list[list[str]]:
        if self._model is None:
            rows = [[_cut(as_text(each)), ", ".join(f"{value:.5g}" for value in each.fitness.values)] for each in self]
            return [["individual", "fitness"], *rows]
        rows = [["formula", "size", "train", "test"]]
        for model, (_, size) in zip(self.models, self.costs, strict=True):
            scores = ["" if score is None else f"{score:.5g}" for score in (model.train, model.test)]
            rows.append([_cut(str(model.formula)), f"{size:g}", *scores])
        return rows

    def __repr__(self) -> str:
        return text_table(self._rows())

    def _repr_html_(self) -> str:
        return html_table(self._rows())


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
