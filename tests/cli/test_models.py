import io
import json
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import deapx
from deapx.cli import app

from toys import DEAPX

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
        word in result.stdout for word in ("held-out R²", "\nconstant ", "\nlinear ", "18 held out", "\nsize  R²")
    )
    assert "Left out 'id'" in result.stderr and "indicators" in result.stderr


def test_the_scores_are_those_of_the_saved_model_on_rows_that_it_never_saw(tmp_path):
    summary = json.loads(fit("--json", "--out", "m.json", "--seed", 3, "--export", "m.py", "--export", "m.tex").stdout)
    _, (held, y) = deapx.split(np.arange(60), TABLE["speed"], 3)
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


def test_a_column_that_the_formula_uses_can_be_kept():
    fit("--out", "m.json")
    kept = pd.read_csv(io.StringIO(cli("predict", "m.json", "table.csv", "--keep", "body mass").stdout))
    assert kept["body mass"].tolist() == TABLE["body mass"].tolist()
    assert kept["predicted speed"].tolist() == pytest.approx(deapx.SymbolicModel.load("m.json").predict(TABLE))


def test_predictions_are_not_saved_under_a_workbooks_name():
    with pytest.raises(deapx.OptionError, match=r"p\.csv"):
        cli("predict", "m.json", "table.csv", "--out", "p.xlsx")


def test_weights_and_relative_errors_decide_the_fit():
    pd.DataFrame({"x": [1.0] * 8, "count": [3, 0] * 4, "y": [1.0, 10.0] * 4}).to_csv("flat.csv", index=False)

    def constant(*options):
        return float(json.loads(fit("--json", "--test", 0, *options, table="flat.csv").stdout)["formula"])

    assert constant("--drop", "count") == pytest.approx(5.5, abs=0.6)
    assert constant("--drop", "count", "--relative") == pytest.approx(1.1 / 1.01, abs=0.1)
    assert constant("--weights", "count") == 1
    with pytest.raises(deapx.DataError, match="never 0"):
        fit("--target", "count", "--relative", table="flat.csv")


def test_replicates_among_the_held_out_rows_are_pointed_out():
    pd.concat([TABLE[:8]] * 6).to_csv("repeated.csv", index=False)
    assert "replicates" in fit(table="repeated.csv").stderr
    assert "replicates" not in fit().stderr


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        ("a,y\nm,s\n", "a\ncm\n50\n60\n"),
        ("a (mM),y\n", "id,a (mM)\n1,500 µM\n"),
        ("a (%),y\n", "a (%)\n50%\n"),
        ("P (mW),y\n", "id,P (MW)\n1,5\n"),
    ],
)
def test_another_unit_is_refused_wherever_it_is_stated(tmp_path, trained, given):
    (tmp_path / "old.csv").write_text(trained + "".join(f"{a},{2 * a}\n" for a in range(1, 20)), encoding="utf-8")
    (tmp_path / "new.csv").write_text(given, encoding="utf-8")
    fit("--out", "m.json", table="old.csv")
    assert cli("predict", "m.json", "old.csv").exit_code == 0
    with pytest.raises(deapx.DataError, match="Convert it"):
        cli("predict", "m.json", "new.csv")


def test_a_missing_column_points_to_the_other_sheets():
    with pd.ExcelWriter("book.xlsx") as book:
        TABLE.to_excel(book, sheet_name="May", index=False)
        TABLE.add_prefix("late ").to_excel(book, sheet_name="June", index=False)
    with pytest.raises(deapx.DataError, match="another: 'June'"):
        fit("--target", "late speed", table="book.xlsx")


def test_a_column_of_remarks_is_not_the_default_target():
    TABLE.assign(remarks=["bubble", "spilt"] + [""] * 58).to_csv("remarks.csv", index=False)
    with pytest.raises(deapx.DataError, match="mostly empty"):
        fit(table="remarks.csv")


@pytest.mark.parametrize(
    ("rule", "hint"),
    [
        ("c[0] * <v>^<p>", r"For a power write \*\*"),
        ("A * <v>", r"columns are `body mass`, Größe, `site=hill`\. Write constants"),
        ("Grösse", "Did you mean 'Größe'"),
        ("body mass", "as `body mass`"),
        ("log10(<v>)", r"log\(a\) / log\(10\)"),
    ],
)
def test_a_grammar_is_checked_against_the_table_before_any_run(tmp_path, rule, hint):
    (tmp_path / "g.bnf").write_text(f"<e> ::= {rule}\n<v> ::= Größe\n<p> ::= 0.5 | 2", encoding="utf-8")
    for command in ("grammar g.bnf --problem", "compare --encoding ge:grammar=g.bnf", "fit --grammar g.bnf"):
        with pytest.raises(deapx.GrammarError, match=hint):
            cli(*command.split(), "table.csv")
    assert not (tmp_path / "results").exists()


