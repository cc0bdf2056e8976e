"""What every problem has, and what problems on rows of data share."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import DataError, OptionError
from deapx.core.protocols import Individual, Toolbox
from deapx.core.registry import default_registry
from deapx.data.arrays import Rows, as_frame, as_inputs, as_rows, column_names
from deapx.encodings.base import Fitness, Maximised, Minimised
from deapx.engine.language import Language
from deapx.engine.scorer import Objective, Scorer
from deapx.engine.table import Floats
from deapx.tasks.symbols import Primitive, check_constants, primitive_set

Predictor = Callable[[Floats], NDArray[Any]]
DEFAULT: Any = "default"
_SLAB = 2**21  # cells that are predicted at a time, which bounds the memory for a copy of them


class MinimisedThenSmall(Fitness):
    weights = (-1.0, -1.0)


class MaximisedThenSmall(Fitness):
    weights = (1.0, -1.0)


_FITNESS: dict[tuple[float, ...], type] = {
    kind.weights: kind for kind in (Minimised, Maximised, MinimisedThenSmall, MaximisedThenSmall)
}


class Model:
    """A program with all that was fitted to it. `train` and `test` are in the problem's metric."""

    def __init__(self, problem: "Problem", formula: str, predictor: Predictor | None = None) -> None:
        self.problem, self.formula, self.predictor = problem, formula, predictor

    def predict(self, X: Any) -> NDArray[Any]:
        """A prediction for each row. A DataFrame's columns are matched by name."""
        if self.predictor is None or not isinstance(self.problem, DataProblem):
            raise OptionError(f"There is nothing to predict with: the best program for {self.problem.name} is {self}.")
        if self.problem.prepare is not None and hasattr(X := as_frame(X), "columns"):
            X = self.problem.prepare(X)
        X = as_inputs(X, self.problem.names if self.problem.has_names else None, len(self.problem.names))
        rows = max(_SLAB // X.shape[1], 1)
        return np.concatenate([self.predictor(X[start : start + rows]) for start in range(0, len(X), rows)])

    @cached_property
    def train(self) -> float:
        return self._score(getattr(self.problem, "train", None))

    @cached_property
    def test(self) -> float | None:
        rows = getattr(self.problem, "test", None)
        return None if rows is None else self._score(rows)

    def _score(self, rows: Rows | None) -> float:
        if self.predictor is None or rows is None or not isinstance(self.problem, DataProblem):
            return -math.inf if self.problem.maximise else math.inf
        return self.problem.score(rows, self.predict(rows.X))

    def __str__(self) -> str:
        return self.formula


class Problem:
    """Something to solve. A new kind says what `language` its programs are in, its `objective`, and their `model`."""

    name = "problem"
    metric = "score"
    maximise = True
    grammar: str | None = None
    """For GE. Without one, a grammar is derived from the primitive set."""
    default_encoding = "tree"
    notes: Sequence[str] = ()
    """What was done to the user's data. Results show them."""

    def language(self, encoding: Any) -> Language:
        raise NotImplementedError

    def objective(self, language: Language, many_outputs: bool) -> Objective:
        """Raises an OptionError if the problem makes no sense with one output, or with many."""
        raise NotImplementedError

    def model(self, language: Language, objective: Any, program: Any) -> Model:
        raise NotImplementedError

    def baselines(self) -> dict[str, dict[str, float | None]]:
        """The `train` and `test` scores of models that need no search."""
        return {}

    def toolbox(self, encoding: Any = None) -> Toolbox:
        """A plain DEAP toolbox: change it, or run it anywhere."""
        encoding = default_registry().create("encoding", encoding or self.default_encoding)
        if not hasattr(encoding, "many_outputs"):
            raise OptionError(f"encoding must be a name such as 'tree', or an encoding object, not {encoding!r:.80}.")
        language = self.language(encoding)
        objective = self.objective(language, encoding.many_outputs)
        fitness = _FITNESS[tuple(-math.copysign(1, value) for value in objective.worst)]
        toolbox = encoding.toolbox(language, fitness, self.grammar)
        scorer = Scorer(objective, toolbox.program)
        toolbox.register("evaluate", scorer)
        toolbox.register("map", scorer.map)
        toolbox.register("model", _model, self, language, scorer)
        toolbox.traits, toolbox.pset = dataclasses.replace(toolbox.traits, problem=self), language.pset
        return toolbox


def _model(problem: Problem, language: Language, scorer: Scorer, individual: Individual) -> Model:
    program = scorer.program(individual)
    return Model(problem, "(invalid)") if program is None else problem.model(language, scorer.objective, program)


class DataProblem(Problem):
    """A problem on rows of inputs, each with a target."""

    numeric_target = True
    prepare: Callable[[Any], Floats] | None = None
    """Turns a DataFrame like the table that the problem was read from into inputs."""

    def __init__(
        self,
        X: Any,
        y: Any,
        test: tuple[Any, Any] | None,
        primitives: Sequence[Primitive],
        constants: tuple[float, float] | None,
        weights: Any,
        names: Sequence[str] | None,
        grammar: str | None,
        name: str,
    ) -> None:
        own, inputs = column_names(X), as_inputs(X)
        self.has_names = bool(own or names is not None)
        self.names = [str(each) for each in (own or () if names is None else names)]
        self.names = self.names or [f"x{column}" for column in range(inputs.shape[1])]
        if not len(set(self.names)) == len(self.names) == inputs.shape[1]:
            raise DataError(f"The {inputs.shape[1]} columns of X need one name each, all different: not {self.names}.")
        self.train = as_rows(inputs, y, weights, numeric=self.numeric_target)
        self.test: Rows | None = None
        if test is not None:
            if not isinstance(test, tuple | list) or len(test) != 2:
                raise OptionError("test must be a pair (X, y).")
            inputs = as_inputs(test[0], own, len(self.names), "The test X")
            self.test = as_rows(inputs, test[1], what="The test y", numeric=self.numeric_target)
        self.primitives, self.grammar, self.name = primitives, grammar, name
        self.constants = DEFAULT if constants is DEFAULT else check_constants(constants)
        primitive_set(primitives, ["x"], None)  # a bad primitive is reported now, not at the first run

    def fingerprint(self) -> dict[str, Any]:
        options = {name: getattr(self, name) for name in ("names", "primitives", "constants", "grammar")}
        return {"train": list(self.train), "test": self.test and list(self.test), **options}

    def language(self, encoding: Any) -> Language:
        constants = getattr(encoding, "constants", (-1.0, 1.0)) if self.constants == DEFAULT else self.constants
        return Language(primitive_set(self.primitives, self.names, constants), self.names, constants, self.ranges())

    def ranges(self) -> dict[str, int]:
        """What a grammar may use in `GE_RANGE:name`, besides `dataset_n_vars`."""
        return {}

    def score(self, rows: Rows, predictions: NDArray[Any]) -> float:
        raise NotImplementedError

    def baseline_predictors(self) -> dict[str, Predictor]:
        return {}

    def baselines(self) -> dict[str, dict[str, float | None]]:
        return self._baselines

    @cached_property
    def _baselines(self) -> dict[str, dict[str, float | None]]:
        models = {name: Model(self, name, predictor) for name, predictor in self.baseline_predictors().items()}
        return {name: {"train": model.train, "test": model.test} for name, model in models.items()}

    def __repr__(self) -> str:
        tested = f" and {len(self.test.y):,} to test" if self.test else ""
        return f"<{self.name}: {len(self.names)} inputs, {len(self.train.y):,} rows to train on{tested}>"
