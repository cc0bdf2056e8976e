"""The model file: JSON, in which a formula is a list of nodes in prefix order. Reading one parses no code."""

import json
import os
import sys
from typing import Any

from deapx.data.columns import Columns
from deapx.engine.code import Op, constant, nodes, symbol
from deapx.engine.primitives import BY_OPCODE
from deapx.errors import StorageError
from deapx.estimators.export import OPCODES
from deapx.storage import user_path, write_file

FORMAT, VERSION = "deapx model", 1
MAX_BYTES, MAX_NODES, LONGEST_FORMULA, MAX_CLASSES = 16 * 2**20, 250_000, 2000, 200
_FUNCTIONS = {BY_OPCODE[opcode].names[0]: BY_OPCODE[opcode] for opcode in OPCODES}
_FIELDS = {"format", "version", "target", "classes", "train", "shared", "outputs", "columns"}


def to_data(
    columns: Columns, target: str, classes: list[Any], shared: list[bytes], outputs: list[bytes], train: float
) -> dict[str, Any]:
    """A model's fields as JSON data."""
    formulas = {"shared": list(map(_to_nodes, shared)), "outputs": list(map(_to_nodes, outputs))}
    about = {"target": target, "classes": classes, "train": max(train, -sys.float_info.max)}
    return {"format": FORMAT, "version": VERSION, **about, **formulas, "columns": columns.to_data()}


def _to_nodes(program: bytes) -> list[Any]:
    return [
        BY_OPCODE[opcode].names[0] if arity else {"column": value} if opcode == Op.COLUMN else value
        for opcode, arity, value in nodes(program)
    ]


def write(path: str | os.PathLike[str], data: dict[str, Any]) -> None:
    """A field to a line. An older file stays whole unless the new one is written in full."""
    fields = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in data.items())
    write_file(path, "{\n" + ",\n".join(fields) + "\n}\n")


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A model's fields."""
    try:
        with user_path(path).open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise StorageError(f"This is no model: it is larger than {MAX_BYTES // 2**20} MB.")
        data = json.loads(raw)
        json.dumps(data, ensure_ascii=False).encode()  # half a surrogate pair could never be printed
        return from_data(data)
    except OSError as error:
        raise StorageError(f"Cannot read the model {os.fspath(path)}: {error.strerror}.") from error
    except StorageError as error:
        raise StorageError(f"{os.fspath(path)}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise StorageError(f"{os.fspath(path)} is not a model, or is damaged: it is not JSON ({error}).") from None


def from_data(data: Any) -> dict[str, Any]:
    """The reverse of `to_data`, for data from anywhere."""
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise StorageError("This is not a deapx model. `deapx fit TABLE --out FILE` writes one.")
    if type(version := data.get("version")) is not int or version != VERSION:
        raise StorageError(f"The model has version {version!r:.20}, and this deapx reads {VERSION}. Upgrade deapx.")
    _require("its fields", data.keys() == _FIELDS and all(type(data[key]) is list for key in ("shared", "outputs")))
    _require("the target", isinstance(data["target"], str) and _is_number(data["train"]))
    classes, formulas = data["classes"], data["shared"] + data["outputs"]
    _require("the classes", type(classes) is list and len(classes) <= MAX_CLASSES and len(set(map(type, classes))) < 2)
    _require("the classes", all(isinstance(label, str | bool) or _is_number(label) for label in classes))
    _require("the classes", len(set(classes)) == len(classes) != 1)
    _require("the outputs", len(data["outputs"]) == (len(classes) if len(classes) > 2 else 1))
    _require("the formulas", all(type(each) is list for each in formulas) and sum(map(len, formulas)) <= MAX_NODES)
    columns = Columns.from_data(data["columns"])
    inputs = len(columns.names)
    shared = [_from_nodes(each, inputs) for each in data["shared"]]
    outputs = [_from_nodes(each, inputs + len(shared)) for each in data["outputs"]]
    fields = {"target": data["target"], "classes": classes, "train": float(data["train"])}
    return {**fields, "columns": columns, "shared": shared, "outputs": outputs}


def _from_nodes(items: list[Any], columns: int) -> bytes:
    _require("a formula, which is too long", len(items) <= LONGEST_FORMULA)
    words, wanted = [], 1
    for item in items:
        _require("a formula, which goes on past its end", wanted > 0)
        if isinstance(item, str):
            _require(f"the unknown function {item!r:.30}", item in _FUNCTIONS)
            words.append(symbol(_FUNCTIONS[item].opcode, _FUNCTIONS[item].arity))
            wanted += _FUNCTIONS[item].arity
        elif isinstance(item, dict):
            _require("a column", len(item) == 1 and type(item.get("column")) is int and 0 <= item["column"] < columns)
            words.append(symbol(Op.COLUMN, 0, item["column"]))
        else:
            _require("a constant", _is_number(item))
            words.append(constant(float(item)))
        wanted -= 1
    _require("a formula, which is cut short", wanted == 0)
    return b"".join(words)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def _require(where: str, sound: bool) -> None:
    if not sound:
        raise StorageError(f"The model is damaged, at {where}. Fit it again.")
