"""The unadjusted Langevin algorithm."""

import math
from collections.abc import Iterator

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step


@declare(strict=True, accept_test=False, gradient=True, step_size=lambda p: 0.1 * p.width**2)
def ula(target: Density, x: Vector, rng: Generator, *, step_size: float = 0.1) -> Iterator[Step]:
    """Take Euler steps of the Langevin diffusion: `x + h grad + sqrt(2h) z`.

    Roberts and Tweedie (1996). `step_size` is `h`.

    Examples
    --------
    >>> next(ula(targets.gaussian(), [2, 0], np.random.default_rng(1), step_size=0.1)).drift
    array([-0.2, -0. ])
    """
    spread = math.sqrt(2 * step_size)
    gradient = target.grad(x)
    while True:
        drift = step_size * gradient
        x = x + drift + spread * rng.standard_normal(x.size)
        log_p, gradient = target.value_and_grad(x)
        yield Step(x, log_p, drift=drift, spread=spread)


@caption_of(
    ula,
    bias="ULA skips the Metropolis test, so its draws are too spread out. A larger step_size "
    "makes this worse. MALA is exact.",
)
def caption(step: Step, say: Say) -> str:
    moved = f"Drift up the gradient, plus noise, moved the chain to {say(step.position)}."
    return f"{moved} There is no accept-reject test: every step is kept."
