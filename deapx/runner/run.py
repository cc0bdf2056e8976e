"""`Run`: the whole of what plugins and algorithms are given."""

from deapx.core.protocols import Individual
from deapx.runner.breeder import Breeder
from deapx.runner.walk import Walk


class Run(Breeder):
    """A search in progress. Plugins read and steer it, and its algorithm also breeds through it."""

    __slots__ = ()

    def walk(self, solution: Individual) -> Walk:
        """A hill climber's block of steps from a solution: it may `accept` each of the `proposals`."""
        return Walk(self, solution)
