import contextlib
import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deapx
from deapx_problems import QAP, TSP

SQUARE = """NAME : square
COMMENT : a first, with DIMENSION : 9
COMMENT : and a second
TYPE : TSP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 3 0
3 3.0e0 4
4 0 4
EOF
"""
HEAD = "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}\nEOF"
MATRIX = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
PAIR = "2\n\n0 1\n2 0\n\n0 3\n4 0\n"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    path = tmp_path_factory.mktemp("instances") / "instance"
    return save


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "9999 1 2 3 1 9999\n4 5 2 4 9999 6 3 5 6 9999"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
    ],
)
def test_every_layout_of_a_matrix(layout, numbers, saved):
    assert deapx.read_tsplib(saved(HEAD.format(layout, numbers)))[0].tolist() == MATRIX


def test_one_way_distances_keep_their_direction_and_get_no_two_opt(saved):
    path = saved(HEAD.format("FULL_MATRIX", "0 1 9 9 9 0 1 9 9 9 0 1 1 9 9 0").replace("TSP", "ATSP"))
    result = deapx.run(problem := TSP(path=path), "lahc", evaluations=300, seed=0)
    assert (result.train, problem.cost([3, 2, 1, 0])) == (4, 36)
    assert result.operators == ("or_opt", "three_opt", "long_edges", "swap")


@pytest.mark.parametrize(
    "content",
    [
        SQUARE,
        SQUARE.replace("\n", "\r\n\r\n"),
        SQUARE.replace("\n", "\r"),
        SQUARE.replace(" ", "\t").removesuffix("\nEOF\n"),
        SQUARE.replace(" : ", ":").lower(),
        SQUARE.replace("1 0 0\n2 3 0", "  2 3 0\n  1 0 0") + "notes 1 2 3",
        SQUARE.replace("\n1 ", "\n0 ").replace("\n2 ", "\n1 ").replace("\n3 ", "\n2 ").replace("\n4 ", "\n3 "),
        SQUARE.encode("utf-16"),
        SQUARE.encode("utf-8-sig"),
        SQUARE.replace("second", "Grötschel").encode("cp1252"),
        gzip.compress(SQUARE.encode()),
    ],
    ids=lambda _: "",
)
def test_however_a_file_is_saved(content, saved):
    cities, distance = deapx.read_tsplib(saved(content))
    assert (cities.tolist(), distance) == ([[0, 0], [3, 0], [3, 4], [0, 4]], "EUC_2D")


@pytest.mark.parametrize("text", [PAIR, PAIR.replace("\n", " "), PAIR.replace("2\n\n", "  2 11\n", 1)])
def test_a_qaplib_file(text, saved):
    assert np.array(deapx.read_qaplib(saved(text))).tolist() == [[[0, 1], [2, 0]], [[0, 3], [4, 0]]]


@pytest.mark.parametrize(
    ("problem", "content", "message"),
    [
        (TSP, "", "The file is empty"),
        (TSP, "a,b\n1,2\n", "no EDGE_WEIGHT_TYPE"),
        (TSP, SQUARE.replace("4 0 4\n", ""), "has 9 numbers, and 4 numbered cities in 2D would have 12"),
        (TSP, SQUARE.replace("4 0 4", "3 0 4"), "no city 4"),
        (TSP, SQUARE.replace("3.0e0", "3,5"), "holds '3,5', which is no number"),
        (TSP, SQUARE.replace("3.0e0", "nan"), "must be finite"),
        (TSP, SQUARE.replace("3.0e0", "1e200"), "must be finite and at most"),
        (TSP, SQUARE.replace(": 4", ": 99999999999"), "DIMENSION must be a whole number from 2 to 1,000,000"),
        (TSP, SQUARE.replace("EOF", "DIMENSION: 5"), "'DIMENSION' twice"),
        (TSP, SQUARE.replace("EUC_2D", "EUC2D"), "Did you mean 'EUC_2D'"),
        (TSP, SQUARE.replace("EUC_2D", "EUC_3D"), "has 3 coordinates, not 2"),
        (TSP, SQUARE.replace("EUC_2D", "SPECIAL"), "does not say what they are"),
        (TSP, SQUARE.replace(": TSP", ": CVRP"), "TYPE is 'CVRP'"),
        (TSP, SQUARE.replace("EOF", "FIXED_EDGES_SECTION\n1 2\n-1"), "FIXED_EDGES_SECTION"),
        (TSP, HEAD.format("UPPER_ROW", "1 2 3"), "has 3 numbers, and UPPER_ROW for 4 cities would have 6"),
        (TSP, HEAD.format("UPPER", "1"), "Did you mean 'UPPER_ROW'"),
        (TSP, HEAD.format("UPPER_ROW", "1").replace(": 4", ": 50000"), "from 2 to 4,000"),
        (QAP, PAIR + "7", "has 9 numbers, and two matrices of 2 × 2 would have 8"),
        (QAP, "100000 1 2", "from 2 to 1,000, not '100000'"),
        (QAP, SQUARE, "not 'NAME'"),
        (QAP, PAIR.replace("3", "inf"), "must be finite"),
        (QAP, gzip.compress(PAIR.encode())[:-9], "Cannot read the file"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(problem, content, message, saved):
    with pytest.raises(deapx.DeapxError, match=message):
        problem(path=saved(content))


def test_a_small_file_that_unpacks_to_too_much_is_refused(saved):
    with pytest.raises(deapx.DataError, match="more than 67,108,864 bytes"):
        deapx.read_tsplib(saved(gzip.compress(b"1 " * 2**20) * 40))


@given(st.sampled_from([SQUARE, HEAD.format("UPPER_ROW", "1 2 3 4 5 6"), PAIR]), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(saved, text, data):
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 20))
    damaged = text[:start].encode() + data.draw(st.binary(max_size=3)) + text[start + length :].encode()
    with contextlib.suppress(deapx.DeapxError):
        problem = (QAP if text is PAIR else TSP)(path=saved(damaged))
        assert np.isfinite(problem.cost(range(problem.size)))
