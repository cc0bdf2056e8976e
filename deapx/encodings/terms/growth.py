"""The skeletons that are one step from a fitted one. Linear screening picks each new part and its start."""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from deapx.encodings.terms.parts import Screen, Stock
from deapx.encodings.terms.skeleton import (
    BRACKET,
    PRODUCT,
    Fitted,
    Points,
    Skeleton,
    attached,
    branch,
    changed,
    children,
    scaled,
)
from deapx.engine.code import Op
from deapx.engine.table import Floats
from deapx.symbolic.linear import LinearFit

_PLUS, _MINUS, _PLUS_MANY = -1, -2, -3
_SLOPES = {_PLUS: 1.0, _MINUS: -1.0, _PLUS_MANY: 10.0}  # these steps give 1 + slope × u
_FUNCTIONS: dict[int, Callable[[Floats], Floats]] = {Op.EXP: np.exp, Op.LOG: np.log, Op.TANH: np.tanh}
# What is applied to a product, in order, and the powers that the result may have. None is a fitted power.
_FACTORS: dict[tuple[int, ...], tuple[float | None, ...]] = {
    (_PLUS,): (None, 1, -1),
    (_MINUS,): (None, 1, 2, -1),
    (Op.EXP,): (None,),
    (Op.TANH,): (None,),
    (Op.LOG,): (1, -1),
    (_PLUS, Op.LOG): (1,),
    (Op.EXP, _MINUS): (None, 1, -1),
    (Op.EXP, _PLUS): (1, -1),
    (Op.EXP, _PLUS_MANY): (-1,),
}


