import operator
from functools import partial

from deap import base, creator, gp

import deapx

from toys import Births, trace


def adf_toolbox(limit):
    helper, main = gp.PrimitiveSet("helper", 2), gp.PrimitiveSet("main", 1)
    helper.addPrimitive(operator.mul, 2)
    main.addPrimitive(operator.add, 2)
    main.addADF(helper)
    psets = [main, helper]
    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: creator.MinList(gp.PrimitiveTree(gp.genFull(each, 2, 2)) for each in psets))
    toolbox.register("evaluate", lambda branches: (abs(gp.compileADF(branches, psets)(0.7) - 1.234),))
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=1))
    for alias in ("mate", "mutate"):
        toolbox.decorate(alias, gp.staticLimit(len, limit))
    deapx.vary_branches(toolbox, psets)
    return toolbox


def test_each_branch_keeps_to_its_own_set_and_the_run_resumes_and_prints(tmp_path):
    run = partial(deapx.run, adf_toolbox(30), "generational:population=20", seed=1)
    run(generations=3, checkpoint=tmp_path / "run")
    result, unbroken = run(generations=8, checkpoint=tmp_path / "run"), run(generations=8)
    assert trace(result)[1:] == trace(unbroken)[1:] and result.formula == unbroken.formula
    assert result.formula == f"{result.best[0]}; {result.best[1]}"
    assert not any("add" in str(helper) or "mul" in str(main) for main, helper in result.population)
    assert result.logbook[0]["size"] == 14


def test_a_branch_over_the_limit_makes_a_fallback():
    births = Births()
    deapx.run(adf_toolbox(0), "generational:population=20", operators=["mate"], generations=2, seed=1, plugins=[births])
    assert births.seen and all(birth.fallback and not birth.improved for birth in births.seen)
