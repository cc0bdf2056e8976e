"""A model as the source of a NumPy module. Names and labels go in only as literals, so they cannot become code."""

import inspect
import textwrap
from collections.abc import Iterator

import numpy as np

from deapx.data.cells import MISSING, MISSING_NUMBER
from deapx.data.columns import Columns
from deapx.data.features import Date, Number
from deapx.data.plain import as_days, as_word, level_of, loose_name
from deapx.engine.code import nodes
from deapx.engine.primitives import BY_OPCODE
from deapx.models.edges import to_edge
from deapx.models.formulas import Formulas
from deapx.models.names import code_names
from deapx.models.notation import term_names
from deapx.models.rules import RULES, softmax, winners
from deapx.models.schema import Schema
from deapx.symbolic.export import infix

_TAKEN: tuple[str, ...] = (
    "np",
    "X",
    "column",
    "numbers",
    "days",
    "indicator",
    "zeros",
    "len",
    "next",
    "iter",
    "hasattr",
    "nand",
    "nor",
)
_TAKEN += ("values", "to_edge")
_MODULE = '''import contextlib
import re
import unicodedata
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy import inf, nan

MISSING = {missing}
NO_NUMBER = MISSING + {no_number}


@np.errstate(all="ignore")
def {name}(X):
    """X is a DataFrame, a dict of columns, or an array with the columns that the model was trained on."""
{body}


def column(X, name, positions):
    """`positions` has the column's place for each width that a table without names may have."""
    if not hasattr(X, "keys"):
        return np.asarray(X)[:, positions[np.shape(X)[1]]]
    keys = list(X.keys())
    if keys == list(range(len(keys))):
        return X[positions[len(keys)]]
    [key] = [name] if name in keys else [key for key in keys if loose_name(str(key)) == loose_name(name)] or [name]
    return X[key]


def words(cells):
    return [as_word(cell) for cell in np.atleast_1d(cells if hasattr(cells, "dtype") else np.array(cells, object))]


def numbers(cells, fill):
    if np.asarray(cells).dtype.kind not in "fiub":
        truths = {{"true": 1, "false": 0}}
        cells = [nan if word in NO_NUMBER else float(truths.get(word.lower(), word)) for word in words(cells)]
    if np.isinf(values := np.atleast_1d(cells).astype(float)).any():
        raise ValueError("An input is infinite.")
    return np.where(np.isnan(values), fill, values)


def days(cells, fill, origin, form):
    return np.array([fill if word in MISSING else as_days(word, form) - origin for word in words(cells)])


def indicator(cells, level, levels, verbatim):
    distinct, places = np.unique(words(cells), return_inverse=True)
    found = [level_of(str(word), levels, [""] if verbatim else MISSING) for word in distinct]
    return 1.0*(np.array(found)[places] == levels.index(level))
'''


def numpy_module(formulas: Formulas, schema: Schema) -> str:
    """Protected functions and a classifier's rule go in with their own source."""
    names = schema.names + term_names(len(formulas.shared), schema)
    definitions = dict(enumerate(_inputs(schema.columns)))
    needed = [*formulas.used(len(definitions)), *range(len(definitions), len(names))]
    variables = dict(zip(needed, code_names((names[at] for at in needed), _TAKEN), strict=True))
    definitions |= enumerate((infix(term, variables, numpy=True) for term in formulas.shared), len(definitions))
    lines = [f"{variable} = {definitions[at]}" for at, variable in variables.items()]
    lines.append('zeros = np.zeros(np.size(X[next(iter(X))]) if hasattr(X, "keys") else len(X))')
    results = [f"zeros + ({infix(output, variables, numpy=True)})" for output in formulas.outputs]
    opcodes = sorted({node.opcode for program in formulas.programs for node in nodes(program) if node.arity})
    helpers = [BY_OPCODE[opcode].function for opcode in opcodes if not hasattr(np, BY_OPCODE[opcode].function.__name__)]
    functions = []
    if formulas.edges:
        lines += [
            f"values = {results[0]}",
            "# Just beyond the training rows, a formula without a value is taken at their edge.",
        ]
        lines += [f"{variables[at]} = to_edge({variables[at]}, *{limits})" for at, *limits in formulas.edges]
        lines.append(f"return np.where(np.isfinite(values), values, {results[0]})")
        helpers.append(to_edge)
    elif formulas.rule is None:
        lines.append(f"return {results[0]}")
    else:
        lines += ["return np.array([", *(f"    {each}," for each in results), "])"]
        helpers += [RULES[formulas.rule], winners]
        scores = f"{formulas.rule}({', '.join(['outputs(X)', *map(repr, formulas.arguments)])})"
        functions.append(f"def predict(X):\n    return np.array({schema.classes!r})[winners({scores})]\n")
    if formulas.rule == "logits":
        helpers.append(softmax)
        functions.append("def predict_proba(X):\n    return softmax(logits(outputs(X)))\n")
    body = textwrap.indent("\n".join(lines), "    ")
    module = _MODULE.format(
        name="outputs" if formulas.rule else "predict",
        body=body,
        missing=sorted(MISSING),
        no_number=sorted(MISSING_NUMBER - MISSING),
    )
    helpers += [loose_name, as_word, level_of, as_days]
    return "\n\n".join([module, *map(inspect.getsource, helpers), *functions])


def _inputs(columns: Columns) -> Iterator[str]:
    """The code for each of `columns.names`."""
    choices = columns.used, columns.reading["columns"], columns.inputs  # as in `names_by_position`, the last wins
    places = [{name: position for position, name in enumerate(names)} for names in choices]
    for feature in columns.features:
        positions = {len(own): own[feature.column] for own in places if feature.column in own}
        cells = f"column(X, {feature.column!r}, {positions})"
        if isinstance(feature, Date):
            yield f"days({cells}, {feature.fill!r}, {feature.origin}, {feature.form!r})"
        elif isinstance(feature, Number):
            yield f"numbers({cells}, {feature.fill!r})"
        else:
            levels = feature.levels
            yield from (
                f"indicator({cells}, {each!r}, {levels!r}, {feature.verbatim})" for each in levels[feature.paired :]
            )
