"""What a study keeps of one run."""

import math
from typing import Any

import numpy as np

import deapx

Record = dict[str, Any]

CURVE_POINTS = 101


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
        "curves": {
            "evaluations": [int(rows[index]["evaluations"]) for index in points],
            "train": [_number(train) for train, _ in scores],
            "test": [_number(test) for _, test in scores],
            "size": [_number(rows[index]["size"]) for index in points],
            "probabilities": chances,
        },
    }


def _number(value: Any) -> float | str | None:
    """JSON has no infinity or NaN, so they are written as the text that `float` reads."""
    if value is None:
        return None
    return float(value) if math.isfinite(value) else str(float(value))
