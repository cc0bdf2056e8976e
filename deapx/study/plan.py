"""Turns the arguments of `compare` into set-ups: one method on one problem, checked before anything runs."""

import functools
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from deap import base

from deapx.core.errors import OptionError, check_choice, check_count
from deapx.core.hooks import connect
from deapx.core.registry import default_registry
from deapx.core.specs import parse_spec
from deapx.persistence.serialization import pack
from deapx.runner.limits import DEFAULT_EVALUATIONS, Limits
from deapx.runner.operators import operator_names
from deapx.runner.start import plugin_list
from deapx.study.problems import PlannedProblem, planned
from deapx.study.setup import Setup
from deapx.study.sweeps import expand

PARTS = ("algorithm", "encoding", "selection", "controller")
BUDGETS = ("evaluations", "generations", "seconds")
LIMITS = (*BUDGETS, "target")
SETTINGS = (*PARTS, "operators", "plugins", "initial", *LIMITS)


def plan(problems: Any, methods: Any, shared: Mapping[str, Any]) -> list[Setup]:
    """Every method on every problem. A problem's settings outrank the shared ones, and a method's outrank both."""
    setups = []
    methods = _named_methods(methods)
    for label, entry in _named(problems, "problem").items():
        entry = dict(entry) if isinstance(entry, Mapping) else {"problem": entry}
        problem = planned(entry.pop("problem", label), label)
        common = {**_checked(shared, "the study"), **_checked(entry, f"problem {label!r}")}
        merged = {method: {"algorithm": "generational", **common, **own} for method, own in methods.items()}
        budget = {name: common[name] for name in LIMITS if name in common}
        setups += [_setup(label, problem, budget, *method) for method in expand(merged).items()]
    return setups


def check_seeds(seeds: int | Iterable[int]) -> list[int]:
    """A count n stands for the seeds 0 to n − 1."""
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        return list(range(check_count("seeds", seeds, most=1_000_000)))
    chosen = [check_count("Each seed", seed, 0, 2**32 - 1) for seed in seeds]
    if not chosen or len(set(chosen)) < len(chosen):
        raise OptionError(f"seeds must be a count, or a list of different seeds, not {chosen}.")
    return chosen


def combinations(**choices: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A method for each combination of the choices for each part, named by what sets it apart."""
    given = {part: list(dict.fromkeys(specs)) for part, specs in choices.items() if specs}
    last = [part for part in ("encoding", "algorithm", "selection", "controller") if part in given][-1:]
    telling = [part for part in given if len(given[part]) > 1 or part in last]
    methods = (dict(zip(given, specs, strict=True)) for specs in itertools.product(*given.values()))
    return {" ".join(method[part] for part in telling) or "default": method for method in methods}


def _named(items: Any, kind: str) -> dict[str, Any]:
    """Problems or methods by their labels. Those in a list are named as they are shown."""
    if not isinstance(items, Mapping):
        listed = [items] if isinstance(items, str) or not isinstance(items, Iterable) else list(items)
        labels = [_shown(list(item.values()) if isinstance(item, Mapping) else item) or "default" for item in listed]
        if repeated := [label for label in labels if labels.count(label) > 1]:
            raise OptionError(f"Two {kind}s are called {repeated[0]!r}. Name them: {{'first': ..., 'second': ...}}.")
        items = dict(zip(labels, listed, strict=True))
    if not items:
        raise OptionError(f"A study needs at least one {kind}, as in compare(['pagie1'], ['rand', 'pop']).")
    return {str(label).encode(errors="replace").decode(): item for label, item in items.items()}


def _named_methods(methods: Any) -> dict[str, dict[str, Any]]:
    named = _named(methods, "method")
    return {label: _checked(_settings_of(own), f"method {label!r}") for label, own in named.items()}


def _settings_of(method: Any) -> Mapping[str, Any]:
    """A lone controller, algorithm, selection or encoding stands for the method that has it."""
    if isinstance(method, Mapping):
        return method
    registry = default_registry()
    name = parse_spec(method)[0] if isinstance(method, str) else None
    if name is not None and ".py:" not in name:
        parts = {known: part for part in PARTS for known in registry.names(part)}
        return {parts[check_choice("controller, algorithm or encoding", name, parts)]: method}
    made = method if name is None else registry.factory("controller", name)
    if hasattr(made, "start") and hasattr(made, "step"):
        return {"algorithm": method}
    if callable(getattr(made, "parents", None)):
        return {"selection": method}
    return {"encoding" if hasattr(made, "many_outputs") else "controller": method}


def _checked(settings: Mapping[str, Any], owner: str) -> dict[str, Any]:
    given = {check_choice(f"setting of {owner}:", name, SETTINGS): value for name, value in settings.items()}
    given = {name: value for name, value in given.items() if value is not None}
    limits = Limits(**{name: given[name] for name in LIMITS if name in given})
    for name, value in given.items():
        if name in LIMITS:
            given[name] = getattr(limits, name)
        elif name == "operators" and isinstance(value, str):
            given[name] = operator_names(value)
        elif name in ("plugins", "initial", "operators") and not isinstance(value, Mapping):
            given[name] = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return {name: value for name, value in given.items() if not (isinstance(value, list) and not value)}


def _setup(label: str, problem: PlannedProblem, budget: dict[str, Any], method: str, settings: dict[str, Any]) -> Setup:
    if not settings.keys() & set(BUDGETS):
        settings["evaluations"] = DEFAULT_EVALUATIONS
    arguments, description = _resolved(settings, problem.example), problem.description.copy()
    described = {name: description.of(arguments[name]) for name in SETTINGS if name in arguments}
    return Setup(
        problem=label,
        method=method,
        common={"problem": problem.described, **budget},
        settings={"problem": problem.described, **described},
        shown={name: _shown(value) for name, value in settings.items()},
        package=pack((problem.source, arguments), f"Method {method!r} on {label!r}", description.has_generators),
        paired=problem.paired,
    )


def _resolved(settings: dict[str, Any], example: Any) -> dict[str, Any]:
    """The arguments for `deapx.run`.

    Names become objects here, once, so that editing a controller's file does not affect a study that is under way.
    """
    arguments = ({"encoding": example.default_encoding} if hasattr(example, "default_encoding") else {}) | settings
    for part in arguments.keys() & PARTS:
        arguments[part] = default_registry().create(part, arguments[part])
    if "plugins" in settings:
        arguments["plugins"] = plugin_list(settings["plugins"])
    connect([each for each in (arguments.get("controller"), *arguments.get("plugins", ())) if each is not None])
    if getattr(arguments.get("encoding"), "grammar", None) is not None and hasattr(example, "toolbox"):
        example.toolbox(arguments["encoding"])  # a grammar that does not suit it is refused now
    return arguments


def _shown(value: Any) -> str:
    if isinstance(value, str | int | float | os.PathLike):
        return str(value)
    if isinstance(value, list | Mapping):
        return ", ".join(map(_shown, value))
    if isinstance(value, base.Toolbox):
        return "toolbox"
    if hasattr(value, "toolbox") and isinstance(getattr(value, "name", None), str):
        return str(value.name)
    if isinstance(value, functools.partial):
        return _shown(value.func)
    text = getattr(value, "__name__", None) or repr(value)
    return type(value).__name__ if " at 0x" in text or len(text) > 200 else text
