"""Accept a `Target`, a function, a SciPy distribution or a PyMC model as a target."""

import inspect
from typing import Any, Protocol, TypeAlias, runtime_checkable

from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import signature
from mcmc_widgets.base.arrays import Array, PointLike
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.recognition import adapter_for, is_instance
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.target import ProgramOptions, Target, TargetOptions, model_of


class Distribution(Protocol):
    """A frozen SciPy distribution, one of its random variables, or anything like them."""

    def logpdf(self, x: Array, /) -> ArrayLike: ...


@runtime_checkable
class DiscreteDistribution(Protocol):
    """A SciPy distribution of an integer, or anything like one."""

    def logpmf(self, k: ArrayLike, /) -> ArrayLike: ...


class PyMCModel(Protocol):
    """A `pm.Model`."""

    @property
    def value_vars(self) -> object: ...


TargetLike: TypeAlias = Target | Distribution | DiscreteDistribution | PyMCModel | UserFunction


class ModelKeywords(TargetOptions, total=False):
    """The keywords of `Target`, which `sample` and the widgets take too."""

    grad: UserFunction | None


def is_distribution(target: object) -> bool:
    return hasattr(target, "logpdf") or hasattr(target, "logpmf")


def is_program(target: object) -> bool:
    """Return whether `target` is a PyMC or Bambi model."""
    return is_instance(target, "pymc", "Model") or is_instance(target, "bambi", "Model")


def as_model(
    target: TargetLike, start: PointLike | None = None, model: ModelKeywords | None = None
) -> GuardedModel:
    """Return a new model for one run. It remembers nothing, and starts at `start` if given."""
    given: dict[str, Any] = {k: v for k, v in (model or {}).items() if v is not None}
    if is_program(target):
        options = {key: given.pop(key) for key in ProgramOptions.__annotations__ if key in given}
        target = Target.from_pymc(target, **options)
    elif is_distribution(target):
        from mcmc_widgets.model.adapters.scipy import from_scipy

        target = from_scipy(target)
    if isinstance(target, Target):
        target = model_of(target)
    if isinstance(target, GuardedModel):
        if given:
            raise TypeError(
                f"{next(iter(given))}= is for a plain log-density function, and this target is "
                "complete already. Give it where the target is made."
            )
        return target.renewed(None if start is None else target.space.position(start))
    if adapter := adapter_for(target):
        raise TargetError(f"For a {type(target).__name__} from that library, use {adapter}.")
    if isinstance(target, str):
        raise TargetError(
            f"target must not be the text {target!r}. For a built-in target, call its function, "
            f"as in targets.{target if target.isidentifier() else 'banana'}()."
        )
    if not callable(target):
        raise TargetError(
            "target must be a Target, a log-density function, a SciPy distribution or a PyMC "
            f"model, not {type(target).__name__}."
        )
    if inspect.isfunction(target) and signature(target).return_annotation is Target:
        raise TargetError(f"Call it to get the target: targets.{target.__name__}().")
    if start is None:
        raise TargetError("A plain function needs start=, with one value for each parameter.")
    return model_of(Target(target, start, **given))
