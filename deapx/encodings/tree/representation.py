"""How trees are made, joined, read and stored."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from deap import gp

from deapx.core.errors import OptionError, ProgramError
from deapx.core.randomness import generator
from deapx.encodings.tree.growth import Grower
from deapx.encodings.tree.individual import Tree
from deapx.engine import kernels
from deapx.engine.code import MAX_NODES, WORD
from deapx.engine.language import Language, ephemeral_with

_replace = list.__setitem__  # without DEAP's checks, which cost more than the rest of an operator
_ATTEMPTS = 200
Fact = TypeVar("Fact")
Subtree = tuple[list[Any], bytes]  # its nodes and its code


class Trees:
    """The trees of one language, within limits on their height and size."""

    def __init__(self, language: Language, max_height: int, max_size: int, heights: tuple[int, int]) -> None:
        self.language, self.max_height, self.max_size, self.heights = language, max_height, max_size, heights
        self.program, self.size = language.encode, len
        self.typed = len(language.pset.primitives) > 1
        self.grow = Grower(language).grow
        self._facts: dict[Hashable, Any] = {}
        self._names = {id(node): name for name, node in language.pset.mapping.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.language, self.max_height, self.max_size, self.heights)

    def remembered(self, function: Callable[..., Fact], *arguments: Hashable) -> Fact:
        """`function(language, *arguments)`, worked out once."""
        if (key := (function, arguments)) not in self._facts:
            self._facts[key] = function(self.language, *arguments)
        fact: Fact = self._facts[key]
        return fact

    def new(self, nodes: list[Any], code: bytes) -> Tree:
        tree: Tree = Tree(nodes)
        tree.keep_code(self.language, code)
        return tree

    def create(self, count: int) -> list[Tree]:
        """Ramped half-and-half: each tree is full or grown, at even odds, to a height drawn evenly from `heights`."""
        (low, high), random = self.heights, generator().random
        return [self.random_tree(low + int(random() * (high - low + 1)), random() < 0.5, low > 0) for _ in range(count)]

    def random_tree(self, height: int, full: bool, branch: bool = False) -> Tree:
        """A tree within the limits. Whenever one comes out too large, the next try is a level lower."""
        for attempt in range(_ATTEMPTS):
            room = max(min(height, self.max_height) - attempt, 0)
            tree = self.new(*self.grow(self.language.pset.ret, room, full, branch))
            if self.fits(tree):
                return tree
        raise OptionError(f"No tree fits max_height={self.max_height} and max_size={self.max_size}: raise them.")

    def fits(self, tree: Tree) -> bool:
        return len(tree) <= self.max_size and bool(kernels.shape.graft(tree.code, 0, tree.code, 0, self.max_height)[2])

    def end(self, tree: Any, start: int) -> int:
        """Where the subtree at `start` ends."""
        code = self.program(tree)
        end: int = kernels.shape.graft(code, start, code, start, MAX_NODES)[0]
        return end

    def subtree(self, tree: Any, start: int) -> Subtree:
        end = self.end(tree, start)
        return tree[start:end], self.program(tree)[start * WORD : end * WORD]

    def graft(self, tree: Any, at: int, donor: list[Any], donor_code: bytes, start: int) -> Tree | None:
        """`tree` with the donor's subtree at `start` in place of its own at `at`, or None if that breaks a limit."""
        code = self.program(tree)
        end, donor_end, low_enough = kernels.shape.graft(code, at, donor_code, start, self.max_height)
        if not low_enough or len(tree) - end + at + donor_end - start > self.max_size:
            return None
        child: Tree = Tree(tree)
        _replace(child, slice(at, end), donor[start:donor_end])
        child.language = self.language
        child.code = code[: at * WORD] + donor_code[start * WORD : donor_end * WORD] + code[end * WORD :]
        return child

    def relabel(self, tree: Any, at: int, node: Any) -> Tree:
        """`tree` with another node of the same arity at `at`."""
        code = self.program(tree)
        child = self.new(tree, code[: at * WORD] + self.language.word(node) + code[(at + 1) * WORD :])
        _replace(child, at, node)
        return child

    def from_pieces(self, pieces: list[tuple[Any, int, int]]) -> Tree | None:
        """The tree made of these (tree, start, end) runs of nodes, or None if it breaks a limit."""
        nodes, words = [], []
        for tree, start, end in pieces:
            nodes += tree[start:end]
            words.append(self.program(tree)[start * WORD : end * WORD])
        child = self.new(nodes, b"".join(words))
        return child if self.fits(child) else None

    def place_types(self, tree: Any) -> list[type]:
        """The type that each node's parent asks for."""
        kinds, waiting = [], [self.language.pset.ret]
        for node in tree:
            kinds.append(waiting.pop())
            waiting += reversed(getattr(node, "args", ()))
        return kinds

    def place_type(self, tree: Any, at: int) -> type:
        return self.place_types(tree)[at] if self.typed else self.language.pset.ret

    def parse(self, text: str) -> Tree:
        tree: Tree = Tree(self.language.decode(self.language.parser().parse(text)))
        self.program(tree)
        if not self.fits(tree):
            raise ProgramError(f"{text[:60]!r} is past max_height={self.max_height} or max_size={self.max_size}.")
        return tree

    def dump(self, tree: Any) -> list[Any]:
        """A name for each of the set's own nodes, and for each constant its ephemeral's name (or "") and value."""
        return [self._names.get(id(node)) or self._dump_node(node) for node in tree]

    def _dump_node(self, node: Any) -> Any:
        if isinstance(type(node), gp.MetaEphemeral):
            return [node.name, node.value]
        name = node.value if isinstance(node, gp.Terminal) and node.conv_fct is str else node.name
        return name if name in self.language.pset.mapping else ["", node.value]

    def load(self, data: list[Any]) -> Tree:
        mapping = self.language.pset.mapping
        tree: Tree = Tree(mapping[entry] if isinstance(entry, str) else self._load_constant(*entry) for entry in data)
        self.program(tree)
        return tree

    def _load_constant(self, name: str, value: Any) -> Any:
        if name:
            return ephemeral_with(self.language.pset.mapping[name], value)
        return gp.Terminal(value, False, type(value) if self.typed else object)
