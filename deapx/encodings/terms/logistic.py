"""From a search's terms to a classifier's formulas, whose rounded constants are the ones that predict."""

import warnings

import numpy as np

from deapx.encodings.terms.loss import Programs
from deapx.encodings.terms.sample import Sample
from deapx.engine.code import WORD
from deapx.engine.table import Table
from deapx.models.formulas import Formulas
from deapx.symbolic import algebra
from deapx.symbolic.algebra import column, decode, encode
from deapx.symbolic.constants import fewest_digits

INVERSE_RIDGE = 20.0
MOST_FOR_NEWTON = 300  # coefficients, since its steps take their cube
MOST_WORK = 8_000_000  # steps × rows × classes


def class_formulas(sample: Sample, terms: Programs) -> Formulas:
    """Shared terms, which count as further columns, and the formulas of a logistic model on them.

    Two classes get one formula, the log-odds of the second. More get a score each.
    """
    from sklearn.linear_model import LogisticRegression

    labels, outputs = sample.targets.argmax(axis=0), sample.table.outputs(terms)
    if terms:
        means = outputs @ sample.weights
        scales = np.sqrt(np.square(outputs - means[:, None]) @ sample.weights)
        is_small = len(terms) * len(sample.targets) <= MOST_FOR_NEWTON
        solver, steps = ("newton-cholesky", 100) if is_small else ("lbfgs", max(40, MOST_WORK // sample.targets.size))
        logistic = LogisticRegression(C=INVERSE_RIDGE, solver=solver, max_iter=steps)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a change of solver, or that its steps have run out
            logistic.fit((outputs.T - means) / scales, labels, sample.shares * sample.seen)
        slopes = logistic.coef_ / scales
        offsets = logistic.intercept_ - slopes @ means
    else:
        offsets = np.log(np.bincount(labels, sample.shares))
        offsets = np.diff(offsets) if len(offsets) == 2 else offsets
        slopes = np.empty((len(offsets), 0))
    shared = [term for term in terms if len(term) > WORD and len(offsets) > 1]
    parts = [column(sample.columns + shared.index(term)) if term in shared else decode(term) for term in terms]
    formulas = [
        encode(algebra.add(zip(parts, row, strict=True), first))
        for first, row in zip(offsets.tolist(), slopes.tolist(), strict=True)
    ]
    table = Table(np.hstack([sample.X, sample.table.outputs(shared).T]), foreign=sample.foreign)
    scores = table.outputs(formulas)
    rounded = fewest_digits(formulas, lambda short: bool(np.abs(table.outputs(short) - scores).max() < 0.02))
    return Formulas(rounded, shared, "logits", final=True)
