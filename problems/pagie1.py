"""The surface of Pagie and Hogeweg (1997)."""

from typing import Any

import numpy as np

import deapx


class Pagie1(deapx.PresplitRegression):
    """1 / (1 + x⁻⁴) + 1 / (1 + y⁻⁴) on a coarse grid, tested on a fine one."""

    def load(self) -> tuple[Any, Any]:
        tenths = np.arange(-50, 51)
        axes = tenths[::4] / 10, tenths[tenths != 0] / 10
        grids = (np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1).reshape(-1, 2) for axis in axes)
        train, test = ((X, (1 / (1 + 1 / np.square(X * X))).sum(axis=1)) for X in grids)
        return train, test


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Pagie1")
