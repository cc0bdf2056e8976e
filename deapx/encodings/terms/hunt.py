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
LINK_HANDICAP = math.log(3)
RAGGED = 0.5
LARGEST = 14  # skeleton that still grows
SIZE_PRICE, MARGIN = 6.0, 20.0  # in χ²


class Link(NamedTuple):
    """A function of the target that may be simpler than the target, its slope, and the function that undoes it."""

    apply: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    low: float
    high: float
    inverse: Op | None


LINKS = (
    Link(np.positive, np.ones_like, -math.inf, math.inf, None),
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


class Hunt:
    """The best law in some columns after any number of steps. It draws no random numbers, so a resume repeats it."""

    def __init__(self, loss: PenalisedLoss, columns: tuple[int, ...], with_units: bool) -> None:
        self.loss, self.columns, sample = loss, [algebra.column(column) for column in columns], loss.sample
        X, y = sample.X[:, columns], sample.targets[0]
        units = loss.units if with_units else None
        self.space = Space(X, None, None) if units is None else Space(X, units.columns[list(columns)], units.target)
        rows = np.linspace(0, sample.rows - 1, min(sample.rows, ROWS)).astype(int)
        sizes = np.abs(y * sample.root_weights)
        # Where the target keeps its sign, noise is evidently smaller than most values.
        typical = np.median(sizes) if y.min() * y.max() > 0 else sizes.mean()
        tempered = sample.root_weights / np.hypot(typical, sizes)
        self.views: list[_View] = []
        for link in LINKS:
            wide = link.inverse is None or (np.ptp(y) > 0.3 and link.inverse in loss.opcodes)
            if (
                wide
                and link.low <= y.min()
                and y.max() <= link.high
                and not (link.inverse and units and units.target.any())
            ):
                target, slopes = link.apply(y), link.slope(y)
                few = Points(
                    self.space,
                    X[rows],
                    target[rows],
                    (tempered / slopes)[rows],
                    *[view.few.spread for view in self.views[:1]],
                )
                stock = self.views[0].growth.stock if self.views else Stock(few, loss.opcodes)
                every = Points(self.space, X, target, sample.root_weights / slopes)
                self.views.append(_View(few, every, Growth(few, stock, loss.opcodes), link.inverse))
        self.floor = max(1e-24, loss.precision)
        self._queues: list[list[tuple[float, int, int, Skeleton]]] = [[] for _ in range(LARGEST // 2 + 1)]
        self._seen: set[tuple[int, int, int]] = set()
        self._record, self._best, self._exact = math.inf, algebra.split(()), False
        self._history: list[Programs] = []
        self._steps = self._search()

    def best(self, steps: int) -> Programs:
        self._history += itertools.islice(self._steps, max(0, steps - len(self._history)))
        return self._history[:steps][-1] if self._history else ()

    def _search(self) -> Iterator[Programs]:
        for number, view in enumerate(self.views):
            for nodes in view.growth.starts():
                self._offer(number, view.few.fit(nodes), math.inf)
        yield self._best
        spent = [0.0] * len(self._queues)
        while not self._exact and any(self._queues):
            turn = min((at for at, queue in enumerate(self._queues) if queue), key=lambda at: spent[at] + at * at)
            spent[turn] += turn * turn
            self._expand(*heapq.heappop(self._queues[turn])[2:])
            yield self._best

    def _expand(self, number: int, nodes: Skeleton) -> None:
        view = self.views[number]
        fit = view.few.fit(nodes, 40)
        self._offer(number, fit, -math.inf)
        if not fit.error < math.inf or self._exact:
            return
        if (score := self._score(view, fit)) < self._record + MARGIN:
            self._judge(view, snapped(view.every, view.every.fit(fit.nodes), self.floor))
        for smaller in reductions(fit.nodes):
            self._offer(number, view.few.fit(smaller), math.inf)
        if size(nodes) >= LARGEST:
            return
        parents = [fit, view.few.fit(forced(self.space, fit.nodes))]
        if len(nodes) == 2:  # no power law may serve the target, and then the first guess is the better one
            parents += [view.few.fit(start, 0) for start in view.growth.starts() if fit.error > 0.3]
            parents.append(view.few.fit(forced(self.space, fit.nodes, 0.07)))
        for parent in parents:
            if parent.error < math.inf and self._is_new(-1 - number, parent):
                self._grow(number, parent, score + MARGIN / 4)

    def _grow(self, number: int, parent: Fitted, limit: float) -> None:
        """Real exponents are a compromise with what is still missing, so children of round ones are tried both ways."""
        view, free = self.views[number], self.space.free
        for grown in view.growth.neighbours(parent):
            self._offer(number, fit := view.few.fit(grown), limit)
            if self._exact:
                return
            held = [node.kind == PRODUCT and node.loose and len(node.free) < len(free) for node in fit.nodes]
            if any(held) and fit.error < 0.7 * parent.error:
                freed = tuple(
                    node._replace(free=free) if each else node for node, each in zip(fit.nodes, held, strict=True)
                )
                self._offer(number, view.few.fit(freed), limit)

    def _is_new(self, number: int, fit: Fitted) -> bool:
        key = (
            number,
            hash(tuple(sorted(node.kind for node in fit.nodes))),
            round(100 * math.log(fit.error + self.floor)),
        )
        count = len(self._seen)
        self._seen.add(key)
        return len(self._seen) > count

    def _score(self, view: _View, fit: Fitted) -> float:
        return view.few.count * math.log(fit.error + self.floor) + SIZE_PRICE * size(fit.nodes)

    def _offer(self, number: int, fit: Fitted, limit: float) -> None:
        view = self.views[number]
        runaway = any(
            np.abs(node.exponents).max() > 40 if node.kind == PRODUCT else abs(node.number) > 8 for node in fit.nodes
        )  # an exponential in disguise
        if runaway or not fit.error < math.inf or len(fit.jacobian) > view.few.count / 2:
            return
        score = self._score(view, fit)
        self._record = min(self._record, score)
        if fit.error < max(1e-18, self.floor):
            self._conclude(view, fit)
        if score < limit and self._is_new(number, fit):
            queue = self._queues[min(size(fit.nodes), LARGEST) // 2]
            heapq.heappush(
                queue,
                (
                    score + view.few.count * (LINK_HANDICAP * bool(number) + _raggedness(fit.nodes)),
                    len(self._seen),
                    number,
                    fit.nodes,
                ),
            )

    def _conclude(self, view: _View, fit: Fitted) -> None:
        """An exact fit loses all that it can do without."""
        exact = max(1e-18, self.floor)
        while smaller := next((each for each in map(view.few.fit, reductions(fit.nodes)) if each.error < exact), None):
            fit = smaller
        self._judge(view, snapped(view.few, fit, self.floor))
        result = self.loss.fit(self._best)
        self._exact = result is not None and result.error < exact

    def _judge(self, view: _View, fit: Fitted) -> None:
        if not fit.error < math.inf:
            return
        for formula in spellings(self.space, fit.nodes, self.columns):
            whole = formula if view.inverse is None else algebra.call(view.inverse, formula)
            laws = [algebra.split([algebra.encode(each)]) for each in (whole, contracted(whole))]
            self._best = min(self._best, *laws, key=self.loss.cost)


def _raggedness(nodes: Skeleton) -> float:
    """Exponents close to round ones are a sign of the right track. In logarithms of a factor on the error."""
    doubled = 2 * np.array([node.exponents for node in nodes])
    rare = sum(node.kind not in (PRODUCT, BRACKET, Op.EXP) for node in nodes)
    return float(
        RAGGED * rare
        + RAGGED * np.minimum(2 * np.abs(doubled - doubled.round()) + 0.4 * (doubled.round() % 2), 0.6).sum()
    )
