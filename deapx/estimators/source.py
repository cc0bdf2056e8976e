"""A model as the source of a NumPy module. Names and labels go in only as literals, so they cannot become code."""

import textwrap
from collections.abc import Iterator, Sequence

from deapx.data.columns import Columns
from deapx.data.features import Number
from deapx.estimators.export import infix
from deapx.estimators.names import code_names

_TAKEN = ("np", "X", "column", "indicator", "zeros", "float", "str", "len", "next", "iter", "hasattr")
_MODULE = '''import numpy as np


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
_CLASS_FUNCTIONS = """

def predict(X):
    return np.array({classes!r})[class_scores(X).argmax(axis=0)]


def predict_proba(X):
    scores = class_scores(X)
    odds = np.exp(scores - scores.max(axis=0))
    return (odds / odds.sum(axis=0)).T
"""


def numpy_module(
    columns: Columns, classes: Sequence[object], used: list[int], shared: dict[str, bytes], outputs: list[bytes]
) -> str:
    """`used` are the inputs that occur in the `shared` terms or the `outputs`."""
    names = [*columns.names, *shared]
    definitions = dict(enumerate(_inputs(columns)))
    needed = [*used, *range(len(definitions), len(names))]
    variables = dict(zip(needed, code_names((names[at] for at in needed), _TAKEN), strict=True))
    definitions |= enumerate((infix(term, variables, numpy=True) for term in shared.values()), len(definitions))
    lines = [f"{variable} = {definitions[at]}" for at, variable in variables.items()]
    lines.append('zeros = np.zeros(np.size(X[next(iter(X))]) if hasattr(X, "keys") else len(X))')
    results = [f"zeros + ({infix(output, variables, numpy=True)})" for output in outputs]
    if not classes:
        return _MODULE.format(name="predict", body=textwrap.indent("\n".join([*lines, f"return {results[0]}"]), "    "))
    lines += ["return np.array([", *(f"    {each}," for each in ["zeros"] * (len(classes) == 2) + results), "])"]
    module = _MODULE.format(name="class_scores", body=textwrap.indent("\n".join(lines), "    "))
    return module + _CLASS_FUNCTIONS.format(classes=classes)


def _inputs(columns: Columns) -> Iterator[str]:
    """The code for each of `columns.names`."""
    positions = {name: position for position, name in enumerate(columns.inputs)}
    for feature in columns.features:
        cells = f"column(X, {feature.column!r}, {positions[feature.column]})"
        if isinstance(feature, Number):
            yield f"np.nan_to_num({cells}.astype(float), nan={feature.fill!r})"
        else:
            yield from (f"indicator({cells}, {level!r})" for level in feature.levels[feature.paired :])
