"""Errors on each case, from the engine or from a user's `evaluate`. They are worked out only when asked for."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import tools

from deapx.core.errors import OptionError
from deapx.core.protocols import Individual, Toolbox, traits_of
from deapx.engine.scorer import bare_scorer
from deapx.engine.table import Floats
from deapx.runner.evaluation import Evaluation

MOST_CELLS = 2**23
"""Of a population's errors. A larger table gives lexicase a new share of its rows each generation."""

_DEAPS = (tools.selLexicase, tools.selEpsilonLexicase, tools.selAutomaticEpsilonLexicase)
_NO_CASES = (
    "This selection needs an error for each case, and `evaluate` gives only a total. Problems on data and circuits "
    "have them, unless `evaluate` is decorated. Your own can `return deapx.Cases(errors)`."
)


def case_count(evaluation: Evaluation, example: Individual) -> int:
    """`example` has been evaluated on all cases."""
    scorer = bare_scorer(evaluation.evaluate)
    return _checked(scorer.objective.cases) if scorer else case_errors(evaluation, [example]).shape[1]


def case_errors(evaluation: Evaluation, individuals: Sequence[Individual]) -> Floats:
    """A row for each individual. Lower is better, and NaN is as bad as infinity."""
    if scorer := bare_scorer(evaluation.evaluate):
        programs = list(map(scorer.program, individuals))
        valid, width = [program for program in programs if program is not None], _checked(scorer.objective.cases)
        if len(valid) == len(programs):
            return np.asarray(scorer.objective.case_errors(valid), float)
        errors = np.full((len(programs), width), math.inf)
        if valid:
            errors[[program is not None for program in programs]] = scorer.objective.case_errors(valid)
        return errors
    rows = [_users_errors(evaluation, individual) for individual in individuals]
    widths = {len(row) for row in rows if row is not None}
    if len(widths) > 1:
        raise OptionError(f"`evaluate` must give all the same number of cases, not {min(widths)} and {max(widths)}.")
    worst = np.full(max(widths, default=1), math.inf)
    return np.array([worst if row is None else row for row in rows])


def _users_errors(evaluation: Evaluation, individual: Individual) -> Any:
    """None for an individual that failed as a whole."""
    fitness = individual.fitness
    if not hasattr(fitness, "cases") and math.isfinite(fitness.wvalues[0]):  # a clone's fitness does not keep them
        if not evaluation.gives_cases and len(fitness.wvalues) > 1:
            return np.negative(fitness.wvalues)  # DEAP's way: an objective for each case
        fitness = next(evaluation.each([evaluation.clone(individual)])).fitness
        _checked(evaluation.gives_cases)
    return -np.sign(fitness.weights[0]) * fitness.cases if hasattr(fitness, "cases") else None


def _checked(count: int) -> int:
    if not count:
        raise OptionError(_NO_CASES)
    return count


def refuse_blind_lexicase(toolbox: Toolbox, evaluation: Evaluation) -> None:
    """DEAP's selectors take a fitness's values for the cases, and ours hold only the total."""
    select = getattr(toolbox, "select", None)
    while select is not None and select not in _DEAPS:
        select = getattr(select, "func", None) or getattr(select, "__wrapped__", None)
    is_total = evaluation.gives_cases or bare_scorer(evaluation.evaluate) or traits_of(toolbox).representation
    if select is not None and is_total:
        raise OptionError(
            f"tools.{select.__name__} would see only the total error, and not the cases. "
            'Give deapx.run the argument selection="lexicase" instead.'
        )
