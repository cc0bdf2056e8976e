"""The surface of Pagie and Hogeweg (1997)."""

import numpy as np

import deapx


class Pagie1(deapx.Regression):
    """1 / (1 + x⁻⁴) + 1 / (1 + y⁻⁴) on a coarse grid, tested on a fine one."""

    def __init__(self, *, linear_scaling: bool = True) -> None:
        tenths = np.arange(-50, 51)
        axes = tenths[::4] / 10, tenths[tenths != 0] / 10
        grids = (np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1).reshape(-1, 2) for axis in axes)
        train, test = ((X, (1 / (1 + 1 / np.square(X * X))).sum(axis=1)) for X in grids)
        grammar = deapx.regression_grammar(2)
        super().__init__(*train, test=test, linear_scaling=linear_scaling, grammar=grammar, name="pagie1")


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Pagie1")
