"""A program's open `c[i]`, and variable projection: those in which it is linear are solved for, and never searched."""

import math
from collections.abc import Mapping
from itertools import product

import numpy as np

from deapx.engine.code import MAX_INDEX, WORD, Node, Op, fold, nodes, symbol
from deapx.engine.table import Floats, Table
from deapx.symbolic.algebra import ADD, MUL
from deapx.symbolic.constants import Template
from deapx.symbolic.linear import LinearFit

Bounds = Mapping[int, tuple[float, float]]
SCALE, OFFSET = MAX_INDEX - 1, MAX_INDEX
"""The i of the two `c[i]` that linear scaling adds."""
_LEAST_NOVELTY = 1e-9  # a curve that rides on a huge offset is mostly rounding, which may fit by chance


def with_line(program: bytes, scale: bool, offset: bool) -> bytes:
    """scale × program + offset, or a part of that."""
    program = MUL + symbol(Op.PARAMETER, 0, SCALE) + program if scale else program
    return ADD + program + symbol(Op.PARAMETER, 0, OFFSET) if offset else program


class Parameters(Template):
    """A program whose `c[i]` are open. `indices` are the distinct i, in the order in which values are given."""

    def __init__(self, program: bytes, bounds: Bounds | None = None) -> None:
        places = {at: node.value for at, node in enumerate(nodes(program)) if node.opcode == Op.PARAMETER}
        self.program, self.indices = program, sorted(set(map(int, places.values())))
        slots = [(0, at * WORD, self.indices.index(int(index))) for at, index in places.items()]
        super().__init__([program], slots, [1.0] * len(self.indices))
        limits = [(bounds or {}).get(index, (-math.inf, math.inf)) for index in self.indices]
        self.low, self.high = np.reshape(limits, (-1, 2)).T
        self.linear = np.isin(self.indices, list(_linear_indices(program)))

    def batch(self, values: Floats) -> list[bytes]:
        """A program for each row of values."""
        _, places, numbers = np.array(self.slots, int).reshape(-1, 3).T
        words = np.tile(np.frombuffer(self.program, np.float64), (len(values), 1))
        words[:, places // WORD] = np.where(np.isnan(values), 0.0, values)[:, numbers]
        return list(words.view(f"V{len(self.program)}").ravel().tolist())

    def has_scale(self) -> bool:
        """Whether every summand has a linear constant as a factor, so that a further scale would add nothing."""
        linear = np.array(self.indices)[self.linear].tolist()

        def apply(opcode: int, *scaled: bool) -> bool:
            return all(scaled) if opcode in (Op.ADD, Op.SUB) else any(scaled)

        return fold(self.program, lambda node: node.opcode == Op.PARAMETER and node.value in linear, apply)


def _linear_indices(program: bytes) -> set[int]:
    """Constants in which the program is jointly linear. Of two that multiply each other, the outer one is taken."""
    clashes: set[tuple[int, ...]] = set()

    def leaf(node: Node) -> dict[int, int]:
        return {int(node.value): 0} if node.opcode == Op.PARAMETER else {}

    def apply(opcode: int, *depths: dict[int, int]) -> dict[int, int]:
        if opcode == Op.MUL:
            clashes.update(product(*depths))
        elif opcode not in (Op.ADD, Op.SUB, Op.NEG):
            clashes.update((index, index) for inner in depths[opcode == Op.TRUEDIV :] for index in inner)
        return {index: depth + 1 for inner in depths for index, depth in inner.items()}

    depths, linear = fold(program, leaf, apply), set[int]()
    for index in sorted(depths, key=depths.__getitem__):
        if not any((index, other) in clashes or (other, index) in clashes for other in (index, *linear)):
            linear.add(index)
    return linear


class Projection(Template):
    """To a `ConstantFitter` this is a template of the other constants, with the linear ones always at their best."""

    def __init__(self, parameters: Parameters, table: Table) -> None:
        self.parameters, self.table, self.searched = parameters, table, ~parameters.linear
        self.target, weights = table.data[-2:, : table.rows]
        self.root_weights = np.sqrt(weights)
        self.sources, self.slots, self.owners = parameters.sources, [], [0] * int(self.searched.sum())

    def solve(self, guesses: Floats) -> tuple[Floats, Floats]:
        """For each row of the searched constants: all the constants, within their bounds, and the weighted misses."""
        parameters, linear = self.parameters, self.parameters.linear
        count, low, high = int(linear.sum()), parameters.low[linear], parameters.high[linear]
        values = np.zeros((len(guesses), len(linear)))
        values[:, self.searched] = np.clip(guesses, parameters.low[self.searched], parameters.high[self.searched])
        # The program with all linear constants at 0, and then with each in turn at 1.
        points = np.repeat(values[:, None], count + 1, axis=1)
        points[:, 1:, linear] = np.eye(count)
        programs = parameters.batch(points.reshape(len(guesses) * (count + 1), len(linear)))
        outputs = self.table.outputs(programs).reshape(len(guesses), count + 1, -1)
        terms = (outputs[:, 1:] - outputs[:, :1]) * self.root_weights
        misses = (self.target - outputs[:, 0]) * self.root_weights
        finite, is_bounded = np.isfinite(outputs).all(axis=(1, 2)), np.isfinite([low, high]).any()
        misses[~finite], coefficients = np.inf, np.ones((len(guesses), count))
        for at in np.flatnonzero(finite & (count > 0)):
            if is_bounded:
                coefficients[at], misses[at] = _bounded_fit(terms[at], misses[at], low, high)
            else:
                fit = LinearFit(terms[at], [misses[at]])
                is_rounding = 0 < fit.novelty < _LEAST_NOVELTY and len(self.owners)
                coefficients[at], misses[at] = fit.coefficients[:, 0], np.inf if is_rounding else fit.residuals[0]
        values[:, linear] = coefficients
        return values, misses

    def write_outputs(self, table: Table, values: list[float], nudged: list[float], outputs: Floats) -> None:
        guesses = np.where(np.eye(len(values) + 1, len(values), -1), nudged, values)
        outputs[:, : table.rows] = self.target - self.solve(guesses)[1] / self.root_weights


def _bounded_fit(terms: Floats, target: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A coefficient that leaves its bounds is held there. That is not always the best, but is a good start."""
    coefficients, free = np.zeros(len(terms)), np.ones(len(terms), bool)
    while free.any():
        coefficients[free] = LinearFit(terms[free], [target - coefficients[~free] @ terms[~free]]).coefficients[:, 0]
        if not (outside := (coefficients < low) | (coefficients > high)).any():
            break
        coefficients, free = np.clip(coefficients, low, high), free & ~outside
    return coefficients, target - coefficients @ terms
