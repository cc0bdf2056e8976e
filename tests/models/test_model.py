"""A model's exports and its file. `DEAPX_FUZZ_SECONDS=300` makes the fuzz test a long one."""

import copy
import itertools
import json
import os
import random
import re
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy

import deapx
from deapx import SymbolicClassifier, SymbolicModel, SymbolicRegressor
from deapx.models import file
from deapx.models.names import latex_name

SAMPLES = Path(__file__).parents[1] / "samples" / "model"
ODD_NAMES = [
    "body mass",
    "np",
    "lambda",
    "sin",
    "t1",
    "a`b",
    "x'); print('",
    "<b>$\\input{x}%_&",
    "Größe\n\x1b[2J",
    "ﬁ",
]
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.uniform(1, 4, (150, len(ODD_NAMES))), columns=ODD_NAMES).assign(site=[*"abc"] * 50)
Y = FRAME[ODD_NAMES].sum(axis=1) + 3 * np.exp(FRAME["np"] / FRAME["sin"]) + 4 * (FRAME["site"] == "b")
Y += RNG.normal(0, 0.05, len(Y))
FRAME.loc[3, "lambda"] = np.nan

pytestmark = pytest.mark.filterwarnings("ignore:.*(Filled|indicators):UserWarning")


@pytest.fixture(scope="module", params=[0, 2, 3])
def model(request):
    options = {"random_state": 0, "evaluations": 120}
    if not request.param:
        return SymbolicRegressor(**options).fit(FRAME, Y.rename("=height")).model_
    labels = np.array(["low", "'high\"", "<i>"])[pd.qcut(Y, request.param, labels=False)]
    return SymbolicClassifier(**options).fit(FRAME, labels).model_


def test_the_numpy_module_equals_predict(model):
    module = {}
    exec(model.numpy(), module)
    far = FRAME.assign(**{name: FRAME[name] * 1.7 for name in ODD_NAMES})
    for table in (FRAME, far, far.to_dict("list"), far.to_numpy()):
        assert module["predict"](table).tolist() == model.predict(table).tolist()
        if model.classes:
            assert module["predict_proba"](table).tolist() == model.predict_proba(table).tolist()


def test_the_exported_module_takes_untidy_names_and_single_rows():
    mass = np.linspace(0, 1, 50)
    model = SymbolicRegressor(evaluations=50).fit(pd.DataFrame({"body mass": mass}), 2 * mass).model_
    module = {}
    exec(model.numpy(), module)
    for table in (pd.DataFrame({" body  mass ": [4.0]}), {"body mass": 4.0}):
        assert module["predict"](table).tolist() == model.predict(table).tolist() == [8]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_export_and_the_file_read_odd_cells_as_predict_does(tmp_path):
    rng = np.random.default_rng(0)
    colour, code, x, day = rng.integers(3, size=90), rng.integers(2, size=90), rng.random(90), rng.integers(40, size=90)
    frame = pd.DataFrame({"c": np.array(["red", "blue", "None"])[colour], "code": pd.Categorical(code * 7), "x_1": x})
    frame["day"] = (np.datetime64("2024-01-01") + day).astype("datetime64[s]")
    frame["day"] = frame["day"].dt.strftime("%d/%m/%Y")
    y = np.array([10, 0, 30])[colour] + 4 * code + x + day / 8
    model, module = SymbolicRegressor(random_state=0, evaluations=50).fit(frame, y).model_, {}
    exec(model.numpy(), module)
    model.save(tmp_path / "m.json")
    odd = {
        "C": ["red", "Red", " RED ", None, "None", "green", "NA", np.nan],
        "code": [7, "007", 7.0, "7.0", None, 3, 0, pd.NA],
        "x 1": [1, "2.5", None, "?", np.nan, "-", pd.NA, " 3 "],
        "day": [
            "02/01/2024",
            "2024-01-02",
            pd.Timestamp("2024-01-02 12:00"),
            None,
            "NA",
            pd.NaT,
            "",
            "13/01/2024 6:00",
        ],
    }
    for table in (odd, pd.DataFrame(odd), pd.DataFrame(odd).to_numpy(), frame.convert_dtypes()):
        expected = model.predict(table).tolist()
        assert (
            module["predict"](table).tolist()
            == expected
            == SymbolicModel.load(tmp_path / "m.json").predict(table).tolist()
        )
    assert model.predict(odd)[:3] == pytest.approx([15.125, 16.625, 14.1875 + frame["x_1"].median()])


