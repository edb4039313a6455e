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
    """Compare the density at the proposal with the density at the current point."""
    if step.log_ratio == -math.inf:
        return f"The density at the proposal is {step.fault or 'zero'}"
    factor = ratio(step.log_ratio)
    size = "about the same as" if factor == "1" else f"{factor} times the density"
    words = f"The density at the proposal is {size} at the current point"
    if ratio(step.log_jacobian) == "1":
        return words
    return f"{words} (the Jacobian multiplies the ratio by {ratio(step.log_jacobian)})"


def verdict(step: Step) -> str:
    """State the Metropolis test and its outcome."""
    outcome = f"it is {'accepted' if step.accepted else 'rejected'}."
    if step.accept_prob in (0, 1):
        return outcome
    digits = digits_apart(step.accept_prob, step.u, 1.0)
    if not math.isnan(step.u):
        digits = max(digits, digits_apart(step.u, 1.0))
        outcome = f"u = {number(step.u, digits)}, and {outcome}"
    return f"the acceptance probability is {number(step.accept_prob, digits)}; {outcome}"


def metropolis_test(step: Step) -> str:
    """Give the ratio of the densities, any Hastings ratio that is noted, and the verdict."""
    if "log_hastings" not in (notes := step.notes or {}) or step.log_ratio == -math.inf:
        return f"{comparison(step)}, so {verdict(step)}"
    hastings = ratio(notes["log_hastings"])
    return f"{comparison(step)}. The Hastings ratio is {hastings}, so {verdict(step)}"


def trajectory_end(step: Step, say: Say) -> str:
    """Say what went wrong with a trajectory, if anything did."""
    if step.divergent:
        return f"It diverged near {say(step.proposal)}: the step is too large for the curvature."
    wall = f"It reached a point where the density is {step.fault or 'zero'}."
    return wall if step.blocked else ""


def trajectory_caption(opening: str, step: Step, say: Say) -> str:
    """Describe a trajectory whose end point had a Metropolis test."""
    assert step.path is not None
    followed = f"{opening} and simulated {count(len(step.path) - 1, 'step')}"
    if trouble := trajectory_end(step, say):
        return f"{followed}. {trouble} It is rejected."
    error = number(note(step, "energy_error"))
    return f"{followed}, to {say(step.proposal)}. The energy error is {error}, so {verdict(step)}"


def note(step: Step, name: str) -> float:
    """Return one of the numbers that a step keeps for its caption."""
    return (step.notes or {})[name]


def plain_caption(step: Step, say: Say) -> str:
    """Describe a step of a sampler that declares no caption of its own."""
    if step.divergent:
        near = "" if step.proposal is None else f" near {say(step.proposal)}"
        return f"A divergence{near}. The draw is {say(step.position)}."
    if step.proposal is None:
        return f"{'Moved to' if step.accepted else 'Stayed at'} {say(step.position)}."
    opening = f"Proposed {say(step.proposal)}."
    if not math.isnan(step.log_ratio):
        opening = f"{opening} {comparison(step)}."
    return f"{opening} It was {'accepted' if step.accepted else 'rejected'}."
