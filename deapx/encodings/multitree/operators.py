"""M3GP's operators (Muñoz, Silva and Trujillo 2015)."""

from bisect import bisect
from itertools import accumulate

from deapx.core.randomness import generator
from deapx.encodings.base import Operator, clone
from deapx.encodings.multitree.representation import MultiTree, MultiTrees
from deapx.encodings.tree.constants import FitConstants
from deapx.encodings.tree.individual import Tree
from deapx.encodings.tree.operators import GROWN_HEIGHT, TreeOperator


def _any_dimension(individual: MultiTree) -> int:
    return int(generator().random() * len(individual))


def _dimension_by_size(individual: MultiTree) -> int:
    """Drawing a tree by its size, and then one of its nodes, gives every node the same chance."""
    ends = list(accumulate(map(len, individual)))
    return bisect(ends, generator().random() * ends[-1])


def _with(individual: MultiTree, dimension: int, tree: Tree | None) -> MultiTree | None:
    if tree is None:
        return None
    child = MultiTree(individual)
    child[dimension] = tree
    return child


def without_dimension(individual: MultiTree, dimension: int) -> MultiTree | None:
    """A toolbox's `prune`: None if there is no such dimension, or no other."""
    if len(individual) == 1 or dimension >= len(individual):
        return None
    return MultiTree(individual[:dimension] + individual[dimension + 1 :])


class MultiTreeOperator(Operator):
    makes = MultiTree

    def overwrite(self, individual: MultiTree, child: MultiTree) -> None:
        individual[:] = map(clone, child)


class MutateTree(MultiTreeOperator):
    """A tree mutation, at a node chosen evenly among all of the individual's."""

    def __init__(self, operator: TreeOperator) -> None:
        self.operator = operator

    def child(self, individual: MultiTree) -> MultiTree | None:
        dimension = _dimension_by_size(individual)
        return _with(individual, dimension, self.operator.child(individual[dimension]))


class FitAllConstants(MultiTreeOperator):
    """Fits the constants of all trees together, as the terms of one linear model."""

    def __init__(self, operator: FitConstants) -> None:
        self.operator = operator

    def child(self, individual: MultiTree) -> MultiTree | None:
        return None if (fitted := self.operator.fitted(individual)) is None else MultiTree(fitted)


class CrossTrees(MultiTreeOperator):
    """A tree crossover, at one node chosen evenly among all of each parent's."""

    parents = 2

    def __init__(self, operator: TreeOperator) -> None:
        self.operator = operator

    def child(self, first: MultiTree, second: MultiTree) -> MultiTree | None:
        i, j = _dimension_by_size(first), _dimension_by_size(second)
        return _with(first, i, self.operator.child(first[i], second[j]))

    def children(self, first: MultiTree, second: MultiTree) -> tuple[MultiTree | None, ...]:
        i, j = _dimension_by_size(first), _dimension_by_size(second)
        trees = self.operator.children(first[i], second[j])
        return _with(first, i, trees[0]), _with(second, j, trees[1])


class SwapDimensions(MultiTreeOperator):
    """Exchanges one whole tree of each parent."""

    parents = 2

    def child(self, first: MultiTree, second: MultiTree) -> MultiTree | None:
        return self.children(first, second)[0]

    def children(self, first: MultiTree, second: MultiTree) -> tuple[MultiTree | None, ...]:
        i, j = _any_dimension(first), _any_dimension(second)
        return _with(first, i, second[j]), _with(second, j, first[i])


class AddDimension(MultiTreeOperator):
    """Appends a grown tree."""

    def __init__(self, representation: MultiTrees) -> None:
        self.representation = representation

    def child(self, individual: MultiTree) -> MultiTree | None:
        if len(individual) >= self.representation.max_dimensions:
            return None
        return MultiTree([*individual, self.representation.trees.random_tree(GROWN_HEIGHT, full=False)])


class RemoveDimension(MultiTreeOperator):
    """Deletes one tree, unless it is the only one."""

    def child(self, individual: MultiTree) -> MultiTree:
        return without_dimension(individual, _any_dimension(individual)) or MultiTree(individual)
