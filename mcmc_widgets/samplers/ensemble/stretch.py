"""The affine-invariant ensemble sampler, as in emcee."""

import math
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.base.limits import MAX_WALKERS
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.ensemble.walkers import Walker, scatter
from mcmc_widgets.samplers.protocol.captions import Say, metropolis_test, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.population import Population
from mcmc_widgets.samplers.protocol.settings import NO_SLIDER, Range
from mcmc_widgets.samplers.protocol.step import Step


@declare(
    strict=True,
    kind="ensemble",
    walkers=lambda settings, dim: _count(settings["walkers"], dim),
    step_size=lambda p: p.width,
)
def stretch(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    walkers: Annotated[int, Range(4, 64, 2, MAX_WALKERS)] = 16,
    a: Annotated[float, Range(1.1, 10, least=1.001)] = 2.0,
    step_size: Annotated[float, NO_SLIDER] = 1.0,
    state: tuple[Array, Vector] | None = None,
) -> Iterator[Step]:
    """Move each walker along the line through another, stretching their distance by up to `a`.

    Goodman and Weare (2010). A random half of the walkers move at once, with partners from the
    other half (Foreman-Mackey et al. 2013). There are at least `2 d + 2` walkers, and they start
    within about `step_size` of `x`. One step moves them all, and all are draws. `position` is the
    first walker's.

    Examples
    --------
    >>> len(next(stretch(targets.banana(), [0, 0], np.random.default_rng(1))).others)
    15
    """
    count = _count(walkers, x.size)
    kept = [Walker(x, target(x))] if state is None else list(map(Walker, *state))[:count]
    ensemble = kept + scatter(target, x, step_size, count - len(kept), rng)
    points, log_p = (np.array(each) for each in zip(*ensemble, strict=True))
    halves = slice(count // 2), slice(count // 2, count)
    while True:
        order = np.arange(count)
        rng.shuffle(order[1:])  # Walker 0 stays in front, since its move is the one that is shown.
        before, points, log_p = points, points.take(order, 0), log_p[order]
        picks, spans, u = rng.random((3, count))
        z = ((a - 1) * spans + 1) ** 2 / a  # Its density is proportional to 1 / sqrt(z).
        log_stretch, log_u = (x.size - 1) * np.log(z), np.log(u)
        for moving, still in (halves[::-1], halves):
            partners = points[still].take((picks[moving] * len(points[still])).astype(int), 0)
            proposals = partners + z[moving, None] * (points[moving] - partners)
            log_p_proposals = target.batch(proposals)
            log_ratios = log_p_proposals - log_p[moving]
            accepted = log_u[moving] < log_ratios + log_stretch[moving]
            np.copyto(points[moving], proposals, where=accepted[:, None])
            np.copyto(log_p[moving], log_p_proposals, where=accepted)
        points, log_p = points.take(restored := order.argsort(), 0), log_p[restored]
        yield Step(
            points[0],
            float(log_p[0]),
            proposals[0],
            bool(accepted[0]),
            math.exp(min(0.0, log_ratios[0] + log_stretch[0])),
            u=float(u[0]),
            log_ratio=float(log_ratios[0]),
            others=points[1:],
            links=[(partners[0], proposals[0] if z[0] > 1 else before[0])],
            population=Population(points, log_p),
            notes={"z": float(z[0]), "log_hastings": float(log_stretch[0])},
            state=(points, log_p),
        )


def _count(walkers: int, dim: int) -> int:
    """Return the number of walkers to use. Fewer than `2 dim + 2` cannot span the space well."""
    return max(walkers, 2 * dim + 2)


@caption_of(stretch, labels={"others": "walkers", "links": "line to partner"})
def caption(step: Step, say: Say) -> str:
    return (
        f"Each of {len(step.state[0])} walkers proposed a move. The first multiplied its distance "
        f"from another walker by {number(note(step, 'z'))}, to reach {say(step.proposal)}. "
        f"{metropolis_test(step)}"
    )
