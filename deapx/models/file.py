"""The model file: JSON, in which a formula is a list of nodes in prefix order. Reading one parses no code."""

import dataclasses
import json
import math
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType, ValidationError, convert

from deapx.core.errors import StorageError
from deapx.core.messages import printable
from deapx.data.columns import Columns, Reading
from deapx.data.features import DATE_FORMS, MAX_LEVELS, Category, Date, Number
from deapx.engine.code import Node, Op, constant, nodes, symbol
from deapx.engine.primitives import BY_OPCODE
from deapx.models.formulas import Formulas
from deapx.models.rules import RULES
from deapx.models.schema import MAX_CLASSES, Schema
from deapx.persistence.files import user_path, write_file

FORMAT, VERSION = "deapx model", 2
MAX_BYTES, MAX_NODES = 16 * 2**20, 250_000
_FUNCTIONS = {builtin.names[0]: builtin for builtin in BY_OPCODE.values()}
_NOT_FINITE = ("inf", "-inf", "nan")
_Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]


class _Column(Struct, forbid_unknown_fields=True):
    column: Annotated[int, Meta(ge=0)]


_Formula = list[str | _Finite | _Column]


class _Feature(Struct, forbid_unknown_fields=True):
    """A number has `fill`, a date `origin` and `form` too, and a category the rest."""

    column: str
    fill: _Finite = math.nan
    origin: Annotated[int, Meta(ge=-(10**7), le=10**7)] = 0
    form: str = ""
    levels: Annotated[tuple[str, ...], Meta(min_length=1, max_length=MAX_LEVELS)] = ()
    paired: bool | UnsetType = UNSET
    verbatim: bool | UnsetType = UNSET


class _Columns(Struct, forbid_unknown_fields=True):
    inputs: list[str]
    features: Annotated[list[_Feature], Meta(min_length=1)]
    notes: list[str]
    reading: Reading


class _File(Struct, forbid_unknown_fields=True):
    format: str
    version: int
    target: str
    classes: Annotated[list[str | bool | int | _Finite], Meta(max_length=MAX_CLASSES)]
    train: _Finite
    shared: list[_Formula]
    outputs: list[_Formula]
    columns: _Columns
    rule: str | None = None  # these three came with version 2
    arguments: tuple[list[list[_Finite]], list[list[list[_Finite]]]] | None = None
    edges: list[tuple[Annotated[int, Meta(ge=0)], _Finite, _Finite, _Finite, _Finite]] = []


