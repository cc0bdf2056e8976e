"""Variation of genomes: on the codons themselves, and on the subtrees of their derivations."""

from array import array
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from deapx.core.protocols import Individual
from deapx.core.randomness import generator
from deapx.encodings.base import Operator
from deapx.encodings.ge.genome import CODON, Genome, Mapper
from deapx.encodings.ge.initialisers import grow
from deapx.engine import kernels


@dataclass
class _GenomeOperator(Operator):
    makes: ClassVar[type] = Genome
    mapper: Mapper
    max_length: int

    def overwrite(self, individual: Individual, child: Individual) -> None:
        if type(individual) is Genome:
            individual[:] = child
            if individual.mapper is self.mapper:
                individual.mapping = child.mapping
        else:
            individual[:] = array(individual.typecode, child) if isinstance(individual, array) else child.tolist()

    def _limited(self, genes: bytes, parent: Individual) -> Genome | None:
        """A parent that starts out past the limit can still have children, but no longer ones."""
        length = len(genes) // CODON
        return self.mapper.genome(genes) if length <= self.max_length or length <= len(parent) else None


@dataclass
class Mutation(_GenomeOperator):
    """Change each codon with probability 1 / (codons used), and at least `least` of the used ones."""

    least: int
    tail: bool

    def child(self, parent: Individual) -> Genome:
        mapper = self.mapper
        genes, text, used = mapper.mapping(parent)
        genes, changed = kernels.mutation.mutate(
            genes, used, self.least, self.tail, mapper.codon_size, generator().getrandbits(63)
        )
        return mapper.genome(genes) if changed else mapper.genome(genes, (genes, text, used))


class OnePointCrossover(_GenomeOperator):
    """Cut each parent after one of its used codons, and swap the rest."""

    parents = 2

    def child(self, first: Individual, second: Individual) -> Genome | None:
        (genes, cut), (others, other_cut) = self._cut(first), self._cut(second)
        return self._limited(genes[:cut] + others[other_cut:], first)

    def children(self, first: Individual, second: Individual) -> tuple[Genome | None, ...]:
        (genes, cut), (others, other_cut) = self._cut(first), self._cut(second)
        one, two = genes[:cut] + others[other_cut:], others[:other_cut] + genes[cut:]
        return self._limited(one, first), self._limited(two, second)

    def _cut(self, parent: Individual) -> tuple[bytes, int]:
        genes, _, used = self.mapper.mapping(parent)
        length = len(parent)
        return genes, CODON * (1 + int(generator().random() * (used if used < length else length)))


class _Derivation:
    """A parent's genes, unrolled if they wrapped, and a row (rule, level, first codon, end codon) for each subtree.

    Subtrees that read no codon cannot vary and are left out. An invalid parent has none.
    """

    def __init__(self, mapper: Mapper, parent: Individual) -> None:
        self.parent = parent
        genes, _, used = mapper.mapping(parent)
        trace = mapper.grammar.derive(genes, b"", mapper.wraps, mapper.eager, mapper.depth_limit, True)[3]
        self.genes = genes if used <= len(parent) else (genes * (used // len(parent) + 1))[: CODON * used]
        rows = np.frombuffer(trace, np.int32).reshape(-1, 4)
        self.subtrees = rows[rows[:, 2] < rows[:, 3]]

    def part(self, subtree: list[int]) -> bytes:
        return self.genes[CODON * subtree[2] : CODON * subtree[3]]


def _any(rows: Any) -> list[int]:
    row: list[int] = rows[generator().randrange(len(rows))].tolist()
    return row


class _SubtreeOperator(_GenomeOperator):
    def _graft(self, onto: _Derivation, subtree: list[int], part: bytes) -> Genome | None:
        """The parent with other codons for one subtree. The rest of its derivation, and its tail, stay."""
        child = self._limited(onto.genes[: CODON * subtree[2]] + part + onto.genes[CODON * subtree[3] :], onto.parent)
        return None if child is None or self.mapper.mapping(child)[1] is None else child


class SubtreeCrossover(_SubtreeOperator):
    """Swap two subtrees of the same rule."""

    parents = 2

    def child(self, first: Individual, second: Individual) -> Genome | None:
        return self.children(first, second)[0]

    def children(self, first: Individual, second: Individual) -> tuple[Genome | None, ...]:
        one, two = _Derivation(self.mapper, first), _Derivation(self.mapper, second)
        rules = set(two.subtrees[:, 0].tolist())
        shared = [row for row in one.subtrees.tolist() if row[0] in rules]
        if not shared:
            return None, None
        here = generator().choice(shared)
        there = _any(two.subtrees[two.subtrees[:, 0] == here[0]])
        return self._graft(one, here, two.part(there)), self._graft(two, there, one.part(here))


@dataclass
class SubtreeMutation(_SubtreeOperator):
    """Grow a new subtree, of at most `height` or as much as its rule needs. An invalid parent gets a new root."""

    height: int

    def child(self, parent: Individual) -> Genome | None:
        mapper = self.mapper
        derivation = _Derivation(mapper, parent)
        rule, level, *_ = subtree = _any(derivation.subtrees) if len(derivation.subtrees) else [0, 1, 0, 0]
        needed = int(mapper.grammar.table[rule + kernels.mapping.HEIGHT])
        part = grow(mapper, rule, kernels.growth.GROW, max(needed, min(self.height, mapper.depth_limit - level)))
        if not len(derivation.subtrees):
            subtree[3] = len(part or b"") // CODON
        return None if part is None else self._graft(derivation, subtree, part)
