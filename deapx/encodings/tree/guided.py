"""An insertion whose weight is worked out, where `insert` leaves everything to chance."""

import math
from typing import Any, NamedTuple

import numpy as np

from deapx.core.randomness import generator
from deapx.encodings.tree.fitted import FittedOperator
from deapx.encodings.tree.individual import Tree
from deapx.encodings.tree.operators import grown, pick, reused
from deapx.engine.code import WORD, Op, constant, symbol
from deapx.engine.language import Language, ephemeral_with
from deapx.engine.table import Floats
from deapx.symbolic.constants import ConstantFitter

CANDIDATES = 5
REUSED = 0.3  # the share of candidates that are subtrees of the parent
_STRETCH = 1e-6
_ADD, _MUL = symbol(Op.ADD, 2), symbol(Op.MUL, 2)
_MOST_ADDED = 5  # nodes besides the candidate's


class Arithmetic(NamedTuple):
    """A primitive set's nodes for one type."""

    add: Any
    mul: Any
    ephemeral: type


def arithmetic_of(language: Language, kind: type) -> Arithmetic | None:
    """None if the type lacks +, × or random constants."""
    functions = {language.word(node): node for node in language.functions(kind) if set(node.args) == {kind}}
    ephemerals = [leaf for leaf in language.leaves(kind) if isinstance(leaf, type)]
    if issubclass(float, kind) and ephemerals and {_ADD, _MUL} <= functions.keys():
        return Arithmetic(functions[_ADD], functions[_MUL], ephemerals[0])
    return None


class GuidedInsert(FittedOperator):
    """Turns an evenly chosen subtree s into s + c g or s (1 + c g), for the best of a few random trees g.

    For a small c, the output changes by c g times its derivative with respect to s. So least squares gives c, and the
    error to be expected, for both forms of every g at once.
    """

    def child(self, tree: Any) -> Tree | None:
        trees, fitter = self.trees, self.fitter()
        at = pick(range(len(tree)))
        kind, code = trees.place_type(tree, at), trees.program(tree)
        if (symbols := trees.remembered(arithmetic_of, kind)) is None:
            return self.copy(tree)
        room = trees.max_size - len(tree) - _MOST_ADDED
        drawn = (
            reused(trees, tree, kind) if generator().random() < REUSED else grown(trees, kind)
            for _ in range(CANDIDATES if room > 0 else 0)
        )
        candidates = [candidate for candidate in drawn if len(candidate[0]) <= room]
        if not candidates:
            return None
        if self.spare_evaluations() < 3 + len(candidates):
            self.give_up()
            return None
        kept, subtree = trees.subtree(tree, at)
        stretched = code[: at * WORD] + _MUL + subtree + constant(1 + _STRETCH) + code[at * WORD + len(subtree) :]
        outputs = fitter.table.outputs([code, stretched, subtree, *(program for _, program in candidates)])
        self.charge(len(outputs))
        best, weight = _best_change(fitter, outputs)
        if not (weight and math.isfinite(weight)):
            return self.copy(tree)
        is_factor, number = divmod(best, len(candidates))
        add, mul, ephemeral = symbols
        term = [mul, ephemeral_with(ephemeral, weight), *candidates[number][0]]
        term_code = _MUL + constant(weight) + candidates[number][1]
        if is_factor:
            nodes = [mul, *kept, add, ephemeral_with(ephemeral, 1.0), *term]
            return trees.graft(tree, at, nodes, _MUL + subtree + _ADD + constant(1.0) + term_code, 0)
        return trees.graft(tree, at, [add, *kept, *term], _ADD + subtree + term_code, 0)


def _best_change(fitter: ConstantFitter, outputs: Floats) -> tuple[int, float]:
    """Which of the sums and then the products gains most, and its c. The rows are as `GuidedInsert` lists them.

    Sums are left to `einsum`, since those of BLAS differ with the number of threads.
    """
    count, [target], basis = len(outputs) - 3, fitter.offset.residuals, fitter.offset.basis
    with np.errstate(all="ignore"):
        output = outputs[0] * fitter.root_weights
        by_factor = (outputs[1] - outputs[0]) * fitter.root_weights / _STRETCH
        changes = np.empty((2 * count, len(output)))
        np.multiply(outputs[3:], by_factor / np.where(outputs[2], outputs[2], 1.0), out=changes[:count])
        np.multiply(outputs[3:], by_factor, out=changes[count:])
        lengths, slope = np.einsum("ij,ij->i", changes, changes), 1.0
        if len(basis):  # with linear scaling, only what neither the offset nor the output can do counts
            output -= np.einsum("i,i", output, basis[0]) * basis[0]
            spread = np.einsum("i,i", output, output)
            slope = np.einsum("i,i", output, target) / spread
            lengths *= 1 + 1e-9
            lengths -= (
                np.einsum("ij,j->i", changes, basis[0]) ** 2 + np.einsum("ij,j->i", changes, output) ** 2 / spread
            )
        overlaps = np.einsum("ij,j->i", changes, target - slope * output)
        best = int(np.fmax(overlaps * overlaps / lengths, 0.0).argmax())
        return best, float(overlaps[best] / lengths[best] / slope)
