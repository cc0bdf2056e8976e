"""What the two scikit-learn estimators share: checking the data, calling `deapx.run`, and keeping the outcome."""

import functools
import re
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
from threadpoolctl import ThreadpoolController

from deapx.data.columns import Columns
from deapx.data.target import complete_rows
from deapx.encodings.ge import GE
from deapx.engine.table import Floats
from deapx.errors import DataError, OptionError, check_count, check_number
from deapx.estimators.model import Label, SymbolicModel
from deapx.estimators.moves import SHARES
from deapx.estimators.names import text_name
from deapx.estimators.patience import Patience
from deapx.estimators.search import FormulaSearch
from deapx.runner.start import plugin_list, run
from deapx.tasks.arrays import as_column, as_inputs
from deapx.wording import enumerated

ALGORITHM = "lahc:history=10,block=25"
CONTROLLER = "fixed:" + ",".join(f"{name}={share}" for name, share in SHARES.items())
BLIND_EVALUATIONS = 10_000

_NUMBERED = re.compile(r"\bx\s*\[[\s:,]*(\d+)\s*\]")

_thread_pools = functools.cache(ThreadpoolController)


class SymbolicEstimator(BaseEstimator):  # type: ignore[misc]
    """See `SymbolicRegressor` for the options."""

    def __init__(
        self,
        *,
        primitives: Sequence[str] | None = None,
        max_size: int | None = None,
        parsimony: float = 1.0,
        evaluations: int | None = None,
        seconds: float | None = None,
        algorithm: Any = None,
        controller: Any = None,
        encoding: Any = None,
        grammar: Any = None,
        initial: Sequence[str] = (),
        plugins: Sequence[object] = (),
        random_state: Any = None,
    ) -> None:
        self.primitives = primitives
        self.max_size = max_size
        self.parsimony = parsimony
        self.evaluations = evaluations
        self.seconds = seconds
        self.algorithm = algorithm
        self.controller = controller
        self.encoding = encoding
        self.grammar = grammar
        self.initial = initial
        self.plugins = plugins
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for a formula. After Ctrl-C the estimator is fitted with the best so far.

        A DataFrame may have text columns and missing cells: `notes_` and a warning say what was done with them.
        """
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X = self._checked(X, reset=True)
        weights = (
            np.ones(len(X)) if sample_weight is None else as_column(np.asarray(sample_weight), len(X), "sample_weight")
        )
        if weights.min() < 0 or not weights.any():
            raise DataError("Weights must not be negative, and at least one weight must be above zero.")
        name = y.columns[0] if isinstance(y, pd.DataFrame) and y.shape[1] else getattr(y, "name", None)
        self.notes_: list[str] = []
        if isinstance(X, pd.DataFrame) and not is_classifier(self):
            weights = weights * complete_rows(X, self.notes_)
        kept = slice(None) if weights.all() else weights > 0
        target, classes = self._target(y, len(X), kept)
        X = X.iloc[kept] if isinstance(X, pd.DataFrame) else X[kept]
        columns = Columns.fit(X)
        self.notes_ += columns.notes
        blank = SymbolicModel(columns, name if isinstance(name, str) else "y", classes)
        matrix = columns.transform(X, []) if isinstance(X, pd.DataFrame) else X
        # The matrices are so small that threads would only wait for each other, and change the last bits.
        with _thread_pools().limit(limits=1), np.errstate(all="ignore"):
            self._search(blank, (matrix, target, weights[kept]))
        if self.notes_:
            warnings.warn(" ".join(self.notes_), stacklevel=2)
        return self

    def _target(self, y: Any, rows: int, kept: Any) -> tuple[Floats, list[Label]]:
        """The kept rows of y as numbers, and the classes that they stand for."""
        raise NotImplementedError

    def _search(self, blank: SymbolicModel, rows: tuple[Floats, Floats, Floats]) -> None:
        max_size = None if self.max_size is None else check_count("max_size", self.max_size, 1, 1000)
        parsimony = check_number("parsimony", self.parsimony, 0)
        seed = int(check_random_state(self.random_state).randint(2**31))
        encoding = self.encoding
        if self.grammar is not None:
            if encoding is not None:
                raise OptionError(
                    "grammar selects the encoding ge. For more options, give encoding=deapx.GE(grammar=...) alone."
                )
            encoding = GE(grammar=self.grammar)
        search = FormulaSearch(blank, rows, self.primitives, encoding is not None, max_size, parsimony, seed)
        options: dict[str, Any] = {"evaluations": self.evaluations, "seconds": self.seconds, "seed": seed}
        options |= {"controller": self.controller, "plugins": plugin_list(self.plugins), "initial": self.initial}
        unlimited = self.evaluations is None and self.seconds is None
        if encoding is None:
            encoding = search.guided_encoding()
            options["plugins"].append(Patience(search, limited=unlimited))
            options["controller"] = (
                CONTROLLER if self.controller is None and self.algorithm is None else self.controller
            )
        elif unlimited:
            options["evaluations"] = BLIND_EVALUATIONS
        algorithm = self.algorithm or (
            ALGORITHM if self.encoding is None and self.grammar is None else "lahc:history=50,block=100"
        )
        try:
            result = run(search, algorithm, encoding=encoding, **options)
        except KeyboardInterrupt as interrupt:
            if (so_far := getattr(interrupt, "result", None)) is not None:
                self._keep(search, so_far)
            raise
        self._keep(search, result)

    def _keep(self, search: FormulaSearch, result: Any) -> None:
        self.model_, self.front_ = search.outcome(getattr(result.model, "terms", ()))
        if self.grammar is not None:
            self._note_on_grammar(search, result)
        self.logbook_, self.evaluations_, self.stop_reason_ = result.logbook, result.evaluations, result.stop_reason

    def _note_on_grammar(self, search: FormulaSearch, result: Any) -> None:
        names = list(map(text_name, search.names))
        if numbers := sorted({int(number) for number in _NUMBERED.findall(str(result.best))}):
            meanings = [f"x[{number}] is {names[number]}" for number in numbers if names[number] != f"x{number}"]
            self.notes_ += [f"In the grammar, {enumerated(meanings)}."] * bool(meanings)
        if not self.model_.variables and np.ptp(search.train.y):
            self.notes_.append(
                f"The model is a constant: no formula of the grammar, such as {result.best!s:.200}, did better. One "
                "is passed over if it is undefined on or between the rows, or if its constants cannot be fitted."
            )

    def _checked(self, X: Any, reset: bool) -> Any:
        """A DataFrame as it is, or else a finite matrix."""
        if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
            X = X.to_pandas()
        if isinstance(X, pd.DataFrame):
            if reset:
                validate_data(self, X, skip_check_array=True)
            if reset or hasattr(self, "feature_names_in_") or list(map(str, X.columns)) == self.model_.columns.inputs:
                return X
            X = X.set_axis(range(X.shape[1]), axis=1)  # fitted without names, so columns count by position
            validate_data(self, X, skip_check_array=True, reset=False)
            return X
        X = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        try:
            return as_inputs(X)
        except DataError as error:
            raise DataError(f"{error} An array may hold no NaN or inf. A DataFrame's gaps are filled.") from None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _model(self) -> SymbolicModel:
        check_is_fitted(self)
        return self.model_

    @property
    def formula_(self) -> str:
        """The model as text. It predicts exactly what `predict` does."""
        return self._model().formula

    def choose(self, max_size: int) -> Self:
        """Predict from now on with the longest model of `front_` that has at most `max_size` nodes."""
        check_is_fitted(self)
        check_count("max_size", max_size, self.front_[0].size)
        self.model_ = [model for model in self.front_ if model.size <= max_size][-1]
        return self

    def sympy(self) -> Any:
        """See `SymbolicModel.sympy`."""
        return self._model().sympy()

    def latex(self) -> str:
        """See `SymbolicModel.latex`."""
        return self._model().latex()

    def numpy(self) -> str:
        """See `SymbolicModel.numpy`."""
        return self._model().numpy()
