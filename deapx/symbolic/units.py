"""Physical units, as pint reads them. Only their dimensions matter: numbers are never converted."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from deapx.core.errors import OptionError
from deapx.core.messages import enumerated, suggestion
from deapx.engine.code import Op, nodes
from deapx.engine.table import Floats
from deapx.symbolic import algebra
from deapx.symbolic.algebra import Atom, Call, Expression, Product

Given = Mapping[str, str] | Sequence[str]


class Units(NamedTuple):
    """The exponents of the base dimensions: a row for each column, and those of the target."""

    columns: Floats
    target: Floats

    def constants_needed(self, expression: Expression) -> int:
        """How many constants must have units, for the expression to have those of the target."""
        return self._needed(expression, self.target)

    def _needed(self, expression: Expression, wanted: Floats) -> int:
        parts = [self._dimension(term) for term, _ in algebra.summands(expression).terms]
        return sum(count + bool(np.abs(found - wanted).sum() > 1e-6) for found, count in parts)

    def _dimension(self, expression: Expression) -> tuple[Floats, int]:
        none = np.zeros_like(self.target)
        if isinstance(expression, Atom):
            node = nodes(expression.program)[0]
            return self.columns[int(node.value)] if node.opcode == Op.COLUMN else none, 0
        if isinstance(expression, Product):
            parts = [(self._dimension(base), exponent) for base, exponent in expression.factors]
            return sum((found * exponent for (found, _), exponent in parts), none), sum(each[0][1] for each in parts)
        if isinstance(expression, Call) and expression.opcode == Op.ABS:
            return self._dimension(expression.arguments[0])
        if isinstance(expression, Call):
            return none, sum(self._needed(argument, none) for argument in expression.arguments)
        offset, terms = algebra.summands(expression)
        choices = [none] * bool(offset or not terms) + [self._dimension(term)[0] for term, _ in terms]
        counts = [self._needed(expression, each) + bool(offset and each.any()) for each in choices]
        return choices[int(np.argmin(counts))], min(counts)


@functools.cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def dimension(unit: str) -> dict[str, float]:
    """The exponent of each base dimension. "" and "1" have none, and nor has an angle."""
    registry = _registry()
    try:
        return {name: float(power) for name, power in registry.parse_units(unit).dimensionality.items()}
    except Exception as error:  # pint's parser raises errors of many kinds
        raise OptionError(f"Cannot read the unit {unit!r}: {error}. Write units such as 'kg*m/s**2' or '1'.") from None


def read_units(names: Sequence[str], units: Given | None, target_unit: str | None) -> Units | None:
    """For columns with these names. The indicator of a category, such as "site=hill", needs no unit."""
    if units is None and target_unit is None:
        return None
    if units is None or target_unit is None:
        raise OptionError("Give both units and target_unit. The unit of a pure number is '1'.")
    if not isinstance(units, Mapping):
        if isinstance(units, str) or len(units) != len(names):
            raise OptionError(f"units must map names to units, or list one for each of the {len(names)} columns.")
        units = dict(zip(names, units, strict=True))
    if missing := [name for name in names if name not in units and "=" not in name]:
        hint = (
            suggestion(missing[0], [str(name) for name in units if name not in names])
            if set(units) - set(names)
            else ""
        )
        raise OptionError(f"units lacks {enumerated(list(map(repr, missing)))}. A pure number has '1'. {hint}".strip())
    found = [dimension(unit) for unit in (*(units.get(name, "") for name in names), target_unit)]
    bases = sorted({base for each in found for base in each}) or [""]
    table = np.array([[each.get(base, 0.0) for base in bases] for each in found])
    return Units(table[:-1], table[-1])


def note(program: bytes, names: Sequence[str], units: Given | None, target_unit: str | None) -> str | None:
    """What to tell a user whose formula holds only in the units given."""
    known, formula = read_units(names, units, target_unit), algebra.decode(program)
    if known is None:
        return None
    if not known.constants_needed(formula) and not (algebra.summands(formula).offset and known.target.any()):
        return None
    return (
        "Some constants in the formula have units, so it holds only in the units given. If a quantity such as g or R "
        "belongs in the law, add it as a column."
    )
