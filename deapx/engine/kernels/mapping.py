"""Grammatical evolution: mapping codons to text, growing genomes and mutating them.

Genes are `bytes`, one unsigned 64-bit codon after another. A grammar is one table of integers, in which a rule is
known by its address and the start rule's is 0. A rule is the row (count of alternatives, height, size, recursive),
followed by a row (address of its items, height, size, recursive) for each alternative. An item is a byte of text,
REFERENCE plus a rule's address, or END. Size counts the expansions of the smallest derivation.

A kernel works in the `room` that it is given. If that is too little it says so, and its caller asks again with more.
"""

import math
from typing import Any

import numpy as np

from deapx.engine.kernels.compiler import BOOL, BYTES, FLOAT, INT, INTS, inlined, kernel
from deapx.engine.kernels.parsing import as_bytes

CODON, ROW, HEIGHT, SIZE, RECURSIVE = 8, 4, 1, 2, 3
END, REFERENCE = -1, 256
INVALID, NO_ROOM = -1, -2
GROW, FULL, PI_GROW, PTC2 = range(4)
BEST_RANK, GUESSES = 3, 6


@inlined
def _uniform(state: Any) -> float:
    """SplitMix64, as a number in [0, 1). Python's `random` seeds it anew for each call of a kernel."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53


@inlined
def _below(state: Any, bound: int) -> Any:
    return np.int64(_uniform(state) * bound)


@inlined
def _remainder(codons: Any, digits: bytes, index: int, count: int) -> Any:
    """A codon modulo `count`. Codons past 64 bits come as base-256 `digits`, and `codons` then holds their ends."""
    if len(digits) == 0:
        return np.int64(codons[index] % np.uint64(count))
    remainder = 0
    for at in range(np.int64(codons[index - 1]) if index else 0, np.int64(codons[index])):
        remainder = (remainder * 256 + digits[at]) % count
    return remainder


@kernel(INTS, BYTES, BYTES, INT, BOOL, INT, INT, BOOL)
def derive(
    table: Any, genes: bytes, digits: bytes, wraps: int, eager: bool, depth_limit: int, room: int, trace: bool
) -> tuple[Any, int, int, Any]:
    """The text, the codons used (or INVALID, or NO_ROOM) and the depth. `room` bounds both bytes and expansions.

    With `trace`, also an int32 row (rule, level, first codon, end codon) for each expansion, in pre-order.
    """
    codons = np.frombuffer(genes, np.uint64)
    text = np.empty(room, np.uint8)
    # Two entries a level (the item to go back to, and the expansion's number), and then the trace.
    rows = 2 * min(depth_limit, room + 1)
    work = np.empty(rows + ROW * room * trace, np.int32)
    length = used = index = level = deepest = expansions = 0
    item, at = REFERENCE, 0
    while True:
        if item >= REFERENCE:
            rule, level = item - REFERENCE, level + 1
            deepest = max(deepest, level)
            if level >= depth_limit or expansions == room:
                used = INVALID if level >= depth_limit else NO_ROOM
                break
            work[2 * level - 2], work[2 * level - 1] = at, rows + ROW * expansions
            if trace:
                row = rows + ROW * expansions
                work[row], work[row + 1], work[row + 2] = rule, level, used
            expansions += 1
            choice = 0
            if eager or table[rule] > 1:
                if index == len(codons):
                    if wraps == 0 or index == 0:
                        used = INVALID
                        break
                    index, wraps = 0, wraps - 1
                choice = _remainder(codons, digits, index, table[rule])
                index, used = index + 1, used + 1
            at = table[rule + ROW + ROW * choice]
        elif item == END:
            level -= 1
            at = work[2 * level]
            if trace:
                work[work[2 * level + 1] + 3] = used
            if level == 0:
                break
        elif length == room:
            used = NO_ROOM
            break
        else:
            text[np.uint64(length)] = item
            length += 1
        item, at = table[np.uint64(at)], at + 1
    traced = ROW * expansions * (trace & (used >= 0))
    for entry in range(traced):
        work[entry] = work[rows + entry]
    return as_bytes(text, length * (used >= 0)), used, deepest + 1, as_bytes(work, 4 * traced)


@inlined
def _redraw(state: Any, codon: Any, codon_size: int) -> Any:
    """Any other value."""
    if codon >= np.uint64(codon_size):
        return np.uint64(_below(state, codon_size))
    value = np.uint64(_below(state, codon_size - 1))
    return value + np.uint64(value >= codon)


@kernel(BYTES, INT, INT, BOOL, INT, INT)
def mutate(genes: bytes, used: int, least: int, tail: bool, codon_size: int, seed: int) -> tuple[Any, int]:
    """The genes with codons changed at rate 1 / `used`, and how many used ones changed: `least` or more."""
    state = np.empty(1, np.uint64)
    state[0] = seed
    old = np.frombuffer(genes, np.uint64)
    new = np.empty(len(old), np.uint64)
    for at in range(len(old)):
        new[np.uint64(at)] = old[np.uint64(at)]
    used = min(max(used, 1), len(old))
    scale = 1.0 / math.log1p(-1.0 / max(used, 1))
    at, changed = -1, 0
    while True:  # the gaps between mutations are geometric
        at += 1 + np.int64(math.log(1.0 - _uniform(state)) * scale)  # type: ignore[assignment]
        if at >= (len(old) if tail else used):
            break
        new[at] = _redraw(state, old[at], codon_size)
        changed += at < used
    while changed < min(least, used):
        at = _below(state, used)
        changed += new[at] == old[at]
        new[at] = _redraw(state, old[at], codon_size)
    return as_bytes(new, CODON * len(new)), changed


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
        choice: int = _below(state, count) if attempt < 0 else attempt
        rank = _rank(table, rule, choice, height, method, slack, target)
        if attempt < 0:
            if rank == BEST_RANK:
                return choice
        elif rank >= best:
            best, ties = rank, ties * (rank == best) + 1
            if _below(state, ties) == 0:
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
        place = pending + _below(state, waiting)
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
            codons[used] = choice + count * _below(state, (codon_size - choice + count - 1) // count)
            used += 1
        for child in range(work[ends + node] - 1, work[firsts + node] - 1, -1):
            work[pending + waiting] = child
            waiting += 1
    extra = tail * used + 1e-9  # 0.29 × 100 falls just short of 29
    if extra >= room - used + 1:
        return as_bytes(state, 0), False
    for at in range(used, used + np.int64(extra)):
        codons[at] = _below(state, codon_size)
    return as_bytes(codons, CODON * (used + np.int64(extra))), True
