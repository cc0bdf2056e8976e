"""Lambdas on their way to a process pool. Pickle knows a function only by its name, and they have none."""

import copyreg
import io
import pickle
import types
import warnings
from multiprocessing.reduction import ForkingPickler
from typing import Any

import cloudpickle
from deap import gp


def allow_in_pools(kind: type) -> None:
    """Let objects of this class go to a pool with lambdas in them, and trees with ephemeral constants of lambdas."""
    ForkingPickler.register(kind, _reduce_object)
    copyreg.pickle(gp.MetaEphemeral, _reduce_ephemeral)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Whatever has a name goes by that name, even from `__main__`. A copy of a class would not be that class."""

    def reducer_override(self, obj: Any) -> Any:
        is_code = isinstance(obj, type | types.FunctionType)
        if is_code and (type(obj) in copyreg.dispatch_table or (obj.__module__ == "__main__" and _has_name(obj))):
            return NotImplemented
        return super().reducer_override(obj)


def _has_name(obj: Any) -> bool:
    return "<" not in getattr(obj, "__qualname__", "")  # as in <lambda> and f.<locals>.g


def _dumps(obj: Any) -> bytes:
    _Pickler(buffer := io.BytesIO()).dump(obj)
    return buffer.getvalue()


def _reduce_object(obj: Any) -> tuple[Any, ...]:
    return pickle.loads, (_dumps(obj),)


def _reduce_ephemeral(ephemeral: Any) -> tuple[Any, ...]:
    if _has_name(ephemeral.func):
        return tuple(gp.MetaEphemeral.__reduce__(ephemeral))
    return _ephemeral, (ephemeral.name, _dumps(ephemeral.func), ephemeral.ret, id(ephemeral))


def _ephemeral(name: str, draw: bytes, kind: type, identity: int) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Ephemeral .* cannot be pickled")
        return gp.MetaEphemeral(name, pickle.loads(draw), kind, identity)