def to_data(formulas: Formulas, schema: Schema, train: float) -> dict[str, Any]:
    """A model as JSON data."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": schema.target,
        "classes": schema.classes,
        "train": max(train, -sys.float_info.max),
        "shared": [list(map(_to_item, nodes(program))) for program in formulas.shared],
        "outputs": [list(map(_to_item, nodes(program))) for program in formulas.outputs],
        "rule": formulas.rule,
        "arguments": formulas.arguments or None,
        "edges": list(map(list, formulas.edges)),
        "columns": dataclasses.asdict(schema.columns),
    }


def _to_item(node: Node) -> Any:
    if node.opcode == Op.CONSTANT:
        return node.value if math.isfinite(node.value) else repr(node.value)
    return {"column": node.value} if node.opcode == Op.COLUMN else BY_OPCODE[node.opcode].names[0]


def write(path: str | os.PathLike[str], formulas: Formulas, schema: Schema, train: float) -> None:
    """A field to a line. An older file stays whole unless the new one is written in full."""
    fields = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in to_data(formulas, schema, train).items())
    text = "{\n" + ",\n".join(fields) + "\n}\n"
    if len(text) > MAX_BYTES or formulas.size > MAX_NODES or len(schema.classes) > MAX_CLASSES:
        raise StorageError(f"A model's file holds up to 16 MB, {MAX_NODES:,} nodes and {MAX_CLASSES} classes.")
    write_file(path, text)


def read(path: str | os.PathLike[str]) -> tuple[Formulas, Schema, float]:
    """What `write` was given."""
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


def from_data(data: Any) -> tuple[Formulas, Schema, float]:
    """The reverse of `to_data`, for data from anywhere."""
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise StorageError("This is not a deapx model. `deapx fit TABLE --out FILE` writes one.")
    if type(version := data.get("version")) is not int or not 1 <= version <= VERSION:
        raise StorageError(
            f"The model has version {version!r:.20}, and this deapx reads 1 to {VERSION}. Upgrade deapx."
        )
    try:
        file = convert(data, _File)
    except ValidationError as error:
        raise StorageError(f"The model is damaged: {printable(str(error)):.200}. Fit it again.") from None
    classes, columns = file.classes, _from_columns(file.columns)
    _require("the classes", len(set(map(type, classes))) < 2 and _all_differ(classes) and len(classes) != 1)
    _require("the formulas", sum(map(len, file.shared + file.outputs)) <= MAX_NODES)
    inputs, rule = len(columns.names), "logits" if classes and version == 1 else file.rule
    _require("the rule", rule in RULES if classes else rule is None)
    _require("the outputs", _outputs_suit(rule, file))
    shared = [_from_nodes(each, inputs) for each in file.shared]
    outputs = [_from_nodes(each, inputs + len(shared)) for each in file.outputs]
    formulas = Formulas(outputs, shared, rule, file.arguments or (), edges=file.edges, final=True)
    _require("the edges", not file.edges or (not classes and [each[0] for each in file.edges] == formulas.used(inputs)))
    return formulas, Schema(columns.names, file.target, list(classes), columns), file.train


def _outputs_suit(rule: str | None, file: _File) -> bool:
    classes, size = len(file.classes), len(file.outputs)
    if rule == "nearest_class":
        shapes = [np.array(each, object).shape for each in file.arguments or ()]
        return size > 0 and not file.shared and shapes == [(classes, size), (classes, size, size)]
    if rule == "logits":
        return not file.arguments and size == (classes if classes > 2 else 1)
    return not (file.arguments or file.shared) and size == 1 and classes <= 2


def _from_columns(stored: _Columns) -> Columns:
    columns = Columns(stored.inputs, list(map(_from_feature, stored.features)), stored.notes, stored.reading)
    names = columns.inputs, columns.used, columns.reading["columns"]
    _require("the columns' names", all(map(_all_differ, names)) and set(columns.used) <= set(columns.inputs))
    return columns


def _from_feature(stored: _Feature) -> Number | Category:
    if not stored.levels:
        _require("a column, which has neither `fill` nor `levels`", math.isfinite(stored.fill))
        _require("the form of a date", stored.form in ("", *DATE_FORMS))
        plain = stored.column, stored.fill
        return Date(*plain, stored.origin, stored.form) if stored.form else Number(*plain)
    _require("a column's levels", _all_differ(stored.levels) and (len(stored.levels) == 2 or not stored.paired))
    _require("a column, which lacks `paired` or `verbatim`", UNSET not in (stored.paired, stored.verbatim))
    return Category(stored.column, stored.levels, bool(stored.paired), bool(stored.verbatim))


def _from_nodes(items: _Formula, columns: int) -> bytes:
    words, wanted = [], 1
    for item in items:
        _require("a formula, which goes on past its end", wanted > 0)
        if item in _NOT_FINITE:
            words.append(constant(float(str(item))))
        elif isinstance(item, str):
            _require(f"the unknown function {item!r:.30}", item in _FUNCTIONS)
            words.append(symbol(_FUNCTIONS[item].opcode, _FUNCTIONS[item].arity))
            wanted += _FUNCTIONS[item].arity
        elif isinstance(item, _Column):
            _require("a column", item.column < columns)
            words.append(symbol(Op.COLUMN, 0, item.column))
        else:
            words.append(constant(item))
        wanted -= 1
    _require("a formula, which is cut short", wanted == 0)
    return b"".join(words)


def _all_differ(items: Sequence[object]) -> bool:
    return len(set(items)) == len(items)


def _require(where: str, sound: bool) -> None:
    if not sound:
        raise StorageError(f"The model is damaged, at {where}. Fit it again.")
