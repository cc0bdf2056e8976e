"""The six tree operators of Batista, Rodrigues and Silva (2019), and three more. All respect a primitive set's types.

One that finds nothing to do, such as `shrink` on a lone leaf, gives a copy.
"""

from collections.abc import Sequence
from typing import Any

from deapx.core.randomness import generator
from deapx.encodings.base import Operator
from deapx.encodings.tree.growth import Grower
from deapx.encodings.tree.individual import Tree
from deapx.encodings.tree.representation import Subtree, Trees
from deapx.engine.language import Language

GROWN_HEIGHT = 4
INSERTED_HEIGHT = 2


def pick(choices: Any) -> Any:
    return choices[int(generator().random() * len(choices))]


class TreeOperator(Operator):
    makes = Tree

    def __init__(self, trees: Trees) -> None:
        self.trees = trees

    def overwrite(self, individual: Any, child: Tree) -> None:
        list.__setitem__(individual, slice(None), child)
        if isinstance(individual, Tree):
            individual.keep_code(self.trees.language, child.code)

    def copy(self, tree: Any) -> Tree:
        return self.trees.new(tree, self.trees.program(tree))


class SubtreeCrossover(TreeOperator):
    """Swaps the subtrees at one evenly chosen node of each parent, the root included."""

    parents = 2

    def points(self, first: Any, second: Any) -> tuple[int, int] | None:
        random = generator().random
        at = int(random() * len(first))
        if not self.trees.typed:
            return at, int(random() * len(second))
        wanted = self.trees.place_type(first, at)
        places = enumerate(zip(second, self.trees.place_types(second), strict=True))
        fitting = [i for i, (node, kind) in places if issubclass(node.ret, wanted) and issubclass(first[at].ret, kind)]
        return (at, pick(fitting)) if fitting else None

    def child(self, first: Any, second: Any) -> Tree | None:
        points, trees = self.points(first, second), self.trees
        return trees.graft(first, points[0], second, trees.program(second), points[1]) if points else self.copy(first)

    def children(self, first: Any, second: Any) -> tuple[Tree | None, ...]:
        points, trees = self.points(first, second), self.trees
        if points is None:
            return self.copy(first), self.copy(second)
        return (
            trees.graft(first, points[0], second, trees.program(second), points[1]),
            trees.graft(second, points[1], first, trees.program(first), points[0]),
        )


class SubtreeMutation(TreeOperator):
    """Replaces an evenly chosen subtree by a grown one of height at most 4."""

    def child(self, tree: Any) -> Tree | None:
        at, trees = int(generator().random() * len(tree)), self.trees
        nodes, code = trees.grow(trees.place_type(tree, at), GROWN_HEIGHT)
        return trees.graft(tree, at, nodes, code, 0)


class HomologousCrossover(TreeOperator):
    """Walks both trees from the root, descending where their nodes take the same arguments.

    At each pair, at even odds, it swaps the two symbols if it is to descend, and the two subtrees if not.
    """

    parents = 2

    def pieces(self, first: Any, second: Any) -> tuple[list[Any], list[Any]]:
        pieces: tuple[list[Any], list[Any]] = [], []
        i = j = 0
        while i < len(first):
            alike = getattr(first[i], "args", None) == getattr(second[j], "args", None)
            end_i, end_j = (i + 1, j + 1) if alike else (self.trees.end(first, i), self.trees.end(second, j))
            swap = generator().random() < 0.5  # both parents ask for the same type, so either fits in both places
            pieces[swap].append((first, i, end_i))
            pieces[not swap].append((second, j, end_j))
            i, j = end_i, end_j
        return pieces

    def child(self, first: Any, second: Any) -> Tree | None:
        return self.trees.from_pieces(self.pieces(first, second)[0])

    def children(self, first: Any, second: Any) -> tuple[Tree | None, ...]:
        return tuple(map(self.trees.from_pieces, self.pieces(first, second)))


class PointMutation(TreeOperator):
    """Gives an evenly chosen node another symbol that takes the same arguments. A constant may become a new one."""

    def child(self, tree: Any) -> Tree:
        at, language = int(generator().random() * len(tree)), self.trees.language
        old, kind = tree[at], self.trees.place_type(tree, at)
        if old.arity:
            choices = [node for node in language.pset.primitives[kind] if node.args == old.args]
        else:
            choices = language.leaves(kind)
        if all(_same_symbol(node, old) for node in choices):
            return self.copy(tree)
        while _same_symbol(new := pick(choices), old):
            pass
        return self.trees.relabel(tree, at, new() if isinstance(new, type) else new)


