"""Jupyter widgets that make MCMC visible."""

from mcmc_widgets.model.errors import SamplerError, SamplingWarning, TargetError
from mcmc_widgets.model.target import Target

__all__ = ["SamplerError", "SamplingWarning", "Target", "TargetError"]
