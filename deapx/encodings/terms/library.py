"""Ready-made factors, evaluated once and kept in batches, so that one matrix product tries a whole batch."""

import functools
import math
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from deapx.core.randomness import generator
from deapx.encodings.terms.loss import PenalisedLoss
from deapx.engine.code import Op, constant, symbol
from deapx.engine.table import Floats
from deapx.symbolic.algebra import ADD, DIV, MUL, POW, SUB, WORDS, decode, encode
from deapx.symbolic.intervals import bounds

BATCH_SIZE, BINS = 128, 1024
BATCHES = 12  # of each kind that is drawn at random
KINDS = {"columns": 2, "simple": 2, "risky": 1, "shaped": 4, "pairs": 1.5}
_PER_COLUMN = {"columns": 1, "simple": 8, "risky": 12, "shaped": 200, "pairs": 80}
ONE = constant(1.0)
SQUARE, SQRT, EXP, LOG, SIN, COS, TANH, ABS = (
    WORDS[opcode] for opcode in (Op.SQUARE, Op.SQRT, Op.EXP, Op.LOG, Op.SIN, Op.COS, Op.TANH, Op.ABS)
)


class CandidateBatch(NamedTuple):
    """A row of `values` is a program's outputs over its entry in `scales`."""

    programs: list[bytes]
    values: Floats
    squares: Floats
    scales: Floats
    prices: Floats


class Argument(NamedTuple):
    """A program to put inside a function, with what is needed to fit the function to its values."""

    program: bytes
    outputs: Floats
    spread: float
    least: float
    least_far: float


