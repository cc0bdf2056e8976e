import itertools
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from deap import base, creator, gp, tools
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import deapx
from deapx.tasks.fitting import SingleError

from toys import ALGORITHMS, SURVIVAL, Births, arithmetic, blobs, data, deap_trees, hooked, onemax, trace

SMALL = ALGORITHMS["generational"]


def exact_chances(errors, slack):
    """Every order of the cases, followed to its end."""
    chances = np.zeros(len(errors))
    for order in (orders := list(itertools.permutations(range(errors.shape[1])))):
        pool = np.arange(len(errors))
        for case in order:
            pool = pool[errors[pool, case] <= errors[pool, case].min() + slack[case]]
        chances[pool] += 1 / len(pool) / len(orders)
    return chances


@settings(max_examples=30)
@given(arrays(float, st.tuples(st.integers(1, 7), st.integers(1, 4)), elements=st.integers(0, 4)), st.booleans())
def test_each_is_picked_as_often_as_the_exact_chances_say(errors, real):
    random.seed(0)
    errors = errors * (1.25 if real else 1)
    deviations = np.median(np.abs(errors - np.median(errors, axis=0)), axis=0)
    expected = exact_chances(errors, deviations * (errors % 1).any())
    counts = np.bincount(list(itertools.islice(deapx.lexicase_winners(errors), 10_000)), minlength=len(errors))
    assert counts / 10_000 == pytest.approx(expected, abs=0.02) and not counts[expected == 0].any()


def test_infinite_errors_lose_and_epsilon_may_be_given():
    errors = np.array([[np.inf, np.inf], [np.inf, np.inf], [0.5, 9.0], [0.6, 1.0], [np.inf, np.inf]])
    assert set(itertools.islice(deapx.lexicase_winners(errors), 200)) == {2, 3}
    assert set(itertools.islice(deapx.lexicase_winners(errors, 0.2), 200)) == {3}


class Spy:
    """A selection that keeps what it is shown."""

    def parents(self, run):
        self.population, self.errors = run.population, run.case_errors()
        return run.tournaments(2)


X, Y = data(50)
PROBLEMS = {
    "scaled": deapx.Regression(X, Y, weights=1 + np.arange(50) % 3, primitives=["add", "mul", "aq"]),
    "unscaled": deapx.Regression(X, Y, linear_scaling=False, primitives=["add", "mul", "aq"]),
    "classes": deapx.Classification(*blobs(60, 3, 3)),
    "circuit": deapx.default_registry().create("problem", "parity"),
}


@pytest.mark.parametrize(
    ("kind", "encoding"),
    [
        *itertools.product(["scaled", "unscaled", "circuit"], ["tree", "ge"]),
        ("scaled", "multitree"),
        ("classes", "multitree"),
    ],
)
def test_the_engines_errors_are_those_of_each_individuals_model(kind, encoding):
    problem, spy = PROBLEMS[kind], Spy()
    toolbox = problem.toolbox(encoding)
    deapx.run(toolbox, SMALL, selection=spy, generations=3, seed=1)
    valid = [
        (each, row) for each, row in zip(spy.population, spy.errors, strict=True) if np.isfinite(each.fitness.values[0])
    ]
    assert len(valid) > 10
    for individual, errors in valid:
        predictions, y = toolbox.model(individual).predict(problem.train.X), problem.train.y
        assert errors == pytest.approx(
            np.abs(predictions - y) if "scaled" in kind else 1.0 * (predictions != y), abs=1e-6
        )


def by_cases(calls=None):
    """OneMax, with a case for each bit."""

    def evaluate(bits, cases=None):
        picked = bits if cases is None else [bits[case] for case in cases]
        (calls if calls is not None else []).append(len(picked))
        return deapx.Cases(picked)

    toolbox = onemax()
    toolbox.register("evaluate", evaluate)
    return toolbox


def test_a_users_cases_are_scores_where_the_fitness_is_maximised():
    deapx.run(by_cases(), "easimple:population=20", selection=(spy := Spy()), generations=3, seed=1)
    assert (spy.errors == -np.array(spy.population)).all()
    assert pickle.loads(pickle.dumps(deapx.Cases([1, 2], fitness=9))).errors.tolist() == [1, 2]


def test_a_fitness_with_an_objective_for_each_case_needs_nothing_more():
    creator.create("EachBit", base.Fitness, weights=(1.0,) * 40)
    creator.create("CasedBits", list, fitness=creator.EachBit)
    toolbox = onemax()
    toolbox.register("population", lambda n: [creator.CasedBits(toolbox.individual()) for _ in range(n)])
    toolbox.register("evaluate", tuple)
    deapx.run(toolbox, SMALL, selection=(spy := Spy()), generations=2, seed=1)
    assert (spy.errors == -np.array(spy.population)).all()


