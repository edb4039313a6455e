"""The errors and the warning that the kit raises."""

from typing import Any


class RunError(Exception):
    """An error that can interrupt a run. `run` holds the draws so far, or None."""

    run: Any = None  # A `Run`, which lies above this layer.


class TargetError(RunError, ValueError):
    """The model is at fault. `run` holds the draws so far, or None.

    Examples
    --------
    >>> import mcmc_widgets as mw
    >>> try:
    ...     mw.Target(lambda x: None, start=0)
    ... except mw.TargetError as error:
    ...     print(str(error)[:36])
    log_density returned None at x[0]=0.
    """


class SamplerError(RunError, RuntimeError):
    """The sampler is at fault. `run` holds the draws so far, or None."""


class BlowUp(SamplerError):
    """A sampler that is not exact sent its chain off to infinity."""


class Runaway(SamplerError):
    """An exact sampler ran off to infinity, which says something about the target."""


class SettingError(ValueError, TypeError):
    """A sampler refuses its settings. The user sees this error unchanged, with no step number."""


class SamplingWarning(UserWarning):
    """`sample` finished, but `Run.diagnose` has findings."""
