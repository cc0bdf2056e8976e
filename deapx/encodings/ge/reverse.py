"""Mapping backwards: the choices that derive a given text, by Earley's algorithm."""

import re
from collections.abc import Callable

from deapx.core.errors import ProgramError
from deapx.encodings.ge.bnf import Alternative
from deapx.encodings.ge.grammar import Grammar

MAX_STEPS = 2_000_000
"""Time grows with the cube of the length if the grammar is ambiguous."""

_Item = tuple[int, int, int, int]
"""A rule, its alternative, how many pieces of that are matched, and where in the text they begin."""


def choices_for(grammar: Grammar, text: str) -> list[tuple[int, int]]:
    """(rule, alternative) for each expansion, in pre-order. White space counts only if the text fits with it."""
    if grammar.indent:
        chart = _Chart(grammar, _marked(text), lambda piece: _squeezed(piece).replace("{::}", ""))
    elif not (chart := _Chart(grammar, text, str)).fits():
        chart = _Chart(grammar, _squeezed(text), _squeezed)
    if not chart.fits():
        at = max(at for at, items in enumerate(chart.items) if items)
        stop = f"after {chart.text[:at][-30:]!r} it cannot go on with {chart.text[at : at + 30]!r}"
        why = stop if at < len(chart.text) else "it needs more text at the end"
        raise ProgramError(f"The grammar cannot derive {text[:200]!r}: {why}.")
    return chart.choices()


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _marked(text: str) -> str:
    """Indentation turned back into markers."""
    pieces, margins = [], [0]
    for blank, line in re.findall(r"^([ \t]*+)(\S.*)", text, re.MULTILINE):
        while len(blank) < margins[-1]:
            margins.pop()
            pieces.append(":}")
        if len(blank) > margins[-1]:
            margins.append(len(blank))
            pieces.append("{:")
        pieces.append(_squeezed(line))
    return "".join(pieces) + ":}" * (len(margins) - 1)


class _Chart:
    """For each place in the text: the items that end there, each with the place where its last piece began."""

    def __init__(self, grammar: Grammar, text: str, normalise: Callable[[str], str]) -> None:
        self.text, self.steps = text, 0
        self._spend(10 * len(text))
        self.rules: list[dict[int, Alternative]] = []
        for rule in grammar.rules:
            spelt = [tuple(normalise(p) if isinstance(p, str) else p for p in option) for option in rule.alternatives]
            distinct = {option: choice for choice, option in enumerate(spelt)}
            self.rules.append({choice: option for option, choice in distinct.items()})
        self.items: list[dict[_Item, int]] = [{} for _ in range(len(text) + 1)]
        self.finished: list[dict[tuple[int, int], int]] = [{} for _ in self.items]
        self.waiting: list[dict[int, list[_Item]]] = [{} for _ in self.items]
        self.items[0] = {(0, choice, 0, 0): 0 for choice in self.rules[0]}
        for at in range(len(text) + 1):
            self._fill(at)

    def fits(self) -> bool:
        return (0, 0) in self.finished[-1]

    def choices(self) -> list[tuple[int, int]]:
        found, stack = [], [(0, 0, len(self.text))]
        while stack:
            rule, origin, end = stack.pop()
            choice = self.finished[end][rule, origin]
            found.append((rule, choice))
            pieces = self.rules[rule][choice]
            self._spend(len(pieces))
            for matched in range(len(pieces), 0, -1):
                start = self.items[end][rule, choice, matched, origin]
                if isinstance(piece := pieces[matched - 1], int):
                    stack.append((piece, start, end))
                end = start
        return found

    def _fill(self, at: int) -> None:
        queue, finished, waiting = list(self.items[at]), self.finished[at], self.waiting[at]

        def add(items: list[_Item], advance: int, start: int, end: int) -> None:
            self._spend(len(items))
            for rule, choice, matched, origin in items:
                if (item := (rule, choice, matched + advance, origin)) not in self.items[end]:
                    self.items[end][item] = start
                    if end == at:
                        queue.append(item)

        for item in queue:
            rule, choice, matched, origin = item
            pieces = self.rules[rule][choice]
            if matched == len(pieces):
                if (rule, origin) not in finished:
                    finished[rule, origin] = choice
                    add(self.waiting[origin].get(rule, []), 1, origin, at)
            elif isinstance(piece := pieces[matched], str):
                if self.text.startswith(piece, at):
                    add([item], 1, at, at + len(piece))
            else:
                if piece not in waiting:
                    add([(piece, option, 0, at) for option in self.rules[piece]], 0, at, at)
                waiting.setdefault(piece, []).append(item)
                if (piece, at) in finished:  # the rule derives empty text, and has done so already
                    add([item], 1, at, at)

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise ProgramError(f"The text is too long to find its codons in {MAX_STEPS:,} steps, which is the limit.")
