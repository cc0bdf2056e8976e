"""Initial populations: sensible (Ryan and Azad 2003), full, PI-grow (Fagan et al. 2016), PTC2 (Luke 2000), random."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from deapx.core.errors import OptionError
from deapx.core.randomness import generator
from deapx.encodings.ge.genome import Genome, Mapper
from deapx.encodings.ge.grammar import MAX_PHENOTYPE, ROOMS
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
    min_depth: int
    max_depth: int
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
        depths = range(self.max_depth if self.method == "ptc2" else self.min_depth, self.max_depth + 1)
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
        genes = grow(self.mapper, 0, way, depth - 1, target, self.tail)
        if genes is None:
            raise self._too_large(f"An initial genome has more than {MAX_CODONS:,} codons or expansions")
        genome = self.mapper.genome(genes)
        if self.mapper.mapping(genome)[1] is None:
            raise self._too_large(f"An initial phenotype has more than {MAX_PHENOTYPE:,} bytes")
        return genome

    def _too_large(self, what: str) -> OptionError:
        size = f"max_expansions={self.max_expansions}" if self.method == "ptc2" else f"max_depth={self.max_depth}"
        return OptionError(f"{what}, which is the limit. Lower {size} or tail={self.tail:g}.")

    def _drawn(self, count: int) -> list[Genome]:
        """Valid and distinct, until new phenotypes stop turning up: a small language may have too few."""
        population: list[Genome] = []
        seen: set[bytes] = set()
        repeats = invalids = 0
        while len(population) < count:
            genome = self.mapper.genome(random_genes(self.mapper, self.length))
            text = self.mapper.mapping(genome)[1]
            if text is None:
                invalids += 1
                if invalids == 10 * _PATIENCE:
                    mend = "Raise length or wraps, or use init=sensible."
                    raise OptionError(f"{invalids:,} random genomes of length {self.length} were all invalid. {mend}")
            elif text in seen and repeats < _PATIENCE:
                repeats, invalids = repeats + 1, 0
            else:
                seen.add(text)
                population.append(genome)
                repeats, invalids = repeats * (repeats == _PATIENCE), 0
        return population
