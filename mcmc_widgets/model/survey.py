"""What can be learned of a target before sampling it: its modes and its scale."""

import math
import time
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.climb import Mode, OutOfTime, ascend, climb, fit_axes
from mcmc_widgets.model.coerce import as_target
from mcmc_widgets.model.coordinates import Coordinates
from mcmc_widgets.model.errors import TargetError
from mcmc_widgets.model.target import Target

REACHES = (4, 12, 30, 100)
"""How far the extra starts are scattered, in widths of the first mode."""


class Survey(NamedTuple):
    """The result of a search for modes."""

    at_start: Coordinates
    """Unbounded, centred on the start, and scaled by the width along each axis there."""
    summits: list[Mode]
    """Where the climbs ended, proper peaks or not."""

    @property
    def modes(self) -> list[tuple[Mode, float]]:
        """The proper peaks of some weight, heaviest first, each with its share of the mass."""
        if not self.summits:
            return []
        heaviest = max(summit.log_mass for summit in self.summits)
        peaks = sorted((s for s in self.summits if s.trusted), key=lambda s: -s.log_mass)
        masses = [math.exp(peak.log_mass - heaviest) for peak in peaks]
        pairs = zip(peaks, masses, strict=True)
        return [(peak, mass / sum(masses)) for peak, mass in pairs if mass > 0.02]

    @property
    def guess(self) -> Coordinates:
        """Coordinates in which the posterior should look round, as far as is known."""
        return self.modes[0][0].frame if self.modes else self.at_start


def survey(
    target: Target,
    *,
    starts: int = 16,
    evaluations: float = math.inf,
    seconds: float = math.inf,
    jacobian: bool = True,
) -> Survey:
    """Climb from the target's start, then from `starts` scattered points while the budget lasts.

    The scatter has a fixed stream of its own, so it takes nothing from any chain's.
    """
    if evaluations > 0:
        import_module("scipy.optimize")  # Now, so that a slow import does not use up the time.
    target, deadline = target.fork(), time.perf_counter() + seconds
    plain = Coordinates.unbounded(target, jacobian)
    u = plain.from_user(target.start)
    at_start, summits = plain.whitened(u, np.ones(target.dim)), []
    rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2**32 - 1,)))
    with np.errstate(all="ignore"):
        try:
            at_start = fit_axes(target, plain, u, deadline)
            if evaluations > 0:
                summits.append(climb(target, at_start, deadline))
            for attempt in range(starts):
                spent = target.tally.densities + target.tally.gradients
                if spent >= evaluations or sum(not s.trusted for s in summits) >= 4:
                    break
                # Opposite pairs, so that both sides are tried at every reach.
                if attempt % 2 == 0:
                    jump = REACHES[attempt // 2 % len(REACHES)] * rng.standard_normal(target.dim)
                jump = -jump
                summits += _try_start(target, Survey(at_start, summits), jump, deadline)
        except OutOfTime as late:
            if late.best is not None and not summits:
                at_start = plain.whitened(plain.from_user(late.best), np.asarray(at_start.scale))
    return Survey(at_start, summits)


def _try_start(target: Target, known: Survey, jump: Vector, deadline: float) -> list[Mode]:
    """Climb from one scattered start, and give its summit if that is new and not negligible."""
    frame = known.guess
    assert frame.scale is not None
    if frame.scale.ndim == 2:
        # Across a ridge too, not only along it: use each parameter's marginal width.
        jump = np.linalg.solve(frame.scale, np.linalg.norm(frame.scale, axis=1) * jump)
    seen = frame.apply(target)
    for _ in range(8):
        if seen.probe(jump) > -math.inf:
            break
        jump = jump / 2
    else:
        return []

    def is_known(x: Vector) -> bool:
        peaks = (summit for summit in known.summits if summit.trusted)
        return any(np.linalg.norm(peak.frame.from_user(x)) < 0.5 for peak in peaks)

    z, value = ascend(target, frame, jump, deadline, lambda z: is_known(frame.to_user(z)))
    highest = max(summit.log_density for summit in known.summits)
    if is_known(frame.to_user(z)) or value < highest - 30 - 5 * target.dim:
        return []
    summit = climb(target, fit_axes(target, frame, z, deadline), deadline)
    return [] if is_known(summit.position) else [summit]


def user_scale(frame: Coordinates) -> Array:
    """The matrix that turns a small move from the origin of `frame` into one in `x`."""
    assert frame.shift is not None
    steps = 1e-2 * np.eye(frame.shift.size)
    return (frame.to_user(steps) - frame.to_user(-steps)).T / 2e-2


def narrowest(frame: Coordinates, *, in_user_coordinates: bool) -> float:
    """The width of the narrowest direction of a whitened frame."""
    scale = user_scale(frame) if in_user_coordinates and frame.bounds else frame.scale
    assert scale is not None
    return float((scale if scale.ndim == 1 else np.linalg.svd(scale, compute_uv=False)).min())


class Optimum(NamedTuple):
    """The highest point that `find_map` found."""

    position: Vector
    log_density: float


def find_map(target: Any, start: Any = None) -> Optimum:
    """Find the highest mode, by climbing from the start and from sixteen points around it.

    No Jacobian enters: this is the mode of the density as it was written.

    Examples
    --------
    >>> from scipy import stats
    >>> find_map(stats.gamma(3)).position.round(3)
    array([2.])
    """
    model = searched = as_target(target, start)
    if model.outputs is not None:
        log_jacobian = model.outputs.log_jacobian
        searched = Target(lambda x: model(x) - log_jacobian(x), model.start)
    at_start, summits = survey(searched, jacobian=False)
    best = max(summits, key=lambda summit: summit.log_density)
    position = best.position
    # A climb with no end is stopped by rounding: far out, high up, or on an ever thinner spike.
    far = np.abs(position).max() > 1e30 or best.log_density > 1e15
    here, there = (narrowest(frame, in_user_coordinates=False) for frame in (at_start, best.frame))
    if best.rising or (not best.trusted and (far or there < 1e-9 * here)):
        raise TargetError(
            f"The log-density has no highest point: it was still rising at "
            f"{model.describe(position)}. Check its sign, and that every parameter has a prior. "
            "A hierarchical model can have no mode and still be sampled."
        )
    return Optimum(model.report(position), best.log_density)
