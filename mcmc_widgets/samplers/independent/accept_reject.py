"""Rejection sampling under an envelope."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arguments import as_number
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.independent.candidates import require_proposal
from mcmc_widgets.samplers.independent.proposals import (
    SEARCH_EVALUATIONS,
    fitted_t,
    log_pdf,
)
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.survey.ascent import completed
from mcmc_widgets.survey.survey import survey_of


@declare(strict=True, kind="candidates")
def accept_reject(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    proposal: Distribution | None = None,
    log_bound: float | None = None,
    state: "Batch | None" = None,
) -> Iterator[Step]:
    """Draw points under the envelope `M q`, and keep those that are also under the density.

    Von Neumann (1951). `proposal` is `q`, a SciPy distribution, by default a Student t fitted to
    the target. `log_bound` is `log M`, by default just enough to cover the density.

    Examples
    --------
    >>> run = mw.sample(
    ...     stats.beta(2, 2), accept_reject, proposal=stats.uniform(), log_bound=np.log(1.5),
    ...     seed=1, progress=False,
    ... )
    >>> round(run.acceptance_rate, 1)
    0.7
    """
    q = fitted_t(target) if proposal is None else _checked(target, proposal)
    log_m = target.shared(_cover, q) if log_bound is None else as_number("log_bound", log_bound)

    def envelope(points: Array) -> Vector:
        return log_m + log_pdf(q, points)

    log_p = target(x)
    _, batch, used = state if state and state.proposal is q else (q, draw_from(q, rng, 256), 0)
    while True:
        for point, ceiling in zip(batch[used:], envelope(batch)[used:].tolist(), strict=True):
            log_p_point = target(point)
            if log_p_point > ceiling + 1e-9:
                raise _uncovered(target, q, point, log_m + log_p_point - ceiling)
            accept_prob = min(1.0, math.exp(log_p_point - ceiling)) if ceiling > -math.inf else 0.0
            u = rng.random()
            accepted = u < accept_prob
            if accepted:
                x, log_p = point, log_p_point
            used += 1
            left = Batch(q, batch, used)
            yield Step(x, log_p, point, accepted, accept_prob, u=u, envelope=envelope, state=left)
        batch, used = draw_from(q, rng, 256), 0


class Batch(NamedTuple):
    """A batch of draws from the proposal. SciPy takes as long for one draw as for hundreds."""

    proposal: object
    points: Array
    used: int


def _checked(target: Model, q: Distribution) -> Distribution:
    """Return `q`, unless the target has mass beyond the ends of its support."""
    require_proposal(target, q)
    if hasattr(q, "support") and target.dim == 1:
        (low, high), step = q.support(), 1e-6 * target.widths[0]
        for outside in (low - step, high + step):
            if math.isfinite(outside) and target.probe([outside]) > target(target.start) - 12:
                raise SamplerError(
                    f"The envelope does not cover the density: the proposal is zero outside "
                    f"({low:g}, {high:g}), and the target is not. Use a wider proposal."
                )
    return q


def _cover(target: Model, q: Distribution) -> float:
    """Return the log of the largest `p / q` that a search can find, plus a margin."""
    points = draw_from(q, np.random.default_rng(0), SEARCH_EVALUATIONS)
    starts = list(points[np.argsort(_log_ratios(target, q, points))[-3:]])
    # A narrow mode can lie between all of those points.
    found = completed(survey_of(target).search.until(SEARCH_EVALUATIONS))
    starts += [mode.position for mode, _ in found.modes]
    return max(_cover_near(target, q, start) for start in starts)


def _cover_near(target: Model, q: Distribution, x: Vector) -> float:
    """Return the log of the peak of `p / q` above `x`, plus a margin, from a random search."""
    rng, size, best = np.random.default_rng(0), 0.1, float(_log_ratios(target, q, x[None])[0])
    for _ in range(20 + 10 * target.dim):
        tried = x + size * target.widths * rng.standard_normal((8, target.dim))
        ratios = _log_ratios(target, q, tried)
        size *= 2 if ratios.max() > best else 1 / 2
        if ratios.max() > best:
            x, best = tried[ratios.argmax()], float(ratios.max())
    return best + math.log(1.1)


def _log_ratios(target: Model, q: Distribution, points: Array) -> Vector:
    with np.errstate(all="ignore"):
        ratios = np.array(target.try_batch(points)) - log_pdf(q, points)
    return np.where(np.isfinite(ratios), ratios, -math.inf)


def _uncovered(target: Model, q: Distribution, point: Vector, needed: float) -> SamplerError:
    """Return the error for a point above the envelope, with a bound that covers the rest too."""
    enough = max(_cover_near(target.fork(), q, point), target.shared(_cover, q))
    advice = (
        "No log_bound will do, since the proposal's tails are lighter than the target's: widen it."
        if enough > needed + 2 * negligible(target.dim)
        else f"Raise log_bound to {math.ceil(100 * enough) / 100:.10g}, or widen the proposal."
    )
    return SamplerError(
        f"The envelope does not cover the density at {target.describe(point)}. {advice}"
    )


@caption_of(
    accept_reject,
    when_none_kept="The envelope is far above the density almost everywhere. Lower log_bound, "
    "choose a proposal nearer the target, or use a Markov chain, as one must in more than a few "
    "dimensions.",
)
def caption(step: Step, say: Say) -> str:
    fate = (
        "under the density, so it is kept"
        if step.accepted
        else "above the density, so it is thrown away"
    )
    return (
        f"Drew {say(step.proposal)}, where the density is {number(step.accept_prob)} of the "
        f"envelope's height. A random height, u = {number(step.u)}, is {fate}."
    )
