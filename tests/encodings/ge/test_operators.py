import copy
import pickle
import random
from array import array
from collections import Counter

import numpy as np
import pytest
from deap import tools

from deapx.core.errors import ProgramError
from deapx.encodings.ge import GE, Genome, Grammar

BITS = Grammar("<s> ::= " + "<b>" * 10 + "\n<b> ::= 0|1")


def toolbox_for(grammar, **options):
    return GE(grammar, **options).text_toolbox(len)


def changes(toolbox, parent, count=4000):
    return np.array([toolbox.mutate.func.child(parent) for _ in range(count)]) != np.array(parent)


def test_mutation_changes_each_codon_at_one_over_used():
    toolbox = toolbox_for(BITS, tail=2, mutate_tail=True)
    changed = changes(toolbox, toolbox.individual())
    assert changed.mean(axis=0) == pytest.approx([0.1] * 30, abs=0.02)
    assert (changed[:, :10].sum(axis=1) == 0).mean() == pytest.approx(0.9**10, abs=0.03)


@pytest.mark.parametrize(("least", "expected"), [(1, 1), (3, 3), (99, 10)])
def test_least_mutations_and_a_frozen_tail(least, expected):
    toolbox = toolbox_for(BITS, tail=2, min_mutations=least, codon_size=2)
    changed = changes(toolbox, toolbox.individual(), 500)
    assert changed.sum(axis=1).min() == expected
    assert changed.any(axis=0).tolist() == [True] * 10 + [False] * 20


def test_an_invalid_genome_counts_as_all_used():
    toolbox = toolbox_for(BITS)
    assert changes(toolbox, toolbox.load([0] * 5)).mean() == pytest.approx(0.2, abs=0.02)


def test_crossover_cuts_each_parent_within_its_used_codons():
    toolbox, cuts = toolbox_for(BITS), Counter()
    for _ in range(3000):
        one, two = toolbox.mate(toolbox.load(range(15)), toolbox.load(range(100, 104)))
        cut, other_cut = sum(codon < 100 for codon in one), sum(codon >= 100 for codon in two)
        assert list(one) == [*range(cut), *range(100 + other_cut, 104)]
        assert list(two) == [*range(100, 100 + other_cut), *range(cut, 15)]
        cuts[cut, other_cut] += 1
    assert cuts == pytest.approx({(a, b): 75 for a in range(1, 11) for b in range(1, 5)}, abs=35)


def test_children_past_the_length_limit_are_refused():
    toolbox = toolbox_for(BITS, max_length=17)
    children = [toolbox.mate.func.child(*toolbox.population(2)) for _ in range(300)]
    assert None in children
    assert max(len(child) for child in children if child is not None) == 17


@pytest.mark.parametrize("alias", ["mate", "mutate", "subtree_mate", "subtree_mutate"])
@pytest.mark.parametrize("options", [{}, {"wraps": 2}, {"eager": True, "depth_limit": 6}], ids=str)
def test_every_way_of_calling_agrees(arithmetic, oracle, alias, options):
    toolbox = toolbox_for(arithmetic, mutate_tail=True, **options)
    operator = getattr(toolbox, alias)
    pool = toolbox.population(30) + [toolbox.load(random.choices(range(60), k=k % 6)) for k in range(30)]
    for seed in range(300):
        parents = random.sample(pool, toolbox.traits.parents[alias])
        before = [list(parent) for parent in parents]
        random.seed(seed)
        child = operator.func.child(*parents)
        assert [list(parent) for parent in parents] == before
        for convert in (toolbox.clone, list, lambda genome: array("l", genome)):
            random.seed(seed)
            result = operator(*map(convert, parents))[0]
            assert list(result) == (before[0] if child is None else list(child))
            assert type(result) is type(convert(parents[0]))
            expected = oracle(arithmetic, result, **options)
            assert toolbox.phenotype(result) == (expected and expected.text)
        if child is not None:
            assert child.phenotype == toolbox.phenotype(list(child))
            assert child.phenotype is not None or not alias.startswith("subtree")
            pool.append(child)


def test_subtree_crossover_swaps_whole_subtrees_of_one_rule():
    toolbox = toolbox_for(Grammar("<e> ::= (<e><e>) | <v>\n<v> ::= a|b|c|d"))
    pairs = {tuple(map(str, toolbox.subtree_mate(toolbox.parse("(ab)"), toolbox.parse("c")))) for _ in range(200)}
    assert pairs == {("c", "(ab)"), ("(cb)", "a"), ("(ac)", "b")}


def test_subtree_mutation_regrows_one_subtree_and_keeps_the_tail():
    toolbox = toolbox_for(Grammar("<s> ::= <e>,<e> | z\n<e> ::= -<e> | a | b"), max_depth=3, tail=3)
    parent = toolbox.parse("---a,---b")
    children = [toolbox.subtree_mutate.func.child(parent) for _ in range(1000)]
    assert all(child[toolbox.size(child) :] == parent[9:] for child in children)
    regrown = ["-" * count + letter for count in range(5) for letter in "ab"]
    roots = {"z", "a,a", "a,b", "b,a", "b,b"}
    assert set(map(str, children)) == roots | {f"{e},---b" for e in regrown} | {f"---a,{e}" for e in regrown}
    assert toolbox.subtree_mutate.func.child(toolbox.load([0])).phenotype in roots


def test_no_edit_leaves_a_stale_mapping():
    toolbox = toolbox_for(BITS)
    genome = toolbox.load([0] * 10)
    assert str(genome) == "0" * 10
    genome[0] = 1
    assert str(genome) == "1" + "0" * 9
    np.frombuffer(genome, np.uint64)[1] = 1
    assert str(toolbox.clone(genome)) == str(genome) == "11" + "0" * 8
    tools.mutUniformInt(genome, 1, 1, 1.0)
    tools.cxOnePoint(genome, toolbox.load([1] * 10))
    assert str(genome) == "1" * 10
    genome.pop()
    assert (genome.phenotype, str(genome), toolbox.size(genome)) == (None, "(invalid)", 0)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda genome: pickle.loads(pickle.dumps(genome))])
def test_copies_are_whole_and_independent(duplicate):
    genome = toolbox_for(BITS).individual()
    genome.fitness.values, genome.uid, genome.notes = (2.0,), 7, ["a"]
    other = duplicate(genome)
    assert (type(other), other, str(other)) == (Genome, genome, str(genome))
    assert (other.fitness.values, other.uid, other.notes) == ((2.0,), 7, ["a"])
    other[0] += 1
    del other.fitness.values
    assert str(other) != str(genome) and genome.fitness.valid


def test_a_toolbox_maps_another_grammars_genome_with_its_own():
    genome = toolbox_for(BITS).load([0] * 10)
    assert (toolbox_for(Grammar("<s> ::= a|b")).phenotype(genome), str(genome)) == ("a", "0" * 10)


@pytest.mark.parametrize("codons", [[-1], [2**64], ["1"], None])
def test_bad_codons(codons):
    with pytest.raises(ProgramError, match=r"[Cc]odons"):
        toolbox_for(BITS).load(codons)
