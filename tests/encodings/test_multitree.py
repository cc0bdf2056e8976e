import random

import numpy as np
import pytest

import deapx

from toys import blobs


def test_the_dimension_operators_do_what_their_names_say():
    random.seed(1)
    toolbox = deapx.Classification(*blobs(30, 6, 2)).toolbox("multitree:max_dimensions=4")

    def trees(operator, *texts):
        return [str(child).split("; ") for child in operator(*map(toolbox.parse, texts))]

    for _ in range(20):
        first, second = trees(toolbox.swap_dimensions, "x0; x1; x2", "x3; x4")
        assert len({*first} - {"x0", "x1", "x2"}) == 1
        assert sorted(first + second) == ["x0", "x1", "x2", "x3", "x4"]
        assert trees(toolbox.remove_dimension, "x0; x1")[0] in (["x0"], ["x1"])
        assert trees(toolbox.add_dimension, "x0; x1")[0][:-1] == ["x0", "x1"]
    assert trees(toolbox.remove_dimension, "x0") == [["x0"]]
    assert trees(toolbox.add_dimension, "x0; x1; x2; x3") == [["x0", "x1", "x2", "x3"]]
    assert all(len(each) == 1 and each[0].height == 4 for each in toolbox.population(n=20))


def test_crossover_chooses_evenly_among_all_nodes():
    random.seed(2)
    toolbox = deapx.Classification(*blobs(30, 3, 2)).toolbox("multitree")
    children = [toolbox.mate(toolbox.parse("x0; x1 + x1"), toolbox.parse("x2"))[0] for _ in range(2000)]
    assert np.mean([str(child[0]) == "x2" for child in children]) == pytest.approx(1 / 4, abs=0.03)
