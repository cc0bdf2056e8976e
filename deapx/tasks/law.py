"""A user's own law, or a grammar of laws, as a problem."""

import dataclasses
import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from deapx.core.errors import OptionError, ProgramError, check_count, check_flag, check_number
from deapx.core.messages import closest, enumerated, printable, suggestion
from deapx.core.protocols import Toolbox
from deapx.core.registry import default_registry
from deapx.data.arrays import Rows
from deapx.encodings.base import Minimised
from deapx.encodings.ge import GE
from deapx.encodings.ge.analysis import references
from deapx.encodings.ge.grammar import Grammar
from deapx.engine.code import Op, nodes, symbol
from deapx.engine.expression import Parser
from deapx.engine.formula import backticked, function_name, write_formula
from deapx.engine.language import Language
from deapx.engine.scorer import Objective
from deapx.models.model import Model, Predictor
from deapx.symbolic.losses import find_loss
from deapx.symbolic.projection import OFFSET, SCALE
from deapx.tasks.problem import DataProblem
from deapx.tasks.regression import Regression

if TYPE_CHECKING:  # SciPy takes longer to import than a small run
    from deapx.tasks.law_objective import LawObjective

FEW_LAWS = 12  # each of so many gets the thorough search for its constants

_NAME = re.compile(r"`[^`]*`|(?<![\w.])(?!np\.)([^\W\d]\w*+)(?!\s*[(\[])")
_LEFT_SIDE = re.compile(r"\s*((?:`[^`]*`|[^`=<>!])+?)\s*=(?!=)")
_NUMBERED = re.compile(r"\bc\s*\[\s*(\d*)\s*(\]?)")


class Law(DataProblem):
    """Fit a law of your own to the rows of a regression, or find the best of a grammar's laws.

    The model's `constants` have a value and a standard error each, and its `notes` tell of any that do not.

    Args:
        problem: A `Regression`, or the name or path that selects one.
        law: An expression in the columns, such as "vmax * s / (km + s)". Every other name is a constant to fit.
        grammar: In place of `law`: a Grammar, its text or its file. Its constants are `c[0]`, `c[1]` and so on.
        linear_scaling: Add a scale and an offset where the data call for them. By default only to a grammar's laws.
        bounds: For any constant, a pair (low, high). Either may be None.
        start: For any constant, a value to start from.
        loss: "squared", "absolute", "huber", "relative", "poisson", or a function of the targets and the predictions.
        parsimony: Multiplies the price of every node, by which a grammar's laws are compared.
        max_size: The most nodes in a law.
    """

    task, maximise, default_encoding = "regression", False, "ge"
    grammar: Any

    def __init__(
        self,
        problem: Regression | str,
        law: str | None = None,
        *,
        grammar: Any = None,
        linear_scaling: bool | None = None,
        bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
        start: Mapping[str, float] | None = None,
        loss: str | Callable[..., Any] | None = None,
        parsimony: float = 1.0,
        max_size: int | None = None,
    ) -> None:
        from deapx.tasks.law_objective import LawOptions

        base = default_registry().create("problem", problem) if isinstance(problem, str) else problem
        if not isinstance(base, Regression):
            raise OptionError("A law, like `bounds`, `start` and `loss`, is for a target that is a number.")
        if (law is None) == (grammar is None):
            raise OptionError("Give either one law, or a grammar of laws.")
        own_loss, test = find_loss(loss), base.test and base.test[:2]
        self.base, (X, y, weights) = base, own_loss.prepare(base.train_rows())
        super().__init__(X, y, test, base.primitives, base.constants, weights, base.names, None, base.name)
        self.schema, self.notes, self.metric = base.schema, base.notes, base.metric
        bounds, start = _by_name("bounds", bounds), _by_name("start", start)
        language, names = self.language(None), dict[int, str]()
        if law is not None:
            grammar, names = _as_grammar(law, language, self.schema.target, {*bounds, *start})
        self.law, self.grammar = law, GE(grammar).grammar
        rules = GE(self.grammar).toolbox(language, Minimised, None).grammar
        limits = {_number(name, names, rules): _interval(name, pair) for name, pair in bounds.items()}
        starts = {}
        for name, value in start.items():
            index = _number(name, names, rules)
            low, high = limits.get(index, (-math.inf, math.inf))
            starts[index] = check_number(f"The start of {name}", value, low, high)
        self.count = _count_laws(rules)
        self.options = LawOptions(
            loss=own_loss,
            scaled=law is None if linear_scaling is None else check_flag("linear_scaling", linear_scaling),
            bounds=limits,
            start=starts,
            names=names,
            parsimony=check_number("parsimony", parsimony, 0),
            max_size=None if max_size is None else check_count("max_size", max_size),
            few=self.count <= FEW_LAWS,
        )

    def fingerprint(self) -> dict[str, Any]:
        return super().fingerprint() | {"options": self.options, "metric": self.base.error}

    def toolbox(self, encoding: Any = None) -> Toolbox:
        encoding = default_registry().create("encoding", encoding or self.default_encoding)
        if not isinstance(encoding, GE):
            raise OptionError("A law of your own is searched by grammatical evolution. Use the encoding ge.")
        toolbox = super().toolbox(encoding)
        toolbox.traits = dataclasses.replace(toolbox.traits, archive=True)
        return toolbox

    def objective(self, language: Language, many_outputs: bool) -> Objective:
        from deapx.tasks.law_objective import LawObjective

        return LawObjective(self.train_rows(), language, self.options)

    def model(self, language: Language, objective: Any, program: Any) -> Model:
        model, estimate = super().model(language, objective, program), objective.estimate(program)
        if estimate.error == math.inf and self.law is not None:
            raise ProgramError(
                f"{self.law!r} is undefined on some rows for all constants that were tried. Look for a logarithm or "
                "root of a negative number and for a division by zero, or give `start`."
            )
        model.notes = list(_notes(objective, program))
        model.converged = estimate.settled and estimate.confirmed and estimate.error < math.inf
        return model

    def score(self, rows: Rows, predictions: NDArray[Any]) -> float:
        return self.base.score(rows, predictions)

    def baseline_predictors(self) -> dict[str, Predictor]:
        return self.base.baseline_predictors()


