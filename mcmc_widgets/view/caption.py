"""The step on screen, as the sampler yielded it, and in words."""

import math

import numpy as np

from mcmc_widgets.model.transforms import Coordinates
from mcmc_widgets.results.info import FullStep
from mcmc_widgets.results.kinds.markov_chain import MAX_FOLLOWED
from mcmc_widgets.results.trace import Trace
from mcmc_widgets.samplers.protocol.captions import Say, plain_caption
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

FAST = "Too fast to follow each step. Pause, or slow down, to see one drawn and put into words."


def step_in_full(trace: Trace) -> FullStep:
    """The last step, or if that cannot be had whole, what the columns keep of it."""
    return trace.full_step(trace.steps) or _from_columns(trace)


def caption_of(moment: Moment, projection: Projection) -> str:
    trace, space = moment.trace, moment.trace.info.space

    def say(coordinates: Coordinates) -> Say:
        return lambda z: (
            "nowhere" if z is None else projection.say(space.values(coordinates.to_user(z)))
        )

    if own := moment.kind.caption(trace, say(Coordinates())):
        return own
    if not moment.slow:
        return FAST
    with np.errstate(all="ignore"):
        full = trace.full_step(trace.steps)
        words = trace.info.declaration.caption if full else plain_caption
        full = full or _from_columns(trace)
        who = "Chain 0: " if trace.chains > 1 else ""
        return who + words(_as_drawn(trace, full), say(full.coordinates))


def _as_drawn(trace: Trace, full: FullStep) -> Step:
    """The first chain's step, with the ratio of the density on screen and not the sampler's."""
    step, coordinates, space = full.steps[0], full.coordinates, trace.info.space
    for column, fault in (("nans", "NaN"), ("errors", "an error")):
        if column in trace and trace[column][0, -1]:
            step = step._replace(fault=fault)
    if step.proposal is None or not math.isfinite(step.log_ratio):
        return step
    here, there = trace["position"][0, -2], coordinates.to_user(step.proposal)
    change = space.log_jacobian(there) - space.log_jacobian(here)
    change += float(
        coordinates.log_jacobian(step.proposal)
        - coordinates.log_jacobian(coordinates.from_user(here))
    )
    return step._replace(log_ratio=step.log_ratio - change, log_jacobian=change)


def _from_columns(trace: Trace) -> FullStep:
    diverged = trace.divergences(trace.steps - 1)

    def step(chain: int) -> Step:
        made = Step(
            trace["position"][chain, -1],
            accepted=bool(trace["accepted"][chain, -1]),
            divergent=chain in diverged.chain,
        )
        if "proposal" in trace and not np.isnan(proposal := trace["proposal"][chain, -1]).any():
            return made._replace(proposal=proposal, u=float(trace["u"][chain, -1]))
        return made

    return FullStep(tuple(map(step, range(min(trace.chains, MAX_FOLLOWED)))), Coordinates())
