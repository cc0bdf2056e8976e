"""The `ge` encoding: its options, and the toolboxes that it builds."""

import dataclasses
import functools
import itertools
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from deapx.core.errors import OptionError, check_choice, check_count, check_flag, check_number
from deapx.core.messages import suggestion
from deapx.core.protocols import Individual, Toolbox
from deapx.core.signatures import parameters_of
from deapx.encodings.base import Maximised, Minimised, Operator, new_toolbox
from deapx.encodings.ge.depths import Default, chosen, greatest_depth, initial_depths
from deapx.encodings.ge.derived import derive_grammar
from deapx.encodings.ge.genome import Mapper
from deapx.encodings.ge.grammar import MAX_PHENOTYPE, Grammar, GrammarFile
from deapx.encodings.ge.initialisers import MAX_CODONS, METHODS, Initialiser
from deapx.encodings.ge.operators import Mutation, OnePointCrossover, SubtreeCrossover, SubtreeMutation
from deapx.encodings.ge.representation import ExpressionGenomes, TextGenomes

if TYPE_CHECKING:
    from deapx.engine.language import Language

_LEAST = {"wraps": 0, "min_mutations": 0, "min_depth": 1, "max_depth": 1, "depth_limit": 1, "max_length": 1}
_LEAST |= {"max_expansions": 1, "length": 1}


