"""Settings, data and users' code as JSON data, so that stored work is never continued under other settings.

A description is the same in every process. It leaves out what a run changes: generators' states, and the counters,
logs and caches that the described code itself writes to. Code counts by its bytecode, so comments, docstrings and line
numbers do not matter, and Python's minor version does.
"""

from deapx.fingerprint.changes import differences
from deapx.fingerprint.walk import describe, digest

__all__ = ["describe", "differences", "digest"]
