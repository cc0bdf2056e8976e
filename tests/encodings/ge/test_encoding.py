import json
import math
import operator
import pickle
import random
from functools import partial

import cloudpickle
import numpy as np
import pytest
from deap import algorithms, gp, tools

from deapx.core.errors import GrammarError, OptionError, ProgramError
from deapx.core.signatures import parameters_of
from deapx.encodings.base import Minimised
from deapx.encodings.ge import GE, Grammar
from deapx.engine import code
from deapx.engine.language import Language
from deapx.persistence.identity import describe

from toys import generator_states

LAHC = {"init": "full", "min_depth": 5, "max_depth": 5, "tail": 10, "min_mutations": 1}
BINARY = "<e> ::= (<e><e>) | x"
DEEP = "".join(f"<r{n}> ::= <r{n + 1}>\n" for n in range(5)) + "<r5> ::= -<r5> | x"


def pset_with(columns=2, ephemeral=None):
    pset = gp.PrimitiveSet("main", columns)
    pset.addPrimitive(operator.add, 2)
    pset.addPrimitive(operator.mul, 2)
    pset.addPrimitive(np.sin, 1)
    if ephemeral:
        pset.addEphemeralConstant("constant", ephemeral)
    return pset


def toolbox_for(pset=None, grammar=None, **options):
    return GE(**options).toolbox(Language(pset or pset_with()), Minimised, grammar)


def depths(encoding):
    toolbox = encoding.text_toolbox(len)
    return {toolbox.grammar.map(genome, depth_limit=1000).depth for genome in toolbox.population(40)}


def test_defaults_fill_only_what_the_user_left():
    encoding = GE(tail=0, init="ptc2").with_defaults(**LAHC)
    assert (encoding.tail, encoding.init, encoding.min_mutations, encoding.max_depth) == (0, "ptc2", 1, 5)
    with pytest.raises(OptionError, match="Did you mean 'tail'"):
        GE().with_defaults(tails=1)


def test_default_depths_give_way():
    assert depths(GE(BINARY).with_defaults(**LAHC)) == {5}
    assert depths(pickle.loads(pickle.dumps(GE(DEEP).with_defaults(**LAHC)))) == {10}
    assert depths(GE(DEEP)) == {7, 8, 9, 10}
    assert depths(GE("<s> ::= a | <t>\n<t> ::= b").with_defaults(**LAHC)) == {2, 3}
    assert depths(GE(BINARY, max_depth=3).with_defaults(**LAHC)) == {3}
    assert depths(GE(BINARY, depth_limit=4).with_defaults(**LAHC)) == {4}
    assert depths(GE(BINARY, min_depth=7).with_defaults(**LAHC)) == {7}
    assert depths(GE(DEEP, init="full", min_depth=120)) == {120}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_depth": 5}, "max_depth=5 cannot work.*depth 7"),
        ({"min_depth": 2, "max_depth": 9}, "min_depth=2 cannot work"),
        ({"depth_limit": 6}, "depth_limit=6 cannot work"),
        ({"min_depth": 9, "max_depth": 8}, "min_depth=9 cannot be greater than max_depth=8"),
        ({"grammar": "<s> ::= a | b", "min_depth": 3}, "deepest derivation of the grammar has depth 2"),
        ({"grammar": "<s> ::= a | <r0>\n" + DEEP, "min_depth": 3, "max_depth": 7}, "next depth .* is 8"),
        ({"min_depth": 10**7}, "too deep"),
        ({"min_depth": 60, "init": "random"}, "outside the depths 60 to 90"),
        ({"init": "sensibel"}, "Did you mean 'sensible'"),
        ({"tail": -1}, "tail"),
        ({"wraps": 0.5}, "wraps"),
        ({"eager": "no"}, "eager"),
        ({"max_expansions": 2}, "needs 6"),
        ({"grammar": 3}, "grammar must be"),
        ({"grammar": None}, "needs a grammar"),
        ({"grammar": "<s> ::= a|b|c", "codon_size": 2}, "3 alternatives"),
        ({"grammar": BINARY, "init": "full", "min_depth": 60}, "Lower max_depth=60"),
    ],
)
def test_options_that_cannot_work(options, message):
    with pytest.raises(OptionError, match=message):
        GE(**{"grammar": DEEP} | options).text_toolbox(len).individual()


