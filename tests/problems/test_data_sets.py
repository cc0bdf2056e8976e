import importlib
import json

import numpy as np
import pandas as pd
import pytest

import deapx
from deapx.core.registry import default_registry

PRESPLIT = ["dow", "tower", "housing"]
REGRESSION = ["f50", "admission", "concrete", "wine"]
CLASSIFICATION = ["heart", "brazil", "mcd3", "mcd10", "movl", "seg", "vowel", "wav", "yeast"]


@pytest.fixture
def facts(real_data, name):
    return next(entry for entry in json.loads((real_data / "manifest.json").read_text()) if entry["name"] == name)


def tables(name):
    script = importlib.import_module("deapx_problems." + ("mcd" if name.startswith("mcd") else name))
    problem = next(value for key, value in vars(script).items() if key.lower() == name)
    return [problem.train_data, problem.test_data] if name in PRESPLIT else [problem.data]


@pytest.mark.parametrize("name", PRESPLIT + REGRESSION + CLASSIFICATION)
def test_the_files_are_the_published_ones_and_read_as_pandas_reads_them(real_data, name, facts):
    for table, file in zip(tables(name), facts["files"], strict=True):
        assert (table.path, table.url, table.sha256) == (file["file"], file["url"], file["sha256"])
        X, y, names = table.load()
        expected = pd.read_csv(real_data / file["file"], dtype=str, **facts["read_csv"]).drop(columns=facts["drop"])
        assert X.shape == (file["rows"], facts["features"])
        assert np.column_stack([X, y]).tolist() == expected.map(float).to_numpy().tolist()
        if "header" not in facts["read_csv"]:
            assert names == [column.strip("# ") for column in expected.columns[:-1]]


def test_housing_takes_its_names_from_its_comment(real_data):
    names = tables("housing")[0].load().names
    assert (names[0], names[-1], len(names)) == ("CRIM", "LSTAT", 13)


@pytest.mark.parametrize("name", PRESPLIT)
def test_baselines_on_the_published_splits(name, facts):
    problem = default_registry().create("problem", name, seed=5)
    assert problem.name == name
    for model, key in (("constant", "const"), ("linear", "linear")):
        for part in ("train", "test"):
            assert problem.baselines()[model][part] == pytest.approx(facts["baseline"][f"{key}_{part}"], rel=1e-4)


@pytest.mark.parametrize("name", REGRESSION)
def test_the_seed_draws_the_split(real_data, name):
    X, y, _ = tables(name)[0].load()
    for seed in (1, 2):
        (_, train), (_, test) = deapx.split(X, y, seed)
        constant = default_registry().create("problem", name, seed=seed).baselines()["constant"]
        assert constant["test"] == pytest.approx(np.sqrt(np.mean((test - train.mean()) ** 2)))


@pytest.mark.parametrize("name", CLASSIFICATION)
def test_classes_keep_their_share(name, facts):
    problem = default_registry().create("problem", name, seed=1)
    assert (problem.name, problem.metric) == (name, "accuracy")
    assert len(set(tables(name)[0].load().y)) == facts["classes"]
    assert problem.baselines()["constant"]["test"] == pytest.approx(facts["baseline"]["const_test"], abs=0.01)
