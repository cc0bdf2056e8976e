"""Tours and assignments, with moves that are priced before they are made."""

from deapx.encodings.permutation.encoding import Permutations
from deapx.encodings.permutation.representation import Permutation

__all__ = ["Permutation", "Permutations"]
