"""When a checkpoint is written, and which run may resume from it."""

import os
import time
from typing import Any

import numpy as np
from deap import base

from deapx.core.errors import StorageError
from deapx.core.hooks import implementers
from deapx.core.messages import plugin_name
from deapx.core.origin import OURS, package_of, seeded
from deapx.core.protocols import Individual, PluginTraits, traits_of
from deapx.core.randomness import GLOBAL
from deapx.persistence.changes import changes, this_release
from deapx.persistence.checkpoint_file import read_checkpoint, refusal, write_checkpoint
from deapx.persistence.files import user_path
from deapx.persistence.identity import Description, describe, digest
from deapx.runner.run import Run
from deapx.runner.snapshot import Snapshots

_PERIOD = 1.0
_SHARE_OF_TIME = 0.015  # for snapshots, and as much again for writing them
_FREE_SECONDS = 0.004  # of snapshots, so that even the shortest run has a few

_LEFT_BY_A_RUN: set[tuple[str, str]] = set()
"""The digests of a part before and after a run of this process. The same call again brings the part as it was left."""


def has_former_defaults(path: str | os.PathLike[str]) -> bool:
    """Whether there is a checkpoint of a run that began in version 1."""
    return user_path(path).exists() and bool(read_checkpoint(user_path(path)).get("former_defaults"))


