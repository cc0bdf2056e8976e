import csv
import datetime
import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from deapx.core.errors import DataError, OptionError
from deapx.data.reading import grid
from deapx.data.tables import read_table
from deapx.data.target import features_and_target

CLEAN = "site,température,mass\nZürich,12.5,1250\nGenève,-3.25,980\nZürich,7.0,15300\nBern,0.125,1100\n"
VALUES = {
    "site": ["Zürich", "Genève", "Zürich", "Bern"],
    "température": [12.5, -3.25, 7.0, 0.125],
    "mass": [1250, 980, 15300, 1100],
}
HEAD, ROWS = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def notes(frame):
    return " ".join(frame.attrs["notes"])


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(file)
    return file.getvalue()


SAME = {
    "clean": (CLEAN, ""),
    "units of pure numbers": (f"{HEAD}\n,-,-\n{ROWS}", "above the data"),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "crcrlf": (CLEAN.replace("\n", "\r\r\n"), ""),
    "no last line end": (CLEAN.strip(), ""),
    "bom": (CLEAN.encode("utf-8-sig"), ""),
    "utf-16": (CLEAN.replace(",", "\t").encode("utf-16"), ""),
    "utf-16 without bom": (CLEAN.encode("utf-16-le"), ""),
    "windows": (CLEAN.encode("cp1252"), "1252"),
    "decomposed accents": (CLEAN.replace("é", "e\u0301").replace("ü", "u\u0308"), ""),
    "gzip": (gzip.compress(CLEAN.encode()), ""),
    "semicolons": (CLEAN.replace(",", ";"), ""),
    "pipes": (CLEAN.replace(",", " | "), ""),
    "spaces": (CLEAN.replace(",", "   "), ""),
    "spaces and decimal commas": (GERMAN.replace(";", " "), "decimal mark"),
    "space before quotes": ('"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1], ""),
    "separator line": ("sep=;\n" + GERMAN, "decimal mark"),
    "decimal commas": (GERMAN, "decimal mark"),
    "thousands points": (GERMAN.replace("1250", "1.250").replace("15300", "15.300"), "1.250 is 1250"),
    "thousands spaces": (GERMAN.replace("15300", "15\u202f300"), "thousands marks"),
    "thousands commas": (CLEAN.replace("1250", '"1,250"'), "1,250 is 1250"),
    "minus sign": (CLEAN.replace("-", "−"), ""),
    "brackets": (CLEAN.replace("-3.25", "(3.25)"), "negative"),
    "units in cells": (CLEAN.replace("0\n", "0 g\n"), "without 'g'"),
    "title": ("Survey of 2024\n\n" + CLEAN, "1 ('Survey of 2024')"),
    "padded title": ("Survey,,\n,,\n" + CLEAN, "above the data"),
    "title over spaces": ("A long survey title here\n" + CLEAN.replace(",", " "), "above the data"),
    "details": ("Exported:,today\nRows:,4\n\n" + CLEAN, "2 lines above"),
    "comments": (f"# by hand, mostly\n{HEAD}\n# first, second, third\n{ROWS}", "2 lines of comment"),
    "commented header": ("# " + CLEAN, ""),
    "commented header over spaces": ("# " + CLEAN.replace(",", " "), ""),
    "comments at line ends": (CLEAN.replace(",", " ").replace("0\n", "0 # sic\n"), "4 lines"),
    "units row": (f"{HEAD}\n,°C,g\n{ROWS}", "2 ('°C g')"),
    "units row of dashes": (f"{HEAD}\n-,-,-\n{ROWS}", "above the data"),
    "group row": (f",Measured,Measured\n{CLEAN}", "above the data"),
    "total": (CLEAN + "Total,16.375,18630\n", "Total"),
    "footer": (CLEAN + "\nSource: our own scales\n", "Source"),
    "empty rows": (CLEAN.replace("\nBern", "\n\n,,\n  \nBern") + ",,\n", "4 empty rows"),
    "empty columns": ("".join(f",{line},,\n" for line in CLEAN.splitlines()), "3 empty columns"),
    "separator after data only": (f"{HEAD}\n" + ROWS.replace("\n", ",\n"), "1 empty column"),
    "workbook": (
        workbook(a=[["Read me"], ["By", "us"]], b=[["Title"], [], list(VALUES), *zip(*VALUES.values(), strict=True)]),
        "sheet 'b'",
    ),
    "long preamble": ('odd "quote; here\n' + "setting 3 : on\n" * 9 + CLEAN.replace(",", "\t"), "10 lines above"),
    "labelled names": ("A title\n\nb1 = 5 7 8\nData:  " + CLEAN.replace(",", "  "), "before line 4"),
    "names in one cell": ('0,2\n41\n"  site   température  mass"\n' + ROWS, "2 lines above"),
    "arff": (
        "% ours\n@RELATION r\n@attribute site {Zürich, Genève, Bern}\n@attribute 'température' real\n"
        f"@attribute mass integer\n@data\n% first\n{ROWS}",
        "",
    ),
    "parquet": (pd.DataFrame(VALUES).to_parquet(), ""),
}


@pytest.mark.parametrize(("content", "note"), SAME.values(), ids=SAME)
def test_a_variant_reads_as_the_clean_table(read, content, note):
    frame = read(content)
    assert frame.to_dict("list") == VALUES
    assert note in notes(frame) if note else not notes(frame)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,2\n3,4\n", {"x0": [1, 3], "x1": [2, 4]}),
        ("```csv\n1,2\n3,4\n```\n", {"x0": [1, 3], "x1": [2, 4]}),
        ("1,2,3\n", {"x0": [1], "x1": [2], "x2": [3]}),
        ("a,b\n1,2\n", {"a": [1], "b": [2]}),
        ("0,5;2,5\n1,5;3,25\n", {"x0": [0.5, 1.5], "x1": [2.5, 3.25]}),
        ("1,5 2,5\n3,5 4,25\n", {"x0": [1.5, 3.5], "x1": [2.5, 4.25]}),
        ("Mass, kg;Height, m\n1,5;2,5\n3,5;4,5\n", {"Mass, kg": [1.5, 3.5], "Height, m": [2.5, 4.5]}),
        ("x\n1,5\n2,5\n", {"x": [1.5, 2.5]}),
        ("body mass\n1\n2\n", {"body mass": [1, 2]}),
        ("town\nNew York\nRome\nOslo\n", {"town": ["New York", "Rome", "Oslo"]}),
        ("tags,x\na;b;c,1\nd;e;f,2\n", {"tags": ["a;b;c", "d;e;f"], "x": [1, 2]}),
        ("who\tx\nAnn Lee\t1\nBo Li\t2\n", {"who": ["Ann Lee", "Bo Li"], "x": [1, 2]}),
        ("cat,1.5\ndog,2.5\n", {"x0": ["cat", "dog"], "x1": [1.5, 2.5]}),
        ("a,b\nu,v\nw,v\n", {"a": ["u", "w"], "b": ["v", "v"]}),
        ("u,v\nw,v\nu,z\n", {"x0": ["u", "w", "u"], "x1": ["v", "v", "z"]}),
        ("a,b\n1.234,2.345\n3.456,4.500\n", {"a": [1.234, 3.456], "b": [2.345, 4.5]}),
        ("a;b\n1.234,5;1,5\n1.000.000;2\n", {"a": [1234.5, 1e6], "b": [1.5, 2]}),
        ('a,b\n"$1,200.50",7.1%\n-$3,100%\n', {"a": [1200.5, -3], "b": [0.071, 1]}),
        ("a,a,,a\n1,2,3,4\n", {"a": [1], "a_2": [2], "x2": [3], "a_3": [4]}),
        (",a\n0,5\n1,6\n", {"index": [0, 1], "a": [5, 6]}),
        ('"a" "b"\n"1" 5 7\n"2" 6 8\n', {"index": [1, 2], "a": [5, 6], "b": [7, 8]}),
        ("#,a\n1,5\n2,6\n", {"#": [1, 2], "a": [5, 6]}),
        ("#a\tb\n1\t5\n#2\t6\n3\t7\n", {"a": [1, 3], "b": [5, 7]}),
        ("# #a b\n1,5\n2,6\n", {"a": [1, 2], "b": [5, 6]}),
        ("colour,n\n#ff0000,1\n#00ff00,2\n", {"colour": ["#ff0000", "#00ff00"], "n": [1, 2]}),
        ("y,400,410,420\n1.5,0.1,0.2,0.3\n", {"y": [1.5], "400": [0.1], "410": [0.2], "420": [0.3]}),
        ("town,y,2019,2021,2022\nA,1,2,3,4\n", {"town": ["A"], "y": [1], "2019": [2], "2021": [3], "2022": [4]}),
        ('a,b\n"one\n\ntwo",1\n"say ""hi""",2\n', {"a": ["one\n\ntwo", 'say "hi"'], "b": [1, 2]}),
        ("a,b\nTRUE,1\nfalse,2\n", {"a": [True, False], "b": [1, 2]}),
        ("a,b\nNone,1\nSome,2\n-,3\n", {"a": ["None", "Some", "-"], "b": [1, 2, 3]}),
        ("grade,n\nGood,1\nPoor,2\nAverage,9\n", {"grade": ["Good", "Poor", "Average"], "n": [1, 2, 9]}),
        ("n,b\n" + "0,1\n1,1\n3+,1\n" * 2, {"n": ["0", "1", "3+"] * 2, "b": [1] * 6}),
    ],
)
def test_awkward_tables(read, content, expected):
    assert read(content).to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ('a,b\n"1,234",1\n"2,500",2\n', "'a' is ambiguous.*line 2.*`decimal`", {"decimal": "."}, [1234, 2500]),
        ("a;b\n1,234;1\n2,500;2\n", "'a' is ambiguous", {"decimal": ","}, [1.234, 2.5]),
        ("a;b\n1.234;1\n2.500;2\n", "'a' is ambiguous", {"decimal": ","}, [1234, 2500]),
        ("a\tb\n980\t1\n2.500\t2\n", "'a' is ambiguous.*line 3", {"decimal": ","}, [980, 2500]),
        ("a;b;c\n1.234;0,5;0.5\n", "'a' is ambiguous", {"decimal": {"a": "."}}, [1.234]),
        ("a,b\n1,1\n2,2\n<5,3\n4,4\n", "'a'.*line 4.*'<5'.*`text`", {"text": "a"}, ["1", "2", "<5", "4"]),
        ("a,b\n1,1\n2,2\nnil,3\n4,4\n", "line 4.*`missing`", {"missing": "nil"}, [1, 2, -1, 4]),
        ("a,b\nnil,nil\n1,1\n2,2\n", "Lines 1 and 2.*`header`", {"missing": "nil", "header": 1}, [-1, 1, 2]),
        ("a,b\nX,1\nY,2\nTotal,50\n", "Line 4.*`footer`", {"footer": 0}, ["X", "Y", "Total"]),
        ("a,b\nX,1\nY,2\nMean,1.5\nZ", "Line 5", {"footer": 2}, ["X", "Y"]),
        ("in,out\na,b\n1,2\n", "Lines 1 and 2.*`header`", {"header": 2}, [1]),
        ("a,2019,2020\nA,1.5,2\nB,2.5,3\n", "Line 1.*`header`", {"header": 1}, ["A", "B"]),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "Line 4 has 2 cells.*`footer`", {"footer": 1}, [1, 4]),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(read, content, message, options, expected):
    with pytest.raises(DataError, match=message):
        read(content)
    assert [-1 if pd.isna(value) else value for value in read(content, **options)["a"]] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "Line 3 has 2 cells"),
        ('a,b\n"x\ny",1\nz,2\nz,oops\nz,3\n', "line 5 has 'oops'"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', "quotes in line 3"),
        ("a;b\n1.5;1\n2.5;1\n3,5;1\n", "line 4 has '3,5', with another decimal mark"),
        ("a,b\n1 kg,1\n2 kg,1\n500 g,1\n3 kg,1\n", "line 4 has '500 g'"),
        ("a,b\n1,2\n3,4\na,b\n5,6\n7,8\n", "line 4 has 'a'"),
        ("1,7,oops\n1,2,3\n4,5,6\n7,8,9\n", "line 1 has 'oops'"),
        ("oops,7\n1,2\n4,5\n7,8\n", "(?i)line 1.*`header`"),
        ("@relation r\n@attribute a {u, v}\n@data\nw\n", "ARFF.*line 4"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1 nonsense PAR1", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "damaged or has a password"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "Cannot read"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
    ],
)
def test_a_broken_table_is_refused(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["Précipitation", "año", "área m²", "Größe", "T (°C)"])
def test_western_windows_text_is_found_among_many_figures(read, name):
    assert list(read((f"{name},y\n" + "1.5,20\n" * 500).encode("cp1252"))) == [name, "y"]


