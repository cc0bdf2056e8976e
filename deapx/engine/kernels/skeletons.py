"""Levenberg-Marquardt on a nest of power products, with exact derivatives and without a return to Python.

`nodes` has a kind and a parent for each node, parents first. A product (Op.MUL) is its number, times its row of
`bases`, times its children. Any other node is a function of the sum of its children, to the power of its number.
`unknowns` has a node and a row of `logs` for each exponent that is fitted, or OWN_NUMBER in place of the row. All rows
are padded to whole vectors.
"""

import math
from typing import Any

import numpy as np

from deapx.engine.code import Op
from deapx.engine.kernels.compiler import FLOAT, FLOAT_TABLE, FLOATS, INT, INT_TABLE, helper, kernel
from deapx.engine.kernels.elementary import exp, log, sine, tanh
from deapx.engine.kernels.gram_schmidt import dot
from deapx.engine.kernels.lanes import absolute, fma, load, select, spread, store
from deapx.engine.kernels.moments import back_substitute, factorise
from deapx.engine.layout import LANES

OWN_NUMBER = -1
_TINY = 1e-100  # stands in for a factor of zero, so that it can be divided out again
_SLOW, _FAST = 0.997, 0.9  # of the error, left after a step


@helper
def _forward(nodes: Any, numbers: Any, bases: Any, unknowns: Any, logs: Any, point: Any, work: Any) -> None:
    """`work` has three rows a node: its value, and for a function the slope of its logarithm and its result."""
    count, width = bases.shape
    for node in range(count):
        for cell in range(0, width, LANES):
            store(work, node * width + cell, spread(0.0))
    for at in range(len(point)):
        node, row = unknowns[at, 0], unknowns[at, 1]
        if row == OWN_NUMBER:
            numbers[node] = point[at]
            continue
        for cell in range(0, width, LANES):
            place = node * width + cell
            store(work, place, fma(load(logs, row * width + cell), point[at], load(work, place)))
    for node in range(count):
        if nodes[node, 0] == Op.MUL:
            for place in range(node * width, (node + 1) * width, LANES):
                store(work, place, exp(load(work, place)) * load(bases, place) * numbers[node])
    for node in range(count - 1, 0, -1):
        kind, parent, power = nodes[node, 0], nodes[node, 1] * width, numbers[node]
        for cell in range(0, width, LANES):
            x = load(work, node * width + cell)
            if kind == Op.MUL:
                store(work, parent + cell, load(work, parent + cell) + x)
                continue
            if kind == Op.EXP:
                value = slope = exp(x)
            elif kind == Op.SIN or kind == Op.COS:
                wave, ahead = sine(x, 0.0), sine(x, 0.5)
                value, slope = (wave, ahead) if kind == Op.SIN else (ahead, 0.0 - wave)
            elif kind == Op.TANH:
                value = tanh(x)
                slope = 1.0 - value * value
            elif kind == Op.LOG:
                value, slope = log(x), spread(1.0) / x
            else:
                value, slope = x, spread(1.0)
            value = select(value == 0.0, _TINY, value)
            store(work, (count + node) * width + cell, slope * power / value)
            store(work, (2 * count + node) * width + cell, value)
            if abs(power) == 1 or abs(power) == 2:
                value = value * value if abs(power) == 2 else value
                value = spread(1.0) / value if power < 0 else value
            else:
                value = exp(log(value) * power)
            store(work, parent + cell, load(work, parent + cell) * value)


@helper
def _backward(nodes: Any, numbers: Any, unknowns: Any, logs: Any, work: Any, effects: Any, jacobian: Any) -> None:
    """A node's effect is the output's derivative by a product's logarithm, or by a function's argument."""
    count, width = effects.shape
    for node in range(1, count):
        own = node if nodes[node, 0] == Op.MUL else count + node
        for cell in range(0, width, LANES):
            above = load(effects, nodes[node, 1] * width + cell)
            store(effects, node * width + cell, above * load(work, own * width + cell))
    for at in range(len(unknowns)):
        node, row = unknowns[at, 0], unknowns[at, 1]
        for cell in range(0, width, LANES):
            if row != OWN_NUMBER:
                slope = load(effects, node * width + cell) * load(logs, row * width + cell)
            elif nodes[node, 0] == Op.MUL:
                slope = load(effects, node * width + cell) * (1 / numbers[node])
            else:
                size = absolute(load(work, (2 * count + node) * width + cell))
                slope = load(effects, nodes[node, 1] * width + cell) * log(size)
            store(jacobian, at * width + cell, slope)


@kernel(
    INT_TABLE,
    FLOATS,
    FLOAT_TABLE,
    INT_TABLE,
    FLOAT_TABLE,
    FLOATS,
    INT,
    FLOAT,
    FLOATS,
    FLOAT_TABLE,
    FLOAT_TABLE,
    nogil=True,
)
def fit(
    nodes: Any,
    numbers: Any,
    bases: Any,
    unknowns: Any,
    logs: Any,
    target: Any,
    steps: int,
    exact: float,
    best: Any,
    effects: Any,
    jacobian: Any,
) -> float:
    """The least squared error. `best` comes as the start, and the first row of `effects` as the roots of the weights.

    The last row of `jacobian` gets the residuals. Steps that gain much count for less.
    """
    free, width = len(best), len(target)
    work, misses, trial = np.empty((3 * len(nodes), width)), np.empty((1, width)), best.copy()
    normal, damped, factor = (
        np.zeros((free + 1, free + 1)),
        np.zeros((free + 1, free + 1)),
        np.empty((free + 1, free + 1)),
    )
    error, damping, left, slow = math.inf, 1e-3, float(steps), 0
    while True:
        _forward(nodes, numbers, bases, unknowns, logs, trial, work)
        for cell in range(width):
            misses[0, cell] = (target[cell] - work[0, cell]) * effects[0, cell]
        new = dot(misses, 0, misses, 0)
        left -= 0.25 if new < _FAST * error else 1.0
        if new < error:
            slow = slow + 1 if new > _SLOW * error else 0
            error, damping = new, max(damping / 8, 1e-14)
            _backward(nodes, numbers, unknowns, logs, work, effects, jacobian)
            for cell in range(width):
                jacobian[free, cell] = misses[0, cell]
            for p in range(free):
                best[p] = trial[p]
                for q in range(p, free + 1):
                    normal[q, p] = dot(jacobian, p, jacobian, q)
        else:
            damping *= 6
        if left <= 0 or slow == 3 or not exact < error < math.inf:
            return error
        for p in range(free):
            for q in range(p, free + 1):
                damped[q, p] = normal[q, p]
            damped[p, p] += damping * normal[p, p] + _TINY
        factorise(damped, free + 1, 0.0, factor)
        gain = 0.0
        for p in range(free):
            gain += factor[free, p] * factor[free, p]
        if not gain > 1e-5 * error:
            return error
        back_substitute(factor, free, free)
        for p in range(free):
            trial[p] = best[p] + factor[free, p]
