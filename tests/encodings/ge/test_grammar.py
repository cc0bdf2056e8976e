import json
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deapx.core.errors import OptionError, ProgramError
from deapx.encodings.ge import GE, Grammar


def test_maps_as_ponyge2_does(shared, peers_grammars):
    expected = json.loads((shared / "grammars" / "expected.json").read_text(encoding="utf-8"))
    assert expected.keys() == peers_grammars.keys()
    for name, cases in expected.items():
        for case in cases:
            mapped = peers_grammars[name].map(case["codons"], eager=True)
            assert (mapped.phenotype, mapped.used) == (case["phenotype"], len(case["codons"])), name


def test_a_rule_with_one_alternative_reads_a_codon_only_when_eager():
    grammar = Grammar("<s> ::= <a><b>\n<a> ::= x\n<b> ::= 0|1|2")
    assert grammar.map([1, 0, 2]) == ("x1", 1, 3)
    assert grammar.map([1, 0, 2], eager=True) == ("x2", 3, 3)


@given(
    codons=st.lists(st.integers(0, 50) | st.integers(0, 2**64 - 1), max_size=40) | st.lists(st.integers(0, 10**40)),
    wraps=st.integers(0, 3),
    eager=st.booleans(),
    depth_limit=st.integers(1, 12),
)
def test_agrees_with_a_plain_mapper(oracle, arithmetic, codons, wraps, eager, depth_limit):
    mapped = arithmetic.map(codons, wraps, eager, depth_limit)
    if expected := oracle(arithmetic, codons, wraps, eager, depth_limit):
        assert mapped == expected[:3]
    else:
        assert mapped[:2] == (None, len(codons))


def test_any_non_negative_integer_maps(oracle, arithmetic):
    for bits in (16, 32, 63, 64, 65, 300):
        for _ in range(100):
            codons = [random.getrandbits(bits) for _ in range(20)]
            expected = oracle(arithmetic, codons, 1)
            assert arithmetic.map(codons, 1).phenotype == (expected and expected.text)
    assert arithmetic.map(np.array([9], np.uint8)).phenotype == arithmetic.map(bytes([9])).phenotype == "x[0]"


@pytest.mark.parametrize("codons", [[1, -1], [1.0], "12", None])
def test_bad_codons(arithmetic, codons):
    with pytest.raises(ProgramError, match="Codons"):
        arithmetic.map(codons)


def test_limits_make_a_genome_invalid():
    grammar = Grammar("<s> ::= a<s> | b")
    assert grammar.map([0] * 88 + [1]) == ("a" * 88 + "b", 89, 90)
    assert grammar.map([0] * 89 + [1]).phenotype is None
    assert grammar.map([], wraps=5).phenotype is None
    assert grammar.map([0], wraps=10**30).phenotype is None
    doubling = "".join(f"<r{n}> ::= <r{n + 1}><r{n + 1}>\n" for n in range(60))
    assert Grammar(f"<s> ::= a | <r0>\n{doubling}<r60> ::= ''").map([1]).phenotype is None
    with pytest.raises(OptionError, match="wraps"):
        grammar.map([1], wraps=-1)


def test_a_million_codons():
    codons = [0] * 999_999 + [1]
    assert Grammar("<s> ::= a<s> | b").map(codons, depth_limit=10**7) == ("a" * 999_999 + "b", 10**6, 10**6 + 1)


def test_ten_thousand_rules_that_share_their_parts():
    rules = [f"<r{n}> ::= a<r{n + 1}> | <r{n + 1}><r{n + 1}> | <r{n + 1}><r0>" for n in range(9999)]
    grammar = Grammar("\n".join([*rules, "<r9999> ::= b"]))
    assert grammar.min_depth == 10_001
    assert grammar.map([0] * 9999) == ("a" * 9999 + "b", 9999, 10_001)
    with pytest.raises(OptionError, match=r"limit\. Lower max_depth"):
        GE(grammar).text_toolbox(len).individual()
    assert GE(grammar, init="ptc2").text_toolbox(len).individual().phenotype.endswith("b")


def test_analysis():
    analysis = Grammar(
        "<s> ::= <a> | <r>\n<a> ::= <b><b><b> | x<c>\n<b> ::= b\n<c> ::= <b>\n<r> ::= <r>r | <a>"
    ).analysis
    assert analysis.heights == {0: 3, 1: 2, 2: 1, 3: 2, 4: 3}
    assert analysis.sizes == {0: 4, 1: 3, 2: 1, 3: 2, 4: 4}
    assert analysis.greatest_heights == {1: 3, 2: 1, 3: 2}
    assert set(analysis.witnesses(100)) == {"bbb", "xb", "bbbr"}


def test_survives_pickling(arithmetic):
    assert pickle.loads(pickle.dumps(arithmetic)) == arithmetic != Grammar("<s> ::= a")


def test_reading_a_grammar_needs_no_numba():
    script = "import sys, deapx.encodings.ge as ge; ge.Grammar('<s> ::= a'); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