def test_sympy_equals_predict(model):
    matrix, expression = model.columns.transform(FRAME), model.sympy()
    expressions = list(expression.values()) if isinstance(expression, dict) else [expression]
    function = sympy.lambdify(list(map(sympy.Symbol, model.columns.names)), expressions, dummify=True)
    scores = np.array(function(*matrix.T))
    if not model.classes:
        assert scores[0] == pytest.approx(model.predict(FRAME), rel=1e-12)
    else:
        odds = np.exp(np.vstack([0 * scores, scores]) if len(scores) == 1 else scores)
        assert pytest.approx(model.predict_proba(FRAME), abs=1e-9) == (odds / odds.sum(axis=0)).T


def test_the_printed_formula_equals_predict():
    frame = FRAME[ODD_NAMES[:4]].dropna().set_axis([*"abcd"], axis=1)
    estimator = SymbolicRegressor(random_state=0, evaluations=150).fit(frame, Y[frame.index])
    printed = repr(estimator.model_).partition("=")[2]
    for text in (estimator.formula_, f"({printed})"):
        assert eval(text, dict(vars(np)), dict(frame)).tolist() == estimator.predict(frame).tolist()


def test_names_stay_text(model):
    shown = model.latex() + model._repr_latex_().strip("$\n")
    assert not re.search(r"\\input|<[bi]>|(?<!\\)[$%]", shown)
    assert "\x1b" not in repr(model) + shown
    assert model.classes or set(model.variables) >= set(ODD_NAMES)


def test_latex_of_a_name():
    assert latex_name("body mass_2 (%)") == r"\mathrm{body\ mass\_2\ {(}\%{)}}"


def test_latex_keeps_names_apart():
    assert r"\mathrm{body\ mass}\,\sqrt{\mathrm{length}}" in SymbolicModel.load(SAMPLES / "regression.json").latex()


def test_the_front_shows_in_a_notebook():
    front = SymbolicRegressor(random_state=0, evaluations=5, loss="squared").fit(FRAME[["<b>$\\input{x}%_&"]], Y).front_
    page = front._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page and page.count("<tr>") == len(front) + 1


def test_a_saved_model_is_the_same_model(model, tmp_path):
    model.save(tmp_path / "model.json")
    assert SymbolicModel.load(tmp_path / "model.json") == model


def test_the_frozen_samples():
    table = {"body mass": [2.0, np.nan], "length": [4.0, 9.0], "site": ["hill", "bay"]}
    regression = SymbolicModel.load(SAMPLES / "regression.json")
    assert regression.formula == "5*`site=hill` + 1.5*`body mass`*sqrt(length)"
    assert regression.predict(table, notes=[]).tolist() == [11, 13.5]
    classifier = SymbolicModel.load(SAMPLES / "classification.json")
    odds = np.exp([[4, 8 - 2, 0], [9, 27 - 2, 0]])
    assert classifier.predict_proba(table, notes=[]) == pytest.approx(odds / odds.sum(axis=1, keepdims=True))


def test_no_value_is_made_up_outside_a_formulas_domain():
    table = {"body mass": [2.0, 2.0], "length": [4.0, -1.0], "site": ["bay", "bay"]}
    with pytest.warns(UserWarning, match="no finite value for 1 of the rows, first for data row 2"):
        assert np.isnan(SymbolicModel.load(SAMPLES / "regression.json").predict(table)[1])
    with pytest.raises(deapx.DataError, match="no finite value"):
        SymbolicModel.load(SAMPLES / "classification.json").predict(
            {**table, "body mass": [1, 1e308], "length": [4, 4]}
        )


def test_an_approximation_has_a_value_for_rows_like_its_training_rows(tmp_path):
    counts = np.tile(np.arange(1.0, 10), 10)
    y, new, module = 5 * np.log(counts), {"n": [0, 1, -20]}, {}
    noisy = SymbolicRegressor(random_state=0, evaluations=50, primitives=["log"], max_size=6)
    model = noisy.fit({"n": counts}, y + np.random.default_rng(0).normal(0, 0.1, 90)).model_
    model.save(tmp_path / "m.json")
    exec(model.numpy(), module)
    with pytest.warns(UserWarning, match="1 row just beyond.*no finite value for 1 "):
        at_zero, at_one, far = predictions = model.predict(new)
    assert at_zero == at_one == pytest.approx(0, abs=0.1) and np.isnan(far)
    np.testing.assert_array_equal(module["predict"](new), predictions)
    np.testing.assert_array_equal(SymbolicModel.load(tmp_path / "m.json").predict(new, []), predictions)
    assert noisy.fit({"n": counts}, y).model_.predict(new, [])[0] == -np.inf