def test_a_grammar_is_told_what_its_numbered_columns_are(tmp_path):
    (tmp_path / "g.bnf").write_text("<e> ::= c[0] / x[1]")
    assert "x[1] is 'Größe'" in cli("grammar", "g.bnf", "--problem", "table.csv").stdout
    assert "x[1] is Größe" in fit("--grammar", "g.bnf").stderr


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("run table.csv --grammar g.bnf", "ge:grammar="),
        ("compare table.csv --sheet May", r"table\.csv:sheet="),
        ("run pagie1 --history 5", "lahc:history="),
        ("fit table.csv --encoding ge:grammar=g.bnf", "--grammar"),
    ],
)
def test_a_misplaced_flag_is_shown_its_place(line, hint):
    with pytest.raises(deapx.OptionError, match=hint):
        cli(*line.split())


def test_names_are_printed_whatever_the_locale():
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [*DEAPX, "fit", "table.csv", "--evaluations", "60"]
    assert "Größe" in subprocess.run(command, env=ascii_only, check=True, capture_output=True).stdout.decode()


def test_a_grammars_constants_are_printed(tmp_path):
    (tmp_path / "g.bnf").write_text("<e> ::= `body mass` * Größe**c[0] + c[1] * `site=hill`", encoding="utf-8")
    assert " ± " in fit("--grammar", "g.bnf").stdout
    exponent = json.loads(fit("--grammar", "g.bnf", "--json").stdout)["constants"]["c[0]"]
    assert abs(exponent["value"] + 1) < 3 * exponent["error"] < 0.1


def test_a_unit_may_move_between_the_name_and_a_row(tmp_path):
    (tmp_path / "old.csv").write_text("a,y\nmM,s\n" + "".join(f"{a},{2 * a}\n" for a in range(1, 20)))
    fit("--out", "m.json", table="old.csv")
    model = deapx.SymbolicModel.load("m.json")
    assert model.predict({"a (mM)": [4]}).tolist() == [8]
    with pytest.raises(deapx.DataError, match="Convert it"):
        model.predict({"a (µM)": [4]})


def test_classes_that_differ_only_in_case_are_questioned():
    TABLE.assign(site=["Bay"] * 4 + [*TABLE["site"][4:]]).to_csv("cases.csv", index=False)
    with pytest.raises(deapx.DataError, match="both 'Bay' and 'bay'"):
        fit("--target", "site", table="cases.csv")
    assert "score('Bay')" in fit("--target", "site", "--text", "site", table="cases.csv").stdout


def test_commas_join_columns():
    assert "Left out 'site', 'Größe', as asked" in fit("--drop", "site,Größe").stderr


@pytest.mark.parametrize("encoding", ["tree", "terms"])
def test_run_saves_a_model_that_predict_reads_and_holds_out_the_rows_that_fit_does(encoding):
    options = "--encoding", encoding, "--algorithm", "lahc", "--evaluations", 60, "--seed", 3, "--json"
    summary = json.loads(cli("run", "table.csv", *options, "--out", "m.json").stdout)
    predictions = pd.read_csv(io.StringIO(cli("predict", "m.json", "table.csv").stdout))["predicted speed"]
    _, (held, y) = deapx.split(np.arange(60), TABLE["speed"], 3)
    assert summary["test"] == pytest.approx(np.sqrt(np.mean((predictions[held] - y) ** 2)))
    linear = json.loads(fit("--seed", 3, "--json").stdout)["scores"]["linear"]["test"]["rmse"]
    assert summary["baselines"]["linear"]["test"] == pytest.approx(linear)
    with pytest.raises(deapx.OptionError, match="would destroy"):
        cli("run", "table.csv:target=speed", "--out", "table.csv")


def summary_of(frame, *options):
    frame.to_csv("own.csv", index=False)
    return json.loads(fit("--json", *options, table="own.csv").stdout)


