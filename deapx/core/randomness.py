"""Where a run's random numbers come from: a generator of its own, or the global ones, with which runs take turns."""

import contextlib
import operator
import random
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value")

GLOBAL: random.Random = random.uniform.__self__  # type: ignore[attr-defined]
GLOBAL_GENERATORS: list[Any] = [GLOBAL, np.random.uniform.__self__]  # type: ignore[attr-defined]
"""A pickle must refer to these: a copy would not follow a run's seed."""

_GENERATOR = ContextVar("generator", default=GLOBAL)
_TURN = ContextVar("turn", default=threading.Lock())  # noqa: B039  (all threads are to share it)

generator = _GENERATOR.get
"""`generator()` is `run.random` during a run, and otherwise the generator behind the global `random`."""


@contextlib.contextmanager
def setting(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def own_generator(seed: int) -> contextlib.AbstractContextManager[None]:
    """For deapx's own parts. They draw the very numbers that they would under `global_generators(seed)`."""
    return setting(_GENERATOR, random.Random(seed))


@contextlib.contextmanager
def global_generators(seed: int | None) -> Iterator[None]:
    """Take a turn with `random` and `numpy.random`. With a seed, seed them and afterwards put their states back.

    Runs that are started inside this one take turns among themselves, under a new lock.
    """
    with _TURN.get(), setting(_TURN, threading.Lock()), setting(_GENERATOR, GLOBAL):
        if seed is None:
            yield
            return
        python, numpy = random.getstate(), np.random.get_state()
        random.seed(seed)
        np.random.seed(random.Random(f"numpy {seed}").getrandbits(32))
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)


class InThisTurn:
    """A function for a pool's threads. A run that it starts does not wait for the run that is waiting for it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.turn = function, _TURN.get()
        self.__name__ = getattr(function, "__name__", "function")

    def __call__(self, *arguments: Any) -> Any:
        with setting(_TURN, self.turn):
            return self.function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, ((self.function,), 0)  # another process gets the bare function
