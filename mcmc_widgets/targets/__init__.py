"""Built-in posteriors, with analytic gradients and exact answers."""

from mcmc_widgets.targets.discrete.change_point import coal_mining
from mcmc_widgets.targets.discrete.ring import islands
from mcmc_widgets.targets.discrete.spins import ising
from mcmc_widgets.targets.dose_response import bioassay
from mcmc_widgets.targets.gallery import banana, donut, funnel, gaussian, multimodal, squiggle
from mcmc_widgets.targets.mixture import gaussian_mixture, simulate_mixture
from mcmc_widgets.targets.normal import normal_mean
from mcmc_widgets.targets.schools import eight_schools
from mcmc_widgets.targets.straight_line import line

__all__ = [
    "banana",
    "bioassay",
    "coal_mining",
    "donut",
    "eight_schools",
    "funnel",
    "gaussian",
    "gaussian_mixture",
    "ising",
    "islands",
    "line",
    "multimodal",
    "normal_mean",
    "simulate_mixture",
    "squiggle",
]
