import json

import numpy as np
import pytest

import deapx
from deapx.study.record import History, outcome

from toys import hooked, onemax


def log(self, run):
    run.log(p_value=np.float32(0.5), train=run.generation, alive=np.True_, phase="late", vector=np.ones(2), none=None)
    if run.generation == 3:
        run.log(once=np.inf)


def test_a_record_keeps_the_users_columns_even_between_its_points():
    history = History()
    plugins = [hooked("deapx_after_generation", log), history]
    record = outcome(
        deapx.run(onemax(), "generational:population=4", generations=150, plugins=plugins, seed=0), history
    )
    numbers = {"p_value": 0.5, "train": 150, "alive": 1, "once": "inf"}
    assert json.loads(json.dumps(record["log"], allow_nan=False)) == {
        **numbers,
        "phase": "late",
        "vector": "[1. 1.]",
        "none": None,
    }
    curves = record["curves"]["log"]
    assert curves.keys() == numbers.keys()
    assert curves["train"] == list(range(0, 151, 2))
    assert curves["once"] == [None] * 2 + ["inf"] * (len(record["curves"]["evaluations"]) - 2)


def test_logged_columns_are_in_the_runs_the_summary_and_the_figures(tmp_path):
    methods = {"logs": {"plugins": [hooked("deapx_after_generation", log)]}, "silent": {}}
    settings = {"algorithm": "generational:population=4", "generations": 5, "seeds": 2, "jobs": 1}
    deapx.compare({"ones": onemax()}, methods, out=tmp_path, **settings)
    study = deapx.Study.load(tmp_path)
    assert study.runs.loc[0, ["log_train", "once", "phase"]].tolist() == [5, np.inf, "late"]
    assert study.runs.train.min() > 5
    assert study.runs.p_value.isna().tolist() == [False, False, True, True]
    assert "logs 0.5 5 1 late [1. 1.] – inf" in " ".join(repr(study).split())
    panels = {axes.get_title("left"): axes for axes in study.figure("log").axes}
    assert panels["train"].get_lines()[0].get_ydata()[[0, -1]].tolist() == [0, 5]
    assert 'alt="ones: log"' in study.report().read_text(encoding="utf-8")
    with pytest.raises(deapx.OptionError, match="has logged a number"):
        study.select(methods=["silent"]).figure("log")
