"""Applying a toolbox's operators without ever changing a parent."""

import copy
from collections.abc import Iterator, Sequence
from itertools import islice, repeat
from typing import Any

from deapx.core.errors import OptionError
from deapx.core.messages import counted
from deapx.core.moves import Move
from deapx.core.protocols import Individual, Toolbox
from deapx.core.run import Birth
from deapx.encodings.base import Maximised, Minimised, Operator, clone, same_genes
from deapx.engine.scorer import unwrapped
from deapx.runner.cloning import cloner

NO_MATES: Iterator[Individual] = iter(())
_NEED_NO_INIT, _blank = {Minimised, Maximised}, object.__new__


class Variation:
    """One operator of a toolbox.

    `direct` is the operator itself if it is one of ours, undecorated, and the toolbox clones in the plain way. Then
    it can build a child straight from the parents, which gives the same child as changing a clone would.
    """

    def __init__(self, toolbox: Toolbox, name: str, parents: int) -> None:
        self.name, self.parents = name, parents
        self.function, self.clone = getattr(toolbox, name), cloner(toolbox)
        operator = unwrapped(self.function)
        plain = (
            isinstance(operator, Operator)
            and operator.parents == parents <= 2
            and unwrapped(toolbox.clone) in (clone, copy.deepcopy)
        )
        self.direct: Any = operator if plain else None
        self.makes = operator.makes if plain else None
        self.move: Any = operator if isinstance(operator, Move) and parents == 1 else None

    def current(self, toolbox: Toolbox) -> "Variation":
        """A plugin may have registered another operator under this name."""
        return self if getattr(toolbox, self.name) is self.function else Variation(toolbox, self.name, self.parents)

    def birth(self, parent: Individual, mates: Iterator[Individual]) -> Birth:
        """The first child, without a fitness."""
        if type(parent) is not self.makes or parent.__dict__:
            return self._from_clones((parent, *islice(mates, self.parents - 1)), 1)[0]
        if self.parents == 1:
            return self._finished((parent,), parent, self.direct.child(parent))
        if type(mate := next(mates)) is not self.makes:
            return self._from_clones((parent, mate), 1)[0]
        return self._finished((parent, mate), parent, self.direct.child(parent, mate))

    def births(self, parents: Sequence[Individual]) -> list[Birth]:
        """A child in place of each parent."""
        parent = parents[0]
        if len(parents) == 1:
            return [self.birth(parent, NO_MATES)]
        if type(parent) is type(parents[-1]) is self.makes and not parent.__dict__ and not parents[-1].__dict__:
            return list(map(self._finished, repeat(parents), parents, self.direct.children(*parents)))
        return self._from_clones(parents, len(parents))

    def _finished(self, parents: Sequence[Individual], parent: Individual, child: Individual | None) -> Birth:
        birth = (
            Birth(self.name, parents, child)
            if child is not None
            else Birth(self.name, parents, self.clone(parent), True)
        )
        kind = type(parent.fitness)
        birth.child.fitness = _blank(kind) if kind in _NEED_NO_INIT else kind()
        return birth

    def _from_clones(self, parents: Sequence[Individual], count: int) -> list[Birth]:
        clones = list(map(self.clone, parents))
        made = self.function(*clones)
        if not isinstance(made, (tuple, list)) or len(made) < count or not hasattr(made[0], "fitness"):
            raise OptionError(
                f"toolbox.{self.name} must return a tuple of {counted(count, 'individual')} or more, "
                f"not {type(made).__name__}. Is a comma missing, as in `return individual,`?"
            )
        births: list[Birth] = []
        taken, own = list(map(id, parents)), list(map(id, clones))
        for child in made[:count]:
            # `gp.staticLimit` answers with a copy of a parent in place of the clone, and may give the same copy twice.
            fallback = id(child) not in own and any(same_genes(child, parent) for parent in parents)
            if id(child) in taken:
                child = self.clone(child)
            taken.append(id(child))
            del child.fitness.values
            births.append(Birth(self.name, parents, child, fallback))
        return births
