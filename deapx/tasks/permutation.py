"""What the problems whose solutions are permutations share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from deapx.core.errors import DataError, OptionError
from deapx.core.moves import Move
from deapx.core.protocols import Toolbox
from deapx.core.registry import default_registry
from deapx.encodings.base import Operator
from deapx.encodings.permutation import Permutation, Permutations
from deapx.engine.table import Floats
from deapx.models.model import Model
from deapx.tasks.problem import Problem

LARGEST_NUMBER = 1e15


class PermutationProblem(Problem):
    """The order of `size` items that has the least `cost`. A new kind also says what its `moves` are."""

    metric = "cost"
    maximise = False
    default_encoding = "permutation"
    size: int
    crossover: type[Operator]

    def cost(self, order: Iterable[int]) -> float:
        """Of the items in this order, which count from 0."""
        raise NotImplementedError

    def moves(self, neighbours: int) -> dict[str, Move]:
        raise NotImplementedError

    def toolbox(self, encoding: Any = None) -> Toolbox:
        encoding = default_registry().create("encoding", encoding or self.default_encoding)
        if not isinstance(encoding, Permutations):
            raise OptionError(f"A solution of {self.name} is an order and no program. Use the encoding permutation.")
        toolbox = encoding.toolbox_with(self.size, self.moves(encoding.neighbours), self.crossover(), problem=self)
        toolbox.register("evaluate", _evaluate, self)
        toolbox.register("model", _model, self)
        return toolbox


def _evaluate(problem: PermutationProblem, order: Iterable[int]) -> tuple[float]:
    return (problem.cost(order),)


def _model(problem: PermutationProblem, order: Iterable[int]) -> Model:
    model = Model(problem, str(Permutation(order)))
    model.train = problem.cost(order)
    return model


def as_table(name: str, numbers: Any, square: bool) -> Floats:
    """A copy that kernels can read."""
    try:
        table = np.array(numbers, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise DataError(f"The {name} must be rows of numbers: {error}.") from None
    if table.ndim != 2 or len(table) < 2 or (square and table.shape[0] != table.shape[1]):
        raise DataError(f"The {name} must be a {'square ' * square}table of 2 rows or more, not of {table.shape}.")
    if not (fits := np.abs(table) <= LARGEST_NUMBER).all():
        raise DataError(f"The {name} must be finite and at most {LARGEST_NUMBER:g} in size, not {table[~fits][0]}.")
    return table
