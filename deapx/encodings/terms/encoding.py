"""The `terms` encoding. The search is imported when it is used, so that other runs do not wait for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from deapx.core.errors import OptionError, check_count, check_number
from deapx.core.protocols import Toolbox
from deapx.encodings.base import Operator, new_toolbox
from deapx.encodings.terms.representation import Pool, SumsOfTerms, Vary
from deapx.engine.language import Language
from deapx.engine.scorer import Objective

_CIRCULAR = ("sin", "cos", "tan", "arcsin", "arccos", "arctan")
PRIMITIVES = ("add", "sub", "mul", "div", "square", "sqrt", "pow", "exp", "log", "tanh", "abs", *_CIRCULAR)


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The estimators' search: a sum of short terms, varied by operators that look at the residuals."""

    max_size: int | None = None
    """The most nodes in a formula: 80, or 40 for each class up to 400, and more for many plain columns."""
    parsimony: float = 1.0
    """Multiplies the price of every node."""
    seed: int = 0
    """Draws the rows that are searched in a large table, and the library of factors."""
    units: Mapping[str, str] | Sequence[str] | None = None
    """Each column's unit, by name or in order, as pint reads it."""
    target_unit: str | None = None

    many_outputs: ClassVar[bool] = True
    primitives: ClassVar[tuple[str, ...]] = PRIMITIVES

    def __post_init__(self) -> None:
        check_count("max_size", 1 if self.max_size is None else self.max_size, 1, 1000)
        check_number("parsimony", self.parsimony, 0)
        check_count("seed", self.seed, 0)

    def objective(self, problem: Any, language: Language, encoding: Any) -> Objective:
        """The penalised loss, for the programs of this encoding or of any other."""
        from deapx.encodings.terms.objective import TermsObjective
        from deapx.symbolic.units import read_units

        if getattr(problem, "task", None) not in ("regression", "classification"):
            raise OptionError(f"{problem.name} is no regression or classification. Use the encoding tree or ge.")
        literal = getattr(encoding, "grammar", None) is not None
        units = read_units(problem.schema.names, self.units, self.target_unit)
        if units is not None and problem.schema.classes:
            raise OptionError("Units are for a regression: classes have none.")
        options = self.max_size, self.parsimony, self.seed, units
        return TermsObjective(problem.train_rows(), problem.schema, language, *options, encoding is not self, literal)

    def guided_toolbox(self, objective: Any, language: Language, fitness: type) -> Toolbox:
        from deapx.encodings.terms.moves import WEIGHTS, Moves

        moves = Moves(objective)
        operators: dict[str, Operator] = {name: Vary(moves, name) for name in WEIGHTS}
        operators["mate"] = Pool(moves)
        representation = SumsOfTerms(moves, language)
        return new_toolbox(representation, fitness, operators, operators, WEIGHTS, weights=WEIGHTS, archive=True)