def test_the_frozen_sample_with_dates_and_edges():
    model = SymbolicModel.load(SAMPLES / "dates-2.json")
    table = {"day": ["11.01.2024", "2024-01-03", None], "n": [1, 0, 4]}
    assert model.predict(table, []) == pytest.approx([20, 4, 30 + np.log(4)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3"),
        ({"edges": [[7, 0, 1, 2, 3]]}, "the edges"),
        ({"format": "other"}, "not a deapx model"),
        ({"outputs": [["__import__('os')"]]}, "unknown function"),
        ({"outputs": [["add", 1]]}, "cut short"),
        ({"outputs": [[1, 2]]}, "past its end"),
        ({"outputs": [[{"column": 3}]]}, "a column"),
        ({"outputs": [[float("nan")]]}, r"outputs\[0\]\[0\]"),
        ({"outputs": [[1]], "shared": [["neg"] * 1999 + [1]] * 125}, "the formulas"),
        ({"version": 2, "rule": "threshold"}, "the rule"),
        ({"target": "\ud800"}, "damaged"),
        ({"classes": ["a", "a"]}, "the classes"),
    ],
)
def test_damage_is_named(change, message, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(json.loads((SAMPLES / "regression.json").read_text()) | change))
    with pytest.raises(deapx.StorageError, match=message):
        SymbolicModel.load(tmp_path / "m.json")


@pytest.mark.parametrize(
    "content", [b"", b"\x80\x04K\x01.", b"[" * 200_000, b"1" * 9000, b" " * (file.MAX_BYTES + 1)], ids=len
)
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(deapx.StorageError, match=r"m\.json"):
        SymbolicModel.load(tmp_path / "m.json")


JUNK = [None, True, 0, -1, 1, 3, 2**70, 10**400, 1e308, -0.0, 0.5, float("inf"), "", "\ud800", "\0", "site", "length"]
JUNK += ["add", "pow", "log", "where", "less", "pdiv", [], {}, [[]], ["a", "b"], {"column": 1}, {"column": True}]


def mutated(data, rng):
    data = copy.deepcopy(data)
    for _ in range(rng.randint(1, 3)):
        slots, pending = [], [data]
        for part in pending:
            for key in list(part) if isinstance(part, dict) else range(len(part)):
                slots.append((part, key))
                pending += [part[key]] * isinstance(part[key], dict | list)
        (part, key), (other, other_key) = rng.choice(slots), rng.choice(slots)
        value = copy.deepcopy(rng.choice([rng.choice(JUNK), other[other_key]]))
        if (chance := rng.random()) < 0.15:
            del part[key]
        elif chance < 0.3 and isinstance(part, list):
            part.insert(key, value)
        else:
            part[key] = value
    raw = bytearray(json.dumps(data).encode())
    if rng.random() < 0.15:
        raw[rng.randrange(len(raw))] = rng.randrange(256)
    return raw


def test_a_fuzzed_file_is_refused_or_works(tmp_path):
    rng, path, loaded = random.Random(0), tmp_path / "m.json", 0
    samples = [json.loads(sample.read_text()) for sample in sorted(SAMPLES.glob("*.json"))]
    table = pd.DataFrame({"body mass": [2.0, np.nan], "length": [4.0, 9.0], "site": ["hill", "bay"]})
    deadline = time.monotonic() + float(os.environ.get("DEAPX_FUZZ_SECONDS", 0))
    for tried in itertools.takewhile(lambda count: count < 600 or time.monotonic() < deadline, itertools.count()):
        path.write_bytes(mutated(samples[tried % len(samples)], rng))
        try:
            model = SymbolicModel.load(path)
        except deapx.StorageError:
            continue
        loaded += 1
        repr(model).encode()
        compile(model.numpy(), "model", "exec")
        with warnings.catch_warnings(action="ignore"):
            try:
                assert len(model.predict(table)) == 2
            except deapx.DataError:
                continue
    print(f"{tried + 1:,} files, of which {loaded:,} loaded")
    assert 10 < loaded < tried / 2
