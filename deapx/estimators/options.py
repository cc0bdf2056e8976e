"""The one call of `deapx.run` that the estimators and `deapx fit` make.

It does without scikit-learn, whose import takes longer than a small fit.
"""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from deapx.core.errors import OptionError, check_choice
from deapx.core.messages import enumerated
from deapx.core.registry import default_registry
from deapx.encodings.ge import GE
from deapx.encodings.terms import Terms
from deapx.encodings.terms.numerics import numerics
from deapx.encodings.terms.sample import MAX_ROWS, repeats
from deapx.engine.primitives import BY_NAME
from deapx.estimators.stopping import EarlyStopping
from deapx.models.front import Front
from deapx.models.model import SymbolicModel
from deapx.models.names import text_name
from deapx.models.rules import softmax
from deapx.runner.result import Result
from deapx.runner.start import plugin_list, run
from deapx.tasks.problem import DataProblem

ALGORITHM = "lahc:history=10,block=25"
BLIND_ALGORITHM, BLIND_EVALUATIONS = "lahc:history=50,block=100", 10_000
DEVIANCE_GIVEN_UP = 12.0  # for a shorter classifier: about what two rows cost that it gets clearly wrong

_NUMBERED = re.compile(r"\bx\s*\[[\s:,]*(\d+)\s*\]")


class Fit(NamedTuple):
    """The models stand alone, without the rows. `law` is the phenotype, if the user gave a grammar."""

    model: SymbolicModel
    front: Front
    notes: list[str]
    result: Result
    law: str | None


@dataclass(kw_only=True, eq=False, repr=False)
class FitOptions:
    """See `SymbolicRegressor`."""

    primitives: Sequence[str] | None = None
    max_size: int | None = None
    parsimony: float = 1.0
    evaluations: int | None = None
    seconds: float | None = None
    algorithm: Any = None
    controller: Any = None
    encoding: Any = None
    grammar: Any = None
    initial: Sequence[str] = ()
    plugins: Sequence[object] = ()
    random_state: Any = None

    def _primitives(self) -> list[str]:
        primitives = Terms.primitives if self.primitives is None else self.primitives
        if isinstance(primitives, str) or not all(isinstance(name, str) for name in primitives):
            raise OptionError(
                f'primitives must be a list of built-in names, such as ["add", "mul", "sin"], not {primitives!r}. '
                "A function of your own cannot be exported or saved: use it with deapx.Regression and deapx.run."
            )
        return [check_choice("primitive", name, BY_NAME) for name in primitives]

    def _search(self, problem: DataProblem, random_state: np.random.RandomState) -> Fit:
        """Ctrl-C carries the best so far as its `fit`."""
        if self.grammar is not None and self.encoding is not None:
            raise OptionError(
                "grammar selects the encoding ge. For more options, give encoding=deapx.GE(grammar=...) alone."
            )
        encoding = GE(self.grammar) if self.grammar is not None else self.encoding or "terms"
        encoding, seed = default_registry().create("encoding", encoding), int(random_state.randint(2**31))
        terms = Terms(max_size=self.max_size, parsimony=self.parsimony, seed=seed)
        plugins, unlimited = plugin_list(self.plugins), self.evaluations is None and self.seconds is None
        method = {"controller": self.controller, "evaluations": self.evaluations, "seconds": self.seconds}
        if isinstance(encoding, Terms):  # it is guided by the data, and knows when to stop
            chosen = {name: value for name, value in vars(encoding).items() if value != getattr(Terms, name)}
            encoding, algorithm = dataclasses.replace(terms, **chosen), ALGORITHM
            plugins.append(EarlyStopping(limited=unlimited))
        else:
            problem.scoring, algorithm = terms, BLIND_ALGORITHM
            method["evaluations"] = BLIND_EVALUATIONS if unlimited else self.evaluations
        method |= {"encoding": encoding, "plugins": plugins, "initial": self.initial, "seed": seed}
        with numerics():
            try:
                return self._outcome(run(problem, self.algorithm or algorithm, **method), encoding)
            except KeyboardInterrupt as interrupt:
                if (so_far := getattr(interrupt, "result", None)) is not None:
                    vars(interrupt)["fit"] = self._outcome(so_far, encoding)
                raise

    def _outcome(self, result: Result, encoding: Any) -> Fit:
        model, front = result.model, result.models
        if model.classes:  # least squares goes on sharpening the steps between classes that are already apart
            enough = _deviance(model) + DEVIANCE_GIVEN_UP * self.parsimony
            model = next((each for each in front if _deviance(each) <= enough), model)
        law = None if getattr(encoding, "grammar", None) is None else str(result.best)
        notes = [*result.notes, *(() if law is None else _notes_on_grammar(model, law))]
        alone = Front(each.standalone() for each in front)
        return Fit(alone[front.index(model)], alone, notes, result, law)


def _deviance(model: SymbolicModel) -> float:
    """Over as many rows as the search sees."""
    X, labels, weights = model.problem.train_rows()
    own = softmax(model.fitted.scores(model.fitted.values(X)))[np.arange(len(X)), labels]
    seen = min(1, MAX_ROWS / len(X)) * (len(X) if weights is None else repeats(weights).sum())
    return float(-2 * seen * np.average(np.log(own), weights=weights))


def _notes_on_grammar(model: SymbolicModel, phenotype: str) -> Iterator[str]:
    numbers, names = sorted(set(map(int, _NUMBERED.findall(phenotype)))), model.schema.names
    if meanings := [f"x[{at}] is {text_name(names[at])}" for at in numbers if names[at] != f"x{at}"]:
        yield f"In the grammar, {enumerated(meanings)}."
    if not model.variables and np.ptp(model.problem.train_rows().y):
        yield (
            f"The model is a constant: no formula of the grammar, such as {phenotype:.200}, did better. One is "
            "passed over if it is undefined on or between the rows, or if its constants cannot be fitted."
        )