@pytest.mark.parametrize(("maximise", "worst"), [(False, math.inf), (True, -math.inf)])
def test_any_language_evolves_under_deap(maximise, worst):
    grammar = Grammar("<s> ::= <l><l><l><l><l>\n<l> ::= a|b|c|d|e")
    hits = lambda text: sum(map(operator.eq, text, "decab")) * (1 if maximise else -1)  # noqa: E731
    toolbox, best = GE(grammar).text_toolbox(hits, maximise), tools.HallOfFame(1)
    toolbox.register("select", tools.selTournament, tournsize=3)
    algorithms.eaSimple(toolbox.population(50), toolbox, 0.5, 0.5, 25, halloffame=best, verbose=False)
    assert str(best[0]) == "decab"
    assert toolbox.evaluate(toolbox.load([1])) == (worst,)


def test_cases_reach_a_function_that_takes_them_and_its_tuple_comes_back_as_it_is():
    class Errors(tuple):
        pass

    toolbox = GE(BINARY).text_toolbox(lambda text, cases=(0, 1): Errors(cases))
    assert toolbox.evaluate([1]) == (0, 1) and toolbox.evaluate([0], cases=[5]) == (math.inf,)
    assert type(sampled := toolbox.evaluate([1], cases=[5])) is Errors and sampled == (5,)
    assert "cases" in parameters_of(toolbox.evaluate)
    assert "cases" not in parameters_of(GE(BINARY).text_toolbox(len).evaluate)


def test_the_grammar_comes_from_the_option_then_the_problem(tmp_path):
    (tmp_path / "own.bnf").write_text("<e> ::= x[<i>]\n<i> ::= GE_RANGE:dataset_n_vars")
    assert set(map(str, toolbox_for(grammar="<e> ::= 1").population(9))) == {"1"}
    toolbox = GE(str(tmp_path / "own.bnf")).toolbox(Language(pset_with(3)), Minimised, "<e> ::= 1")
    assert set(map(str, toolbox.population(50))) == {"x[0]", "x[1]", "x[2]"}


def test_a_file_counts_by_the_text_that_was_read(tmp_path):
    for name in ("one.bnf", "two.bnf"):
        (tmp_path / name).write_text("<e> ::= 1")
    encoding = GE(tmp_path / "one.bnf")
    (tmp_path / "one.bnf").write_text("<e> ::= 2")
    assert str(pickle.loads(pickle.dumps(encoding.with_defaults(tail=1))).text_toolbox(len).individual()) == "1"
    assert describe(GE(tmp_path / "two.bnf")) == describe(encoding) != describe(GE(tmp_path / "one.bnf"))
    assert describe(GE(Grammar("<e> ::= 1"))) != describe(GE(Grammar("<e> ::= 2")))
    assert describe(GE(max_depth=5)) != describe(GE().with_defaults(max_depth=5))


def test_the_peers_expression_grammars_run_unchanged(peers_grammars):
    others = ("lawnmower", "simpleIncrement", "PCRE", "letter", "moo_", "progsys", "pymax")
    language = Language(pset_with(57))
    for name, grammar in peers_grammars.items():
        if any(other in name for other in others):
            continue
        toolbox = GE(grammar, max_depth=8).toolbox(language, Minimised, None)
        assert all(map(toolbox.program, toolbox.population(30))), name


@pytest.mark.parametrize(
    ("rare", "message"),
    [("sinh(<e>)", "Unknown name 'sinh'"), ("a += 1", "Unknown name 'a'"), ("x[2]", "No such column")],
)
def test_a_grammar_of_another_language_is_refused_before_the_run(rare, message):
    with pytest.raises(GrammarError, match=message):
        toolbox_for(grammar=f"<e> ::= x0 | <e>+<f>\n<f> ::= 1 | <g>\n<g> ::= 2 | {rare}")


def test_a_bad_phenotype_that_needs_two_choices_is_still_an_error():
    toolbox = toolbox_for(grammar="<e> ::= <a><b>\n<a> ::= 1 | 1.\n<b> ::= 5 | .5")
    assert toolbox.program(toolbox.load([1, 0])) == code.constant(1.5)
    assert toolbox.program(toolbox.load([1])) is None
    with pytest.raises(GrammarError, match="Expected an operator"):
        toolbox.program(toolbox.load([1, 1]))


