"""Fitting the constants inside terms, by variable projection: the read-out is solved exactly at every step."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from deapx.engine.code import WORD, Op, constant
from deapx.engine.subtrees import spans
from deapx.engine.table import Floats
from deapx.estimators.algebra import nodes
from deapx.estimators.objective import PricedError, Readout, Terms, whitener

NUDGE = 1e-7


@functools.lru_cache(maxsize=4096)
def free_constants(program: bytes) -> list[tuple[int, float]]:
    """The place in bytes and the value of each constant to fit. Whole and half exponents stay, as does the 1 of 1/x."""
    parts, where = nodes(program), spans(program)
    fixed = set()
    for place, node in enumerate(parts):
        if node.opcode == Op.POW and (2 * parts[(second := where[place + 1][1] // WORD)].value) % 1 == 0:
            fixed.add(second)
        elif node.opcode == Op.TRUEDIV and parts[place + 1].value == 1:
            fixed.add(place + 1)
    return [(at * WORD, node.value) for at, node in enumerate(parts) if node.opcode == Op.CONSTANT and at not in fixed]


def with_constant(program: bytes, place: int, value: float) -> bytes:
    """The program with another number at one place."""
    return program[:place] + constant(value) + program[place + WORD :]


class _Point(NamedTuple):
    """The squared error at some constants, and the normal equations for changing each by a share of itself."""

    error: float
    curvature: Floats
    slope: Floats


def tuned(objective: PricedError, others: Readout, terms: Terms, steps: int, hope: float = np.inf) -> Terms:
    """`terms` after some Levenberg-Marquardt steps beside the `others`. Gives up on reaching an error of `hope`."""
    slots = [(owner, place) for owner, term in enumerate(terms) for place, _ in free_constants(term)]
    values = np.array([value for term in terms for _, value in free_constants(term)])
    if not slots or (here := _measure(objective, others, terms, slots, values)) is None:
        return terms
    damping, step = 1e-4, 0
    while step < steps:
        step += 1
        damped = here.curvature.copy()
        damped.flat[:: len(slots) + 1] += damping * here.curvature.diagonal() + 1e-14 * here.error + 1e-300
        _, change, failed = dposv(damped, here.slope)
        gain = change @ here.slope
        if failed or not gain > 1e-3 * here.error or here.error - 2 * gain > hope:
            break
        moved, trial = values * (1 + change), list(terms)
        for (owner, place), value in zip(slots, moved.tolist(), strict=True):
            trial[owner] = with_constant(trial[owner], place, value)
        there = _measure(objective, others, tuple(trial), slots, moved)
        if there is None or not there.error < here.error:
            damping = max(30 * damping, 0.03)
            continue
        step -= 1e-24 < there.error < here.error / 2  # closing in on an exact law: go all the way
        here, values, terms, damping = there, moved, tuple(trial), damping / 30
    return terms


def _measure(
    objective: PricedError, others: Readout, terms: Terms, slots: list[tuple[int, int]], values: Floats
) -> _Point | None:
    count, owners = len(terms), [owner for owner, _ in slots]
    nudged = [
        with_constant(terms[owner], place, value * (1 + NUDGE))
        for (owner, place), value in zip(slots, values.tolist(), strict=True)
    ]
    rows = objective.sample.table.outputs([*terms, *nudged])
    rows[count:] -= rows[owners]
    rows *= objective.sample.root_weights
    rows -= (rows @ others.basis.T) @ others.basis
    own, derivatives = rows[:count], rows[count:]
    gram = own @ own.T
    scales = gram.diagonal() ** -0.5
    if (inverse := whitener(gram * scales * scales[:, None])) is None:
        return None
    inverse *= scales
    basis = inverse @ own
    projections = basis @ others.residuals.T
    residuals = others.residuals - projections.T @ basis
    derivatives -= (derivatives @ basis.T) @ basis
    coefficients = (inverse.T @ projections)[owners] / NUDGE
    curvature = (derivatives @ derivatives.T) * (coefficients @ coefficients.T)
    slope = ((derivatives @ residuals.T) * coefficients).sum(axis=1)
    return _Point(float(np.vdot(residuals, residuals)), curvature, slope)


def shortened(program: bytes, digits: int) -> bytes:
    """The program with its constants rounded to this many digits."""
    for place, value in free_constants(program):
        program = with_constant(program, place, float(f"{value:.{digits}g}"))
    return program


def fewest_digits(programs: list[bytes], good: Callable[[list[bytes]], bool]) -> list[bytes]:
    attempts = ([shortened(program, digits) for program in programs] for digits in range(3, 16))
    return next(filter(good, attempts), programs)


def rounded_alike(objective: PricedError, terms: Terms, allowance: float) -> Terms:
    """With all constants rounded to the same number of digits, so that equal ones stay equal."""
    limit = objective.cost(terms) + allowance
    return tuple(fewest_digits(list(terms), lambda short: objective.cost(tuple(short)) <= limit))
