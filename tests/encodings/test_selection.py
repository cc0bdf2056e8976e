import random
from collections import Counter

import pytest
from deap import tools

import deapx

from toys import arithmetic


def test_tournaments_have_deaps_distribution_and_ties_go_to_the_smaller_tree():
    random.seed(0)
    toolbox = deapx.tree_toolbox(arithmetic())
    trees = [toolbox.parse("ARG0" + "+ARG1" * count) for count in range(5)]
    for tree, cost in zip(trees, [3, 1, float("inf"), 2, 0], strict=True):
        tree.fitness.values = (cost,)
    ours, deaps = (
        Counter(map(len, select(trees, 20_000, 2))) for select in (deapx.select_tournament, tools.selTournament)
    )
    assert dict(ours) == pytest.approx(dict(deaps), abs=300)
    for tree in trees:
        tree.fitness.values = (1,)
    assert set(map(len, deapx.select_tournament(trees[::-1], 50, 200))) == {1}
