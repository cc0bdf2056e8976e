"""Growing random genomes. `mapping` gives the layout of genes and of a grammar."""

from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import BOOL, FLOAT, INT, INTS, inlined, kernel
from deapx.engine.kernels.draws import below
from deapx.engine.kernels.mapping import CODON, END, HEIGHT, RECURSIVE, REFERENCE, ROW, SIZE
from deapx.engine.kernels.words import as_bytes

GROW, FULL, PI_GROW, PTC2 = range(4)
BEST_RANK, GUESSES = 3, 6


@inlined
def _rank(table: Any, rule: int, choice: int, height: int, method: int, slack: int, target: int) -> int:
    """How much a method wants an alternative. It is 0 for one that is too high.

    PTC2 lets an alternative that ends the recursion overrun the target, up to twice. Otherwise the last leaves would
    all be the smallest ones, and never numbers spelt in digits.
    """
    row = rule + ROW + ROW * choice
    if table[row + HEIGHT] > height:
        return 0
    if method == GROW:
        return BEST_RANK
    recursive = table[row + RECURSIVE]
    if method == PTC2 and table[row + SIZE] - table[rule + SIZE] > max(slack + target * (1 - recursive), 0):
        return 1
    return BEST_RANK if recursive == table[rule + RECURSIVE] else 2


@inlined
def _choose(table: Any, rule: int, height: int, method: int, slack: int, target: int, state: Any) -> int:
    """A uniform choice among the alternatives of the best rank. Guessing first usually saves the scan."""
    count, best, ties, chosen = table[rule], 1, 0, 0
    for attempt in range(-GUESSES, count):
        choice: int = below(state, count) if attempt < 0 else attempt
        rank = _rank(table, rule, choice, height, method, slack, target)
        if attempt < 0:
            if rank == BEST_RANK:
                return choice
        elif rank >= best:
            best, ties = rank, ties * (rank == best) + 1
            if below(state, ties) == 0:
                chosen = choice
    return chosen


@kernel(INTS, INT, INT, INT, INT, BOOL, INT, FLOAT, INT, INT)
def grow(
    table: Any,
    root: int,
    method: int,
    height: int,
    target: int,
    eager: bool,
    codon_size: int,
    tail: float,
    seed: int,
    room: int,
) -> tuple[Any, bool]:
    """The genes of a random derivation of `root`, and whether `room` was enough for its expansions and its codons.

    `height` is at least the root's own, and `target` is PTC2's number of expansions. Every method takes the open
    nodes in random order, which changes nothing for grow and full.
    """
    state = np.empty(1, np.uint64)
    state[0] = seed
    rules, heights, choices, firsts, ends, pending = 0, room, 2 * room, 3 * room, 4 * room, 5 * room
    work = np.empty(6 * room, np.int64)  # those columns, with an entry for each node; siblings lie side by side
    work[rules], work[heights], work[pending] = root, height, 0
    nodes, waiting, recursive, slack, reached = 1, 1, table[root + RECURSIVE], target - table[root + SIZE], False
    while waiting:
        place = pending + below(state, waiting)
        node, waiting = work[place], waiting - 1
        work[place] = work[pending + waiting]
        rule, height = work[rules + node], work[heights + node]
        recursive -= table[rule + RECURSIVE]
        reached |= height == 1
        way = method if method != PI_GROW else GROW if reached or recursive else FULL
        choice = _choose(table, rule, height, way, slack, target, state)
        at = table[rule + ROW + ROW * choice]
        slack -= table[rule + ROW + ROW * choice + SIZE] - table[rule + SIZE]
        work[choices + node], work[firsts + node] = choice, nodes
        while table[at] != END:
            if table[at] >= REFERENCE:
                if nodes == room:
                    return as_bytes(state, 0), False
                work[rules + nodes], work[heights + nodes] = table[at] - REFERENCE, height - 1
                work[pending + waiting] = nodes
                recursive += table[table[at] - REFERENCE + RECURSIVE]
                nodes, waiting = nodes + 1, waiting + 1
            at += 1
        work[ends + node] = nodes

    codons = np.empty(room, np.uint64)
    work[pending], waiting, used = 0, 1, 0
    while waiting:  # in pre-order, as mapping reads them
        waiting -= 1
        node = work[pending + waiting]
        count, choice = table[work[rules + node]], work[choices + node]
        if eager or count > 1:
            codons[used] = choice + count * below(state, (codon_size - choice + count - 1) // count)
            used += 1
        for child in range(work[ends + node] - 1, work[firsts + node] - 1, -1):
            work[pending + waiting] = child
            waiting += 1
    extra = tail * used + 1e-9  # 0.29 × 100 falls just short of 29
    if extra >= room - used + 1:
        return as_bytes(state, 0), False
    for at in range(used, used + np.int64(extra)):
        codons[at] = below(state, codon_size)
    return as_bytes(codons, CODON * (used + np.int64(extra))), True
