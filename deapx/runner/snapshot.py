"""A run between two generations, as data."""

import copy
import time
from typing import Any

import numpy as np
from deap import tools

from deapx.core.errors import StorageError
from deapx.core.messages import plugin_name
from deapx.core.randomness import GLOBAL
from deapx.runner.breeding import Run
from deapx.runner.codec import Codec, set_state, state_of

_COUNTERS = ("generation", "evaluations")


class Snapshot:
    """Quick to take, since individuals that have a fitness and old rows of the logbook never change.

    `owners` are the algorithm and the plugins, by the names that their states are stored under.
    """

    def __init__(self, run: Run, halloffame: Any, owners: dict[str, object]) -> None:
        self.run, self.rows = run, len(run.logbook)
        self.codec = Codec(_fixtures(run, halloffame, owners), type(run.best))
        self.plain = {name: getattr(run, name) for name in (*_COUNTERS, "stop_reason", "seconds")} | {
            "probabilities": dict(run.probabilities),
            "next_uid": run._next_uid,
            "steered": run._probabilities.steered,
            "random": run.random.getstate(),
            "numpy": np.random.get_state(),
            "population": list(run.population),
            "best": run.best,
            "halloffame": None if halloffame is None else list(halloffame),
        }
        self.frozen = {}
        for name, owner in owners.items():
            try:
                self.frozen[name] = self.codec.freeze(state_of(owner))
            except Exception as error:
                raise StorageError(
                    f"{plugin_name(owner)} cannot be checkpointed: {error}. Give it a __getstate__ that leaves that "
                    "out, or `checkpointed = False` if it only watches."
                ) from error
        self.codec.freeze(self.plain["population"])
        for place, individual in enumerate(self.codec.individuals):
            if getattr(individual, "__dict__", {}).keys() - {"fitness", "uid"}:  # a plugin may yet change those
                self.codec.replace(place, copy.deepcopy(individual))

    def to_data(self) -> dict[str, Any]:
        codec = self.codec
        data = {
            "run": {name: codec.encode(value) for name, value in self.plain.items()},
            "logbook": _logbook_data(codec, self.run.logbook, self.rows),
            "states": {name: codec.encode(codec.thaw(frozen)) for name, frozen in self.frozen.items()},
        }
        toolbox, individuals, plain = self.run.toolbox, codec.individuals, Codec(codec.fixtures[2:])
        ours = hasattr(toolbox, "dump") and all(not vars(individual) for individual in individuals)
        if not ours or type(toolbox.load(toolbox.dump(individuals[0]))) is not codec.kind:
            return data | {"individuals": plain.encode(tuple(individuals))}
        entries = [[toolbox.dump(each), _values(each), getattr(each, "uid", None)] for each in individuals]
        return data | {"programs": plain.encode(entries)}


def restore(data: dict[str, Any], run: Run, halloffame: Any, owners: dict[str, object], may_unpickle: bool) -> None:
    """Put a new run where the stored one was. Owners without a stored state stay as they are."""
    codec = Codec(_fixtures(run, halloffame, owners), may_unpickle=may_unpickle)
    if "programs" in data:
        for genes, values, uid in codec.decode(data["programs"]):
            individual = run.toolbox.load(genes)
            individual.fitness.wvalues, individual.uid = tuple(map(float, values)), uid
            codec.individuals.append(individual)
    else:
        codec.individuals = list(codec.decode(data["individuals"]))
    plain = {name: codec.decode(value) for name, value in data["run"].items()}
    states = {name: codec.decode(data["states"][name]) for name in owners if name in data["states"]}
    _fill_logbook(codec, run.logbook, data["logbook"])
    for name in _COUNTERS:
        setattr(run, name, int(plain[name]))
    run._adapt_to(plain["best"])
    run._next_uid = plain["next_uid"]
    run.population, run.best, run.stop_reason = plain["population"], plain["best"], plain["stop_reason"]
    run.started = time.perf_counter() - plain["seconds"]
    run._probabilities.restore({name: float(plain["probabilities"][name]) for name in run.operators})
    run._probabilities.steered |= plain["steered"]
    if halloffame is not None:
        halloffame.clear()
        for member in reversed(plain["halloffame"]):
            halloffame.insert(member)
    for name, state in states.items():
        set_state(owners[name], state)
    run.random.setstate(plain["random"])
    if run.random is GLOBAL:
        np.random.set_state(plain["numpy"])


def _fixtures(run: Run, halloffame: Any, owners: dict[str, object]) -> list[object]:
    return [run, run.toolbox, run.problem, run.logbook, halloffame, run.controller, owners["algorithm"]]


def _values(individual: Any) -> list[float]:
    return list(map(float, individual.fitness.wvalues))


def _logbook_data(codec: Codec, logbook: Any, rows: int) -> dict[str, Any]:
    chapters = {name: _logbook_data(codec, chapter, rows) for name, chapter in logbook.chapters.items()}
    return {"rows": codec.encode(logbook[:rows]), "chapters": chapters}


def _fill_logbook(codec: Codec, logbook: tools.Logbook, data: dict[str, Any]) -> None:
    logbook.extend(codec.decode(data["rows"]))
    for name, chapter in data["chapters"].items():
        _fill_logbook(codec, logbook.chapters[name], chapter)
