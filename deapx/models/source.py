"""A model as the source of a NumPy module. Names and labels go in only as literals, so they cannot become code."""

import inspect
import textwrap
from collections.abc import Iterator

import numpy as np

from deapx.data.columns import Columns
from deapx.data.features import Number
from deapx.engine.code import nodes
from deapx.engine.primitives import BY_OPCODE
from deapx.models.formulas import Formulas
from deapx.models.names import code_names
from deapx.models.notation import term_names
from deapx.models.rules import RULES, softmax, winners
from deapx.models.schema import Schema
from deapx.symbolic.export import infix

_TAKEN = ("np", "X", "column", "indicator", "zeros", "float", "str", "len", "next", "iter", "hasattr", "nand", "nor")
_MODULE = '''from typing import Any

import numpy as np
from numpy import inf, nan


def column(X, name, position):
    if not hasattr(X, "keys"):
        return np.asarray(X)[:, position]
    tidied = {{" ".join(str(key).split()): key for key in X.keys()}}
    return np.atleast_1d(X[name if name in X.keys() else tidied[name]])


def indicator(cells, level):
    return 1.0*np.isin(np.char.strip(cells.astype(str)), [level, level + ".0"])


def {name}(X):
    """X is a DataFrame, a dict of columns, or an array with the columns that the model was trained on."""
{body}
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
    if formulas.rule is None:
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
    module = _MODULE.format(name="outputs" if formulas.rule else "predict", body=body)
    return "\n\n".join([module, *map(inspect.getsource, helpers), *functions])


def _inputs(columns: Columns) -> Iterator[str]:
    """The code for each of `columns.names`."""
    positions = {name: position for position, name in enumerate(columns.inputs)}
    for feature in columns.features:
        cells = f"column(X, {feature.column!r}, {positions[feature.column]})"
        if isinstance(feature, Number):
            yield f"np.nan_to_num({cells}.astype(float), nan={feature.fill!r})"
        else:
            yield from (f"indicator({cells}, {level!r})" for level in feature.levels[feature.paired :])
