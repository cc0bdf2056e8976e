"""Which attribute holds the number that tells an individual apart within a run."""

import inspect

from deapx.core.protocols import Individual

UID, SPARE_UID = "uid", "deapx_uid"


def uid_of(individual: Individual) -> int:
    """`individual.uid`, the run's number for it. That is kept elsewhere if the user's individuals have a `uid` too."""
    number: int = getattr(individual, SPARE_UID, None) or individual.uid
    return number


def uid_attribute(example: Individual) -> str:
    """`uid`, unless the user's individuals have one of their own."""
    if inspect.ismemberdescriptor(getattr(type(example), UID, None)) or not hasattr(example, UID):
        return UID
    return UID if is_numbered(example) else SPARE_UID


def is_numbered(individual: Individual) -> bool:
    """Whether its `uid` is from an earlier run, which gives one only with a fitness."""
    own = hasattr(type(individual), UID) or hasattr(individual, SPARE_UID)
    return not own and individual.fitness.valid and type(getattr(individual, UID, None)) is int
