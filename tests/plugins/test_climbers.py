import random

import pytest
from deap import base, creator

import deapx

from toys import Births


def cost(point):
    return abs(point[0]) // 3 + 2 * (point[0] % 7 == 0)  # plateaus for ties, and bumps to climb over


def start():
    return [random.randint(40, 90)]


def move(point):
    return [point[0] + random.randint(-4, 4)]


def toolbox_for(sign):
    def mutate(point):
        point[:] = move(point)
        return (point,)

    toolbox = base.Toolbox()
    toolbox.register("individual", lambda: (creator.MinList if sign > 0 else creator.MaxList)(start()))
    toolbox.register("evaluate", lambda point: (sign * cost(point),))
    toolbox.register("mutate", mutate)
    return toolbox


def reference(rule, length, steps, sample=1):
    """Each method as its paper states it. Returns the solution before every step, and the best ever."""
    solution = best = min((start() for _ in range(sample)), key=cost)
    history, bound, path = [cost(solution)] * length, cost(solution), []
    for step in range(steps):
        path.append(solution)
        random.random()  # deapx draws an operator, even out of one
        candidate, slot, before = move(solution), step % length, cost(solution)
        best = candidate if cost(candidate) < cost(best) else best
        if rule == "schc":
            solution = candidate if cost(candidate) < bound or cost(candidate) <= before else solution
            bound = cost(solution) if (step + 1) % length == 0 else bound
        elif rule == "dlas":
            solution = candidate if cost(candidate) == before or cost(candidate) < max(history) else solution
            if cost(solution) > history[slot] or (cost(solution) < history[slot] and cost(solution) < before):
                history[slot] = cost(solution)
        else:
            solution = candidate if cost(candidate) <= history[slot] or cost(candidate) <= before else solution
            history[slot] = cost(solution)
    return path, best


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("length", [1, 2, 5, 40])
@pytest.mark.parametrize("rule", ["lahc", "lahc-s", "schc", "dlas"])
def test_each_makes_the_moves_of_its_paper(rule, length, sign):
    sample = 9 if rule == "lahc-s" else 1
    algorithm = f"{rule}:history={length},block=33" + ",sample=9" * (sample > 1)
    for seed in range(4):
        births = Births()
        result = deapx.run(toolbox_for(sign), algorithm, evaluations=400, seed=seed, plugins=[births])
        random.seed(seed)
        path, best = reference(rule, length, 400 - sample, sample)
        assert [birth.parents[0] for birth in births.seen] == path
        assert result.best == best


def test_a_generation_is_a_block_of_steps():
    result = deapx.run(toolbox_for(1), "lahc", evaluations=1200, seed=0)
    assert result.logbook.select("nevals") == [1, 500, 500, 199]


def test_lahc_gives_ge_the_papers_table_1_unless_told_otherwise():
    def first(encoding):
        genome = deapx.run("pagie1", "lahc", encoding=encoding, evaluations=1, seed=3).best
        return genome.mapper.grammar.map(genome), len(genome)

    mapped, length = first("ge")
    assert (mapped.depth, length) == (5, 11 * mapped.used)
    mapped, length = first("ge:tail=1,max_depth=3")
    assert (mapped.depth, length) == (3, 2 * mapped.used)


def test_a_climber_uses_the_mutations_and_refuses_crossover():
    blind = ("mutate", "point", "shrink", "insert", "reuse", "remove")
    assert deapx.run("parity", "lahc", evaluations=9).operators == blind
    assert deapx.run("pagie1", "lahc", evaluations=9).operators == (*blind, "nudge", "fit_constants", "guided_insert")
    with_choice = deapx.run("pagie1", "lahc", encoding="ge", controller="pop", evaluations=9)
    assert with_choice.operators == ("mutate", "subtree_mutate")
    with pytest.raises(deapx.OptionError, match="mate takes 2 parents"):
        deapx.run("pagie1", "lahc", controller="fixed:mate=1")