def _notes(objective: "LawObjective", program: bytes) -> Iterator[str]:
    estimate = objective.estimate(program)
    if estimate.error == math.inf:
        return
    parameters, errors = estimate.parameters, objective.fitter.standard_errors(estimate)
    values = dict(zip(parameters.indices, estimate.values.tolist(), strict=True))
    own = {at: objective.name(index) for at, index in enumerate(parameters.indices) if index not in (SCALE, OFFSET)}
    if not estimate.settled:
        yield "The fit did not converge, so do not rely on its constants. Give `start` or `bounds`."
    elif not estimate.confirmed:
        yield "The fit may not have converged to the best constants: only one of many starts led to them. Give `start`."
    if lost := [name for at, name in own.items() if errors[at] == math.inf]:
        yield (
            f"{enumerated(lost)} {'are' if lost[1:] else 'is'} not identifiable: these rows are fitted as well by very "
            "different values. The formula has one choice."
        )
    for at, name in own.items():
        if estimate.values[at] in (parameters.low[at], parameters.high[at]):
            yield f"{name} rests on its bound, {estimate.values[at]:g}, so the standard errors are only a rough guide."
    if own and OFFSET in values:
        yield f"An offset of {values[OFFSET]:.4g} was added to the law. Turn `linear_scaling` off to fit it as written."
    if objective.has_pole(estimate.program):
        yield "The formula has a pole among the rows: one of its divisors changes sign."


def _as_grammar(law: Any, language: Language, target: str, declared: set[str]) -> tuple[str, dict[int, str]]:
    """The grammar of one law, and the names of its constants by their numbers."""
    if not isinstance(law, str) or "::=" in law:
        raise OptionError(f"law must be one expression, such as 'a * x**b', not {law!r:.80}. Rules go in `grammar`.")
    if left := _LEFT_SIDE.match(law):
        if left[1] not in (target, backticked(target)):
            raise OptionError(f"The law is for {left[1]!r}, but the target is {target!r}. Set `target`.")
        law = law[left.end() :]
    columns = {name: symbol(Op.COLUMN, 0, at) for at, name in enumerate(language.column_names)}
    numbered = {int(number): f"c[{number}]" for number, _ in _NUMBERED.findall(law) if number}
    found = dict.fromkeys(name for name in _NAME.findall(law) if name and name not in (*columns, "pi", "inf"))
    for name in (name for name in found if name not in declared):
        if name == target or (len(name) > 3 and (near := closest(name, [*columns, target]))):
            meant = "is the target" if name == target else f"is no column. Did you mean {near!r}? It is like one"
            raise ProgramError(f"{name!r} in the law {meant}. If it is a constant to be fitted, give it a `start`.")
    names = dict(enumerate(found, max(numbered, default=-1) + 1))
    words = {name: symbol(Op.PARAMETER, 0, number) for number, name in names.items()}
    program = Parser(language.vocabulary | words, language.columns, logical=False).parse(law)
    if names and not any(node.opcode == Op.COLUMN for node in nodes(program)):
        known = enumerated([name if name.isidentifier() else backticked(name) for name in columns][:30])
        raise ProgramError(f"The law {law!r} uses no column. The columns are {printable(known)}.")

    def spelling(opcode: int, index: float) -> str:
        return f"x[{index}]" if opcode == Op.COLUMN else function_name(opcode, index, language.foreign)

    return f"<law> ::= {write_formula(program, spelling)}", numbered | names


def _by_name(option: str, given: Any) -> Mapping[str, Any]:
    if not isinstance(given, Mapping | None):
        raise OptionError(f"{option} must be a dict whose keys are constants, such as 'c[0]', not {given!r:.80}.")
    return {"".join(str(name).split()): value for name, value in (given or {}).items()}


def _number(name: str, names: Mapping[int, str], grammar: Grammar) -> int:
    """Of a constant in `bounds` or `start`."""
    written = _NUMBERED.findall(grammar.text)
    known = {names.get(int(number), f"c[{number}]"): int(number) for number, closed in written if number and closed}
    is_open = not all(number and closed for number, closed in written)  # as in c[<digit>]
    if is_open and (numbered := re.fullmatch(r"c\[(\d{1,6})\]", name)):
        return int(numbered[1])
    if name not in known:
        raise OptionError(f"The law has no constant {name!r}. {suggestion(name, known)}")
    return known[name]


def _interval(name: str, pair: Any) -> tuple[float, float]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise OptionError(f"The bounds of {name} must be a pair (low, high), such as (0, None), not {pair!r}.")
    low, high = (
        end if bound is None or bound == end else check_number(f"A bound of {name}", bound)
        for bound, end in zip(pair, (-math.inf, math.inf), strict=True)
    )
    if not low < high:
        raise OptionError(f"The bounds of {name} must rise, and {pair!r} do not. To fix a constant, write its value.")
    return low, high


def _count_laws(grammar: Grammar) -> float:
    counts: dict[int, float] = {}
    for number in grammar.analysis.greatest_heights:  # a rule comes after all that it refers to, or never
        alternatives = set(grammar.rules[number].alternatives)
        counts[number] = sum(math.prod(float(counts[needed]) for needed in references(each)) for each in alternatives)
    return counts.get(0, math.inf)
