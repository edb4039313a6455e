"""Parallel tempering."""

import math
from collections.abc import Iterator
from typing import Annotated

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import count
from mcmc_widgets.base.limits import MAX_REPLICAS
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.ensemble.walkers import Walker, metropolis
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.settings import Range
from mcmc_widgets.samplers.protocol.step import Step


@declare(strict=True, accept_test=False, step_size=lambda p: 2.4 * p.width / p.dim**0.5)
def parallel_tempering(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 1.0,
    replicas: Annotated[int, Range(2, 16, 2, MAX_REPLICAS)] = 6,
    hottest: Annotated[float, Range(2, 1000, least=1)] = 100.0,
    state: tuple[Walker, ...] | None = None,
) -> Iterator[Step]:
    """Run random walks on `p ** (1 / T)` at several temperatures, and let neighbours swap.

    Geyer (1991). Hot replicas cross the valleys between modes, and swaps pass their positions to
    the cold one, which is `position`. Temperatures rise geometrically from 1 to `hottest`, and a
    replica's jumps have sd `step_size * sqrt(T)`.

    Examples
    --------
    >>> steps = parallel_tempering(targets.multimodal(), [0, 0], np.random.default_rng(1))
    >>> len(next(steps).others)
    5
    """
    temperatures = [hottest ** (k / (replicas - 1)) for k in range(replicas)]
    ladder = list(state or [Walker(x, target(x))])[:replicas]
    ladder += [ladder[-1]] * (replicas - len(ladder))
    while True:
        moves = []
        for walker, temperature in zip(ladder, temperatures, strict=True):
            jump = step_size * math.sqrt(temperature) * rng.standard_normal(x.size)
            moves.append(
                metropolis(target, walker, walker.position + jump, rng, temperature=temperature)
            )
        ladder = [Walker(move.position, move.log_density) for move in moves]
        cold, swaps = ladder[0], []
        for k in reversed(range(replicas - 1)):
            cooler, hotter = ladder[k], ladder[k + 1]
            gap = 1 / temperatures[k] - 1 / temperatures[k + 1]
            if rng.random() < math.exp(min(0.0, gap * (hotter.log_density - cooler.log_density))):
                ladder[k], ladder[k + 1] = hotter, cooler
                swaps.append((cooler.position, hotter.position))
        yield moves[0]._replace(
            position=ladder[0].position,
            log_density=ladder[0].log_density,
            spread=step_size,
            others=[walker.position for walker in ladder[1:]],
            links=swaps,
            notes={"swapped": ladder[0] is not cold},
            state=tuple(ladder),
        )


@caption_of(
    parallel_tempering,
    mode_advice="Raise hottest and run longer",
    labels={"others": "hot replicas", "links": "swap"},
)
def caption(step: Step, say: Say) -> str:
    assert step.links is not None
    swap = "swapped with a hotter one" if note(step, "swapped") else "did not swap"
    return (
        "Each replica proposed a jump. The cold replica's jump was "
        f"{'accepted' if step.accepted else 'rejected'}. Neighbouring replicas then made "
        f"{count(len(step.links), 'swap')}. The cold replica {swap}, and is at "
        f"{say(step.position)}."
    )
