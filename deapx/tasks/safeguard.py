"""From the best program of a regression to a model that can be trusted on other rows.

All of it comes after the search, whose fitness stays the plain training error.
"""

import math
from typing import NamedTuple

from deapx.core.messages import counted
from deapx.data.arrays import Rows
from deapx.engine.code import WORD, constant
from deapx.engine.language import Language
from deapx.models.formulas import Formulas
from deapx.symbolic.constants import free_constants, with_constant
from deapx.symbolic.intervals import bounds
from deapx.tasks.bounding import surroundings, with_output_bounded, with_trends_held
from deapx.tasks.fitting import SingleError
from deapx.tasks.metrics import Metric, measure
from deapx.tasks.pruning import Pruner
from deapx.tasks.scaling import abbreviated, as_searched, spelt_out

# Errors are in standard deviations of the target.
EXACT_ERROR, LAW_ERROR, LAW_SIZE = 1e-8, 0.05, 15
MARGIN_TIMES_ERROR, WIDEST_MARGIN = 0.03, 1.25
HARMLESS_SIZE, ABOUT_AS_WELL = 5, 1.25
CHANCE_A_NODE, CHANCE_A_ROW = 0.85, 1.1  # nats; fits that lost to a constant were seen to gain up to 0.7 and 0.95
_ROUNDING = 5e-7  # the share by which dropping digits may change the error


class Choice(NamedTuple):
    """A whole model, on the columns as the search saw them, with its error and what a user should be told."""

    program: bytes
    error: float
    is_law: bool
    notes: list[str]


class Safeguard:
    def __init__(self, language: Language, train: Rows, validation: Rows | None, metric: Metric, scaled: bool) -> None:
        self.language, self.train, self.validation, self.metric = language, train, validation, metric
        self.pruner = Pruner(language, as_searched(language, train), scaled)

    def chosen(self, program: bytes, fitted: bytes) -> Choice:
        """The program, or what is left of it after pruning. `fitted` is the model that the search scored."""
        program, pruner = abbreviated(self.language, program), self.pruner
        best, reason = program, ""
        if self.validation is not None:
            best = min(reversed(list(pruner.path(program))), key=self._validation_error)
            reason = "that fits the validation rows best"
        elif self._may_be_chance(program):
            short = max(pruner.path(program), key=pruner.saving)
            before, after = pruner.error.scores([program, short])
            best = short if after > before else program  # one that a short program beats has not fitted noise
            reason = f"{counted(pruner.rows, 'training row')} support no more"
        elif self._error(program) <= LAW_ERROR:
            short = max(pruner.path(program), key=pruner.saving)
            if self._is_law(short) and self._error(short) <= ABOUT_AS_WELL * self._error(program):
                best, reason = short, "that fits about as well"
        if best == program:
            return Choice(fitted, self._error(best), self._is_law(best), [])
        had, keeps = counted(len(program) // WORD, "node"), f"{len(best) // WORD:,}"
        note = f"The best program had {had}. The model keeps {keeps}: {reason}."
        return Choice(pruner.error.fitted(best), self._error(best), self._is_law(best), [note])

    def guarded(self, choice: Choice) -> Formulas:
        """Simplified and rounded. Unless it is a law, it is bounded, the more tightly the worse it fits."""
        language, train = self.language, self.train
        program = self._rounded(self._simplified(spelt_out(language, choice.program)))
        if any(value == 0 for _, value in free_constants(program)):
            program = self._rounded(self._simplified(program))
        if choice.error > EXACT_ERROR and 0 < train.y.std() < math.inf and Formulas([program]).used(language.columns):
            program = with_trends_held(program, language, train)
            if not choice.is_law:
                margin = min(MARGIN_TIMES_ERROR / choice.error, WIDEST_MARGIN)
                program = with_output_bounded(program, language, train, margin)
        return Formulas([program], final=True)

    def _may_be_chance(self, program: bytes) -> bool:
        """Whether it is too long for its fit."""
        size, pruner = len(program) // WORD, self.pruner
        return size > HARMLESS_SIZE and pruner.gain(program) < min(CHANCE_A_NODE * size, CHANCE_A_ROW * pruner.rows)

    def _error(self, program: bytes) -> float:
        return math.sqrt(self.pruner.unexplained(program))

    def _validation_error(self, program: bytes) -> float:
        assert self.validation is not None
        predictions = self.language.outputs(self.pruner.error.fitted(program), self.validation.X)
        return measure(self.metric, self.validation, predictions)

    def _is_law(self, program: bytes) -> bool:
        """Exact, or else short, close, and without a pole anywhere near the rows."""
        if (error := self._error(program)) <= EXACT_ERROR:
            return True
        size = max(len(program) // WORD, 3)
        if size > LAW_SIZE or error * size > LAW_ERROR * LAW_SIZE:  # the shorter, the rougher it may be
            return False
        return bounds(spelt_out(self.language, program), list(map(surroundings, self.train.X.T))) is not None

    def _simplified(self, program: bytes) -> bytes:
        return Formulas([program], foreign=self.language.foreign).simplified([self.train.X]).outputs[0]

    def _rounded(self, program: bytes) -> bytes:
        """Each constant with as few digits as leave the error as it is, down to none."""
        objective = SingleError(self.language, self.train, self.metric, scaled=False)
        (error,), (scale,) = objective.scores([program, constant(self.pruner.mean)])
        tolerance = _ROUNDING * abs(error) + 1e-14 * abs(scale)
        for place, value in free_constants(program):
            for digits in range(16):
                shorter = with_constant(program, place, float(f"{value:.{digits}g}") if digits else 0.0)
                if shorter == program or abs(objective.scores([shorter])[0][0] - error) <= tolerance:
                    program = shorter
                    break
        return program
