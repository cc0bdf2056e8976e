"""Permutations, and how they are made, read and stored."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from deapx.core.errors import ProgramError
from deapx.core.messages import quoted
from deapx.core.randomness import generator
from deapx.encodings.base import copy_attributes

if TYPE_CHECKING:
    _Numbers = array[int]
else:
    _Numbers = array


class Permutation(_Numbers):
    """The numbers from 0 to n − 1 in some order, as an `array.array`. As text they count from 1, as the files do.

    `places` is where the moves last saw each number. They notice when it is out of date, so edit the array freely.
    """

    __slots__ = ("__dict__", "fitness", "places", "uid")
    places: _Numbers

    def __new__(cls, items: Iterable[int] = ()) -> Self:
        made = cast(Self, super().__new__(cls, "q", items))
        made.places = array("q", bytes(made.itemsize * len(made)))
        return made

    def __deepcopy__(self, memo: object) -> Self:
        duplicate = cast(Self, array.__new__(type(self), "q", self))
        duplicate.places = self.places[:]
        copy_attributes(self, duplicate)
        return duplicate

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        slots = {name: getattr(self, name) for name in ("fitness", "uid") if hasattr(self, name)}
        return type(self), (self.tolist(),), (dict(vars(self)), slots)

    def __str__(self) -> str:
        return " ".join([str(item + 1) for item in self])

    def __repr__(self) -> str:
        return f"Permutation({self.tolist()})"


def checked(items: Iterable[int], size: int) -> _Numbers:
    """The items as kernels take them. A tour that skipped a city would otherwise pass for a short one."""
    order = items if isinstance(items, Permutation) else array("q", list(items))
    if len(order) != size or not np.array_equal(np.sort(np.frombuffer(order, np.int64)), np.arange(size)):
        raise ProgramError(f"An individual must hold each number from 0 to {size - 1} once, not {list(order)!r:.80}.")
    return order


@dataclass(frozen=True)
class Orders:
    """The representation of permutations of `length` items."""

    length: int

    def create(self, count: int) -> list[Permutation]:
        shuffler = np.random.default_rng(generator().getrandbits(64))
        return [Permutation(shuffler.permutation(self.length).tolist()) for _ in range(count)]

    def program(self, individual: Permutation) -> tuple[int, ...]:
        return tuple(individual)

    def size(self, individual: Permutation) -> int:
        return self.length

    def parse(self, text: str) -> Permutation:
        try:
            return self.load([int(word) - 1 for word in text.replace(",", " ").split()])
        except (ValueError, OverflowError):
            raise ProgramError(f"Write each number from 1 to {self.length} once, not {quoted(text)}.") from None

    def dump(self, individual: Permutation) -> list[int]:
        return individual.tolist()

    def load(self, data: Any) -> Permutation:
        return Permutation(checked(data, self.length))
