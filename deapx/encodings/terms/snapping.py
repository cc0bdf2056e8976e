"""From a skeleton's real exponents to the round ones of a law, and from there to formulas."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from deapx.encodings.terms.skeleton import BRACKET, PRODUCT, Fitted, Points, Skeleton, Space, changed, children
from deapx.engine.table import Floats
from deapx.symbolic import algebra
from deapx.symbolic.algebra import Expression, Sum, encode
from deapx.symbolic.linear import LinearFit

Mix = tuple[tuple[int, int], ...]
"""Columns with signs: one exponent, or the sum or difference of two. With none, the node's own number is meant."""


class _Prior(NamedTuple):
    """How likely a law is to have each round value, and the density of all other values."""

    values: Floats
    chances: Floats
    density: float


def _prior(density: float, *groups: tuple[float, Sequence[float]]) -> _Prior:
    chances = {sign * value: chance for chance, values in groups for value in values for sign in (1.0, -1.0)}
    return _Prior(np.array(list(chances)), np.array(list(chances.values())), density)


_RARE = (1.5, 2.5, 4, 5, 6, 1 / 3, 2 / 3, 0.25, 0.75)
_EXPONENTS = _prior(0.004, (0.45, [0]), (0.16, [1]), (0.05, [2]), (0.015, [0.5, 3]), (0.002, _RARE))
_POWERS = _prior(0.01, (0.25, [1]), (0.1, [0.5, 2]), (0.01, [1.5, 3]), (0.002, _RARE[1:]))
_MULTIPLES = [each**sign for each in (3, 4, math.pi, 2 * math.pi, 4 * math.pi) for sign in (1, -1)]
_COEFFICIENTS = _prior(0.03, (0.25, [1]), (0.04, [2, 0.5]), (0.006, _MULTIPLES))
_TIES = _prior(0.2, (0.4, [0]))
NUMBER: Mix = ()
SURE, DOUBTFUL, MOST_REFUSED = 0.97, 0.1, 8


class _Rounding(NamedTuple):
    """`allowance` is the χ² that it may cost."""

    probability: float
    node: int
    mix: Mix
    value: float
    allowance: float


def snapped(points: Points, fit: Fitted, floor: float) -> Fitted:
    """One number after another becomes round, the surest first, while the others make up for it.

    Errors below `floor` tell nothing.
    """
    refused: set[tuple[int, Mix, float]] = set()
    together, ties = True, False
    for _ in range(len(fit.jacobian) + MOST_REFUSED):
        if len(refused) == MOST_REFUSED or not len(fit.jacobian):
            break
        unit = (fit.error + floor) / max(points.count - len(fit.jacobian), 1)
        roundings = sorted(_roundings(points.space, fit, unit, refused, ties), reverse=True)
        if not roundings or roundings[0].probability < DOUBTFUL:
            if ties:
                break
            ties = True  # exponents that are not round may yet be equal, as in (a/b)**2.7
            continue
        chosen = [each for each in roundings if together and each.probability > SURE] or roundings[:1]
        nodes = fit.nodes
        for rounding in chosen:
            nodes = _rounded(points.space, nodes, rounding)
        trial = points.fit(nodes)
        if trial.error - fit.error < unit * (max(each.allowance for each in chosen) + 2 * (len(chosen) - 1)):
            fit = trial
        elif len(chosen) > 1:
            together = False
        else:
            refused.add(chosen[0][1:4])
    return fit


def forced(space: Space, nodes: Skeleton, reach: float = 0.5) -> Skeleton:
    """With every exponent fixed at a round value, whatever that costs. If none is within `reach`, that is 0."""
    for at, node in enumerate(nodes):
        for column in np.argsort(np.abs(node.exponents - node.exponents.round())).tolist() if len(node.free) else ():
            value = nodes[at].exponents[column]
            whole = round(2 * value) / 2 if abs(value % 1 - 0.5) < 0.08 else round(value)
            nodes = _rounded(
                space, nodes, _Rounding(1.0, at, ((column, 1),), whole * (abs(value - whole) <= reach), 0.0)
            )
    return nodes


