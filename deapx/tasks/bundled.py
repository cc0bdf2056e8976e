"""Base classes for problems on published data, so that a problem's script states only its facts.

A subclass names its files, and its own name in lower case is the problem's.
"""

from typing import Any, ClassVar

from deapx.data.remote import RemoteTable
from deapx.data.splitting import split
from deapx.tasks.classification import Classification
from deapx.tasks.regression import Regression


class RemoteRegression(Regression):
    """Regression on the table `data`, of which `seed` draws 30% as test rows."""

    data: ClassVar[RemoteTable]

    @Regression.takes_options
    def __init__(self, *, seed: int = 0, **options: Any) -> None:
        X, y, names = self.data.load()
        train, test = split(X, y, seed)
        super().__init__(*train, test=test, names=names, name=type(self).__name__.lower(), **options)


class PresplitRegression(Regression):
    """Regression on published `train_data` and `test_data`, as in the LAHC experiments."""

    train_data: ClassVar[RemoteTable]
    test_data: ClassVar[RemoteTable]
    was_published_with_grammar = True

    @Regression.takes_options
    def __init__(self, **options: Any) -> None:
        (X, y, *names), test = self.load()
        super().__init__(
            X, y, test=test[:2], names=next(iter(names), None), name=type(self).__name__.lower(), **options
        )

    def load(self) -> tuple[Any, Any]:
        """The training and the test rows, each as X, y and perhaps the columns' names. Override it to generate them."""
        return self.train_data.load(), self.test_data.load()


class RemoteClassification(Classification):
    """Classification on the table `data`, whose labels are whole numbers. `seed` draws 30% of each class to test on."""

    data: ClassVar[RemoteTable]

    @Classification.takes_options
    def __init__(self, *, seed: int = 0, **options: Any) -> None:
        X, y, names = self.data.load()
        labels = y.astype(int) if (y % 1 == 0).all() else y
        train, test = split(X, labels, seed, stratify=True)
        super().__init__(*train, test=test, names=names, name=type(self).__name__.lower(), **options)
