"""The study folder: `study.json` names the set-ups, and `runs/KEY/SEED.json` holds each run.

Runs from different settings never share a KEY. Files appear whole or not at all, and commands may write at once.
"""

import contextlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from deapx.core.errors import StorageError
from deapx.persistence.changes import FORMAT_1, changes, this_release
from deapx.persistence.files import locked, sweep, user_path, write_file
from deapx.study.schema import Entry, checked_entries, checked_record
from deapx.study.setup import Setup

FORMAT = 2
MANIFEST = "study.json"


class Store:
    """The runs of one study. Without a folder they are kept in memory alone."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.folder = None if folder is None else user_path(folder)
        self.entries: list[Entry] = []
        self._records: dict[tuple[str, int], dict[str, Any]] = {}
        self._read_manifest()

    def record(self, key: str, seed: int) -> dict[str, Any] | None:
        """A stored run. A damaged file counts as missing, so that run is done again."""
        if self.folder and (key, seed) not in self._records:
            with contextlib.suppress(ValueError):
                record = checked_record(read_versioned(self.folder / "runs" / key / f"{seed}.json"))
                if record.get("key") == key and type(record.get("seed")) is int and record["seed"] == seed:
                    self._records[key, seed] = record
        return self._records.get((key, seed))

    def finished(self, key: str, seed: int) -> bool:
        return "train" in (self.record(key, seed) or ())

    def example(self, key: str) -> dict[str, Any] | None:
        """The finished run with the lowest seed, if there is any."""
        paths = self.folder.glob(f"runs/{key}/*.json") if self.folder else ()
        seeds = sorted(int(path.stem) for path in paths if path.stem.isdecimal())
        return next((self.record(key, seed) for seed in seeds if self.finished(key, seed)), None)

    def save(self, setup: Setup, record: dict[str, Any]) -> None:
        record = record | {"format": FORMAT, "key": setup.key, "settings": setup.settings}
        if self.folder:
            path = self.folder / "runs" / setup.key / f"{record['seed']}.json"
            write_file(path, json.dumps(record, allow_nan=False), inside=self.folder)
        self._records[setup.key, record["seed"]] = record

    def key_of(self, setup: Setup) -> str:
        """Where its runs lie. After an upgrade only options can be compared, so the names must agree too."""
        for entry in self.entries:
            named = (entry["problem"], entry["method"]) == (setup.problem, setup.method)
            if (named or _described_by(entry) == this_release()) and not _changes(entry, "settings", setup):
                return entry["key"]
        return setup.key

    def check(self, setups: Sequence[Setup], replace: bool) -> dict[tuple[str, str], Entry]:
        """The entries that stay beside these set-ups. Refuses any set-up that contradicts finished runs."""
        wanted = {(setup.problem, setup.method): setup for setup in setups}
        on_problem = {setup.problem: setup for setup in setups}
        keys = {(setup.problem, setup.key) for setup in setups}
        kept, conflicts = {}, []
        for entry in self.entries:
            names = problem, method = entry["problem"], entry["method"]
            found = []
            if problem in on_problem:
                found = [f"{problem}: {change}" for change in _changes(entry, "common", on_problem[problem])]
            if not found and names in wanted:
                found = [f"{method}: {change}" for change in _changes(entry, "settings", wanted[names])]
            elif not found and ((problem, entry["key"]) in keys or self._never_worked(entry)):
                continue  # it has been renamed, or given up
            if not found:
                kept[names] = entry
            elif self.example(entry["key"]):
                conflicts += found
        if conflicts and not replace:
            raise self.refusal("other settings", conflicts)
        return kept

    def refusal(self, source: str, reasons: Sequence[str], advice: str = "") -> StorageError:
        return StorageError(
            f"{self.folder} holds results from {source}:\n"
            + "".join(f"  {reason}\n" for reason in list(dict.fromkeys(reasons))[:8])
            + "Choose another folder or another name for the method. Or add --replace (replace=True) to run "
            f"the changed set-ups anew and leave their old results out of the study.{advice}"
        )

    def register(self, setups: Sequence[Setup], seeds: Sequence[int], replace: bool) -> None:
        """Add set-ups to the study, as other commands have left it by now."""
        with locked(self.folder) if self.folder else contextlib.nullcontext():
            self._read_manifest()
            kept = self.check(setups, replace)
            for setup in setups:
                earlier = kept.get(names := (setup.problem, setup.method))
                kept[names] = setup.entry(sorted({*seeds, *(earlier["seeds"] if earlier else ())}))
            if self.folder and list(kept.values()) != self.entries:
                manifest = json.dumps({"format": FORMAT, "setups": list(kept.values())}, indent=1)
                write_file(self.folder / MANIFEST, manifest, inside=self.folder)
            self.entries = list(kept.values())
        if self.folder:
            sweep(self.folder)

    def _never_worked(self, entry: Entry) -> bool:
        return all(self.record(entry["key"], seed) for seed in entry["seeds"]) and not self.example(entry["key"])

    def _read_manifest(self) -> None:
        if self.folder and os.path.exists(path := self.folder / MANIFEST):
            setups = read_versioned(path).get("setups")
            try:
                self.entries = checked_entries(setups)
            except ValueError as error:
                raise _damaged(path) from error


def _described_by(entry: Entry) -> str:
    return entry.get("described_by", FORMAT_1)


def _changes(entry: Any, part: str, setup: Setup) -> list[str]:
    now = getattr(setup, part)
    if _described_by(entry) == FORMAT_1 and "encoding" not in setup.shown:  # it did not list the default one
        now = {name: value for name, value in now.items() if name != "encoding" or name in entry[part]}
    return changes(entry[part], _described_by(entry), now)


def read_versioned(path: Path) -> dict[str, Any]:
    """A JSON file that says which version of the format it has. Version 2 only adds to version 1."""
    try:
        if not path.is_file():  # reading a pipe would never end
            raise OSError
        content: dict[str, Any] = msgspec.json.decode(path.read_bytes())
        version = content["format"]
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise _damaged(path) from error
    if version not in (1, FORMAT):
        raise StorageError(f"{path} has format {version!r}, and this deapx reads up to {FORMAT}. Upgrade deapx.")
    return content


def _damaged(path: Path) -> StorageError:
    return StorageError(
        f"{path} is damaged or is not deapx's. Move it away and give the study's command again: stored runs are reused."
    )
