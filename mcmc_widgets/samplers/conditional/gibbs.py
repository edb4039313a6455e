"""Gibbs sampling."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import SettingError
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.conditional.blocks import (
    ACCEPTED,
    Block,
    Conditionals,
    SamplerUpdate,
    UserDraw,
    blocks_of,
    exact_update,
)
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step, Update

MAX_NAMED = 4
"""Updates that a caption lists."""


@declare(
    strict=True,
    accept_test=False,
    integers="moved",
    step_size=lambda p: 3 * p.width,
    move_settings=("conditionals",),
    blocks="conditionals",
)
def gibbs(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    conditionals: Conditionals | None = None,
    scan: Literal["fixed", "random"] = "fixed",
    step_size: float = 1.0,
) -> Iterator[Step]:
    """Draw each parameter, or block of them, from its distribution given the others.

    Geman and Geman (1984). A key of `conditionals` is a name, a vector's name or a tuple of names.
    A value is `draw(x, rng)`; or `draw(rng, mu, tau)`, with parameters by name; or a sampler, to
    run on that block. A list has one for each parameter. Any that is left out gets an update that
    is also exact: for a real number, a slice of width `step_size`.

    A step has as many updates as there are blocks: each in turn, or with `scan="random"`, each
    on a block picked at random.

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
    if scan not in ("fixed", "random"):
        raise SettingError(f"scan must be 'fixed' or 'random', not {scan!r}.")
    blocks = blocks_of(conditionals, target.space)
    methods = [_method(block, target) for block in blocks]
    count, log_p = len(blocks), math.nan
    while True:
        path, updates = [x], []
        for i in range(count) if scan == "fixed" else rng.integers(count, size=count):
            block, method, inner = blocks[i], methods[i], None
            if method is None:
                x, log_p = exact_update(target, x, log_p, block.columns, step_size, rng)
            elif isinstance(method, UserDraw):
                x, log_p = method(x, rng), math.nan
            else:
                (x, inner), log_p = method(x, rng), math.nan
            updates.append(Update(block.name, block.columns, path[-1], x, inner))
            path.append(x)
        log_p = target(x) if math.isnan(log_p) else log_p
        yield _as_step(path, log_p, updates)


def _method(block: Block, target: Model) -> SamplerUpdate | UserDraw | None:
    if block.method is None:
        return None
    return SamplerUpdate(block, target) if block.has_sampler else UserDraw(block, target)


def _as_step(path: list[Vector], log_p: float, updates: list[Update]) -> Step:
    """Make the `Step` for a sweep, with the acceptances and divergences of its blocks' samplers."""
    inner = [(each.name, each.step) for each in updates if each.step]
    return Step(
        path[-1],
        log_p,
        path=np.array(path),
        divergent=any(step.divergent for _, step in inner),
        notes={ACCEPTED + name: float(step.accepted) for name, step in inner},
        updates=updates,
    )


@caption_of(gibbs, labels={"path": "sweep"})
def caption(step: Step, say: Say) -> str:
    names = [update.name for update in step.updates]
    which = ", then ".join(names) if len(names) <= MAX_NAMED else f"{len(names)} blocks in turn"
    refused = [each.name for each in step.updates if each.step and not each.step.accepted]
    verdict = f"The proposal for {refused[0]} was rejected." if refused else "Nothing was rejected."
    given = ", each given all the others," if len(names) > 1 else ""
    return f"Redrew {which}{given} and reached {say(step.position)}. {verdict}"
