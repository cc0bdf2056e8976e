"""What every problem has, and what problems on rows of data share."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import DataError, OptionError
from deapx.core.protocols import Individual, Toolbox
from deapx.core.registry import default_registry
from deapx.data.arrays import Rows, as_inputs, as_rows, as_weights, column_names
from deapx.encodings.base import Fitness, Maximised, Minimised
from deapx.engine.language import Language
from deapx.engine.scorer import Objective, Scorer
from deapx.models.formulas import Formulas
from deapx.models.model import Model, Predictor, SymbolicModel
from deapx.models.schema import Schema
from deapx.tasks.metrics import r_squared
from deapx.tasks.symbols import Primitive, check_constants, primitive_set

ARITHMETIC = ("add", "sub", "mul", "div")
DEFAULT: Any = "default"
Modeller = Callable[[Language, Any, Any], Model]
Init = TypeVar("Init", bound=Callable[..., None])
_FACTS = ("X", "y", "test", "weights", "names", "name")  # what a problem's own data settle


class MinimisedThenSmall(Fitness):
    weights = (-1.0, -1.0)


class MaximisedThenSmall(Fitness):
    weights = (1.0, -1.0)


_FITNESS: dict[tuple[float, ...], type] = {
    kind.weights: kind for kind in (Minimised, Maximised, MinimisedThenSmall, MaximisedThenSmall)
}


@runtime_checkable
class GuidedEncoding(Protocol):
    """An encoding whose operators look at the data. It brings its own objective, and gets that back for them."""

    def objective(self, problem: Any, language: Language, encoding: Any) -> Objective:
        """For the programs of `encoding`, which is this one unless it is the problem's `scoring`."""

    def guided_toolbox(self, objective: Any, language: Language, fitness: type) -> Toolbox:
        """In place of `Encoding.toolbox`."""


@runtime_checkable
class ReadsData(Protocol):
    """An encoding with some operators that look at the problem's own objective."""

    def show_data(self, toolbox: Toolbox, objective: Objective) -> None: ...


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

    def modeller(self, encoding: Any) -> Modeller:
        """What makes a run's final model: `model`, or something that goes further."""
        return self.model

    def encoding_defaults(self, encoding: Any) -> dict[str, Any]:
        """For those of its options that neither the user nor the algorithm has set."""
        return {}

    def baselines(self) -> dict[str, dict[str, float | None]]:
        """The `train` and `test` scores of models that need no search."""
        return {}

    def toolbox(self, encoding: Any = None) -> Toolbox:
        """A plain DEAP toolbox: change it, or run it anywhere."""
        encoding = default_registry().create("encoding", encoding or self.default_encoding)
        if not hasattr(encoding, "many_outputs"):
            raise OptionError(f"encoding must be a name such as 'tree', or an encoding object, not {encoding!r:.80}.")
        if defaults := self.encoding_defaults(encoding):
            encoding = encoding.with_defaults(**defaults)
        language = self.language(encoding)
        scoring = encoding if isinstance(encoding, GuidedEncoding) else getattr(self, "scoring", None)
        if isinstance(scoring, GuidedEncoding):
            objective = scoring.objective(self, language, encoding)
        else:
            objective = self.objective(language, encoding.many_outputs)
        fitness = _FITNESS[tuple(-math.copysign(1, value) for value in objective.worst)]
        if isinstance(encoding, GuidedEncoding):
            toolbox = encoding.guided_toolbox(objective, language, fitness)
        else:
            toolbox = encoding.toolbox(language, fitness, self.grammar)
        if isinstance(encoding, ReadsData):
            encoding.show_data(toolbox, objective)
        scorer = Scorer(objective, toolbox.program)
        toolbox.register("evaluate", scorer)
        toolbox.register("map", scorer.map)
        toolbox.register("model", _model, self, self.modeller(encoding), language, scorer)
        toolbox.register("shortlist", _shortlist, self, language, scorer)
        archive = toolbox.traits.archive or isinstance(scoring, GuidedEncoding)
        toolbox.traits, toolbox.pset = dataclasses.replace(toolbox.traits, problem=self, archive=archive), language.pset
        return toolbox


def _model(problem: Problem, modeller: Modeller, language: Language, scorer: Scorer, individual: Individual) -> Model:
    program = scorer.program(individual)
    return Model(problem, "(invalid)") if program is None else modeller(language, scorer.objective, program)


def _shortlist(problem: Problem, language: Language, scorer: Scorer, individuals: Sequence[Individual]) -> list[Model]:
    programs = scorer.objective.shortlist([each for each in map(scorer.program, individuals) if each is not None])
    return [problem.model(language, scorer.objective, program) for program in programs]


