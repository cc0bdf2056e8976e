"""No hash sees an upgrade, or a file that a run opens. So before stored runs are reused, one is done again."""

import math
from bisect import bisect
from typing import Any

from deapx.study.record import Record

MOST_SECONDS = 10.0
_TOLERANCE = 1e-7  # another processor rounds differently


def replay_length(stored: Record) -> int | None:
    """The evaluations after which to stop, for a long run or one that the clock ended. None is all of it."""
    points, seconds = stored["curves"]["evaluations"], stored["seconds"]
    if seconds <= MOST_SECONDS and stored["stop_reason"] != "seconds":
        return None
    affordable = points[-1] * MOST_SECONDS / max(seconds, MOST_SECONDS)
    return int(points[max(min(bisect(points, affordable), len(points) - 1) - 1, 0)])


def departure(stored: Record, again: Record) -> str | None:
    """How the second run differs, if it does."""
    if "error" in again:
        return f"now fails with {again['error']}"
    old, new = _points(stored), _points(again)
    end = replay_length(stored) or stored["evaluations"]
    for evaluations in (count for count in old if count in new):
        for name, was in old[evaluations].items():
            if not _agree(was, now := new[evaluations].get(name)):
                return f"had {name} = {was} after {evaluations:,} evaluations, and now has {now}"
    if again["evaluations"] != end:
        return f"had a generation that ended at {end:,} evaluations, and now ends at {again['evaluations']:,}"
    if replay_length(stored) is None and _uses(stored) != _uses(again):
        return f"used its operators {_uses(stored)} times, and now {_uses(again)}"
    return None


def _points(record: Record) -> dict[int, dict[str, Any]]:
    """Generations that evaluate nothing share a count, and of those a replay that is cut short has only the first."""
    curves, points = record["curves"], dict[int, dict[str, Any]]()
    for place, evaluations in enumerate(curves["evaluations"]):
        points.setdefault(evaluations, {name: curves[name][place] for name in ("train", "test", "size")})
    return points


def _uses(record: Record) -> dict[str, Any]:
    return {name: operator["uses"] for name, operator in record["operators"].items()}


def _agree(was: Any, now: Any) -> bool:
    if isinstance(was, int | float) and isinstance(now, int | float):
        return math.isclose(was, now, rel_tol=_TOLERANCE)
    return bool(was == now)
