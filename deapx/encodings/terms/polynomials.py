"""Laws that are polynomials in disguise, in data that look clean.

Many laws become a short sum of simple products once the target is transformed, or its divisor is multiplied across.
Step-by-step search settles for good approximations to these. Taking products greedily until nothing is left to
explain, and then dropping all that are not needed, finds the law itself.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from deapx.encodings.terms.library import COS, EXP, LOG, ONE, SIN, SQRT, SQUARE, Library
from deapx.engine.code import constant
from deapx.engine.table import Floats, Table
from deapx.symbolic import algebra
from deapx.symbolic.algebra import DIV, MUL, POW, decode, encode
from deapx.symbolic.linear import LinearFit, forward_selection

MAX_COLUMNS = 6
ROWS = 96
MOST_TAKEN, MOST_KEPT = 33, 12
MOST_PRODUCTS = 1500
MOST_UNEXPLAINED = 0.02  # of the variance, left unexplained


def candidate_laws(library: Library, columns: list[bytes]) -> Iterator[bytes]:
    """Programs in these columns that may be the law. The loss has the last word."""
    sample = library.sample
    rows = np.linspace(0, sample.rows - 1, min(sample.rows, ROWS)).astype(int)
    table, target = Table(sample.X[rows], foreign=sample.foreign), sample.targets[0, rows]
    target = target / np.abs(target).max()
    positive = [column for column in columns if library.argument(column).least > 0]
    links = [(b"", target)]
    if (target > 0).all() or (target < 0).all():
        size = np.abs(target)
        links += [(DIV + ONE, 1 / size), (SQRT, size * size), (EXP, np.log(size))]
    small = [*columns, *(MUL + a + b for a, b in itertools.combinations_with_replacement(columns, 2))]
    small_values = table.outputs(small)
    for number, programs in enumerate(_dictionaries(library, columns, positive, small)):
        values = table.outputs(programs)
        for inverse, wanted in links:
            if found := _sparse(values, wanted):
                yield inverse + encode(algebra.add(((decode(programs[at]), c) for at, c in found[1]), found[0]))
            # y = P + y × Q is linear in P and Q, and says that y = P / (1 − Q).
            if (
                number == 1
                and inverse in (b"", SQRT)
                and (found := _sparse(np.vstack([values, small_values * wanted]), wanted))
            ):
                above = [(decode(programs[at]), c) for at, c in found[1] if at < len(programs)]
                below = [(decode(small[at - len(programs)]), -c) for at, c in found[1] if at >= len(programs)]
                yield inverse + DIV + encode(algebra.add(above, found[0])) + encode(algebra.add(below, 1.0))


def _dictionaries(
    library: Library, columns: list[bytes], positive: list[bytes], small: list[bytes]
) -> Iterator[list[bytes]]:
    """Logarithms, for power laws; polynomials; then products of ever more kinds of factor."""
    yield [LOG + column for column in positive] + small
    powers = {column: [column, SQUARE + column] for column in columns}
    high = [POW + column + constant(exponent) for column in columns for exponent in (3.0, 4.0, 5.0, 6.0)]
    yield _products(powers) + high
    for column in positive:
        powers[column] += [DIV + ONE + column, DIV + ONE + SQUARE + column]
    if positive:
        yield _products(powers)
    forms = {column: [form for form in library.simple(column) if form not in high] for column in columns}
    waves = {
        column: [column, SIN + column, COS + column, *[DIV + ONE + column] * (column in positive)] for column in columns
    }
    yield list(dict.fromkeys(_products(forms, 2) + _products(waves)))


def _products(forms: dict[bytes, list[bytes]], most: int = 4) -> list[bytes]:
    products: list[bytes] = []
    for count in range(1, most + 1):
        groups = list(itertools.combinations(forms.values(), count))
        if len(products) + sum(math.prod(map(len, group)) for group in groups) > MOST_PRODUCTS and count > 2:
            break
        products += [MUL * (count - 1) + b"".join(parts) for group in groups for parts in itertools.product(*group)]
    return products


def _sparse(values: Floats, wanted: Floats) -> tuple[float, list[tuple[int, float]]] | None:
    """The offset, and the rows of `values` with their coefficients, of a short sum that is close to `wanted`."""
    count, means = len(wanted), values.mean(axis=1)
    centred = values - means[:, None]
    scales = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    usable = np.isfinite(scales) & (scales > 1e-9 * np.abs(means))
    unit = np.where(usable[:, None], centred / scales[:, None], 0.0)
    goal = wanted - wanted.mean()
    total, error = goal @ goal, math.inf
    if not 0 < total < np.inf:
        return None
    taken: list[int] = []
    for best, error in itertools.islice(forward_selection(unit, goal[None]), min(MOST_TAKEN, count // 2)):
        taken.append(best)
        if len(taken) == MOST_KEPT and len(values) > MOST_TAKEN and error > MOST_UNEXPLAINED * total:
            break
    if error > MOST_UNEXPLAINED * total:
        return None
    fit = LinearFit(unit[taken], goal[None])
    kept = np.array(taken)[_needed(fit.inverse.T, fit.basis @ goal, fit.error + 1e-22 * total)]
    if not 0 < len(kept) <= MOST_KEPT:
        return None
    slopes = LinearFit(unit[kept], goal[None]).coefficients[:, 0] / scales[kept]
    return float(wanted.mean() - slopes @ means[kept]), list(zip(kept.tolist(), slopes.tolist(), strict=True))


def _needed(inverse: Floats, projections: Floats, error: float) -> list[int]:
    """Backward elimination: drop the term that is missed least, until losing any would double the error."""
    kept = list(range(len(inverse)))
    while kept:
        lengths, slopes = np.einsum("ij,ij->i", inverse, inverse), inverse @ projections
        losses = slopes[kept] ** 2 / lengths[kept]
        if not losses.min() < error:
            break
        error += losses.min()
        dropped = kept.pop(int(losses.argmin()))
        inverse = inverse - np.outer(inverse @ inverse[dropped] / lengths[dropped], inverse[dropped])
    return kept
