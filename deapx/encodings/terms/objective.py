"""The penalised loss as the objective of any encoding, and the way from its programs to a model's formulas."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from deapx.core.errors import DataError, OptionError
from deapx.data.arrays import Rows
from deapx.encodings.terms.logistic import class_formulas
from deapx.encodings.terms.loss import PenalisedLoss, Programs
from deapx.encodings.terms.numerics import numerics
from deapx.encodings.terms.refit import regression_formula
from deapx.encodings.terms.sample import MAX_ROWS, Sample, default_weights
from deapx.engine.code import Op, has_parameters, nodes
from deapx.engine.language import Language
from deapx.engine.primitives import BY_OPCODE
from deapx.engine.scorer import Objective, Values
from deapx.models.formulas import Formulas
from deapx.models.schema import MAX_CLASSES, Schema
from deapx.symbolic import algebra
from deapx.symbolic.constants import fewest_digits
from deapx.symbolic.parameters import ParameterFitter
from deapx.symbolic.units import Units

MAX_FINAL_ROWS = 50_000
FRONT_POINTS = 8


class _Draft(tuple[bytes, ...]):
    """Terms for the front. They are fitted only to the rows that the search saw, and their constants stay."""


class TermsObjective(Objective):
    """Each program is one term, once its `c[i]` are fitted and it is in normal form. Classes are numbered in `rows.y`.

    With `literal`, a model keeps the numbers inside its terms: a user's grammar has fixed some and tied others.
    """

    def __init__(
        self,
        rows: Rows,
        schema: Schema,
        language: Language,
        max_size: int | None,
        parsimony: float,
        seed: int,
        units: Units | None,
        any_function: bool,
        literal: bool,
    ) -> None:
        self._settings = rows, schema, language, max_size, parsimony, seed, units, any_function, literal
        self.X, self.foreign, self.seed, self.literal = rows.X, language.foreign, seed, literal
        self.weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        self.targets, classes = rows.y[None], len(schema.classes)
        for name, span in zip(schema.names, np.ptp(rows.X, axis=0).tolist(), strict=True):
            if span and not 1e-100 < span < 1e100:
                raise DataError(f"Column {name!r} spans {span:.3g}, and the limits are 1e-100 and 1e100. Rescale it.")
        if classes > MAX_CLASSES:
            raise DataError(f"y has {classes:,} classes, and a classifier takes 2 to {MAX_CLASSES}.")
        with numerics():
            if classes:
                # Rare classes count for more than their share of the rows, or no term would be spent on them.
                members = np.arange(classes)[:, None] == rows.y
                self.targets = members / np.sqrt(members @ self.weights / self.weights.sum())[:, None]
            elif not np.ptp(self.weights):
                self.weights = self.weights * default_weights(rows.X, rows.y)
            self.sample = self._sample(MAX_ROWS)
            self.cases = self.sample.rows
            opcodes = frozenset(Op) if any_function else _opcodes(language)
            self.loss = PenalisedLoss(self.sample, opcodes, max_size, parsimony, units)
        self.fitted = lru_cache(maxsize=64, typed=True)(self._fitted)  # type: ignore[method-assign]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._settings

    def _sample(self, most: int) -> Sample:
        return Sample(self.X, self.targets, self.weights, self.foreign, self.seed, most)

    @cached_property
    def _parameters(self) -> ParameterFitter:
        sample = self.sample
        return ParameterFitter(Rows(sample.X, sample.targets[-1], sample.weights), True, self.foreign)

    @numerics()
    def scores(self, programs: Sequence[Any]) -> list[Values]:
        return [(self.loss.cost(self.terms(program)),) for program in programs]

    @numerics()
    def case_errors(self, programs: Sequence[Any]) -> Any:
        """On the rows of the sample."""
        fits = [self.loss.fit(self.terms(program)) for program in programs]
        misses = [np.full(self.cases, np.inf) if fit is None else np.linalg.norm(fit.residuals, axis=0) for fit in fits]
        return np.array(misses)

    def on_cases(self, picks: list[int]) -> Objective:
        raise OptionError("The encoding terms draws its own sample of the rows. Use lexicase without `sample`.")

    def terms(self, program: bytes | Programs) -> Programs:
        if isinstance(program, bytes):
            program = (self._parameters.fitted(program) if has_parameters(program) else program,)
        return tuple(dict.fromkeys(filter(None, map(_bare, program))))

    @numerics()
    def shortlist(self, programs: Sequence[Any]) -> list[Any]:
        """A spread of sizes, among these and what is left of the best as it loses one term after another."""
        found = [(), *map(self.terms, programs)]
        terms = min(found, key=self.loss.cost)
        while terms and (fit := self.loss.fit(terms)) is not None:
            least = np.argsort(fit.worth()[1:], kind="stable")[: 1 + len(terms) // 25]
            found.append(terms := tuple(term for place, term in enumerate(terms) if place not in least))
        records = self.loss.best_by_size((terms, self.loss.cost(terms)) for terms in found)
        wanted = np.geomspace(5, max([5, *records]), FRONT_POINTS if len(self.targets) < 20 else 3)
        sizes = {max((size for size in records if size <= most + 0.5), default=1) for most in wanted}
        return [_Draft(records.get(size, ())) for size in sorted({1, *sizes})]

    @numerics()
    def _fitted(self, program: bytes | Programs) -> Formulas:
        loss, sample, final, terms = self.loss, self.sample, not isinstance(program, _Draft), self.terms(program)
        fit = loss.fit(terms) if self.literal else None
        waived = sum(term.price for term in fit.terms) if fit else 0.0  # a user's own law need not pay for its length
        # In pure noise, some column always helps a little.
        luck = loss.parsimony * (2 + 2 * math.log(sample.columns)) * (len(self.targets) == 1 and not self.literal)
        if final and not loss.cost(terms) - waived + luck < loss.cost(()):
            terms = ()
        terms = terms if self.literal else self._without_idle_powers(terms)
        if final and len(self.weights) > MAX_ROWS:
            wider = self._sample(MAX_FINAL_ROWS)
            sample = wider if np.isfinite(wider.table.outputs(terms)).all() else sample
        if len(self.targets) > 1:
            terms = self._rounded(terms, 0.5)
            return class_formulas(sample, terms if self.literal else algebra.split(terms))
        terms = self._rounded(terms, 0.1) if self.literal else terms
        return Formulas([regression_formula(loss, sample, terms, final, self.literal)], final=True)

    def _without_idle_powers(self, terms: Programs) -> Programs:
        """A positive power of a column of zeros and ones is that column."""
        indicators = set(map(algebra.column, np.flatnonzero(((self.X == 0) | (self.X == 1)).all(axis=0)).tolist()))

        def apply(opcode: int, *arguments: algebra.Expression) -> algebra.Expression:
            first, last = arguments[0], arguments[-1]
            is_power = opcode in (Op.SQUARE, Op.SQRT) or (opcode == Op.POW and isinstance(last, float) and last > 0)
            return first if is_power and first in indicators else algebra.call(opcode, *arguments)

        return tuple(algebra.encode(algebra.decode(term, apply)) for term in terms) if indicators else terms

    def _rounded(self, terms: Programs, allowance: float) -> Programs:
        limit = self.loss.cost(terms) + allowance
        return fewest_digits(terms, lambda short: self.loss.cost(short) <= limit < math.inf)


@lru_cache(maxsize=4096)
def _bare(program: bytes) -> bytes:
    """Without the offset and the scale, which the linear fit supplies. Nothing is left of a constant."""
    terms = algebra.summands(algebra.decode(program, algebra.unprotected)).terms
    return algebra.encode(algebra.add((term, weight / terms[0][1]) for term, weight in terms)) if terms else b""


def _opcodes(language: Language) -> frozenset[int]:
    """All that the normal forms of the language's primitives use. Sums and products are always allowed."""
    opcodes: set[int] = {Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.SQUARE}
    for opcode, arity, _ in (nodes(language.word(each))[0] for each in language.pset.primitives[language.pset.ret]):
        if opcode in BY_OPCODE:
            example = algebra.unprotected(opcode, *map(algebra.column, range(arity)))
            opcodes.update(node.opcode for node in nodes(algebra.encode(example)))
    return frozenset(opcodes | ({Op.SQRT} if Op.POW in opcodes else set()))
