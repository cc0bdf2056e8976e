"""A study's problem, as it is at the start: an object, or what builds one for each seed."""

import contextlib
import copy
import functools
import os
import random
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from deap import base

from deapx.core.errors import DataError, OptionError
from deapx.core.origin import OURS, package_of
from deapx.core.randomness import global_generators
from deapx.core.registry import default_registry
from deapx.core.signatures import parameters_of
from deapx.persistence.files import user_path
from deapx.persistence.identity import Description, describe, digest
from deapx.persistence.serialization import pack, unpacked

_EACH_RUNS = object()
_built_lately: dict[tuple[str, int], Any] = {}  # the methods of one problem and seed follow each other


def before_run(seed: int) -> contextlib.AbstractContextManager[None]:
    """A factory may draw its data at random, and must not draw the numbers that the run then draws again."""
    return global_generators(seed + 2**32)


@dataclass(frozen=True)
class ProblemFactory:
    """`file` is the name and content of the table that it reads. `built` is the digest of what it gave for seed 0."""

    make: Callable[..., Any]
    takes_seed: bool
    file: tuple[str, bytes] | None = None
    built: str | None = None

    @property
    def is_ours(self) -> bool:
        return package_of(getattr(self.make, "func", self.make)) in OURS

    def __call__(self, seed: int) -> Any:
        options = {"seed": seed} if self.takes_seed else {}
        if self.file is None:
            return self.make(**options)
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, self.file[0])).write_bytes(self.file[1])
            return self.make(**options, path=path)


def problem_for(package: bytes, factory: ProblemFactory, seed: int) -> Any:
    """In a worker. A user's code may open any file, so after each build it must still give the same for seed 0."""
    if not (factory.is_ours and factory.built):
        problem = factory(seed)
        _verify(package, factory)
        return problem
    key = digest([factory.built, factory.takes_seed, describe(factory.file)]), seed * factory.takes_seed
    if key not in _built_lately:
        if all(known != key[0] for known, _ in _built_lately):
            _verify(package, factory)
        for old in list(_built_lately)[:-7]:
            del _built_lately[old]
        _built_lately[key] = factory(seed)
        _built_lately[key].baselines()
    return copy.deepcopy(_built_lately[key])


def _verify(package: bytes, factory: ProblemFactory) -> None:
    if factory.built is not None:
        with before_run(0), unpacked(package, 0) as (fresh, _):
            if digest(describe(fresh(0))) != factory.built:
                raise DataError("The problem now has other data or code than when the study began.")


@dataclass(frozen=True)
class PlannedProblem:
    source: Any
    """What a worker gets: a problem, a toolbox or a `ProblemFactory`."""
    described: Any
    description: Description
    """What has been described so far, for the methods to go on from."""
    example: Any = None
    """The problem itself, or that of seed 0, unless only a user's code can make it."""
    paired: bool = False
    """Whether its data depend on the seed."""


def planned(problem: Any, label: str) -> PlannedProblem:
    if isinstance(problem, str | os.PathLike):
        return _named(problem, label)
    if callable(problem):
        return _of_users_factory(ProblemFactory(problem, "seed" in parameters_of(problem)), label)
    if not (isinstance(problem, base.Toolbox) or hasattr(problem, "toolbox")):
        raise OptionError(
            f"A problem is a name, a problem object, a toolbox or a function that builds one, not {problem!r}."
        )
    return PlannedProblem(problem, (description := Description()).of(problem), description, problem)


def _named(spec: str | os.PathLike[str], label: str) -> PlannedProblem:
    bound: Any = default_registry().bind("problem", spec, seed=_EACH_RUNS)
    options = {name: value for name, value in bound.keywords.items() if value is not _EACH_RUNS}
    factory = ProblemFactory(functools.partial(bound.func, **options), len(options) < len(bound.keywords))
    with before_run(0):
        example = factory(0)
    if not factory.is_ours:
        return replace(_of_users_factory(factory, label, part="(factory)"), example=example)
    described = {"at seed 0": describe(example), "(split by seed)": factory.takes_seed}
    if "path" in options:
        path = user_path(options["path"])
        factory = replace(factory, file=(path.name, path.read_bytes()))
        described["(file)"] = describe(factory.file and factory.file[1])
    factory = replace(factory, built=digest(described["at seed 0"]))
    return PlannedProblem(factory, described, Description(), example, factory.takes_seed)


def _of_users_factory(factory: ProblemFactory, label: str, part: str = "factory") -> PlannedProblem:
    """What it builds counts too, since it may read a file. If it raises, its runs will say so."""
    description, builds, draws = Description(), [], False
    described = {part: description.of(factory.make), "(split by seed)": factory.takes_seed}
    package = pack(factory, f"Problem {label!r}", description.has_generators)
    with contextlib.suppress(Exception):
        for _ in range(2):
            with before_run(0), unpacked(package, 0) as fresh:
                before = describe((random.getstate(), np.random.get_state()))
                builds.append(describe(fresh(0)))
                draws = before != describe((random.getstate(), np.random.get_state()))
    if len(builds) == 2 and digest(builds[0]) == digest(builds[1]):  # it may hold the time, or a new folder's name
        described["at seed 0"], factory = builds[0], replace(factory, built=digest(builds[0]))
    return PlannedProblem(factory, described, description, None, factory.takes_seed or draws)
