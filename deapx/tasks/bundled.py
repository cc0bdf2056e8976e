"""Base classes for problems on published data, so that a problem's script states only its facts.

A subclass names its files, and its own name in lower case is the problem's.
"""

from typing import ClassVar

from deapx.data.remote import RemoteTable
from deapx.data.splitting import split
from deapx.tasks.classification import Classification
from deapx.tasks.regression import Regression, regression_grammar


class RemoteRegression(Regression):
    """Regression on the table `data`, of which `seed` draws 30% as test rows."""

    data: ClassVar[RemoteTable]

    def __init__(self, *, seed: int = 0, linear_scaling: bool = True) -> None:
        X, y, names = self.data.load()
        train, test = split(X, y, seed)
        name = type(self).__name__.lower()
        super().__init__(*train, test=test, names=names, linear_scaling=linear_scaling, name=name)


class PresplitRegression(Regression):
    """Regression on published `train_data` and `test_data`, with the grammar of the LAHC experiments."""

    train_data: ClassVar[RemoteTable]
    test_data: ClassVar[RemoteTable]

    def __init__(self, *, linear_scaling: bool = True) -> None:
        X, y, names = self.train_data.load()
        super().__init__(
            X,
            y,
            test=self.test_data.load()[:2],
            names=names,
            linear_scaling=linear_scaling,
            grammar=regression_grammar(X.shape[1]),
            name=type(self).__name__.lower(),
        )


class RemoteClassification(Classification):
    """Classification on the table `data`, whose labels are whole numbers. `seed` draws 30% of each class to test on."""

    data: ClassVar[RemoteTable]

    def __init__(self, *, seed: int = 0, linear_scaling: bool = True) -> None:
        X, y, names = self.data.load()
        labels = y.astype(int) if (y % 1 == 0).all() else y
        train, test = split(X, labels, seed, stratify=True)
        name = type(self).__name__.lower()
        super().__init__(*train, test=test, names=names, linear_scaling=linear_scaling, name=name)
