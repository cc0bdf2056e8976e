from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deapx.core.errors import DataError, OptionError
from deapx.data.splitting import split, split_rows

from toys import generator_states


@given(st.lists(st.integers(2, 60), min_size=1, max_size=8), st.integers(0, 2**64), st.booleans())
def test_every_row_lands_once_and_classes_keep_their_share(sizes, seed, stratify):
    y = np.repeat([f"class {label}" for label in range(len(sizes))], sizes)
    (train, train_y), (test, test_y) = split(np.arange(len(y)), y, seed, stratify=stratify)
    assert sorted([*train, *test]) == list(range(len(y)))
    assert (y[train] == train_y).all() and (y[test] == test_y).all()
    assert len(test) == max(1, 3 * len(y) // 10)
    if stratify:
        assert set(train_y) == set(y)
        assert all(abs(Counter(test_y)[label] - size * len(test) / len(y)) < 1 for label, size in Counter(y).items())


def test_the_seed_alone_decides_and_global_generators_are_untouched():
    before = generator_states()
    first, again, other = (split_rows(np.zeros(100), seed)[1].tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert before == generator_states()


def test_what_cannot_be_split():
    with pytest.raises(DataError, match="each of the 3 classes"):
        split_rows([1, 2, 3], 0, stratify=True)
    with pytest.raises(DataError, match="must match"):
        split([[1], [2]], [1, 2, 3], 0)
    with pytest.raises(OptionError, match="seed"):
        split_rows([1, 2, 3], -1)