class DataProblem(Problem):
    """A problem on rows of inputs, each with a target."""

    task: str | None = None
    """Regression or classification, if it is one of them."""
    decision_rule: str | None = None
    """How the output of one program gives a class."""
    default_primitives: tuple[str, ...] = ARITHMETIC
    """Unless the encoding has its own."""
    scoring: GuidedEncoding | None = None
    """Set to `Terms()`, it scores the programs of any encoding as the estimators do."""

    def __init__(
        self,
        X: Any,
        y: Any,
        test: tuple[Any, Any] | None,
        primitives: Sequence[Primitive] | None,
        constants: tuple[float, float] | None,
        weights: Any,
        names: Sequence[str] | None,
        grammar: str | None,
        name: str,
    ) -> None:
        own, inputs = column_names(X), as_inputs(X)
        self.names = [str(each) for each in (own or () if names is None else names)]
        self.names = self.names or [f"x{column}" for column in range(inputs.shape[1])]
        if not len(set(self.names)) == len(self.names) == inputs.shape[1]:
            raise DataError(f"The {inputs.shape[1]} columns of X need one name each, all different: not {self.names}.")
        self.train = as_rows(inputs, y, weights, numeric=self.task != "classification")
        self.schema = Schema(self.names, str(getattr(y, "name", None) or "y"), [], self.train.X)
        self._weights = None if weights is None else as_weights(weights, len(inputs))
        self.test: Rows | None = None
        if test is not None:
            if not isinstance(test, tuple | list) or len(test) != 2:
                raise OptionError("test must be a pair (X, y).")
            inputs = as_inputs(test[0], own, len(self.names), "The test X")
            self.test = as_rows(inputs, test[1], what="The test y", numeric=self.task != "classification")
        self.names_primitives, self.grammar, self.name = primitives is not None, grammar, name
        self.primitives = self.default_primitives if primitives is None else primitives
        self.constants = DEFAULT if constants is DEFAULT else check_constants(constants)
        primitive_set(self.primitives, ["x"], None)  # a bad primitive is reported now, not at the first run

    @classmethod
    def takes_options(cls, init: Init) -> Init:
        """For a subclass's `__init__` that hands `**options` on: they are then listed and checked like its own."""
        own = [each for each in inspect.signature(init).parameters.values() if each.kind != each.VAR_KEYWORD]
        offered = [each for each in inspect.signature(cls).parameters.values() if each.name not in _FACTS]
        vars(init)["__signature__"] = inspect.Signature([*own, *offered])
        return init

    def fingerprint(self) -> dict[str, Any]:
        options = {name: getattr(self, name) for name in ("names", "primitives", "constants", "grammar")}
        options |= {"primitives": list(self.primitives)} if self.names_primitives else {}  # the default is a tuple
        options |= {} if self.scoring is None else {"scoring": self.scoring}
        options |= {} if self._weights is None else {"weights": self._weights}  # whole ones count as repeated rows
        return {"train": list(self.train), "test": self.test and list(self.test), **options}

    def language(self, encoding: Any) -> Language:
        constants = getattr(encoding, "constants", (-1.0, 1.0)) if self.constants == DEFAULT else self.constants
        primitives = self.primitives if self.names_primitives else getattr(encoding, "primitives", self.primitives)
        return Language(primitive_set(primitives, self.names, constants), self.names, constants, self.ranges())

    def train_rows(self) -> Rows:
        """With classes as their numbers, and weights as they were given: whole ones count as repeated rows."""
        y = np.searchsorted(self.schema.classes, self.train.y.tolist()) if self.schema.classes else self.train.y
        return Rows(self.train.X, y, None if self._weights is None else self._weights[self._weights > 0])

    def model(self, language: Language, objective: Any, program: Any) -> Model:
        return self._model_of(language, objective.fitted(program))

    def _model_of(self, language: Language, fitted: bytes | Formulas | None) -> Model:
        if fitted is None:
            return Model(self, "(invalid)")
        formulas = fitted if isinstance(fitted, Formulas) else Formulas([fitted], rule=self.decision_rule)
        return SymbolicModel(dataclasses.replace(formulas, foreign=language.foreign), self.schema, self)

    def ranges(self) -> dict[str, int]:
        """What a grammar may use in `GE_RANGE:name`, besides `dataset_n_vars`."""
        return {}

    def score(self, rows: Rows, predictions: NDArray[Any]) -> float:
        """In the problem's metric."""
        return self.goodness(rows, predictions)

    def goodness(self, rows: Rows, predictions: NDArray[Any]) -> float:
        """Accuracy for classes, and otherwise R²."""
        if self.schema.classes:
            return float(np.average(predictions == rows.y, weights=rows.weights))
        return r_squared(rows.y, predictions, rows.weights)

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
