"""Nested sampling."""

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import Runaway
from mcmc_widgets.base.formatting import number, ratio
from mcmc_widgets.base.limits import MAX_PARTICLES
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.independent.proposals import MAX_REFITS
from mcmc_widgets.samplers.particles.moves import move
from mcmc_widgets.samplers.particles.source import MIN_INSIDE, RESTART, Particles, Source
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.population import Population, log_sum, systematic
from mcmc_widgets.samplers.protocol.settings import NO_SLIDER, Range
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.survey.improper import IMPROPER

SHELL = 0.15
"""The share of the live points that one step retires, and replaces all at once."""
REMAINDER = 0.1
"""A run ends when the volume left, all at the best likelihood yet, would add only this share."""
FARTHEST = 1e4
"""The run is stopped if all live points are this number of the prior's ranges outside it."""


@declare(
    strict=True,
    kind="particles",
    accept_test=False,
    walkers=lambda settings, dim: settings["live"],
    columns=("log_volume", "log_evidence", "log_evidence_error", "from_prior", "too_narrow"),
    mode_advice="Use more live points, or a proposal that covers every mode",
)
def nested(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    live: Annotated[int, Range(50, 5000, 20, MAX_PARTICLES), NO_SLIDER] = 500,
    proposal: Distribution | None = None,
    state: "Nest | None" = None,
) -> Iterator[Step]:
    """Divide the prior into shells of rising likelihood, and add up likelihood × volume.

    Skilling (2006). The lowest of `n` points leaves about `exp(-1 / n)` of the volume inside it.
    The points start from `proposal`, or the prior if the target has `sample_prior`, or else a wide
    Student t. If that t proves too narrow, they start again from a wider one. It ends when the
    remaining volume could add little.

    Examples
    --------
    >>> run = mw.sample(targets.normal_mean(), nested, seed=1, progress=False)
    >>> round(run.log_evidence)
    -29
    """
    source, nest = Source(target, proposal, state.refits if state else ()), state
    if nest is None or len(nest.live.points) != live:
        nest = _draw(source, live, rng)
        yield _step(source, nest)
    while not _is_done(nest) or (nest.wider and source.can_refit):
        if nest.wider:
            source = Source(target, proposal, (*nest.refits, nest.wider))
            nest = _draw(source, live, rng)
        else:
            floor = _floor(nest.live.log_likelihood)
            nest = _retire(nest, floor)
            new = _replacements(source, nest.live, floor, live - len(nest.live.points), rng)
            nest = _checked(source, nest._replace(live=nest.live.joined(new)))
        yield _step(source, nest)


class Nest(NamedTuple):
    live: Particles
    reach: Array
    """The box, as `(2, dim)`, that the live points stay in if the evidence is finite."""
    refits: tuple[Coordinates, ...]
    shells: tuple[Population, ...] = ()
    log_volume: float = 0.0
    """The share of the prior that the live points are spread over."""
    log_retired: float = -math.inf
    """The log of the evidence in the retired shells."""
    wider: Coordinates | None = None
    """A better t, if the finished run has spread too far beyond its source."""


def _draw(source: Source, size: int, rng: Generator) -> Nest:
    first = source.draw(rng, size)
    return Nest(first, _reach(source, first), source.refits)


def _retire(nest: Nest, floor: float) -> Nest:
    """Make a shell of the live points at or below `floor`, each weighted by likelihood × volume."""
    order = np.argsort(nest.live.log_likelihood, kind="stable")
    # Points that tie go together, as on a plateau (Fowlie, Handley and Su 2021).
    size = int((nest.live.log_likelihood <= floor).sum())
    lowest, among = nest.live.take(order[:size]), len(order) - np.arange(size, dtype=float)
    log_volumes = nest.log_volume - np.cumsum(1 / among)
    log_weights = lowest.log_likelihood + log_volumes + np.log(np.expm1(1 / among))
    return nest._replace(
        live=nest.live.take(order[size:]),
        shells=(
            *nest.shells,
            Population(lowest.points, lowest.log_density, log_weights, live=among),
        ),
        log_volume=float(log_volumes[-1]),
        log_retired=log_sum(np.append(log_weights, nest.log_retired)),
    )


