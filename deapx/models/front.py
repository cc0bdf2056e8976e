"""The front of accuracy against size."""

import math
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Self

from deapx.core.display import html_table
from deapx.models.model import SymbolicModel
from deapx.models.names import text_name
from deapx.models.notation import wrapped


class Front(list[SymbolicModel]):
    """Models from the shortest to the longest."""

    @classmethod
    def around(
        cls,
        chosen: SymbolicModel,
        others: Iterable[SymbolicModel],
        merit: Callable[[SymbolicModel], float] = attrgetter("goodness"),
    ) -> Self:
        """The chosen model, and those of other sizes that are more accurate than all that are shorter."""
        front, record = cls(), -math.inf
        models = [chosen, *(model for model in others if model.size != chosen.size)]
        for model in sorted(models, key=lambda each: (each.size, -merit(each))):
            if model is chosen or merit(model) > record + 1e-6:
                front.append(model)
                record = max(record, merit(model))
        return front

    def rows(self) -> list[tuple[str, str, str]]:
        header = "size", "accuracy" if self and self[0].classes else "R²", "formula"
        return [header, *((str(each.size), f"{each.goodness:z.6f}", _summary(each)) for each in self)]

    def __repr__(self) -> str:
        return "\n".join(wrapped(f"{size:>4}  {score:<9}  {text}", 17) for size, score, text in self.rows())

    def _repr_html_(self) -> str:
        return html_table(self.rows())


def _summary(model: SymbolicModel) -> str:
    if "\n" not in model.formula:
        return model.formula
    return f"{len(model.classes)} scores in: {', '.join(map(text_name, model.variables)) or 'no column'}"
