"""The estimators' problem for `deapx.run`."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from deapx.core.errors import DataError, OptionError, check_choice
from deapx.data.arrays import Rows
from deapx.engine.code import WORD, Op, has_parameters
from deapx.engine.language import Language
from deapx.engine.primitives import BY_NAME
from deapx.engine.scorer import Objective, Values
from deapx.engine.table import Floats
from deapx.estimators import algebra
from deapx.estimators.constants import rounded_alike
from deapx.estimators.encoding import GuidedSums
from deapx.estimators.finishing import regression_formula
from deapx.estimators.front import Front
from deapx.estimators.library import Library
from deapx.estimators.logistic import class_formulas
from deapx.estimators.model import SymbolicModel
from deapx.estimators.moves import Moves
from deapx.estimators.objective import PricedError, Terms
from deapx.estimators.sample import MAX_ROWS, Sample
from deapx.estimators.uncertainty import Constant, fitted_constants
from deapx.tasks.fitting import SingleError
from deapx.tasks.metrics import r_squared, rmse
from deapx.tasks.problem import DEFAULT, DataProblem, Model

PRIMITIVES = ("add", "sub", "mul", "div", "square", "sqrt", "pow", "exp", "log", "sin", "cos", "tanh", "abs")
LONGEST_PROGRAM = 150  # the algebra recurses
MAX_FINAL_ROWS = 50_000
FRONT_POINTS = 8
DEVIANCE_GIVEN_UP = 12.0  # for a shorter classifier: about what two rows cost that it gets clearly wrong


class FormulaSearch(DataProblem):
    """Find a model like `blank`, which has the columns and classes but no formula. Classes are numbered in `y`.

    With `literal`, a model keeps the numbers inside its terms: a user's grammar has fixed some and tied others.
    """

    literal = False

    def __init__(
        self,
        blank: SymbolicModel,
        rows: tuple[Floats, Floats, Floats],
        primitives: Sequence[str] | None,
        any_function: bool,
        max_size: int | None,
        parsimony: float,
        seed: int,
    ) -> None:
        X, y, weights = rows
        primitives = PRIMITIVES if primitives is None else primitives
        opcodes = _opcodes(primitives) | (frozenset(Op) if any_function else frozenset())
        super().__init__(X, y, None, primitives, DEFAULT, weights, blank.columns.names, None, blank.target)
        for name, span in zip(self.names, np.ptp(X, axis=0).tolist(), strict=True):
            if span and not 1e-100 < span < 1e100:
                raise DataError(f"Column {name!r} spans {span:.3g}, and the limits are 1e-100 and 1e100. Rescale it.")
        self.blank, self.seed, self._weights, self._targets = blank, seed, weights, y[None]
        self.metric = "accuracy" if blank.classes else "r2"
        if blank.classes:
            # Rare classes count for more than their share of the rows, or no term would be spent on them.
            self._targets = np.arange(len(blank.classes))[:, None] == y
            self._targets = self._targets / np.sqrt(self._targets @ weights / weights.sum())[:, None]
        self.sample = Sample(X, self._targets, weights, seed)
        max_size = max_size or min(40 + 40 * max(1, len(self._targets) - 1), 400)
        self.error = PricedError(self.sample, opcodes, max_size, parsimony)
        self.error.cost(())
        self._finished: dict[tuple[Terms, bool], SymbolicModel] = {}

    @cached_property
    def parameter_error(self) -> SingleError:
        """What a grammar's `c[i]` are fitted by."""
        sample = self.sample
        return SingleError(self.language(None), Rows(sample.X, sample.targets[-1], sample.weights), rmse, scaled=True)

    def guided_encoding(self) -> GuidedSums:
        return GuidedSums(Moves(self.error, Library(self.error, self.seed)), self.language(None))

    def objective(self, language: Language, many_outputs: bool) -> Objective:
        return _Cost(self)

    def model(self, language: Language, objective: Any, program: Any) -> "FoundModel":
        return FoundModel(self, objective.terms(program) or (), program)

    def score(self, rows: Rows, predictions: Any) -> float:
        if self.blank.classes:
            return float(np.average(predictions == rows.y, weights=rows.weights))
        return r_squared(rows.y, predictions, rows.weights)

    def finished(self, terms: Terms, final: bool) -> SymbolicModel:
        """The model for some terms. Only the `final` one is polished, and fitted to more rows than the search saw."""
        if (terms, final) not in self._finished:
            self._finished[terms, final] = self._finish(terms, final)
        return self._finished[terms, final]

    def _finish(self, terms: Terms, final: bool) -> SymbolicModel:
        sample = self.sample
        if final and len(self._weights) > MAX_ROWS:
            wider = Sample(self.train.X, self._targets, self._weights, self.seed, MAX_FINAL_ROWS)
            sample = wider if np.isfinite(wider.table.outputs(terms)).all() else sample
        if self.blank.classes:
            terms = rounded_alike(self.error, terms, 0.5)
            model = self.blank.with_formulas(*class_formulas(sample, terms if self.literal else algebra.split(terms)))
        else:
            terms = rounded_alike(self.error, terms, 0.1) if self.literal else terms
            model = self.blank.with_formulas([], [regression_formula(self.error, sample, terms, final, self.literal)])
        model.train = self.score(self.train, model.decide(self.train.X))
        return model

    def outcome(self, best: Terms) -> tuple[SymbolicModel, Front]:
        """The model to predict with, and a spread of other sizes, each more accurate than all that are shorter."""
        records = self.error.best_by_size()
        wanted = np.geomspace(5, max(records[-1][0], 5), FRONT_POINTS)
        picks = [(), *([terms for size, terms in records if size <= most + 0.5][-1] for most in wanted)]
        if self.blank.classes:  # least squares goes on sharpening the steps between classes that are already apart
            enough = self._deviance(best) + DEVIANCE_GIVEN_UP * self.error.parsimony
            short = [terms for terms in picks if self._deviance(terms) <= enough]
            picks.append(best)
            best = min([best, *short], key=lambda terms: self.finished(terms, False).size)
        chosen, front = self.finished(best, True), Front()
        others = [model for terms in picks if (model := self.finished(terms, False)).size != chosen.size]
        for model in sorted([chosen, *others], key=lambda each: (each.size, -each.train)):
            if model is chosen or model.train > max((each.train for each in front), default=-math.inf) + 1e-6:
                front.append(model)
        return chosen, front

    def _deviance(self, terms: Terms) -> float:
        sample, model = self.sample, self.finished(terms, False)
        own = model.probabilities(sample.X)[np.arange(sample.rows), sample.targets.argmax(axis=0)]
        return float(-2 * sample.counts.sum() * (sample.weights @ np.log(own)))