def test_a_law_needs_no_file_and_is_fitted_to_all_rows(shared):
    options = "--target", "y", "--law", "b1*(1 - exp(-b2*x))", "--start", "b1=500,b2=1e-4", "--bounds", "b2=0:"
    printed = fit(*options, table=shared / "benchmarks" / "nist" / "Misra1a.dat").stdout
    assert "b1 = 238.942 ± 2.71\n    b2 = 0.000550156 ± 7.27e-06" in printed and "14 rows, 0 held out" in printed
    with pytest.raises(deapx.OptionError, match="as in --bounds tau=0:100"):
        fit("--law", "a*Größe", "--bounds", "a=0")


WALKS = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)).cumsum(axis=0), columns=["u", "y"])


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ({"time": 1.7e9 + 3600 * np.arange(200)}, []),
        ({"when": pd.date_range("2024-01-01", periods=200).strftime("%d.%m.%Y")}, []),
        ({"lap": np.arange(200)}, ["--order", "lap", "--drop", "lap"]),
        ({}, []),
    ],
)
def test_of_rows_in_time_the_latest_are_held_out(column, options):
    table = WALKS.assign(**column)
    summary = summary_of(table, "--target", "y", "--out", "m.json", *options)
    misses = deapx.SymbolicModel.load("m.json").predict(table[140:]) - table["y"][140:]
    assert summary["scores"]["deapx"]["test"]["rmse"] == pytest.approx(np.sqrt(np.mean(misses**2)))
    assert "latest 60 rows" in " ".join(summary["notes"])


def test_rows_that_are_only_sorted_or_asked_to_be_shuffled_are_held_out_at_random():
    grid = pd.DataFrame({"T": np.arange(200.0), "time": RNG.random(200), "y": np.sin(np.arange(200) / 20)})
    for table, options in ((grid, {}), (WALKS, {"order": False})):
        table.to_csv("own.csv", index=False)
        assert deapx.table_problem("own.csv", **options).test.y == pytest.approx(
            deapx.split(table, table["y"], 0)[1][1]
        )


def test_groups_are_held_out_whole():
    pd.DataFrame({"who": np.arange(60) // 6, "x": RNG.random(60), "y": np.arange(60) // 6}).to_csv(
        "own.csv", index=False
    )
    problem = deapx.table_problem("own.csv", group="who")
    assert problem.names == ["x"] and len(problem.test.y) == 18 and set(problem.test.y).isdisjoint(problem.train.y)
    assert "3 of the 10 groups" in fit("--group", "who", table="own.csv").stderr


def test_an_outlier_is_named_by_its_row_in_the_file():
    spoilt = TABLE.assign(speed=TABLE["speed"].mask(TABLE.index == 7, 5000).mask(TABLE.index == 2))
    summary = summary_of(spoilt, "--test", 0)
    assert "data row 8 " in summary["notes"][-1] and summary["scores"]["deapx"]["train"]["r2"] > 0.95
    assert summary_of(spoilt, "--test", 0, "--loss", "squared")["rows"]["train"] == summary["rows"]["train"] + 1 == 59


def test_units_come_from_the_names_or_from_a_flag():
    fall = pd.DataFrame({"d [m]": TABLE["body mass"], "t (s)": TABLE["Größe"]}).eval("a = 2*`d [m]`/`t (s)`**2")
    assert "units agree" not in str(summary_of(fall)["notes"])
    assert "'a' in m/s**2, 'd [m]' in m, 't (s)' in s" in " ".join(summary_of(fall, "--units", "a=m/s**2")["notes"])
    named = fall.rename(columns={"a": "a (m/s²)"})
    assert "units agree" in str(summary_of(named)["notes"]) and "agree" not in str(summary_of(named, "--units", "none"))


def test_several_targets_get_a_model_each_and_are_not_each_others_inputs():
    TABLE.assign(twice=2 * TABLE["speed"]).to_csv("table.csv", index=False)
    lines = fit("--target", "speed", "--target", "twice", "--json", "--out", "m.json").stdout.splitlines()
    assert [json.loads(line)["target"] for line in lines] == ["speed", "twice"]
    assert "speed" not in deapx.SymbolicModel.load("m-twice.json").columns.inputs


@pytest.mark.parametrize("target", ["<i>$speed", "site"])
def test_the_report_stands_alone_and_keeps_names_as_text(tmp_path, target):
    TABLE.rename(columns={"speed": "<i>$speed", "Größe": "<script>^_"}).to_csv("table.csv", index=False)
    fit("--target", target, "--report", "fit.html")
    page = (tmp_path / "fit.html").read_text("utf-8")
    assert page.count('src="data:image/svg+xml') == page.count("src=") == 2 and "held-out" in page
    assert "&lt;script&gt;" in page and not any(text in page for text in ("<script", "<i>", "http:", "https:"))
