"""A table file as a problem."""

import inspect
import os
from collections.abc import Sequence
from typing import Any

from deapx.core.errors import check_choice
from deapx.tasks.classification import Classification
from deapx.tasks.problem import DataProblem
from deapx.tasks.regression import ARITHMETIC, Regression
from deapx.tasks.symbols import Primitive


def table_problem(
    path: str | os.PathLike[str],
    *,
    target: str | int | None = None,
    task: str | None = None,
    primitives: Sequence[Primitive] = ARITHMETIC,
    linear_scaling: bool = True,
    seed: int = 0,
    **reading: Any,
) -> DataProblem:
    """Your own table, split 70/30. A path that ends in .csv, .xlsx or the like selects this too.

    The target is the last column unless named. `task` is "regression" for numbers and otherwise "classification".
    Further options go to `deapx.read_table`.
    """
    from deapx.data.columns import Columns
    from deapx.data.splitting import split_rows
    from deapx.data.tables import read_table
    from deapx.data.target import complete_rows, features_and_target, is_classification

    for option in reading:
        known = (*inspect.signature(table_problem).parameters, *inspect.signature(read_table).parameters)
        check_choice("option of a table", option, [name for name in known if name not in ("reading", "like")])
    features, column = features_and_target(read_table(path, **reading), None if target is None else str(target))
    notes = list(features.attrs["notes"])
    classify = is_classification(column, task, notes)
    complete = slice(None) if classify else complete_rows(features, notes)
    features, y = features[complete], column.to_numpy()[complete]
    train, test = split_rows(y, seed, stratify=classify)
    columns = Columns.fit(features.iloc[train])
    test_notes: list[str] = []
    problem = (Classification if classify else Regression)(
        columns.transform(features.iloc[train], []),
        y[train],
        test=(columns.transform(features.iloc[test], test_notes), y[test]),
        names=columns.names,
        primitives=primitives,
        linear_scaling=linear_scaling,
        name=os.path.basename(path),
    )
    notes += [*columns.notes, *(f"In the test rows: {note}" for note in test_notes)]
    notes.append(f"The task is {'classification' if classify else 'regression'}.")
    problem.notes, problem.prepare = list(dict.fromkeys(notes)), columns.transform
    return problem
