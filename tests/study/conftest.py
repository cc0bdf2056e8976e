import json
import math
from types import SimpleNamespace

import pytest

from deapx.study import Study


def made_up_record(seed, score, maximise, tested, baselines):
    """A score is a number, a pair of training and test scores, or None for a run that failed."""
    if score is None:
        return {"seed": seed, "error": "RuntimeError: <boom>", "traceback": "Traceback <here>", "versions": {}}
    train, test = (
        float(part) if math.isfinite(part) else str(float(part))
        for part in (score if isinstance(score, tuple) else (score, score))
    )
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
    """Builds a study from {problem: {method: scores}}. Scores are a list, or a dict by seed.

    `edit(method, record)` may change a record. With a folder, the study is stored there in format 1 and then loaded.
    """

    def build(scores, *, maximise=False, tested=True, baselines=None, folder=None, paired=False, edit=None):
        entries, records = [], {}
        for problem, methods in scores.items():
            for method, values in methods.items():
                by_seed, key = values if isinstance(values, dict) else dict(enumerate(values)), f"{len(entries):x}"
                names = {"problem": problem, "method": method, "key": key, "shown": {"algorithm": method}}
                entries.append({**names, "seeds": list(by_seed), "paired": paired, "common": {}, "settings": {}})
                for seed, score in by_seed.items():
                    records[key, seed] = made_up_record(seed, score, maximise, tested, baselines or {})
                    if edit:
                        edit(method, records[key, seed])
        if folder is None:
            return Study(SimpleNamespace(folder=None, record=lambda key, seed: records.get((key, seed))), entries)
        files = {f"runs/{key}/{seed}.json": {"key": key, **record} for (key, seed), record in records.items()}
        for name, content in {"study.json": {"setups": entries}, **files}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(json.dumps({"format": 1, "settings": {}, **content}))
        return Study.load(folder)

    return build