def test_hand_written_phenotypes(arithmetic):
    toolbox = toolbox_for(grammar=arithmetic.text)
    assert str(toolbox.parse(" sin( x0+ 2.5 )+(x[:, 1]*x[0])")) == "sin(x[0]+2.5)+(x[1] * x[0])"
    assert str(toolbox_for(pset_with(2, random.random)).parse("x0 * sin(x[1]) + 0.25")).count("(") == 3
    with pytest.raises(ProgramError, match=r"after 'x\[0\]' it cannot go on with '-"):
        toolbox.parse("x[0] - x[1]")
    with pytest.raises(ProgramError, match="depth_limit=3"):
        toolbox_for(grammar=arithmetic.text, depth_limit=3).parse("sin(sin(x[0]))")
    with pytest.raises(ProgramError, match="limit"):
        GE("<s> ::= <s><s> | a").text_toolbox(len).parse("a" * 500_000)


def test_parse_reverses_mapping(peers_grammars):
    for name, grammar in peers_grammars.items():
        toolbox = GE(grammar, max_depth=grammar.min_depth + 3, eager="grape" in name).text_toolbox(len)
        for genome in toolbox.population(4):
            assert toolbox.parse(genome.phenotype).phenotype == genome.phenotype, name


@pytest.mark.parametrize("module", [pickle, cloudpickle])
def test_toolboxes_and_genomes_travel(module):
    toolbox = toolbox_for()
    genomes = toolbox.population(20)
    programs = list(map(toolbox.program, genomes))
    other = module.loads(module.dumps(toolbox))
    assert [other.program(other.load(json.loads(json.dumps(toolbox.dump(genome))))) for genome in genomes] == programs
    assert list(map(other.program, module.loads(module.dumps(genomes)))) == programs


def nodes_of(toolbox, count=1000):
    return [node for genome in toolbox.population(count) for node in code.nodes(toolbox.program(genome))]


@pytest.mark.parametrize(
    ("draw", "low", "high"),
    [
        (partial(random.uniform, -1, 1), -1, 1),
        (partial(random.uniform, 3, 250), 3, 250),
        (partial(np.random.uniform, -2e-9, -1e-9), -2e-9, -1e-9),
        (partial(random.randint, -100, 100), -100, 100),
        (partial(random.choice, [0.5, 8]), 0.5, 8),
    ],
)
def test_derived_constants_cover_the_ephemerals_range(draw, low, high):
    before = generator_states()
    toolbox = toolbox_for(pset_with(1, draw))
    assert generator_states() == before
    values = [node.value for node in nodes_of(toolbox) if node.opcode == code.Op.CONSTANT]
    assert (min(values), max(values)) == pytest.approx((low, high), abs=0.05 * (high - low))


def test_derived_grammar_keeps_calls_likely_among_500_columns():
    toolbox = toolbox_for(pset_with(500))
    assert {node.value for node in nodes_of(toolbox, 3000) if node.opcode == code.Op.COLUMN} == set(range(500))
    alternatives = toolbox.grammar.rules[0].alternatives
    assert 0.4 < sum(0 in alternative for alternative in alternatives) / len(alternatives) < 0.6


def test_derived_grammar_respects_types_and_names():
    pset = gp.PrimitiveSetTyped("main", [float, float], float)
    pset.renameArguments(ARG0="größe", ARG1="body mass")
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(lambda test, a, b: a if test else b, [bool, float, float], float, name="pick")
    pset.addPrimitive(len, [str], float)  # no program can supply its argument
    pset.addTerminal(math.pi, float, name="pi")
    pset.addTerminal(-2.0, float)
    rules = toolbox_for(pset).grammar.rules
    assert set(rules[0].alternatives) == {
        ("pick(", 1, ", ", 0, ", ", 0, ")"),
        ("größe",),
        ("x[1]",),
        ("pi",),
        ("-2.0",),
    }
    assert rules[1].alternatives == [("lt(", 0, ", ", 0, ")")]
