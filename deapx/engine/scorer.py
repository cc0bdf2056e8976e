"""A toolbox's `evaluate`, with the shortcuts that a pure function of programs allows."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

Values = tuple[float, ...]


class Objective:
    """The fitness of programs. It depends on the program alone, never on the batch that it comes in."""

    worst: Values = (math.inf,)
    cases = 0
    """How many there are, if it has `case_errors` and `on_cases`."""

    def scores(self, programs: Sequence[Any]) -> list[Values]:
        raise NotImplementedError

    def score(self, program: Any, limit: float = math.inf) -> Values | None:
        """May give up, with None, once the cost is certain to be beyond `limit`."""
        return self.scores([program])[0]

    def case_errors(self, programs: Sequence[Any]) -> Any:
        """An array with a row for each program and a column for each case. Lower is better."""
        raise NotImplementedError

    def on_cases(self, picks: list[int]) -> "Objective":
        """The same objective on these cases alone."""
        raise NotImplementedError

    def fitted(self, program: Any) -> Any:
        """For a model on data: the program with all that was fitted to it, or `Formulas`, or None if that failed."""
        return program

    def shortlist(self, programs: Sequence[Any]) -> list[Any]:
        """What is worth a model on the front, given the best program of each size."""
        return list(programs)


class Scorer:
    """Evaluates individuals. `program` gives an individual's program, or None if it is invalid.

    The fitness of the last `cache` programs or so is remembered.
    """

    def __init__(self, objective: Objective, program: Callable[[Any], Any], cache: int = 8192) -> None:
        self.objective, self.program, self.cache = objective, program, cache
        self._known: dict[Any, Values] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": {}}

    def fingerprint(self) -> object:
        return self.objective, self.program

    def __call__(self, individual: Any) -> Values:
        return self.within(individual, math.inf) or self.objective.worst

    def within(self, individual: Any, limit: float) -> Values | None:
        """The fitness, or None if the cost was seen to be beyond `limit`. That is no fitness, and is not remembered."""
        program = self.program(individual)
        values = self._known.get(program)
        if values is None:
            values = self.objective.worst if program is None else self.objective.score(program, limit)
            if len(self._known) >= self.cache:
                self._known = {}
            if values is not None and self.cache:
                self._known[program] = values
        return values

    def many(self, individuals: Iterable[Any]) -> list[Values]:
        """The fitness of each individual, from one call to the objective."""
        if len(self._known) >= self.cache:
            self._known = {}
        programs, known = list(map(self.program, individuals)), self._known
        known[None] = self.objective.worst
        new = [program for program in programs if program not in known]
        known.update(zip(new, self.objective.scores(new), strict=True))
        return list(map(known.__getitem__, programs))

    def map(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        """A toolbox's `map`. Anything but a bare scorer, such as one under a penalty decorator, is mapped as usual."""
        scorer = bare_scorer(function)
        return list(map(function, *iterables)) if scorer is None else scorer.many(*iterables)


def unwrapped(function: Any) -> Any:
    """What a toolbox's alias was registered with, provided that no arguments were bound to it."""
    while type(function) is partial and not function.args and not function.keywords:
        function = function.func
    return function


def bare_scorer(function: Any) -> Scorer | None:
    """The scorer that `function` is. Attributes would prove nothing, since they survive `toolbox.decorate`."""
    function = unwrapped(function)
    return function if isinstance(function, Scorer) and type(function).__call__ is Scorer.__call__ else None