@dataclass(frozen=True)
class GE:
    """Grammatical evolution: genomes of integers that a grammar maps to text.

    An option left as None takes the algorithm's default, or else the one given here.
    """

    many_outputs: ClassVar[bool] = False

    grammar: Grammar | str | os.PathLike[str] | None = None
    """A Grammar, a file or BNF text. By default the problem's own, or one derived from its primitive set."""
    init: str | None = None
    """sensible (the default), full, pi_grow, ptc2 or random."""
    min_depth: int | None = None
    """No initial derivation is less deep."""
    max_depth: int | None = None
    """Of the initial derivations: 5, or more for a deep grammar."""
    tail: float | None = None
    """Random codons after the used ones of an initial genome, as a multiple of them: 0.5."""
    wraps: int | None = None
    """How often mapping may start again at the first codon: 0."""
    min_mutations: int | None = None
    """The least number of used codons that a mutation changes: 0."""
    mutate_tail: bool | None = None
    """Whether unused codons mutate too: false. That suits a population, whereas a hill climber gains from it."""
    eager: bool | None = None
    """Whether a rule with one alternative reads a codon, as in PonyGE2: false."""
    depth_limit: int | None = None
    """A deeper derivation is invalid: 90."""
    max_length: int | None = None
    """No operator makes a genome grow past this many codons: 10,000."""
    codon_size: int | None = None
    """New codons are below this: 65,536, or more for a rule with thousands of alternatives."""
    max_expansions: int | None = None
    """For ptc2, the greatest target: 30, or twice what the grammar needs."""
    length: int | None = None
    """For random, the codons of a genome: 200, or twice what the grammar needs."""
    indent: bool | None = None
    """Whether `{:` and `:}` open and close indented blocks: as the Grammar says, or true for a `.pybnf` file."""

    def __post_init__(self) -> None:
        if not isinstance(self.grammar, Grammar | str | os.PathLike | None):
            raise OptionError(f"grammar must be a Grammar, a file's path or BNF text, not {self.grammar!r}.")
        is_text = isinstance(self.grammar, str) and "::=" in self.grammar
        if not is_text and not isinstance(self.grammar, Grammar | GrammarFile | None):
            # Read once, so that a later edit of the file cannot change a study under way.
            object.__setattr__(self, "grammar", GrammarFile.read(self.grammar))
        for name, value in vars(self).items():
            if value is None:
                continue
            if name in _LEAST:
                check_count(name, value, _LEAST[name], MAX_CODONS if name == "length" else MAX_PHENOTYPE)
            elif name in ("mutate_tail", "eager", "indent"):
                check_flag(name, value)
        check_choice("init", _given(self.init, "sensible"), METHODS)
        check_number("tail", _given(self.tail, 0), 0, 1000)
        check_count("codon_size", _given(self.codon_size, 2), 2, 2**32)
        depths = {name: chosen(getattr(self, name)) for name in ("min_depth", "max_depth", "depth_limit")}
        given = [(name, depth) for name, depth in depths.items() if depth is not None]
        for (name, depth), (other, greater) in itertools.pairwise(given):
            if depth > greater:
                raise OptionError(f"{name}={depth} cannot be greater than {other}={greater}.")

    def with_defaults(self, **options: Any) -> "GE":
        """A copy with these values for the options that are still None. An algorithm states its defaults this way."""
        for name in options.keys() - vars(self).keys():
            raise OptionError(f"ge has no option {name!r}. {suggestion(name, vars(self))}")
        unset = {name: value for name, value in options.items() if getattr(self, name) is None and value is not None}
        for name in unset.keys() & {"min_depth", "max_depth"}:
            unset[name] = Default(check_count(name, unset[name]))
        return dataclasses.replace(self, **unset)

    def fingerprint(self) -> dict[str, Any]:
        """The options that are set. A default depth is not the same setting as an equal one that the user chose."""
        options = ((name, value) for name, value in vars(self).items() if value is not None)
        return {name: ["default", int(value)] if isinstance(value, Default) else value for name, value in options}

    def toolbox(self, language: "Language", fitness: type, grammar: str | None) -> Toolbox:
        """The half of a problem's toolbox that makes and varies genomes."""
        source = _given(self.grammar, grammar)
        ranges = {"dataset_n_vars": language.columns, **language.ranges}
        initialiser = self._initialiser(
            _read(derive_grammar(language) if source is None else source, ranges, self.indent)
        )
        return self._toolbox(ExpressionGenomes(initialiser, language.parser()), fitness)

    def text_toolbox(self, evaluate: Callable[[str], Any], maximise: bool = False) -> Toolbox:
        """A whole toolbox for any language. `evaluate` takes a phenotype and gives a number.

        It never sees an invalid individual, which gets the worst fitness. If it has a parameter `cases`, so has the
        toolbox's `evaluate`.
        """
        if self.grammar is None:
            raise OptionError("text_toolbox needs a grammar: GE(grammar=...).text_toolbox(evaluate).")
        if not callable(evaluate):
            raise OptionError(f"evaluate must be a function of the phenotype, not {evaluate!r}.")
        representation = TextGenomes(self._initialiser(_read(self.grammar, {}, self.indent)))
        toolbox = self._toolbox(representation, Maximised if check_flag("maximise", maximise) else Minimised)
        on_genomes = _evaluate_on_cases if "cases" in parameters_of(evaluate) else _evaluate_text
        toolbox.register("evaluate", on_genomes, representation.mapper, evaluate, -math.inf if maximise else math.inf)
        return toolbox

    def _initialiser(self, grammar: Grammar) -> Initialiser:
        for name in ("min_depth", "max_depth", "depth_limit"):
            if (depth := chosen(getattr(self, name))) is not None and depth < grammar.min_depth:
                need = f"the shallowest derivation of the grammar has depth {grammar.min_depth}"
                raise OptionError(f"{name}={depth} cannot work: {need}. Raise it, or leave it out.")
        least, most = chosen(self.min_depth), chosen(self.max_depth)
        limit = int(self.depth_limit or max(grammar.depth_limit, least or 0, most or 0))
        method = self.init or "sensible"
        depths = initial_depths(grammar, self.min_depth, self.max_depth, limit, method not in ("ptc2", "random"))

        widest, smallest = max(len(rule.alternatives) for rule in grammar.rules), grammar.analysis.sizes[0]
        # With too few values a remainder would clearly favour the first alternatives.
        codon_size = int(self.codon_size or max(2**16, 16 * widest))
        if codon_size < widest:
            raise OptionError(f"codon_size={codon_size} cannot work: a rule has {widest} alternatives. Raise it.")
        expansions = int(self.max_expansions or max(30, 2 * smallest))
        if expansions < smallest:
            raise OptionError(f"max_expansions={expansions} cannot work: the grammar needs {smallest}. Raise it.")
        mapper = Mapper(grammar, int(self.wraps or 0), bool(self.eager), limit, codon_size)
        length = int(self.length or min(max(200, 2 * smallest), MAX_CODONS))
        return Initialiser(mapper, method, depths, float(_given(self.tail, 0.5)), expansions, length)

    def _toolbox(self, representation: TextGenomes, fitness: type) -> Toolbox:
        mapper, longest = representation.mapper, int(self.max_length or 10_000)
        operators: dict[str, Operator] = {
            "mate": OnePointCrossover(mapper, longest),
            "mutate": Mutation(mapper, longest, int(self.min_mutations or 0), bool(self.mutate_tail)),
            "subtree_mate": SubtreeCrossover(mapper, longest),
            "subtree_mutate": SubtreeMutation(mapper, longest, greatest_depth(mapper.grammar, self.max_depth) - 1),
        }
        toolbox = new_toolbox(representation, fitness, operators, ("mate", "mutate"), ("mutate",))
        toolbox.phenotype, toolbox.grammar = mapper.phenotype, mapper.grammar
        return toolbox


def _given(value: Any, default: Any) -> Any:
    return default if value is None else value


def _read(source: Grammar | str | os.PathLike[str], ranges: dict[str, int], indent: bool | None) -> Grammar:
    if isinstance(source, Grammar):
        return source if indent in (None, source.indent) else Grammar(source.text, source.ranges, bool(indent))
    if isinstance(source, GrammarFile):
        return source.grammar(ranges, indent)
    return Grammar(str(source), ranges, bool(indent))


def _evaluate_text(mapper: Mapper, evaluate: Callable[[str], Any], worst: float, individual: Individual) -> Any:
    phenotype = mapper.phenotype(individual)
    value = worst if phenotype is None else evaluate(phenotype)
    return value if isinstance(value, tuple) else (value,)


def _evaluate_on_cases(
    mapper: Mapper,
    evaluate: Callable[..., Any],
    worst: float,
    individual: Individual,
    cases: Sequence[int] | None = None,
) -> Any:
    on_phenotypes = evaluate if cases is None else functools.partial(evaluate, cases=cases)
    return _evaluate_text(mapper, on_phenotypes, worst, individual)
