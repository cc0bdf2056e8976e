"""`copy.deepcopy` for DEAP's usual individuals, without a call for each gene."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from deap import base

from deapx.core.protocols import Individual, Toolbox
from deapx.engine.scorer import unwrapped

_IMMUTABLE = {bool, int, float, str, type(None)}
_OWN_COPYING = ("__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__new__", "append")


def cloner(toolbox: Toolbox) -> Callable[[Individual], Individual]:
    """What gives the same as the toolbox's `clone`."""
    clone: Callable[[Individual], Individual] = toolbox.clone
    return _deepcopy if unwrapped(clone) is copy.deepcopy else clone


def _deepcopy(individual: Individual) -> Individual:
    kind: Any = type(individual)
    if not _is_plain_list(kind) or not _IMMUTABLE.issuperset(map(type, individual)):
        return copy.deepcopy(individual)
    duplicate = list.__new__(kind)
    list.extend(duplicate, individual)
    memo = {id(individual): duplicate}
    for name, value in vars(individual).items():
        if name == "fitness" and isinstance(value, base.Fitness):
            value = memo.setdefault(id(value), value.__deepcopy__(memo))
        elif type(value) not in _IMMUTABLE:
            value = copy.deepcopy(value, memo)
        vars(duplicate)[name] = value
    return duplicate


@functools.lru_cache(maxsize=64)
def _is_plain_list(kind: type) -> bool:
    copies_as_a_list = all(getattr(kind, name, None) is getattr(list, name, None) for name in _OWN_COPYING)
    return issubclass(kind, list) and kind is not list and copies_as_a_list and not hasattr(kind, "__slots__")
