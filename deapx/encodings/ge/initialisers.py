"""Initial populations: sensible (Ryan and Azad 2003), full, PI-grow (Fagan et al. 2016), PTC2 (Luke 2000), random."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from deapx.core.errors import OptionError
from deapx.core.randomness import generator
from deapx.encodings.ge.depths import Depths
from deapx.encodings.ge.genome import CODON, Genome, Mapper
from deapx.encodings.ge.grammar import MAX_PHENOTYPE, ROOMS, pack
from deapx.encodings.ge.spine import Choice, Opening, spines
from deapx.engine import kernels

METHODS = ("sensible", "full", "pi_grow", "ptc2", "random")
MAX_CODONS = ROOMS[-2]
"""Of one initial genome, and also its expansions."""
MAX_POPULATION_CODONS = 100_000_000
_PATIENCE = 1000


def grow(mapper: Mapper, rule: int, method: int, height: int, target: int = 0, tail: float = 0.0) -> bytes | None:
    """The genes of a random derivation of the rule at this address, or None if it is too large."""
    seed, table = generator().getrandbits(63), mapper.grammar.table
    for room in ROOMS[:-1]:
        genes, fits = kernels.growth.grow(
            table, rule, method, height, target, mapper.eager, mapper.codon_size, tail, seed, room
        )
        if fits:
            return cast(bytes, genes)
    return None


def random_genes(mapper: Mapper, length: int) -> bytes:
    return (np.frombuffer(generator().randbytes(8 * length), np.uint64) % np.uint64(mapper.codon_size)).tobytes()


@dataclass(frozen=True)
class Initialiser:
    """Makes valid genomes. Its depths are ones that the grammar can meet."""

    mapper: Mapper
    method: str
    depths: Depths
    tail: float
    max_expansions: int
    length: int

    def __call__(self, count: int) -> list[Genome]:
        if self.method == "random":
            return self._drawn(count)
        growth = kernels.growth
        ways = {"full": [growth.FULL], "pi_grow": [growth.PI_GROW], "ptc2": [growth.PTC2]}.get(
            self.method, [growth.GROW, growth.FULL]
        )
        depths = range(self.depths.first, self.depths.last + 1)
        # Dealing from a random start gives equal shares even to those who ask for one individual at a time.
        start = generator().randrange(len(ways) * len(depths))
        population, codons = [], 0
        for turn in range(start, start + count):
            population.append(self._grown(ways[turn % len(ways)], depths[turn // len(ways) % len(depths)]))
            codons += len(population[-1])
            if codons > MAX_POPULATION_CODONS:
                raise self._too_large(f"The initial population has more than {MAX_POPULATION_CODONS:,} codons")
        return population

    def _grown(self, way: int, depth: int) -> Genome:
        least = self.mapper.grammar.analysis.sizes[0]
        target = generator().randint(least, self.max_expansions) if self.method == "ptc2" else 0
        genome, reached = self._mapped(self._subtree(0, way, depth - 1, target, self.tail))
        if genome.mapping[1] is not None and reached < self.depths.floor:
            genome, _ = self._mapped(self._deep_genes(way, depth, target))
        if genome.mapping[1] is None:
            raise self._too_large(f"An initial phenotype has more than {MAX_PHENOTYPE:,} bytes")
        return genome

    def _subtree(self, address: int, way: int, height: int, target: int, tail: float = 0.0) -> bytes:
        genes = grow(self.mapper, address, way, height, target, tail)
        if genes is None:
            raise self._too_long()
        return genes

    def _deep_genes(self, way: int, depth: int, target: int) -> bytes:
        """A derivation round a spine. Drawing again until one is deep enough could take for ever."""
        mapper, parts = self.mapper, spines(self.mapper.grammar, self.depths.floor).draw(depth)
        way = kernels.growth.GROW if way == kernels.growth.PI_GROW else way
        openings = sum(isinstance(part, Opening) for part in parts)
        share = max(target - (len(parts) - openings), 0) // openings
        genes = bytearray()
        for part in parts:
            if isinstance(part, Choice):
                genes += pack(mapper.codons(part.rule, part.alternative))[0]
            else:
                genes += self._subtree(mapper.grammar.addresses[part.rule], way, part.height, share)
            if (1 + self.tail) * len(genes) > CODON * MAX_CODONS:
                raise self._too_long()
        return bytes(genes) + self.tail_for(len(genes) // CODON)

    def tail_for(self, used: int) -> bytes:
        return random_genes(self.mapper, int(self.tail * used + 1e-9))  # 0.29 × 100 falls just short of 29

    def _mapped(self, genes: bytes) -> tuple[Genome, int]:
        """The genome, and its depth."""
        mapper = self.mapper
        text, used, depth, _ = mapper.grammar.derive(genes, b"", mapper.wraps, mapper.eager, mapper.depth_limit, False)
        return mapper.genome(genes, (genes, text, used)), depth

    def _too_long(self) -> OptionError:
        return self._too_large(f"An initial genome has more than {MAX_CODONS:,} codons or expansions")

    def _too_large(self, what: str) -> OptionError:
        size = f"max_expansions={self.max_expansions}" if self.method == "ptc2" else f"max_depth={self.depths.last}"
        return OptionError(f"{what}, which is the limit. Lower {size} or tail={self.tail:g}.")

    def _drawn(self, count: int) -> list[Genome]:
        """Valid and distinct, until new phenotypes stop turning up: a small language may have too few."""
        population: list[Genome] = []
        seen: set[bytes] = set()
        repeats = invalids = 0
        while len(population) < count:
            genome, depth = self._mapped(random_genes(self.mapper, self.length))
            text = genome.mapping[1]
            if text is None or not self.depths.floor <= depth <= self.depths.last:
                invalids += 1
                if invalids == 10 * _PATIENCE:
                    raise OptionError(
                        f"{invalids:,} random genomes of length {self.length} were all invalid, or outside the depths "
                        f"{self.depths.floor} to {self.depths.last}. Raise length or wraps, or use init=sensible."
                    )
            elif text in seen and repeats < _PATIENCE:
                repeats, invalids = repeats + 1, 0
            else:
                seen.add(text)
                population.append(genome)
                repeats, invalids = repeats * (repeats == _PATIENCE), 0
        return population
