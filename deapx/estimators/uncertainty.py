"""The values and standard errors of a grammar's `c[i]`."""

from typing import NamedTuple

import numpy as np

from deapx.tasks.fitting import SingleError
from deapx.tasks.parameters import Template

_STEP, _NO_EFFECT = 1e-5, 1e-7


class Constant(NamedTuple):
    value: float
    error: float


def fitted_constants(error: SingleError, program: bytes, rows: float) -> dict[str, Constant]:
    """Those that the rows determine. One that another, the scale or the offset could stand in for is left out."""
    template = Template(program)
    values = error.parameters(template)
    nudges = _STEP * np.diag(values)
    above, below = (np.array([*map(error.residuals, template.programs(values + step))]) for step in (nudges, -nudges))
    slopes = np.nan_to_num(above - below) / (2 * _STEP)  # for a change of each constant by a share of itself
    padded = np.hstack([slopes, np.zeros_like(nudges)])  # so that there is a direction for each constant
    directions, strengths, _ = np.linalg.svd(padded, full_matrices=False)
    felt = strengths > _NO_EFFECT * np.sqrt(error.table.target_squares)
    misses = error.residuals(template.program(values))
    variance = misses @ misses / (rows - 2 - felt.sum()) if rows > 2 + felt.sum() else np.inf
    errors = np.abs(values) * np.sqrt(variance * np.square(directions[:, felt] / strengths[felt]).sum(axis=1))
    determined = np.square(directions[:, ~felt]).sum(axis=1) < 1e-6
    found = zip(template.indices[determined], values[determined].tolist(), errors[determined].tolist(), strict=True)
    return {f"c[{index}]": Constant(value, deviation) for index, value, deviation in found}
