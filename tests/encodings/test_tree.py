import copy
import operator
import pickle
import random
from collections import Counter

import pytest
from deap import creator, gp
from hypothesis import given
from hypothesis import strategies as st

import deapx
from deapx.engine.language import Language

from toys import arithmetic, data

SIX = ["mate", "mutate", "homologous", "point", "swap", "shrink"]


class Angle(float):
    pass


def awkward_types():
    """str has terminals but no primitive, bool has primitives but no terminal, and Angle is a float too."""
    pset = gp.PrimitiveSetTyped("typed", [float, Angle], float)
    pset.addPrimitive(operator.add, [float, float], float)
    pset.addPrimitive(operator.mul, [float, float], float)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(lambda c, a, b: a if c else b, [bool, float, float], float, name="choose")
    pset.addPrimitive(lambda a, unit: a, [float, str], Angle, name="angle")
    pset.addPrimitive(abs, [Angle], float)
    pset.addTerminal("degrees", str)
    pset.addPrimitive(lambda: 1.0, [], float, name="one")
    return pset


def assert_well_typed(tree, pset):
    expected = [pset.ret]
    for node in tree:
        assert issubclass(node.ret, expected.pop())
        expected += reversed(node.args if node.arity else [])
    assert not expected


def outcomes(alias, *texts, tries=3000):
    random.seed(0)
    toolbox = deapx.tree_toolbox(arithmetic(4))
    parents = [toolbox.parse(text.replace("a", "ARG0").replace("b", "ARG1").replace("c", "ARG2")) for text in texts]
    formula = Language(arithmetic(4))
    children = (getattr(toolbox, alias)(*map(toolbox.clone, parents))[0] for _ in range(tries))
    counts = Counter(formula.formula(formula.encode(child)) for child in children)
    names = {"ARG0": "a", "ARG1": "b", "ARG2": "c", "ARG3": "d", " ": ""}
    shares = {}
    for text, count in counts.items():
        for old, new in names.items():
            text = text.replace(old, new)
        shares[text] = count / tries
    return shares


@pytest.mark.parametrize("make", [arithmetic, awkward_types])
@given(seed=st.integers(0, 10**6))
def test_children_are_well_typed_within_limits_and_their_code_is_their_own(make, seed):
    random.seed(seed)
    pset = make()
    toolbox, fresh = deapx.tree_toolbox(pset, max_height=6, max_size=40), Language(pset)
    trees = toolbox.population(n=2)
    for alias in SIX * 3:
        before, count = [list(tree) for tree in trees], toolbox.traits.parents[alias]
        children = getattr(toolbox, alias).func.children(*trees[:count])
        assert [list(tree) for tree in trees] == before
        for place, child in enumerate(children):
            if child is not None:
                assert_well_typed(child, pset)
                assert child.height <= 6 and len(child) <= 40
                assert child.code == fresh.encode(list(child))
                trees[place] = child


@pytest.mark.parametrize("alias", SIX)
@given(seed=st.integers(0, 10**6))
def test_our_operators_do_the_same_in_place_on_a_users_own_trees(alias, seed):
    random.seed(seed)
    toolbox = deapx.tree_toolbox(arithmetic())
    ours, state = toolbox.population(n=toolbox.traits.parents[alias]), random.getstate()
    expected = getattr(toolbox, alias).func.child(*ours)
    random.setstate(state)
    theirs = [creator.MinTree(tree) for tree in ours]
    assert getattr(toolbox, alias)(*theirs)[0] is theirs[0]
    assert theirs[0] == expected


def test_crossover_picks_evenly_with_the_root_included():
    expected = {"c": 1 / 3, "c+b": 1 / 3, "a+c": 1 / 3}
    assert outcomes("mate", "a+b", "c") == pytest.approx(expected, abs=0.03)


def test_homologous_crossover_swaps_symbols_and_subtrees_at_even_odds():
    expected = [f"{left}{sign}{right}" for left in ("a", "neg(c)") for sign in "+*" for right in "bc"]
    assert outcomes("homologous", "a+b", "-c*c") == pytest.approx(dict.fromkeys(expected, 1 / 8), abs=0.03)


def test_point_mutation_changes_one_symbol_and_keeps_the_shape():
    shares = outcomes("point", "a+b")
    assert "a+b" not in shares
    assert [shares[text] for text in ("a-b", "a*b", "pdiv(a,b)")] == pytest.approx([1 / 9] * 3, abs=0.02)
    assert [shares[text] for text in ("b+b", "a+c")] == pytest.approx([1 / 12] * 2, abs=0.02)


def test_swap_exchanges_independent_subtrees_and_leaves_a_chain():
    expected = dict.fromkeys(["b*a+c", "c*b+a", "a*c+b", "c+a*b"], 1 / 4)
    assert outcomes("swap", "a*b+c") == pytest.approx(expected, abs=0.03)
    assert outcomes("swap", "--a", tries=5) == {"neg(neg(a))": 1}


def test_shrink_replaces_a_function_by_a_proper_descendant():
    expected = {"a+c": 1 / 4, "b+c": 1 / 4} | dict.fromkeys(["a*b", "a", "b", "c"], 1 / 8)
    assert outcomes("shrink", "a*b+c") == pytest.approx(expected, abs=0.03)
    assert outcomes("shrink", "a", tries=5) == {"a": 1}


def test_initial_trees_are_ramped_and_mutants_are_at_most_4_high():
    random.seed(0)
    toolbox = deapx.tree_toolbox(arithmetic())
    assert {tree.height for tree in toolbox.population(n=300)} == {1, 2, 3, 4, 5}
    assert {toolbox.mutate(toolbox.parse("ARG0"))[0].height for _ in range(300)} == {0, 1, 2, 3, 4}


def test_a_type_that_can_never_finish_is_an_error():
    pset = gp.PrimitiveSetTyped("endless", [], float)
    pset.addPrimitive(operator.neg, [float], float)
    with pytest.raises(deapx.OptionError, match="add a terminal"):
        deapx.tree_toolbox(pset).individual()


def test_deaps_tools_work_on_our_trees_and_no_edit_leaves_stale_code():
    random.seed(0)
    toolbox = deapx.Regression(*data()).toolbox()
    pset = toolbox.pset
    edits = [
        lambda tree: gp.cxOnePoint(tree, toolbox.individual()),
        lambda tree: gp.mutNodeReplacement(tree, pset),
        lambda tree: gp.mutInsert(tree, pset),
        lambda tree: gp.mutEphemeral(tree, "all"),
        gp.mutShrink,
        lambda tree: (tree.insert(0, pset.mapping["add"]), tree.append(pset.mapping["x1"])),
    ]
    for edit in edits * 20:
        tree = toolbox.individual()
        toolbox.evaluate(tree)
        tree = copy.deepcopy(tree)
        edit(tree)
        assert toolbox.evaluate(tree) == toolbox.evaluate(gp.PrimitiveTree(tree))
        assert toolbox.program(toolbox.load(toolbox.dump(tree))) == toolbox.program(tree)
    assert isinstance(tree, gp.PrimitiveTree) and len(gp.graph(tree)[0]) == len(tree)
    assert str(pickle.loads(pickle.dumps(tree))) == str(tree)
