"""Users' arrays and frames, checked and turned into floats."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deapx.core.errors import DataError
from deapx.engine.table import Floats

_LARGEST_TARGET = 1e150  # its square must be finite


class Rows(NamedTuple):
    X: Floats
    y: NDArray[Any]
    weights: Floats | None = None

    def take(self, picks: list[int]) -> "Rows":
        return Rows(self.X[picks], self.y[picks], None if self.weights is None else self.weights[picks])


def as_frame(X: Any) -> Any:
    """A polars or Arrow table, a record array or a dict of columns as a DataFrame. Anything else stays as it is."""
    is_dict = isinstance(X, Mapping) and not hasattr(X, "shape")  # a sparse matrix can be a dict too
    if is_dict or getattr(getattr(X, "dtype", None), "names", None):
        import pandas as pd

        one_row = is_dict and not any(map(np.ndim, X.values()))
        try:
            return pd.DataFrame([dict(X)] if one_row else dict(X) if is_dict else X)
        except ValueError as error:
            raise DataError(f"These columns make no table: {error}.") from None
    return X.to_pandas() if hasattr(X, "to_pandas") else X


def column_names(X: Any) -> list[str] | None:
    """A table's, unless they are only its default numbers."""
    columns = list(getattr(as_frame(X), "columns", ()))
    return [str(column) for column in columns] if columns != list(range(len(columns))) else None


def as_inputs(X: Any, names: Sequence[str] | None = None, columns: int | None = None, what: str = "X") -> Floats:
    """A float matrix. Given the `names` of the columns that are expected, a DataFrame's are matched by name."""
    own = column_names(X := as_frame(X))
    if own and names and own != list(names):
        if missing := [name for name in names if name not in own]:
            raise DataError(f"{what} lacks the column{'s' * (len(missing) > 1)} {', '.join(map(repr, missing))}.")
        X, own = X[[X.columns[own.index(name)] for name in names]], list(names)
    array = _floats(X, what, own)
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or not array.size:
        raise DataError(f"{what} must have one row for each case and at least one column, but has shape {array.shape}.")
    if columns is not None and array.shape[1] != columns:
        raise DataError(f"{what} has {array.shape[1]} columns, and {columns} are expected.")
    _check_finite(array, what, own or names)
    return array


def as_column(values: Any, rows: int, what: str, numeric: bool = True) -> NDArray[Any]:
    """One value for each row."""
    array = _floats(values, what, None) if numeric else np.asarray(values)
    if array.shape not in ((rows,), (rows, 1)):
        raise DataError(f"{what} must have one value for each of the {rows} rows, but has shape {array.shape}.")
    array = array.reshape(rows)
    if array.dtype.kind == "f":
        _check_finite(array[:, None], what, [what])
        if np.abs(array).max() > _LARGEST_TARGET:
            raise DataError(f"{what} has values beyond {_LARGEST_TARGET:g}, whose squares overflow. Rescale it.")
    elif array.dtype == object:
        for row, value in enumerate(array):
            if not isinstance(value, str | int | float | np.generic) or value != value:
                raise DataError(f"{what} is {value!r} in row {row} (counting from 0). Drop the row or fill it in.")
    return array


def as_weights(weights: Any, rows: int) -> Floats:
    array: Floats = as_column(np.asarray(weights), rows, "weights")
    if array.min() < 0 or not array.any():
        raise DataError("Weights must not be negative, and at least one weight must be above zero.")
    return array


def number_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes, and for each row the number of its own."""
    try:
        classes, numbers = np.unique(labels, return_inverse=True)
    except TypeError:
        raise DataError("The labels in y mix text and numbers. Make them all one or the other.") from None
    if len(classes) < 2:
        raise DataError(f"y has only one class, {classes.tolist()[0]!r}. Classification needs two or more.")
    return classes, numbers


def as_rows(X: Floats, y: Any, weights: Any = None, what: str = "y", numeric: bool = True) -> Rows:
    """Rows of weight 0 are left out, so that what a program does there does not matter."""
    y = as_column(y, len(X), what, numeric)
    if weights is None:
        return Rows(X, y)
    weights = as_weights(weights, len(X))
    kept = weights > 0
    return Rows(X[kept], y[kept], weights[kept] / weights[kept].mean())


def _floats(values: Any, what: str, names: Sequence[str] | None) -> Floats:
    try:
        if not np.iscomplexobj(values):
            return np.asarray(values, dtype=np.float64)
        reason = "it has complex ones"
    except (TypeError, ValueError) as error:
        kinds = zip(names or (), getattr(values, "dtypes", ()), strict=False)
        others = [repr(name) for name, kind in kinds if getattr(kind, "kind", "O") not in "biuf"]
        reason = f"see the column {', '.join(others)}" if others else str(error)
    raise DataError(f"{what} must hold only real numbers: {reason}.")


def _check_finite(array: Floats, what: str, names: Sequence[str] | None) -> None:
    if not (finite := np.isfinite(array)).all():
        row, column = np.argwhere(~finite)[0]
        where = f"row {row}, column {repr(names[column]) if names else column} (counting from 0)"
        raise DataError(f"{what} is {array[row, column]} in {where}. Drop the row or fill it in.")
