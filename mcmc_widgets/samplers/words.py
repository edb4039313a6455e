"""Phrases that captions share."""

import math
from collections.abc import Callable
from typing import TypeAlias

from mcmc_widgets.model.arrays import Vector
from mcmc_widgets.samplers.step import Step

Say: TypeAlias = Callable[[Vector | None], str]
"""Turns a point into text, with as many digits as the picture can show."""


def number(value: float, digits: int = 2) -> str:
    """A number with a real minus sign, and no exponent unless it is very large or small."""
    rounded = float(f"{value:.{digits}g}")
    text = f"{rounded:,.0f}" if 10**digits <= abs(rounded) < 1e6 else f"{value:.{digits}g}"
    return text.replace("-", "−")


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def ratio(log_ratio: float) -> str:
    """A ratio given by its log, which may be far past what a float can hold."""
    if math.isinf(log_ratio) or abs(log_ratio) < 500:
        return number(math.exp(log_ratio))
    return f"exp({number(log_ratio, 3)})"


def comparison(step: Step) -> str:
    """How the density at the proposal compares with that here."""
    if step.log_ratio == -math.inf:
        return "The density there is zero"
    if ratio(step.log_ratio) == "1":
        return "The density there is about the same as here"
    word = "times" if step.log_ratio > 0 else "of"
    return f"The density there is {ratio(step.log_ratio)} {word} that here"


def verdict(step: Step) -> str:
    """The Metropolis test and its outcome."""
    if step.accept_prob in (0, 1):
        return f"it is {'accepted' if step.accepted else 'rejected'}."
    # Enough digits to tell the probability from u, and from certainty.
    rivals = (step.u, 1.0)
    apart = (n for n in (2, 3) if number(step.accept_prob, n) not in [number(r, n) for r in rivals])
    digits = next(apart, 5)
    luck = "" if math.isnan(step.u) else f"u = {number(step.u, digits)}, "
    outcome = "accepted" if step.accepted else "rejected"
    return f"it is accepted with probability {number(step.accept_prob, digits)}; {luck}{outcome}."


def trajectory_end(step: Step, say: Say) -> str:
    """What went wrong with a trajectory, if anything did."""
    if step.divergent:
        return f"It diverged near {say(step.proposal)}: the step is too large for the curvature."
    return "It ran into a wall, where the density is zero." if step.blocked else ""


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
        return f"A divergence near {say(step.proposal)}. The draw is {say(step.position)}."
    if step.proposal is None:
        return f"{'Moved to' if step.accepted else 'Stayed at'} {say(step.position)}."
    opening = f"Proposed {say(step.proposal)}."
    if not math.isnan(step.log_ratio):
        opening = f"{opening} {comparison(step)}."
    return f"{opening} It was {'accepted' if step.accepted else 'rejected'}."
