"""Adam: an optimiser, here to show that a mode is not a posterior."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


@declare(
    strict=True,
    accept_test=False,
    gradient=True,
    kind="optimiser",
    step_size=lambda p: 0.2 * p.width,
)
def adam(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 0.01,
    state: tuple[int, Vector, Vector] | None = None,
) -> Iterator[Step]:
    """Maximise the density, stepping by the gradient's running mean over its root mean square.

    Kingma and Ba (2015). `step_size` is the learning rate.

    Examples
    --------
    >>> next(adam(targets.gaussian(), [2, -1], np.random.default_rng(), step_size=0.1)).position
    array([ 1.9, -0.9])
    """
    t, mean, square = state or (0, np.zeros(x.size), np.zeros(x.size))
    gradient = target.grad(x)
    while True:
        t += 1
        mean = BETA1 * mean + (1 - BETA1) * gradient
        square = BETA2 * square + (1 - BETA2) * gradient**2
        x = x + step_size * mean / (1 - BETA1**t) / (np.sqrt(square / (1 - BETA2**t)) + EPSILON)
        log_p, gradient = target.value_and_grad(x)
        yield Step(x, log_p, state=(t, mean, square))


@caption_of(
    adam,
    bias="Adam is an optimiser: this is its path to a mode, not a sample from the posterior. "
    "For means and intervals, use a sampler.",
)
def caption(step: Step, say: Say) -> str:
    return (
        f"Adam moved to {say(step.position)}, where the log-density is "
        f"{number(step.log_density, 6)}. It is looking for a mode: this is not a sample."
    )
