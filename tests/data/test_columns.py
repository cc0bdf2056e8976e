import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deapx.core.errors import DataError, StorageError
from deapx.data.columns import Columns
from deapx.data.target import features_and_target
from deapx.engine.code import constant
from deapx.models import file
from deapx.models.formulas import Formulas
from deapx.models.schema import Schema

TRAINING = pd.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "body mass": [1.0, np.nan, 2.0, 9.0],
        "wet": [True, False, True, True],
        "sex": ["f", "m", "m", "f"],
        "site": ["b", "a", None, "c"],
        "remark": ["one", "two", "three", "four"],
        "day": ["03/01/2024", "03/01/2024", "01/02/2024", "01/02/2024"],
        "time": pd.timedelta_range("1h", periods=4),
        "void": [np.nan] * 4,
    }
)
MATRIX = [[1, 1, 0, 0, 1, 0], [2, 0, 1, 1, 0, 0], [2, 1, 1, 0, 0, 0], [9, 1, 0, 0, 0, 1]]


def test_each_kind_of_column():
    columns = Columns.fit(TRAINING)
    assert columns.names == ["body mass", "wet", "sex=m", "site=a", "site=b", "site=c"]
    assert columns.transform(TRAINING).tolist() == MATRIX
    for name in TRAINING.columns.drop("wet"):
        assert repr(name) in " ".join(columns.notes)


def test_columns_are_matched_by_name():
    shuffled = TRAINING[["site", "sex", "wet", "body mass"]].rename(columns={"body mass": "Body_Mass "}).assign(extra=1)
    assert Columns.fit(TRAINING).transform(shuffled).tolist() == MATRIX


def test_a_column_never_stands_in_for_its_namesake():
    columns = Columns.fit(pd.DataFrame({"m": [1, 2], "M": [3, 4]}))
    with pytest.raises(DataError, match="lacks 'M'"):
        columns.transform(pd.DataFrame({"m": [1]}))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (TRAINING.rename(columns={"body mass": "bodymas"}), "lacks 'body mass'.*Did you mean 'bodymas'"),
        (TRAINING.assign(**{"body mass": [1, 2, "heavy", 4]}), "'body mass'.*row 3.*'heavy'"),
        (TRAINING.assign(**{"body mass": list("abcd")}), "'body mass'.*row 1.*'a'"),
        (TRAINING.assign(**{"body mass": [1, np.inf, 3, 4]}), "'body mass' is inf in data row 2"),
        (TRAINING.iloc[:0], "0 rows"),
        (pd.concat([TRAINING, TRAINING["sex"]], axis=1), "Several columns are called 'sex'"),
        (np.ones((2, 2)), "no header and 2 columns"),
        (np.ones(9), "1-dimensional"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(frame, message):
    with pytest.raises(DataError, match=message):
        Columns.fit(TRAINING).transform(frame)


def test_fitting_refuses_infinity_and_tables_without_inputs():
    with pytest.raises(DataError, match="'x1' is -inf in data row 2"):
        Columns.fit([[1, 2], [3, -np.inf]])
    with pytest.raises(DataError, match=r"No column.*'remark'"):
        Columns.fit(TRAINING[["remark", "day"]])


def test_only_columns_named_and_filled_like_identifiers_are_left_out():
    frame = pd.DataFrame({name: [1, 2, 3] for name in ["x", "acid", "refractive index", "Serial No.", "PassengerId"]})
    assert Columns.fit(frame.assign(site_id=[1, 1, 2])).names == ["x", "acid", "refractive index", "site_id"]


def test_unseen_categories_are_noted_or_warned_of():
    columns, notes = Columns.fit(TRAINING), []
    later = TRAINING.assign(site="z")
    assert not columns.transform(later, notes)[:, 3:].any()
    assert any("'z'" in note for note in notes)
    with pytest.warns(UserWarning, match="'site'.*'z'"):
        columns.transform(later)


def test_pandas_own_types():
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 5], "Int64"),
            "b": pd.array([True, None, True], "boolean"),
            "o": np.array([1, None, 2.0], object),
            "t": ["1.5", "NA", "2.5"],
            "c": pd.Categorical([7, 8, 7]),
        }
    )
    columns = Columns.fit(frame)
    assert columns.names == ["n", "b", "o", "t", "c=8"]
    assert columns.transform(frame).tolist() == [[1, 1, 1, 1.5, 0], [3, 1, 1.5, 2, 1], [5, 1, 2, 2.5, 0]]


