"""Warm-up: one driver that tunes any sampler's step size and whitens its target."""

import copy
import math

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.engine.adaptation.whitening import diagonal_if_enough, estimate_whitening
from mcmc_widgets.engine.bound_sampler import Setup

MAX_WARMUP = 2000
"""The most steps that a warm-up takes when its length is left open."""


class DualAveraging:
    """Nesterov's dual averaging of the log step size.

    Stan's constants suit trajectories, which are nearly all accepted. At a lower rate each verdict
    is closer to a coin toss, so the search is calmer, and leans on the first guess as it is.
    """

    KAPPA, T0 = 0.75, 10

    def __init__(self, step_size: float, target_accept: float) -> None:
        self._gamma, reach = (0.05, 10) if target_accept > 0.7 else (0.25, 1)
        self._anchor, self._goal = math.log(reach * step_size), target_accept
        self._count, self._shortfall, self._average = 0, 0.0, math.log(step_size)

    def update(self, accept_prob: float) -> float:
        """The step size to try next."""
        self._count += 1
        self._shortfall += (self._goal - accept_prob - self._shortfall) / (self._count + self.T0)
        log_step = self._anchor - math.sqrt(self._count) / self._gamma * self._shortfall
        log_step = min(max(log_step, -100), 100)
        self._average += (log_step - self._average) * self._count**-self.KAPPA
        return math.exp(log_step)

    @property
    def averaged(self) -> float:
        """The step size to keep."""
        return math.exp(self._average)


def window_edges(length: int) -> list[int]:
    """Where the windows that estimate the posterior's shape begin and end.

    As in Stan: a stretch to find the mass, then windows that double, then a stretch for the step
    size alone. That is a fifth of the whole, as samplers with one proposal a step are noisy.
    """
    if length < 40:
        return []
    edges, size, end = [min(75, length // 7)], 25, length - max(length // 5, 15)
    while edges[-1] + 3 * size <= end:
        edges.append(edges[-1] + size)
        size *= 2
    return [*edges, end]


class WarmUp:
    """Watches `length` steps, and after each says how the next should be taken."""

    SHORTEST = 15
    """In fewer steps than this, dual averaging only makes the first guess worse."""

    def __init__(self, setup: Setup, length: int | None, target_accept: float) -> None:
        length = MAX_WARMUP // 2 if length is None else length
        self.setup, self.length, self.taken = setup, length, 0
        self._first_step, self._goal = setup.settings["step_size"], target_accept
        self._steps = DualAveraging(self._first_step, target_accept)
        self._edges = window_edges(length)
        self._window: list[list[Vector]] = []
        scale = setup.coordinates.scale
        self._began_diagonal = scale is None or scale.ndim == 1

    def copy(self) -> "WarmUp":
        """One that goes on from here by itself."""
        twin = copy.copy(self)
        twin._steps, twin._window = copy.copy(self._steps), list(self._window)
        return twin

    @property
    def done(self) -> bool:
        return self.taken >= self.length

    def update(self, accept_prob: float, positions: list[Vector]) -> Setup:
        """`positions` has one point a chain, in the current coordinates."""
        self.taken += 1
        step_size, coordinates = self._steps.update(accept_prob), self.setup.coordinates
        if self._edges and self._edges[0] < self.taken <= self._edges[-1]:
            self._window.append(positions)
            if self.taken in self._edges:
                coordinates = coordinates.whitened(*estimate_whitening(np.array(self._window)))
                if self._began_diagonal:
                    coordinates = diagonal_if_enough(coordinates)
                # Whitened afresh, the target is again what the first guess was made for.
                self._steps, self._window = DualAveraging(self._first_step, self._goal), []
                step_size = self._first_step
        if self.done:
            step_size = self._steps.averaged
        self.setup = Setup({**self.setup.settings, "step_size": step_size}, coordinates)
        return self.setup
