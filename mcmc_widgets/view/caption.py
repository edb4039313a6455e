"""The step on screen, as the sampler yielded it, and in words."""

import math
import re
from collections.abc import Callable

import numpy as np

from mcmc_widgets.engine.retrace import in_words
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.samplers.protocol.captions import Say, plain_caption
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.info import FullStep
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.kinds import MAX_FOLLOWED, kind_view
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

FAST = "Too fast to follow each step. Pause, or slow down, to see one drawn and put into words."
LAST_CLAUSE = re.compile(r"(.*)(?:\. |, so )")
"""Its group is all that comes before a text's last sentence, or before its conclusion."""


def step_in_full(trace: Trace) -> FullStep:
    """The last step, or if that cannot be had whole, what the columns keep of it."""
    return trace.full_step(trace.steps) or _from_columns(trace)


def is_only_redrawn(trace: Trace, projection: Projection, step: Step) -> bool:
    """Whether all that is plotted is integers, which were held during the sampler's own move."""
    if not step.updates or step.updates[0].step is None or trace.info.declaration.blocks:
        return False
    names = trace.info.space.coordinate_names
    redrawn = {names[column] for update in step.updates[1:] for column in update.columns}
    return all(trace.names[axis] in redrawn for axis in projection.axes)


def caption_of(moment: Moment, projection: Projection) -> str:
    if moment.trajectory:
        return in_words(moment.trajectory)
    if moment.focus:
        return moment.focus.words
    if moment.chain is not None:
        return f"Chain {moment.chain} is in colour, and the others are in grey."
    trace = projection.seen(moment).trace
    if own := kind_view(trace).caption(trace):
        return own
    if not trace.steps:
        return kind_view(trace).opening.format(projection.say(trace["values"][0, 0]))
    return _told(trace, projection)[0] if moment.slow else FAST


def has_verdicts(trace: Trace) -> bool:
    """Whether any of its steps might have a question."""
    return kind_view(trace).has_verdicts and not trace.info.declaration.blocks


def question_of(moment: Moment, projection: Projection) -> str:
    """As much of the caption as is true whatever the verdict, and then a question about that.

    It is empty for a step that has no verdict to wait for.
    """
    trace = projection.seen(moment).trace
    if not moment.shows_step:
        return ""
    if not (moment.slow and moment.step and has_verdicts(trace)) or trace.segment.tuning:
        return ""
    taken = step_in_full(trace).steps[0]
    if taken.proposal is None and taken.path is None:
        return ""
    if is_only_redrawn(trace, projection, taken):
        return ""

    def otherwise(step: Step) -> Step:
        unknown = np.full_like(step.position, np.nan)
        updates = [each._replace(after=unknown) for each in step.updates[:1]] + [*step.updates[1:]]
        return step._replace(accepted=not step.accepted, position=unknown, updates=updates)

    told, other = _told(trace, projection, otherwise)
    differing = (k for k, (a, b) in enumerate(zip(told, other, strict=False)) if a != b)
    known = LAST_CLAUSE.match(told[: next(differing, len(told))])
    asked = "Which point will be chosen?" if taken.proposal is None else "Will it be accepted?"
    return f"{known[1]}. {asked}" if known else asked


def _say(trace: Trace, projection: Projection, coordinates: Coordinates) -> Say:
    values = trace.info.space.values
    return lambda z: "nowhere" if z is None else projection.say(values(coordinates.to_user(z)))


def _told(trace: Trace, projection: Projection, *changes: Callable[[Step], Step]) -> list[str]:
    """The caption of the last step, and then what it would be after each of `changes`."""
    with np.errstate(all="ignore"):
        full = trace.full_step(trace.steps)
        words = trace.info.declaration.caption if full else plain_caption
        full = full or _from_columns(trace)
        who = "Chain 0: " if trace.chains > 1 else ""
        say = _say(trace, projection, full.coordinates)
        if is_only_redrawn(trace, projection, full.steps[0]):
            say = _say_held(trace, projection)
        step = _as_drawn(trace, full)
        return [who + words(each, say) for each in (step, *(change(step) for change in changes))]


def _say_held(trace: Trace, projection: Projection) -> Say:
    before = trace["values"][0, -2]
    held = " and ".join(f"{trace.names[k]} held at {before[k]:.0f}" for k in projection.axes)
    return lambda _: f"a point with {held}"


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
