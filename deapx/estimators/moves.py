"""Variation that looks at the residuals: each move picks a place in a sum of terms, then the best change there."""

import functools
import math
import random
from typing import NamedTuple

import numpy as np

from deapx.engine.code import WORD, Op, constant
from deapx.engine.subtrees import spans
from deapx.engine.table import Floats
from deapx.estimators import algebra
from deapx.estimators.algebra import ADD, MUL, Sum, decode, encode, nodes, split
from deapx.estimators.constants import free_constants, tuned, with_constant
from deapx.estimators.laws import MAX_COLUMNS, candidate_laws
from deapx.estimators.library import ONE, Library, Shelf
from deapx.estimators.objective import PricedError, Readout, Terms
from deapx.estimators.rewriting import contracted
from deapx.estimators.screening import best_factor

SHARES = {"extend": 8, "graft": 3, "bend": 2, "trim": 3, "regroup": 1, "tune": 1, "law": 0.5, "revisit": 5}
# Errors, as shares of the variance: a law may be behind the data, seems to be, and has been found.
PROMISING, CLEAN, SOLVED = 0.3, 0.02, 1e-14
SHORT_FORMULA, LONGEST_TERM = 30, 40
STEPS = 3
# How much worse than its parent a child may look, before and while its constants are fitted.
SCREENING_SLACK, FITTING_SLACK = 2.0, 15.0


class _Site(NamedTuple):
    """A subtree of a term, and how the model's output moves with it."""

    before: bytes
    subtree: bytes
    after: bytes
    outputs: Floats
    sensitivity: Floats
    residual: Floats


