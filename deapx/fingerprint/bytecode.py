"""Reads a function's bytecode: what it does, what it refers to, and what it writes to.

Bytecode is what really runs. Source text may have been edited since it was loaded, and a prompt keeps none.
"""

import bisect
import dis
import inspect
import types
from collections.abc import Callable, Iterator
from typing import Any

_MUTATORS = {"add", "append", "appendleft", "clear", "extend", "insert", "pop", "popleft", "setdefault", "update"}
_LAYOUT = {"NOP", "EXTENDED_ARG", "PUSH_NULL"}


def listing(code: types.CodeType, describe: Callable[[Any], Any]) -> list[Any]:
    """The instructions as JSON data, without docstrings or anything that depends on line numbers."""
    steps = _steps(code)
    offsets = [step.offset for step in steps]
    found: list[Any] = [code.co_argcount, code.co_kwonlyargcount, code.co_varnames]
    for step, following in zip(steps, [*steps[1:], steps[-1]], strict=True):
        argument: Any = step.argval if isinstance(step.argval, str) else step.arg
        if step.opcode in dis.hasconst:
            constant = None if following.argval == "__firstlineno__" else code.co_consts[step.arg or 0]
            argument = listing(constant, describe) if inspect.iscode(constant) else describe(constant)
        elif step.opcode in dis.hasjrel:
            argument = bisect.bisect_left(offsets, step.argval)
        found.append([step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument])
    handlers = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    return [*found, [[bisect.bisect_left(offsets, offset) for offset in handler[:3]] for handler in handlers]]


def names(code: types.CodeType) -> set[str]:
    """Every global and attribute that the code mentions."""
    return {name for block in _blocks(code) for name in block.co_names}


def globals_read(code: types.CodeType) -> set[str]:
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    return {step.argval for block in _blocks(code) for step in _steps(block) if step.opname in loads}


def writes(code: types.CodeType) -> Iterator[tuple[list[str], bool]]:
    """Each dotted name that the code assigns to (True) or changes in place (False), local variables aside."""
    for block in _blocks(code):
        # The steps of `a.b[i].append` all start at the same place in the source, and that links them up.
        chains: dict[object, list[str]] = {}
        fused = ""  # Python 3.13 loads two variables in one step, which has the first one's place
        for step in _steps(block):
            place = step.positions and (step.positions.lineno, step.positions.col_offset)
            if step.opname in ("LOAD_FAST_LOAD_FAST", "STORE_FAST_LOAD_FAST"):
                chains[place], fused = [step.argval[0]], step.argval[1]
            elif step.opname.startswith(("LOAD_FAST", "LOAD_GLOBAL", "LOAD_DEREF")):
                chains[place] = [step.argval]
            elif step.opname == "STORE_GLOBAL" or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars):
                yield [step.argval], True
            elif step.opname == "STORE_ATTR":
                root, *path = chains.get(place, [fused])  # `a.b += 1` has loaded `a.b` already
                yield [root, *path] + [step.argval] * (path[-1:] != [step.argval]), True
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval not in _MUTATORS:
                chains[place] = [*chains.get(place, [fused]), step.argval]
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "STORE_SUBSCR", "DELETE_SUBSCR"):
                yield chains.get(place, [fused]), False


def _blocks(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _blocks(constant)


def _steps(code: types.CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname not in _LAYOUT]
