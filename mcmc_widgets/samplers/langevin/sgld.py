"""Stochastic gradient Langevin dynamics."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.settings import Range
from mcmc_widgets.samplers.protocol.step import Step


# The step size is ULA's, made smaller until the gradient's noise is below the added noise.
@declare(
    strict=True,
    accept_test=False,
    gradient=True,
    integers="held",
    needs=lambda target: "" if target.data_model else "sgld needs the rows of Target.from_data.",
    step_size=lambda p: p.width**2 * min(0.1, p.settings["batch_size"] / (p.rows or 1)),
)
def sgld(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 0.005,
    batch_size: Annotated[int, Range(1, 100)] = 10,
    decay: Annotated[float, Range(0, 1, least=0)] = 0.55,
    delay: Annotated[float, Range(1, 100_000)] = 231.0,
    state: int = 0,
) -> Iterator[Step]:
    """Take Langevin steps on the gradient of a minibatch, with a step size that falls.

    Welling and Teh (2011). At step `t`, `h = step_size * (1 + t / delay) ** -decay`; the paper's
    epsilon is `2h`. `state` is `t`.

    Examples
    --------
    >>> next(sgld(targets.gaussian_mixture(), [0, 0], np.random.default_rng(1), state=231)).notes
    {'h': 0.00341..., 'batch_size': 10}
    """
    for t in itertools.count(state):
        h = step_size * (1 + t / delay) ** -decay
        estimate, gradient = target.minibatch(batch_size, rng).value_and_grad(x)
        drift, spread = h * gradient, math.sqrt(2 * h)
        arrows = {"full gradient": partial(_full_drift, target, x, h)}
        x = x + drift + spread * rng.standard_normal(x.size)
        # The density itself is never computed, but one batch shows if the support has been left.
        log_p = estimate if estimate == -math.inf else math.nan
        yield Step(
            x,
            log_p,
            drift=drift,
            spread=spread,
            arrows=arrows,
            notes={"h": h, "batch_size": batch_size},
            state=t + 1,
        )


def _full_drift(target: Density, x: Vector, h: float) -> Vector:
    return h * target.grad(x)


@caption_of(
    sgld,
    bias="SGLD uses noisy gradients and skips the Metropolis test, so its draws are too spread "
    "out. Lower step_size or raise batch_size, or use NUTS if the data set is small enough.",
    labels={"drift": "noisy gradient"},
)
def caption(step: Step, say: Say) -> str:
    return (
        f"The gradient of a minibatch of {note(step, 'batch_size'):.0f}, plus noise, moved the "
        f"chain to {say(step.position)}. The step size is now {number(note(step, 'h'), 3)}."
    )