def _same_symbol(choice: Any, node: Any) -> bool:
    return not isinstance(choice, type) and choice.name == node.name


class SwapMutation(TreeOperator):
    """Exchanges two subtrees, neither inside the other. Every such pair is as likely as any other."""

    def child(self, tree: Any) -> Tree | None:
        size, trees = len(tree), self.trees
        kinds = trees.place_types(tree) if trees.typed else None
        is_chain = all(node.arity for node in tree[:-1])
        # Pairs are drawn until one fits. With types none may, so there is an end to the tries.
        for _ in range(0 if is_chain else 10 * size * (1 if kinds else size)):
            i, j = sorted((int(generator().random() * size), int(generator().random() * size)))
            end_i = trees.end(tree, i)
            if j >= end_i and (not kinds or (issubclass(tree[i].ret, kinds[j]) and issubclass(tree[j].ret, kinds[i]))):
                end_j = trees.end(tree, j)
                spans = (0, i), (j, end_j), (end_i, j), (i, end_i), (end_j, size)
                return trees.from_pieces([(tree, *span) for span in spans])
        return self.copy(tree)


class ShrinkMutation(TreeOperator):
    """Replaces an evenly chosen function node, the root included, by one of its proper descendants."""

    def child(self, tree: Any) -> Tree | None:
        if len(tree) == 1:
            return self.copy(tree)
        while not tree[at := int(generator().random() * len(tree))].arity:
            pass
        trees, below = self.trees, self.heirs(tree, at)
        if trees.typed:
            kind = trees.place_type(tree, at)
            below = [position for position in below if issubclass(tree[position].ret, kind)]
        return trees.graft(tree, at, tree, trees.program(tree), pick(below)) if below else self.copy(tree)

    def heirs(self, tree: Any, at: int) -> Sequence[int]:
        """The nodes that may take the place of the one at `at`."""
        return range(at + 1, self.trees.end(tree, at))


class InsertMutation(TreeOperator):
    """Puts a new function above an evenly chosen subtree, and grows its other arguments to a height of 0 to 2.

    No other mutation adds to a tree without destroying a part of it.
    """

    def child(self, tree: Any) -> Tree | None:
        at, trees = int(generator().random() * len(tree)), self.trees
        openings = trees.remembered(_openings, trees.place_type(tree, at), tree[at].ret)
        if not openings:
            return self.copy(tree)
        function, kept = pick(openings)
        nodes, code = [function], trees.language.word(function)
        for argument, kind in enumerate(function.args):
            if argument == kept:
                more_nodes, more_code = trees.subtree(tree, at)
            else:
                more_nodes, more_code = self.argument(tree, kind)
            nodes, code = nodes + more_nodes, code + more_code
        return trees.graft(tree, at, nodes, code, 0)

    def argument(self, tree: Any, kind: type) -> Subtree:
        return grown(self.trees, kind)


class ReuseMutation(InsertMutation):
    """An insertion whose other arguments are copies of the tree's own subtrees, as a crossover would bring them."""

    def argument(self, tree: Any, kind: type) -> Subtree:
        return reused(self.trees, tree, kind)


class RemoveMutation(ShrinkMutation):
    """Undoes an insertion: replaces an evenly chosen function node by one of its own arguments."""

    def heirs(self, tree: Any, at: int) -> Sequence[int]:
        starts = [at + 1]
        for _ in range(tree[at].arity - 1):
            starts.append(self.trees.end(tree, starts[-1]))
        return starts


def grown(trees: Trees, kind: type) -> Subtree:
    """A random tree of height 0 to 2."""
    return trees.grow(kind, int(generator().random() * (INSERTED_HEIGHT + 1)))


def reused(trees: Trees, tree: Any, kind: type) -> Subtree:
    """An evenly chosen subtree, or a grown one if that is of another type."""
    start = int(generator().random() * len(tree))
    return trees.subtree(tree, start) if issubclass(tree[start].ret, kind) else grown(trees, kind)


def _openings(language: Language, place: type, subtree: type) -> list[tuple[Any, int]]:
    """Each function that fits the place, with each argument of it that the subtree can be."""
    can_grow = Grower(language).can_grow
    return [
        (function, kept)
        for function in language.functions(place)
        for kept, kind in enumerate(function.args)
        if issubclass(subtree, kind) and all(map(can_grow, function.args[:kept] + function.args[kept + 1 :]))
    ]