@pytest.mark.parametrize(("name", "encoding"), [("výška města", "cp1250"), ("масса", "cp1251"), ("長さ", "cp932")])
def test_for_another_code_page_a_note_names_the_option(read, name, encoding):
    content = (f"{name},y\n" + "1.5,20\n" * 500).encode(encoding)
    assert "name the `encoding`" in notes(read(content))
    assert list(read(content, encoding=encoding)) == [name, "y"]


def test_xls_and_ods_read_as_xlsx_does(read):
    rows = [["Run 7"], ["site", "depth", "n"], ["bay", 1.234, 3], ["hill", 0.5, 40], ["bay", 2.25, 500]]
    old, xls, ods = xlwt.Workbook(), io.BytesIO(), io.BytesIO()
    page = old.add_sheet("data")
    for line, row in enumerate(rows):
        for place, cell in enumerate(row):
            page.write(line, place, cell)
    old.save(xls)
    pd.DataFrame([[*rows[0], None, None], *rows[1:]]).to_excel(ods, engine="odf", header=False, index=False)
    for content in (workbook(data=rows), xls.getvalue(), ods.getvalue()):
        frame = read(content)
        assert [list(frame), *frame.to_numpy().tolist()] == rows[1:]
        assert frame["n"].dtype.kind == "i"


