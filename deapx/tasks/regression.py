"""Symbolic regression."""

import copy
import functools
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import OptionError, check_flag, check_number
from deapx.data.arrays import Rows
from deapx.data.splitting import split_rows
from deapx.encodings.ge import GE
from deapx.encodings.tree import TreeGP
from deapx.engine.code import has_parameters
from deapx.engine.language import Language
from deapx.engine.scorer import Objective
from deapx.engine.table import Floats
from deapx.models.model import Model, Predictor
from deapx.tasks.fitting import LinearModelError, SingleError
from deapx.tasks.metrics import Metric, find_metric, measure
from deapx.tasks.problem import DEFAULT, DataProblem, GuidedEncoding, Modeller
from deapx.tasks.safeguard import Safeguard
from deapx.tasks.scaling import ScaledLanguage, as_searched, spelt_out
from deapx.tasks.symbols import Primitive

MAX_TREE_SIZE = 100


class Regression(DataProblem):
    """Find a formula for y in the columns of X.

    By default the search has + − × `aq` `plog`, scaled inputs and at most 100 nodes, and its model is safeguarded.
    Naming `primitives` gives plain GP on just those, with none of the rest unless you ask for it.

    Args:
        X: An array or a DataFrame of numbers, with one row for each case.
        y: The target.
        test: A pair (X, y) that the search never sees.
        primitives: Built-in names, functions, or pairs (function, arity).
        constants: The range of random constants, or None for none. By default −1 to 1, and 0 to 1 for multitrees.
        linear_scaling: Score the best straight line through a program's output, and not the output itself.
        metric: "rmse", "mse", "mae" or a function `metric(y, predictions)` for which lower is better.
        scale_inputs: Offer the search each column as (x − centre) × factor too.
        safeguard: Cut back a final program that is too long for its fit, and bound the output of one that is no law.
            By default what a given grammar makes is left as it is.
        validation: The share of the rows to keep from the search. The best program is cut back to fit them best.
        weights: One for each row.
        names: Of the columns. By default a DataFrame's, or x0, x1 and so on.
        grammar: BNF text for GE, or "lahc" for that of the LAHC experiments. By default one is derived.
        name: For reports.
    """

    task, maximise = "regression", False
    default_primitives = ("add", "sub", "mul", "aq", "plog")
    was_published_with_grammar = False

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        test: tuple[Any, Any] | None = None,
        primitives: Sequence[Primitive] | None = None,
        constants: tuple[float, float] | None = DEFAULT,
        linear_scaling: bool = True,
        metric: str | Metric = "rmse",
        scale_inputs: bool | None = None,
        safeguard: bool | None = None,
        validation: float = 0.0,
        weights: Any = None,
        names: Sequence[str] | None = None,
        grammar: str | None = None,
        name: str = "regression",
    ) -> None:
        super().__init__(X, y, test, primitives, constants, weights, names, grammar, name)
        self.linear_scaling, self.error = check_flag("linear_scaling", linear_scaling), find_metric(metric)
        self.metric = getattr(self.error, "__name__", "error")
        self.scale_inputs = None if scale_inputs is None else check_flag("scale_inputs", scale_inputs)
        self.safeguard = None if safeguard is None else check_flag("safeguard", safeguard)
        self.grammar = self._grammar(grammar)
        if scale_inputs and not {"sub", "mul"} <= set(self.primitives):
            raise OptionError('scale_inputs needs "sub" and "mul" among the primitives.')
        self.validation: Rows | None = None
        if check_number("validation", validation, 0, 0.9):
            self._hold_out(validation)

    def _hold_out(self, share: float) -> None:
        if len(self.train.y) < 2:
            raise OptionError("validation needs at least 2 training rows.")
        searched, held = (np.sort(part).tolist() for part in split_rows(self.train.y, 0, test=share))
        self.train, self.validation = self.train.take(searched), self.train.take(held)
        if self._weights is not None:
            self._weights = self._weights[self._weights > 0][searched]

    def with_defaults(self, *, primitives: Sequence[Primitive], grammar: str | None = None) -> Self:
        """As if these had been named, unless others were. The grammar is for a problem that was published with one."""
        duplicate = copy.copy(self)
        if not self.names_primitives:
            duplicate.primitives, duplicate.names_primitives = primitives, True
        if self.was_published_with_grammar and self.grammar is None:
            duplicate.grammar = self._grammar(grammar)
        return duplicate

    def _grammar(self, grammar: str | None) -> str | None:
        return regression_grammar(len(self.names)) if grammar == "lahc" else grammar

    def _is_on(self, option: bool | None) -> bool:
        return not self.names_primitives if option is None else option

    def fingerprint(self) -> dict[str, Any]:
        """What is off is left out."""
        options: dict[str, Any] = {"linear_scaling": self.linear_scaling, "metric": self.error}
        options |= {name: True for name in ("scale_inputs", "safeguard") if self._is_on(getattr(self, name))}
        options |= {"safeguard under a grammar": True} if self.safeguard else {}
        options |= {} if self.validation is None else {"validation": len(self.validation.y), "held": [*self.validation]}
        return super().fingerprint() | options

    def encoding_defaults(self, encoding: Any) -> dict[str, Any]:
        return {"max_size": MAX_TREE_SIZE} if isinstance(encoding, TreeGP) and not self.names_primitives else {}

    def language(self, encoding: Any) -> Language:
        language = super().language(encoding)
        if self._is_on(self.scale_inputs) and not self._has_grammar(encoding) and not self._scores_itself(encoding):
            return ScaledLanguage(language, self.train.X)
        return language

    def _has_grammar(self, encoding: Any) -> bool:
        return isinstance(encoding, GE) and (encoding.grammar is not None or self.grammar is not None)

    def _scores_itself(self, encoding: Any) -> bool:
        """The estimators' objective has its own ways with units, poles and size."""
        return isinstance(encoding, GuidedEncoding) or self.scoring is not None

    def objective(self, language: Language, many_outputs: bool) -> Objective:
        rows = as_searched(language, self.train)
        if many_outputs:
            return LinearModelError(language, rows, self.error)
        return SingleError(language, rows, self.error, self.linear_scaling)

    def modeller(self, encoding: Any) -> Modeller:
        if self._scores_itself(encoding) or type(self).model is not Regression.model:  # a subclass makes its own
            return self.model
        guarded = self._is_on(self.safeguard) and (bool(self.safeguard) or not self._has_grammar(encoding))
        return functools.partial(self._final_model, guarded) if guarded or self.validation else self.model

    def model(self, language: Language, objective: Any, program: Any) -> Model:
        fitted = objective.fitted(program)
        return self._model_of(language, spelt_out(language, fitted) if isinstance(fitted, bytes) else fitted)

    def _final_model(self, guarded: bool, language: Language, objective: Any, program: Any) -> Model:
        if not math.isfinite(objective.scores([program])[0][0]):
            return self.model(language, objective, program)
        fitted, is_single = objective.fitted(program), isinstance(objective, SingleError)
        safeguard = Safeguard(language, self.train, self.validation, self.error, self.linear_scaling or not is_single)
        choice = safeguard.chosen(program if is_single and not has_parameters(program) else fitted, fitted)
        model = self._model_of(language, safeguard.guarded(choice) if guarded else spelt_out(language, choice.program))
        model.notes = choice.notes
        return model

    def score(self, rows: Rows, predictions: NDArray[Any]) -> float:
        return measure(self.error, rows, predictions)

    def baseline_predictors(self) -> dict[str, Predictor]:
        X, y, weights = self.train
        centre, mean = np.average(X, axis=0, weights=weights), np.average(y, weights=weights)
        root = np.ones(len(y)) if weights is None else np.sqrt(weights)
        centred = X - centre
        centred *= root[:, None]
        scale = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), np.inf)  # so that no column is lost to its units
        centred /= scale
        solution, _, _, strengths = np.linalg.lstsq(centred, (y - mean) * root)
        slopes: Floats = solution / scale
        if ((strengths > 1e-12 * strengths[0]) & (strengths < 1e-6 * strengths[0])).any():
            # Nearly collinear columns would make the exact fit wild, so cut it off where scikit-learn does.
            slopes = np.linalg.lstsq((X - centre) * root[:, None], (y - mean) * root, rcond=1e-6)[0]
        return {"constant": lambda X: np.full(len(X), mean), "linear": lambda X: mean + (X - centre) @ slopes}


def regression_grammar(columns: int) -> str:
    """The grammar of the LAHC experiments, in which about 3 alternatives in 5 are functions, however many inputs."""
    functions = "<e>+<e> | <e>-<e> | <e>*<e> | pdiv(<e>,<e>) | psqrt(<e>) | sin(<e>) | tanh(<e>) | exp(<e>) | plog(<e>)"
    variables = [f"x[{column}]" for column in range(columns)] * max(round(5 / columns), 1)
    repeats = max(round(len(variables) / 5), 1)
    alternatives = [*[functions] * repeats, *variables, *["<d><d>.<d><d>"] * repeats]
    return f"<e> ::= {' | '.join(alternatives)}\n<d> ::= GE_RANGE:10\n"
