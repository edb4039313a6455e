"""Streams of random numbers, and where chains start."""

import math
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, PointLike, StartLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.coerce import (
    ModelKeywords,
    TargetLike,
    as_model,
    is_distribution,
    is_program,
)
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.search import Optima
from mcmc_widgets.survey.survey import survey_of


def stream(seed: int, chain: int, step: int) -> Generator:
    """Return the random number generator of one chain, for a restart at `step`."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(chain, step)))


def resolve_starts(
    target: TargetLike, start: StartLike | None, chains: int, model: ModelKeywords | None = None
) -> tuple[Model, Array | None]:
    """Return the target at its start and, if `start` has one point for each chain, those points."""
    if is_distribution(target) or is_program(target):
        target, model = as_model(target, None, model), None
    rows = _one_a_chain(start, chains, getattr(target, "dim", None))
    if rows is None:
        return as_model(target, cast(PointLike | None, start), model), None
    if len(rows) != chains:
        raise TargetError(
            f"start has {len(rows)} points, but chains={chains}. Give one, or one each."
        )
    target = as_model(target, rows[0], model)
    points = [target.space.position(row) for row in rows]
    for point in points[1:]:
        target.check_start(point)
    return target, np.array(points)


def _one_a_chain(start: Any, chains: int, dim: int | None) -> list[Any] | None:
    if hasattr(start, "iterrows"):
        return [row for _, row in start.iterrows()] if len(start) > 1 else None
    is_list = isinstance(start, list | tuple) or (isinstance(start, np.ndarray) and start.ndim > 0)
    if not is_list or len(start) < 2:
        return [start[0]] if is_list and len(start) == chains == 1 and np.ndim(start) == 2 else None
    nested = isinstance(start[0], Mapping) or np.ndim(start[0]) > 0
    return list(start) if nested or (dim == 1 and len(start) == chains) else None


def scattered(target: Model, found: Optima, seed: int, chain: int) -> Vector:
    """Return a start a few standard deviations from the target's, so that chains can disagree.

    If the target's start is far below every mode, the chains start near the modes in turn.
    """
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(chain, 0, 0)))
    coordinates, modes = found.guess_near(target.start), [mode for mode, _ in found.modes]
    centre = coordinates.from_user(target.start)
    lowest = min((mode.log_density for mode in modes), default=-math.inf)
    if reparameterised(coordinates, target).probe(centre) < lowest - 2 * negligible(target.dim):
        coordinates, centre = modes[chain % len(modes)].coordinates, np.zeros(target.dim)
    return _near(target, coordinates, centre, rng)


def _near(target: Model, coordinates: Coordinates, centre: Vector, rng: Generator) -> Vector:
    seen = reparameterised(coordinates, target)
    floor = seen.probe(centre) - 5 * negligible(2 * target.dim)
    for attempt in range(40):
        z = centre + 2 * 0.8**attempt * rng.standard_normal(target.dim)
        if floor < seen.probe(z) < math.inf:
            return coordinates.to_user(z)
    return coordinates.to_user(centre)


def default_starts(
    target: Model, sampler: BoundSampler, found: Optima | None, chains: int, seed: int
) -> Array:
    """Return `(chain, dim)` starts. Without a search, the first is exactly the target's start."""
    starts = np.tile(target.start, (chains, 1))
    survey = survey_of(target)
    continuous = survey.continuous
    if sampler.moves_are_known and continuous.dim:
        with np.errstate(all="ignore"):
            for chain in range(0 if found else 1, chains):
                known = found or Optima(survey.at_start, [])
                starts[chain, ~target.space.integers] = scattered(continuous, known, seed, chain)
    return starts
