"""Jupyter widgets that make MCMC visible, on your own model."""

from mcmc_widgets import samplers, targets
from mcmc_widgets.inference.gradient_check import check_gradient
from mcmc_widgets.inference.run import Run
from mcmc_widgets.inference.sampler_check import check_sampler
from mcmc_widgets.inference.sampling import sample
from mcmc_widgets.model.errors import SamplerError, SamplingWarning, TargetError
from mcmc_widgets.model.survey import find_map
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.step import Step

__all__ = [
    "Run",
    "SamplerError",
    "SamplingWarning",
    "Step",
    "Target",
    "TargetError",
    "check_gradient",
    "check_sampler",
    "find_map",
    "sample",
    "samplers",
    "targets",
]
