"""Mapping backwards: the choices that derive a given text, by Earley's algorithm."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from deapx.core.errors import ProgramError
from deapx.encodings.ge.bnf import Alternative
from deapx.encodings.ge.grammar import Grammar
from deapx.encodings.ge.indentation import IndentedText, Place, marked, reindented

MAX_STEPS = 2_000_000
"""Time grows with the cube of the length if the grammar is ambiguous."""

_Item = tuple[int, int, int, Place]
"""A rule, its alternative, how many pieces of that are matched, and where in the text they begin."""


def choices_for(grammar: Grammar, text: str) -> list[tuple[int, int]]:
    """(rule, alternative) for each expansion, in pre-order. White space counts only if the text fits with it."""
    for chart in _charts(grammar, text):
        if ends := chart.ends():
            return chart.choices(ends[0])
    at = max(place[0] for place in chart.items)
    stop = f"after {chart.text[:at][-30:]!r} it cannot go on with {chart.text[at : at + 30]!r}"
    why = stop if at < len(chart.text) else "it needs more text at the end"
    raise ProgramError(f"The grammar cannot derive {text[:200]!r}: {why}.")


def _charts(grammar: Grammar, text: str) -> Iterator["_Chart"]:
    """From the strictest reading of the text to the loosest."""
    if grammar.indent:
        for layout in dict.fromkeys([text, reindented(text)]):
            yield _Chart(grammar, IndentedText(layout), str)
        yield _Chart(grammar, _PlainText(_squeezed(marked(text))), lambda piece: _squeezed(piece).replace("{::}", ""))
    else:
        yield _Chart(grammar, _PlainText(text), str)
        yield _Chart(grammar, _PlainText(_squeezed(text)), _squeezed)


def _squeezed(text: str) -> str:
    return "".join(text.split())


class _PlainText:
    start: Place = (0, 0, None)

    def __init__(self, text: str) -> None:
        self.text = text

    def after(self, place: Place, piece: str) -> Place | None:
        return (place[0] + len(piece), 0, None) if self.text.startswith(piece, place[0]) else None


class _Chart:
    """For each place in the text: the items that end there, each with the place where its last piece began."""

    def __init__(self, grammar: Grammar, target: _PlainText | IndentedText, normalise: Callable[[str], str]) -> None:
        self.target, self.text, self.steps = target, target.text, 0
        self._spend(10 * len(self.text))
        self.rules: list[dict[int, Alternative]] = []
        for rule in grammar.rules:
            spelt = [tuple(normalise(p) if isinstance(p, str) else p for p in option) for option in rule.alternatives]
            distinct = {option: choice for choice, option in enumerate(spelt)}
            self.rules.append({choice: option for option, choice in distinct.items()})
        self.items: defaultdict[Place, dict[_Item, Place]] = defaultdict(dict)
        self.finished: defaultdict[tuple[int, Place], dict[Place, int]] = defaultdict(dict)
        """For a rule and where it begins: where it can end, and by which alternative."""
        self.waiting: dict[tuple[int, Place], list[_Item]] = {}
        self.queues: list[list[tuple[_Item, Place]]] = [[] for _ in range(len(self.text) + 1)]
        self._predict(0, target.start)
        for queue in self.queues:
            for item, place in queue:
                self._visit(item, place)

    def ends(self) -> list[Place]:
        """Where derivations of the whole text end."""
        return [end for end in self.finished[0, self.target.start] if end[0] == len(self.text)]

    def choices(self, end: Place) -> list[tuple[int, int]]:
        found, stack = [], [(0, self.target.start, end)]
        while stack:
            rule, origin, end = stack.pop()
            choice = self.finished[rule, origin][end]
            found.append((rule, choice))
            pieces = self.rules[rule][choice]
            self._spend(len(pieces))
            for matched in range(len(pieces), 0, -1):
                start = self.items[end][rule, choice, matched, origin]
                if isinstance(piece := pieces[matched - 1], int):
                    stack.append((piece, start, end))
                end = start
        return found

    def _visit(self, item: _Item, place: Place) -> None:
        rule, choice, matched, origin = item
        pieces = self.rules[rule][choice]
        if matched == len(pieces):
            if place not in self.finished[rule, origin]:
                self.finished[rule, origin][place] = choice
                self._add(self.waiting[rule, origin], 1, origin, place)
        elif isinstance(piece := pieces[matched], str):
            if (end := self.target.after(place, piece)) is not None:
                self._add([item], 1, place, end)
        else:
            self._predict(piece, place)
            self.waiting[piece, place].append(item)
            for end in self.finished[piece, place]:  # the rule derives no visible text, and has done so already
                self._add([item], 1, place, end)

    def _predict(self, rule: int, place: Place) -> None:
        if (rule, place) not in self.waiting:
            self.waiting[rule, place] = []
            self._add([(rule, choice, 0, place) for choice in self.rules[rule]], 0, place, place)

    def _add(self, items: list[_Item], advance: int, start: Place, end: Place) -> None:
        self._spend(len(items))
        for rule, choice, matched, origin in items:
            if (item := (rule, choice, matched + advance, origin)) not in self.items[end]:
                self.items[end][item] = start
                self.queues[end[0]].append((item, end))

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise ProgramError(f"The text is too long to find its codons in {MAX_STEPS:,} steps, which is the limit.")
