"""Rejection sampling under an envelope."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from numpy.random import Generator

from mcmc_widgets.base.arguments import as_number
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SamplerError, SettingError
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.independent.proposals import cover_near, fitted_t, log_pdf, lowest_cover
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.declaration import declare
from mcmc_widgets.samplers.protocol.step import Step

ADVICE = (
    "The envelope is far above the density almost everywhere. Lower log_bound, choose a proposal "
    "nearer the target, or use a Markov chain, as one must in more than a few dimensions."
)


class Darts(NamedTuple):
    """Those not yet thrown. SciPy takes as long over one draw as over hundreds."""

    proposal: object
    points: Array
    thrown: int


def caption(step: Step, say: Say) -> str:
    fate = "under the density: kept" if step.accepted else "above the density: thrown away"
    return (
        f"A dart at {say(step.proposal)}, where the density is {number(step.accept_prob)} of the "
        f"envelope. It landed {number(step.u)} of the way up, {fate}."
    )


@declare(strict=True, kind="candidates", when_none_kept=ADVICE, caption=caption)
def accept_reject(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    proposal: Distribution | None = None,
    log_bound: float | None = None,
    state: Darts | None = None,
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
    _, darts, thrown = state if state and state.proposal is q else (q, draw_from(q, rng, 256), 0)
    while True:
        for dart, ceiling in zip(darts[thrown:], envelope(darts)[thrown:].tolist(), strict=True):
            log_p_dart = target(dart)
            if log_p_dart > ceiling + 1e-9:
                raise _uncovered(target, q, dart, log_m + log_p_dart - ceiling)
            accept_prob = (
                math.exp(min(0.0, log_p_dart - ceiling)) if log_p_dart > -math.inf else 0.0
            )
            u = rng.random()
            accepted = u < accept_prob
            if accepted:
                x, log_p = dart, log_p_dart
            thrown += 1
            left = Darts(q, darts, thrown)
            yield Step(x, log_p, dart, accepted, accept_prob, u=u, envelope=envelope, state=left)
        darts, thrown = draw_from(q, rng, 256), 0


def _uncovered(target: Model, q: Distribution, dart: Vector, needed: float) -> SamplerError:
    """The error for a dart above the envelope, with a bound that covers the rest too."""
    enough = max(cover_near(target.fork(), q, dart), lowest_cover(target, q))
    unbounded = enough > needed + 50
    advice = (
        "No log_bound will do, since the proposal's tails are lighter than the target's: widen it."
        if unbounded
        else f"Raise log_bound to {math.ceil(100 * enough) / 100:.10g}, or widen the proposal."
    )
    return SamplerError(
        f"The envelope does not cover the density at {target.describe(dart)}. {advice}"
    )


def _check_reach(target: Model, q: Distribution) -> None:
    """No dart ever lands where the proposal is zero, so look there for density left uncovered."""
    if not hasattr(q, "logpdf"):
        raise SettingError(
            f"proposal must be a SciPy distribution, such as stats.norm(), not {q!r}."
        )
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