class Growth:
    """Ways to extend skeletons that are fitted to `points`."""

    def __init__(self, points: Points, stock: Stock, opcodes: frozenset[int]) -> None:
        self.space, self.points, self.stock = points.space, points, stock
        self.chains = [chain for chain in _FACTORS if set(chain) <= {*opcodes, *_SLOPES}]

    def starts(self) -> Iterator[Skeleton]:
        """The power law of the target's size, with and without the columns that change sign, if the units allow."""
        space, points, sizes = self.space, self.points, np.abs(self.points.target)
        weight, logs = sizes * points.root_weights, points.logs.copy()
        logs[~space.positive] = _log(points.signed)
        slopes = LinearFit(np.vstack([np.ones(len(sizes)), logs]) * weight, [_log(sizes) * weight]).coefficients[1:, 0]
        for exponents in np.unique([np.where(space.positive, 0, slopes.round().clip(0, 4)), space.zero], axis=0):
            if space.dimensions is not None and space.target_dimension is not None:
                lacking = space.target_dimension - exponents @ space.dimensions
                exponents[space.positive] = np.linalg.lstsq(space.dimensions[space.positive].T, lacking)[0]
                if not np.allclose(exponents @ space.dimensions, space.target_dimension):
                    continue
            nodes = space.function(BRACKET, space.product(1.0, exponents))
            yield self._rescaled(nodes, 1, points.target / points.products(exponents[None])[0], weight)

    def neighbours(self, fit: Fitted) -> Iterator[Skeleton]:
        nodes, space, basis = fit.nodes, self.space, LinearFit(fit.jacobian, []).basis
        for at, node in enumerate(nodes[1:], 1):
            if node.kind != PRODUCT:
                yield from (attached(nodes, at, term) for term in self._terms(fit, fit.effects[at], basis, node.kind))
                yield from self._factors(fit, node.parent, instead=at)
                if node.kind != Op.EXP and not node.loose:
                    yield changed(nodes, at, number=node.number * 0.999, loose=True)
            elif node.loose or children(nodes, at):
                yield from self._factors(fit, at)
                yield from self._ripples(fit, at, basis)
        if factors := [branch(nodes, at) for at in children(nodes, 1)]:  # P × F becomes P × (F + P)
            effect = self.points.values(branch(nodes[:2], 1)) * self.points.root_weights
            for term in self._terms(fit, effect, basis, BRACKET):
                yield attached(nodes[:2], 1, space.function(BRACKET, space.constant(1.0, *factors), term))

    def _terms(self, fit: Fitted, effect: Floats, basis: Floats, kind: int) -> Iterator[Skeleton]:
        """New terms for a sum. Most start small, since the other numbers have yet to make room for them."""
        space, stock, outer = self.space, self.stock, fit.nodes[1].exponents * self.space.positive
        for parts, count in ((stock.products, 2), (stock.gaps, 1)):
            yield from (scaled(term, 0.1 * slope) for term, slope in parts.best(effect, basis, fit.residuals, count))
        for ripple, slope in stock.ripples.best(effect, basis, fit.residuals):
            yield space.product(slope, space.zero, ripple)
        if kind != BRACKET:
            yield space.product(1e-3, space.zero)
        elif outer.any() and space.dimensions is None:
            yield space.product(1e-3, -outer)  # an offset of the whole formula

    def _factors(self, fit: Fitted, at: int, instead: int | None = None) -> Iterator[Skeleton]:
        """A product times a function of another. Between logarithms, exponents and powers are linear."""
        space, points, share, nodes = self.space, self.points, fit.effects[at], fit.nodes
        if at == 1:  # here logarithms need no approximation
            ratio = points.target * points.root_weights / (share + 1e-300)
            weight = np.abs(share * ratio)
            wanted, known = weight * _log(ratio), fit.jacobian * (weight / (share + 1e-300))
        else:
            ratio, weight = np.ones(len(share)), np.abs(share)
            wanted, known = fit.residuals * np.sign(share), fit.jacobian * np.sign(share)
        if instead is None:
            basis = LinearFit(known, []).basis
            found = self._functions(self._directions(weight, basis, wanted), weight, basis, wanted, None)
            gaps = [term for term, _ in self.stock.gaps.best(weight, basis, wanted)]
            found += self._functions(gaps, weight, basis, wanted, 3)
            for plain, power in self.stock.plain.best(weight, basis, wanted, 4 if at == 1 else 1, halves=True):
                factor = changed(plain, 0, number=power)
                found.append((factor, points.values(space.constant(1.0, factor))))
        else:
            old = points.values(space.constant(1.0, branch(nodes, instead)))
            ratio, wanted = ratio * old, wanted + weight * _log(old)
            basis = LinearFit(np.vstack([weight, nodes[at].free @ points.logs * weight]), []).basis
            below = branch(nodes, instead)
            inners = [branch(below, place) for place, node in enumerate(below) if node.kind == PRODUCT and node.loose][
                :2
            ]
            nodes, found = branch(nodes, 0, [instead]), self._functions(inners, weight, basis, wanted, 4)
        for factor, values in found:
            yield self._rescaled(attached(nodes, at, factor), at, ratio / values, weight)

    def _directions(self, weight: Floats, basis: Floats, wanted: Floats) -> list[Skeleton]:
        """The products, and their inverses, that a new factor is likeliest to be a function of."""
        stock, signed = self.stock, ~self.space.positive
        picks = [
            term[0].exponents
            for parts in (stock.products, stock.bends)
            for term, _ in parts.best(weight, basis, wanted, 3)
        ]
        picks += [0.0 - exponents for exponents in picks if not exponents[signed].any()]
        return [self.space.product(1.0, each) for each in {each.tobytes(): each for each in picks}.values()]

    def _functions(
        self, inners: list[Skeleton], weight: Floats, basis: Floats, wanted: Floats, most: int | None
    ) -> list[tuple[Skeleton, Floats]]:
        """For each kind of factor, the inner product and scale that give the best logarithm, and its values."""
        if not inners:
            return []
        values = np.array([self.points.values(inner) for inner in inners])
        typical, largest = np.median(np.abs(values), axis=1), np.abs(values).max(axis=1)
        natural = [self.space.natural(inner[0].exponents) / inner[0].number for inner in inners]
        scales = np.column_stack([natural, 0.3 / typical, 1 / typical, 3 / typical, 0.3 / largest, 0.9 / largest])
        scales[:, 1:] *= np.sign([[inner[0].number] for inner in inners])
        found = []
        for chain in self.chains:
            bare = chain == (Op.EXP,)
            numbers = (
                scales[:, 2:3] if bare else np.hstack([scales[:, :4], -scales[:, :4]]) if chain[0] == Op.EXP else scales
            )
            arguments = (numbers[:, :, None] * values[:, None]).reshape(-1, len(weight))
            results = functools.reduce(_apply, chain, arguments)
            slopes, novelty = Screen(arguments if bare else _log(results)).slopes(weight, basis, wanted)
            positive = results.min(axis=1) > 0
            for allowed in _FACTORS[chain]:
                powers = np.full(len(slopes), allowed) if allowed else slopes if bare else slopes.clip(-6, 6) * positive
                gains = np.fmax(powers * (2 * slopes - powers) * novelty, 0) * (~positive if allowed == 2 else 1)
                if gains[best := int(gains.argmax())] > 0:
                    power, inner = float(powers[best]), scaled(inners[best // numbers.shape[1]], numbers.flat[best])
                    if bare:
                        found.append(
                            (gains[best], self._chained(chain, scaled(inner, power)), np.exp(power * arguments[best]))
                        )
                    else:
                        factor = changed(self._chained(chain, inner), 0, number=power, loose=not allowed)
                        found.append((gains[best], factor, results[best] ** power))
        return [each[1:] for each in sorted(found, key=lambda each: -each[0])[:most]]

    def _chained(self, chain: tuple[int, ...], term: Skeleton) -> Skeleton:
        space = self.space
        for step in chain:
            if step in _SLOPES:
                term = scaled(term, _SLOPES[step])
                term = term if step == _MINUS else changed(term, 0, loose=True, free=space.free)
                factor = space.function(BRACKET, space.constant(1.0), term)
            else:
                factor = space.function(step, term)
            term = space.constant(1.0, factor)
        return factor

    def _rescaled(self, nodes: Skeleton, at: int, ratio: Floats, weight: Floats) -> Skeleton:
        """With one product times the power law that is closest to `ratio`."""
        node, usable = nodes[at], np.isfinite(ratio) & (ratio != 0)
        ratio, weight, free = (
            np.where(usable, ratio, 1.0),
            weight * usable,
            node.free if node.loose else self.space.free,
        )
        rows = np.vstack([np.ones(len(ratio)), free @ self.points.logs]) * weight
        shift, *slopes = LinearFit(rows, [_log(ratio) * weight]).coefficients[:, 0]
        number = node.number * math.copysign(np.exp(shift), np.sign(ratio) @ (weight * weight))
        return changed(
            nodes, at, number=number, exponents=node.exponents + np.array(slopes) @ free, loose=True, free=free
        )

    def _ripples(self, fit: Fitted, at: int, basis: Floats) -> Iterator[Skeleton]:
        """A product times a factor that changes sign, which logarithms would hide, or times one plus such a factor."""
        space, share, ripples, nodes = self.space, fit.effects[at], self.stock.ripples, fit.nodes
        for ripple, slope in ripples.best(share, basis[:0], share + fit.residuals, 3 if at == 1 else 1):
            yield attached(changed(nodes, at, number=nodes[at].number * slope, loose=True), at, ripple)
        for ripple, slope in ripples.best(share, basis, fit.residuals, 2 if at == 1 else 1):
            for power, number in ((1.0, slope), (-1.0, -0.9 * math.tanh(slope))):
                term = space.product(number, space.zero, ripple)
                yield attached(nodes, at, space.function(BRACKET, space.constant(1.0), term, power=power))
            if ripple[0].kind == Op.COS and abs(slope) > 0.3:  # 1 ± cos(2u) is a square
                halved = tuple(node._replace(number=node.number / 2) if node.parent == 0 else node for node in ripple)
                for power in (2.0, -2.0):
                    kind = Op.COS if slope * power > 0 else Op.SIN
                    yield attached(nodes, at, changed(halved, 0, kind=kind, number=power))


def reductions(nodes: Skeleton) -> Iterator[Skeleton]:
    """Without one factor, or one term of a sum. No function is left with a mere number."""
    for at in range(2, len(nodes)):
        smaller = branch(nodes, 0, [at])
        varies = [bool(node.loose or node.exponents.any()) and node.kind == PRODUCT for node in smaller]
        for place in range(len(smaller) - 1, 0, -1):
            varies[smaller[place].parent] |= varies[place]
        if all(varies[place] for place, node in enumerate(smaller) if node.kind != PRODUCT):
            yield smaller


def _apply(values: Floats, step: int) -> Floats:
    return 1 + _SLOPES[step] * values if step in _SLOPES else _FUNCTIONS[step](values)


def _log(values: Floats) -> Floats:
    return np.asarray(np.log(np.abs(values) + 1e-300))
