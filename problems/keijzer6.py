"""The harmonic numbers, from Keijzer (2003)."""

import numpy as np

import deapx


class Keijzer6(deapx.Regression):
    """1 + 1/2 + ... + 1/x, learnt up to x = 50 and tested up to 120."""

    def __init__(self, *, linear_scaling: bool = True) -> None:
        x = np.arange(1.0, 121.0)
        y, grammar = np.cumsum(1 / x), deapx.regression_grammar(1)
        super().__init__(x[:50], y[:50], test=(x, y), linear_scaling=linear_scaling, grammar=grammar, name="keijzer6")


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Keijzer6")
