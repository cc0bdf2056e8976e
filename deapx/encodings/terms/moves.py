"""Variation that looks at the residuals: each move picks a place in a sum of terms, then the best change there."""

import functools
import math
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from deapx.core.randomness import generator
from deapx.core.run import current_run
from deapx.encodings.terms.hunt import Hunt
from deapx.encodings.terms.library import COS, ONE, SIN, CandidateBatch, Library
from deapx.encodings.terms.loss import Programs, TermsFit
from deapx.encodings.terms.numerics import numerics
from deapx.encodings.terms.objective import TermsObjective
from deapx.encodings.terms.polynomials import MAX_COLUMNS, candidate_laws
from deapx.encodings.terms.screening import best_factor
from deapx.engine.code import WORD, Op, constant
from deapx.engine.subtrees import spans
from deapx.engine.table import Floats
from deapx.symbolic import algebra
from deapx.symbolic.algebra import ADD, MUL, Sum, decode, encode, nodes, split
from deapx.symbolic.constants import Template, free_constants, with_constant
from deapx.symbolic.linear import forward_selection
from deapx.symbolic.rewriting import contracted

WEIGHTS = {"extend": 8, "graft": 3, "bend": 2, "trim": 3, "regroup": 1, "merge": 1, "tune": 1, "law": 1, "revisit": 5}
# Errors, as shares of the variance: a law may be behind the data, seems to be, and has been found.
PROMISING, CLEAN, SOLVED = 0.3, 0.02, 1e-14
SHORT_FORMULA, LONGEST_TERM = 30, 40
STEPS, MERGED_ARGUMENTS = 3, 16
HUNTED_COLUMNS, LONGEST_HUNT = 10, 100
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
    """The moves on one loss. Each takes terms and their linear fit, and gives new terms or None."""

    def __init__(self, objective: TermsObjective) -> None:
        self.objective, self.loss, self.sample = objective, objective.loss, objective.sample
        self.library, self._law = Library(self.loss, objective.seed), functools.cache(self._best_law)
        self._hunt = functools.lru_cache(maxsize=4)(functools.partial(Hunt, self.loss))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.objective,)

    @numerics()
    def apply(self, name: str, programs: Programs) -> Programs | None:
        """One move on any programs. Those that cannot be fitted lose a term instead."""
        terms = split(programs)
        if (fit := self.loss.fit(terms)) is None:
            return _without(terms, generator().randrange(len(terms)))
        if not terms and fit.error < SOLVED:
            return None
        if (fit.error < SOLVED or self.loss.is_exact(fit)) and name in ("extend", "graft"):
            name = "trim"  # nothing is left to explain
        child: Programs | None = getattr(self, name if terms or name == "law" else "extend")(terms, fit)
        return child

    def extend(self, terms: Programs, fit: TermsFit) -> Programs | None:
        """Add a factor, alone or times part of a term. That term may stay or go."""
        stem, others = ONE, terms
        if terms and generator().random() < 0.75:
            place = generator().randrange(len(terms))
            parts = list(algebra.factors(decode(terms[place])))
            if generator().random() < 0.5:
                parts.pop(generator().randrange(len(parts)))
            stem = encode(algebra.multiply(parts))
            if generator().random() < 0.65:
                others = _without(terms, place)
        if (base := self.loss.fit(others)) is None:
            return None
        weight = self.library.argument(stem).outputs * self.sample.root_weights
        shifted = stem != ONE and generator().random() < 0.4
        if self.library.graded and generator().random() < 0.06:
            columns = generator().sample(self.library.graded, min(len(self.library.graded), 3))
            residual = generator().choice(list(base.residuals))
            batch = self.library.evaluated([f for u in columns for f in self.library.suggested(u, weight, residual)])
        else:
            batch = self.library.pick(fit.error < CLEAN)
        factor = best_factor(
            self.loss,
            batch,
            weight,
            base.basis,
            base.residuals,
            shifted,
            self._limit(fit, others, stem),
        )
        return self._joined(fit, others, MUL + stem + factor) if factor else None

    def graft(self, terms: Programs, fit: TermsFit) -> Programs | None:
        """Add a factor to a subtree, multiply the subtree by one, or put one in its place."""
        place = generator().randrange(len(terms))
        others, how = _without(terms, place), generator().choice(("add", "add", "multiply", "replace"))
        if (site := self._site(terms, fit, place, root=False)) is None:
            return self.extend(terms, fit)
        if how == "add":
            part = best_factor(
                self.loss,
                self.library.pick(),
                site.sensitivity,
                fit.basis,
                site.residual,
                generator().random() < 0.7,
                self._limit(fit, terms, b""),
            )
            return self._joined(fit, others, site.before + ADD + site.subtree + part + site.after) if part else None
        return self._replace(fit, others, site, self.library.pick(), keep=how == "multiply")

    def bend(self, terms: Programs, fit: TermsFit) -> Programs | None:
        """Put a function around a subtree, or around the weighted sum of several terms."""
        if len(terms) > 1 and generator().random() < 0.4:
            count = generator().choice((2, generator().randint(2, len(terms)), len(terms)))
            chosen, others = self._combined(terms, fit, generator().sample(range(len(terms)), count))
            if (base := self.loss.fit(others)) is None:
                return None
            batch = self._functions(encode(algebra.add(chosen)))
            term = best_factor(self.loss, batch, self.sample.root_weights, base.basis, base.residuals)
            return self._joined(fit, others, term) if term else None
        place = generator().randrange(len(terms))
        if (site := self._site(terms, fit, place, root=True)) is None:
            return None
        inner = site.subtree
        if len(inner) > WORD and nodes(inner[:WORD])[0].arity == 1 and generator().random() < 0.5:
            inner = inner[WORD:]
        return self._replace(fit, _without(terms, place), site, self._functions(inner), keep=False)

    def trim(self, terms: Programs, fit: TermsFit) -> Programs | None:
        """Drop a term, round a constant, or replace a subtree by its mean or by a line through one of its parts."""
        place, chance = generator().randrange(len(terms)), generator().random()
        term, others = terms[place], _without(terms, place)
        if len(term) == WORD or chance < 0.15:
            return self._refitted(others) if generator().random() < 0.5 else others
        if chance < 0.45 and (numbers := free_constants(term)):
            at, value = generator().choice(numbers)
            rounded = round(2 * value) / 2 if generator().random() < 0.7 and abs(value) < 10 else 0.0
            if (SIN in term or COS in term) and 1 < abs(value) < 7 and abs(math.remainder(value, math.pi / 2)) < 0.15:
                rounded = value - math.remainder(value, math.pi / 2)
            child = split((*others, with_constant(term, at, rounded)))
            return min(child, self._refitted(child), key=self.loss.cost)
        if (site := self._site(terms, fit, place, root=True)) is None:
            return None
        parts = [site.subtree[start:end] for start, end in spans(site.subtree)[1:]]
        if parts and chance < 0.8:
            return self._replace(fit, others, site, self.library.evaluated(parts), keep=False)
        weights = np.square(site.sensitivity)
        return self._joined(fit, others, site.before + constant(weights @ site.outputs / weights.sum()) + site.after)

    def regroup(self, terms: Programs, fit: TermsFit) -> Programs | None:
        """Take a common factor out of some terms, complete a square, or multiply a bracket out."""
        place = generator().randrange(len(terms))
        parts = list(algebra.factors(decode(terms[place])))
        base, exponent = common = parts.pop(generator().randrange(len(parts)))
        sharing = [at for at, term in enumerate(terms) if common in algebra.factors(decode(term))]
        if len(sharing) > 1:
            chosen, others = self._combined(terms, fit, sharing)
            bracket = algebra.add((algebra.multiply([(term, 1.0), (base, -exponent)]), c) for term, c in chosen)
            return self._joined(fit, others, encode(algebra.multiply([common, (bracket, 1.0)])))
        if (shorter := encode(contracted(decode(terms[place])))) != terms[place]:
            return split((*_without(terms, place), shorter))
        if not isinstance(base, Sum) or exponent not in (1, 2):
            return self.extend(terms, fit)
        pieces = [term for term, _ in base.terms] + [1.0] * bool(base.offset)
        partners = pieces if exponent == 2 else [1.0]
        products = [encode(algebra.multiply([*parts, (a, 1.0), (b, 1.0)])) for a in pieces for b in partners]
        return self.pruned(split((*_without(terms, place), *products)))

    def merge(self, terms: Programs, fit: TermsFit) -> Programs | None:
        """Replace all terms in two columns by one function of the two, of which those terms may be a patchwork."""
        words = [[term[at : at + WORD] for at in range(0, len(term), WORD)] for term in terms if len(term) > WORD]
        used = [word for term in words for word in term if word in self.library.graded]
        if len(set(used)) < 2:
            return self.extend(terms, fit)
        a = generator().choice(used)
        b = generator().choice([word for word in used if word != a])
        others = tuple(term for term in terms if a not in term and b not in term)
        if (base := self.loss.fit(others)) is None:
            return None
        rng, weight = random.Random(generator().getrandbits(32)), self.sample.root_weights
        arguments = [self.library.joined(a, b, rng) for _ in range(MERGED_ARGUMENTS)]
        forms = [form for u in arguments for form in self.library.suggested(u, weight, rng.choice(base.residuals))]
        term = best_factor(self.loss, self.library.evaluated(forms), weight, base.basis, base.residuals)
        if not term:
            return None
        return self.pruned(self._refitted(split(others + self._tuned(base, split([term]), 4 * STEPS))))

    def tune(self, terms: Programs, fit: TermsFit) -> Programs | None:
        """Fit the constants of all terms together."""
        return self.pruned(self._refitted(terms))

    def revisit(self, terms: Programs, fit: TermsFit) -> Programs | None:
        """Vary one of the best short formulas so far. Beside a long approximation, a law's first half is no gain."""
        run = current_run()
        archive = {} if run is None else run.archive
        costs = [(tuple(each), each.fitness.values[0]) for size, each in archive.items() if size <= SHORT_FORMULA]
        short = [(), *filter(None, self.loss.best_by_size(costs).values())]
        if fit.error > CLEAN and generator().random() < 0.75:
            return self.extend(terms, fit)
        return self.apply(
            generator().choices(list(WEIGHTS)[:4], list(WEIGHTS.values())[:4])[0], generator().choice(short)
        )

    def law(self, terms: Programs, fit: TermsFit) -> Programs | None:
        """Look for a law from scratch: in all columns, or in a wide table in those that are in use."""
        columns, is_wide = self.library.columns, len(self.library.columns) > HUNTED_COLUMNS
        if len(fit.residuals) > 1 or not columns or (is_wide and fit.error > CLEAN):
            return self.extend(terms, fit)
        needed = b"".join(terms[place] for place in np.argsort(-fit.worth()[1:], kind="stable"))
        words = dict.fromkeys(needed[at : at + WORD] for at in range(0, len(needed), WORD))
        used = sorted([word for word in words if word in columns][:MAX_COLUMNS])
        laws = []
        if fit.error < (PROMISING if len(columns) <= MAX_COLUMNS else CLEAN):
            laws.append(self._law(tuple(columns if len(columns) <= MAX_COLUMNS else used)))
            if (found := self.loss.fit(laws[0])) and self.loss.is_exact(found) and found.size < SHORT_FORMULA:
                return laws[0]
        return min([*laws, *self._hunted(used if is_wide else columns, fit, is_wide)], key=self.loss.cost)

    def _hunted(self, columns: list[bytes], fit: TermsFit, is_wide: bool) -> Iterator[Programs]:
        """The hunt keeps pace with the run, for as long as the data could tell a law from its rivals."""
        numbers, run = tuple(sorted(int(nodes(word)[0].value) for word in columns)), current_run()
        positive = np.mean(self.sample.X[:, numbers].min(axis=0) > 0)
        most = LONGEST_HUNT if fit.error < 1e-3 else 1 + int((5 + self.sample.rows / 70) * positive)
        steps = min(most // 10 + 1 if is_wide else most, 2 + (run.generation if run else 5))
        if self.loss.units is not None:
            yield (law := self._hunt(numbers, True).best(steps))
            if law and (found := self.loss.fit(law)) and found.error <= 1.02 * fit.error + SOLVED:
                return
            steps = (steps + 1) // 2  # the law may need a constant that has units
        yield self._hunt(numbers, False).best(steps)

    def _best_law(self, columns: tuple[bytes, ...]) -> Programs:
        laws = [self.pruned(split([law])) for law in candidate_laws(self.library, list(columns))]
        laws += [split(encode(contracted(decode(term))) for term in law) for law in laws]
        return min(laws, key=self.loss.cost, default=())

    @numerics()
    def stepwise(self) -> Programs:
        """The best of the models that forward selection among the plain columns passes through."""
        columns = [column for column in self.library.columns if self.loss.term(column)]
        rows = np.array([term.row for term in map(self.loss.term, columns) if term]).reshape(-1, self.sample.rows)
        best, taken, is_wide = split(()), [], 3 * len(columns) > self.sample.rows
        for at, _ in forward_selection(rows, self.loss.targets):
            taken.append(columns[at])
            if len(taken) % (1 + len(taken) // 12) and len(taken) < len(columns):
                continue  # long models take long to judge
            if self.loss.cost(split(taken)) < self.loss.cost(best):
                best = split(taken)
            elif is_wide:  # enough columns would fit anything
                break
        return self.pruned(min(best, best if is_wide else split(taken), key=self.loss.cost))

    def _refitted(self, terms: Programs) -> Programs:
        loose = [term for term in terms if free_constants(term)]
        chosen = tuple(generator().sample(loose, min(len(loose), 8)))
        others = tuple(term for term in terms if term not in chosen)
        base = self.loss.fit(others)
        return terms if base is None else split(others + self._tuned(base, chosen, STEPS + 1))

    def _tuned(self, others: TermsFit, terms: Programs, steps: int, target_error: float = math.inf) -> Programs:
        if not (template := Template.of_constants(terms)).values:
            return terms
        fit = self.loss.fitter.fit(template, steps, beside=others, tolerance=1e-3, target_error=target_error)
        return tuple(fit.programs)

    def _limit(self, parent: TermsFit, others: Programs, kept: bytes) -> float:
        """The cost past which a new factor is not worth the time that fitting it would take."""
        freed = sum(term.price for term in parent.terms) - sum(
            term.price for term in map(self.loss.term, others) if term
        )
        return float(self.loss.misfit(parent.error)) + freed - self.loss.price(kept) + SCREENING_SLACK

    def _functions(self, inner: bytes) -> CandidateBatch:
        rng = random.Random(generator().getrandbits(32))
        return self.library.evaluated([*self.library.simple(inner)[1:], *self.library.shaped(inner, rng)])

    def _combined(
        self, terms: Programs, fit: TermsFit, places: list[int]
    ) -> tuple[list[tuple[algebra.Expression, float]], Programs]:
        """Some terms, with coefficients relative to the first's, and the remaining terms."""
        coefficients = fit.slopes[places]
        ratios = coefficients @ coefficients[0] / (coefficients[0] @ coefficients[0])
        chosen = [(decode(terms[place]), ratio) for place, ratio in zip(places, ratios.tolist(), strict=True)]
        return chosen, tuple(term for place, term in enumerate(terms) if place not in places)

    def _site(self, terms: Programs, fit: TermsFit, place: int, root: bool) -> _Site | None:
        term = terms[place]
        choices = [span for span, node in zip(spans(term), nodes(term), strict=True) if node.opcode != Op.CONSTANT]
        if not (choices := choices[not root :]):
            return None
        start, end = generator().choice(choices)
        before, subtree, after = term[:start], term[start:end], term[end:]
        _, outputs, spread, *_ = self.library.argument(subtree)
        plain, nudged = self.sample.table.outputs([term, before + ADD + subtree + constant(1e-6 * spread) + after])
        # With several targets, only the mix of them that this term serves matters.
        coefficients = fit.slopes[place]
        strength = math.sqrt(coefficients @ coefficients)
        sensitivity = (nudged - plain) * (strength / (1e-6 * spread)) * self.sample.root_weights
        return _Site(before, subtree, after, outputs, sensitivity, (coefficients / strength)[None] @ fit.residuals)

    def _replace(
        self, fit: TermsFit, others: Programs, site: _Site, batch: CandidateBatch, keep: bool
    ) -> Programs | None:
        if (base := self.loss.fit(others)) is None:
            return None
        share = site.sensitivity * site.outputs
        wanted = site.residual + (share - base.basis @ share @ base.basis)
        part = best_factor(
            self.loss, batch, share if keep else site.sensitivity, base.basis, wanted, generator().random() < 0.6
        )
        return (
            self._joined(fit, others, site.before + (MUL + site.subtree) * keep + part + site.after) if part else None
        )

    def _joined(self, parent: TermsFit, others: Programs, program: bytes) -> Programs | None:
        """The other terms and a new one, with its constants fitted, less any term that no longer pays its way."""
        new = tuple(term for term in split([program]) if term not in others)
        if any(len(term) > WORD * max(LONGEST_TERM, *(old.size - 3 for old in parent.terms), 0) for term in new):
            return None
        if any(map(free_constants, new)) and (base := self.loss.fit(others)) is not None:
            target_error = parent.error * (1 + FITTING_SLACK / self.loss.evidence)
            new = self._tuned(base, new, STEPS, target_error)
        child = self.pruned(split(others + new))
        fit = self.loss.fit(child)
        if fit and fit.error < 0.7 * parent.error:
            return self.pruned(self._refitted(child))  # so large a change leaves the other constants behind
        return child

    @numerics()
    def pruned(self, terms: Programs) -> Programs:
        """Without the terms that do not pay their way, and within the size limit."""
        loss = self.loss
        while terms and (fit := loss.fit(terms)) is not None:
            error, prices = fit.error, np.array([term.price for term in fit.terms])
            losses = loss.misfit(error + fit.worth()[1:]) - loss.misfit(error) - prices
            if losses.min() > 0 and not loss.too_long(fit):
                break
            terms = _without(terms, int(np.nan_to_num(losses / prices, nan=-np.inf).argmin()))
        return terms


def _without(terms: Programs, place: int) -> Programs:
    return terms[:place] + terms[place + 1 :]
