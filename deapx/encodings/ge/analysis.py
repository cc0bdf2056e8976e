"""What a grammar's rules need and can reach, in near-linear time and without recursion."""

import heapq
from collections.abc import Callable, Iterable, Iterator

from deapx.core.errors import GrammarError
from deapx.encodings.ge.bnf import BLANKS, Alternative, Rule

_HUGE = 2**40
"""Sizes can double with every rule. They stop here, far past every limit."""


def references(alternative: Alternative) -> list[int]:
    return [piece for piece in alternative if isinstance(piece, int)]


class Analysis:
    """By rule: the least `heights` and `sizes` (expansions) of a derivation, and the greatest heights.

    A rule that can reach a cycle has no entry in `greatest_heights`.
    """

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules
        self.shapes = [
            list(dict.fromkeys(tuple(references(alternative)) for alternative in rule.alternatives)) for rule in rules
        ]
        """Each rule's alternatives without their text, and without repeats."""
        self._alternatives = [(number, needs) for number, shapes in enumerate(self.shapes) for needs in shapes]
        self._users: list[list[int]] = [[] for _ in rules]
        for index, (_, needs) in enumerate(self._alternatives):
            for needed in needs:
                self._users[needed].append(index)
        self.heights = self._least(max)
        if len(self.heights) < len(rules):
            raise self._endless()
        self.sizes = self._least(sum)
        self.greatest_heights = self._greatest()

    def measure(self, alternative: Alternative) -> tuple[int, int, bool]:
        """An alternative's height and size, and whether it is recursive."""
        if not (needs := references(alternative)):
            return 1, 1, False
        recursive = any(needed not in self.greatest_heights for needed in needs)
        return _cost(max, self.heights, needs), _cost(sum, self.sizes, needs), recursive

    def levels(self) -> dict[int, int]:
        """The rules that the start can lead to, each with the first level at which it can stand."""
        levels, queue = {0: 1}, [0]
        for number in queue:
            new = {needed for needs in self.shapes[number] for needed in needs if needed not in levels}
            levels |= dict.fromkeys(new, levels[number] + 1)
            queue += new
        return levels

    def covering_depth(self) -> int:
        """The least depth within which every alternative can be used."""
        levels = self.levels().items()
        return max(level + self.measure(needs)[0] for number, level in levels for needs in self.shapes[number])

    def witnesses(self, longest: int) -> Iterator[str]:
        """For each alternative, a short phenotype that uses it, unless that takes more than `longest` characters."""
        short: dict[int, str] = {}

        def spell(pieces: Alternative) -> str:
            texts = [short[piece] if isinstance(piece, int) else piece for piece in pieces[: longest + 1]]
            return "".join(texts)[: longest + 1] if len(pieces) <= longest else " " * (longest + 1)

        for number in self.heights:  # lowest first
            short[number] = spell(min(self.rules[number].alternatives, key=self.measure))
        contexts, queue = {0: ("", "")}, [0]
        for number in queue:
            before, after = contexts[number]
            for pieces in dict.fromkeys(self.rules[number].alternatives):
                if len(text := before + spell(pieces) + after) > longest:
                    continue
                yield text
                for at, piece in enumerate(pieces):
                    if isinstance(piece, int) and piece not in contexts:
                        contexts[piece] = before + spell(pieces[:at]), spell(pieces[at + 1 :]) + after
                        queue.append(piece)

    def _least(self, combine: Callable[[Iterable[int]], int]) -> dict[int, int]:
        """Knuth's generalisation of Dijkstra's algorithm. Rules come out cheapest first, and endless ones never."""
        missing = [len(needs) for _, needs in self._alternatives]
        heap = [(1, number) for number, needs in self._alternatives if not needs]
        costs: dict[int, int] = {}
        while heap:
            cost, number = heapq.heappop(heap)
            if number in costs:
                continue
            costs[number] = cost
            for index in self._users[number]:
                missing[index] -= 1
                if not missing[index]:
                    user, needs = self._alternatives[index]
                    heapq.heappush(heap, (_cost(combine, costs, needs), user))
        return costs

    def _greatest(self) -> dict[int, int]:
        """Peel off the rules whose references are all peeled off. What stays can reach a cycle."""
        missing, heights = [0] * len(self.rules), [1] * len(self.rules)
        for number, needs in self._alternatives:
            missing[number] += len(needs)
        queue = [number for number, count in enumerate(missing) if not count]
        for number in queue:
            for index in self._users[number]:
                user = self._alternatives[index][0]
                heights[user] = max(heights[user], heights[number] + 1)
                missing[user] -= 1
                if not missing[user]:
                    queue.append(user)
        return {number: heights[number] for number in queue}

    def _endless(self) -> GrammarError:
        """Blame a rule on the cycle itself, not one that only leads there."""
        number = next(number for number in range(len(self.rules)) if number not in self.heights)
        seen = set()
        while number not in seen:
            seen.add(number)
            first = self.rules[number].alternatives[0]
            number = next(needed for needed in references(first) if needed not in self.heights)
        blank = [rule for at, rule in enumerate(self.rules) if rule.has_blank and at not in self.heights]
        name, line, *_ = blank[0] if blank else self.rules[number]
        mend = "Give it an alternative that ends the recursion." + f" {BLANKS}" * bool(blank)
        return GrammarError(f"Line {line}: <{name}> can never finish. {mend}")


def _cost(combine: Callable[[Iterable[int]], int], costs: dict[int, int], needs: Iterable[int]) -> int:
    return min(1 + combine([costs[needed] for needed in needs]), _HUGE)
