"""The residual-guided search: an individual is a sum of terms, and its operators look at the data."""

from deapx.encodings.terms.encoding import Terms
from deapx.encodings.terms.representation import SumOfTerms

__all__ = ["SumOfTerms", "Terms"]
