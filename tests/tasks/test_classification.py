import math

import numpy as np
import pytest

import deapx

from toys import data


def test_one_tree_classifies_two_sorted_labels_from_a_half_up():
    X = np.array([[0.0], [0.49], [0.5], [1.0]])
    toolbox = deapx.Classification(X, ["no", "no", "yes", "yes"], linear_scaling=False).toolbox()
    model = toolbox.model(tree := toolbox.parse("x0"))
    assert toolbox.evaluate(tree)[0] == pytest.approx(math.sqrt((0.49**2 + 0.5**2) / 4))
    assert (list(model.predict(X)), model.train) == (["no", "no", "yes", "yes"], 1.0)
    assert model.formula == "'yes' if x0 >= 0.5 else 'no'"


def test_test_labels_of_another_kind_are_refused():
    X, y = data()
    with pytest.raises(deapx.DataError, match="No test label"):
        deapx.Classification(X, (y > 3) * 1, test=(X, ((y > 3) * 1).astype(str)))
