"""Formulas whose leaves are products of powers, with real exponents that least squares can fit.

`m/sqrt(1 - v**2/c**2)` and `q*(1 + a*b/c)**3` are one skeleton, P × (1 + P)^p, so few skeletons cover many laws.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from deapx.engine import kernels
from deapx.engine.code import Op
from deapx.engine.layout import LANES
from deapx.engine.table import Floats

PRODUCT, BRACKET = Op.MUL, Op.ADD
STEPS = 14


class Node(NamedTuple):
    """A product, `number` × Π column^exponent × its children; or a function of its children's sum, to the `number`.

    `number` is fitted if `loose`, and the exponents along the rows of `free`. Positive columns are taken relative to
    their geometric means, so that a change of an exponent leaves a product's size alone.
    """

    kind: int
    parent: int
    number: float
    loose: bool
    exponents: Floats
    free: Floats


Skeleton = tuple[Node, ...]
"""Parents come first. Node 0 is the output, and node 1, its only child, the outermost product."""


class Fitted(NamedTuple):
    """`error` is a share of the target's variance. For `effects`, see the kernel. All rows are weighted."""

    nodes: Skeleton
    error: float
    effects: Floats
    jacobian: Floats
    residuals: Floats


class Space:
    """The products of some columns. With `dimensions`, a row for each column, only dimensionless ones are inner."""

    def __init__(self, X: Floats, dimensions: Floats | None, target_dimension: Floats | None) -> None:
        self.width, self.target_dimension = X.shape[1], target_dimension
        self.positive, self.dimensions = np.asarray(X.min(axis=0) > 0), dimensions
        self.centres = np.log(np.where(self.positive, X, np.abs(X).mean(axis=0))).mean(axis=0)
        self.free = np.eye(self.width)[self.positive]
        self.zero, self.fixed = np.zeros(self.width), np.zeros((0, self.width))
        if dimensions is not None and len(self.free):
            self.free = scipy.linalg.null_space(dimensions[self.positive].T).T @ self.free

    def natural(self, exponents: Floats) -> float:
        """The `number` of a product that has no coefficient in the user's units."""
        return math.exp(min(max(exponents @ self.centres, -650), 650))

    def freed(self, nodes: Skeleton) -> Skeleton:
        """With all exponents of fitted products open again."""
        return tuple(node._replace(free=self.free) if node.kind == PRODUCT and node.loose else node for node in nodes)

    def product(self, number: float, exponents: Floats, *factors: Skeleton) -> Skeleton:
        return attached((Node(PRODUCT, -1, number, True, exponents, self.free),), 0, *factors)

    def constant(self, number: float, *factors: Skeleton) -> Skeleton:
        return attached((Node(PRODUCT, -1, number, False, self.zero, self.fixed),), 0, *factors)

    def function(self, kind: int, *terms: Skeleton, power: float = 1.0, loose: bool = False) -> Skeleton:
        return attached((Node(kind, -1, power, loose, self.zero, self.fixed),), 0, *terms)