@pytest.mark.parametrize("corner", ["Z1000000", "XFD1048576"])
def test_a_stray_cell_far_out_in_a_worksheet_is_refused(read, corner):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active[corner] = 1
    book.save(file)
    with pytest.raises(DataError, match="limit"):
        read(file.getvalue())


def test_bad_paths_and_options(read, tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(DataError, match="Cannot read"):
            read_table(path)
    for options in ({"separator": ";;"}, {"decimal": ";"}, {"header": -1}, {"footer": "1"}):
        with pytest.raises(OptionError):
            read(CLEAN, **options)
    for options, message in [
        ({"text": "sight"}, "Did you mean 'site'"),
        ({"decimal": ","}, "'température' has '12.5' in line 2"),
        ({"encoding": "ascii"}, "`encoding`"),
        ({"header": 9}, "past the end"),
    ]:
        with pytest.raises(DataError, match=message):
            read(CLEAN, **options)


@pytest.mark.parametrize("limit", ["bytes", "columns", "cells"])
@pytest.mark.parametrize("form", ["clean", "gzip", "parquet"])
def test_limits(read, monkeypatch, limit, form):
    monkeypatch.setitem(grid.LIMITS, limit, 2)
    with pytest.raises(DataError, match="limit"):
        read(SAME[form][0])


def test_missing_cells_are_counted(read):
    frame = read("a,b,c\n#N/A,x,1\n2,NA,-\n?,y,-999\n4,,2\n", missing=["-999"])
    assert frame.isna().to_numpy().tolist() == [[1, 0, 0], [0, 1, 1], [1, 0, 1], [0, 1, 0]]
    assert "2 in 'a' ('#N/A', '?')" in notes(frame)


@pytest.mark.parametrize(
    "content", ["a,b\n-999.00,1\n2.5,1\n", pd.DataFrame({"a": [-999, 2.5]}).to_parquet()], ids=type
)
def test_a_number_that_means_missing_counts_by_value(read, content):
    assert read(content, missing="-999")["a"].isna().tolist() == [True, False]


def test_leading_zeros_are_noted_or_kept(read):
    assert "leading zeros" in notes(read("zip,n\n01234,1\n99999,2\n"))
    assert read("zip,n\n01234,1\nNA,2\n", text=["zip"])["zip"].tolist() == ["01234", "NA"]


def test_a_worksheets_numbers_are_never_taken_for_thousands(read):
    day = datetime.date(2024, 1, 5)
    content = workbook(first=[["z"], [1]], second=[["a", "b", "c"], [1.234, "2,5", day], [980, "3,5", day]])
    frame = read(content, sheet="second")
    assert frame[["a", "b"]].to_dict("list") == {"a": [1.234, 980], "b": [2.5, 3.5]}
    assert frame["c"][0].startswith("2024-01-05")
    with pytest.raises(DataError, match="Did you mean 'second'"):
        read(content, sheet="secnd")


def test_a_form_that_first_shows_far_down_is_seen(read):
    rows = "1;1.234\n" * 30_000
    assert read(f"a;b\n{rows}2,5;1.000\n").iloc[[0, -1]].to_numpy().tolist() == [[1, 1234], [2.5, 1000]]
    with pytest.raises(DataError, match="line 30,002 has 'é'"):
        read(f"a;b\n{rows}é;0.5\n")


floats = st.floats(allow_nan=False)


@given(
    st.lists(st.tuples(floats, floats), min_size=1, max_size=8),
    st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    st.sampled_from(["{!r}", "{:.18e}", "{:.25f}", "{:.7G}"]),
)
def test_numbers_are_read_as_float_reads_them(read, rows, style, form):
    separator, mark = style
    cells = [[form.format(value) for value in row] for row in [*rows, (0.5, 0.25)]]
    frame = read("".join(separator.join(row).replace(".", mark) + "\n" for row in [["a", "b"], *cells]))
    assert frame.to_numpy().tolist() == [[float(cell) for cell in row] for row in cells]


words = st.text("ab é\n,;\t\"'#", max_size=8).map(lambda middle: f"w{middle}z")


@given(
    st.lists(st.tuples(st.integers(-(10**9), 10**9), words, floats), min_size=1, max_size=8), st.sampled_from(",;\t")
)
def test_what_the_csv_module_writes_comes_back(read, rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("n", "word", "x"), *rows])
    assert list(read(file.getvalue(), decimal=".").itertuples(index=False, name=None)) == rows


