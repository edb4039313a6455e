"""The affine-invariant ensemble sampler, as in emcee."""

import math
from collections.abc import Iterator
from typing import Annotated

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.ensemble.walkers import Walker, metropolis, scatter
from mcmc_widgets.samplers.protocol.captions import Say, comparison, verdict
from mcmc_widgets.samplers.protocol.declaration import declare
from mcmc_widgets.samplers.protocol.settings import NO_SLIDER, Range
from mcmc_widgets.samplers.protocol.step import Step


def caption(step: Step, say: Say) -> str:
    assert step.notes is not None
    return (
        f"Each of {len(step.state)} walkers tried a move. The first stretched its distance from "
        f"another by {number(step.notes['z'])}, to {say(step.proposal)}. {comparison(step)}; "
        f"allowing for the stretch, {verdict(step)}"
    )


@declare(
    strict=True,
    step_size=lambda p: p.width,
    caption=caption,
    labels={"others": "walkers", "links": "line to partner"},
)
def stretch(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    walkers: Annotated[int, Range(4, 64, least=2)] = 16,
    a: Annotated[float, Range(1.1, 10, least=1.001)] = 2.0,
    step_size: Annotated[float, NO_SLIDER] = 1.0,
    state: tuple[Walker, ...] | None = None,
) -> Iterator[Step]:
    """Move each walker along the line through another, stretching their distance by up to `a`.

    Goodman and Weare (2010). There are at least `2 d + 2` walkers, since fewer cannot span the
    space well, and they start within about `step_size` of `x`. One step is a sweep of them all,
    and `position` is the first.

    Examples
    --------
    >>> len(next(stretch(targets.banana(), [0, 0], np.random.default_rng(1))).others)
    15
    """
    count = max(walkers, 2 * x.size + 2)
    ensemble = list(state or [Walker(x, target(x))])[:count]
    ensemble += scatter(target, x, step_size, count - len(ensemble), rng)
    while True:
        for k, walker in enumerate(ensemble):
            partner = ensemble[(k + 1 + int((count - 1) * rng.random())) % count].position
            z = ((a - 1) * rng.random() + 1) ** 2 / a  # Its density is proportional to 1 / sqrt(z).
            proposal = partner + z * (walker.position - partner)
            move = metropolis(target, walker, proposal, rng, log_factor=(x.size - 1) * math.log(z))
            ensemble[k] = Walker(move.position, move.log_density)
            if k == 0:
                far_end = proposal if z > 1 else walker.position
                first = move._replace(links=[(partner, far_end)], notes={"z": z})
        yield first._replace(others=[w.position for w in ensemble[1:]], state=tuple(ensemble))
