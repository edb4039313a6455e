"""Simulated annealing."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.captions import Say, comparison, note, verdict
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.settings import Range
from mcmc_widgets.samplers.protocol.step import Step

COLDEST = 1e-8
"""The lowest temperature. Below it, rounding errors would decide each acceptance."""


@declare(
    strict=True,
    kind="optimiser",
    step_size=lambda p: 2 * p.width / math.sqrt(p.dim),
    columns=("temperature", "best"),
    temperature="temperature",
)
def annealing(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    step_size: float = 1.0,
    temperature: Annotated[float, Range(0.1, 1000)] = 10.0,
    cooling: Annotated[float, Range(0.9, 1, most=1)] = 0.995,
    state: "Memory | None" = None,
) -> Iterator[Step]:
    """Walk on the density to the power `1 / T`, as `T` falls and the highest mode takes over.

    Kirkpatrick, Gelatt and Vecchi (1983). `T` starts at `temperature`, and is multiplied by
    `cooling` at each step. A jump is `step_size * sqrt(T)` times Cauchy noise, so that some still
    reach other modes when it is cold (Szu and Hartley 1987). To minimise `f`, pass `-f`.

    Examples
    --------
    >>> f = lambda x: x[0] ** 2 + 4 * np.sin(2 * x[0])
    >>> steps = annealing(lambda x: -f(x), 2, np.random.default_rng(1))
    >>> [next(steps) for _ in range(2000)][-1].state.best.round(2)
    array([-0.7])
    """
    log_p = target(x)
    done, best, best_log_p = state or Memory(0, x, log_p)
    for t in itertools.count(done):
        now = max(temperature * cooling**t, COLDEST)
        noise = rng.standard_normal(x.size) / abs(rng.standard_normal())
        proposal = x + step_size * math.sqrt(now) * noise
        log_p_proposal = target(proposal)
        log_ratio = log_p_proposal - log_p
        accept_prob = math.exp(min(0.0, log_ratio / now))
        u = rng.random()
        accepted = u < accept_prob
        if accepted:
            x, log_p = proposal, log_p_proposal
        if log_p > best_log_p:
            best, best_log_p = x, log_p
        yield Step(
            x,
            log_p,
            proposal,
            accepted,
            accept_prob,
            u=u,
            log_ratio=log_ratio,
            others=[best],
            notes={"temperature": now, "best": best_log_p},
            state=Memory(t + 1, best, best_log_p),
        )


class Memory(NamedTuple):
    steps: int
    best: Vector
    best_log_density: float


@caption_of(
    annealing,
    bias="Annealing is an optimiser: this is its path to a mode, not a sample from the "
    "posterior. For means and intervals, use a sampler.",
    progress={"temperature": "temperature", "best": "best so far"},
    labels={"others": "best so far"},
)
def caption(step: Step, say: Say) -> str:
    return (
        f"The best point so far is {say(step.state.best)}. Proposed {say(step.proposal)}. "
        f"{comparison(step)}, so at temperature {number(note(step, 'temperature'))} {verdict(step)}"
    )
