"""The survey of a target with integers: which states have mass, and whether the draws reach them.

A sampler redraws each integer with everything else fixed, so it can be trapped although its ESS
is large. The survey is not trapped in that way. It moves several integers at once, jumps to random
states, and optimises the continuous parameters again in each state.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.maps.conditional import ConditionalDensity
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.ascent import Pausable
from mcmc_widgets.survey.climb import CORE_SHARE, WELL_VISITED, Mode, climb, in_core, weighed
from mcmc_widgets.survey.curvature import fit_axes
from mcmc_widgets.survey.fit import log_sum
from mcmc_widgets.survey.results import Unreached
from mcmc_widgets.survey.search import calls_made

State: TypeAlias = tuple[int, ...]
"""The values of all the integers."""

JOINT_MOVES = 80
"""The moves of several integers by 1 that are tried from a state: all of them, for up to four."""
REACH = 100
"""How far from the first state a random one may lie, along an integer with an open range."""


class Cell(NamedTuple):
    """One state, or with continuous parameters, the core of one mode in that state."""

    state: State
    log_mass: float
    mode: Mode | None = None

    def holds(self, continuous: Array) -> Flags:
        """Mark the rows of continuous parameters that lie in this cell, given its state."""
        if self.mode is None:
            return np.ones(len(continuous), bool)
        return in_core(self.mode.squared_distance(continuous), continuous.shape[1])


class StateSearch:
    """A best-first search over the states, from some given ones and then from random ones."""

    def __init__(self, target: Model, evaluations: float) -> None:
        self._target, self._whole = target, target.space.integers
        self._given = ConditionalDensity(target, np.flatnonzero(~self._whole))
        self._evaluations, self._rng = evaluations, np.random.default_rng(0)
        self._low, self._high = target.space.ranges[self._whole].T
        self._tried: set[tuple[State, int]] = set()
        self._heaviest = -math.inf
        self.cells: dict[State, list[Cell]] = {}

    def run(self, seeds: Sequence[State], modes: Sequence[Mode]) -> Pausable[list[Cell]]:
        """Return the cells that were found. Each of `modes` is followed from state to state."""
        roots: list[tuple[int, Mode | None]] = [*enumerate(modes)] or [(0, None)]
        near = itertools.product(seeds, roots)
        far = ((state, roots[0]) for state in self._random_states(seeds[0]))
        end = calls_made(self._target) + self._evaluations
        for state, (root, mode) in itertools.chain(near, far):
            if (spent := calls_made(self._target)) >= end:
                break
            # One broad mode must not use up the calls that could find another.
            pause = min(end, spent + self._evaluations / (2 + len(seeds) * len(roots)))
            yield from self._spread(state, root, mode, pause)
        return [cell for cells in self.cells.values() for cell in cells]

    def _spread(self, state: State, root: int, mode: Mode | None, end: float) -> Pausable[None]:
        """Go uphill from `state`, and then through all the states around that have some mass."""
        frontier: list[tuple[float, State, Cell]] = []  # Each state enters it only once.
        top, states = -math.inf, iter([state])
        while True:
            for each in states:
                if calls_made(self._target) >= end:
                    return
                if (each, root) not in self._tried:
                    self._tried.add((each, root))
                    if cell := (yield from self._measure(each, mode)):
                        heapq.heappush(frontier, (-cell.log_mass, each, cell))
            if not frontier:
                return
            best = heapq.heappop(frontier)[2]
            if best.log_mass <= top and best.log_mass < self._heaviest - negligible(0) / 2:
                return
            top, states, mode = max(top, best.log_mass), self._neighbours(best.state), best.mode

    def _measure(self, state: State, near: Mode | None) -> Pausable[Cell | None]:
        """Add the cell of `state` that lies nearest to the mode `near`, if it has any mass."""
        held = self._given.held = self._target.start.copy()
        held[self._whole] = state
        log_mass, mode = self._given.probe(near.position if near else []), None
        yield
        if near and log_mass > -math.inf:
            origin = np.zeros(self._given.dim)
            mode = yield from climb(self._given, fit_axes(self._given, near.coordinates, origin))
            known = self.cells.get(state, ())
            if mode.rising or any(cell.holds(mode.position[None])[0] for cell in known):
                return None
            log_mass = (yield from weighed(self._given, mode, [])).log_mass + math.log(CORE_SHARE)
        if not math.isfinite(log_mass):
            return None
        self._heaviest = max(self._heaviest, log_mass)
        self.cells.setdefault(state, []).append(cell := Cell(state, log_mass, mode))
        return cell

    def _neighbours(self, state: State) -> Iterator[State]:
        """Return the states that differ by 1 in one integer, or in several as tied ones must."""
        count = len(state)
        if 3**count <= JOINT_MOVES + 1:
            moves = np.array([*itertools.product((-1, 0, 1), repeat=count)])
        else:
            moved = self._rng.random((JOINT_MOVES, count)) < 3 / count
            joint = moved * self._rng.choice([-1, 1], moved.shape)
            moves = np.vstack([np.eye(count, dtype=int), -np.eye(count, dtype=int), joint])
        states = state + moves[np.argsort(np.abs(moves).sum(axis=1), kind="stable")]
        inside = ((self._low <= states) & (states <= self._high)).all(axis=1)
        return map(tuple, states[inside].tolist())

    def _random_states(self, first: State) -> Iterator[State]:
        """Return random states from the whole range."""
        low = np.where(np.isfinite(self._low), self._low, np.subtract(first, REACH)).astype(int)
        high = np.where(np.isfinite(self._high), self._high, np.add(first, REACH)).astype(int)
        # With ten draws for each state, hardly one of a small range is left out.
        count = min(self._evaluations, 10 * math.prod((high - low + 1).tolist()))
        return (tuple(self._rng.integers(low, high + 1).tolist()) for _ in range(int(count)))


def states_of(target: Model, positions: Array) -> list[State]:
    return [*map(tuple, positions[:, target.space.integers].astype(int).tolist())]


def unreached(target: Model, cells: Sequence[Cell], early: Array, late: Array) -> Unreached | None:
    """Compare the cells with the first and the second half of the draws.

    The cells that the first half visits have a known mass, and the second half says what share of
    the chains' time that is. That gives the mass within the chains' reach. The other cells are
    visited too seldom if their mass is more than the second half's visits to them account for.
    """
    before, after = (_visits(target, cells, half) for half in (early, late))
    log_masses, seen = np.array([cell.log_mass for cell in cells]), before > 0
    if (known := float(after[seen].sum())) < WELL_VISITED or seen.all():
        return None
    log_reach = log_sum(log_masses[seen]) - math.log(known)
    new = float(after[~seen].sum())
    odds = math.exp(min(log_sum(log_masses[~seen]) - log_reach, 30)) - new
    if odds <= 0:
        return None
    heaviest = cells[int(np.where(seen, -math.inf, log_masses).argmax())]
    position: Vector = target.start.copy()
    position[target.space.integers] = heaviest.state
    if heaviest.mode:
        position[~target.space.integers], odds = heaviest.mode.tidy_position, odds / CORE_SHARE
    share, values = odds / (1 + odds), target.space.values(position)
    return Unreached(share, (share + new) / known, values, target.describe(position))


def _visits(target: Model, cells: Sequence[Cell], positions: Array) -> Vector:
    """Return the share of `positions` in each cell."""
    rows: dict[State, list[int]] = {}
    for row, state in enumerate(states_of(target, positions)):
        rows.setdefault(state, []).append(row)
    continuous = positions[:, ~target.space.integers]
    counts = [c.holds(continuous[rows[c.state]]).sum() if c.state in rows else 0 for c in cells]
    return np.asarray(np.divide(counts, len(positions)))
