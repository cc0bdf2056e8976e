from dataclasses import dataclass

from .credit import Credit
from .matching import Matching


@dataclass(kw_only=True)
class Adaptive(Matching):
    """The one to try first: probability matching on the cost gained per evaluation, above a low floor.

    With K operators, `floor` is 1 / 10K unless given.
    """

    alpha: float = 0.5
    credit: str | Credit = "gain"
    share_of_floors = 0.1
