"""Rejection sampling under an envelope."""

import math
from collections.abc import Iterator
from typing import Any

from numpy.random import Generator

from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.arguments import as_number
from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.errors import SamplerError
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.declaration import declare
from mcmc_widgets.samplers.proposals import fitted_t, log_pdf, lowest_cover
from mcmc_widgets.samplers.step import Step
from mcmc_widgets.samplers.words import Say, number

ADVICE = (
    "The envelope is far above the density almost everywhere. Lower log_bound, choose a proposal "
    "nearer the target, or use a Markov chain, as one must in more than a few dimensions."
)


def caption(step: Step, say: Say) -> str:
    fate = "under the density: kept" if step.accepted else "above the density: thrown away"
    return (
        f"A dart at {say(step.proposal)}, where the density is {number(step.accept_prob)} of the "
        f"envelope. It landed {number(step.u)} of the way up, {fate}."
    )


@declare(independent=ADVICE, caption=caption)
def accept_reject(
    target: Target,
    x: Vector,
    rng: Generator,
    *,
    proposal: Any = None,
    log_bound: float | None = None,
) -> Iterator[Step]:
    """Throw darts under the envelope `M q`, and keep those that also fall under the density.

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
    q = fitted_t(target) if proposal is None else proposal
    _check_reach(target, q)
    log_m = lowest_cover(target, q) if log_bound is None else as_number("log_bound", log_bound)

    def envelope(points: Array) -> Vector:
        return log_m + log_pdf(q, points)

    log_p = target(x)
    while True:
        darts = draw_from(q, rng, 256)  # SciPy takes as long over one draw as over hundreds.
        for dart, roof in zip(darts, envelope(darts).tolist(), strict=True):
            log_p_dart = target(dart)
            if log_p_dart > roof + 1e-9:
                raise SamplerError(
                    f"The envelope does not cover the density at {target.describe(dart)}. Raise "
                    f"log_bound above {log_m + log_p_dart - roof:.6g}, or widen the proposal."
                )
            accept_prob = math.exp(min(0.0, log_p_dart - roof))
            u = rng.random()
            accepted = u < accept_prob
            if accepted:
                x, log_p = dart, log_p_dart
            yield Step(x, log_p, dart, accepted, accept_prob, u=u, envelope=envelope)


def _check_reach(target: Target, q: Any) -> None:
    """No dart ever lands where the proposal is zero, so look there for density left uncovered."""
    if not hasattr(q, "logpdf"):
        raise TypeError(f"proposal must be a SciPy distribution, such as stats.norm(), not {q!r}.")
    if not hasattr(q, "support") or target.dim > 1:
        return
    low, high = q.support()
    step = 1e-6 * target.widths[0]
    for outside in (low - step, high + step):
        if math.isfinite(outside) and target.probe([outside]) > target(target.start) - 12:
            raise SamplerError(
                f"The envelope does not cover the density: the proposal is zero outside "
                f"({low:g}, {high:g}), and the target is not. Use a wider proposal."
            )