@given(st.text('ab1 0.,;\t\n\n\n"#-%(e', max_size=60) | st.binary(max_size=60))
def test_any_file_gives_a_table_or_a_clear_error(read, content):
    try:
        frame = read(content)
    except DataError as error:
        assert "table: " in str(error)
    else:
        assert frame.size and frame.columns.is_unique


TARGETS = {  # the first row's, as the file shows it
    "energy_bom.csv": 15.55,
    "energy_crcrlf.csv": 15.55,
    "beer.csv": 25461,
    "fish_toxicity.csv": 3.77,
    "concrete_xlsx.xlsx": 79.98611076,
    "kepler.dat": 0.088,
    "auto_mpg.data": 18,
    "penguins.csv": "Adelie",
    "wine_quoted.csv": 5,
}


@pytest.mark.parametrize("file", TARGETS)
def test_real_tables(shared, file):
    facts = next(entry for entry in json.loads((shared / "tables/manifest.json").read_text()) if entry["file"] == file)
    frame = read_table(shared / "tables" / file)
    assert frame.shape == (facts["rows"], facts["columns"])
    assert frame.isna().to_numpy().sum() == facts["missing_cells"]
    assert features_and_target(frame, facts["target"])[1].iloc[0] == TARGETS[file]


@pytest.mark.parametrize(
    ("file", "shape", "name"),
    [
        ("tables/more/cpu.with.vendor.arff", (209, 8), "vendor"),
        ("tables/more/labor.arff", (57, 17), "duration"),
        ("tables/more/weather.numeric.arff", (14, 5), "outlook"),
        ("tables/more/co2w.txt", (119, 9), "x0"),
        ("tables/more/exampleDataAutolab.txt", (41, 9), "Freq (Hz)"),
        ("tables/more/exampleDataBioLogic.mpt", (43, 18), "freq/Hz"),
    ],
)
def test_wekas_samples_and_instruments_exports(shared, file, shape, name):
    frame = read_table(shared / file)
    assert (frame.shape, frame.columns[0]) == (shape, name)


