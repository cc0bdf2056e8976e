"""The call of `deapx.run` that the estimators and `deapx fit` make.

It does without scikit-learn, whose import takes longer than a small fit.
"""

import dataclasses
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deapx.core.errors import OptionError, check_count, check_number
from deapx.core.messages import enumerated
from deapx.core.registry import default_registry
from deapx.encodings.ge import GE
from deapx.encodings.terms import Terms
from deapx.encodings.terms.numerics import numerics
from deapx.encodings.terms.sample import MAX_ROWS, repeats
from deapx.estimators.robust import SEARCHES, Fit, under_loss, without_outliers
from deapx.estimators.stopping import EarlyStopping
from deapx.models.front import Front
from deapx.models.model import Shown, SymbolicModel
from deapx.models.names import text_name
from deapx.models.rules import softmax
from deapx.runner.result import Result
from deapx.runner.start import plugin_list, run
from deapx.symbolic import units
from deapx.symbolic.losses import find_loss
from deapx.tasks.law import Law
from deapx.tasks.problem import DataProblem
from deapx.tasks.symbols import Primitive

ALGORITHM = "lahc:history=10,block=25"
BLIND_ALGORITHM, BLIND_EVALUATIONS = "lahc:history=50,block=100", 10_000
EXACT = 1 - 1e-9  # a law with this R² knows its own domain
DEVIANCE_GIVEN_UP = 12.0  # for a shorter classifier: about what two rows cost that it gets clearly wrong

_NUMBERED = re.compile(r"\bx\s*\[[\s:,]*(\d+)\s*\]")
_OF_A_LAW = ("linear_scaling", "bounds", "start")


