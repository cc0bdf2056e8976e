import numpy as np

from deapx.encodings.base import same_genes


def test_lists_of_arrays_can_be_compared():
    assert same_genes([np.ones(2), np.zeros(3)], [np.ones(2), np.zeros(3)])
    assert not same_genes([np.ones(2)], [np.ones(3)]) and not same_genes(np.arange(2), np.ones(2))
