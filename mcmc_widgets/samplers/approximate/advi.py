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
"""Of opposite draws in each estimate of the gradient. The slope's noise cancels within a pair."""
MOMENTUM = 0.9
RECENT = 40
FIRST_WIDTH = 0.25
"""The first Normal is this share of the density's width at the start, which is only a guess."""
MAX_RESHAPING = 0.2
"""The most that one step changes the log of the Normal's width by."""
TRUSTED = 10.0
"""A pull of more sds than this is tempered, since the density need not be Normal that far."""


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

    Kucukelbir et al. (2017). Its axes are those of the parameters, unless it is `full_rank`. Steps
    are measured in its own sds, so that no scale needs tuning, and the learning rate falls from
    `rate` to zero over `n_steps`, where it ends.

    Examples
    --------
    >>> *_, last = advi(targets.gaussian(2, 0.9), [1, 1], np.random.default_rng(1))
    >>> np.diag(last.state.scale).round(1)
    array([0.4, 0.4])
    """
    if state is None:
        state = Approximation(
            0, x, np.diag(FIRST_WIDTH * axis_widths(target.probe, x)), np.zeros(x.size)
        )
    done, mean, scale, velocity, recent = state
    free = np.tri(x.size) if full_rank else np.eye(x.size)
    scale = scale * free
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
        # The gradient of log p - log q, which has no noise where q fits (Roeder et al. 2017).
        pulls = gradients @ scale + noise
        pull, now = pulls.mean(axis=0), rate * (1 - t / n_steps) ** 2
        velocity = MOMENTUM * velocity + scale @ pull / math.sqrt(1 + np.abs(pull).max() / TRUSTED)
        mean = mean + now * velocity
        change = now * free * (pulls.T @ noise) / len(noise)
        change /= max(1.0, float(np.linalg.norm(change, 2)) / MAX_RESHAPING)
        scale = scale + scale @ change
        yield Step(
            mean,
            others=points,
            population=Population(mean[None], spread=scale),
            notes={"elbo": sum(recent) / len(recent)},
            state=Approximation(t + 1, mean, scale, velocity, recent),
        )


class Approximation(NamedTuple):
    steps: int
    mean: Vector
    scale: Array
    """It turns standard Normal noise into the approximation's, and is lower triangular."""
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
