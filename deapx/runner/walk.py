"""A hill climber's way through a block of steps, by moves and by ordinary mutations alike.

A move costs no copy and no evaluation. An accepted one changes the solution in place, on a copy that is made once a
block, and the trail of accepted changes is kept. From it any solution on the way is rebuilt if somebody asks for it.
"""

from collections.abc import Callable, Iterator
from math import inf
from typing import Any, NamedTuple, Self

from deapx.core.moves import Move
from deapx.core.protocols import Individual
from deapx.runner.breeder import Breeder
from deapx.runner.deltas import try_moves, verified
from deapx.runner.limits import BudgetSpent

_TRIALS = 5  # of each move, before the first step
_EVERY_GENERATION_UNTIL, _THEN_EVERY = 4, 32
_new = tuple.__new__


class _Place:
    """A solution on the trail. Unless it is at hand, it is that of the place before, with one change."""

    __slots__ = ("before", "change", "cost", "move", "solution", "uid", "walk")

    def __init__(self, walk: "Walk", before: Any, move: Any, change: Any, cost: Any, uid: int) -> None:
        self.walk, self.before, self.move, self.change, self.cost, self.uid = walk, before, move, change, cost, uid
        self.solution: Individual = None

    def built(self) -> Individual:
        if self.solution is None:
            places = list(self._since_one_at_hand())
            solution = self.walk.clone(places[-1].before.solution)
            for place in reversed(places):
                if place.change is not None:
                    place.move.apply(solution, place.change)
            self.hold(solution)
        return self.solution

    def hold(self, solution: Individual) -> None:
        """From now on it is shared, and never changes."""
        solution.fitness.wvalues = (-self.cost,)
        setattr(solution, self.walk.run._uid, self.uid)
        self.solution, self.before = solution, None

    def _since_one_at_hand(self) -> Iterator["_Place"]:
        place = self
        while place.solution is None:
            yield place
            place = place.before


class MoveBirth(NamedTuple):
    """A `Birth` whose child and parent are built only when they are asked for."""

    operator: str
    improved: bool
    place: _Place
    move: Move
    change: Any
    cost: float
    uid: int

    spent = 1  # type: ignore[misc]

    @property
    def fallback(self) -> bool:
        return self.change is None

    @property
    def gain(self) -> float:
        return float(self.place.cost - self.cost) if self.improved else 0.0

    @property
    def parents(self) -> tuple[Individual]:
        return (self.place.built(),)

    @property
    def child(self) -> Individual:
        self.place.built()
        return self.place.walk.destination(self).built()


class Walk:
    """Use it in a `with`, which ends by making the last accepted solution the run's population."""

    def __init__(self, run: Breeder, solution: Individual) -> None:
        self.run, self.clone = run, run._clone
        self.cost = run.key(solution)
        """That of the current solution."""
        priced = run.key == run.cost  # a delta is one number
        self._moves = [variation.move if priced else None for variation in run._variations]
        self._sign = -solution.fitness.weights[0]
        self._in_place = not (run._choose or run._report or run._newcomers is not None)  # nobody sees each solution
        self._late = inf
        self._destinations: dict[int, _Place] = {}
        self._record: MoveBirth | None = None
        self._proposal: Any = None
        self._place: _Place
        self._solution: Individual
        self._arrive(solution)

    def __enter__(self) -> Self:
        if self.run.generation == 1:
            try_moves(self.run, self._solution, _TRIALS)
        return self

    def proposals(self, steps: int, limit: Callable[[], Any] = lambda: inf) -> Iterator[Any]:
        """The cost of a neighbour for each step. `limit` promises that none of a greater cost will be accepted."""
        run, moves, sign, in_place = self.run, self._moves, self._sign, self._in_place
        run._adopt_edits()
        lowest = run.key(run.best)
        names, budget, note, draws = run.operators, run._budget, run.births.append, run._probabilities.draws()
        self._late = run.evaluations + 0.9 * steps
        for _ in range(steps):
            if run.evaluations >= budget:
                raise BudgetSpent
            position = next(draws) if in_place else run._operator_for(self._solution)
            if (move := moves[position]) is None:
                if self._place.solution is None or self._record:
                    self._settle()
                self._proposal = run._neighbour(position, self._solution, limit())
                yield run.key(self._proposal)
                continue
            (delta, change), now = move.propose(self._solution), self.cost
            cost = now if change is None else now + sign * delta
            if not cost < inf:
                cost = self._evaluated_cost(move, change) if now == inf else inf
            run.evaluations += 1
            run._next_uid = uid = run._next_uid + 1
            self._proposal = _new(MoveBirth, (names[position], cost < now, self._place, move, change, cost, uid))
            note(self._proposal)
            if cost < lowest:
                self._record, lowest = self._proposal, cost
            if not in_place:
                self._settle()
                if run._report:
                    run._report(run, self._proposal)
            yield cost

    def accept(self) -> None:
        """Go on from the last proposal."""
        proposal = self._proposal
        if type(proposal) is not MoveBirth:
            self._arrive(proposal)
        elif proposal.change is None:
            return
        elif self._in_place:
            if self.run.evaluations > self._late and self._place.solution is None:
                self._place.hold(self._solution)  # a block's best is usually late, and is rebuilt from here
                self._late = inf
            if self._solution is self._place.solution:
                self._solution = self.clone(self._solution)
            proposal.move.apply(self._solution, proposal.change)
            self._place, self.cost = self.destination(proposal), proposal.cost
        else:
            self._arrive(proposal.child)
            if self.run._newcomers is not None:
                self.run._newcomers.append(self._solution)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind not in (None, BudgetSpent):  # a change may be half made
            self._solution = self._place.built()
        self._settle()
        generation = self.run.generation
        is_due = generation <= _EVERY_GENERATION_UNTIL or generation % _THEN_EVERY == 0
        if kind is None and is_due and any(self._moves):  # deltas drift in floats, and a wrong one stays for good
            self.run.population = [verified(self.run, self._solution)]

    def destination(self, birth: MoveBirth) -> _Place:
        if birth.uid not in self._destinations:
            self._destinations[birth.uid] = _Place(self, birth.place, birth.move, birth.change, birth.cost, birth.uid)
        return self._destinations[birth.uid]

    def _arrive(self, solution: Individual) -> None:
        self.cost, self.run.population = self.run.key(solution), [solution]
        self._place = _Place(self, None, None, None, self.cost, 0)
        self._solution = self._place.solution = solution

    def _settle(self) -> None:
        """Bring the run up to date. The current solution becomes a shared one."""
        run = self.run
        if self._place.solution is None:
            self._place.hold(self._solution)
            run.population = [self._solution]
        self._solution = self._place.solution
        if self._record and self._record.cost < run.cost(run.best):
            run.best = self.destination(self._record).built()
        self._record = None

    def _evaluated_cost(self, move: Move, change: Any) -> float:
        """No delta leads away from an infinite cost."""
        solution = self.clone(self._solution)
        if change is not None:
            move.apply(solution, change)
        return float(self._sign * self.run._value_of(solution))
