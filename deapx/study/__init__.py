"""Many runs: execute, store, compare and report them."""

from deapx.study.compare import RunsFailed, compare
from deapx.study.results import Study

__all__ = ["RunsFailed", "Study", "compare"]
