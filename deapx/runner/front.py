"""The individuals of a run that no other dominates."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from deapx.core.display import html_table, text_table
from deapx.core.pareto import nondominated
from deapx.core.protocols import Individual
from deapx.encodings.base import as_text

Objectives = Callable[[Individual], tuple[float, ...]]
_LONGEST_TEXT, _MOST_SHOWN = 80, 20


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
        """Of a long front, members at even steps."""
        places = sorted({round(step * (len(self) - 1) / (_MOST_SHOWN - 1)) for step in range(_MOST_SHOWN)})
        shown = f"{len(places)} of " * (len(places) < len(self)) + f"{len(self):,} on the front"
        heading = [shown, "fitness"] if self._model is None else [shown, "size", "train", "test"]
        return [heading, *map(self._row, places)]

    def _row(self, place: int) -> list[str]:
        if self._model is None:
            return [_cut(as_text(self[place])), ", ".join(f"{value:.5g}" for value in self[place].fitness.values)]
        model = self._model(self[place])
        scores = ["" if score is None else f"{score:.5g}" for score in (model.train, model.test)]
        return [_cut(str(model.formula)), f"{self.costs[place][1]:g}", *scores]

    def __repr__(self) -> str:
        return text_table(self._rows())

    def _repr_html_(self) -> str:
        return html_table(self._rows())


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