class Library:
    """The batches of one sample. Each depends on its number and the seed alone, and is filled on first use."""

    def __init__(self, loss: PenalisedLoss, seed: int) -> None:
        self.loss, self.sample, self.seed = loss, loss.sample, seed
        self.columns = [symbol(Op.COLUMN, 0, int(column)) for column in np.flatnonzero(self.sample.levels > 1)]
        self.graded = [symbol(Op.COLUMN, 0, int(column)) for column in np.flatnonzero(self.sample.levels > 2)]
        arities = enumerate((len(primitive.argument_types or ()) for primitive in self.sample.foreign), Op.FOREIGN)
        self.own = [(symbol(opcode, arity), arity) for opcode, arity in arities]
        self.argument = functools.lru_cache(maxsize=1024)(self._argument)
        self.batch = functools.lru_cache(maxsize=64)(self._batch)
        self._drawn: dict[str, Callable[[random.Random], list[bytes]]] = {"shaped": self._shaped, "pairs": self._pairs}

    def pick(self, thorough: bool = False) -> CandidateBatch:
        """A batch at random. Being `thorough` draws on four times as many."""
        kind = generator().choices(list(KINDS), list(KINDS.values()))[0] if self.columns else "columns"
        if not self.graded and kind != "pairs":  # any function of a column with two values is that column again
            kind = "columns"
        count = math.ceil(len(self.columns) * _PER_COLUMN[kind] / BATCH_SIZE)
        count = min(count, BATCHES) * (4 if thorough else 1) if kind in self._drawn else count or 1
        return self.batch(kind, generator().randrange(count), 1 if kind in self._drawn else count)

    def _batch(self, kind: str, number: int, count: int) -> CandidateBatch:
        if kind == "columns":
            return self.evaluated(self.columns[number::count])
        if kind in ("simple", "risky"):
            return self.evaluated(
                [form for u in self.graded[number::count] for form in self.simple(u, kind == "risky")]
            )
        rng, programs = random.Random(f"{self.seed} {kind} {number}"), list[bytes]()
        while len(programs) < BATCH_SIZE:
            programs += self._drawn[kind](rng)
        return self.evaluated(list(dict.fromkeys(programs)))

    def evaluated(self, programs: list[bytes]) -> CandidateBatch:
        """A batch of those programs that are allowed and vary."""
        prices = np.array([self.loss.price(program) for program in programs])
        values = self.sample.table.outputs(programs) if programs else np.empty((0, self.sample.rows))
        scales = np.sqrt(np.einsum("ij,ij->i", values, values))
        kept = np.flatnonzero(np.isfinite(scales + prices) & (scales > 0))
        values = values[kept] / scales[kept, None]
        return CandidateBatch([programs[place] for place in kept], values, values * values, scales[kept], prices[kept])

    def _argument(self, program: bytes) -> Argument:
        outputs = self.sample.table.outputs([program])[0]
        near, far = (
            (bounds(encode(decode(program)), box) or (-math.inf,))[0] for box in (self.sample.near, self.sample.far)
        )
        centred = outputs - outputs @ self.sample.weights
        return Argument(program, outputs, math.sqrt(centred * centred @ self.sample.weights) or 1.0, near, far)

    def simple(self, u: bytes, risky: bool = True) -> list[bytes]:
        """Functions of u that have no constant to fit. The `risky` ones may be undefined beyond the rows, or wave."""
        argument = self.argument(u)
        least = argument.least if risky else argument.least_far
        forms = [u, SQUARE + u, POW + u + constant(3.0)]
        if risky and argument.spread < 10:  # otherwise u is hardly an angle or a rate
            forms += [SIN + u, COS + u, EXP + u, EXP + WORDS[Op.NEG] + u]
        forms += [word + u for word, arity in self.own if arity == 1]
        if least >= 0:
            forms += [SQRT + u, POW + u + constant(1.5)]
        elif argument.least >= 0:
            forms.append(SQRT + ABS + u)
        if least > 0:
            forms += [LOG + u, DIV + ONE + u, DIV + ONE + SQUARE + u, DIV + ONE + SQRT + u]
        return forms

    def shaped(self, u: bytes, rng: random.Random) -> list[bytes]:
        """Bends, steps, bumps and waves in u, at a random place and width."""
        _, outputs, spread, near, least = self.argument(u)
        centre = float(outputs[rng.randrange(len(outputs))]) + spread * rng.uniform(-0.1, 0.1)
        width = spread * 2 ** rng.uniform(-1.5, 1.5)
        shifted, rate = SUB + u + constant(centre), constant(rng.choice((-1, 1)) / width)
        frequency = constant(rng.uniform(0.5, 7) / spread)
        forms = [
            SQUARE + shifted,
            ABS + shifted,
            TANH + MUL + rate + shifted,
            EXP + MUL + rate + shifted,
            DIV + ONE + ADD + SQUARE + shifted + constant(width * width),
            EXP + MUL + constant(-0.5 / width / width) + SQUARE + rng.choice((shifted, shifted, u)),
            rng.choice((SIN, COS)) + MUL + frequency + rng.choice((shifted, u)),
        ]
        forms += [word + MUL + rate + rng.choice((shifted, u)) for word, arity in self.own if arity == 1]
        if near >= 0 and least > -spread:
            raised = ADD + u + constant(width * rng.random() ** 2 - min(least, 0))
            forms += [
                rng.choice((LOG, DIV + ONE)) + raised,
                POW + ABS * (least < 0 == near) + u + constant(rng.uniform(-2 * (near > 0), 3)),
            ]
            forms.append(rng.choice((TANH + MUL + rate + u, DIV + u + raised)))
        else:
            forms.append(DIV + ONE + ADD + SQUARE + u + constant(width * width))
        return forms

    def suggested(self, u: bytes, weight: Floats, residual: Floats) -> list[bytes]:
        """The wave and the step in u that, times `weight`, best match the residual. Chance would seldom find them."""
        outputs = self.sample.table.outputs([u])[0]
        low, width = outputs.min(), np.ptp(outputs) / BINS
        if not 0 < width < math.inf:
            return []
        bins = ((outputs - low) / width).astype(int)
        matches, masses = np.bincount(bins, weight * residual), np.bincount(bins, weight * weight)
        # Padding puts the frequencies close together. A period needs at least three distinct values.
        spectrum = np.fft.rfft(matches - masses * matches.sum() / masses.sum(), 8 * BINS)
        peak = 4 + int(np.abs(spectrum[4 : 5 + 8 * np.count_nonzero(masses) // 3]).argmax())
        frequency = math.tau * peak / (8 * BINS * width)
        angle = MUL + constant(frequency) + u
        phase = math.remainder(np.angle(spectrum[peak]) - frequency * (low + width / 2), math.pi)
        below, mass = np.cumsum(matches)[:-1], np.cumsum(masses)[:-1] / masses.sum()
        gains = np.nan_to_num(np.square(below - mass * matches.sum()) / (mass * (1 - mass)), posinf=0)
        edge = (np.flatnonzero(gains == gains.max()).mean() + 1) / BINS
        steepness = constant(8 / (BINS * width * min(edge, 1 - edge)))
        step = TANH + MUL + steepness + SUB + u + constant(low + edge * BINS * width)
        return [SIN + angle, COS + angle, COS + ADD + angle + constant(phase), step]

    def joined(self, a: bytes, b: bytes, rng: random.Random) -> bytes:
        """Two columns as one argument. A column that was centred has lost its origin, so a product guesses one."""
        first, second = self.argument(a), self.argument(b)
        if rng.random() < 0.2:
            return ADD + a + MUL + constant(rng.gauss(0, 1) * first.spread / second.spread) + b
        origins = [
            rng.choice((each.outputs.min(), rng.choice(each.outputs))) + each.spread * rng.gauss(0, 0.5)
            for each in (first, second)
        ]
        return MUL + SUB + a + constant(origins[0]) + SUB + b + constant(origins[1])

    def _shaped(self, rng: random.Random) -> list[bytes]:
        return self.shaped(rng.choice(self.graded), rng)

    def _pairs(self, rng: random.Random) -> list[bytes]:
        a, b = rng.choice(self.columns), rng.choice(self.columns)
        if a not in self.graded and b not in self.graded:
            return [MUL + a + b, SQUARE + SUB + a + b]
        joined = [MUL + a + b, MUL + a + b, ADD + a + b, SUB + a + b]
        joined += [word + a + b for word, arity in self.own if arity == 2]
        if self.argument(b).least > 0:
            joined += [DIV + a + b] * 2
        u = rng.choice(joined)
        return [u, *rng.sample(self.simple(u), 3), *rng.sample(self.shaped(u, rng), 4)]
