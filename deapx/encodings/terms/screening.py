"""Trying a whole batch of factors against the residuals at once."""

import math

import numpy as np

from deapx.core.randomness import generator
from deapx.encodings.terms.library import CandidateBatch
from deapx.encodings.terms.loss import PenalisedLoss
from deapx.engine.code import constant
from deapx.engine.table import Floats
from deapx.symbolic.algebra import ADD, MUL


def best_factor(
    loss: PenalisedLoss,
    batch: CandidateBatch,
    weight: Floats,
    basis: Floats,
    wanted: Floats,
    shifted: bool = False,
    limit: float = math.inf,
    skip_probability: float = 0.25,
) -> bytes | None:
    """The program a × f, or a × f + b if `shifted`, that times `weight` best explains what the `basis` does not.

    None if it would cost `limit` or more. `skip_probability` is the chance of passing over each best one for the next.
    """
    if not batch.programs:
        return None
    offset = None
    if shifted:
        novel = weight - basis @ weight @ basis
        if (length := math.sqrt(novel @ novel)) > 1e-6 * math.sqrt(weight @ weight):
            basis = np.vstack([basis, novel / length])
            offset = wanted @ basis[-1]
            wanted = wanted - offset[:, None] * basis[-1]
    products = batch.values @ (np.vstack([basis, wanted]) * weight).T
    known, matches = products[:, : len(basis)], products[:, len(basis) :]
    lengths = batch.squares @ (weight * weight)
    novelty = lengths - np.einsum("ij,ij->i", known, known)
    errors = np.maximum(np.vdot(wanted, wanted) - np.einsum("ij,ij->i", matches, matches) / novelty, 0)
    costs = np.where(novelty > 1e-9 * lengths, loss.misfit(errors) + batch.prices, np.inf)
    place = int(costs.argmin())
    while generator().random() < skip_probability:  # the same place must not always get the same answer
        costs[place] = np.inf
        place = int(costs.argmin())
    if not costs[place] < limit:
        return None
    slopes = matches[place] / novelty[place]
    main = np.abs(slopes).argmax()
    program: bytes = MUL + constant(slopes[main] / batch.scales[place]) + batch.programs[place]
    if offset is None:
        return program
    return ADD + program + constant((offset[main] - slopes[main] * known[place, -1]) / length)
