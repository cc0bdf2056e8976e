"""The estimators' own encoding: an individual is a list of terms, and its operators look at the data."""

import random
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from deapx.core.protocols import Toolbox
from deapx.encodings.base import Operator, copy_attributes, new_toolbox
from deapx.engine.code import WORD
from deapx.engine.language import Language
from deapx.estimators.algebra import split
from deapx.estimators.moves import SHARES, Moves
from deapx.estimators.objective import Terms


class SumOfTerms(list[bytes]):
    """Engine programs, which a read-out weighs and adds up."""

    __slots__ = ("__dict__", "fitness", "uid")

    def __deepcopy__(self, memo: object) -> Self:
        duplicate = type(self)(self)
        copy_attributes(self, duplicate)
        return duplicate


@dataclass(frozen=True)
class GuidedSums:
    """The encoding, which is also its own species. It is made for one problem, whose `moves` it uses."""

    moves: Moves
    language: Language

    many_outputs: ClassVar[bool] = True

    def toolbox(self, language: Language, fitness: type, grammar: str | None = None) -> Toolbox:
        operators: dict[str, Operator] = {name: _Move(self.moves, name) for name in SHARES}
        return new_toolbox(self, fitness, operators | {"mate": _Pool(self.moves)}, [*SHARES, "mate"], SHARES)

    def create(self, count: int) -> list[SumOfTerms]:
        """The stepwise linear model, and then single terms."""
        others = [self.moves.apply("extend", ()) or () for _ in range(count - 1)]
        return [SumOfTerms(terms) for terms in (self.moves.stepwise(), *others)][:count]

    def program(self, individual: SumOfTerms) -> Terms:
        return tuple(individual)

    def size(self, individual: SumOfTerms) -> int:
        return sum(map(len, individual)) // WORD

    def parse(self, text: str) -> SumOfTerms:
        return SumOfTerms(split([self.language.parser().parse(text)]))

    def dump(self, individual: SumOfTerms) -> Any:
        return " + ".join(map(self.language.formula, individual)) or "0"

    def load(self, data: Any) -> SumOfTerms:
        return self.parse(data)


class _Move(Operator):
    makes = SumOfTerms

    def __init__(self, moves: Moves, name: str) -> None:
        self.moves, self.name = moves, name

    def child(self, *parents: SumOfTerms) -> SumOfTerms | None:
        terms = self.moves.apply(self.name, tuple(parents[0]))
        return None if terms is None else SumOfTerms(terms)


class _Pool(Operator):
    """Crossover: a parent takes about half of the other's terms, and keeps those of both that pay."""

    parents, makes = 2, SumOfTerms

    def __init__(self, moves: Moves) -> None:
        self.moves = moves

    def child(self, *parents: SumOfTerms) -> SumOfTerms:
        own, other = parents
        return SumOfTerms(self.moves.pruned(split([*own, *(term for term in other if random.random() < 0.5)])))

    def children(self, *parents: SumOfTerms) -> tuple[SumOfTerms, ...]:
        return self.child(*parents), self.child(*reversed(parents))
