from typing import Any, Protocol

Cost = Any
"""What `run.key` gives: lower is better."""


class Acceptance(Protocol):
    """Decides whether a hill climber moves, and remembers what it needs for later steps."""

    bound: Cost
    """No candidate worse than both this and the current solution is accepted, so its evaluation may stop there."""

    def accepts(self, candidate: Cost, current: Cost) -> bool:
        """Called once for each step."""
