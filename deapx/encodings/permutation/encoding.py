"""The encoding `permutation`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

from deapx.core.errors import OptionError, check_count
from deapx.core.moves import Move
from deapx.core.protocols import Toolbox
from deapx.encodings.base import Minimised, Operator, new_toolbox
from deapx.encodings.permutation.representation import Orders


@dataclass(kw_only=True)
class Permutations:
    """Tours and assignments. The moves that go by nearness choose among so many `neighbours`."""

    neighbours: int = 8
    many_outputs: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_count("neighbours", self.neighbours, 1, 30)

    def toolbox(self, *_: Any) -> NoReturn:
        raise OptionError("A program is no permutation: that is for tsp and qap. Use the encoding tree or ge.")

    def toolbox_with(self, length: int, moves: Mapping[str, Move], mate: Operator, **traits: Any) -> Toolbox:
        operators: dict[str, Any] = {"mate": mate, **moves}
        return new_toolbox(Orders(length), Minimised, operators, operators, moves, **traits)
