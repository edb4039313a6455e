"""The step on screen in words, and the question that Ask first puts before its verdict."""

import math
import re

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.engine.retrace import in_words
from mcmc_widgets.samplers.protocol.captions import Say, plain_caption
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.info import FullStep
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.kinds import kind_view
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

FAST = "Too fast to follow each step. Pause, or slow down, to see one drawn and put into words."
QUESTION = "Will it be accepted?"
LAST_CLAUSE = re.compile(r"(.*)(?:\. |, so )")
"""Matches all that comes before a text's last sentence, or before its conclusion."""


def has_verdicts(trace: Trace) -> bool:
    """Return whether a step of this trace accepts or rejects a single proposal."""
    declaration = trace.info.declaration
    return kind_view(trace).has_verdicts and declaration.accept_test and not declaration.blocks


def is_only_redrawn(trace: Trace, projection: Projection, step: Step) -> bool:
    """Return whether only integers are plotted, which the sampler's own move left alone."""
    if not step.updates or step.updates[0].step is None or trace.info.declaration.blocks:
        return False
    names = trace.info.space.coordinate_names
    redrawn = {names[column] for update in step.updates[1:] for column in update.columns}
    return all(trace.names[axis] in redrawn for axis in projection.axes)


def caption_of(moment: Moment, projection: Projection) -> str:
    return caption_and_question(moment, projection)[0]


def caption_and_question(moment: Moment, projection: Projection) -> tuple[str, str]:
    """Return the caption, and the question that stands for it until the verdict, or else ""."""
    if moment.trajectory:
        return in_words(moment.trajectory), ""
    if moment.focus:
        return moment.focus.words, ""
    if moment.chain is not None:
        return f"Chain {moment.chain} is in colour, and the others are in grey.", ""
    moment, view = projection.seen(moment), kind_view(moment.trace)
    if own := view.caption(moment.trace):
        return own, ""
    if not moment.step:
        return view.opening.format(projection.say(moment.values[0, 0])), ""
    with np.errstate(all="ignore"):
        return _about_the_step(moment, projection) if moment.slow else (FAST, "")


def _about_the_step(moment: Moment, projection: Projection) -> tuple[str, str]:
    """Return the caption and the question, which keeps what is true for either verdict."""
    trace, full = moment.trace, moment.full
    words = trace.info.declaration.caption if moment.yielded else plain_caption
    step, who = _as_drawn(trace, full), "Chain 0: " if trace.chains > 1 else ""
    is_held = is_only_redrawn(trace, projection, step)
    say = _say_held(moment, projection) if is_held else _say(trace, projection, full)
    caption = who + words(step, say)
    if is_held or step.proposal is None or trace.segment.tuning or not has_verdicts(trace):
        return caption, ""
    unknown = step.position * math.nan
    updates = [each._replace(after=unknown) for each in step.updates[:1]] + [*step.updates[1:]]
    other = step._replace(accepted=not step.accepted, position=unknown, updates=updates)
    other_caption, known = who + words(other, say), LAST_CLAUSE.match(caption)
    while known and not other_caption.startswith(known[0]):
        known = LAST_CLAUSE.match(known[1])
    return caption, f"{known[1]}. {QUESTION}" if known else QUESTION


def _say(trace: Trace, projection: Projection, full: FullStep) -> Say:
    said: dict[bytes, str] = {}

    def say(z: Vector | None) -> str:
        if z is None:
            return "nowhere"
        if (key := z.tobytes()) not in said:
            said[key] = projection.say(trace.info.space.values(full.coordinates.to_user(z)))
        return said[key]

    return say


def _say_held(moment: Moment, projection: Projection) -> Say:
    before, names = moment.values[0, -2], moment.trace.names
    held = " and ".join(f"{names[k]} held at {before[k]:.0f}" for k in projection.axes)
    return lambda _: f"a point with {held}"


def _as_drawn(trace: Trace, full: FullStep) -> Step:
    """Return the first chain's step, with the ratio of the density that is on screen."""
    step, coordinates, space = full.steps[0], full.coordinates, trace.info.space
    if step.proposal is None or not math.isfinite(step.log_ratio):
        for column, fault in (("nans", "NaN"), ("errors", "an error")):
            if column in trace and trace[column][0, -1]:
                step = step._replace(fault=fault)
        return step
    here, there = trace["position"][0, -2], coordinates.to_user(step.proposal)
    change = space.log_jacobian(there) - space.log_jacobian(here)
    change += float(
        coordinates.log_jacobian(step.proposal)
        - coordinates.log_jacobian(coordinates.from_user(here))
    )
    return step._replace(log_ratio=step.log_ratio - change, log_jacobian=change) if change else step
