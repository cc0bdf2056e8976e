"""The harmonic numbers, from Keijzer (2003)."""

from typing import Any

import numpy as np

import deapx


class Keijzer6(deapx.PresplitRegression):
    """1 + 1/2 + ... + 1/x, learnt up to x = 50 and tested up to 120."""

    def load(self) -> tuple[Any, Any]:
        x = np.arange(1.0, 121.0)
        y = np.cumsum(1 / x)
        return (x[:50], y[:50]), (x, y)


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Keijzer6")
