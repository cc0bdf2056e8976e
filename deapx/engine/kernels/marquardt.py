"""Levenberg-Marquardt on the numbers inside programs, with variable projection for their linear coefficients.

The caller runs the programs between steps, so the interpreter is compiled once and users' own primitives work too.
`outputs` has a row for each program, then for each number a row of its owner with that number nudged. The planner
computes what these share only once. Derivatives and steps are in units of a number's nudge.
"""

import math
from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import FLOAT, FLOAT_TABLE, FLOATS, INTS, helper, kernel
from deapx.engine.kernels.gram_schmidt import dot, project_out, regress_rows
from deapx.engine.kernels.moments import back_substitute, factorise
from deapx.engine.layout import LEAST_NOVELTY, NUDGE

SCALE, BEST, TRIAL, NUDGED = range(4)  # the rows of `points`
ERROR, DAMPING, GROWTH, STEPS_LEFT, STEPS_TAKEN = range(5)  # the cells of `state`
_ROUNDING = 4e-30  # of an output's sum of squares: a nudge that does less has no effect
_EXACT = 1e-24  # of the targets' sum of squares
_BOLD_STEPS = 15  # a short fit cannot afford to feel its way to the right damping


@helper
def _linearise(outputs: Any, owners: Any, root_weights: Any, basis: Any, targets: Any, normal: Any) -> float:
    """The squared error. `normal` comes as zeros, and gets the curvature's lower triangle with the slope below it."""
    free, first_target, width = len(owners), len(outputs), len(root_weights)
    count = first_target - free
    work, lengths = np.empty((first_target + len(targets), width)), np.empty(count)
    for i in range(count):
        for cell in range(width):
            work[i, cell] = outputs[i, cell] * root_weights[cell]
        lengths[i] = dot(work, i, work, i)
    for p in range(free):
        owner = owners[p]
        for cell in range(width):
            work[count + p, cell] = (outputs[count + p, cell] - outputs[owner, cell]) * root_weights[cell]
    for t in range(len(targets)):
        for cell in range(width):
            work[first_target + t, cell] = targets[t, cell]
        for i in range(0 if len(basis) else count):
            for cell in range(width):
                work[first_target + t, cell] -= work[i, cell]
    factor = np.empty((len(work), count))
    if len(basis):
        for i in range(first_target):
            for j in range(len(basis)):
                project_out(work, i, basis, j)
        if not regress_rows(work, factor) > LEAST_NOVELTY:
            return math.inf
    error = 0.0
    for t in range(first_target, len(work)):
        error += dot(work, t, work, t)
        for i in range(0 if len(basis) else count):
            factor[t, i] = 1.0
    for p in range(free):
        if not _ROUNDING * lengths[owners[p]] < dot(work, count + p, work, count + p) < math.inf:
            for cell in range(width):
                work[count + p, cell] = 0.0
        for q in range(p + 1):
            product = dot(work, count + p, work, count + q)
            for t in range(first_target, len(work)):
                normal[p, q] += product * factor[t, owners[p]] * factor[t, owners[q]]
        for t in range(first_target, len(work)):
            normal[free, p] += dot(work, count + p, work, t) * factor[t, owners[p]]
    return error


@kernel(FLOAT_TABLE, INTS, FLOATS, FLOAT_TABLE, FLOAT_TABLE, FLOAT, FLOAT, FLOAT_TABLE, FLOAT_TABLE, FLOATS, nogil=True)
def step(
    outputs: Any,
    owners: Any,
    root_weights: Any,
    basis: Any,
    targets: Any,
    tolerance: float,
    target_error: float,
    points: Any,
    normal: Any,
    state: Any,
) -> bool:
    """Judge the trial by its outputs, and set the next. False if none is worth trying.

    `targets` are the weighted residuals of a fit by the orthonormal `basis`. Without one, programs are simply added.
    """
    free, bold = len(owners), state[STEPS_TAKEN] + state[STEPS_LEFT] <= _BOLD_STEPS
    fresh, factor = np.zeros((free + 1, free + 1)), np.empty((free + 1, free + 1))
    error, exact = _linearise(outputs, owners, root_weights, basis, targets, fresh), 0.0
    for t in range(len(targets)):
        exact += _EXACT * dot(targets, t, targets, t)
    if error < state[ERROR]:
        if state[STEPS_TAKEN]:
            state[STEPS_LEFT] += exact < error < state[ERROR] / 2  # closing in on an exact law: go all the way
            state[DAMPING] /= 30 if bold else 3
        state[ERROR], state[GROWTH] = error, 2.0
        for p in range(free):
            points[BEST, p] = points[TRIAL, p]
            for q in range(free + 1):
                normal[q, p] = fresh[q, p]
    else:
        state[DAMPING] = max(30 * state[DAMPING], 0.03) if bold else max(state[GROWTH] * state[DAMPING], 1e-15)
        state[GROWTH] *= 2
    error, gain = state[ERROR], 0.0
    for p in range(free):
        for q in range(free + 1):
            fresh[q, p] = normal[q, p]
        # A long fit damps a number by the most effect that it ever had (Moré), lest it run off to where it has none.
        size = abs(points[BEST, p]) if points[BEST, p] else 1.0
        points[SCALE, p] = max(math.sqrt(normal[p, p]) / size, 0.0 if bold else points[SCALE, p])
        fresh[p, p] += state[DAMPING] * (points[SCALE, p] * size) ** 2 + 1e-14 * NUDGE * NUDGE * error
    factorise(fresh, free + 1, 0.0, factor)
    for p in range(free):
        gain += factor[free, p] * factor[free, p]
    back_substitute(factor, free, free)
    for p in range(free):
        best = points[BEST, p]
        trial = best + factor[free, p] * NUDGE * (best if best else 1.0)
        points[TRIAL, p], points[NUDGED, p] = trial, trial + NUDGE * (trial if trial else 1.0)
    state[STEPS_LEFT] -= 1
    state[STEPS_TAKEN] += 1
    promising = gain > tolerance * error + 1e-8 * exact and error - 2 * gain <= target_error
    return bool(promising and state[STEPS_LEFT] >= 0)
