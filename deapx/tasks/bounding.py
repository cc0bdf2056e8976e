"""Limits that keep a formula sane away from the training rows, and change nothing on them."""

import math

import numpy as np

from deapx.data.arrays import Rows
from deapx.engine.code import Op, constant, nodes, symbol
from deapx.engine.language import Language
from deapx.engine.table import Floats
from deapx.symbolic.intervals import Interval
from deapx.tasks.scaling import substituted

_MIN, _MAX = symbol(Op.MIN, 2), symbol(Op.MAX, 2)
_REACH = 2.0  # ranges of a column, beyond each of its ends
_TREND = 0.9  # the rank correlation from which the target follows a column
_PROBES, _RANKED_ROWS = 33, 256


def surroundings(column: Floats) -> Interval:
    """Where a column may well go. One that has only one sign keeps it."""
    low, high = float(column.min()), float(column.max())
    reach = _REACH * (high - low)
    return max(low - reach, low / 2 if low >= 0 else -math.inf), min(high + reach, high / 2 if high <= 0 else math.inf)


def with_output_bounded(program: bytes, language: Language, rows: Rows, margin: float) -> bytes:
    """Kept within the range of the target, plus `margin` standard deviations."""
    output, deviation = language.outputs(program, rows.X), float(rows.y.std())
    low = min(rows.y.min() - margin * deviation, output.min())
    high = max(rows.y.max() + margin * deviation, output.max())
    return _MIN + _MAX + program + constant(-_rounded_up(-low, deviation)) + constant(_rounded_up(high, deviation))


def with_trends_held(program: bytes, language: Language, rows: Rows) -> bytes:
    """If the target rises with a column and the formula plunges beyond its end, the column stops at the peak.

    No bound on the output helps there, since the far end of the target's range is the worst guess of all.
    """
    some = slice(None, None, 1 + len(rows.y) // _RANKED_ROWS)
    held, ranks = dict[bytes, bytes](), _ranks(rows.y[some])
    for column in {int(node.value) for node in nodes(program) if node.opcode == Op.COLUMN}:
        values, word = rows.X[:, column], symbol(Op.COLUMN, 0, column)
        if abs(trend := float((_ranks(values[some]) * ranks).sum())) < _TREND:
            continue
        ends = zip((-1, 1), (values.argmin(), values.argmax()), surroundings(values), (_MAX, _MIN), strict=True)
        for side, row, far, limit in ends:
            probes = np.tile(rows.X[row], (1 + _PROBES, 1))
            outwards = np.linspace(values[row], far, _PROBES)
            probes[:, column] = [np.median(values), *outwards]
            middle, *heights = np.nan_to_num(side * np.sign(trend) * language.outputs(program, probes), nan=-math.inf)
            fallen = np.flatnonzero(heights < heights[0] - rows.y.std())
            if middle < heights[0] and len(fallen):  # beside a related column, the formula may fall all the way
                peak = side * _rounded_up(side * outwards[np.argmax(heights[: fallen[0]])], float(values.std()))
                held[word] = limit + held.get(word, word) + constant(peak)
    return substituted(program, held)


def _ranks(values: Floats) -> Floats:
    """Centred and of length 1, so that the product of two is their correlation."""
    ordered = np.sort(values)
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") - float(len(values))
    return np.asarray(ranks / (math.sqrt(np.square(ranks).sum()) or 1))


def _rounded_up(value: float, deviation: float) -> float:
    """To between a hundredth and a tenth of the deviation."""
    places = 1 - math.floor(math.log10(deviation))
    nearest = round(float(value), places)
    return (nearest if nearest >= value else max(round(nearest + 10.0**-places, places), float(value))) + 0.0
