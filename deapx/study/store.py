"""The study folder: `study.json` names the set-ups, and `runs/KEY/SEED.json` holds each run.

KEY is the digest of a set-up's settings, so runs from different settings never share a folder. Files appear whole or
not at all.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from msgspec import Meta, ValidationError, convert

from deapx.core.errors import StorageError
from deapx.fingerprint import differences
from deapx.persistence.files import user_path, write_file

if TYPE_CHECKING:
    from deapx.study.plan import Setup

FORMAT = 1
MANIFEST = "study.json"
Score = float | str | None  # infinity and NaN are text


class Entry(TypedDict):
    """A set-up, as `study.json` lists it."""

    problem: str
    method: str
    key: Annotated[str, Meta(pattern=r"\A[0-9a-f]+\Z")]
    seeds: list[int]
    shown: dict[str, str]
    common: dict[str, Any]
    settings: dict[str, Any]


class _Failed(TypedDict):
    error: str
    traceback: str


class _Finished(TypedDict):
    metric: str
    maximise: bool
    train: Score
    test: Score
    size: Score
    seconds: float
    formula: str
    baselines: dict[str, dict[str, Score]]
    operators: dict[str, dict[str, Score]]
    curves: dict[str, list[Score] | dict[str, list[Score]]]
    versions: dict[str, str]


class Store:
    """The runs of one study. Without a folder they are kept in memory alone."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.folder = None if folder is None else user_path(folder)
        self.entries: list[Entry] = []
        self._records: dict[tuple[str, int], dict[str, Any] | None] = {}
        if self.folder and (self.folder / MANIFEST).exists():
            self.entries = _read_manifest(self.folder / MANIFEST)

    def record(self, key: str, seed: int) -> dict[str, Any] | None:
        """A stored run. A damaged file counts as missing, so that run is done again."""
        if (key, seed) not in self._records:
            self._records[key, seed] = (
                _read_run(self.folder / "runs" / key / f"{seed}.json", key, seed) if self.folder else None
            )
        return self._records[key, seed]

    def finished(self, key: str, seed: int) -> bool:
        return "train" in (self.record(key, seed) or ())

    def save(self, setup: "Setup", record: dict[str, Any]) -> None:
        record = {"format": FORMAT, "key": setup.key, **record, "settings": setup.settings}
        if self.folder:
            write_file(self.folder / "runs" / setup.key / f"{record['seed']}.json", json.dumps(record, allow_nan=False))
        self._records[setup.key, record["seed"]] = record

    def register(self, setups: Sequence["Setup"], seeds: Sequence[int], replace: bool = False) -> list[Entry]:
        """Add set-ups to the study, and return their entries. Refuses any that contradict its finished runs."""
        wanted = {(setup.problem, setup.method): setup for setup in setups}
        common = {setup.problem: setup.common for setup in setups}
        keys = {(setup.problem, setup.key) for setup in setups}
        kept: dict[tuple[str, str], Entry] = {}
        conflicts: dict[str, None] = {}
        for entry in self.entries:
            names = problem, method = entry["problem"], entry["method"]
            records = [record for seed in entry["seeds"] if (record := self.record(entry["key"], seed))]
            finished = any("train" in record for record in records)
            if changes := differences(entry["common"], common.get(problem, entry["common"])):
                changes = [f"{problem}: {change}" for change in changes]
            elif names in wanted:
                changes = [f"{method}: {change}" for change in differences(entry["settings"], wanted[names].settings)]
            elif (problem, entry["key"]) in keys or (records and not finished):
                continue  # it has been renamed, or it never worked
            if not changes:
                kept[names] = entry
            elif finished:
                conflicts |= dict.fromkeys(changes)
        if conflicts and not replace:
            raise StorageError(
                f"{self.folder} holds results from other settings:\n"
                + "".join(f"  {change}\n" for change in list(conflicts)[:8])
                + "Choose another folder or another name for the method. Or add --replace (replace=True) to run "
                "the changed set-ups anew and leave their old results out of the study."
            )
        for names, setup in wanted.items():
            planned = sorted({*seeds, *(kept[names]["seeds"] if names in kept else ())})
            kept[names] = Entry(
                problem=setup.problem,
                method=setup.method,
                key=setup.key,
                seeds=planned,
                shown=setup.shown,
                common=setup.common,
                settings=setup.settings,
            )
        if list(kept.values()) != self.entries:
            self.entries = list(kept.values())
            if self.folder:
                write_file(self.folder / MANIFEST, json.dumps({"format": FORMAT, "setups": self.entries}, indent=1))
        return [{**kept[names], "seeds": list(seeds)} for names in wanted]


def read_versioned(path: Path) -> dict[str, Any]:
    """A JSON file that says which version of the format it has."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        version = content["format"]
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise _damaged(path) from error
    if version != FORMAT:
        raise StorageError(f"{path} has format {version!r}, and this deapx reads format {FORMAT}. Upgrade deapx.")
    return content


def _read_manifest(path: Path) -> list[Entry]:
    try:
        return convert(read_versioned(path).get("setups"), list[Entry])
    except ValidationError as error:
        raise _damaged(path) from error


def _read_run(path: Path, key: str, seed: int) -> dict[str, Any] | None:
    try:
        record = read_versioned(path)
        convert(record, _Failed if "error" in record else _Finished)
    except (StorageError, ValidationError):
        return None
    return record if (record.get("key"), record.get("seed")) == (key, seed) else None


def _damaged(path: Path) -> StorageError:
    return StorageError(
        f"{path} is damaged or is not deapx's. Move it away and give the study's command again: stored runs are reused."
    )