def _checked(source: Source, nest: Nest) -> Nest:
    """Stop live points that have run off. At the end, compare the result with its source."""
    points = nest.live.points
    if ((points < nest.reach[0]) | (points > nest.reach[1])).any(axis=1).all():
        where = source.target.describe(points[0])
        raise Runaway(f"The live points ran off, and were stopped at {where}. {IMPROPER}")
    if not _is_done(nest):
        return nest
    whole = _population(nest).whole()
    chosen = systematic(whole.weights, len(whole.points), 0.5)
    return nest._replace(wider=source.wider(whole.points[chosen]))


def _reach(source: Source, first: Particles) -> Array:
    """Return `Nest.reach`. A vague prior on a scale spans decades, so logs are used."""
    plain, points = Coordinates(), first.points
    if source.is_prior:
        plain = Coordinates.unbounded(source.target.space)
        points = plain.from_user(points[first.log_likelihood > -math.inf])
    low, high = np.quantile(points, [0.1, 0.9], axis=0)
    with np.errstate(over="ignore"):
        ends = plain.to_user(np.array([low, high]) + FARTHEST * np.outer([-1, 1], high - low))
    return np.sort(ends, axis=0)


def _floor(log_likelihood: Vector) -> float:
    """Return the log-likelihood of the next contour. It stays below a large plateau."""
    ordered = np.sort(log_likelihood)
    floor = ordered[int(SHELL * len(ordered)) - 1]
    return float(floor if floor < ordered[-1] else ordered[ordered < floor][-1])


def _is_done(nest: Nest) -> bool:
    best = nest.live.log_likelihood.max()
    is_flat = nest.live.log_likelihood.min() == best
    return bool(is_flat or best + nest.log_volume < nest.log_retired + math.log(REMAINDER))


def _replacements(
    source: Source, inside: Particles, floor: float, size: int, rng: Generator
) -> Particles:
    """Draw from the prior above `floor`, by copying points there and moving the copies."""

    def constrained(particles: Particles) -> Vector:
        return np.where(particles.log_likelihood > floor, particles.log_prior, -math.inf)

    order = rng.permutation(len(inside.points))
    parents = min(size, math.ceil(len(order) / 2))
    guides = inside.points[order[parents:] if len(order) >= MIN_INSIDE else np.tile(order, 2)]
    copies = inside.take(np.resize(order[:parents], size))
    return move(source, copies, guides, constrained, rng).particles


def _population(nest: Nest) -> Population:
    live, size = nest.live, len(nest.live.points)
    return Population(
        live.points,
        live.log_density,
        live.log_likelihood + nest.log_volume - math.log(size),
        live=size - np.arange(size, dtype=float),
        retired=nest.shells,
        culled=nest.shells[-1].points if nest.shells else None,
    )


def _step(source: Source, nest: Nest) -> Step:
    population = _population(nest)
    whole = population.whole()
    assert whole.log_weights is not None
    notes = {
        "log_volume": nest.log_volume,
        "log_evidence": log_sum(whole.log_weights),
        "log_evidence_error": math.sqrt(whole.variance_of_sum(whole.weights[:, None])[0]),
        "from_prior": source.is_prior,
        "too_narrow": nest.wider is not None,
    }
    return Step(*nest.live.highest, population=population, notes=notes, state=nest)


@caption_of(
    nested,
    progress={"log_volume": "log volume", "log_evidence": "log evidence"},
    labels={"population": "live points", "culled": "just retired"},
)
def caption(step: Step, say: Say) -> str:
    nest = step.state
    if not nest.shells:
        source = (
            "prior" if note(step, "from_prior") else "proposal, which takes the place of a prior"
        )
        return f"Drew {len(nest.live.points):,} live points from the {source}."
    ending = " The remaining volume can add little, so the run ends." if _is_done(nest) else ""
    return (
        f"Replaced the {len(nest.shells[-1].points):,} points of lowest likelihood by new ones "
        f"inside their contour, which holds {ratio(nest.log_volume)} of the prior. The log "
        f"evidence is {number(note(step, 'log_evidence'), 4)} so far."
        f"{RESTART if nest.wider and len(nest.refits) < MAX_REFITS else ending}"
    )
