"""The numbers by which Python and the kernels of permutations name distances and moves."""

from enum import IntEnum, auto


class Metric(IntEnum):
    """TSPLIB's kinds of distance, which are whole numbers, and EXACT, which is Euclid's without rounding."""

    EXPLICIT = auto()
    EXACT = auto()
    EUC = auto()
    CEIL = auto()
    ATT = auto()
    GEO = auto()
    MAN = auto()
    MAX = auto()
    XRAY1 = auto()
    XRAY2 = auto()


class TourMove(IntEnum):
    NEAR_TWO_OPT = auto()
    OR_OPT = auto()
    THREE_OPT = auto()
    LONG_EDGES = auto()
    TWO_OPT = auto()
    SWAP = auto()


class AssignmentMove(IntEnum):
    SWAP = auto()
    SWAP_FACILITIES = auto()
    SWAP_LOCATIONS = auto()
    ROTATE = auto()
