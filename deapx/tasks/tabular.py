"""A table file as a problem."""

import os
from collections.abc import Sequence
from typing import Any

from deapx.errors import check_choice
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
    import inspect

    from deapx.data.columns import Columns
    from deapx.data.splitting import split_rows
    from deapx.data.tables import read_table
    from deapx.data.target import features_and_target

    for option in reading:
        known = (*inspect.signature(table_problem).parameters, *inspect.signature(read_table).parameters)
        check_choice("option of a table", option, [name for name in known if name not in ("reading", "like")])
    features, column = features_and_target(read_table(path, **reading), None if target is None else str(target))
    y = column.to_numpy()
    task = task or ("regression" if y.dtype.kind in "fiu" else "classification")
    classify = check_choice("task", task, ("regression", "classification")) == "classification"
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
    notes = [*features.attrs["notes"], *columns.notes, *(f"In the test rows: {note}" for note in test_notes)]
    problem.notes, problem.prepare = [*dict.fromkeys(notes), f"The task is {task}."], columns.transform
    return problem
