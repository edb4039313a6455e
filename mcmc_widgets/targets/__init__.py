"""Built-in posteriors, each with an analytic gradient and its exact answers."""

from mcmc_widgets.targets.gallery import banana, donut, funnel, gaussian, multimodal, squiggle
from mcmc_widgets.targets.mixture import gaussian_mixture, simulate_mixture
from mcmc_widgets.targets.normal import normal_mean
from mcmc_widgets.targets.schools import eight_schools

__all__ = [
    "banana",
    "donut",
    "eight_schools",
    "funnel",
    "gaussian",
    "gaussian_mixture",
    "multimodal",
    "normal_mean",
    "simulate_mixture",
    "squiggle",
]
