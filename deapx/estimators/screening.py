"""Trying a whole shelf of factors against the residuals at once."""

import math
import random

import numpy as np

from deapx.engine.code import constant
from deapx.engine.table import Floats
from deapx.estimators.algebra import ADD, MUL
from deapx.estimators.library import Shelf
from deapx.estimators.objective import PricedError


def best_factor(
    objective: PricedError,
    shelf: Shelf,
    weight: Floats,
    basis: Floats,
    wanted: Floats,
    shifted: bool = False,
    limit: float = math.inf,
    doubt: float = 0.25,
) -> bytes | None:
    """The program a × f, or a × f + b if `shifted`, that times `weight` best explains what the `basis` does not.

    None if it would cost `limit` or more. `doubt` is the chance of passing over each best one for the next.
    """
    if not shelf.programs:
        return None
    offset = None
    if shifted:
        novel = weight - basis @ weight @ basis
        if (length := math.sqrt(novel @ novel)) > 1e-6 * math.sqrt(weight @ weight):
            basis = np.vstack([basis, novel / length])
            offset = wanted @ basis[-1]
            wanted = wanted - offset[:, None] * basis[-1]
    products = shelf.values @ (np.vstack([basis, wanted]) * weight).T
    known, matches = products[:, : len(basis)], products[:, len(basis) :]
    lengths = shelf.squares @ (weight * weight)
    novelty = lengths - np.einsum("ij,ij->i", known, known)
    errors = np.maximum(np.vdot(wanted, wanted) - np.einsum("ij,ij->i", matches, matches) / novelty, 0)
    costs = np.where(novelty > 1e-9 * lengths, objective.misfit(errors) + shelf.prices, np.inf)
    place = int(costs.argmin())
    while random.random() < doubt:  # the same place must not always get the same answer
        costs[place] = np.inf
        place = int(costs.argmin())
    if not costs[place] < limit:
        return None
    slopes = matches[place] / novelty[place]
    main = np.abs(slopes).argmax()
    program: bytes = MUL + constant(slopes[main] / shelf.scales[place]) + shelf.programs[place]
    if offset is None:
        return program
    return ADD + program + constant((offset[main] - slopes[main] * known[place, -1]) / length)
