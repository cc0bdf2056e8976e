"""Every problem × encoding × algorithm × controller."""

import itertools
import math

import pytest

import deapx

from toys import CONTROLLERS

GENERATED = ["vladislavleva4", "pagie1", "keijzer6", "quartic", "parity", "multiplexer", "ant"]
MULTICLASS = ["mcd3", "mcd10", "movl", "seg", "vowel", "wav", "yeast"]
OTHERS = ["dow", "tower", "housing", "f50", "admission", "concrete", "wine", "heart", "brazil"]
ALGORITHMS = [
    "generational:population=6",
    "easimple:population=6",
    "lahc:history=3,block=5",
    "lahc-s:history=3,sample=4,block=5",
    "schc:history=3,block=5",
    "dlas:block=5",
]


def test_the_matrix_holds_every_registered_name():
    registry = deapx.default_registry()
    assert {*GENERATED, *MULTICLASS, *OTHERS, "table"} == set(registry.names("problem"))
    assert {spec.split(":")[0] for spec in ALGORITHMS} == set(registry.names("algorithm"))
    assert set(CONTROLLERS) == set(registry.names("controller"))


@pytest.mark.parametrize("encoding", ["tree", "ge", "multitree"])
@pytest.mark.parametrize("name", GENERATED + MULTICLASS + OTHERS)
def test_each_combination_runs_or_is_clearly_refused(name, encoding, request):
    if name not in GENERATED:
        request.getfixturevalue("real_data")
    problem = deapx.default_registry().create("problem", name)
    if name in (GENERATED[4:] if encoding == "multitree" else MULTICLASS):
        with pytest.raises(deapx.OptionError, match="Use the encoding"):
            deapx.run(problem, encoding=encoding)
        return
    for algorithm, controller in itertools.product(ALGORITHMS, [None, *CONTROLLERS]):
        result = deapx.run(problem, algorithm, encoding=encoding, controller=controller, evaluations=30, seed=1)
        assert result.evaluations == 30 and result.formula
        assert math.isfinite(result.best.fitness.values[0]), (algorithm, controller)
