"""A least probability for every operator."""

import deapx


def check_floor(floor: float, run: deapx.Run) -> float:
    if floor * len(run.operators) > 1:
        raise deapx.OptionError(f"floor={floor} is more than each of {len(run.operators)} operators can have.")
    return floor


def with_floor(weights: dict[str, float], floor: float) -> dict[str, float]:
    """Probabilities in which those below the floor are raised to it, and the others scaled down to make room."""
    raised: set[str] = set()
    while True:
        rest = sum(weight for name, weight in weights.items() if name not in raised)
        scale = (1 - floor * len(raised)) / rest if rest else 0.0
        low = {name for name, weight in weights.items() if weight * scale < floor}
        if low <= raised:
            return {name: floor if name in raised else weight * scale for name, weight in weights.items()}
        raised |= low
