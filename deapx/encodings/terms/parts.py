"""Ready-made parts for skeletons, with their values on a few rows, so that one matrix product tries them all."""

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np

from deapx.encodings.terms.skeleton import BRACKET, Points, Skeleton, Space, changed
from deapx.engine.code import Op
from deapx.engine.table import Floats

PRODUCTS, WAVE_ARGUMENTS, LOG_ARGUMENTS = 800, 160, 40
FREQUENCY_STEP = 0.6  # radians for each standard deviation of the argument
_EXPONENT_COSTS = {1.0: 1.0, 2.0: 1.8, 0.5: 2.6, 3.0: 3.0, 4.0: 3.6}


class Screen:
    """Rows of values to match with a residual."""

    def __init__(self, values: Floats) -> None:
        self.values, self.squares = values, values * values
        self.least_novelty = 1000 * np.finfo(values.dtype).eps

    def slopes(self, weight: Floats, basis: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        """Each row's slope, times `weight` and beside the orthonormal `basis`; and its squared length outside that."""
        scale, kind = np.abs(weight).max(), self.values.dtype
        weight = np.where(np.abs(weight) > 1e-12 * scale, weight / scale, 0)  # subnormal numbers are slow
        products = self.values @ (np.vstack([basis, wanted - basis @ wanted @ basis]) * weight).T.astype(kind)
        lengths = self.squares @ (weight * weight).astype(kind)
        novelty = lengths - np.einsum("ij,ij->i", products[:, :-1], products[:, :-1])
        usable = novelty > self.least_novelty * lengths
        return np.where(usable, products[:, -1] / novelty, 0) / scale, np.where(usable, novelty, 0) * scale * scale


class Parts(Screen):
    """Each row has a function that builds its part."""

    def __init__(self, values: Floats, builders: list[Callable[[], Skeleton]]) -> None:
        super().__init__(values)
        self.builders = builders

    def best(
        self, weight: Floats, basis: Floats, wanted: Floats, count: int = 1, halves: bool = False
    ) -> list[tuple[Skeleton, float]]:
        """Those that explain most, with their slopes, which may have to be whole or `halves`."""
        slopes, novelty = self.slopes(weight, basis, wanted)
        best, slopes = slopes, np.round(2 * slopes).clip(-6, 6) / 2 if halves else slopes
        gains, found = np.fmax(slopes * (2 * best - slopes) * novelty, 0), list[tuple[Skeleton, float]]()
        while len(found) < count and gains.max(initial=0) > 0:
            found.append((self.builders[at := int(gains.argmax())](), float(slopes[at])))
            gains[at] = 0
        return found


class Stock:
    """The parts for some rows.

    Attributes:
        products: Of powers of columns.
        bends: The same, as their squared logarithms. Any function of a product bends along its logarithm.
        gaps: Simple products times the difference of two columns, or its square.
        plain: The logarithms of factors with no number to fit: 1 ± u, exp(u) and tanh(u), for a simple product u.
        ripples: Factors that change sign: waves, logarithms, differences and columns that do.
    """

    def __init__(self, points: Points, opcodes: frozenset[int]) -> None:
        self.points, self.space = points, (space := points.space)
        self.exponents = exponents = _simplest_exponents(space)
        builders: list[Callable[[], Skeleton]] = [functools.partial(space.product, 1.0, each) for each in exponents]
        self.products = Parts(points.products(exponents), builders)
        self.bends = Parts(np.square(exponents @ points.logs), builders)
        brackets = [
            space.function(BRACKET, space.constant(1.0), space.product(-space.natural(each), each), power=power)
            for each in exponents
            if each[each != 0].tolist() == [1, -1]
            for power in (1.0, 2.0)
        ]
        values = np.array([points.values(space.constant(1.0, each)) for each in brackets]).reshape(-1, points.width)
        count = 2 * PRODUCTS // max(len(brackets), 1)
        self.gaps = Parts(
            (values[:, None] * self.products.values[:count]).reshape(-1, points.width).astype(np.float32),
            [functools.partial(space.product, 1.0, each, gap) for gap in brackets for each in exponents[:count]],
        )
        self.plain = self._plain(opcodes)
        self.ripples = self._ripples(opcodes, brackets)

    def _plain(self, opcodes: frozenset[int]) -> Parts:
        space, exponents = self.space, self.exponents[1:WAVE_ARGUMENTS]
        u = np.exp(exponents @ space.centres)[:, None] * self.products.values[1:WAVE_ARGUMENTS]

        def build(kind: int, one: float, sign: float, each: Floats) -> Skeleton:
            term = changed(space.constant(sign * space.natural(each)), 0, exponents=each)
            return space.function(kind, *[space.constant(one)] * bool(one), term)

        forms = [(BRACKET, one, sign, np.log(one + sign * u)) for one, sign in ((1, 1), (1, -1), (-1, 1))]
        forms += [(Op.EXP, 0, 1, u), (Op.TANH, 0, 1, np.log(np.tanh(u)))]
        forms = [form for form in forms if form[0] in opcodes]
        builders = [functools.partial(build, *form[:3], each) for form in forms for each in exponents]
        logs = np.vstack([form[3] for form in forms])
        kept = np.flatnonzero(np.abs(logs).max(axis=1) < 100).tolist()
        return Parts(logs[kept], [builders[at] for at in kept])

    def _ripples(self, opcodes: frozenset[int], brackets: list[Skeleton]) -> Parts:
        space, points, exponents = self.space, self.points, self.exponents[1 : WAVE_ARGUMENTS + 1]
        simple = [space.product(space.natural(each), each) for each in exponents]
        columns = [at for at, each in enumerate(exponents) if each[each != 0].tolist() == [1]]
        signed = [
            changed(term, 0, loose=False, free=space.fixed)
            for term in simple
            if term[0].exponents[~space.positive].any()
        ]
        factors = [space.function(BRACKET, term, power=power) for term in signed for power in (1.0, 2.0)] + brackets
        if Op.LOG in opcodes:
            factors += [space.function(Op.LOG, term) for term in simple[:LOG_ARGUMENTS]]
        rows = [points.values(space.constant(1.0, factor))[None] for factor in factors]
        builders: list[Callable[[], Skeleton]] = [functools.partial(tuple, factor) for factor in factors]
        values = self.products.values[1 : len(simple) + 1] * np.array([term[0].number for term in simple])[:, None]
        for signs in [{at: 1} for at in range(len(simple))] + [
            {a: 1, b: -1} for a, b in itertools.combinations(columns, 2)
        ]:
            angle, terms = (
                sum(sign * values[at] for at, sign in signs.items()),
                [(simple[at], s) for at, s in signs.items()],
            )
            count = 48 if list(signs) in ([at] for at in columns) else 8
            scales = [*(FREQUENCY_STEP * np.arange(1, count + 1) / np.std(angle)), 0.5, 1.0, 2.0, math.pi, math.tau]
            phases = np.outer(scales, angle).astype(np.float32)
            for kind, wave in ((Op.SIN, np.sin), (Op.COS, np.cos)):
                if kind in opcodes:
                    rows.append(wave(phases))
                    builders += [functools.partial(self._wave, kind, scale, terms) for scale in scales]
        return Parts(np.vstack([np.empty((0, points.width)), *rows], dtype=np.float32), builders)

    def _wave(self, kind: int, scale: float, terms: list[tuple[Skeleton, int]]) -> Skeleton:
        return self.space.function(
            kind, *(changed(term, 0, number=sign * scale * term[0].number) for term, sign in terms)
        )


def _simplest_exponents(space: Space) -> Floats:
    """Those of the simplest products, which are dimensionless if there are units. The first product is 1."""
    exponents, costs = np.zeros((1, 0)), np.zeros(1)
    for positive in space.positive:
        powers = [0.0] + [sign * each for each in _EXPONENT_COSTS for sign in (1, -1) if positive or sign * each >= 1]
        costs = np.add.outer(costs, [_EXPONENT_COSTS.get(abs(power), 0.0) for power in powers]).ravel()
        kept = np.argsort(costs, kind="stable")[: PRODUCTS if space.dimensions is None else 80 * PRODUCTS]
        exponents = np.column_stack([exponents[kept // len(powers)], np.take(powers, kept % len(powers))])
        costs = costs[kept]
    if space.dimensions is not None:
        exponents = exponents[np.abs(exponents @ space.dimensions).sum(axis=1) < 1e-9]
    return exponents[:PRODUCTS]
