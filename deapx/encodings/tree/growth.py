"""Random trees that respect a primitive set's types."""

import math
from typing import Any

from deapx.core.errors import OptionError
from deapx.core.randomness import generator
from deapx.engine.language import Language

# What may go in a place: a node with its word (or an ephemeral's class, with None), and the menus of its operands.
Menu = list[tuple[Any, bytes | None, tuple["Menu", ...]]]


class Grower:
    """Grows subtrees from menus that are worked out once for each type and height.

    Only what can be finished within the height is on a menu. A type that needs more height than is left gets the
    least that it needs.
    """

    def __init__(self, language: Language) -> None:
        self.language = language
        self._menus: dict[tuple[type, int, bool], Menu] = {}
        self._least: dict[type, float] = {}

    def grow(self, kind: type, height: int, full: bool = False, branch: bool = False) -> tuple[list[Any], bytes]:
        """The nodes and the code of a subtree of at most this height.

        Each node is drawn evenly from the functions and terminals that fit. With `full`, it is a function wherever
        one fits. With `branch`, at least the root is.
        """
        menu = self._menus.get((kind, height, full)) or self._build(kind, height, full)
        if branch:
            menu = [choice for choice in menu if choice[2]] or menu
        nodes, words, waiting, random = [], [], [menu], generator().random
        while waiting:
            menu = waiting.pop()
            node, word, operands = menu[int(random() * len(menu))]
            if word is None:
                node = node()
                word = self.language.word(node)
            nodes.append(node)
            words.append(word)
            waiting += operands
        return nodes, b"".join(words)

    def can_grow(self, kind: type) -> bool:
        """Whether any tree of this type can be finished."""
        return (self._least or self._least_heights()).get(kind, math.inf) < math.inf

    def _build(self, kind: type, height: int, full: bool) -> Menu:
        if not self.can_grow(kind):
            raise OptionError(f"No tree of type {kind.__name__} can be finished: add a terminal of that type.")
        least, unfilled = self._least, [(kind, height)]
        result = self._menus[kind, height, full] = []
        while unfilled:
            kind, height = unfilled.pop()
            menu, room = self._menus[kind, height, full], int(max(height, least[kind]))
            for node in self.language.functions(kind):
                if all(least[operand] < room for operand in node.args):
                    for operand in node.args:
                        if (operand, room - 1, full) not in self._menus:
                            self._menus[operand, room - 1, full] = []
                            unfilled.append((operand, room - 1))
                    operands = tuple(self._menus[operand, room - 1, full] for operand in reversed(node.args))
                    menu.append((node, self.language.word(node), operands))
            if not (full and menu):
                for node in self.language.leaves(kind):
                    menu.append((node, None if isinstance(node, type) else self.language.word(node), ()))
        return result

    def _least_heights(self) -> dict[type, float]:
        language = self.language
        least = self._least = {kind: 0 if language.leaves(kind) else math.inf for kind in language.pset.primitives}
        for _ in least:
            for kind in least:
                heights = (1 + max(map(least.__getitem__, node.args)) for node in language.functions(kind))
                least[kind] = min([least[kind], *heights])
        return least
