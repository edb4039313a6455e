"""Built-in posteriors, each with an analytic gradient and its exact answers."""

from mcmc_widgets.targets.dose_response import bioassay
from mcmc_widgets.targets.gallery import banana, donut, funnel, gaussian, multimodal, squiggle
from mcmc_widgets.targets.mixture import gaussian_mixture, simulate_mixture
from mcmc_widgets.targets.normal import normal_mean
from mcmc_widgets.targets.schools import eight_schools
from mcmc_widgets.targets.straight_line import line

__all__ = [
    "banana",
    "bioassay",
    "donut",
    "eight_schools",
    "funnel",
    "gaussian",
    "gaussian_mixture",
    "line",
    "multimodal",
    "normal_mean",
    "simulate_mixture",
    "squiggle",
]
