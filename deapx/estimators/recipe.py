"""From rows to a model: the one call of `deapx.run` that the estimators and `deapx fit` make.

It does without scikit-learn, whose import takes longer than a small fit.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from deapx.core.errors import DataError, OptionError, check_count, check_number
from deapx.core.messages import enumerated
from deapx.core.registry import default_registry
from deapx.data.arrays import as_column, as_weights, number_classes
from deapx.data.columns import Columns
from deapx.data.target import complete_rows
from deapx.encodings.ge import GE
from deapx.engine.table import Floats
from deapx.estimators.front import Front
from deapx.estimators.model import SymbolicModel
from deapx.estimators.modelfile import MAX_CLASSES
from deapx.estimators.moves import SHARES
from deapx.estimators.names import text_name
from deapx.estimators.patience import Patience
from deapx.estimators.search import FormulaSearch
from deapx.estimators.uncertainty import Constant
from deapx.runner.result import Result
from deapx.runner.start import plugin_list, run

ALGORITHM = "lahc:history=10,block=25"
CONTROLLER = "fixed:" + ",".join(f"{name}={share}" for name, share in SHARES.items())
BLIND_ALGORITHM, BLIND_EVALUATIONS = "lahc:history=50,block=100", 10_000

_NUMBERED = re.compile(r"\bx\s*\[[\s:,]*(\d+)\s*\]")
_thread_pools = functools.cache(ThreadpoolController)


class Fit(NamedTuple):
    model: SymbolicModel
    front: Front
    notes: list[str]
    result: Result
    law: str | None  # the phenotype, if the user gave a grammar
    constants: dict[str, Constant]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The options of `SymbolicRegressor`."""

    random_state: np.random.RandomState
    primitives: Sequence[str] | None = None
    max_size: int | None = None
    parsimony: float = 1.0
    evaluations: int | None = None
    seconds: float | None = None
    algorithm: Any = None
    controller: Any = None
    encoding: Any = None
    grammar: Any = None
    initial: Sequence[str] = ()
    plugins: Sequence[object] = ()

    def fit(self, X: Any, y: Any, weights: Any, name: str, classify: bool) -> Fit:
        """X is a DataFrame or a finite matrix. Ctrl-C carries the best so far as its `fit`."""
        notes: list[str] = []
        is_frame, y = isinstance(X, pd.DataFrame), as_column(y, len(X), "y", numeric=not classify)
        weights = np.ones(len(X)) if weights is None else as_weights(weights, len(X))
        if is_frame and not classify:
            weights = as_weights(weights * complete_rows(X, notes), len(X))
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        classes, target = _classes(y) if classify else ([], y)
        columns = Columns.fit(X)
        rows = columns.transform(X, []) if is_frame else X, target, weights
        # The matrices are so small that threads would only wait for each other, and change the last bits.
        with _thread_pools().limit(limits=1), np.errstate(all="ignore"):
            return self._search(SymbolicModel(columns, name, classes), rows, notes + columns.notes)

    def _search(self, blank: SymbolicModel, rows: tuple[Floats, Floats, Floats], notes: list[str]) -> Fit:
        if self.grammar is not None and self.encoding is not None:
            raise OptionError(
                "grammar selects the encoding ge. For more options, give encoding=deapx.GE(grammar=...) alone."
            )
        encoding = default_registry().create("encoding", self.encoding) if self.grammar is None else GE(self.grammar)
        max_size = None if self.max_size is None else check_count("max_size", self.max_size, 1, 1000)
        parsimony, seed = check_number("parsimony", self.parsimony, 0), int(self.random_state.randint(2**31))
        search = FormulaSearch(blank, rows, self.primitives, encoding is not None, max_size, parsimony, seed)
        search.literal = getattr(encoding, "grammar", None) is not None
        try:
            result = run(
                search, seconds=self.seconds, initial=self.initial, seed=seed, **self._method(search, encoding)
            )
        except KeyboardInterrupt as interrupt:
            if (so_far := getattr(interrupt, "result", None)) is not None:
                vars(interrupt)["fit"] = self._outcome(search, so_far, notes)
            raise
        return self._outcome(search, result, notes)

    def _method(self, search: FormulaSearch, encoding: Any) -> dict[str, Any]:
        """Our own encoding is guided by the data and knows when to stop. Any other is blind."""
        plugins, unlimited = plugin_list(self.plugins), self.evaluations is None and self.seconds is None
        if encoding is None:
            return {
                "encoding": search.guided_encoding(),
                "algorithm": self.algorithm or ALGORITHM,
                "controller": CONTROLLER if self.controller is None and self.algorithm is None else self.controller,
                "evaluations": self.evaluations,
                "plugins": [*plugins, Patience(search, limited=unlimited)],
            }
        return {
            "encoding": encoding,
            "algorithm": self.algorithm or BLIND_ALGORITHM,
            "controller": self.controller,
            "evaluations": BLIND_EVALUATIONS if unlimited else self.evaluations,
            "plugins": plugins,
        }

    def _outcome(self, search: FormulaSearch, result: Result, notes: list[str]) -> Fit:
        model, front = search.outcome(getattr(result.model, "terms", ()))
        if not search.literal:
            return Fit(model, front, notes, result, None, {})
        law = str(result.best)
        notes = [*notes, *_notes_on_grammar(search, model, law)]
        return Fit(model, front, notes, result, law, getattr(result.model, "constants", {}))


def _classes(labels: NDArray[Any]) -> tuple[list[Any], Floats]:
    classes, numbers = number_classes(labels)
    if len(classes) > MAX_CLASSES:
        raise DataError(f"y has {len(classes):,} classes, and a classifier takes 2 to {MAX_CLASSES}.")
    return np.array(classes.tolist()).tolist(), numbers.astype(float)


def _notes_on_grammar(search: FormulaSearch, model: SymbolicModel, phenotype: str) -> Iterator[str]:
    numbers = sorted(set(map(int, _NUMBERED.findall(phenotype))))
    if meanings := [f"x[{at}] is {text_name(search.names[at])}" for at in numbers if search.names[at] != f"x{at}"]:
        yield f"In the grammar, {enumerated(meanings)}."
    if not model.variables and np.ptp(search.train.y):
        yield (
            f"The model is a constant: no formula of the grammar, such as {phenotype:.200}, did better. One is "
            "passed over if it is undefined on or between the rows, or if its constants cannot be fitted."
        )
