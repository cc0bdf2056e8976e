"""Round a search by least squares: leaving gross outliers out, and fitting under another loss."""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deapx.core.messages import counted, listed
from deapx.data.arrays import Rows
from deapx.engine.table import Floats
from deapx.models.front import Front
from deapx.models.model import SymbolicModel
from deapx.runner.result import Result
from deapx.symbolic.losses import Loss
from deapx.tasks.outliers import SMALL_TABLE, gross_outliers, suspects
from deapx.tasks.problem import DataProblem
from deapx.tasks.regression import Regression

SEARCHES = 3  # under a loss other than least squares
OUTLIER_SEARCHES = 4  # at most, after the first
SPIKE_SIZE = 5  # the nodes that it takes to meet one row


class Fit(NamedTuple):
    """The models stand alone, without the rows. `law` is the user's law, or the phenotype of the user's grammar.

    `outliers` are positions among the training rows.
    """

    model: SymbolicModel
    front: Front
    notes: list[str]
    result: Result
    law: str | None
    outliers: tuple[int, ...] = ()

    def kept(self, problem: DataProblem) -> Rows:
        """The training rows without the outliers."""
        rows = problem.train
        return rows.take(np.delete(np.arange(len(rows.y)), self.outliers).tolist()) if self.outliers else rows


Search = Callable[[DataProblem], Fit]


def on_rows(problem: DataProblem, rows: Rows) -> Regression:
    """The regression with other training rows or weights."""
    X, y, weights = rows
    other = Regression(X, y, weights=weights, names=problem.names, primitives=problem.primitives, name=problem.name)
    other.schema, other.notes, other.test = problem.schema, problem.notes, problem.test
    return other


def without_outliers(problem: DataProblem, search: Search) -> Fit:
    """If any rows stand out, the search is repeated without them, until it finds just the rows that it left out."""
    rows = problem.train_rows()
    left_out, tried = np.zeros((2, len(rows.y)), bool)
    first = fit = search(problem)

    def error(fit: Fit, among: NDArray[np.bool_]) -> float:
        part = rows.take(np.flatnonzero(among).tolist())
        return Loss().error(part, np.nan_to_num(fit.model.predictor(part.X)))

    for turn in range(OUTLIER_SEARCHES):
        found = gross_outliers(rows, fit.model.predictor(rows.X))
        if turn < OUTLIER_SEARCHES - 1 and fit.result.stop_reason != "exact":
            found[~left_out] |= _worth_a_trial(rows.take(np.flatnonzero(~left_out).tolist()), fit) & ~tried[~left_out]
        if fit.result.stop_reason == "interrupted" or (found == left_out).all():
            break
        if not found.any():  # without them the formula came to explain them, or they now look like a long tail
            return min(first, fit, key=lambda each: error(each, ~found))
        fit, left_out = search(on_rows(problem, rows.take(np.flatnonzero(~found).tolist()))), found
        tried |= found
    if not left_out.any():
        return fit
    is_cheap = error(first, ~left_out) < 2 * error(fit, ~left_out) and first.model.size < fit.model.size + SPIKE_SIZE
    if is_cheap and not gross_outliers(rows, first.model.predictor(rows.X)).any():
        return first  # it explains them, with few more nodes and at little cost to the other rows
    note = (
        f"Left out {counted(int(left_out.sum()), 'gross outlier')}, which the formula misses by far more than any "
        f"other row: {_named_rows(problem, left_out)}. With `loss` set to squared, every row counts."
    )
    return fit._replace(notes=[*fit.notes, note], outliers=tuple(np.flatnonzero(left_out).tolist()))


def _worth_a_trial(rows: Rows, fit: Fit) -> NDArray[np.bool_]:
    """A long formula can meet an outlier with a spike. Shorter ones on its front then miss that row."""
    votes = [gross_outliers(rows, model.predictor(rows.X)) for model in fit.front if model.size < fit.model.size]
    needed = 1 if len(rows.y) <= SMALL_TABLE else max(len(votes) / 2, 2)  # a trial on a small table costs little
    return np.asarray(suspects(rows, fit.model.predictor(rows.X)) | (np.sum(votes, axis=0) >= needed))


def _named_rows(problem: DataProblem, chosen: NDArray[np.bool_]) -> str:
    positions, labels = np.flatnonzero(chosen), problem.schema.row_labels
    own = (positions if labels is None else labels[positions]).tolist()
    if not all(isinstance(label, int) for label in own):
        return f"row{'s' * (len(own) > 1)} {listed(list(map(repr, own)), 30)}"
    numbers, indices = (listed([str(label + first) for label in sorted(own)], 30) for first in (1, 0))
    return f"data row{'s' * (len(own) > 1)} {numbers} (index {indices})"


def under_loss(problem: DataProblem, loss: Loss, search: Search) -> Fit:
    """Each search weighs the rows by the last one's misses. The formulas' constants then minimise the loss itself."""
    from deapx.tasks.refitting import Refitter

    rows = loss.prepare(problem.train_rows())
    fit = search(on_rows(problem, rows))
    if loss.is_least_squares:
        return fit
    refitter = Refitter(rows, loss, fit.model.formulas.foreign)

    def refitted(model: SymbolicModel) -> SymbolicModel:
        formulas = dataclasses.replace(model.formulas, outputs=[refitter.refitted(model.formulas.outputs[0])])
        return SymbolicModel(formulas, problem.schema, problem).standalone()

    model = refitted(fit.model)
    for _ in range(SEARCHES - 1):
        weights: Floats = loss.weights(rows, model.predictor(rows.X))
        if fit.result.stop_reason in ("interrupted", "exact") or not math.isfinite(weights.sum()):
            break
        fit = search(on_rows(problem, rows._replace(weights=weights / weights.max())))
        model = refitted(fit.model)
    others = [refitted(each) for each in fit.front if each.size != fit.model.size]
    return fit._replace(model=model, front=Front.around(model, others, refitter.merit))
