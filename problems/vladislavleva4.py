"""The unwrapped ball of Vladislavleva, Smits and den Hertog (2009). Its rows are the same for every run."""

from typing import Any

import numpy as np

import deapx


class Vladislavleva4(deapx.PresplitRegression):
    """10 / (5 + Σ (x − 3)²) of five inputs, tested a little outside the training range."""

    def load(self) -> tuple[Any, Any]:
        generator = np.random.default_rng(4)
        inputs = generator.uniform(0.05, 6.05, (1024, 5)), generator.uniform(-0.25, 6.35, (5000, 5))
        train, test = ((X, 10 / (5 + np.square(X - 3).sum(axis=1))) for X in inputs)
        return train, test


if __name__ == "__main__":
    deapx.main("run", f"{__file__}:Vladislavleva4")
