"""Problems × encodings × algorithms × controllers."""

import itertools
import math

import pytest

import deapx

from toys import CONTROLLERS

GENERATED = ["vladislavleva4", "pagie1", "keijzer6", "quartic", "parity", "multiplexer", "ant"]
MULTICLASS = ["mcd3", "mcd10", "movl", "seg", "vowel", "wav", "yeast"]
OTHERS = ["dow", "tower", "housing", "f50", "admission", "concrete", "wine", "heart", "brazil"]
ORDERINGS = ["tsp", "qap"]
ENCODINGS = ["tree", "ge", "multitree", "terms", "permutation"]
ALGORITHMS = [
    "generational:population=6",
    "easimple:population=6",
    "lahc:history=3,block=5",
    "lahc-s:history=3,sample=4,block=5",
    "schc:history=3,block=5",
    "dlas:block=5",
    "annealing:block=5",
    "nsga2:population=6",
    "mu-plus-lambda:mu=3,children=6",
    "mu-comma-lambda:mu=3,children=6",
]


def test_the_matrix_holds_every_registered_name():
    registry = deapx.default_registry()
    assert {*GENERATED, *MULTICLASS, *OTHERS, *ORDERINGS, "table"} == set(registry.names("problem"))
    assert {spec.split(":")[0] for spec in ALGORITHMS} == set(registry.names("algorithm"))
    assert set(CONTROLLERS) == set(registry.names("controller"))
    assert set(ENCODINGS) == set(registry.names("encoding"))


def suits(encoding, name):
    if name in ORDERINGS or encoding == "permutation":
        return name in ORDERINGS and encoding == "permutation"
    return name not in (GENERATED[4:] if encoding in ("multitree", "terms") else MULTICLASS)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", GENERATED + ORDERINGS + MULTICLASS + OTHERS)
def test_each_combination_runs_or_is_clearly_refused(name, encoding, request):
    if name not in GENERATED + ORDERINGS:
        request.getfixturevalue("real_data")
    problem = deapx.default_registry().create("problem", name)
    if not suits(encoding, name):
        with pytest.raises(deapx.OptionError, match="Use the encoding"):
            deapx.run(problem, encoding=encoding)
        return
    # One problem of each kind meets every pair, and the others some.
    pairs = list(itertools.product(ALGORITHMS, [None, *CONTROLLERS]))
    step = 37 if encoding == "terms" else 1 if name in ("quartic", "parity", "ant", "tsp", "heart", "mcd3") else 12
    for algorithm, controller in pairs[len(name) % step :: step]:
        result = deapx.run(problem, algorithm, encoding=encoding, controller=controller, evaluations=30, seed=1)
        assert result.evaluations == 30 and result.formula
        assert math.isfinite(result.best.fitness.values[0]), (algorithm, controller)
