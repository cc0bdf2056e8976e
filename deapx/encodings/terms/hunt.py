"""The search among skeletons, which takes turns between their sizes, so that a long approximation hides no law."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from deapx.encodings.terms.growth import Growth, reductions
from deapx.encodings.terms.loss import PenalisedLoss, Programs
from deapx.encodings.terms.parts import Stock
from deapx.encodings.terms.skeleton import BRACKET, PRODUCT, Fitted, Points, Skeleton, Space, size
from deapx.encodings.terms.snapping import forced, snapped, spellings
from deapx.engine.code import Op
from deapx.engine.table import Floats
from deapx.symbolic import algebra
from deapx.symbolic.rewriting import contracted

ROWS = 256
PATIENCE, NOISE = 9, 1e-5  # so many steps without gain, at a larger error, are a sign of noise
LINK_HANDICAP = math.log(3)
FINALISTS = 6  # in each step
LARGEST = 14  # skeleton that still grows
SIZE_PRICE, RAGGED_PRICE, MARGIN = 6.0, 3.0, 16.0  # in χ²


class Link(NamedTuple):
    """A function of the target that may be simpler than the target, its slope, and the function that undoes it."""

    apply: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    low: float
    high: float
    inverse: Op


LINKS = (
    Link(np.exp, np.exp, -200, 200, Op.LOG),
    Link(np.sin, lambda y: np.maximum(np.cos(y), 0.2), -math.pi / 2, math.pi / 2, Op.ASIN),
    Link(np.cos, lambda y: np.maximum(np.sin(y), 0.2), 0, math.pi, Op.ACOS),
    Link(np.tan, lambda y: np.cos(y) ** -2, -math.pi / 2, math.pi / 2, Op.ATAN),
)


class _View(NamedTuple):
    """The target under a link: on a few rows, of which no large one counts for too much, and on all rows."""

    few: Points
    every: Points
    growth: Growth
    inverse: Op | None


_Entry = tuple[float, int, _View, Skeleton]


class Hunt:
    """The best law in some columns after any number of steps. It draws no random numbers, so a resume repeats it."""

    def __init__(self, loss: PenalisedLoss, columns: tuple[int, ...], with_units: bool) -> None:
        self.loss, self.columns, sample = loss, [algebra.column(column) for column in columns], loss.sample
        self.X, self.units = sample.X[:, columns], loss.units if with_units else None
        self.space = (
            Space(self.X, None, None)
            if self.units is None
            else Space(self.X, self.units.columns[list(columns)], self.units.target)
        )
        self.floor = max(1e-24, loss.precision)
        self.exact = max(1e-18, self.floor)
        self._best, self._exact = algebra.split(()), False
        self._records: dict[Op | None, float] = {}
        self._history: list[Programs] = []
        # A few rows are enough for an exact law. Where noise brings the search to a halt, it begins again with more.
        counts = sorted({min(sample.rows, ROWS), *[3 * ROWS] * (sample.rows >= 3 * ROWS)})
        self._steps = (
            best
            for count in counts
            for best in self._search(count, count == counts[-1])
            for _ in range(count // ROWS or 1)
        )

    def best(self, steps: int) -> Programs:
        self._history += itertools.islice(self._steps, max(0, steps - len(self._history)))
        return self._history[:steps][-1] if self._history else ()

    def _views(self, count: int) -> list[_View]:
        sample, opcodes = self.loss.sample, self.loss.opcodes
        y, rows = sample.targets[0], np.linspace(0, sample.rows - 1, count).astype(int)
        sizes = np.abs(y * sample.root_weights)
        # Where the target keeps its sign, noise is evidently smaller than most values.
        tempered = sample.root_weights / np.hypot(
            np.median(sizes) if y.min() * y.max() > 0 else 3 * sizes.mean(), sizes
        )
        few = Points(self.space, self.X[rows], y[rows], tempered[rows])
        stock = Stock(few, opcodes)
        views = [_View(few, Points(self.space, self.X, y, sample.root_weights), Growth(few, stock, opcodes), None)]
        for link in LINKS if np.ptp(y) > 0.3 and not (self.units and self.units.target.any()) else ():
            if link.inverse in opcodes and link.low <= y.min() and y.max() <= link.high:
                target, slopes = link.apply(y), link.slope(y)
                linked = Points(self.space, self.X[rows], target[rows], (tempered / slopes)[rows], few.spread)
                every = Points(self.space, self.X, target, sample.root_weights / slopes)
                views.append(_View(linked, every, Growth(linked, stock, opcodes), link.inverse))
        return views

    def _search(self, rows: int, is_last: bool) -> Iterator[Programs]:
        if self._exact:
            return
        self._queues: list[list[_Entry]] = [[] for _ in range(LARGEST // 2 + 1)]
        self._finalists: list[_Entry] = []
        self._seen: set[tuple[object, ...]] = set()
        self._record = math.inf
        for view in self._views(rows):
            for nodes in view.growth.starts():
                self._offer(view, view.few.fit(nodes))
        spent, records = [0.0] * len(self._queues), [math.inf] * PATIENCE
        yield self._judge_finalists()
        while not self._exact and any(self._queues):
            # Small skeletons are few and quick, so they get more turns.
            turn = min((at for at, queue in enumerate(self._queues) if queue), key=lambda at: spent[at] + at * at)
            spent[turn] += turn * turn
            self._expand(*heapq.heappop(self._queues[turn])[2:])
            yield self._judge_finalists()
            records.append(self._record)
            if not is_last and self._record > max(records[-PATIENCE] - MARGIN, rows * math.log(NOISE)):
                return

    def _expand(self, view: _View, nodes: Skeleton) -> None:
        self._offer(view, fit := view.few.fit(nodes, 40), fit)
        if not fit.error < math.inf or self._exact:
            return
        for smaller in reductions(fit.nodes):
            self._offer(view, view.few.fit(smaller))
        parents = [fit, view.few.fit(forced(self.space, fit.nodes))]
        if len(nodes) == 2:  # no power law may serve the target, and then the first guess is the better one
            parents += [view.few.fit(start, 0) for start in view.growth.starts() if fit.error > 0.3]
            parents.append(view.few.fit(forced(self.space, fit.nodes, 0.07)))
        for parent in parents if size(nodes) < LARGEST else ():
            if parent.error < math.inf and self._is_new("grown", view, parent):
                self._grow(view, parent, fit)

    def _grow(self, view: _View, parent: Fitted, rival: Fitted) -> None:
        """Real exponents are a compromise with what is still missing, so children of round ones are tried both ways."""
        for grown in view.growth.neighbours(parent):
            if self._exact:
                return
            self._offer(view, fit := view.few.fit(grown), rival)
            freed = self.space.freed(fit.nodes)
            if fit.error < 0.7 * parent.error and sum(len(node.free) for node in freed) > sum(
                len(node.free) for node in fit.nodes
            ):
                self._offer(view, view.few.fit(freed), rival)

    def _offer(self, view: _View, fit: Fitted, rival: Fitted | None = None) -> None:
        """Queue a skeleton, unless it is larger than its `rival` and no better."""
        nodes = fit.nodes
        if not fit.error < math.inf or len(fit.jacobian) > view.few.count / 2 or _has_run_away(nodes):
            return
        if fit.error < self.exact:
            self._conclude(view, fit)
        if not self._is_new("queued", view, fit):
            return
        score, handicap = self._score(view.few, fit), _strangeness(nodes) + LINK_HANDICAP * bool(view.inverse)
        self._record = min(self._record, score)
        if score < self._record + MARGIN:
            self._finalists.append((score + RAGGED_PRICE * handicap, len(self._seen), view, nodes))
        if rival is None or score < self._score(view.few, rival) + (5 if size(nodes) <= size(rival.nodes) else -5):
            entry = score + view.few.count * handicap, len(self._seen), view, nodes
            heapq.heappush(self._queues[(min(size(nodes), LARGEST) + 1) // 2], entry)

    def _is_new(self, purpose: str, view: _View, fit: Fitted) -> bool:
        shape = sorted((node.kind, node.loose, len(node.free)) for node in fit.nodes)
        count = len(self._seen)
        self._seen.add((purpose, view.inverse, *shape, round(100 * math.log(fit.error + self.floor))))
        return len(self._seen) > count

    def _score(self, points: Points, fit: Fitted) -> float:
        return points.count * math.log(fit.error + self.floor) + SIZE_PRICE * size(fit.nodes)

    def _judge_finalists(self) -> Programs:
        """Noise leaves many skeletons level on a few rows. All rows tell them apart, and which numbers are round."""
        hopeful = [each for each in sorted(self._finalists) if each[0] < self._record + 2 * MARGIN and not self._exact]
        self._finalists = hopeful[FINALISTS:]
        fits = [(view, view.every.fit(self.space.freed(nodes), 6)) for *_, view, nodes in hopeful[:FINALISTS]]
        for view, fit in sorted(fits, key=lambda each: self._score(each[0].every, each[1])):
            score = self._score(view.every, fit)
            record = self._records[view.inverse] = min(self._records.get(view.inverse, math.inf), score)
            if score < record + MARGIN and self._is_new("judged", view, fit):
                self._judge(view, snapped(view.every, fit, self.floor))
        return self._best

    def _conclude(self, view: _View, fit: Fitted) -> None:
        """An exact fit loses all that it can do without."""
        while smaller := next(
            (each for each in map(view.few.fit, reductions(fit.nodes)) if each.error < self.exact), None
        ):
            fit = smaller
        self._judge(view, snapped(view.few, fit, self.floor))
        result = self.loss.fit(self._best)
        self._exact = result is not None and self.loss.is_exact(result)

    def _judge(self, view: _View, fit: Fitted) -> None:
        if not fit.error < math.inf:
            return
        for formula in spellings(self.space, fit.nodes, self.columns):
            whole = formula if view.inverse is None else algebra.call(view.inverse, formula)
            laws = [algebra.split([algebra.encode(each)]) for each in (whole, contracted(whole))]
            self._best = min(self._best, *laws, key=self.loss.cost)


def _has_run_away(nodes: Skeleton) -> bool:
    """Huge powers are an exponential in disguise, or a spike at one row."""
    return any(abs(node.number) > 8 if node.kind != PRODUCT else np.abs(node.exponents).max() > 40 for node in nodes)


def _strangeness(nodes: Skeleton) -> float:
    """Round exponents and common functions are signs of the right track. As the logarithm of a factor on the error."""
    doubled = 2 * np.array([node.exponents for node in nodes])
    ragged = np.minimum(2 * np.abs(doubled - doubled.round()) + 0.4 * (doubled.round() % 2), 0.6).sum()
    return float(ragged + sum(node.kind not in (PRODUCT, BRACKET, Op.EXP) for node in nodes)) / 2
