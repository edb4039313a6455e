"""Jupyter widgets that make MCMC visible, on your own model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mcmc_widgets import samplers, targets
from mcmc_widgets.base.errors import SamplerError, SamplingWarning, TargetError
from mcmc_widgets.checks.calibration import check_calibration
from mcmc_widgets.checks.density import check_density
from mcmc_widgets.checks.draws import check_draws
from mcmc_widgets.checks.gradient import check_gradient
from mcmc_widgets.checks.report import Report
from mcmc_widgets.checks.sampler import check_sampler
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.target import Target
from mcmc_widgets.run import Run
from mcmc_widgets.sample import sample
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.survey.find_map import find_map
from mcmc_widgets.survey.laplace import laplace
from mcmc_widgets.targets.adjustable import adjustable

if TYPE_CHECKING:
    from mcmc_widgets.widgets.bayes_update import bayes_update
    from mcmc_widgets.widgets.comparison import compare
    from mcmc_widgets.widgets.explore import explore
    from mcmc_widgets.widgets.explorer import Explorer
    from mcmc_widgets.widgets.markov_chain import markov_chain

__all__ = [
    "Explorer",
    "Finding",
    "Fit",
    "Report",
    "Run",
    "SamplerError",
    "SamplingWarning",
    "Step",
    "Target",
    "TargetError",
    "adjustable",
    "bayes_update",
    "check_calibration",
    "check_density",
    "check_draws",
    "check_gradient",
    "check_sampler",
    "compare",
    "explore",
    "find_map",
    "laplace",
    "markov_chain",
    "sample",
    "samplers",
    "targets",
]

# Imported on first use, so that a script or a worker process that only samples needs no IPython.
_WIDGETS = {
    "Explorer": "explorer",
    "bayes_update": "bayes_update",
    "compare": "comparison",
    "explore": "explore",
    "markov_chain": "markov_chain",
}


def __getattr__(name: str) -> Any:
    if name not in _WIDGETS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.widgets.{_WIDGETS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
