"""What a study keeps of one run."""

import contextlib
import math
from typing import Any

import numpy as np

import deapx
from deapx.runner.logbook import COLUMNS

Record = dict[str, Any]

CURVE_POINTS = 101
_MOST_OBJECTIVES = 10  # more are cases for lexicase
_LONGEST_TEXT = 10_000


class History:
    """Keeps the best individual of evenly spaced generations. Scoring them waits until the clock has stopped."""

    reads_births = False
    checkpointed = False

    def __init__(self) -> None:
        self.bests: dict[int, Any] = {}
        self.stride = 1

    @deapx.hookimpl
    def deapx_after_generation(self, run: Any) -> None:
        self.toolbox = run.toolbox
        if run.generation % self.stride == 0:
            self.bests[run.generation] = run.best
        if len(self.bests) > CURVE_POINTS:
            self.stride *= 2
            self.bests = {generation: best for generation, best in self.bests.items() if generation % self.stride == 0}


def outcome(result: Any, history: History) -> Record:
    rows = list(result.logbook)
    last = len(rows) - 1
    points = [index for index, row in enumerate(rows[:last]) if row["gen"] in history.bests] + [last]

    scores, previous = [], None
    for index in points[:-1]:
        best = history.bests[rows[index]["gen"]]
        if best is not previous:
            model = None if result.model is None else history.toolbox.model(best)
            score = (rows[index]["best"], None) if model is None else (model.train, model.test)
        scores.append(score)
        previous = best
    scores.append((result.train, result.test))

    operators, chances = {}, {}
    for name in result.operators:
        column = np.array([row.get(f"p_{name}", math.nan) for row in rows], dtype=float)
        chances[name] = [_number(span.mean()) for span in np.split(column, np.add(points[:-1], 1).astype(int))]
        operators[name] = {
            "probability": _number(column[1:].mean()) if last else None,  # the initial generation breeds nothing
            "uses": int(sum(row.get(f"uses_{name}", 0) for row in rows)),
            "successes": int(sum(row.get(f"successes_{name}", 0) for row in rows)),
        }
    own = {*COLUMNS, *(f"{prefix}_{name}" for prefix in ("p", "uses", "successes") for name in result.operators)}
    log, log_curves = _logged(rows, points, own)
    return {
        "metric": str(result.metric),
        "maximise": bool(result.maximise),
        "train": _number(result.train),
        "test": _number(result.test),
        "size": _number(result.size),
        "seconds": result.seconds,
        "evaluations": int(result.evaluations),
        "stop_reason": str(result.stop_reason),
        "formula": str(result.formula),
        "baselines": {name: {part: _number(pair[part]) for part in pair} for name, pair in result.baselines.items()},
        "operators": operators,
        "log": log,
        **_front(result),
        "curves": {
            "evaluations": [int(rows[index]["evaluations"]) for index in points],
            "train": [_number(train) for train, _ in scores],
            "test": [_number(test) for _, test in scores],
            "size": [_number(rows[index]["size"]) for index in points],
            "probabilities": chances,
            "log": log_curves,
        },
    }


def _front(result: Any) -> Record:
    """On a problem every run has one, so that any algorithm can stand beside `nsga2`."""
    weights = result.best.fitness.weights if result.problem is None else (result.best.fitness.weights[0], -1)
    if not 2 <= len(weights) <= _MOST_OBJECTIVES:
        return {}
    costs = [list(map(_number, each)) for each in result.front.costs]
    return {"front": {"costs": costs, "signs": [-1 / weight for weight in weights], "traded": result.has_front}}


def _logged(rows: list[dict[str, Any]], points: list[int], own: set[str]) -> tuple[Record, Record]:
    """The last value of each of the user's columns, and the curves of those with numbers.

    A value holds until the next is logged, so a column that is logged now and then is not lost between the points.
    """
    latest: dict[str, Any] = {}
    curves: dict[str, list[Any]] = {}
    for place, (start, end) in enumerate(zip([-1, *points], points, strict=False)):
        for row in rows[start + 1 : end + 1]:
            latest |= row
        for name in (name for name in latest if name not in own):
            curves.setdefault(name, [None] * place).append(_if_number(latest[name]))
    last = {name: _text(latest[name]) if curve[-1] is None else curve[-1] for name, curve in curves.items()}
    return last, {name: curve for name, curve in curves.items() if any(value is not None for value in curve)}


def _if_number(value: Any) -> float | str | None:
    if not isinstance(value, str | bytes | np.complexfloating) and not getattr(value, "ndim", 0):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return _number(value)
    return None


def _text(value: Any) -> str | None:
    return None if value is None else str(value)[:_LONGEST_TEXT].encode(errors="replace").decode()


def _number(value: Any) -> float | str | None:
    """JSON has no infinity or NaN, so they are written as the text that `float` reads."""
    if value is None:
        return None
    return float(value) if math.isfinite(value) else str(float(value))