def _roundings(
    space: Space, fit: Fitted, unit: float, refused: set[tuple[int, Mix, float]], ties: bool
) -> Iterator[_Rounding]:
    lengths = np.linalg.norm(fit.jacobian, axis=1) + 1e-150
    scaled = fit.jacobian / lengths[:, None]
    root = LinearFit(np.hstack([scaled, 1e-7 * np.eye(len(scaled))]), []).inverse.T / lengths[:, None] * math.sqrt(unit)
    # What the data leave wholly open, such as k in log(x**k)/k, may go to the nearest round value.
    root /= np.where(
        np.linalg.norm(root, axis=1) * lengths > 1e6 * math.sqrt(unit), 2 * np.linalg.norm(root, axis=1), 1
    )[:, None]
    row = 0
    for at, node in enumerate(fit.nodes):
        open_numbers: list[tuple[Mix, float, float, _Prior]] = []
        if node.loose and not len(node.free):
            scale = space.natural(node.exponents)
            prior = _COEFFICIENTS if node.kind == PRODUCT else _POWERS
            open_numbers.append((NUMBER, node.number / scale, float(np.linalg.norm(root[row])) / scale, prior))
        row += node.loose
        spreads = node.free.T @ root[row : row + len(node.free)]
        row += len(node.free)
        columns = np.flatnonzero((np.abs(node.free) > 1e-9).any(axis=0)).tolist()
        for column in columns:
            open_numbers.append((((column, 1),), node.exponents[column], math.hypot(*spreads[column]), _EXPONENTS))
        for (a, b), sign in itertools.product(itertools.combinations(columns, 2), (1, -1) if ties else ()):
            if np.abs(node.free[:, a] + sign * node.free[:, b]).max() > 1e-9:
                value = node.exponents[a] + sign * node.exponents[b]
                open_numbers.append((((a, 1), (b, sign)), value, math.hypot(*spreads[a] + sign * spreads[b]), _TIES))
        for mix, value, deviation, prior in open_numbers:
            width = min(max(deviation, 1e-9), 3.0)
            odds = prior.chances / (prior.density * width * math.sqrt(math.tau))
            posterior = odds * np.exp(-0.5 * np.square((prior.values - value) / max(deviation, 1e-9)))
            posterior[[(at, mix, each) in refused for each in prior.values.tolist()] if refused else []] = 0
            if posterior[best := int(posterior.argmax())] > 0:
                probability = posterior[best] / (1 + posterior.sum())
                yield _Rounding(probability, at, mix, float(prior.values[best]), 2 * math.log1p(odds[best]) + 2)


def _rounded(space: Space, nodes: Skeleton, rounding: _Rounding) -> Skeleton:
    _, at, mix, value, _ = rounding
    node = nodes[at]
    if mix == NUMBER:
        return changed(nodes, at, number=value * space.natural(node.exponents), loose=False)
    columns, signs = np.array(mix).T
    if not np.abs(rates := node.free[:, columns] @ signs).max(initial=0) > 1e-9:  # it is settled already
        return nodes
    pivot = int(np.abs(rates).argmax())
    direction = node.free[pivot] / rates[pivot]
    free = np.delete(node.free - np.outer(rates, direction), pivot, axis=0)
    exponents = node.exponents + (value - node.exponents[columns] @ signs) * direction
    return changed(nodes, at, exponents=exponents, free=np.where(np.abs(free) < 1e-9, 0.0, free))


def spellings(space: Space, nodes: Skeleton, columns: Sequence[Expression]) -> Iterator[Expression]:
    """The formula with its brackets at their shortest, and the same with the outermost ones multiplied out."""

    def powers(exponents: Floats) -> list[tuple[Expression, float]]:
        """Columns that share an exponent which is not round share one power."""
        groups: dict[float, list[tuple[Expression, float]]] = {}
        for column, exponent in zip(columns, map(_tidy, exponents.tolist()), strict=True):
            if abs(exponent) > 1e-11:
                shared = 1.0 if 2 * exponent % 1 == 0 else abs(exponent)
                shared = next((each for each in groups if math.isclose(each, shared, rel_tol=1e-11)), shared)
                groups.setdefault(shared, []).append((column, exponent if shared == 1 else math.copysign(1, exponent)))
        return [(algebra.multiply(parts), shared) for shared, parts in groups.items()]

    def product(at: int, shift: Floats) -> Expression:
        node, inner = nodes[at], children(nodes, at)
        number = _tidy(node.number / space.natural(node.exponents))
        choices = []
        for shifts in itertools.islice(itertools.product(*map(ways, inner)), 64):
            parts = [(function(child, each), nodes[child].number) for child, each in zip(inner, shifts, strict=True)]
            undone = sum(each * nodes[child].number for child, each in zip(inner, shifts, strict=True))
            choices.append(algebra.multiply([(number, 1.0), *powers(node.exponents + shift - undone), *parts]))
        return min(choices, key=lambda choice: len(encode(choice)))

    def ways(at: int) -> list[Floats]:
        """What a bracket's terms may all be multiplied by: 1 + a/b is also (b + a)/b."""
        if nodes[at].kind != BRACKET:
            return [space.zero]
        terms = np.array([nodes[child].exponents for child in children(nodes, at)]) * space.positive
        return list(-np.unique(np.vstack([terms, terms.min(axis=0)]), axis=0))

    def function(at: int, shift: Floats) -> Expression:
        total = algebra.add((product(child, shift), 1.0) for child in children(nodes, at))
        return total if nodes[at].kind == BRACKET else algebra.call(nodes[at].kind, total)

    yield (whole := product(1, space.zero))
    for term, weight in algebra.summands(whole).terms:
        parts = algebra.factors(term)
        for place, (base, exponent) in enumerate(parts):
            if isinstance(base, Sum) and exponent == 1:
                rest = parts[:place] + parts[place + 1 :]
                pieces = [*base.terms, (1.0, base.offset)]
                yield algebra.add((algebra.multiply([*rest, (piece, 1.0)]), weight * each) for piece, each in pieces)


def _tidy(number: float) -> float:
    """Without the dust that sums of exponents and ratios of scales leave on a round number."""
    twelfths = round(12 * number) / 12 if abs(number) < 1e6 else number
    return twelfths if abs(number - twelfths) < 1e-11 * abs(number) else number
