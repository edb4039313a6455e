"""Seeds, and where chains start."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from mcmc_widgets.model.arguments import as_count, as_point
from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.coerce import as_target
from mcmc_widgets.model.coordinates import Coordinates
from mcmc_widgets.model.errors import TargetError
from mcmc_widgets.model.survey import Survey
from mcmc_widgets.model.target import Target


def as_seed(seed: Any) -> int:
    """A whole number that can be reported and used again, drawn afresh if none was given."""
    if seed is None or isinstance(seed, Generator):
        return int(np.random.default_rng(seed).integers(2**31))
    return as_count("seed", seed, 0)


def stream(seed: int, chain: int, step: int) -> Generator:
    """The random numbers of one chain, from a restart at `step` on."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(chain, step)))


def resolve_starts(target: Any, start: Any, chains: int) -> tuple[Target, Array | None]:
    """The target at its start and, if `start` has one point a chain, those points."""
    if hasattr(target, "logpdf"):
        target = as_target(target)
    rows = _one_a_chain(start, chains, getattr(target, "dim", None))
    if rows is None:
        return as_target(target, start), None
    if len(rows) != chains:
        raise TargetError(
            f"start has {len(rows)} points, but chains={chains}. Give one, or one each."
        )
    model = as_target(target, rows[0])
    points = [as_point(row, model.coordinate_names) for row in rows]
    for point in points[1:]:
        model.check_start(point)
    return model, np.array(points)


def _one_a_chain(start: Any, chains: int, dim: int | None) -> list[Any] | None:
    if hasattr(start, "iterrows"):
        return [row for _, row in start.iterrows()] if len(start) > 1 else None
    is_list = isinstance(start, list | tuple) or (isinstance(start, np.ndarray) and start.ndim > 0)
    if not is_list or len(start) < 2:
        return [start[0]] if is_list and len(start) == chains == 1 and np.ndim(start) == 2 else None
    nested = isinstance(start[0], Mapping) or np.ndim(start[0]) > 0
    return list(start) if nested or (dim == 1 and len(start) == chains) else None


def scattered(target: Target, found: Survey, seed: int, chain: int) -> Vector:
    """A start a few widths from the target's own, so that chains have the chance to disagree.

    One that lies far below every mode moves to a mode, as the climb has already made that trip.
    """
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(chain, 0, 0)))
    frame = found.guess
    centre, modes = frame.from_user(target.start), found.modes
    if modes and frame.apply(target).probe(centre) < modes[0][0].log_density - 50 - 2 * target.dim:
        frame, centre = modes[chain % len(modes)][0].frame, np.zeros(target.dim)
    return _near(target, frame, centre, rng)


def _near(target: Target, frame: Coordinates, centre: Vector, rng: Generator) -> Vector:
    seen = frame.apply(target)
    floor = seen.probe(centre) - 100 - 10 * target.dim
    for attempt in range(40):
        z = centre + 2 * 0.8**attempt * rng.standard_normal(target.dim)
        if floor < seen.probe(z) < math.inf:
            return frame.to_user(z)
    return frame.to_user(centre)
