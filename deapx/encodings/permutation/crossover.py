"""Crossover of permutations."""

from typing import Any

import numpy as np

from deapx.core.randomness import generator
from deapx.encodings.base import Operator
from deapx.encodings.permutation.representation import Permutation


class OrderCrossover(Operator):
    """Davis (1985), for tours: a stretch of one parent, and then the other cities in the order of the other parent."""

    parents = 2
    makes = Permutation

    def child(self, *parents: Any) -> Permutation:
        first, second = map(np.asarray, parents)
        stretch = np.roll(first, generator().randrange(len(first)))[: generator().randrange(1, len(first))]
        onwards = np.roll(second, -int(np.argmax(second == stretch[-1])))
        return Permutation(np.concatenate([stretch, onwards[~np.isin(onwards, stretch)]]).tolist())

    def children(self, *parents: Any) -> tuple[Permutation, ...]:
        return self.child(*parents), self.child(*reversed(parents))


class CycleCrossover(OrderCrossover):
    """Oliver, Smith and Holland (1987), for assignments: each facility has the location that one parent gives it."""

    def child(self, *parents: Any) -> Permutation:
        first, second = parents
        place_of = {item: place for place, item in enumerate(first)}
        child, open_places = Permutation(first), set(range(len(first)))
        for place in range(len(first)):
            from_second = place in open_places and generator().random() < 0.5
            while place in open_places:
                open_places.remove(place)
                if from_second:
                    child[place] = second[place]
                place = place_of[second[place]]
        return child