class FoundModel(Model):
    """What a run and its plugins see. It is finished when it is first looked at."""

    def __init__(self, search: FormulaSearch, terms: Terms, program: bytes | Terms) -> None:
        self.program = program
        self.problem = self.search = search
        fit = search.error.readout(terms) if search.literal else None
        waived = sum(term.price for term in fit.terms) if fit else 0.0  # a user's own law need not pay for its length
        self.terms = terms if search.error.cost(terms) - waived < search.error.cost(()) else ()
        self.predictor = lambda X: self.symbolic.decide(X)

    @property
    def symbolic(self) -> SymbolicModel:
        return self.search.finished(self.terms, final=True)

    @property
    def constants(self) -> dict[str, Constant]:
        """A regression's `c[i]`."""
        if self.search.blank.classes or not (
            self.terms and isinstance(self.program, bytes) and has_parameters(self.program)
        ):
            return {}
        return fitted_constants(self.search.parameter_error, self.program, self.search.sample.counts.sum())

    @property
    def formula(self) -> str:  # type: ignore[override]
        return self.symbolic.formula


class _Cost(Objective):
    """Takes the programs of any encoding: each is one term, once its `c[i]` are fitted and it is in normal form."""

    def __init__(self, search: FormulaSearch) -> None:
        self.search, self.error = search, search.error

    def scores(self, programs: Sequence[Any]) -> list[Values]:
        return [self.worst if (terms := self.terms(each)) is None else (self.error.cost(terms),) for each in programs]

    def terms(self, program: bytes | Terms) -> Terms | None:
        programs = [program] if isinstance(program, bytes) else program
        if any(len(each) > WORD * LONGEST_PROGRAM for each in programs):
            return None
        if isinstance(program, bytes) and has_parameters(program):
            programs = [self.search.parameter_error.fitted(program)]
        return tuple(dict.fromkeys(filter(None, map(_bare, programs))))


@lru_cache(maxsize=4096)
def _bare(program: bytes) -> bytes:
    """Without the offset and the scale, which the read-out supplies. Nothing is left of a constant."""
    terms = algebra.summands(algebra.decode(program)).terms
    return algebra.encode(algebra.add((term, weight / terms[0][1]) for term, weight in terms)) if terms else b""


def _opcodes(primitives: Sequence[str]) -> frozenset[int]:
    """All that the normal forms of these primitives use. Sums and products are always allowed."""
    if isinstance(primitives, str) or not all(isinstance(name, str) for name in primitives):
        raise OptionError(
            f'primitives must be a list of built-in names, such as ["add", "mul", "sin"], not {primitives!r}. '
            "A function of your own cannot be exported or saved: use it with deapx.Regression and deapx.run."
        )
    opcodes: set[int] = {Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.SQUARE}
    for builtin in (BY_NAME[check_choice("primitive", name, BY_NAME)] for name in primitives):
        example = algebra.call(builtin.opcode, *map(algebra.Column, range(builtin.arity)))
        opcodes.update(node.opcode for node in algebra.nodes(algebra.encode(example)))
    return frozenset(opcodes | ({Op.SQRT} if Op.POW in opcodes else set()))
