import random
from collections import Counter

import pytest

from deapx.core.errors import OptionError
from deapx.encodings.ge import GE, Grammar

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
    shapes = Counter(map(str, population(BINARY, 8000, min_depth=4, max_depth=4)))
    expected = {"x": 4, "(xx)": 1, "(x(xx))": 1, "((xx)x)": 1, "((xx)(xx))": 1 + 8}
    assert shapes == pytest.approx({shape: 500 * share for shape, share in expected.items()}, abs=100)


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
