"""Koza's quartic polynomial."""

import numpy as np

import deapx


class Quartic(deapx.Regression):
    """x⁴ + x³ + x² + x at 21 points from −1 to 1, without constants."""

    def __init__(self, *, linear_scaling: bool = True) -> None:
        x = np.arange(-10, 11) / 10
        y, primitives = x * (1 + x * (1 + x * (1 + x))), ["add", "sub", "mul", "sin", "cos", "rlog"]
        super().__init__(x, y, primitives=primitives, constants=None, linear_scaling=linear_scaling, name="quartic")


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Quartic")
