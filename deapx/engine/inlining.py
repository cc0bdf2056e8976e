"""Automatically defined functions (ADFs), which the engine runs by putting each one's body in place of its calls."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from deapx.core.errors import OptionError, ProgramError
from deapx.engine.code import MAX_INDEX, WORD, Op, symbol_bits
from deapx.engine.language import Language
from deapx.engine.scorer import Objective, Values
from deapx.engine.subtrees import subtree_ends

_FIRST_ARGUMENT = symbol_bits(Op.COLUMN)


class Branches:
    """Individuals that have a tree for each primitive set. The first is the main one, and each may call later ones."""

    def __init__(self, psets: Sequence[Any], max_size: int) -> None:
        if not psets:
            raise OptionError("The list of primitive sets is empty. It needs the main one, and then the ADFs'.")
        self.max_size, self.main = max_size, Language(psets[0], adfs=psets[1:])
        others = [Language(psets[at], adfs=psets[at + 1 :], main=self.main) for at in range(1, len(psets))]
        self.languages = [self.main, *others]
        for language in self.languages:
            for name in language.missing_adfs():
                caller = language.pset.name
                raise OptionError(f"{caller!r} calls the ADF {name!r}, whose set must come after it in the list.")

    def encode(self, individual: Any) -> tuple[bytes, ...]:
        """A program for each branch, with the calls still in it."""
        count = len(self.languages)
        if not isinstance(individual, Sequence) or not all(isinstance(tree, list) for tree in individual):
            raise ProgramError(f"Expected a list of {count} trees, one for each primitive set.")
        if len(individual) != count:
            raise ProgramError(f"An individual has {len(individual)} branches, but there are {count} psets.")
        return tuple(language.encode(tree) for language, tree in zip(self.languages, individual, strict=True))

    def inlined(self, programs: tuple[bytes, ...]) -> bytes | None:
        """The main branch as one program, or None if that has more than `max_size` nodes."""
        bodies: dict[int, _Body | None] = {}
        for branch in reversed(range(len(programs))):
            calls = {word: bodies[branch + 1 + adf] for word, adf in self.languages[branch].calls.items()}
            program = _expanded(programs[branch], calls, self.max_size * WORD)
            if branch:
                bodies[branch] = None if program is None else _Body.of(program)
        return program


class _Body(NamedTuple):
    """An ADF's program without calls, cut at each use of an argument."""

    pieces: list[bytes]
    uses: list[int]
    """The argument that follows each piece but the last."""
    used: list[int]
    """The arguments that occur at all, in order."""

    @classmethod
    def of(cls, program: bytes) -> "_Body":
        words = np.frombuffer(program, np.int64)
        places = np.flatnonzero(words & ~MAX_INDEX == _FIRST_ARGUMENT)
        uses, cuts = (words[places] & MAX_INDEX).tolist(), (places * WORD).tolist()
        starts, ends = [0, *(cut + WORD for cut in cuts)], [*cuts, len(program)]
        return cls([program[start:end] for start, end in zip(starts, ends, strict=True)], uses, sorted(set(uses)))


def _expanded(program: bytes, calls: Mapping[bytes, _Body | None], longest: int) -> bytes | None:
    """The program without its calls, or None if that is longer than `longest` bytes.

    An argument that a body ignores is skipped. So all that is held will be in the result, and the limit bounds it too.
    """
    ends = subtree_ends(program).tolist()
    texts, held = [bytearray()], 0  # the result so far, and then the arguments of the calls that are open
    agenda: list[tuple[int, int] | _Body | None] = [(0, len(ends))]  # nodes to copy, a call to close, a new argument
    while agenda:
        task = agenda.pop()
        if task is None:
            texts.append(bytearray())
        elif isinstance(task, _Body):
            arguments = {number: texts.pop() for number in reversed(task.used)}
            parts = [arguments[number] for number in task.uses]
            held += sum(map(len, task.pieces)) + sum(map(len, parts)) - sum(map(len, arguments.values()))
            if held > longest:
                return None
            for piece, part in zip(task.pieces, [*parts, bytearray()], strict=True):
                texts[-1] += piece + part
        else:
            start, end = task
            at = next((at for at in range(start, end) if program[at * WORD : (at + 1) * WORD] in calls), end)
            texts[-1] += program[start * WORD : at * WORD]
            held += (at - start) * WORD
            if at < end:
                if (body := calls[program[at * WORD : (at + 1) * WORD]]) is None:
                    return None
                spans = _argument_spans(ends, at)
                agenda += [(ends[at], end), body]
                for number in reversed(body.used):
                    agenda += [spans[number], None]
    return bytes(texts[0]) if held <= longest else None


def _argument_spans(ends: list[int], call: int) -> list[tuple[int, int]]:
    spans, start = [], call + 1
    while start < ends[call]:
        spans.append((start, ends[start]))
        start = ends[start]
    return spans


class InlinedObjective(Objective):
    """An objective of single programs, for branches. Only one inlined program is in memory at a time."""

    def __init__(self, objective: Objective, branches: Branches) -> None:
        self.objective, self.branches = objective, branches
        self.worst, self.cases = objective.worst, objective.cases

    def scores(self, programs: Sequence[tuple[bytes, ...]]) -> list[Values]:
        return [self.score(each) or self.worst for each in programs]

    def score(self, program: tuple[bytes, ...], limit: float = math.inf) -> Values | None:
        inlined = self.branches.inlined(program)
        return self.worst if inlined is None else self.objective.score(inlined, limit)

    def case_errors(self, programs: Sequence[tuple[bytes, ...]]) -> Any:
        errors = np.full((len(programs), self.cases), math.inf)
        for row, inlined in zip(errors, map(self.branches.inlined, programs), strict=True):
            if inlined is not None:
                row[:] = self.objective.case_errors([inlined])[0]
        return errors

    def on_cases(self, picks: list[int]) -> Objective:
        return InlinedObjective(self.objective.on_cases(picks), self.branches)

    def fitted(self, program: tuple[bytes, ...]) -> Any:
        if (inlined := self.branches.inlined(program)) is None:
            raise ProgramError(f"With its ADFs inlined, it has more than max_size={self.branches.max_size:,} nodes.")
        return self.objective.fitted(inlined)
