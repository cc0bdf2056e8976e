"""A run between two generations, as data."""

import copy
import time
from typing import Any

import numpy as np
from deap import tools

from deapx.core.errors import StorageError
from deapx.core.messages import plugin_name
from deapx.core.protocols import traits_of
from deapx.core.randomness import GLOBAL
from deapx.persistence.codec import Codec, set_state, state_of
from deapx.runner.front import undominated
from deapx.runner.numbering import SPARE_UID, UID
from deapx.runner.run import Run


class Snapshots:
    """Takes snapshots of one run, and puts a new run where a stored one was.

    Individuals that have a fitness and old rows of the logbook never change, so they wait until the data is asked for.
    `owners` are the algorithm and the plugins, by the names that their states are stored under.
    """

    def __init__(self, run: Run, halloffame: Any, owners: dict[str, object]) -> None:
        self.run, self.halloffame, self.owners = run, halloffame, owners
        self.fixtures = [run, run.toolbox, run.problem, run.logbook, halloffame, run.controller, run.algorithm]
        self._logbook: dict[str, Any] = {"rows": [], "chapters": {}}
        self._rows_encoded = 0

    def take(self) -> None:
        run, codec = self.run, Codec(self.fixtures, type(self.run.best))
        plain = {name: getattr(run, name) for name in ("generation", "evaluations", "stop_reason", "seconds")} | {
            "next_uid": run._next_uid,
            "probabilities": run.probabilities,
            "steered": run.is_steered,
            "random": run.random.getstate(),
            "numpy": np.random.get_state() if run.random is GLOBAL else None,
            "population": list(run.population),
            "best": run.best,
            "archive": run.archive,
            "front": run._front and undominated(run._front, run.objectives),
            "sample": run.sample,
            "halloffame": None if self.halloffame is None else list(self.halloffame),
        }
        data = {"run": {name: codec.encode(value) for name, value in plain.items()}, "states": {}}
        for name, owner in self.owners.items():
            try:
                data["states"][name] = codec.encode(state_of(owner))
            except Exception as error:
                raise StorageError(
                    f"{plugin_name(owner)} cannot be checkpointed: {error}. Give it a __getstate__ that leaves that "
                    "out, or `checkpointed = False` if it only watches."
                ) from error
        individuals = [copy.deepcopy(each) if _may_yet_change(each) else each for each in codec.individuals]
        self._latest = data, individuals, len(run.logbook)

    def latest(self) -> dict[str, Any]:
        """The last snapshot as JSON data."""
        (data, individuals, rows), traits = self._latest, traits_of(self.run.toolbox)
        _add_rows(Codec(self.fixtures), self._logbook, self.run.logbook, self._rows_encoded, rows)
        self._rows_encoded, data, codec = rows, data | {"logbook": self._logbook}, Codec(self.fixtures[2:])
        genes, bare = traits.representation, not any(map(_may_yet_change, individuals))
        if (
            genes is None
            or not bare
            or self.run._uid != UID
            or type(genes.load(genes.dump(individuals[0]))) is not type(individuals[0])
        ):
            return data | {"individuals": codec.encode(tuple(individuals))}
        entries = [
            [genes.dump(each), list(map(float, each.fitness.wvalues)), getattr(each, UID, None)] for each in individuals
        ]
        return data | {"programs": entries}

    def restore(self, data: dict[str, Any], may_unpickle: bool) -> None:
        """Owners without a stored state stay as they are."""
        run, codec = self.run, Codec(self.fixtures, may_unpickle=may_unpickle)
        if "programs" in data:
            traits: Any = traits_of(run.toolbox)
            for genes, values, uid in data["programs"]:
                codec.individuals.append(individual := traits.representation.load(genes))
                individual.fitness, individual.uid = traits.fitness(), uid
                individual.fitness.wvalues = tuple(map(float, values))
        else:
            codec.individuals = list(Codec(self.fixtures[2:], may_unpickle=may_unpickle).decode(data["individuals"]))
        plain = {name: codec.decode(value) for name, value in data["run"].items()}
        states = {name: codec.decode(data["states"][name]) for name in self.owners if name in data["states"]}
        _fill_logbook(codec, run.logbook, data["logbook"])
        run.generation, run.evaluations = int(plain["generation"]), int(plain["evaluations"])
        run._next_uid = int(plain["next_uid"])
        run._adapt_to(plain["best"])
        run.population, run.best, run.archive = plain["population"], plain["best"], plain["archive"]
        run.sample = plain["sample"]
        run._front = None if run._front is None else plain["front"] or [run.best, *run.population]
        run.stop_reason, run.started = plain["stop_reason"], time.perf_counter() - plain["seconds"]
        run._probabilities.restore({name: float(plain["probabilities"][name]) for name in run.operators})
        run._probabilities.steered |= plain["steered"]
        if self.halloffame is not None:
            self.halloffame.clear()
            for member in reversed(plain["halloffame"]):
                self.halloffame.insert(member)
        for name, state in states.items():
            set_state(self.owners[name], state)
        run.random.setstate(plain["random"])
        if run.random is GLOBAL and plain["numpy"] is not None:
            np.random.set_state(plain["numpy"])


def _may_yet_change(individual: Any) -> bool:
    """Whether a plugin keeps something on it."""
    return bool(getattr(individual, "__dict__", {}).keys() - {"fitness", UID, SPARE_UID})


def _add_rows(codec: Codec, data: dict[str, Any], logbook: Any, start: int, end: int) -> None:
    data["rows"] += codec.encode_rows(logbook[start:end])
    for name, chapter in logbook.chapters.items():
        _add_rows(codec, data["chapters"].setdefault(name, {"rows": [], "chapters": {}}), chapter, start, end)


def _fill_logbook(codec: Codec, logbook: tools.Logbook, data: dict[str, Any]) -> None:
    for rows in data["rows"]:
        logbook.extend(codec.decode(rows))
    for name, chapter in data["chapters"].items():
        _fill_logbook(codec, logbook.chapters[name], chapter)
