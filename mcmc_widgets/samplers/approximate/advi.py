"""Automatic differentiation variational inference."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.base.formatting import number
from mcmc_widgets.base.limits import MAX_STEPS
from mcmc_widgets.model.calling.differences import axis_widths
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare, dense_limit
from mcmc_widgets.samplers.protocol.population import Population
from mcmc_widgets.samplers.protocol.settings import NO_SLIDER, Range, SettingValues
from mcmc_widgets.samplers.protocol.step import Step

PAIRS = 8
"""The pairs of opposite draws in each estimate of the gradient. Much noise cancels in a pair."""
MOMENTUM = 0.9
RECENT = 40
FIRST_WIDTH = 0.25
"""The first Normal's standard deviation, as a share of the density's own at the start."""
MAX_RESHAPING = 0.2
"""The largest change in the log of the Normal's standard deviation in one step."""
TRUSTED = 10.0
"""The step of the mean, in standard deviations, beyond which it is shortened for safety."""


@declare(
    strict=True,
    accept_test=False,
    gradient=True,
    kind="approximation",
    needs=partial(dense_limit, "advi"),
    columns=("elbo",),
)
def advi(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    full_rank: bool = False,
    rate: Annotated[float, Range(0.001, 0.5, most=1)] = 0.05,
    n_steps: Annotated[int, Range(100, 5000, most=MAX_STEPS), NO_SLIDER] = 1000,
    state: "Approximation | None" = None,
) -> Iterator[Step]:
    """Fit a Normal by maximising the ELBO, `E[log p - log q]`, along gradients at its own draws.

    Kucukelbir et al. (2017). The Normal's axes are those of the parameters, unless it is
    `full_rank`. The learning rate falls from `rate` to zero over `n_steps`, where the fit ends.

    The mean takes natural-gradient steps, preconditioned by a full-rank Normal. A mean-field fit
    keeps a second Normal for that. Its own small steps would never get along a narrow ridge.

    Examples
    --------
    >>> *_, last = advi(targets.gaussian(2, 0.9), [1, 1], np.random.default_rng(1))
    >>> np.diag(last.state.scale).round(1)
    array([0.4, 0.4])
    """
    if state is None:
        first = np.diag(FIRST_WIDTH * axis_widths(target.probe, x))
        state = Approximation(0, x, first, first, np.zeros(x.size))
    done, mean, scale, full, velocity, recent = state
    scale = full if full_rank else np.diag(scale.diagonal())
    for t in range(done, n_steps):
        noise = rng.standard_normal((PAIRS, x.size))
        noise = np.vstack([noise, -noise])
        points = mean + noise @ scale.T
        log_p, gradients = target.batch_with_grad(points)
        if log_p.min() == -math.inf:
            raise SamplerError(
                f"advi drew {target.describe(points[log_p.argmin()])}, where the density is zero, "
                "but a Normal has mass everywhere. Declare bounds, so that they are mapped away."
            )
        log_q = -(np.vecdot(noise, noise) + x.size * math.log(2 * math.pi)) / 2
        elbo = float((log_p - log_q).mean() + np.log(scale.diagonal()).sum())
        recent = (*recent, elbo)[-min(RECENT, 1 + t // 4) :]
        now = rate * (1 - t / n_steps) ** 2
        pull = gradients.mean(axis=0) @ full
        velocity = MOMENTUM * velocity + full @ pull / math.sqrt(1 + np.abs(pull).max() / TRUSTED)
        scale = reshaped(scale, noise, gradients, now, full_rank)
        if full_rank:
            full = scale
        else:
            full = reshaped(
                full, noise, target.batch_with_grad(mean + noise @ full.T)[1], now, True
            )
        mean = mean + now * velocity
        yield Step(
            mean,
            others=points,
            population=Population(mean[None], spread=scale),
            notes={"elbo": sum(recent) / len(recent)},
            state=Approximation(t + 1, mean, scale, full, velocity, recent),
        )


def reshaped(scale: Array, noise: Array, gradients: Array, rate: float, full_rank: bool) -> Array:
    """Step a Normal's `scale` up the ELBO, given the gradients at the draws from `noise`."""
    # The gradient of log p - log q, which has no noise where q fits (Roeder et al. 2017).
    change = rate * ((gradients @ scale + noise).T @ noise) / len(noise)
    change = np.tril(change) if full_rank else np.diag(change.diagonal())
    change /= max(1.0, float(np.linalg.norm(change, 2)) / MAX_RESHAPING)
    return np.asarray(scale + scale @ change)


class Approximation(NamedTuple):
    steps: int
    mean: Vector
    scale: Array
    """The lower triangular matrix that turns standard Normal noise into the approximation's."""
    full: Array
    """The same for the full-rank Normal that preconditions the steps of the mean."""
    velocity: Vector
    recent: tuple[float, ...] = ()
    """The last few estimates of the ELBO. Their mean is reported, since each is noisy."""


def bias(settings: SettingValues) -> str:
    misses = "skew, tails and other modes" + ("" if settings["full_rank"] else ", and correlation")
    return (
        f"ADVI fits a Normal, and these draws are from that. It misses {misses}, and is usually "
        "too narrow. Check it against a sampler."
    )


@caption_of(advi, bias=bias, progress={"elbo": "ELBO"}, labels={"others": "draws for the gradient"})
def caption(step: Step, say: Say) -> str:
    return (
        f"Drew {2 * PAIRS} points from the Normal, and used their gradients to move and reshape "
        f"it. Its mean is now {say(step.position)}, and the ELBO is about "
        f"{number(note(step, 'elbo'), 4)}."
    )
