"""Grammatical evolution: grammars, mapping, initialisation and operators."""

from deapx.encodings.ge.encoding import GE
from deapx.encodings.ge.genome import Genome
from deapx.encodings.ge.grammar import Grammar, Mapped

__all__ = ["GE", "Genome", "Grammar", "Mapped"]
