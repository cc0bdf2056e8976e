"""The checkpoint file: when it is written, and which run may resume from it. docs/checkpoints.md has the format."""

import gzip
import hashlib
import json
import os
import time
import zlib
from typing import Any

from deap import base

from deapx.core.errors import StorageError
from deapx.core.hooks import implementers
from deapx.core.messages import plugin_name
from deapx.core.randomness import global_generators
from deapx.fingerprint import describe, differences, digest
from deapx.persistence.files import user_path, write_file
from deapx.runner.breeding import Run
from deapx.runner.snapshot import Snapshot, restore

FORMAT, VERSION = "deapx checkpoint", 1
MAX_BYTES = 2**30
_PERIOD, _SHARE_OF_TIME = 1.0, 0.05


class Checkpoint:
    """Keeps a snapshot of the last whole generation, and writes it out every second or so and at the end."""

    def __init__(
        self, path: str | os.PathLike[str], run: Run, stats: Any, halloffame: Any, settings: dict[str, Any]
    ) -> None:
        self.path, self.run = user_path(path), run
        self.halloffame = halloffame
        self.evaluate: Any = None
        if isinstance(settings["problem"], base.Toolbox):
            tools = {name: tool for name, tool in vars(settings["problem"]).items() if name not in ("map", "evaluate")}
            settings, self.evaluate = settings | {"problem": tools}, describe(run.toolbox.evaluate)
        kept = [plugin for plugin in run.plugins if getattr(plugin, "checkpointed", True)]
        self.owners = {"algorithm": run.algorithm} | ({} if run.controller is None else {"controller": run.controller})
        self.settings = {name: describe(value) for name, value in settings.items()} | {
            **{name: describe(self.owners.get(name), state=False) for name in ("algorithm", "controller")},
            "operators": [list(pair) for pair in run.parents.items()],
            "stats": describe(stats),
            "halloffame": None if halloffame is None else [type(halloffame).__name__, halloffame.maxsize],
        }
        self.plugins: list[str] = []
        for plugin in kept:
            name = f"{plugin_name(plugin)} {digest(describe(plugin, state=False))}"
            self.plugins.append(f"{name} {sum(other.startswith(name) for other in self.plugins)}")
            self.owners[self.plugins[-1]] = plugin
        users_own = (not type(owner).__module__.startswith("deapx_plugins.") for owner in self.owners.values())
        self.may_unpickle = any(users_own) or self.evaluate is not None or stats is not None
        self.stored_plugins = self.plugins
        self.unwritten: Snapshot | None = None
        self.due = 0.0

    def keep(self) -> None:
        """Call after each whole generation."""
        self._check_steering()
        self.unwritten = Snapshot(self.run, self.halloffame, self.owners)
        if time.monotonic() >= self.due:
            self.write()

    def write(self) -> None:
        if self.unwritten is None:
            return
        began = time.monotonic()
        about = {"settings": self.settings, "evaluate": self.evaluate, "plugins": self.plugins}
        body = json.dumps(about | self.unwritten.to_data(), separators=(",", ":")).encode()
        head = json.dumps({"format": FORMAT, "version": VERSION, "sha256": hashlib.sha256(body).hexdigest()}).encode()
        write_file(self.path, gzip.compress(b"%b\n%b" % (head, body), compresslevel=1, mtime=0))
        self.unwritten = None
        self.due = time.monotonic() + max(_PERIOD, (time.monotonic() - began) / _SHARE_OF_TIME)

    def resume(self) -> bool:
        """Restore the run, if the file exists."""
        if not self.path.exists():
            return False
        run, data = self.run, self._read()
        try:
            if changes := differences(data["settings"], json.loads(json.dumps(self.settings))):
                raise self._refusal(f"is from a run with other settings: {'; '.join(changes[:3])}")
            last, spent = run.limits.generations, data["run"]
            if spent["evaluations"] > run.limits.budget or (last is not None and spent["generation"] > last):
                done = f"generation {spent['generation']} and {spent['evaluations']:,} evaluations"
                raise self._refusal(f"has already reached {done}, which is past this run's budget")
            restore(data, run, self.halloffame, self.owners, self.may_unpickle)
            self.stored_plugins, same_evaluate = list(data["plugins"]), data["evaluate"] == self.evaluate
        except StorageError:
            raise
        except Exception as error:
            raise self._refusal(f"cannot be restored ({type(error).__name__}: {error})") from error
        if not set(self.stored_plugins) <= set(self.plugins):
            run.stop_reason = None  # the plugin that asked for the stop may be gone
        self._check_steering()
        if not same_evaluate:
            self._check_fitnesses()
        return True

    def _read(self) -> Any:
        try:
            with gzip.open(self.path) as file:
                head = json.loads(file.readline(1000))
                if head["format"] == FORMAT and head["version"] > VERSION:
                    raise self._refusal(f"has format version {head['version']}, which needs a newer deapx")
                body = file.read(MAX_BYTES)
            if head["format"] != FORMAT or head["sha256"] != hashlib.sha256(body).hexdigest():
                raise ValueError("its checksum is wrong")
            return json.loads(body)
        except StorageError:
            raise
        except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, RecursionError) as error:
            raise self._refusal(f"is damaged, or is no checkpoint ({error})") from None

    def _check_steering(self) -> None:
        """Plugins that only watch may come and go between sittings. Those that set probabilities are settings."""
        run = self.run
        choosers = implementers(run._hooks.deapx_choose_operator)
        steered = (run._probabilities.steered and run.controller is None) or any(
            each is not run.controller for each in choosers
        )
        if steered and self.stored_plugins != self.plugins:
            raise self._refusal("is from a run with other plugins, and they steer the search")

    def _check_fitnesses(self) -> None:
        """`evaluate` has been edited, perhaps to mend a crash. That is fine if it still gives the same values."""
        stored = [self.run.best, *self.run.population]
        with global_generators(seed=0):  # whatever it draws must not count
            again = list(self.run._evaluation.each([self.run.toolbox.clone(individual) for individual in stored]))
        for old, new in zip(stored, again, strict=True):
            if old.fitness.wvalues != new.fitness.wvalues:
                change = f"{old.fitness.values} is now {new.fitness.values}"
                raise self._refusal(f"is from a run with another `evaluate`: a fitness of {change}")

    def _refusal(self, reason: str) -> StorageError:
        return StorageError(
            f"The checkpoint {self.path} {reason}. It is left as it is: delete it or name another file."
        )