def test_nists_files(shared):
    paths = sorted((shared / "benchmarks" / "nist").glob("*.dat"))
    for path in paths:
        for frame in (read_table(path), read_table(path, header=60)):
            assert frame.columns[0] == "y" and frame.to_numpy().tolist() == np.loadtxt(path, skiprows=60).tolist()
    assert read_table(paths[0], header=0).shape == read_table(paths[0]).shape


@given(st.lists(st.text('ab1 0.,;\t"#', max_size=12), max_size=30), st.sampled_from(",;\t "))
def test_header_settles_any_preamble(read, preamble, separator):
    content = "".join(f"{line}\n" for line in preamble) + CLEAN.replace(",", separator)
    assert read(content, header=len(preamble) + 1).to_dict("list") == VALUES


def test_arff_with_dates_strings_gaps_and_sparse_rows(read):
    head = '@relation r\n@attribute day date "yyyy-MM-dd"\n@attribute who string\n@attribute n numeric\n@data\n'
    frame = read(head + "2024-01-05,'Ann, B',?\n{0 2024-01-06, 1 Bo}\n")
    assert frame.fillna(-1).to_numpy().tolist() == [["2024-01-05", "Ann, B", -1], ["2024-01-06", "Bo", 0]]


def test_flags_after_numbers_go_with_the_colon_for_no_value(read):
    frame = read("geo\t2020 \t2021 \nAA\t1 \t2 p\nBB\t: c\t3 \nCC\t4.5 e\t5 \n", header=1, missing=":")
    assert frame.fillna(-1).to_dict("list") == {"geo": ["AA", "BB", "CC"], "2020": [1, -1, 4.5], "2021": [2, 3, 5]}
    assert "flags" in notes(frame)


def test_two_saves_of_one_table_agree(shared):
    one, other = (read_table(shared / "tables" / file) for file in ("energy_bom.csv", "energy_crcrlf.csv"))
    np.testing.assert_allclose(one, other, atol=0.005)