class Moves:
    """The moves on one objective. Each takes terms and their read-out, and gives new terms or None."""

    def __init__(self, objective: PricedError, library: Library) -> None:
        self.objective, self.library, self.sample = objective, library, objective.sample
        self._law = functools.cache(self._best_law)

    def apply(self, name: str, programs: Terms) -> Terms | None:
        """One move on any programs. Those that cannot be read out lose a term instead."""
        terms = split(programs)
        if (fit := self.objective.readout(terms)) is None:
            return _without(terms, random.randrange(len(terms)))
        if not terms and fit.error < SOLVED:
            return None
        if fit.error < SOLVED and name in ("extend", "graft"):
            name = "trim"  # nothing is left to explain
        child: Terms | None = getattr(self, name if terms else "extend")(terms, fit)
        return child

    def extend(self, terms: Terms, fit: Readout) -> Terms | None:
        """Add a factor, alone or times part of a term. That term may stay or go."""
        stem, others = ONE, terms
        if terms and random.random() < 0.75:
            place = random.randrange(len(terms))
            parts = list(algebra.factors(decode(terms[place])))
            if random.random() < 0.5:
                parts.pop(random.randrange(len(parts)))
            stem = encode(algebra.multiply(parts))
            if random.random() < 0.65:
                others = _without(terms, place)
        if (base := self.objective.readout(others)) is None:
            return None
        weight = self.library.argument(stem).outputs * self.sample.root_weights
        shifted = stem != ONE and random.random() < 0.4
        factor = best_factor(
            self.objective,
            self.library.pick(fit.error < CLEAN),
            weight,
            base.basis,
            base.residuals,
            shifted,
            self._limit(fit, others, stem),
        )
        return self._finish(fit, others, MUL + stem + factor) if factor else None

    def graft(self, terms: Terms, fit: Readout) -> Terms | None:
        """Add a factor to a subtree, multiply the subtree by one, or put one in its place."""
        place = random.randrange(len(terms))
        others, how = _without(terms, place), random.choice(("add", "add", "multiply", "replace"))
        if (site := self._site(terms, fit, place, root=False)) is None:
            return self.extend(terms, fit)
        if how == "add":
            part = best_factor(
                self.objective,
                self.library.pick(),
                site.sensitivity,
                fit.basis,
                site.residual,
                random.random() < 0.7,
                self._limit(fit, terms, b""),
            )
            return self._finish(fit, others, site.before + ADD + site.subtree + part + site.after) if part else None
        return self._replace(fit, others, site, self.library.pick(), keep=how == "multiply")

    def bend(self, terms: Terms, fit: Readout) -> Terms | None:
        """Put a function around a subtree, or around the weighted sum of several terms."""
        if len(terms) > 1 and random.random() < 0.4:
            count = random.choice((2, random.randint(2, len(terms)), len(terms)))
            chosen, others = self._combined(terms, fit, random.sample(range(len(terms)), count))
            if (base := self.objective.readout(others)) is None:
                return None
            shelf = self._functions(encode(algebra.add(chosen)))
            term = best_factor(self.objective, shelf, self.sample.root_weights, base.basis, base.residuals)
            return self._finish(fit, others, term) if term else None
        place = random.randrange(len(terms))
        if (site := self._site(terms, fit, place, root=True)) is None:
            return None
        inner = site.subtree
        if len(inner) > WORD and nodes(inner[:WORD])[0].arity == 1 and random.random() < 0.5:
            inner = inner[WORD:]
        return self._replace(fit, _without(terms, place), site, self._functions(inner), keep=False)

    def trim(self, terms: Terms, fit: Readout) -> Terms | None:
        """Drop a term, round a constant, or replace a subtree by its mean or by a line through one of its parts."""
        place, chance = random.randrange(len(terms)), random.random()
        term, others = terms[place], _without(terms, place)
        if len(term) == WORD or chance < 0.15:
            return self._settle(others) if random.random() < 0.5 else others
        if chance < 0.45 and (numbers := free_constants(term)):
            at, value = random.choice(numbers)
            rounded = round(2 * value) / 2 if random.random() < 0.7 and abs(value) < 10 else 0.0
            child = split((*others, with_constant(term, at, rounded)))
            return min(child, self._settle(child), key=self.objective.cost)
        if (site := self._site(terms, fit, place, root=True)) is None:
            return None
        parts = [site.subtree[start:end] for start, end in spans(site.subtree)[1:]]
        if parts and chance < 0.8:
            return self._replace(fit, others, site, self.library.stock(parts), keep=False)
        weights = np.square(site.sensitivity)
        return self._finish(fit, others, site.before + constant(weights @ site.outputs / weights.sum()) + site.after)

    def regroup(self, terms: Terms, fit: Readout) -> Terms | None:
        """Take a common factor out of some terms, complete a square, or multiply a bracket out."""
        place = random.randrange(len(terms))
        parts = list(algebra.factors(decode(terms[place])))
        base, exponent = common = parts.pop(random.randrange(len(parts)))
        sharing = [at for at, term in enumerate(terms) if common in algebra.factors(decode(term))]
        if len(sharing) > 1:
            chosen, others = self._combined(terms, fit, sharing)
            bracket = algebra.add((algebra.multiply([(term, 1.0), (base, -exponent)]), c) for term, c in chosen)
            return self._finish(fit, others, encode(algebra.multiply([common, (bracket, 1.0)])))
        if (shorter := encode(contracted(decode(terms[place])))) != terms[place]:
            return split((*_without(terms, place), shorter))
        if not isinstance(base, Sum) or exponent not in (1, 2):
            return self.extend(terms, fit)
        pieces = [term for term, _ in base.terms] + [1.0] * bool(base.offset)
        partners = pieces if exponent == 2 else [1.0]
        products = [encode(algebra.multiply([*parts, (a, 1.0), (b, 1.0)])) for a in pieces for b in partners]
        return self.pruned(split((*_without(terms, place), *products)))

    def tune(self, terms: Terms, fit: Readout) -> Terms | None:
        """Fit the constants of all terms together."""
        return self.pruned(self._settle(terms))

    def revisit(self, terms: Terms, fit: Readout) -> Terms | None:
        """Vary one of the best short formulas so far. Beside a long approximation, a law's first half is no gain."""
        short = [entry for size, entry in self.objective.best_by_size() if size <= SHORT_FORMULA]
        if not short or (fit.error > CLEAN and random.random() < 0.75):
            return self.extend(terms, fit)
        return self.apply(random.choices(list(SHARES)[:4], list(SHARES.values())[:4])[0], random.choice(short))

    def law(self, terms: Terms, fit: Readout) -> Terms | None:
        """Where little is left unexplained, look for an exact law in the columns that are in use."""
        columns = self.library.columns
        if len(fit.residuals) > 1 or fit.error > (PROMISING if len(columns) <= MAX_COLUMNS else CLEAN):
            return self.extend(terms, fit)
        if len(columns) > MAX_COLUMNS:
            needed = b"".join(terms[place] for place in np.argsort(-fit.worth(), kind="stable"))
            words = dict.fromkeys(needed[at : at + WORD] for at in range(0, len(needed), WORD))
            columns = [word for word in words if word in columns][:MAX_COLUMNS]
        return self._law(tuple(sorted(columns)))

    def _best_law(self, columns: tuple[bytes, ...]) -> Terms:
        laws = [self.pruned(split([law])) for law in candidate_laws(self.library, list(columns))]
        laws += [split(encode(contracted(decode(term))) for term in law) for law in laws]
        return min(laws, key=self.objective.cost, default=())

    def stepwise(self) -> Terms:
        """Forward selection among the plain columns, for as long as it pays."""
        shelf, terms = self.library.stock(self.library.columns), split(())
        while (fit := self.objective.readout(terms)) is not None:
            best = best_factor(self.objective, shelf, self.sample.root_weights, fit.basis, fit.residuals, doubt=0)
            longer = self.pruned(split((*terms, best))) if best else terms
            if not self.objective.cost(longer) < self.objective.cost(terms):
                break
            terms = longer
        return terms

    def _settle(self, terms: Terms) -> Terms:
        loose = [term for term in terms if free_constants(term)]
        chosen = tuple(random.sample(loose, min(len(loose), 8)))
        others = tuple(term for term in terms if term not in chosen)
        base = self.objective.readout(others)
        return terms if base is None else split(others + tuned(self.objective, base, chosen, STEPS + 1))

    def _limit(self, parent: Readout, others: Terms, kept: bytes) -> float:
        """The cost past which a new factor is not worth the time that fitting it would take."""
        freed = sum(term.price for term in parent.terms) - sum(
            term.price for term in map(self.objective.term, others) if term
        )
        return float(self.objective.misfit(parent.error)) + freed - self.objective.price(kept) + SCREENING_SLACK

    def _functions(self, inner: bytes) -> Shelf:
        rng = random.Random(random.getrandbits(32))
        return self.library.stock([*self.library.simple(inner)[1:], *self.library.shaped(inner, rng)])

    def _combined(
        self, terms: Terms, fit: Readout, places: list[int]
    ) -> tuple[list[tuple[algebra.Expression, float]], Terms]:
        """Some terms, with coefficients relative to the first's, and the remaining terms."""
        coefficients = fit.coefficients()[places]
        ratios = coefficients @ coefficients[0] / (coefficients[0] @ coefficients[0])
        chosen = [(decode(terms[place]), ratio) for place, ratio in zip(places, ratios.tolist(), strict=True)]
        return chosen, tuple(term for place, term in enumerate(terms) if place not in places)

    def _site(self, terms: Terms, fit: Readout, place: int, root: bool) -> _Site | None:
        term = terms[place]
        choices = [span for span, node in zip(spans(term), nodes(term), strict=True) if node.opcode != Op.CONSTANT]
        if not (choices := choices[not root :]):
            return None
        start, end = random.choice(choices)
        before, subtree, after = term[:start], term[start:end], term[end:]
        _, outputs, spread, *_ = self.library.argument(subtree)
        plain, nudged = self.sample.table.outputs([term, before + ADD + subtree + constant(1e-6 * spread) + after])
        # With several targets, only the mix of them that this term serves matters.
        coefficients = fit.coefficients()[place]
        strength = math.sqrt(coefficients @ coefficients)
        sensitivity = (nudged - plain) * (strength / (1e-6 * spread)) * self.sample.root_weights
        return _Site(before, subtree, after, outputs, sensitivity, (coefficients / strength)[None] @ fit.residuals)

    def _replace(self, fit: Readout, others: Terms, site: _Site, shelf: Shelf, keep: bool) -> Terms | None:
        if (base := self.objective.readout(others)) is None:
            return None
        share = site.sensitivity * site.outputs
        wanted = site.residual + (share - base.basis @ share @ base.basis)
        part = best_factor(
            self.objective, shelf, share if keep else site.sensitivity, base.basis, wanted, random.random() < 0.6
        )
        return (
            self._finish(fit, others, site.before + (MUL + site.subtree) * keep + part + site.after) if part else None
        )

    def _finish(self, parent: Readout, others: Terms, program: bytes) -> Terms | None:
        """The other terms and a new one, with its constants fitted, less any term that no longer pays its way."""
        new = tuple(term for term in split([program]) if term not in others)
        if any(len(term) > WORD * max(LONGEST_TERM, *(old.size - 3 for old in parent.terms), 0) for term in new):
            return None
        if any(map(free_constants, new)) and (base := self.objective.readout(others)) is not None:
            hope = parent.error * (1 + FITTING_SLACK / self.objective.evidence)
            new = tuned(self.objective, base, new, STEPS, hope)
        child = self.pruned(split(others + new))
        fit = self.objective.readout(child)
        if fit and fit.error < 0.7 * parent.error:
            return self.pruned(self._settle(child))  # so large a change leaves the other constants behind
        return child

    def pruned(self, terms: Terms) -> Terms:
        """Without the terms that do not pay their way, and within the size limit."""
        objective = self.objective
        while terms and (fit := objective.readout(terms)) is not None:
            error, prices = fit.error, np.array([term.price for term in fit.terms])
            losses = objective.misfit(error + fit.worth()) - objective.misfit(error) - prices
            if losses.min() > 0 and fit.size <= objective.max_size:
                break
            terms = _without(terms, int(np.nan_to_num(losses / prices, nan=-np.inf).argmin()))
        return terms


def _without(terms: Terms, place: int) -> Terms:
    return terms[:place] + terms[place + 1 :]
