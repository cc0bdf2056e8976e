import io
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import deapx
from deapx.cli import app

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"id": [f"{row:03}" for row in range(60)], "body mass": RNG.uniform(1, 5, 60).round(2)})
TABLE = TABLE.assign(Größe=RNG.uniform(1, 5, 60).round(2), site=["bay", "hill"] * 30)
TABLE["speed"] = (
    3 * TABLE["body mass"] / TABLE["Größe"] + 2 * (TABLE["site"] == "hill") + RNG.normal(0, 0.1, 60)
).round(2)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("table.csv", index=False)


def cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def fit(*arguments, table="table.csv"):
    return cli("fit", table, "--evaluations", 60, *arguments)


def test_fit_prints_the_formula_and_its_scores_beside_the_baselines():
    result = fit("--target", "speed", "--front")
    assert result.stdout.startswith("speed = ") and "`body mass`" in result.stdout
    assert all(
        word in result.stdout for word in ("held-out R²", "\nconstant ", "\nlinear ", "15 held out", "\nsize  R²")
    )
    assert "Left out 'id'" in result.stderr and "indicators" in result.stderr


def test_the_scores_are_those_of_the_saved_model_on_rows_that_it_never_saw(tmp_path):
    summary = json.loads(fit("--json", "--out", "m.json", "--seed", 3, "--export", "m.py", "--export", "m.tex").stdout)
    _, (held, y) = deapx.split(np.arange(60), TABLE["speed"], 3, test=0.25)
    predictions = deapx.SymbolicModel.load("m.json").predict(TABLE.iloc[held])
    assert summary["scores"]["deapx"]["test"]["rmse"] == pytest.approx(np.sqrt(np.mean((predictions - y) ** 2)))
    assert summary["scores"]["deapx"]["test"]["r2"] > summary["scores"]["linear"]["test"]["r2"] > 0.5
    module = {}
    exec((tmp_path / "m.py").read_text(encoding="utf-8"), module)
    assert module["predict"](TABLE.iloc[held]).tolist() == predictions.tolist()
    assert r"\mathrm{body\ mass}" in (tmp_path / "m.tex").read_text(encoding="utf-8")
    spoilt = TABLE.copy()
    spoilt.loc[held, "speed"] = 99.0
    spoilt.to_csv("spoilt.csv", index=False)
    assert json.loads(fit("--json", "--seed", 3, table="spoilt.csv").stdout)["formula"] == summary["formula"]


@pytest.mark.parametrize(
    ("options", "before", "encoding"),
    [
        ({"sep": ";", "decimal": ",", "lineterminator": "\r\n"}, "", "utf-8-sig"),
        ({"sep": "\t"}, "", "utf-16"),
        ({"lineterminator": "\n\n"}, "Field notes 2024\n\n", "cp1252"),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_model(options, before, encoding, tmp_path):
    (tmp_path / "other.csv").write_bytes((before + TABLE.to_csv(index=False, **options)).encode(encoding))
    assert fit(table="other.csv").stdout == fit().stdout


def test_predict_matches_columns_by_name():
    fit("--out", "m.json")
    expected = deapx.SymbolicModel.load("m.json").predict(TABLE)
    TABLE[["site", "Größe", "id", "body mass"]].to_csv("new.csv", index=False, sep=";", decimal=",")
    cli("predict", "m.json", "new.csv", "--keep", "id", "--out", "out.csv")
    written = pd.read_csv("out.csv", dtype={"id": str}, converters={"predicted speed": float})
    assert written.to_dict("list") == {"id": TABLE["id"].tolist(), "predicted speed": expected.tolist()}
    TABLE.drop(columns="body mass").to_csv("new.csv", index=False)
    with pytest.raises(deapx.DataError, match="lacks 'body mass'"):
        cli("predict", "m.json", "new.csv")


def test_classes_and_names_stay_text_in_a_spreadsheet():
    labelled = TABLE.assign(speed=np.where(TABLE["speed"] > 4, "=1+1", "slow")).rename(columns={"id": "@id"})
    labelled.to_csv("table.csv", index=False)
    assert "held-out accuracy" in fit("--out", "m.json", "--drop", "@id").stdout
    written = pd.read_csv(io.StringIO(cli("predict", "m.json", "table.csv", "--keep", "@id").stdout))
    assert list(written) == ["'@id", "predicted speed", "probability =1+1", "probability slow"]
    assert (written["predicted speed"].str.lstrip("'") == labelled["speed"]).mean() > 0.8
    assert set(written["predicted speed"]) == {"'=1+1", "slow"}


def test_whole_numbers_are_classes_only_on_request():
    TABLE.assign(speed=(TABLE["speed"] > 4).astype(int)).to_csv("table.csv", index=False)
    assert "set `task`" in fit().stderr
    assert fit("--task", "classification", "--test", 0).stdout.startswith("log_odds(1) = ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "sped"], "speed"),
        (["--drop", "sight"], "`drop` names 'sight'"),
        (["--out", "table.csv"], "would destroy"),
        (["--export", "m.txt"], "ends in .py or .tex"),
        (["--target", "site", "--task", "regression"], "not a number"),
        (["--task", "classification"], "has fractions"),
        (["--test", 25], "write 0.25"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(deapx.DeapxError, match=message):
        fit(*arguments)


def test_real_tables(shared):
    summary = json.loads(fit("--target", "species", "--json", table=shared / "tables" / "penguins.csv").stdout)
    assert summary["scores"]["deapx"]["test"]["accuracy"] > 0.95
    cars = shared / "tables" / "auto_mpg.data"
    fit("--target", 0, "--out", "m.json", table=cars)
    predictions = pd.read_csv(io.StringIO(cli("predict", "m.json", cars).stdout))["predicted x0"]
    assert predictions.corr(deapx.read_table(cars)["x0"]) > 0.9
