"""Fitting and rounding the numbers in programs."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from deapx.engine import kernels
from deapx.engine.code import WORD, Op, constant, nodes
from deapx.engine.layout import NUDGE, SCALED_ERROR
from deapx.engine.subtrees import spans
from deapx.engine.table import Floats, Table
from deapx.symbolic.linear import LinearFit

_FIRST_DAMPING = 1e-4


@functools.lru_cache(maxsize=4096)
def free_constants(program: bytes) -> list[tuple[int, float]]:
    """The place in bytes and the value of each constant to fit. Whole and half exponents stay, as does the 1 of 1/x."""
    parts, fixed = nodes(program), set()
    for place, node in enumerate(parts):
        if node.opcode == Op.POW and (2 * parts[(second := spans(program)[place + 1][1] // WORD)].value) % 1 == 0:
            fixed.add(second)
        elif node.opcode == Op.TRUEDIV and parts[place + 1].value == 1:
            fixed.add(place + 1)
    return [(at * WORD, node.value) for at, node in enumerate(parts) if node.opcode == Op.CONSTANT and at not in fixed]


def with_constant(program: bytes, place: int, value: float) -> bytes:
    """The program with another number at one place."""
    return program[:place] + constant(value) + program[place + WORD :]


class Template:
    """Programs with open numbers. A slot is a program's position, a place in it, and which of `values` goes there."""

    def __init__(self, programs: Sequence[bytes], slots: list[tuple[int, int, int]], values: Sequence[float]) -> None:
        self.sources, self.slots, self.values = programs, slots, values
        self.owners = [owner for _, owner in sorted({(number, owner) for owner, _, number in slots})]

    @classmethod
    def of_constants(cls, programs: Sequence[bytes]) -> Self:
        """Each of their `free_constants` is open."""
        free = [(owner, *slot) for owner, program in enumerate(programs) for slot in free_constants(program)]
        slots = [(owner, place, number) for number, (owner, place, _) in enumerate(free)]
        return cls(programs, slots, [value for _, _, value in free])

    def programs(self, values: Sequence[float] | Floats) -> list[bytes]:
        programs = list(self.sources)
        for owner, place, number in self.slots:
            programs[owner] = with_constant(programs[owner], place, values[number])
        return programs

    def with_nudges(self, values: Sequence[float] | Floats, nudged: Sequence[float] | Floats) -> list[bytes]:
        """The programs, and then for each number its owner with that one nudged."""
        programs = self.programs(values)
        copies = [programs[owner] for owner in self.owners]
        for _, place, number in self.slots:
            copies[number] = with_constant(copies[number], place, nudged[number])
        return programs + copies

    def write_outputs(self, table: Table, values: list[float], nudged: list[float], outputs: Floats) -> None:
        """Those of `with_nudges`."""
        table.write_outputs(self.with_nudges(values, nudged), outputs)


class Fitted(NamedTuple):
    """`error` is a weighted sum of squares. An evaluation is one pass over the rows, derivatives included."""

    programs: list[bytes]
    values: list[float]
    error: float
    evaluations: int


class ConstantFitter:
    """Least squares on a table's target and weights. If it is scaled, each program has a coefficient of its own."""

    def __init__(self, table: Table) -> None:
        target, weights = table.data[-2:, : table.rows]
        self.table, self.root_weights = table, np.sqrt(weights)
        self.offset = LinearFit([self.root_weights] * (table.mode == SCALED_ERROR), (target * self.root_weights)[None])

    def fit(
        self,
        template: Template,
        steps: int = 500,
        *,
        start: Sequence[float] | None = None,
        beside: LinearFit | None = None,
        tolerance: float = 1e-12,
        target_error: float = math.inf,
        budget: int = 10_000,
    ) -> Fitted:
        """The nearest minimum, by Levenberg-Marquardt. The result is never worse than the start.

        Args:
            template: The programs, which are summed.
            steps: How many to try. One that halves the error is free.
            start: In place of the template's values.
            beside: A fit to other targets, or with further rows, which the programs join.
            tolerance: Stop when a step promises less than this share of the error.
            target_error: Stop when the error cannot be expected to get this low.
            budget: The most evaluations, whatever the steps gain.
        """
        base, marquardt = beside or self.offset, kernels.marquardt
        values = list(template.values if start is None else start)
        points = np.array([[0.0] * len(values), values, values, [value + NUDGE * (value or 1.0) for value in values]])
        owners, normal = np.array(template.owners, np.int64), np.zeros((len(values) + 1, len(values)))
        outputs = np.empty((len(template.sources) + len(values), self.table.width))
        state = np.array([math.inf, _FIRST_DAMPING, 2.0, min(steps, budget), 0])
        settings = owners, self.root_weights, base.basis, base.residuals, float(tolerance), float(target_error)
        for _ in range(budget):
            trial, nudged = points[marquardt.TRIAL :].tolist()
            template.write_outputs(self.table, trial, nudged, outputs)
            if not marquardt.step(outputs, *settings, points, normal, state):
                break
        best, error, evaluations = points[marquardt.BEST].tolist(), state[marquardt.ERROR], state[marquardt.STEPS_TAKEN]
        return Fitted(template.programs(best), best, float(error), int(evaluations))


def shortened(program: bytes, digits: int) -> bytes:
    """The program with its constants rounded to this many digits."""
    for place, value in free_constants(program):
        program = with_constant(program, place, float(f"{value:.{digits}g}"))
    return program


def fewest_digits(programs: Sequence[bytes], good: Callable[[tuple[bytes, ...]], bool]) -> tuple[bytes, ...]:
    """With all constants rounded to the same number of digits, so that equal ones stay equal."""
    attempts = (tuple(shortened(program, digits) for program in programs) for digits in range(3, 16))
    return next(filter(good, attempts), tuple(programs))
