"""Importance sampling."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import ratio
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.independent.candidates import Candidates, checked_proposal
from mcmc_widgets.samplers.independent.proposals import log_pdf
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step

AT_ONCE = 100
"""Candidates are drawn and weighted 100 at a time, which is far quicker than one by one."""


@declare(
    strict=True,
    kind="weighted",
    accept_test=False,
    columns=("log_weight", "log_evidence", "thin_share"),
    mode_advice="Use a proposal that covers every mode, or smc",
)
def importance(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    proposal: Distribution | None = None,
    state: "Memory | None" = None,
) -> Iterator[Step]:
    """Draw from `proposal`, and weight each draw by the target's density over the proposal's.

    Kahn and Marshall (1953). The mean weight estimates the evidence. `proposal` is a SciPy
    distribution, and by default a Student t fitted to the target. What `laplace` gives is mixed
    evenly with that t, since its own tails are too light.

    Examples
    --------
    >>> run = mw.sample(targets.bioassay(), importance, seed=1, progress=False)
    >>> abs(run.log_evidence - targets.bioassay().exact.log_evidence) < 0.05
    True
    """
    q, thin_share = checked_proposal(target, proposal)
    done, log_total, batch = state or Memory(0, -math.inf, None)
    for drawn in itertools.count(done + 1):
        if (row := (drawn - 1) % AT_ONCE) == 0 or batch is None:
            points = draw_from(q, rng, AT_ONCE)
            log_p, log_q = target.batch(points), log_pdf(q, points)
            log_weights = log_p - np.where(log_p > -math.inf, log_q, 0)
            batch = Candidates(points, log_p, log_weights)
        candidate, log_weight = batch.points[row], float(batch.log_weights[row])
        log_total = float(np.logaddexp(log_total, log_weight))
        possible = log_weight > -math.inf
        x = candidate if possible else x
        yield Step(
            x,
            float(batch.log_p[row]) if possible else math.nan,
            proposal=candidate,
            accepted=possible,
            envelope=lambda points: log_pdf(q, points),
            notes={
                "log_weight": log_weight,
                "log_evidence": log_total - math.log(drawn),
                "thin_share": thin_share,
            },
            state=Memory(drawn, log_total, batch),
        )


class Memory(NamedTuple):
    drawn: int
    log_total: float
    """The log of the sum of the weights so far."""
    batch: Candidates | None


@caption_of(
    importance,
    progress={"log_evidence": "log evidence"},
    labels={"envelope": "proposal"},
    when_none_kept="The proposal has no mass where the target has it: move it, or leave it out.",
)
def caption(step: Step, say: Say) -> str:
    opening = f"Drew {say(step.proposal)} from the proposal."
    if not step.accepted:
        return (
            f"{opening} The target's density there is {step.fault or 'zero'}, so its weight is 0."
        )
    relative = ratio(note(step, "log_weight") - note(step, "log_evidence"))
    return (
        f"{opening} Its weight is the target's density divided by the proposal's. That is "
        f"{relative} times the average weight so far."
    )
