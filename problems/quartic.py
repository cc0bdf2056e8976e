"""Koza's quartic polynomial."""

from typing import Any

import numpy as np

import deapx


class Quartic(deapx.Regression):
    """x⁴ + x³ + x² + x at 21 points from −1 to 1, without constants."""

    @deapx.Regression.takes_options
    def __init__(self, **options: Any) -> None:
        x = np.arange(-10, 11) / 10
        kozas: dict[str, Any] = {"primitives": ["add", "sub", "mul", "sin", "cos", "rlog"], "constants": None}
        super().__init__(x, x * (1 + x * (1 + x * (1 + x))), name="quartic", **kozas | options)


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Quartic")