class Points:
    """Rows to fit skeletons to. `root_weights` are scaled so that a constant has an error of at least 1."""

    def __init__(self, space: Space, X: Floats, target: Floats, root_weights: Floats, spread: float = math.inf) -> None:
        self.space, self.count, self.width = space, len(X), -(-len(X) // LANES) * LANES
        rows = np.arange(self.width) % len(X)
        relative = X[rows].T / np.exp(space.centres)[:, None]
        self.signed = relative[~space.positive]
        self.logs = np.log(np.where(space.positive[:, None], relative, 1.0))
        self.target, weights = target[rows], np.where(np.arange(len(rows)) < len(X), root_weights[rows], 0.0)
        self.spread = min(_spread(self.target, weights), spread)
        self.root_weights = weights / self.spread

    def products(self, exponents: Floats) -> Floats:
        """A row of values for each row of exponents."""
        values: Floats = np.exp(exponents @ self.logs)
        for column, powers in zip(self.signed, exponents[:, ~self.space.positive].T, strict=True):
            for power in set(powers.tolist()) - {0.0}:
                values[powers == power] *= column**power
        return values

    def values(self, product: Skeleton) -> Floats:
        if len(product) == 1:
            return np.asarray(product[0].number * self.products(product[0].exponents[None])[0])
        fit = self.fit(self.space.function(BRACKET, changed(product, 0, loose=True)), 0)
        return np.where(fit.error < math.inf, fit.effects[1] / (self.root_weights + 1e-300), 0.0)

    def fit(self, nodes: Skeleton, steps: int = STEPS) -> Fitted:
        kernel, unknowns, start, rows = kernels.skeletons, [], [], 0
        for at, node in enumerate(nodes):
            unknowns += [(at, kernel.OWN_NUMBER)] * node.loose + [(at, rows + row) for row in range(len(node.free))]
            start += [node.number] * node.loose + [0.0] * len(node.free)
            rows += len(node.free)
        point, width = np.array(start), self.width
        effects, jacobian = np.empty((len(nodes), width)), np.zeros((len(point) + 1, width))
        effects[0] = self.root_weights
        error = kernel.fit(
            np.array([node[:2] for node in nodes], np.int64),
            np.array([node.number for node in nodes], np.float64),
            self.products(np.array([node.exponents for node in nodes])),
            np.array(unknowns, np.int64).reshape(-1, 2),
            np.concatenate([node.free for node in nodes]) @ self.logs,
            self.target,
            steps,
            1e-29,
            point,
            effects,
            jacobian,
        )
        if not math.isfinite(error + jacobian.sum()):
            return Fitted(nodes, math.inf, effects, jacobian[:-1], jacobian[-1])
        return Fitted(_moved(nodes, point), error, effects, jacobian[:-1], jacobian[-1])


def _spread(target: Floats, root_weights: Floats) -> float:
    mean = np.average(target, weights=np.square(root_weights / root_weights.max()))
    return float(scipy.linalg.norm(root_weights * (target - mean), check_finite=False))


def _moved(nodes: Skeleton, point: Floats) -> Skeleton:
    moved, at = [], 0
    for kind, parent, number, loose, exponents, free in nodes:
        first, end = at + loose, at + loose + len(free)
        shifted = exponents + point[first:end] @ free if len(free) else exponents
        moved.append(Node(kind, parent, float(point[at]) if loose else number, loose, shifted, free))
        at = end
    return tuple(moved)


def attached(nodes: Skeleton, parent: int, *parts: Skeleton) -> Skeleton:
    """With further children of one node."""
    for first, *rest in parts:
        nodes += (first._replace(parent=parent), *(node._replace(parent=node.parent + len(nodes)) for node in rest))
    return nodes


def changed(nodes: Skeleton, at: int, **fields: object) -> Skeleton:
    return (*nodes[:at], nodes[at]._replace(**fields), *nodes[at + 1 :])  # type: ignore[arg-type]


def scaled(product: Skeleton, factor: float) -> Skeleton:
    return changed(product, 0, number=product[0].number * factor)


def children(nodes: Skeleton, parent: int) -> list[int]:
    return [at for at, node in enumerate(nodes) if node.parent == parent]


def branch(nodes: Skeleton, top: int, without: Iterable[int] = ()) -> Skeleton:
    """A node and all below it, less some nodes and all below those."""
    places, kept = {top: 0}, [nodes[top]._replace(parent=-1)]
    for at, node in enumerate(nodes):
        if node.parent in places and at not in without:
            places[at] = len(kept)
            kept.append(node._replace(parent=places[node.parent]))
    return tuple(kept)


def size(nodes: Sequence[Node]) -> int:
    """Two for a fitted product, and one for any other product of columns, a function or a fitted power."""
    return sum(
        (2 if node.loose else bool(node.exponents.any()))
        if node.kind == PRODUCT
        else (node.kind != BRACKET) + node.loose
        for node in nodes
    )
