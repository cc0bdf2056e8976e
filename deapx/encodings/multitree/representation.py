"""Individuals that are lists of trees, one for each dimension of their output."""

from typing import Any, Self

from deapx.core.errors import ProgramError
from deapx.encodings.base import clone, copy_attributes
from deapx.encodings.tree.individual import Tree
from deapx.encodings.tree.representation import Trees


class MultiTree(list[Tree]):
    """A child shares its unchanged trees with its parent. A clone has its own, and may be edited."""

    __slots__ = ("__dict__", "fitness", "uid")

    def __deepcopy__(self, memo: object) -> Self:
        duplicate = type(self)(map(clone, self))
        copy_attributes(self, duplicate)
        return duplicate

    def __str__(self) -> str:
        return "; ".join(map(str, self))


class MultiTrees:
    """Lists of up to `max_dimensions` trees, which start as one full tree."""

    def __init__(self, trees: Trees, max_dimensions: int) -> None:
        self.trees, self.max_dimensions = trees, max_dimensions

    def create(self, count: int) -> list[MultiTree]:
        return [MultiTree([self.trees.random_tree(self.trees.heights[1], full=True)]) for _ in range(count)]

    def program(self, individual: MultiTree) -> tuple[bytes, ...]:
        return tuple(map(self.trees.program, individual))

    def size(self, individual: MultiTree) -> int:
        return sum(map(len, individual))

    def parse(self, text: str) -> MultiTree:
        """Semicolons separate the trees."""
        individual = MultiTree(map(self.trees.parse, text.split(";")))
        if len(individual) > self.max_dimensions:
            raise ProgramError(f"The program has {len(individual)} trees, past max_dimensions={self.max_dimensions}.")
        return individual

    def dump(self, individual: MultiTree) -> list[Any]:
        return list(map(self.trees.dump, individual))

    def load(self, data: list[Any]) -> MultiTree:
        return MultiTree(map(self.trees.load, data))
