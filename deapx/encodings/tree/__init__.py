"""Tree GP on DEAP's primitive sets."""

from deapx.encodings.tree.branches import vary_branches
from deapx.encodings.tree.encoding import TreeGP, tree_toolbox
from deapx.encodings.tree.individual import Tree

__all__ = ["Tree", "TreeGP", "tree_toolbox", "vary_branches"]
