import copy
import csv
import itertools
import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse
from scipy.sparse.csgraph import connected_components

import deapx
from deapx_problems import QAP, TSP

from toys import numbers, trace


def published(folder, name):
    with open(folder / name, newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def distances_of(problem):
    """Through the public cost alone: a tour of two cities goes there and back."""
    cities, distance = problem
    if distance == "EXPLICIT":
        return cities
    pairs = itertools.product(cities, repeat=2)
    halves = [deapx.TravellingSalesman(pair, distance).cost([0, 1]) / 2 for pair in pairs]
    return np.reshape(halves, (len(cities), -1))


def shortest_tour(distances):
    """Dantzig, Fulkerson and Johnson's integer program, with subtours cut off as they appear."""
    size = len(distances)
    one, other = np.triu_indices(size, 1)
    rules = [optimize.LinearConstraint([(one == city) | (other == city) for city in range(size)], 2, 2)]
    while True:
        used = optimize.milp(distances[one, other], integrality=1, bounds=(0, 1), constraints=rules).x > 0.5
        graph = sparse.coo_matrix((np.ones(size), (one[used], other[used])), (size, size))
        count, part = connected_components(graph, directed=False)
        if count == 1:
            return sparse.csgraph.depth_first_order(graph, 0, directed=False)[0]
        for each in range(count):
            inside = (part[one] == each) & (part[other] == each)
            rules.append(optimize.LinearConstraint([inside], 0, np.sum(part == each) - 1))


@pytest.mark.parametrize("name", ["burma14", "gr17", "ulysses22", "bays29", "att48", "berlin52", "brazil58"])
def test_an_optimal_tour_scores_its_published_length(name, shared):
    folder = shared / "benchmarks" / "tsplib"
    tour = shortest_tour(distances_of(deapx.read_tsplib(folder / f"{name}.tsp")))
    assert TSP(path=folder / f"{name}.tsp").cost(tour) == int(published(folder, "optima.csv")[name]["optimum"])


def test_every_tsplib_file_is_read_and_the_manuals_check_holds(shared):
    problems = {path.stem: TSP(path=path) for path in (shared / "benchmarks" / "tsplib").glob("*.tsp")}
    assert len(problems) >= 18 and all(name.endswith(str(each.size)) for name, each in problems.items())
    assert problems["gr666"].cost(range(666)) == 423710  # TSPLIB 95, section 2.7


def test_every_published_assignment_scores_its_value(shared):
    folder = shared / "benchmarks" / "qaplib"
    rows = published(folder, "best_known.csv")
    assert len(rows) >= 12
    for name, row in rows.items():
        order = [int(word) - 1 for word in row["permutation"].split()]
        assert QAP(path=folder / f"{name}.dat").cost(order) == int(row["best_known"]), name


@pytest.mark.parametrize(
    ("distance", "far", "expected"),
    [
        ("EXACT", (1, 1), math.sqrt(2)),
        ("EUC_2D", (1.5, 2), 3),  # a half rounds up
        ("EUC_3D", (2, -3, 6.3), 7),
        ("CEIL_2D", (3, 4.01), 6),
        ("CEIL_2D", (3, 4), 5),
        ("MAN_2D", (1.3, -2.3), 4),
        ("MAN_3D", (1, -2, 3.4), 6),
        ("MAX_2D", (1.3, -2.5), 3),
        ("MAX_3D", (1, -2, 7.4), 7),
        ("ATT", (30, 40), 16),
        ("ATT", (30, 10), 10),
        ("GEO", (0, -0.30), 56),  # half a degree of the equator
        ("XRAY1", (350, 2, 3), 1000),
        ("XRAY2", (350, 15, 3), 1000),
    ],
)
def test_each_distance_by_hand(distance, far, expected):
    assert deapx.TravellingSalesman([[0] * len(far), far], distance).cost([0, 1]) == 2 * expected


def any_problem(kind, size, seed):
    """With its cost as NumPy has it. Few values, so that cities coincide."""
    first, second = np.random.default_rng(seed).integers(-3, 9, (2, size, size))
    if kind == "qap":
        return deapx.QuadraticAssignment(first, second), lambda at: np.sum(first * second[np.ix_(at, at)])
    if kind == "plane":
        points = np.column_stack([first[0], second[0]])
        problem, matrix = deapx.TravellingSalesman(points), np.linalg.norm(points[:, None] - points, axis=2)
    else:
        matrix = first if kind == "one-way" else first + first.T
        problem = deapx.TravellingSalesman(matrix, "EXPLICIT")
    return problem, lambda tour: matrix[tour, np.roll(tour, -1)].sum()


@given(st.sampled_from(["plane", "matrix", "one-way", "qap"]), st.integers(2, 14), st.integers(0, 999))
def test_every_delta_is_true_even_after_an_edit_by_hand(kind, size, seed):
    problem, cost = any_problem(kind, size, seed)
    toolbox = problem.toolbox()
    order = toolbox.individual()
    for move in list(problem.moves(4).values()) * 12:
        if random.random() < 0.2:
            random.shuffle(order)
        before = list(order)
        delta, change = move.propose(order)
        assert list(order) == before
        if change is not None:
            move.apply(order, change)
        assert toolbox.evaluate(order)[0] == pytest.approx(cost(list(order))) == pytest.approx(cost(before) + delta)


@pytest.mark.parametrize("problem", [TSP(cities=30), QAP(facilities=12)])
def test_the_moves_pass_the_check_that_users_get(problem):
    toolbox = problem.toolbox()
    deapx.testing.check_move(toolbox, *toolbox.traits.mutations)


def test_long_edges_are_those_between_clusters():
    points = np.random.default_rng(0).random((100, 2)) + np.repeat([[0, 0], [99, 99], [99, 0], [0, 99]], 25, axis=0)
    problem, crossed = deapx.TravellingSalesman(points), deapx.Permutation(range(100))
    moves = problem.moves(8)
    uncrossings = {name: sum(moves[name].propose(crossed)[0] < -50 for _ in range(500)) for name in moves}
    assert uncrossings["long_edges"] > 5 * (1 + uncrossings["two_opt"])


def edges(tour):
    return {frozenset(pair) for pair in zip(tour, np.roll(tour, 1).tolist(), strict=True)}


@pytest.mark.parametrize(("name", "most"), [("near_two_opt", 2), ("or_opt", 3), ("three_opt", 3)])
def test_a_near_move_joins_near_neighbours(name, most):
    points = np.random.default_rng(1).random((80, 2))
    nearest = np.argsort(np.linalg.norm(points[:, None] - points, axis=2))[:, 1:5]
    near = {frozenset([city, other]) for city, row in enumerate(nearest.tolist()) for other in row}
    toolbox = deapx.TravellingSalesman(points).toolbox("permutation:neighbours=4")
    tours = toolbox.population(200)
    joined = [edges(getattr(toolbox, name)(toolbox.clone(tour))[0]) - edges(tour) for tour in tours]
    assert sum(map(bool, joined)) > 60 and all(new & near and len(new) <= most for new in joined if new)


@given(st.integers(2, 12))
def test_crossovers_keep_what_matters_of_their_parents(size):
    for problem in TSP(cities=size), QAP(facilities=size):
        toolbox = problem.toolbox()
        first, second = toolbox.population(2)
        for child in toolbox.mate(toolbox.clone(first), toolbox.clone(second)):
            assert sorted(child) == list(range(size))
            if isinstance(problem, QAP):
                assert all(item in pair for item, *pair in zip(child, first, second, strict=True))
        twin = toolbox.mate(toolbox.clone(first), toolbox.clone(first))[0]
        assert toolbox.evaluate(twin) == pytest.approx(toolbox.evaluate(first))


def test_copies_are_whole_and_their_own():
    best = deapx.run("tsp:cities=9", "lahc", evaluations=50, seed=0).best
    best.note = ["mine"]
    for duplicate in copy.deepcopy(best), pickle.loads(pickle.dumps(best)):
        assert (duplicate, duplicate.fitness, duplicate.uid, duplicate.note) == (best, best.fitness, best.uid, ["mine"])
        duplicate.reverse()
        assert duplicate != best and duplicate.note is not best.note and duplicate.places is not best.places


@pytest.mark.parametrize("order", [[0, 1, 1, 3], [0, 1, 2], [0, 1, 2, 4], [-1, 0, 1, 2]])
@pytest.mark.parametrize("problem", [TSP(cities=4), QAP(facilities=4)])
def test_what_is_no_permutation_has_no_cost(problem, order):
    with pytest.raises(deapx.ProgramError, match="each number from 0 to 3 once"):
        problem.cost(order)


@pytest.mark.parametrize("algorithm", ["lahc:block=50", "generational:population=20", "easimple:population=20"])
@pytest.mark.parametrize("spec", ["tsp:cities=30", "qap:facilities=12"])
def test_a_run_reports_its_true_cost_and_resumes_from_data(spec, algorithm, tmp_path):
    whole = deapx.run(spec, algorithm, evaluations=2000, seed=1)
    assert whole.train == whole.problem.cost(whole.best) < 0.9 * whole.logbook[0]["best"]
    assert (whole.metric, whole.test) == ("cost", None)
    assert deapx.run(spec, "lahc", initial=[whole.formula], evaluations=1).train == whole.train
    deapx.run(spec, algorithm, evaluations=730, seed=1, checkpoint=tmp_path / "run")
    assert trace(deapx.run(spec, algorithm, evaluations=2000, seed=1, checkpoint=tmp_path / "run")) == trace(whole)


def test_ten_thousand_cities_need_no_matrix():
    result = deapx.run("tsp:cities=10000", "lahc", evaluations=3000, seed=0)
    assert result.train < 0.9 * result.logbook[0]["best"]
    assert len(pickle.dumps(result.problem.toolbox())) < 2_000_000


def test_a_study_keeps_its_file_and_makes_the_same_runs(tmp_path):
    (path := tmp_path / "three.dat").write_text("3\n0 1 2 1 0 3 2 3 0\n0 5 1 5 0 2 1 2 0\n")
    problems, methods = [f"qap:path='{path}'", "tsp:cities=20"], {"lahc": {"algorithm": "lahc"}}
    study = deapx.compare(problems, methods, seeds=2, evaluations=600, jobs=1, out=tmp_path / "study")
    direct = [deapx.run(each, "lahc", evaluations=600, seed=seed).train for each in problems for seed in (0, 1)]
    assert list(numbers(study)["train"]) == direct and direct[0] == 24


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        ("tsp", {"encoding": "tree"}, "Use the encoding permutation"),
        ("pagie1", {"encoding": "permutation"}, "Use the encoding tree"),
        ("tsp:cities=1", {}, "cities must be a whole number from 2"),
        ("tsp:cities=5,path=a.tsp", {}, "A file has its own cities"),
        ("qap:facilities=100000", {}, "from 2 to 1,000"),
        ("qap:path=12", {}, "path must name a file"),
        ("tsp:cities=3", {"initial": ["1 2 2"]}, "each number from 1 to 3 once"),
    ],
)
def test_refusals(problem, options, message):
    with pytest.raises(deapx.DeapxError, match=message):
        deapx.run(problem, **options)
