"""Sums of terms as individuals, and the moves as their operators."""

from collections.abc import Iterable
from typing import Any, Self

from deapx.core.randomness import generator
from deapx.encodings.base import Operator, copy_attributes
from deapx.engine.code import WORD
from deapx.engine.language import Language
from deapx.symbolic.algebra import split

TERM_OVERHEAD = 3  # nodes: a coefficient, its product, and the sum


class SumOfTerms(list[bytes]):
    """Engine programs, which least squares weighs and adds up."""

    __slots__ = ("__dict__", "fitness", "language", "uid")

    def __init__(self, terms: Iterable[bytes], language: Language) -> None:
        super().__init__(terms)
        self.language = language

    def __deepcopy__(self, memo: object) -> Self:
        duplicate = type(self)(self, self.language)
        copy_attributes(self, duplicate)
        return duplicate

    def __str__(self) -> str:
        return " + ".join(map(self.language.formula, self)) or "0"


class SumsOfTerms:
    def __init__(self, moves: Any, language: Language) -> None:
        self.moves, self.language, self.parser = moves, language, language.parser()

    def create(self, count: int) -> list[SumOfTerms]:
        """The stepwise linear model, and then single terms."""
        others = [self.moves.apply("extend", ()) or () for _ in range(count - 1)]
        return [SumOfTerms(terms, self.language) for terms in (self.moves.stepwise(), *others)][:count]

    def program(self, individual: SumOfTerms) -> tuple[bytes, ...]:
        return tuple(individual)

    def size(self, individual: SumOfTerms) -> int:
        """That of its formula, with the coefficients and the offset."""
        return 1 + sum(len(term) // WORD + TERM_OVERHEAD for term in individual)

    def parse(self, text: str) -> SumOfTerms:
        return SumOfTerms(split([self.parser.parse(text)]), self.language)

    def dump(self, individual: SumOfTerms) -> list[str]:
        return list(map(self.language.formula, individual))

    def load(self, data: list[str]) -> SumOfTerms:
        return SumOfTerms(map(self.parser.parse, data), self.language)


class Vary(Operator):
    makes = SumOfTerms

    def __init__(self, moves: Any, name: str) -> None:
        self.moves, self.name = moves, name

    def child(self, parent: SumOfTerms) -> SumOfTerms | None:
        terms = self.moves.apply(self.name, tuple(parent))
        return None if terms is None else SumOfTerms(terms, parent.language)


class Pool(Operator):
    """Crossover: a parent takes about half of the other's terms, and keeps those of both that pay."""

    parents, makes = 2, SumOfTerms

    def __init__(self, moves: Any) -> None:
        self.moves = moves

    def child(self, own: SumOfTerms, other: SumOfTerms) -> SumOfTerms:
        return self._kept(own, self._pools(own, other)[0])

    def children(self, own: SumOfTerms, other: SumOfTerms) -> tuple[SumOfTerms, ...]:
        return tuple(self._kept(own, pool) for pool in self._pools(own, other))

    def _pools(self, own: SumOfTerms, other: SumOfTerms) -> list[list[Any]]:
        """Both, so that one child draws the same numbers as two."""
        pairs = (own, other), (other, own)
        return [[*taker, *(term for term in giver if generator().random() < 0.5)] for taker, giver in pairs]

    def _kept(self, parent: SumOfTerms, pool: list[Any]) -> SumOfTerms:
        return SumOfTerms(self.moves.pruned(split(pool)), parent.language)
