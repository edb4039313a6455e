"""Accept a `Target`, a function, a SciPy distribution or a PyMC model as a target."""

from typing import Protocol, TypeAlias

from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import PointLike
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.recognition import adapter_for, is_instance
from mcmc_widgets.model.functions import UserFunction
from mcmc_widgets.model.target import Target


class Distribution(Protocol):
    """A frozen SciPy distribution, or one of its random variables."""

    def logpdf(self, x: ArrayLike, /) -> ArrayLike: ...


class PyMCModel(Protocol):
    """A `pm.Model`."""

    @property
    def value_vars(self) -> object: ...


TargetLike: TypeAlias = Target | Distribution | PyMCModel | UserFunction


def as_target(target: TargetLike, start: PointLike | None = None) -> Target:
    """A `Target` of the caller's own, with nothing remembered, that starts at `start` if given."""
    if is_instance(target, "pymc", "Model"):
        target = Target.from_pymc(target)
    elif hasattr(target, "logpdf") or hasattr(target, "logpmf"):
        from mcmc_widgets.model.adapters.scipy import from_scipy

        target = from_scipy(target)
    if isinstance(target, Target):
        return target.afresh(None if start is None else target.space.position(start))
    if adapter := adapter_for(target):
        raise TargetError(f"For a {type(target).__name__} from that library, use {adapter}.")
    if not callable(target):
        raise TargetError(
            "target must be a Target, a log-density function, a SciPy distribution or a PyMC "
            f"model, not {type(target).__name__}."
        )
    if getattr(target, "__annotations__", {}).get("return") is Target:
        raise TargetError(f"Call it to get the target: targets.{target.__name__}().")
    if start is None:
        raise TargetError("A plain function needs start=, with one value for each parameter.")
    return Target(target, start)
