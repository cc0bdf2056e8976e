"""An encoding with its own operator and objective: a weighted sum of products of whole powers of the columns."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import deapx

Program = tuple[tuple[int, ...], ...]  # for each term, the power of each column


class Powers(list):
    """An individual: a program as lists, which operators may change."""

    def __deepcopy__(self, memo: Any) -> "Powers":
        twin = Powers(map(list, self))
        twin.fitness = self.fitness.__deepcopy__(memo)
        return twin


@dataclass
class Tables:
    """The representation."""

    terms: int
    columns: int

    def create(self, count: int) -> list[Powers]:
        draw = deapx.generator().choices
        return [Powers(draw((0, 1), k=self.columns) for _ in range(self.terms)) for _ in range(count)]

    def program(self, powers: Powers) -> Program:
        return tuple(map(tuple, powers))

    def size(self, powers: Powers) -> int:
        return int(np.count_nonzero(powers))

    def parse(self, text: str) -> Powers:
        return self.load(json.loads(text))

    def dump(self, powers: Powers) -> list[list[int]]:
        return list(powers)

    def load(self, data: list[list[int]]) -> Powers:
        return Powers(data)


class Nudge(deapx.Operator):
    """Raises or lowers one power by one."""

    makes = Powers

    def child(self, parent: Powers) -> Powers | None:
        child, random = Powers(map(list, parent)), deapx.generator()
        term = random.choice(child)
        term[random.randrange(len(term))] += random.choice((-1, 1))
        return child if max(map(abs, term)) <= 4 else None


class LeastSquares(deapx.Objective):
    """The RMSE with the best weights."""

    def __init__(self, problem: deapx.Regression, language: deapx.Language) -> None:
        self.X, self.y, self.parser = problem.train.X, problem.train.y, language.parser()

    def _fit(self, program: Program) -> tuple[Any, float]:
        with np.errstate(all="ignore"):
            terms = np.prod(self.X[:, None, :] ** np.array(program), axis=2)
        if not np.isfinite(terms).all():
            return None, np.inf
        weights = np.linalg.lstsq(terms, self.y)[0]
        return weights, float(np.sqrt(np.mean((terms @ weights - self.y) ** 2)))

    def scores(self, programs: list[Program]) -> list[tuple[float]]:
        return [(self._fit(program)[1],) for program in programs]

    def fitted(self, program: Program) -> bytes | None:
        if (weights := self._fit(program)[0]) is None:
            return None
        products = ("*".join(f"x[{column}]**({power})" for column, power in enumerate(term)) for term in program)
        return self.parser.parse(" + ".join(map("({})*{}".format, weights, products)))


@dataclass
class Monomials:
    """A sum of so many `terms`."""

    terms: int = 3
    many_outputs: ClassVar[bool] = False

    def objective(self, problem: Any, language: deapx.Language, encoding: Any) -> LeastSquares:
        if not isinstance(problem, deapx.Regression):
            raise deapx.OptionError("monomials is for regression.")
        return LeastSquares(problem, language)

    def guided_toolbox(self, objective: LeastSquares, language: deapx.Language, fitness: type) -> Any:
        tables = Tables(self.terms, language.columns)
        return deapx.new_toolbox(tables, fitness, {"nudge": Nudge()}, defaults=["nudge"], mutations=["nudge"])