def test_text_that_looks_numeric_in_the_second_file(read):
    columns = Columns.fit(read("code,n\n" + "07,1\nA,2\nB,3\n" * 2))
    for options in ({}, {"like": columns}):
        assert columns.transform(read("code,n\n07,1\n", **options)).tolist() == [[1, 0, 0, 1]]


def stored(columns):
    data = file.to_data(Formulas([constant(1.0)]), Schema(columns.names, "y", [], columns), 0.0)
    return json.loads(json.dumps(data, allow_nan=False))


def test_the_second_file_is_read_as_the_first_was(read):
    first = read("a;land;other\n1.234,5;NA;x\n-999;DE;y\n0,5;NA;z\n", missing="-999", text="land")
    columns = file.from_data(stored(Columns.fit(first)))[1].columns
    second = read("a;land;other\n2.500;NA;1,000\n-999;DE;2\n", like=columns)
    assert columns.transform(second).tolist() == [[2500, 1], [617.5, 0]]
    assert columns.transform(read("a,land\n2.500,NA\n", like=columns)).tolist() == [[2.5, 1]]


def test_a_change_of_unit_is_refused(read):
    columns = Columns.fit(read("a,b\n1 kg,1\n2 kg,2\n"))
    with pytest.raises(DataError, match=r"'g'.*'kg'"):
        columns.transform(read("a,b\n500 g,1\n", like=columns))


def test_a_table_without_a_header_may_lack_its_target(read):
    columns = Columns.fit(features_and_target(read("9,1,2,u\n8,3,4,v\n7,5,6,w\n"), 0)[0])
    for content in ("1,2,u\n", "9,1,2,u\n", "1,2\n"):
        for options in ({}, {"like": columns}):
            assert columns.transform(read(content, **options)).tolist() == [[1, 2]]


@given(st.lists(st.tuples(st.floats(allow_infinity=False), st.sampled_from(["a", "b", "c", None])), max_size=10))
def test_stored_columns_transform_alike(rows):
    frame = pd.DataFrame([(1.0, "a"), (2.0, "a"), *rows], columns=["x", "kind"])
    columns = Columns.fit(frame)
    matrix = columns.transform(frame)
    assert np.isfinite(matrix).all()
    assert (matrix[frame["x"].notna(), 0] == frame["x"].dropna()).all()
    for copy in (file.from_data(stored(columns))[1].columns, pickle.loads(pickle.dumps(columns))):
        assert (copy.transform(frame) == matrix).all()


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from places(data[key])


@pytest.mark.parametrize("wrong", [None, float("nan"), 10**400, [None], {"a": None}], ids=type)
def test_damaged_data_is_refused_wherever_it_is(wrong):
    data = stored(Columns.fit(TRAINING))
    for parent, key in list(places(data["columns"])):
        right, parent[key] = parent[key], wrong
        with pytest.raises(StorageError, match="damaged"):
            file.from_data(data)
        parent[key] = right


@pytest.mark.parametrize("target", ["price", " Price ", 1, "1", -2])
def test_the_target_by_name_or_position(target):
    X, y = features_and_target(pd.DataFrame({"a": [1, 2, 3], "price ": [4, None, 6], "b": [7, 8, 9]}), target)
    assert (X.to_dict("list"), y.tolist()) == ({"a": [1, 3], "b": [7, 9]}, [4, 6])
    assert X.attrs["notes"] == ["Left out 1 row with no value for the target 'price '."]


def test_the_default_target_is_the_last_column():
    X, y = features_and_target(TRAINING[["wet", "sex"]])
    assert (list(X), y.name) == (["wet"], "sex")


@pytest.mark.parametrize(
    ("target", "message"),
    [("mass", "Did you mean 'body mass'"), (11, "from 0 to 9"), ("void", "no values"), ("y", "infinite in data row 2")],
)
def test_a_bad_target(target, message):
    with pytest.raises(DataError, match=message):
        features_and_target(TRAINING.assign(y=[1, np.inf, 2, 3]), target)


@pytest.mark.parametrize("form", [None, "%Y-%m-%dT%H:%M", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M:%S"])
def test_dates_become_days_since_the_first(form):
    moments = pd.Series(pd.to_datetime(["2024-02-28 06:00", "2024-03-01 18:00", None, "2025-02-28 00:00"]))
    columns = Columns.fit(table := pd.DataFrame({"day": moments.dt.strftime(form) if form else moments}))
    assert columns.transform(table, [])[:, 0].tolist() == [0.25, 2.75, 2.75, 366]
    assert "days since 2024-02-28" in columns.notes[0]
    assert columns.transform({"day": ["2024-02-27"]}).tolist() == [[-1]]
    with pytest.raises(DataError, match="'soon' is no date"):
        columns.transform({"day": ["soon"]})