class Checkpoint:
    """Takes a snapshot after as many generations as it can afford, and writes one every second or so and at the end."""

    def __init__(
        self, path: str | os.PathLike[str], run: Run, stats: Any, halloffame: Any, settings: dict[str, Any]
    ) -> None:
        self.path, self.run = user_path(path), run
        self.parts = settings | {
            "algorithm": run.algorithm,
            "controller": run.controller,
            "selection": run.selector,
            "operators": [list(pair) for pair in run.parents.items()],
            "stats": stats,
            "halloffame": None if halloffame is None else [type(halloffame).__name__, halloffame.maxsize],
        }
        self.plugins = [plugin for plugin in run.plugins if PluginTraits.of(plugin).checkpointed]
        self.ignored = [run.toolbox.map, run.toolbox.evaluate, *([] if halloffame is None else [halloffame])]
        self.settings, self.plugin_names = self._described()
        self.stored_plugins = self.plugin_names
        is_toolbox = isinstance(settings["problem"], base.Toolbox)
        self.evaluate = digest(describe(run.toolbox.evaluate)) if is_toolbox else None
        owners = {name: self.parts[name] for name in ("algorithm", "controller", "selection")}
        owners = {name: owner for name, owner in owners.items() if owner is not None}
        self.snapshots = Snapshots(run, halloffame, owners | dict(zip(self.plugin_names, self.plugins, strict=True)))
        makers = [*self.snapshots.owners.values(), traits_of(run.toolbox).representation]
        users_own = any(package_of(type(maker)) not in OURS for maker in makers)
        self.may_unpickle = users_own or is_toolbox or stats is not None
        self.taken = self.written = -1  # generations
        self.far_from_budget, self.former_defaults = 0.0, False
        self.snapshot_due, self.write_due = time.monotonic() - _FREE_SECONDS / _SHARE_OF_TIME, 0.0

    def _described(self) -> tuple[dict[str, Any], list[str]]:
        settings = {name: Description(self.ignored).of(part) for name, part in self.parts.items()}
        names = [f"{plugin_name(each)} {digest(Description(self.ignored).of(each))}" for each in self.plugins]
        return settings, [f"{name} {names[:place].count(name)}" for place, name in enumerate(names)]

    def keep(self, last: bool = False) -> None:
        """Call after each whole generation, and again after the `last`."""
        run, now = self.run, time.monotonic()
        can_wait = now < self.snapshot_due and run.evaluations <= self.far_from_budget and not last
        if can_wait or self.taken == run.generation or self._cut_short():
            return
        # The generation that the budget cuts short is not stored, so the one before it must be.
        self.far_from_budget = run.limits.budget - 2 * max(run.logbook[-1]["nevals"], run.generation_size)
        self._check_steering()
        began = time.thread_time()
        self.snapshots.take()
        self.taken, cost = run.generation, time.thread_time() - began
        self.snapshot_due = max(self.snapshot_due, now - _FREE_SECONDS / _SHARE_OF_TIME) + cost / _SHARE_OF_TIME
        if now >= self.write_due:
            self.write()

    def _cut_short(self) -> bool:
        """Whether the last child's operator may have done less than a greater budget would have let it."""
        run = self.run
        spent = run.evaluations >= run.limits.budget and run.births
        return bool(spent and (run.births[-1].spent > 1 or run.births[-1].fallback))

    def write(self) -> None:
        if self.written == self.taken:
            return
        began = time.monotonic()
        about = {"described_by": this_release(), "settings": self.settings, "evaluate": self.evaluate}
        more = {"plugins": self.plugin_names, "former_defaults": self.former_defaults}
        write_checkpoint(self.path, about | more | self.snapshots.latest())
        self.written = self.taken
        self.write_due = time.monotonic() + max(_PERIOD, (time.monotonic() - began) / _SHARE_OF_TIME)

    def close(self) -> None:
        """Call when the plugins have done with the run."""
        if self.run.random is GLOBAL:  # our own parts are described by their options alone
            settings, names = self._described()
            _LEFT_BY_A_RUN.update((digest(self.settings[name]), digest(settings[name])) for name in settings)
            _LEFT_BY_A_RUN.update(zip(self.plugin_names, names, strict=True))

    def resume(self) -> bool:
        """Restore the run, if the file exists."""
        if not self.path.exists():
            return False
        run, data = self.run, read_checkpoint(self.path)
        self.former_defaults = bool(data.get("former_defaults"))
        try:
            self._check_settings(data["settings"], data["described_by"])
            last, spent = run.limits.generations, data["run"]
            if spent["evaluations"] > run.limits.budget or (last is not None and spent["generation"] > last):
                done = f"generation {spent['generation']} and {spent['evaluations']:,} evaluations"
                raise refusal(self.path, f"has already reached {done}, which is past this run's budget")
            self._find_plugins(data)
            self.snapshots.restore(data, self.may_unpickle)
            same_evaluate = data["evaluate"] == self.evaluate
            may_be_noisy = same_evaluate or data["described_by"] != this_release()
        except StorageError:
            raise
        except Exception as error:
            raise refusal(self.path, f"cannot be restored ({type(error).__name__}: {error})") from error
        if not set(self.stored_plugins) <= set(self.plugin_names):
            run.stop_reason = None  # the plugin that asked for the stop may be gone
        self._check_steering()
        whole = run.population if run.sample is None else []
        self._check_fitnesses([run.best, *whole[: 2 if same_evaluate else None]], may_be_noisy)
        self.taken = self.written = run.generation
        return True

    def _check_settings(self, stored: dict[str, Any], described_by: str) -> None:
        for name, now in self.settings.items():
            if (digest(stored.get(name)), digest(now)) in _LEFT_BY_A_RUN:
                self.settings[name] = stored.get(name)
        if found := changes(stored, described_by, self.settings):
            raise refusal(self.path, f"is from a run with other settings: {'; '.join(found[:3])}")

    def _find_plugins(self, data: dict[str, Any]) -> None:
        """Bring a plugin's stored name and its name in this run into line. Another release has other digests."""
        self.stored_plugins, upgraded = list(data["plugins"]), data["described_by"] != this_release()
        for place, new in enumerate(self.plugin_names):
            for at, old in enumerate(self.stored_plugins):
                if old in self.plugin_names or new in self.stored_plugins:
                    continue
                if (old, new) in _LEFT_BY_A_RUN:
                    self.plugin_names[place], self.snapshots.owners[old] = old, self.snapshots.owners.pop(new)
                    break
                if upgraded and old.rsplit(" ", 2)[0] == new.rsplit(" ", 2)[0]:
                    self.stored_plugins[at], data["states"][new] = new, data["states"][old]

    def _check_steering(self) -> None:
        """Plugins that only watch may come and go between sittings. Those that set probabilities are settings."""
        run = self.run
        chooses = any(each is not run.controller for each in implementers(run._hooks.deapx_choose_operator))
        sets_probabilities = run.is_steered and run.controller is None
        if (chooses or sets_probabilities) and self.stored_plugins != self.plugin_names:
            raise refusal(self.path, "is from a run with other plugins, and they steer the search")

    def _check_fitnesses(self, stored: list[Individual], may_be_noisy: bool) -> None:
        """No hash sees an upgrade or a file that `evaluate` reads. And it may be edited to mend a crash."""
        again = self._fitnesses(stored, seed=0)
        for individual, values in zip(stored, again, strict=True):
            if not np.allclose(individual.fitness.values, values, rtol=1e-9, atol=0):
                if may_be_noisy and again != self._fitnesses(stored, seed=1):
                    return
                change = f"{individual.fitness.values} is now {values}"
                raise refusal(self.path, f"is from a run with another `evaluate`: a fitness of {change}")

    def _fitnesses(self, individuals: list[Individual], seed: int) -> list[tuple[float, ...]]:
        with seeded(seed, self.run.random):  # whatever it draws must not count
            clones = list(map(self.run.toolbox.clone, individuals))
            return [clone.fitness.values for clone in self.run._whole.each(clones)]
