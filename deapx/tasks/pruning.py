"""Cutting a program back to what the rows can support."""

import math
from collections.abc import Iterator

import numpy as np

from deapx.data.arrays import Rows
from deapx.engine.code import WORD, Op, constant, nodes
from deapx.engine.language import Language
from deapx.engine.subtrees import spans
from deapx.symbolic.constants import Template
from deapx.tasks.fitting import SingleError
from deapx.tasks.metrics import average, mse

NODE_PRICE = 1.5  # nats
EXACT = 1e-20  # of the target's variance: less is rounding
_MOST_ROWS = 2048  # on which cuts are compared
_MOST_CUTS = 200  # that are compared at a time
_MOST_KEPT = 0.92  # of the nodes, by one cut, so that there are a few dozen at most
_REFIT_STEPS, _MOST_REFITTED = 5, 100  # nodes


class Pruner:
    """Judges programs by description length: the nats that their fit saves over a constant, less a price a node."""

    def __init__(self, language: Language, rows: Rows, scaled: bool) -> None:
        self.error, self.rows = SingleError(language, rows, mse, scaled), len(rows.y)
        self.mean = average(rows.y, rows.weights)
        self.variance = average(np.square(rows.y - self.mean), rows.weights)
        self._unexplained: dict[bytes, float] = {}
        picks = np.linspace(0, self.rows - 1, _MOST_ROWS).astype(int).tolist()
        self.sample = self.error if self.rows <= _MOST_ROWS else SingleError(language, rows.take(picks), mse, scaled)

    def unexplained(self, program: bytes) -> float:
        """The share of the variance that is left, allowing a degree of freedom for each constant."""
        if program not in self._unexplained:
            self._unexplained[program] = self._share_left(program)
        return self._unexplained[program]

    def _share_left(self, program: bytes) -> float:
        spare = self.rows - 2 - sum(node.opcode == Op.CONSTANT for node in nodes(program))
        if spare < 1 or not self.variance:
            return math.inf
        return max(self.error.scores([program])[0][0] / self.variance * (self.rows - 1) / spare, EXACT)

    def gain(self, program: bytes) -> float:
        """What the fit alone saves."""
        return -self.rows / 2 * math.log(self.unexplained(program))

    def saving(self, program: bytes) -> float:
        """A constant saves 0."""
        if len(program) == WORD and nodes(program)[0].opcode == Op.CONSTANT:
            return 0.0
        return self.gain(program) - NODE_PRICE * (len(program) // WORD)

    def path(self, program: bytes) -> Iterator[bytes]:
        """The program, and ever shorter ones down to a constant. Each cut loses the least for each node it saves."""
        yield program
        used = dict.fromkeys(program[start:end] for start, end in spans(program) if end - start == WORD)
        while len(program) > WORD:
            cuts = self._cuts(program)
            cuts = [cut for cut in cuts if len(cut) <= _MOST_KEPT * len(program)]
            before, *after = np.log(np.clip(self.sample.table.squared_errors([program, *cuts]), 1e-300, 1e300))
            program = cuts[int(((after - before) / [len(program) - len(cut) for cut in cuts]).argmin())]
            if len(program) <= _MOST_REFITTED * WORD:
                [program] = self.sample.constant_fitter.fit(Template.of_constants([program]), _REFIT_STEPS).programs
            yield program
        yield min(used, key=self.unexplained)  # which the cuts may have lost on the way
        yield constant(self.mean)

    def _cuts(self, program: bytes) -> list[bytes]:
        """With a function's subtree replaced by one of its arguments, or by its median."""
        extents = spans(program)
        functions = [(start, end) for start, end in extents if end - start > WORD]
        functions = functions[:: 1 + 3 * len(functions) // _MOST_CUTS]
        with np.errstate(all="ignore"):
            medians = np.median(self.sample.table.outputs([program[start:end] for start, end in functions]), axis=1)
        cuts = []
        for (start, end), median in zip(functions, medians.tolist(), strict=True):
            parts, argument = [constant(median)], start + WORD
            while argument < end:
                parts.append(program[argument : extents[argument // WORD][1]])
                argument += len(parts[-1])
            cuts += [program[:start] + part + program[end:] for part in parts]
        return cuts
