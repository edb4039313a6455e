"""Who is at fault: the model, the sampler, or nobody yet."""

from typing import Any


class RunError(Exception):
    """An error that can interrupt a run. `run` holds the draws so far, or None."""

    run: Any = None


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


class SamplingWarning(UserWarning):
    """`sample` finished, but `Run.diagnose` has findings."""
