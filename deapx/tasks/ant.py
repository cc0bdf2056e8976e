"""The artificial ant, which follows a trail of food on a torus."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from deap import gp

from deapx.core.errors import OptionError, ProgramError, check_count
from deapx.engine import kernels
from deapx.engine.language import Language
from deapx.engine.layout import IF_FOOD, LEFT, MOVE, RIGHT, SEQUENCE
from deapx.engine.scorer import Objective, Values
from deapx.models.model import Model
from deapx.tasks.problem import Problem

Routine = Callable[[Any], None]
"""What `gp.compile` makes of an ant's tree: a function of any object with left(), right(), move() and food_ahead()."""


def left(ant: Any) -> None:
    ant.left()


def right(ant: Any) -> None:
    ant.right()


def move(ant: Any) -> None:
    ant.move()


def if_food_ahead(then: Routine, otherwise: Routine) -> Routine:
    return lambda ant: then(ant) if ant.food_ahead() else otherwise(ant)


def progn(*routines: Routine) -> Routine:
    def in_turn(ant: Any) -> None:
        for routine in routines:
            routine(ant)

    return in_turn


_ROLES: dict[Any, int] = {left: LEFT, right: RIGHT, move: MOVE, if_food_ahead: IF_FOOD, progn: SEQUENCE}


class Trail(Problem):
    """Eat as many pellets, given as (row, column), as can be reached in `steps` turns and moves.

    The ant starts at the top left, facing right, and its program is repeated until the steps are spent.
    """

    def __init__(
        self, pellets: Iterable[tuple[int, int]], size: int = 32, steps: int = 600, name: str = "trail"
    ) -> None:
        self.size, self.steps = check_count("size", size, 1, 1000), check_count("steps", steps, 1, 10**7)
        self.pellets = sorted(
            {tuple(check_count("A pellet's place", at, 0, size - 1) for at in cell) for cell in pellets}
        )
        self.name = name

    def fingerprint(self) -> dict[str, Any]:
        return {"pellets": self.pellets, "size": self.size, "steps": self.steps}

    def language(self, encoding: Any) -> Language:
        pset = gp.PrimitiveSet("ant", 0)
        pset.addPrimitive(if_food_ahead, 2)
        for arity in (2, 3):
            pset.addPrimitive(progn, arity, f"progn{arity}")
        for action in (left, right, move):
            pset.addTerminal(action)
        return Language(pset)

    def objective(self, language: Language, many_outputs: bool) -> Objective:
        if many_outputs:
            raise OptionError(f"{self.name} needs one program, not several. Use the encoding tree or ge.")
        return PelletsEaten(language, self)

    def model(self, language: Language, objective: Any, program: bytes) -> Model:
        model = Model(self, language.formula(program))
        model.train = objective.scores([program])[0][0]
        return model


class PelletsEaten(Objective):
    worst = (-math.inf,)

    def __init__(self, language: Language, trail: Trail) -> None:
        self.trail, size = trail, trail.size
        self._roles = np.array([_ROLES.get(primitive.value, -1) for primitive in language.foreign], np.int64)
        self._food = np.zeros(size * size, np.uint8)
        self._food[[row * size + column for row, column in trail.pellets]] = 1
        cell, heading = np.divmod(np.arange(4 * size * size), 4)  # headings run clockwise from the right
        row, column = cell // size + np.array([0, 1, 0, -1])[heading], cell % size + np.array([1, 0, -1, 0])[heading]
        self._ahead = (4 * (row % size * size + column % size) + heading).astype(np.uint32)

    def scores(self, programs: Sequence[bytes]) -> list[Values]:
        walk, steps = kernels.trail.pellets_eaten, self.trail.steps
        eaten = [walk(program, self._roles, self._ahead, self._food, steps) for program in programs]
        if -1 in eaten:
            raise ProgramError("An ant's program may use only if_food_ahead, progn2, progn3, left, right and move.")
        return [(float(count),) for count in eaten]