def test_text_has_cases_too_and_may_be_sampled():
    def evaluate(text, cases=None):
        return deapx.Cases(text[case : case + 1] != "abba"[case] for case in cases or range(4))

    toolbox = deapx.GE("<s> ::= <c><s> | <c>\n<c> ::= a | b | c").text_toolbox(evaluate)
    for selection in ("lexicase", "lexicase:sample=0.5"):
        result = deapx.run(toolbox, "generational:population=40", selection=selection, target=0, generations=99, seed=1)
        assert str(result.best).startswith("abba")


def test_sampling_saves_the_evaluation_and_the_best_is_judged_on_all_cases():
    calls, fame, births = [], tools.HallOfFame(5), Births()
    options = {"selection": "lexicase:sample=0.1", "halloffame": fame, "plugins": [births], "seed": 1}
    result = deapx.run(by_cases(calls), "generational:population=200", evaluations=3000, **options)
    assert set(calls) == {4, 40} and sum(calls) < 0.25 * 40 * result.evaluations
    assert result.evaluations == 3000 and result.train == sum(result.best) == fame[0].fitness.values[0] > 25
    assert all(each.fitness.values == (sum(each),) for each in fame)
    unchanged = [birth for birth in births.seen if birth.parents == [birth.child]]
    assert unchanged and not any(birth.improved for birth in unchanged)


@pytest.mark.parametrize("selection", ["lexicase", "lexicase:sample=0.3", "tournament:size=3"])
@pytest.mark.parametrize("algorithm", [SMALL, "easimple:population=20", *SURVIVAL[:2]])
@pytest.mark.parametrize(
    ("problem", "encoding"), [("keijzer6", "tree"), ("parity", "ge"), (PROBLEMS["classes"], None), (by_cases(), None)]
)
def test_watchers_and_checkpoints_change_nothing(problem, encoding, algorithm, selection, tmp_path):
    def run(evaluations=130, **options):
        result = deapx.run(
            problem, algorithm, encoding=encoding, selection=selection, evaluations=evaluations, seed=1, **options
        )
        return trace(result), result.front.costs

    run(70, checkpoint=tmp_path / "run")
    assert run() == run(plugins=[Births()]) == run(checkpoint=tmp_path / "run")


def test_terms_have_cases_but_no_samples():
    options = {"encoding": "terms", "generations": 2, "seed": 1}
    deapx.run(PROBLEMS["scaled"], "generational:population=6", selection=(spy := Spy()), **options)
    assert spy.errors.shape == (6, 50) and np.isfinite(spy.errors).all()
    with pytest.raises(deapx.OptionError, match="own sample"):
        deapx.run(PROBLEMS["scaled"], "generational:population=6", selection="lexicase:sample=0.5", **options)


def test_errors_are_worked_out_only_when_asked_for_and_within_bounds(monkeypatch):
    shapes, real = [], SingleError.case_errors
    monkeypatch.setattr(SingleError, "case_errors", lambda self, each: shapes.append(self.cases) or real(self, each))
    monkeypatch.setattr("deapx.runner.run.MOST_CELLS", 20 * 300)
    for selection in ("tournament", "lexicase"):
        deapx.run(deapx.Regression(*data(2000)), SMALL, selection=selection, generations=2)
    assert shapes == [300, 300]


def test_lexicase_keeps_specialists_that_tournaments_lose():
    def kinds(selection):
        seen = Counter()
        count = hooked(
            "deapx_after_generation", lambda self, run: seen.update([len({tuple(each) for each in run.case_errors()})])
        )
        deapx.run(
            "parity:bits=4", "generational:population=100", selection=selection, generations=15, seed=1, plugins=[count]
        )
        return np.mean(list(seen.elements()))

    assert kinds("lexicase") > kinds("tournament")


@pytest.mark.parametrize("select", [tools.selLexicase, tools.selAutomaticEpsilonLexicase])
def test_deaps_lexicase_is_refused_where_it_would_see_only_the_total(select):
    own = deap_trees(pset := arithmetic(), deapx.Evaluator(pset, X, Y))
    for toolbox in (PROBLEMS["scaled"].toolbox("multitree"), own, by_cases()):
        toolbox.register("select", select)
        toolbox.decorate("select", gp.staticLimit(len, 99)) if toolbox is own else None
        with pytest.raises(deapx.OptionError, match='selection="lexicase"'):
            deapx.run(toolbox, SMALL, generations=1)


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (onemax(), {}, "deapx.Cases"),
        ("ant", {}, "an error for each case"),
        ("quartic", {"algorithm": "lahc"}, "one solution"),
        ("quartic", {"algorithm": "generational:tournament=3"}, "Give one"),
        ("quartic", {"selection": "lexicase:sample=0"}, "cannot be 0"),
        ("quartic", {"selection": tools.selLexicase}, "parents"),
    ],
)
def test_what_cannot_work_is_refused(problem, options, message):
    with pytest.raises(deapx.OptionError, match=message):
        deapx.run(problem, **{"algorithm": SMALL, "selection": "lexicase", "generations": 1} | options)
