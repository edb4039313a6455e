"""Phrases that captions share."""

import math
from collections.abc import Callable
from typing import TypeAlias

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import count, digits_apart, number, ratio
from mcmc_widgets.samplers.protocol.step import Step

Say: TypeAlias = Callable[[Vector | None], str]
"""Turns a point into text, with as many digits as the picture can show."""


def comparison(step: Step) -> str:
    """How the density at the proposal compares with that here."""
    if step.log_ratio == -math.inf:
        return f"The density there is {step.fault or 'zero'}"
    words = f"The density there is {times(step.log_ratio, 'that here', 'the same as here')}"
    if ratio(step.log_jacobian) == "1":
        return words
    return f"{words} (the change of coordinates multiplies that by {ratio(step.log_jacobian)})"


def times(log_ratio: float, other: str, same: str) -> str:
    """A ratio as in "2.5 times that here", or `same` if it rounds to 1."""
    said = ratio(log_ratio)
    return f"about {same}" if said == "1" else f"{said} times {other}"


def verdict(step: Step) -> str:
    """The Metropolis test and its outcome."""
    if step.accept_prob in (0, 1):
        return f"it is {'accepted' if step.accepted else 'rejected'}."
    digits = digits_apart(step.accept_prob, step.u, 1.0)
    outcome = "accepted" if step.accepted else "rejected"
    if not math.isnan(step.u):
        digits = max(digits, digits_apart(step.u, 1.0))
        outcome = f"u = {number(step.u, digits)}, {outcome}"
    return f"it is accepted with probability {number(step.accept_prob, digits)}; {outcome}."


def trajectory_end(step: Step, say: Say) -> str:
    """What went wrong with a trajectory, if anything did."""
    if step.divergent:
        return f"It diverged near {say(step.proposal)}: the step is too large for the curvature."
    wall = f"It ran into a wall, where the density is {step.fault or 'zero'}."
    return wall if step.blocked else ""


def trajectory_caption(opening: str, step: Step, say: Say) -> str:
    """A trajectory whose end was put to a Metropolis test."""
    assert step.path is not None
    assert step.notes is not None
    followed = f"{opening} and followed it for {count(len(step.path) - 1, 'step')}"
    if trouble := trajectory_end(step, say):
        return f"{followed}. {trouble} Rejected."
    error = number(step.notes["energy_error"])
    return f"{followed}, to {say(step.proposal)}. The energy error is {error}, so {verdict(step)}"


def plain_caption(step: Step, say: Say) -> str:
    """What can be said of any sampler's step."""
    if step.divergent:
        near = "" if step.proposal is None else f" near {say(step.proposal)}"
        return f"A divergence{near}. The draw is {say(step.position)}."
    if step.proposal is None:
        return f"{'Moved to' if step.accepted else 'Stayed at'} {say(step.position)}."
    opening = f"Proposed {say(step.proposal)}."
    if not math.isnan(step.log_ratio):
        opening = f"{opening} {comparison(step)}."
    return f"{opening} It was {'accepted' if step.accepted else 'rejected'}."


def hastings_test(step: Step) -> str:
    """The densities, the way back against the way there, and the verdict."""
    assert step.notes is not None
    if step.log_ratio == -math.inf:
        return f"{comparison(step)}, so {verdict(step)}"
    back = times(step.notes["log_hastings"], "as likely as", "as likely as")
    return f"{comparison(step)}, and the way back is {back} the way there, so {verdict(step)}"
