"""What a run returns."""

import html
from functools import cached_property
from typing import Any

from deapx.core.display import html_table, text_table
from deapx.core.errors import OptionError
from deapx.core.messages import counted, printable
from deapx.core.pareto import nondominated
from deapx.data.arrays import Rows
from deapx.encodings.base import as_text
from deapx.models.front import Front
from deapx.models.model import SymbolicModel
from deapx.runner.front import ParetoFront
from deapx.runner.run import Run

_TIE = 1e-4  # a model that is the constant differs from it by rounding


class Result:
    """The outcome of a run. For a problem, `train`, `test` and `formula` are those of the whole model."""

    def __init__(self, run: Run) -> None:
        self.best = run.toolbox.clone(run.best)
        """The best individual ever evaluated."""
        self.population, self.logbook = run.population, run.logbook
        self.evaluations, self.stop_reason, self.seconds = run.evaluations, run.stop_reason, run.seconds
        self.operators, self.size, self.problem = run.operators, run.size(run.best), run.problem
        self.model: Any = None if run.problem is None else run.toolbox.model(run.best)
        self.archive = dict(sorted(run.archive.items()))
        """The best individual of each size, if the encoding keeps them."""
        self._shortlist = run.toolbox.shortlist if self.archive and run.problem is not None else None
        self.has_front = run._front is not None
        """Whether the run traded several objectives."""
        contenders = [*(run._front or run.archive.values()), *(run.population if run.sample is None else ()), run.best]
        self._contenders = contenders, list(map(run.objectives, contenders))
        self._model_of = None if run.problem is None else run.toolbox.model
        self.metric: str = "fitness" if run.problem is None else run.problem.metric
        self.maximise: bool = run.best.fitness.weights[0] > 0 if run.problem is None else run.problem.maximise

    @property
    def train(self) -> float:
        """RMSE, accuracy (0 to 1) or score on the training cases. For a bare toolbox, the first objective."""
        return float(self.best.fitness.values[0] if self.model is None else self.model.train)

    @property
    def test(self) -> float | None:
        """The same on the test rows, if there are any."""
        return None if self.model is None else self.model.test

    @property
    def validation(self) -> float | None:
        """The same on the rows on which the model was chosen, if the problem set any aside."""
        rows = getattr(self.problem, "validation", None)
        if not isinstance(rows, Rows) or not isinstance(self.model, SymbolicModel):
            return None
        return float(self.problem.score(rows, self.model.predictor(rows.X)))

    @cached_property
    def notes(self) -> list[str]:
        """What was done to the data and to the best program, and a warning if a constant does better."""
        return [*getattr(self.problem, "notes", ()), *getattr(self.model, "notes", ()), *self._losses()]

    def _losses(self) -> list[str]:
        constant, sign = self.baselines.get("constant", {}), -1 if self.maximise else 1
        for part, rows, score in (("test", "test", self.test), ("train", "training", self.train)):
            if (
                score is not None
                and (other := constant.get(part)) is not None
                and sign * (score - other) > _TIE * abs(other)
            ):
                scores = f"{self.metric} {score:.5g} against {other:.5g}"
                return [f"This model is worse than a constant on the {rows} rows: {scores}. Do not rely on it."]
        return []

    @property
    def formula(self) -> str:
        return as_text(self.best) if self.model is None else str(self.model.formula)

    @cached_property
    def baselines(self) -> dict[str, dict[str, float | None]]:
        """`train` and `test` of a "constant" and a "linear" model, for problems on data."""
        return {} if self.problem is None else dict(self.problem.baselines())

    @cached_property
    def front(self) -> ParetoFront:
        """The individuals that no other dominates: in a fitness's objectives, or on a problem in error and size.

        With several objectives, or under `nsga2`, they are of all that were evaluated, and otherwise of those kept.
        """
        individuals, costs = self._contenders
        kept = nondominated(costs)  # first without rounding, so that it does not matter which were sifted out before
        if self.problem is not None:
            kept = [kept[at] for at in nondominated([(_rounded(costs[at][0]), costs[at][1]) for at in kept])]
        return ParetoFront([individuals[at] for at in kept], [costs[at] for at in kept], self._model_of)

    @cached_property
    def models(self) -> Front:
        """`model` and models of other sizes from the archive, each more accurate than all that are shorter."""
        if self._shortlist is None or not isinstance(self.model, SymbolicModel):
            raise OptionError("Only a run on data that keeps an archive has these. Use the encoding terms.")
        others = self._shortlist(list(self.archive.values()))
        return Front.around(self.model, [model for model in others if isinstance(model, SymbolicModel)])

    def predict(self, X: Any) -> Any:
        """The model's prediction for each row of X."""
        if self.model is None:
            raise OptionError("Only the run of a problem has a model. For your own toolbox, use result.best.")
        return self.model.predict(X)

    def summary(self) -> dict[str, Any]:
        """The result as plain data."""
        names = "formula", "metric", "train", "test", "baselines", "size", "evaluations", "seconds", "stop_reason"
        front = {"front": self.front.costs} if self.has_front else {}
        validation = {} if self.validation is None else {"validation": self.validation}
        return {name: getattr(self, name) for name in (*names, "notes")} | validation | front

    def _scores(self) -> list[list[str]]:
        parts = ["train"] if self.test is None else ["train", "test"]
        scores = {"deapx": {"train": self.train, "test": self.test}, **self.baselines}
        return [
            [self.metric, *parts],
            *([name, *(f"{row[part]:.5g}" for part in parts)] for name, row in scores.items()),
        ]

    def _footer(self) -> str:
        size = f"{counted(self.size, 'codon')} used" if hasattr(self.best, "phenotype") else f"size {self.size}"
        size += "" if self.validation is None else f", validation {self.metric} {self.validation:.5g}"
        return f"{size}, {self.evaluations:,} evaluations in {self.seconds:.2f} s, stopped: {self.stop_reason}"

    def __repr__(self) -> str:
        notes = [f"Note: {printable(note)}" for note in self.notes]
        if self.has_front and self.problem is None:  # no one of them is the best
            return f"{self.front!r}\n\n{self._footer().partition(', ')[2]}"
        front = ["", repr(self.front)] if self.has_front else []
        return "\n".join([*notes, self.formula, "", text_table(self._scores()), "", self._footer(), *front])

    def _repr_html_(self) -> str:
        if self.has_front and self.problem is None:
            return self.front._repr_html_()
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        formula = f'<pre style="white-space: pre-wrap">{html.escape(self.formula)}</pre>'
        return f"{notes}{formula}{html_table(self._scores())}<p>{html.escape(self._footer())}</p>"


def _rounded(error: float) -> float:
    """A larger program that is better only by rounding has no place on a front."""
    return float(f"{error:.12g}")
