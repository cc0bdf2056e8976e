"""Lexicase selection. `by_case` has a row for each case, so that a filter reads from one row."""

from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import FLOAT_TABLE, FLOATS, INT, INTS, kernel
from deapx.engine.kernels.draws import below

_TILE = 8  # individuals that are transposed together, which fills whole cache lines


@kernel(FLOAT_TABLE, FLOAT_TABLE, INTS)
def prepare(errors: Any, by_case: Any, kinds: Any) -> bool:
    """Transposes, with NaN as infinity. A row's kind is the first equal row. Returns whether all errors are whole."""
    rows, cases = errors.shape
    fractions, sums = 0, np.zeros(rows)
    for first in range(0, rows, _TILE):
        for case in range(cases):
            for row in range(first, min(first + _TILE, rows)):
                by_case[case, row] = errors[row, case] if errors[row, case] < np.inf else np.inf
    for case in range(cases):
        for row in range(rows):
            fractions += by_case[case, row] != np.floor(by_case[case, row])
            sums[row] += by_case[case, row] * np.sqrt(case + 0.1)  # rows with unequal sums need no comparing
    for row in range(rows):
        kinds[row] = row
        for earlier in range(row):
            if sums[earlier] == sums[row] and kinds[earlier] == earlier:
                case = 0
                while case < cases and (
                    errors[earlier, case] == errors[row, case] or by_case[case, earlier] == by_case[case, row]
                ):
                    case += 1
                if case == cases:
                    kinds[row] = earlier
                    break
    return fractions == 0


@kernel(FLOAT_TABLE, FLOATS)
def deviations(ordered: Any, out: Any) -> None:
    """The median absolute deviation of each sorted row, or 0 if that is infinite."""
    size = ordered.shape[1]
    for case in range(len(ordered)):
        row = ordered[case]
        median, total = (row[(size - 1) // 2] + row[size // 2]) / 2, 0.0
        for width in ((size - 1) // 2, size // 2):
            # The values nearest to the median are neighbours, so search for where they begin.
            low, high = 0, size - 1 - width
            while low < high:
                middle = (low + high) // 2
                if median - row[middle] > row[middle + width + 1] - median:
                    low = middle + 1
                else:
                    high = middle
            total += max(median - row[low], row[low + width] - median)
        out[case] = total / 2 if total < np.inf and median < np.inf else 0.0


@kernel(FLOAT_TABLE, FLOATS, INTS, INTS, INT, INTS)
def select(by_case: Any, slack: Any, members: Any, starts: Any, seed: int, winners: Any) -> None:
    """Kind k is `members[starts[k]:starts[k + 1]]`, and its first member stands for it."""
    cases, rows = by_case.shape
    state, order, pool = np.empty(1, np.uint64), np.empty(cases, np.int64), np.empty(rows, np.uint64)
    leaders, kind_of = np.empty(len(starts) - 1, np.uint64), np.empty(rows, np.int64)
    state[0] = seed
    for case in range(cases):
        order[case] = case
    for kind in range(len(leaders)):
        leaders[kind], kind_of[members[starts[kind]]] = members[starts[kind]], kind
    for turn in range(len(winners)):
        size, used = len(leaders), 0
        for kind in range(size):
            pool[kind] = leaders[kind]
        while size > 1 and used < cases:  # the cases are shuffled only as far as they are needed
            pick = used + below(state, cases - used)
            case = order[pick]
            order[pick], order[used] = order[used], case
            least, kept = np.inf, 0
            for place in range(size):
                least = min(least, by_case[case, pool[place]])
            most = least + slack[case]
            for place in range(size):  # without a branch, which would be mispredicted half of the time
                row = pool[np.uint64(kept)] = pool[place]
                kept += by_case[case, row] <= most
            size, used = kept, used + 1
        total = 0
        for place in range(size):
            total += starts[kind_of[pool[place]] + 1] - starts[kind_of[pool[place]]]
        ticket = below(state, total)
        for place in range(size):
            kind = kind_of[pool[place]]
            if ticket < starts[kind + 1] - starts[kind]:
                winners[turn] = members[starts[kind] + ticket]
                break
            ticket -= starts[kind + 1] - starts[kind]
