"""The bytes of a checkpoint, and the migration of older ones. docs/checkpoints.md has the format."""

import gzip
import hashlib
import json
import zlib
from collections import deque
from pathlib import Path
from typing import Any

from deapx.core.errors import StorageError
from deapx.persistence.changes import FORMAT_1
from deapx.persistence.codec import Codec
from deapx.persistence.files import write_file

FORMAT, VERSION = "deapx checkpoint", 2
MAX_BYTES = 2**30


def write_checkpoint(path: Path, data: dict[str, Any]) -> None:
    body = json.dumps(data, separators=(",", ":")).encode()
    head = json.dumps({"format": FORMAT, "version": VERSION, "sha256": hashlib.sha256(body).hexdigest()}).encode()
    write_file(path, gzip.compress(b"%b\n%b" % (head, body), compresslevel=1, mtime=0))


def read_checkpoint(path: Path) -> dict[str, Any]:
    """The content in the current version's form."""
    try:
        with gzip.open(path) as file:
            head = json.loads(file.readline(1000))
            if head["format"] == FORMAT and head["version"] > VERSION:
                raise refusal(path, f"has format version {head['version']}, which needs a newer deapx")
            body = file.read(MAX_BYTES)
        if head["format"] != FORMAT or head["sha256"] != hashlib.sha256(body).hexdigest():
            raise ValueError("its checksum is wrong")
        data: dict[str, Any] = json.loads(body)
        return _from_version_1(data) if head["version"] == 1 else data
    except StorageError:
        raise
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, RecursionError) as error:
        raise refusal(path, f"is damaged, or is no checkpoint ({error})") from None


def refusal(path: Path, reason: str) -> StorageError:
    return StorageError(f"The checkpoint {path} {reason}. It is left as it is: delete it or name another file.")


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    state = data["states"]["algorithm"].get("dict", [])
    data["run"] |= {"archive": {"dict": []}, "front": None, "sample": None}
    if data["settings"]["algorithm"]["(name)"] in ("LAHC", "LAHCS", "SCHC", "DLAS") and "steps" in dict(state):
        state[:] = map(list, _climber(dict(state)).items())
    return data | {"described_by": FORMAT_1, "former_defaults": True, "logbook": _in_parts(data["logbook"])}


def _in_parts(logbook: dict[str, Any]) -> dict[str, Any]:
    chapters = {name: _in_parts(chapter) for name, chapter in logbook["chapters"].items()}
    return {"rows": [logbook["rows"]], "chapters": chapters}


def _climber(state: dict[str, Any]) -> dict[str, Any]:
    """A hill climber kept its rule's memory itself, as a circular list, and a lone cost was a tuple."""
    memory = {name: Codec([], may_unpickle=False).decode(state[name]) for name in state.keys() & {"past", "bound"}}
    if not memory:  # a user's own algorithm of the same name
        return state
    history, slot = state["history"], state["steps"] % state["history"]
    costs = [cost[0] if len(cost) == 1 else cost for cost in memory.get("past") or [memory["bound"]]]
    past = costs[slot:] + costs[:slot]
    if "bound" in memory:
        name, rule = "StepCounting", {"history": history, "bound": costs[0], "steps": slot}
    elif "worst" in state:
        name, rule = "DiversifiedLateAcceptance", {"history": history, "first": past[0], "bound": max(past)}
        rule |= {"past": deque(past), "ordered": sorted(past)}
    else:
        name, rule = "LateAcceptance", {"past": deque(past, history), "bound": past[0]}
    options = {key: value for key, value in state.items() if key not in ("steps", "past", "bound", "worst")}
    return options | {"rule": {"object": [name, Codec([]).encode(rule)]}}
