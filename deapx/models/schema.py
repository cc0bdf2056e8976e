"""What a model takes and what it gives."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from deapx.data.arrays import as_frame, as_inputs, column_names
from deapx.data.names import positional
from deapx.engine.table import Floats

if TYPE_CHECKING:  # pandas takes longer to import than a small run
    from deapx.data.columns import Columns

Label = str | int | float | bool
MAX_CLASSES = 200


@dataclass(frozen=True, eq=False)
class Schema:
    """The `names` of a model's inputs and target, and any classes.

    `source` says how a table becomes those inputs. If they were given as numbers, it is the training rows.
    """

    names: list[str]
    target: str
    classes: list[Label]
    source: "Columns | Floats"
    row_labels: NDArray[Any] | None = None
    """What the table's index calls each training row."""

    @cached_property
    def columns(self) -> "Columns":
        from deapx.data.columns import Columns

        return Columns.of_numbers(self.names, self.source) if isinstance(self.source, np.ndarray) else self.source

    def labelled(self, decided: NDArray[Any]) -> NDArray[Any]:
        """With the numbers of classes as their labels."""
        return np.array(self.classes)[decided] if self.classes else decided

    def matrix(self, X: Any, used: list[int], notes: list[str] | None = None, encoded: bool = True) -> Floats:
        """The inputs, of which a table need supply only those that are `used`.

        An array has the training table's columns. If it may be `encoded` already, it can have the inputs instead.
        """
        if not hasattr(X := as_frame(X), "columns"):
            fits = encoded and np.shape(X)[1:] == (len(self.names),) and np.asarray(X).dtype.kind in "fiub"
            if fits or isinstance(self.source, np.ndarray) or self.source.inputs == self.names:
                return as_inputs(X, columns=len(self.names))
        elif self._has_no_names() and X.shape[1] == len(self.names) and {*self.names}.isdisjoint(column_names(X) or ()):
            X = X.set_axis(self.names, axis=1)
        frame, needed = self.columns.with_names(X), set(used)
        places, features, first = list[int](), [], 0
        for feature in self.columns.features:
            own = range(first, first := first + len(feature.names))
            if not needed.isdisjoint(own):
                features.append(feature)
                places += own
        matrix = np.zeros((len(frame), len(self.names)), order="F")
        if features:
            matrix[:, places] = dataclasses.replace(self.columns, features=features).transform(frame, notes)
        return matrix

    def _has_no_names(self) -> bool:
        """Whether the model was trained on an array, so that a table's columns count by position."""
        return self.names == positional(len(self.names)) and not self.columns.reading["columns"]
