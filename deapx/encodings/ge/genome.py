"""Individuals of grammatical evolution, and the mapper that they share."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from deapx.core.errors import ProgramError
from deapx.core.protocols import Individual
from deapx.core.randomness import generator
from deapx.encodings.base import copy_attributes
from deapx.encodings.ge.grammar import Grammar, pack

CODON = array("Q").itemsize
Mapping = tuple[bytes, bytes | None, int]
"""Genes, their text (None if invalid) and the number of codons used (all of them if invalid)."""
_UNMAPPED: Any = (None, None, 0)
_new_array: Any = array.__new__

if TYPE_CHECKING:
    Codons = array[int]
else:
    Codons = array


class Genome(Codons):
    """A mutable sequence of codons, which DEAP's own operators can cut and change. `str` gives its phenotype.

    It keeps its last mapping beside the genes that were mapped, so no edit of any kind can leave a stale one.
    """

    __slots__ = ("__dict__", "fitness", "mapper", "mapping", "uid")
    mapper: "Mapper"
    mapping: Mapping

    def __new__(cls, codons: Iterable[int], mapper: "Mapper") -> "Genome":
        return mapper.genome(_genes(codons))

    @property
    def phenotype(self) -> str | None:
        """The text that the codons map to, or None if they are invalid."""
        return self.mapper.phenotype(self)

    def __str__(self) -> str:
        phenotype = self.phenotype
        return "(invalid)" if phenotype is None else phenotype

    def __deepcopy__(self, memo: Any) -> "Genome":
        duplicate: Genome = copy_attributes(self, self.mapper.genome(self.tobytes(), self.mapping))
        return duplicate

    def __copy__(self) -> "Genome":
        return self.__deepcopy__({})

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        slots = {name: getattr(self, name) for name in ("fitness", "uid") if hasattr(self, name)}
        return Genome, (self.tolist(), self.mapper), (self.__dict__, slots)


@dataclass(frozen=True)
class Mapper:
    """A grammar, and how one run maps with it."""

    grammar: Grammar
    wraps: int
    eager: bool
    depth_limit: int
    codon_size: int

    def genome(self, genes: bytes, mapping: Mapping = _UNMAPPED) -> Genome:
        genome: Genome = _new_array(Genome, "Q", genes)
        genome.mapper, genome.mapping = self, mapping
        return genome

    def codons(self, rule: int, choice: int) -> list[int]:
        """A random codon that selects this alternative, or none if the rule reads none."""
        count = len(self.grammar.rules[rule].alternatives)
        return [generator().randrange(choice, self.codon_size, count)] if self.eager or count > 1 else []

    def mapping(self, individual: Individual) -> Mapping:
        """For one of our genomes, or for any sequence of codons."""
        if ours := type(individual) is Genome and individual.mapper is self:
            genes = individual.tobytes()
            mapping: Mapping = individual.mapping
            if mapping[0] == genes:
                return mapping
        else:
            genes = _genes(individual)
        text, used, _, _ = self.grammar.derive(genes, b"", self.wraps, self.eager, self.depth_limit, False)
        mapping = genes, text, used
        if ours:
            individual.mapping = mapping
        return mapping

    def phenotype(self, individual: Individual) -> str | None:
        """The text that an individual maps to, or None if it is invalid."""
        text = self.mapping(individual)[1]
        return None if text is None else text.decode()


def _genes(codons: Iterable[int]) -> bytes:
    genes, digits = pack(codons)
    if digits:
        raise ProgramError("An individual's codons must be below 2**64. Only Grammar.map takes larger ones.")
    return genes
