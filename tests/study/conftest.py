import pytest

from deapx.study import Study
from deapx.study.plan import Setup
from deapx.study.store import Store


def made_up_record(seed, score, maximise, tested, baselines):
    """A score is a number, a pair of training and test scores, or None for a run that failed."""
    if score is None:
        return {"seed": seed, "error": "RuntimeError: <boom>", "traceback": "Traceback <here>", "versions": {}}
    train, test = (str(float(part)) for part in (score if isinstance(score, tuple) else (score, score)))
    test = test if tested else None
    return {
        "seed": seed,
        "metric": "accuracy" if maximise else "rmse",
        "maximise": maximise,
        "train": train,
        "test": test,
        "size": 5,
        "seconds": 0.5,
        "evaluations": 100,
        "stop_reason": "evaluations",
        "formula": f"-x < {seed}",
        "baselines": {name: {"train": value, "test": value} for name, value in baselines.items()},
        "operators": {name: {"probability": 0.5, "uses": 50, "successes": 5} for name in ("mate", "mutate")},
        "curves": {
            "evaluations": [10, 50, 100],
            "train": [train] * 3,
            "test": [test] * 3,
            "size": [5] * 3,
            "probabilities": {"mate": [0.5, 0.6, 0.7], "mutate": [0.5, 0.4, 0.3]},
        },
        "versions": {"deapx": "0.1.0"},
    }


@pytest.fixture
def made_up():
    """Builds a study from {problem: {method: scores}}."""

    def build(scores, *, maximise=False, tested=True, baselines=None, folder=None):
        store = Store(folder)
        for problem, methods in scores.items():
            for method, values in methods.items():
                setup = Setup(problem, method, {}, {"problem": problem, "method": method}, {"controller": method}, b"")
                store.register([setup], range(len(values)))
                for seed, score in enumerate(values):
                    store.save(setup, made_up_record(seed, score, maximise, tested, baselines or {}))
        return Study(store, store.entries)

    return build
