"""`adjustable`: a target with sliders of its own."""

import inspect
import numbers
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from mcmc_widgets.base.arguments import as_number, signature, suggestion
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.coerce import TargetLike, as_model
from mcmc_widgets.model.target import Target

Build: TypeAlias = Callable[..., TargetLike]


class ModelRange(NamedTuple):
    """The ends of one slider, and whether it stops only at whole numbers."""

    low: float
    high: float
    whole: bool


class Adjustable(GuardedModel):
    """The model that `build` gives for `values`, which can also give it for others.

    `recipe` is the expression that makes it, for Show code, where that is known.
    """

    def __init__(
        self,
        build: Build,
        ranges: Mapping[str, ModelRange],
        values: Mapping[str, float],
        recipe: str = "",
    ) -> None:
        built = build(**values)
        if inspect.isroutine(built):
            raise TargetError(
                "build returned a plain function, which has no start. Return "
                "mw.Target(log_density, start)."
            )
        vars(self).update(vars(as_model(built)))
        self.build, self.ranges, self.values, self.recipe = build, ranges, values, recipe

    def at(self, **values: object) -> "Adjustable":
        """Return the model with these values changed. They may lie beyond the sliders' ends."""
        checked = {name: _value(name, value, self.ranges) for name, value in values.items()}
        return Adjustable(self.build, self.ranges, {**self.values, **checked}, self.recipe)


class AdjustableTarget(Target):
    """A target with sliders of its own, as `adjustable` returns it."""

    _model: Adjustable

    def __init__(self, model: Adjustable) -> None:
        self._model = model

    def at(self, **values: object) -> "AdjustableTarget":
        """Return the target with these values changed. They may lie beyond the sliders' ends."""
        return AdjustableTarget(self._model.at(**values))


def adjustable(build: Build, /, **ranges: tuple[float, float]) -> AdjustableTarget:
    """Make a target that has sliders of its own in `explore` and `compare`.

    Anywhere else, it is the target at the defaults of `build`.

    Parameters
    ----------
    build
        Takes numbers by name, each with a default, and returns a target.
    **ranges
        `(low, high)` for each that gets a slider. If the default and both ends are `int`, the
        slider stops at whole numbers.

    Examples
    --------
    >>> normal = adjustable(lambda rho=0.5: targets.gaussian(2, rho), rho=(-0.99, 0.99))
    >>> normal, normal.at(rho=0.9)
    (targets.gaussian(dim=2, correlation=0.5), targets.gaussian(dim=2, correlation=0.9))
    """
    if isinstance(build, Target) or not callable(build):
        raise TypeError(
            "build must be a function that returns a target, such as "
            "lambda rho=0.5: targets.gaussian(2, rho)."
        )
    if not ranges:
        raise TypeError("adjustable needs a range for each slider, such as rho=(-0.99, 0.99).")
    arguments = signature(build).parameters
    checked = {name: _range(name, ends, arguments) for name, ends in ranges.items()}
    defaults = {name: _value(name, arguments[name].default, checked) for name in checked}
    return AdjustableTarget(Adjustable(build, checked, defaults))


def _range(name: str, ends: object, arguments: Mapping[str, inspect.Parameter]) -> ModelRange:
    if name not in arguments:
        raise TypeError(f"{name!r} is not an argument of build. {suggestion(name, arguments)}")
    default, annotation = arguments[name].default, arguments[name].annotation
    if not isinstance(default, numbers.Real):
        raise TypeError(f"build needs a number as the default of {name}, for its slider to start.")
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise ValueError(f"{name} must be (low, high), not {ends!r}.")
    low, high = (as_number(name, end) for end in ends)
    if low >= high:
        raise ValueError(f"{name} needs low < high, but it is {ends!r}.")
    whole = all(isinstance(each, numbers.Integral) for each in (default, *ends))
    return ModelRange(low, high, whole and annotation not in (float, "float"))


def _value(name: str, value: object, ranges: Mapping[str, ModelRange]) -> float:
    if name not in ranges:
        raise TypeError(f"{name!r} is not a slider of this model. {suggestion(name, ranges)}")
    number = as_number(name, value)
    if ranges[name].whole and number % 1:
        raise ValueError(
            f"{name} must be a whole number, not {number:g}. To allow others, write its default "
            "or its range as floats."
        )
    return int(number) if ranges[name].whole else number
