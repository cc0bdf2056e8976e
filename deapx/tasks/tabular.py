"""A table as a problem: the one way from a file or a DataFrame to a search."""

import dataclasses
import inspect
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from deapx.core.errors import DataError, OptionError, check_choice, check_flag
from deapx.core.messages import named
from deapx.data.arrays import as_column, as_weights
from deapx.data.names import find_column, find_columns
from deapx.engine.table import Floats
from deapx.symbolic.losses import relative_weights
from deapx.tasks.classification import Classification
from deapx.tasks.problem import DEFAULT, DataProblem
from deapx.tasks.regression import Regression
from deapx.tasks.symbols import Primitive

if TYPE_CHECKING:
    from deapx.data.holdout import Holdout


def table_problem(
    path: str | os.PathLike[str],
    *,
    target: str | int | None = None,
    task: str | None = None,
    drop: str | Sequence[str] = (),
    weights: str | None = None,
    relative: bool = False,
    test: float = 0.3,
    group: str | None = None,
    order: str | bool | None = None,
    primitives: Sequence[Primitive] | None = None,
    constants: tuple[float, float] | None = DEFAULT,
    linear_scaling: bool = True,
    metric: str | None = None,
    scale_inputs: bool | None = None,
    safeguard: bool | None = None,
    validation: float | None = None,
    seed: int = 0,
    **reading: Any,
) -> DataProblem:
    """Your own table, with the share `test` held out. A path that ends in .csv, .xlsx or the like selects this too.

    The target is the last column unless named. `task` is "regression" for numbers and otherwise "classification".
    `drop` names columns to leave out, and `weights` one that says how much each row counts. `relative` weighs each
    row by 1/y². Rows that share a value in the column `group` are held out together. If rows are ordered in time, as
    the column `order` or the table itself shows, the latest are held out, unless `order` is false.
    The options from `primitives` on are `Regression`'s, and further ones go to `deapx.read_table`.
    """
    from deapx.data.holdout import Holdout  # pandas takes longer to import than a small run
    from deapx.data.tables import read_table
    from deapx.data.target import features_and_target, is_classification

    for option in reading:
        known = (*inspect.signature(table_problem).parameters, *inspect.signature(read_table).parameters)
        check_choice("option of a table", option, [name for name in known if name not in ("reading", "like")])
    X, y = features_and_target(read_table(path, **reading), None if target is None else str(target))
    notes = list(X.attrs["notes"])
    holdout = Holdout.of(X, test, seed, group, order)
    dropped = find_columns("drop", map(str, np.atleast_1d(drop)), list(X.columns))
    X = X.drop(columns=dropped + holdout.group_columns)
    if dropped:
        notes.append(f"Left out {named(dropped)}, as asked.")
    classify = is_classification(y, task, notes)
    X, weighing = _weights(X, y, weights, check_flag("relative", relative), classify)
    regression = {"metric": metric, "scale_inputs": scale_inputs, "safeguard": safeguard, "validation": validation}
    options: dict[str, Any] = {option: value for option, value in regression.items() if value is not None}
    if classify and options:
        raise OptionError(f"{named(list(options))} can be given only for a regression, and {y.name!r} holds classes.")
    options |= {"primitives": primitives, "constants": constants, "linear_scaling": linear_scaling}
    options["name"] = os.path.basename(path)
    problem = frame_problem(X, y.to_numpy(), weighing, str(y.name), classify, holdout, **options)
    problem.notes = [*dict.fromkeys([*notes, *problem.notes]), f"The task is {problem.task}."]
    return problem


def _weights(X: Any, y: Any, column: str | None, relative: bool, classify: bool) -> tuple[Any, Floats | None]:
    """The inputs without the column of weights, and each row's weight."""
    weights = None
    if column is not None:
        column = find_column("weights", column, list(X.columns))
        X, weights = X.drop(columns=column), as_column(X[column], len(y), f"The column of weights, {column!r},")
    if relative:
        if classify or not y.all():
            raise DataError(f"`relative` needs a target that is a number and never 0, and {y.name!r} is not.")
        weights = relative_weights(y.to_numpy(float)) * (1 if weights is None else weights)
    return X, weights


def frame_problem(
    X: Any, y: Any, weights: Any, target: str, classify: bool, holdout: "Holdout | None" = None, **options: Any
) -> DataProblem:
    """A DataFrame's text and gaps are dealt with, and noted."""
    from deapx.data.columns import Columns
    from deapx.data.target import complete_rows

    notes, test_notes = list[str](), list[str]()
    y = as_column(y, len(X), "y", numeric=not classify)
    weights = None if weights is None else as_weights(weights, len(X))
    train = np.flatnonzero(np.ones(len(X)) if classify else complete_rows(X, notes))
    held = train[:0]
    if holdout is not None:
        train, held = holdout.split(train, y, classify, notes)
    if weights is not None:
        train = train[as_weights(weights[train], len(train)) > 0]
    columns = Columns.fit(X.iloc[train])
    problem = (Classification if classify else Regression)(
        columns.transform(X.iloc[train], []),
        y[train],
        test=(columns.transform(X.iloc[held], test_notes), y[held]) if len(held) else None,
        weights=None if weights is None else weights[train],
        names=columns.names,
        **options,
    )
    problem.notes = [*notes, *columns.notes, *(f"In the test rows: {note}" for note in test_notes)]
    problem.schema = dataclasses.replace(
        problem.schema, target=target, source=columns, row_labels=X.index.to_numpy()[train]
    )
    return problem
