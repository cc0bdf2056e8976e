"""From a search's terms to a classifier's formulas, whose rounded constants are the ones that predict."""

import warnings

import numpy as np

from deapx.engine.code import WORD
from deapx.engine.table import Table
from deapx.estimators import algebra
from deapx.estimators.algebra import Column, decode, encode
from deapx.estimators.constants import fewest_digits
from deapx.estimators.objective import Terms
from deapx.estimators.sample import Sample

INVERSE_RIDGE = 20.0


def class_formulas(sample: Sample, terms: Terms) -> tuple[list[bytes], list[bytes]]:
    """Shared terms, which count as further columns, and the formulas of a logistic model on them.

    Two classes get one formula, the log-odds of the second. More get a score each.
    """
    from sklearn.linear_model import LogisticRegression

    labels, outputs = sample.targets.argmax(axis=0), sample.table.outputs(terms)
    if terms:
        means = outputs @ sample.weights
        scales = np.sqrt(np.square(outputs - means[:, None]) @ sample.weights)
        logistic = LogisticRegression(C=INVERSE_RIDGE, solver="newton-cholesky")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it announces a change of solver, which then does the job
            logistic.fit((outputs.T - means) / scales, labels, sample.weights * sample.counts.sum())
        slopes = logistic.coef_ / scales
        offsets = logistic.intercept_ - slopes @ means
    else:
        offsets = np.log(np.bincount(labels, sample.weights))
        offsets = np.diff(offsets) if len(offsets) == 2 else offsets
        slopes = np.empty((len(offsets), 0))
    shared = [term for term in terms if len(term) > WORD and len(offsets) > 1]
    parts = [Column(sample.columns + shared.index(term)) if term in shared else decode(term) for term in terms]
    formulas = [
        encode(algebra.add(zip(parts, row, strict=True), first))
        for first, row in zip(offsets.tolist(), slopes.tolist(), strict=True)
    ]
    table = Table(np.hstack([sample.X, sample.table.outputs(shared).T]))
    scores = table.outputs(formulas)
    return shared, fewest_digits(formulas, lambda short: bool(np.abs(table.outputs(short) - scores).max() < 0.02))
