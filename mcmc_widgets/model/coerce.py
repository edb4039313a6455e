"""Accept a `Target`, a plain function or a SciPy distribution wherever a target is wanted."""

from typing import Any

from mcmc_widgets.model.arguments import as_point
from mcmc_widgets.model.errors import TargetError
from mcmc_widgets.model.faults import adapter_for
from mcmc_widgets.model.target import Target


def as_target(target: Any, start: Any = None) -> Target:
    """A `Target` of the caller's own, with a fresh tally, that starts at `start` if given."""
    if hasattr(target, "logpdf") or hasattr(target, "logpmf"):
        from mcmc_widgets.model.adapters.scipy import from_scipy

        target = from_scipy(target)
    if isinstance(target, Target):
        return target.fork(None if start is None else as_point(start, target.coordinate_names))
    if adapter := adapter_for(target):
        raise TargetError(f"For a {type(target).__name__} from that library, use {adapter}.")
    if not callable(target):
        raise TargetError(
            "target must be a Target, a log-density function or a SciPy distribution, "
            f"not {type(target).__name__}."
        )
    if str(getattr(target, "__module__", "")).startswith("mcmc_widgets.targets"):
        raise TargetError(f"Call it to get the target: targets.{target.__name__}().")
    if start is None:
        raise TargetError("A plain function needs start=, with one value for each parameter.")
    return Target(target, start)
