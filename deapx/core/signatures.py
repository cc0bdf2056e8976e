"""What a user's function asks for."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Empty if Python cannot tell."""
    if isinstance(function, partial):  # a toolbox copies a decorator's __wrapped__ onto it, which hides what is bound
        function = partial(function.func, *function.args, **function.keywords)
    try:
        return inspect.signature(function).parameters
    except ValueError:
        return {}


def required_arguments(function: Callable[..., Any]) -> list[str]:
    """The names of those that can be given by position and have no default."""
    parameters = parameters_of(function).values()
    return [each.name for each in parameters if each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD]
