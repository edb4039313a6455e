"""Gibbs sampling."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import SettingError
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.conditional.slice_sampling import slice_along
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.declaration import declare
from mcmc_widgets.samplers.protocol.step import Step

Conditional = Callable[[Vector, Generator], Any]


def caption(step: Step, say: Say) -> str:
    return (
        f"Redrew each parameter in turn, given all the others, and reached {say(step.position)}. "
        "Nothing is rejected, but every move runs along an axis."
    )


@declare(
    strict=True,
    step_size=lambda p: 3 * p.width,
    move_settings=("conditionals",),
    caption=caption,
    labels={"path": "sweep"},
)
def gibbs(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    conditionals: Sequence[Conditional | None] | dict[str, Conditional] | None = None,
    step_size: float = 1.0,
) -> Iterator[Step]:
    """Draw each parameter from its distribution given the others.

    Geman and Geman (1984). `conditionals` has a `draw(x, rng)` for each parameter, in order or by
    name. A parameter without one gets a slice update of width `step_size`, which is also exact.

    Examples
    --------
    >>> def given(other):
    ...     return lambda x, rng: 0.6 * x[other] + 0.8 * rng.standard_normal()
    >>> target, rng = targets.gaussian(correlation=0.6), np.random.default_rng(1)
    >>> next(gibbs(target, [0, 0], rng, conditionals=[given(1), given(0)])).path.round(2)
    array([[0.  , 0.  ],
           [0.28, 0.  ],
           [0.28, 0.82]])
    """
    draws = _one_each(conditionals, target.space.coordinate_names)
    while True:
        path, log_p = [x], None
        for axis, draw in enumerate(draws):
            if draw is None:
                known = target(x) if log_p is None else log_p
                x, log_p = slice_along(target, x, known, axis, step_size, rng)[:2]
            else:
                x, log_p = x.copy(), None
                x[axis] = np.asarray(draw(x.copy(), rng), float).item()
            path.append(x)
        yield Step(x, target(x) if log_p is None else log_p, path=np.array(path))


def _one_each(conditionals: Any, names: list[str]) -> list[Conditional | None]:
    given = {} if conditionals is None else conditionals
    if isinstance(given, dict) and set(given) <= set(names):
        return [given.get(name) for name in names]
    if isinstance(given, list | tuple) and len(given) == len(names):
        return list(given)
    raise SettingError(f"conditionals must hold one draw(x, rng) for each of {names}.")
