"""What a study's files must hold to be trusted. docs/study-folders.md says what it all means."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Meta, convert

Score = float | Literal["inf", "-inf", "nan"]
Count = Annotated[int, Meta(ge=0, lt=2**63 - 1)]
Amount = Annotated[float, Meta(ge=0, le=1e18)]


class Entry(TypedDict):
    """A set-up, as `study.json` lists it."""

    problem: str
    method: str
    key: Annotated[str, Meta(pattern=r"\A[0-9a-f]{1,64}\Z")]
    seeds: list[Count]
    shown: dict[str, str]
    common: dict[str, Any]
    settings: dict[str, Any]
    described_by: NotRequired[str]
    paired: NotRequired[bool]


class _Failed(TypedDict):
    error: str
    traceback: str


class _Operator(TypedDict):
    probability: Score | None
    uses: Amount
    successes: Amount


class _Curves(TypedDict):
    evaluations: Annotated[list[Count], Meta(min_length=1)]
    train: list[Score | None]
    test: list[Score | None]
    size: list[Score | None]
    probabilities: dict[str, list[Score | None]]
    log: NotRequired[dict[str, list[Score | None]]]


class _Front(TypedDict):
    costs: list[list[Score]]
    signs: Annotated[list[float], Meta(min_length=2, max_length=10)]
    traded: bool


class _Finished(TypedDict):
    metric: str
    maximise: bool
    train: Score
    test: Score | None
    size: Score
    seconds: Amount
    cpu_seconds: NotRequired[Amount]
    evaluations: Count
    stop_reason: str
    formula: str
    baselines: dict[str, dict[str, Score | None]]
    operators: dict[str, _Operator]
    log: NotRequired[dict[str, float | str | None]]
    front: NotRequired[_Front]
    curves: _Curves
    versions: dict[str, str]


def checked_record(record: dict[str, Any]) -> dict[str, Any]:
    """Raises a ValueError for a record that is damaged. A failed run has nothing of a finished one."""
    if "error" in record:
        convert(record, _Failed)
        return {name: record[name] for name in record.keys() - (_Finished.__annotations__.keys() - {"versions"})}
    curves: Any = convert(record, _Finished)["curves"]
    series = [*(curves[name] for name in ("train", "test", "size")), *curves["probabilities"].values()]
    if any(len(each) != len(curves["evaluations"]) for each in (*series, *curves.get("log", {}).values())):
        raise ValueError("its curves differ in length")
    if "front" in record and any(len(costs) != len(record["front"]["signs"]) for costs in record["front"]["costs"]):
        raise ValueError("its front is ragged")
    return record


def checked_entries(setups: Any) -> list[Entry]:
    entries = convert(setups, list[Entry])
    lists: list[Any] = [
        [(entry["problem"], entry["method"]) for entry in entries],
        *(entry["seeds"] for entry in entries),
    ]
    if any(len(set(each)) < len(each) for each in lists):
        raise ValueError("a set-up or a seed is listed twice")
    return entries