@dataclass(kw_only=True, eq=False, repr=False)
class FitOptions:
    """See `SymbolicRegressor`."""

    primitives: Sequence[Primitive] | None = None
    max_size: int | None = None
    parsimony: float = 1.0
    loss: Any = None
    units: Mapping[str, str] | Sequence[str] | None = None
    target_unit: str | None = None
    law: str | None = None
    grammar: Any = None
    linear_scaling: bool | None = None
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None
    start: Mapping[str, float] | None = None
    evaluations: int | None = None
    seconds: float | None = None
    algorithm: Any = None
    controller: Any = None
    encoding: Any = None
    initial: Sequence[str] = ()
    plugins: Sequence[object] = ()
    random_state: Any = None

    def _primitives(self) -> Sequence[Primitive]:
        return Terms.primitives if self.primitives is None else self.primitives

    def _search(self, problem: DataProblem, random_state: np.random.RandomState) -> Fit:
        """After Ctrl-C this is the best so far, and its result says so."""
        if self.grammar is not None and self.encoding is not None:
            raise OptionError(
                "grammar selects the encoding ge. For more options, give encoding=deapx.GE(grammar=...) alone."
            )
        has_law = self.law is not None or self.grammar is not None
        encoding = default_registry().create("encoding", self.encoding or (GE(self.grammar) if has_law else "terms"))
        has_law |= getattr(encoding, "grammar", None) is not None
        self._check(problem, has_law)
        search = functools.partial(self._run, encoding=encoding, seed=int(random_state.randint(2**31)), has_law=has_law)
        with numerics():
            if problem.schema.classes or (has_law and self.loss is not None):
                fit = search(problem)
            elif self.loss is None:
                fit = without_outliers(problem, search)
            else:
                loss = find_loss(self.loss)
                share = 1 if loss.is_least_squares else SEARCHES
                fit = under_loss(problem, loss, functools.partial(search, share=share))
        if not (has_law or problem.schema.classes or fit.model.train > EXACT):
            front = Front(model.with_edges(problem.train.X) for model in fit.front)
            fit = fit._replace(model=front[fit.front.index(fit.model)], front=front)
        parts = {
            "training": fit.kept(problem),
            "held out": problem.test,
            "outliers": problem.train.take([*fit.outliers]),
        }
        shown = Shown.of(parts, [(model.size, model.train) for model in fit.front])
        for model in fit.front:
            model.shown = shown
        return fit

    def _check(self, problem: DataProblem, has_law: bool) -> None:
        given = [name for name in ("law", "loss", *_OF_A_LAW) if getattr(self, name) is not None]
        given = [name for name in given if name != "linear_scaling" or self.linear_scaling is not True]
        if problem.schema.classes and given:
            raise OptionError(f"`{given[0]}` is for a regression, and the target has classes.")
        if not has_law and (idle := [name for name in given if name in _OF_A_LAW]):
            raise OptionError(f"`{idle[0]}` is for a law of your own. Give `law` or `grammar` too.")
        if has_law and not (self.units is None and self.target_unit is None):
            raise OptionError("`units` guide the search for a law. With a law of your own, leave them out.")

    def _run(self, problem: Any, encoding: Any, seed: int, has_law: bool, share: int = 1) -> Fit:
        """`share` searches divide the budget among them."""
        size: dict[str, Any] = {"max_size": self.max_size, "parsimony": self.parsimony}
        terms = Terms(**size, seed=seed, units=self.units, target_unit=self.target_unit)
        plugins, unlimited = plugin_list(self.plugins), self.evaluations is None and self.seconds is None
        evaluations = (
            None if self.evaluations is None else max(check_count("evaluations", self.evaluations) // share, 1)
        )
        seconds = None if self.seconds is None else check_number("seconds", self.seconds, 0) / share
        algorithm = BLIND_ALGORITHM
        if isinstance(encoding, Terms) and not has_law:  # it is guided by the data, and knows when to stop
            chosen = {name: value for name, value in vars(encoding).items() if value != getattr(Terms, name)}
            encoding, algorithm = dataclasses.replace(terms, **chosen), ALGORITHM
            plugins.append(EarlyStopping(limited=unlimited))
        else:
            evaluations = BLIND_EVALUATIONS if unlimited else evaluations
            if has_law and not problem.schema.classes:
                options = {name: getattr(self, name) for name in ("law", "loss", *_OF_A_LAW)}
                problem = Law(problem, grammar=getattr(encoding, "grammar", None), **options, **size)
                evaluations = 1 if problem.count == 1 else evaluations
            else:
                problem.scoring = terms
        method = {"encoding": encoding, "controller": self.controller, "plugins": plugins, "initial": self.initial}
        try:
            result = run(
                problem, self.algorithm or algorithm, evaluations=evaluations, seconds=seconds, seed=seed, **method
            )
        except KeyboardInterrupt as interrupt:
            if not hasattr(interrupt, "result"):
                raise
            result = interrupt.result
        return self._outcome(result, has_law)

    def _outcome(self, result: Result, has_law: bool) -> Fit:
        model, front = result.model, result.models
        if model.classes:  # least squares goes on sharpening the steps between classes that are already apart
            enough = _deviance(model) + DEVIANCE_GIVEN_UP * self.parsimony
            model = next((each for each in front if _deviance(each) <= enough), model)
        law = (self.law or str(result.best)) if has_law else None
        notes = [*result.notes, *(() if law is None else _notes_on_grammar(model, law))]
        if on_units := units.note(model.formulas.outputs[0], model.schema.names, self.units, self.target_unit):
            notes.append(on_units)
        alone = Front(each.standalone() for each in front)
        return Fit(alone[front.index(model)], alone, notes, result, law)


def _deviance(model: SymbolicModel) -> float:
    """Over as many rows as the search sees, which are more if a class is rare."""
    X, labels, weights = model.problem.train_rows()
    own = softmax(model.fitted.scores(model.fitted.values(X)))[np.arange(len(X)), labels]
    share = min(1, MAX_ROWS / min(len(X), 2 * len(model.classes) * np.bincount(labels).min()))
    seen = share * (len(X) if weights is None else repeats(weights).sum())
    return float(-2 * seen * np.average(np.log(own), weights=weights))


def _notes_on_grammar(model: SymbolicModel, phenotype: str) -> Iterator[str]:
    numbers, names = sorted(set(map(int, _NUMBERED.findall(phenotype)))), model.schema.names
    if meanings := [f"x[{at}] is {text_name(names[at])}" for at in numbers if names[at] != f"x{at}"]:
        yield f"In the grammar, {enumerated(meanings)}."
    if not model.variables and np.ptp(model.problem.train_rows().y):
        yield (
            f"The model is a constant: no formula of the grammar, such as {phenotype:.200}, did better. One is "
            "passed over if it is undefined on the rows."
        )
