import itertools
import random
from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from deapx.core.errors import OptionError
from deapx.encodings.ge import GE, Grammar
from deapx.encodings.ge.initialisers import METHODS
from deapx.tasks.regression import regression_grammar

BINARY = Grammar("<e> ::= (<e><e>) | x")


def population(grammar, count, **options):
    return GE(grammar, **options).text_toolbox(len).population(count)


def depths(grammar, count, **options):
    return Counter(grammar.map(genome).depth for genome in population(grammar, count, **options))


@pytest.mark.parametrize("init", ["sensible", "full", "pi_grow", "ptc2"])
@pytest.mark.parametrize("eager", [False, True])
def test_genomes_map_back_to_their_own_trees(peers_grammars, oracle, init, eager):
    """Codons in any other order than their tree's would be left over, run out or pass the depth."""
    for name, grammar in peers_grammars.items():
        depth = grammar.min_depth + 3
        for genome in population(grammar, 15, init=init, eager=eager, tail=0, max_depth=depth):
            derived = oracle(grammar, genome, eager=eager)
            assert derived.used == len(genome) and derived.depth <= depth, name
            assert grammar.indent or derived.text == genome.phenotype


def test_full_trees_are_full():
    assert {str(genome) for genome in population(BINARY, 20, init="full", min_depth=4, max_depth=4)} == {"((xx)(xx))"}
    assert depths(BINARY, 400, init="full") == {2: 100, 3: 100, 4: 100, 5: 100}
    assert depths(BINARY, 3, init="full", min_depth=14, max_depth=14) == {14: 3}


def test_sensible_is_half_grow_and_half_full():
    shapes = Counter(map(str, population(BINARY, 9600, min_depth=2, max_depth=4)))
    expected = {"x": 16 + 4 + 4, "(xx)": 4 + 8 + 1, "(x(xx))": 1, "((xx)x)": 1, "((xx)(xx))": 1 + 8}
    assert shapes == pytest.approx({shape: 200 * share for shape, share in expected.items()}, abs=100)


@pytest.mark.parametrize("init", METHODS)
@pytest.mark.parametrize("eager", [False, True])
def test_no_genome_is_outside_the_depths(oracle, init, eager):
    grammar = Grammar("<top> ::= <all>\n<all> ::= <all> & <test> | <test>\n<test> ::= v<n> > v<n>\n<n> ::= 0|1|2")
    genomes = population(grammar, 150, init=init, eager=eager, min_depth=8, max_depth=10)
    derived = [oracle(grammar, genome, eager=eager) for genome in genomes]
    assert {each.depth for each in derived} == {8, 9, 10}
    assert init == "random" or [len(genome) for genome in genomes] == [int(1.5 * each.used) for each in derived]


def test_a_depth_that_chance_would_never_reach():
    grammar = Grammar("<e> ::= f(<e>, <e>)" + " | x" * 200)
    assert set(depths(grammar, 20, init="ptc2", min_depth=40, max_depth=40)) == {40}


@given(st.lists(st.lists(st.lists(st.integers(0, 3), max_size=2), min_size=1, max_size=3), min_size=4, max_size=4))
def test_depths_are_refused_only_if_no_derivation_has_them(rules):
    heights = [set() for _ in rules]
    for _ in range(6):
        heights = [
            {1 + max(below, default=0) for needs in rule for below in itertools.product(*(heights[n] for n in needs))}
            for rule in rules
        ]
    assume(all(heights))
    bodies = (" | ".join("x" + "".join(f"<r{n}>" for n in needs) for needs in rule) for rule in rules)
    grammar = Grammar("\n".join(f"<r{number}> ::= {body}" for number, body in enumerate(bodies)))
    for least, init in itertools.product(range(grammar.min_depth, 7), ["sensible", "pi_grow", "ptc2"]):
        if possible := {height + 1 for height in heights[0]} & {least, least + 1}:
            assert set(depths(grammar, 8, init=init, min_depth=least, max_depth=least + 1)) <= possible
        else:
            with pytest.raises(OptionError, match="cannot work"):
                population(grammar, 1, init=init, min_depth=least, max_depth=least + 1)


