"""NIST's nonlinear regressions: each file holds a law, two starts, the certified result and the rows."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

import deapx


class Case(NamedTuple):
    law: str
    X: pd.DataFrame
    y: pd.Series
    starts: list[dict[str, float]]
    certified: dict[str, tuple[float, float]]
    squares: float

    def fit(self, start=None):
        return deapx.SymbolicRegressor(law=self.law, start=start).fit(self.X, self.y)

    def reaches(self, regressor):
        """Whether it has the certified sum of squares, as far as floats can tell."""
        squares = np.square(regressor.predict(self.X) - self.y).sum()
        return bool(squares <= self.squares * (1 + 1e-6) + 1e-28 * np.square(self.y).sum())

    def digits(self, regressor):
        """How many agree with the certified ones, in the worst value and in the worst standard error."""
        found = np.array([regressor.constants_.get(name, (np.inf, np.inf)) for name in self.certified])
        return -np.log10(np.abs(found / np.array([*self.certified.values()]) - 1).max(axis=0) + 1e-16)


def read_case(path):
    text = path.read_text()
    left, right = re.search(r"^ +(y|log\[y\]) += +(.*?)\+ +e\s*$", text, re.MULTILINE | re.DOTALL).groups()
    rows = {name: [*map(float, rest.split())] for name, rest in re.findall(r"^ +(b\d+) *= (.*)$", text, re.MULTILINE)}
    names = re.findall(r"^Data: +(y .*)$", text, re.MULTILINE)[-1].split()
    table = pd.DataFrame(np.loadtxt(path, skiprows=60), columns=names)
    return Case(
        law=" ".join(right.replace("[", "(").replace("]", ")").split()),
        X=table.drop(columns="y"),
        y=table["y"] if left == "y" else np.log(table["y"]),
        starts=[{name: row[which] for name, row in rows.items()} for which in (0, 1)],
        certified={name: tuple(row[2:]) for name, row in rows.items()},
        squares=float(re.search(r"Residual Sum of Squares: +(\S+)", text)[1]),
    )
