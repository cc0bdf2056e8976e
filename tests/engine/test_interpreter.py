import math
import multiprocessing
import random

import numpy as np
import pytest
from deap import gp
from hypothesis import given
from hypothesis import strategies as st

from deapx.engine.code import Op, constant, symbol
from deapx.engine.language import Language
from deapx.engine.layout import CHUNK, LOST
from deapx.engine.primitives import BUILTINS, BY_NAME
from deapx.engine.stack import StackMachine
from deapx.engine.table import Table
from deapx.engine.threads import thread_count, using_threads

from toys import arithmetic, data

SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 1e-310, 709.78, 709.79, -745.0, -750.0, 1.0, -1.0, 1.7e308]
APPROXIMATE = {"exp", "log", "plog", "rlog", "sin", "cos", "tanh", "pow", "tan", "arcsin", "arccos", "arctan"}


def random_programs(count, pset=None, seed=0, height=6):
    random.seed(seed)
    pset = pset or arithmetic()
    trees = [gp.PrimitiveTree(gp.genHalfAndHalf(pset, 0, height)) for _ in range(count)]
    trees += [gp.cxOnePoint(*map(gp.PrimitiveTree, random.sample(trees, 2)))[0] for _ in range(count)]
    return pset, trees, list(map(Language(pset).encode, trees))


@pytest.mark.parametrize("builtin", BUILTINS, ids=lambda builtin: builtin.names[0])
def test_each_primitive_agrees_with_numpy_on_ordinary_huge_and_special_arguments(builtin):
    generator = np.random.default_rng(0)
    scales = 1e-300, 1e-8, 1e-2, 1, 10, 300, 1e6, 1e12, 1e14, 1e200
    near_zeros = np.arange(-2000, 2000) * np.pi / 2
    x = np.concatenate([*(generator.normal(size=3000) * scale for scale in scales), near_zeros, 1 + near_zeros * 1e-9])
    pairs = np.array([(a, b, 2.0) for a in SPECIAL for b in SPECIAL])
    X = np.vstack([np.column_stack([x, generator.permutation(x), generator.permutation(x)]), pairs])
    program = symbol(builtin.opcode, builtin.arity) + b"".join(symbol(Op.COLUMN, 0, i) for i in range(builtin.arity))
    with np.errstate(all="ignore"):
        expected = np.asarray(builtin.function(*X.T[: builtin.arity]), float)
        actual, finite = Table(X).outputs([program])[0], np.isfinite(expected)
        ulps = np.abs(actual[finite] - expected[finite]) / np.spacing(np.abs(expected[finite]))
    assert np.array_equal(actual[~finite], expected[~finite], equal_nan=True)
    assert ulps.max() <= (4 if builtin.names[0] in APPROXIMATE else 0)


@pytest.mark.parametrize("rows", [1, 15, 16, 17, 129, CHUNK, CHUNK + 1, 3 * CHUNK - 5])
def test_outputs_and_errors_are_those_of_gp_compile(rows):
    (X, y), (pset, trees, programs) = data(rows), random_programs(40, seed=rows)
    weights = np.random.default_rng(1).uniform(0.1, 2, rows)
    expected = np.array([np.broadcast_to(gp.compile(tree, pset)(*X.T), rows) for tree in trees])
    assert np.array_equal(Table(X).outputs(programs), expected)
    assert Table(X, y, weights).squared_errors(programs) == pytest.approx((expected - y) ** 2 @ weights)
    root = np.sqrt(weights)
    for output, actual in zip(expected, Table(X, y, weights, scaled=True).squared_errors(programs), strict=True):
        spread = np.ptp(output) if np.ptp(output) > 1e-9 * np.abs(output).max() else np.inf
        line = np.column_stack([root, root * (output - output.mean()) / spread])
        least = np.square(line @ np.linalg.lstsq(line, root * y)[0] - root * y).sum()
        if spread < np.inf or not np.ptp(output):
            assert actual == pytest.approx(least, rel=1e-6, abs=1e-9)


@given(st.integers(0, 10**6))
def test_the_kernel_agrees_with_the_stack_machine_on_every_exact_primitive(seed):
    pset = gp.PrimitiveSet("all", 3)
    for builtin in BUILTINS:
        if builtin.names[0] not in APPROXIMATE | {"minimum", "maximum"}:  # NumPy leaves the sign of their zeros open
            pset.addPrimitive(builtin.function, builtin.arity, builtin.names[0])
    pset.addTerminal(0)
    X = np.round(data(40, seed=seed)[0])
    programs = random_programs(4, pset, seed, height=4)[2]
    expected = [np.broadcast_to(StackMachine(X.T, ()).output(program), 40) for program in programs]
    assert np.array_equal(Table(X).outputs(programs), expected, equal_nan=True)


@pytest.mark.parametrize("scaled", [False, True])
def test_neither_batching_nor_threads_change_a_bit(scaled):
    programs, table = random_programs(30)[2], Table(*data(20 * CHUNK + 7), scaled=scaled)
    with using_threads(1):
        alone = [table.squared_error(program) for program in programs]
        outputs = table.outputs(programs)
    for threads in (1, 2, 3):
        with using_threads(threads):
            assert table.squared_errors(programs).tolist() == alone
            assert [table.squared_error(program) for program in programs] == alone
            assert np.array_equal(table.outputs(programs), outputs)


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_program_is_lost_only_if_its_error_is_past_the_limit(scaled, threads):
    table, lost = Table(*data(20 * CHUNK), scaled=scaled), 0
    with using_threads(threads):
        for program in random_programs(25)[2]:
            error = table.squared_error(program)
            assert table.squared_error(program, error * (1 + 1e-7)) == error
            lost += table.squared_error(program, error / 4) == LOST
    assert lost > 40


def test_a_non_finite_output_in_any_row_gives_an_infinite_error():
    X, y = data(2 * CHUNK)
    inverse = symbol(Op.TRUEDIV, 2) + constant(1.0) + symbol(Op.COLUMN)
    for row in (0, 500, 2 * CHUNK - 1):
        holed = X.copy()
        holed[row, 0] = 0
        for scaled in (False, True):
            table = Table(holed, y, scaled=scaled)
            assert table.squared_error(inverse) == table.squared_errors([inverse, symbol(Op.COLUMN)])[0] == math.inf


@given(
    st.lists(st.tuples(st.integers(1, Op.FOREIGN - 1), st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=9)
)
def test_malformed_code_is_refused_or_run_but_never_read_out_of_bounds(words):
    program = b"".join(symbol(*word) for word in words)
    try:
        error = Table(*data(20)).squared_error(program)
    except ValueError as refusal:
        assert "program" in str(refusal)
    else:
        assert not math.isnan(error)


def test_a_chain_of_100000_nodes_needs_no_recursion():
    X, _ = data(20)
    program = symbol(BY_NAME["neg"].opcode, 1) * 100_001 + symbol(Op.COLUMN)
    assert np.array_equal(Table(X).outputs([program])[0], -X[:, 0])


def _errors_in_child(table, programs, pipe):
    default = thread_count()
    with using_threads(2):
        pipe.send((default, table.squared_errors(programs).tolist()))


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_works_after_the_parent_has_used_threads():
    programs, table = random_programs(30)[2], Table(*data(20 * CHUNK))
    with using_threads(2):
        expected = table.squared_errors(programs).tolist()
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe()
    child = context.Process(target=_errors_in_child, args=(table, programs, sender), daemon=True)
    child.start()
    assert receiver.poll(60)
    assert receiver.recv() == (1, expected)