def test_default_depths_reach_the_statements_of_a_deep_grammar():
    levels = "".join(f"<e{n}> ::= <e{n + 1}> | <e{n}> op{n} <e{n + 1}>\n" for n in range(12))
    text = f"<f> ::= {{}} | {{<lines>}}\n<lines> ::= <e0>; | <lines><lines>\n{levels}<e12> ::= a | (<e0>)"
    toolbox = GE(text).text_toolbox(len)
    genomes = toolbox.population(200)
    assert sum(";" in genome.phenotype for genome in genomes) > 120
    assert sum(map(len, genomes)) < 200 * 300
    assert any(";" in str(toolbox.subtree_mutate(toolbox.parse("{}"))[0]) for _ in range(30))


@pytest.mark.parametrize("columns", [1, 5, 57])
def test_the_regression_grammar_has_the_depths_of_the_lahc_paper(columns):
    assert set(depths(Grammar(regression_grammar(columns)), 200)) == {2, 3, 4, 5}


def test_choices_are_uniform_even_when_few_are_feasible():
    grammar = Grammar("<e> ::= " + "f(<e>) | " * 200 + "a | b | b | c")
    assert Counter(map(str, population(grammar, 4000, max_depth=2))) == pytest.approx(
        {"a": 1000, "b": 2000, "c": 1000}, abs=120
    )


def test_single_individuals_are_ramped_too():
    toolbox = GE(BINARY, init="full").text_toolbox(len)
    assert {BINARY.map(toolbox.individual()).depth for _ in range(60)} == {2, 3, 4, 5}


def test_pi_grow_reaches_the_depth_with_varied_shapes():
    genomes = population(BINARY, 300, init="pi_grow", min_depth=7, max_depth=7)
    assert {BINARY.map(genome).depth for genome in genomes} == {7}
    assert len(set(map(str, genomes))) > 150


def test_ptc2_spreads_sizes_up_to_its_target():
    sizes = Counter(BINARY.map(genome).used for genome in population(BINARY, 2000, init="ptc2", max_expansions=20))
    assert sizes == pytest.approx(dict.fromkeys(range(1, 20, 2), 200), abs=50)


def test_random_rejects_invalids_and_repeats(arithmetic):
    genomes = population(arithmetic, 200, init="random", length=30)
    assert len({genome.phenotype for genome in genomes} - {None}) == 200
    assert {len(genome) for genome in genomes} == {30}
    assert set(map(str, population(Grammar("<s> ::= a | b"), 50, init="random"))) == {"a", "b"}
    with pytest.raises(OptionError, match="all invalid"):
        population(Grammar("<s> ::= <b><b>\n<b> ::= 0|1"), 1, init="random", length=1)


@pytest.mark.parametrize(("tail", "extra"), [(0, 0), (0.29, 29), (0.555, 55), (10, 1000)])
def test_tails(tail, extra):
    grammar = Grammar("<s> ::= " + "<b>" * 100 + "\n<b> ::= 0|1|2")
    assert len(population(grammar, 1, tail=tail)[0]) == 100 + extra


def test_codons_fill_their_range(arithmetic):
    assert 65_000 < max(max(genome) for genome in population(arithmetic, 500, tail=0)) < 65_536
    assert {codon for genome in population(arithmetic, 500, codon_size=13) for codon in genome} == set(range(13))
    assert max(int(str(genome)) for genome in population(Grammar("<s> ::= GE_RANGE:100000"), 100)) > 65_536


def test_the_global_generator_decides(arithmetic):
    def draw(seed):
        random.seed(seed)
        return [population(arithmetic, 9, init=init) for init in ("sensible", "ptc2", "random")]

    assert draw(1) == draw(1) != draw(2)
