"""Mutations that change only the constants of a tree: those that an ephemeral drew, and never a set's fixed ones."""

import math
from collections.abc import Sequence
from typing import Any

from deap import gp

from deapx.core.randomness import generator
from deapx.encodings.tree.fitted import FittedOperator
from deapx.encodings.tree.individual import Tree
from deapx.encodings.tree.operators import TreeOperator, pick
from deapx.encodings.tree.representation import Trees
from deapx.engine.code import WORD
from deapx.engine.language import ephemeral_with
from deapx.symbolic.constants import Template

FITTED_AT_ONCE = 16
STEPS = 3


class NudgeMutation(TreeOperator):
    """Multiplies one constant by 1 + N(0, 1) × 10^U(−2, 0). A whole number stays whole, and moves by at least 1."""

    def child(self, tree: Any) -> Tree:
        if not (places := _places(tree, (float, int))):
            return self.copy(tree)
        at, random = pick(places), generator()
        value = tree[at].value
        step = (value or 1) * random.normalvariate(0, 1) * 10 ** random.uniform(-2, 0)
        if isinstance(value, int):
            step = round(step) or int(math.copysign(1, step))
        return _with_value(self.trees, tree, at, value + step)


class FitConstants(FittedOperator):
    """A few Levenberg-Marquardt steps on the squared error, for up to 16 constants. Whole numbers stay as they are."""

    def child(self, tree: Any) -> Tree | None:
        return None if (fitted := self.fitted([tree])) is None else fitted[0]

    def fitted(self, trees: Sequence[Any]) -> list[Tree] | None:
        """For the terms of one linear model. None if the budget is too near its end."""
        fitter, children = self.fitter(), list(map(self.copy, trees))
        places = [(owner, at) for owner, tree in enumerate(trees) for at in _places(tree, (float,))]
        if len(places) > FITTED_AT_ONCE:
            places = generator().sample(places, FITTED_AT_ONCE)
        cost = 1 + len(places)  # of a pass: the model itself, and once more for each derivative
        passes = int(min(1 + STEPS, self.spare_evaluations() / cost))
        if not places:
            return children
        if passes < 2:
            self.give_up()
            return None
        slots = [(owner, at * WORD, number) for number, (owner, at) in enumerate(places)]
        template = Template([tree.code for tree in children], slots, [trees[owner][at].value for owner, at in places])
        fit = fitter.fit(template, STEPS, tolerance=1e-4, budget=passes)
        self.charge(fit.evaluations * cost)
        if passes <= STEPS:
            self.give_up()
        for (owner, at), value in zip(places, fit.values, strict=True):
            children[owner] = _with_value(self.trees, children[owner], at, value)
        return children


def _places(tree: Any, kinds: tuple[type, ...]) -> list[int]:
    """Where the constants of these types are."""
    ephemeral = gp.MetaEphemeral
    drawn = [at for at, node in enumerate(tree) if type(type(node)) is ephemeral]
    return [at for at in drawn if isinstance(value := tree[at].value, kinds) and type(value) is not bool]


def _with_value(trees: Trees, tree: Any, at: int, value: float) -> Tree:
    return trees.relabel(tree, at, ephemeral_with(type(tree[at]), value))
