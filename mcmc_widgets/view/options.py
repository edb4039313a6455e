"""`ViewOptions`: what the user has asked to see, beside the charts and the axes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypedDict, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_number, signature, suggestion
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.names import columns_named, labels_of
from mcmc_widgets.model.adapters.scipy import can_be_drawn_from
from mcmc_widgets.model.coerce import DiscreteDistribution, Distribution

T = TypeVar("T")
SCALES = ("linear", "log")


Estimate: TypeAlias = str | Callable[..., ArrayLike]
"""A parameter's name, or a function that takes parameters by name."""
Limits: TypeAlias = Mapping[str, tuple[float, float]]
Truth: TypeAlias = Mapping[str, ArrayLike] | ArrayLike


class UnitBars:
    """A discrete distribution as a density: each mass is spread over the unit around its value."""

    def __init__(self, masses: Any) -> None:
        self._masses, self.rvs = masses, masses.rvs

    def logpdf(self, values: ArrayLike) -> ArrayLike:
        return np.asarray(self._masses.logpmf(np.rint(values)))


class ViewKeywords(TypedDict, total=False):
    """The keywords of the view, as `explore` documents them."""

    estimate: Estimate | None
    limits: Limits | None
    scales: Mapping[str, str] | None
    overlay: Distribution | DiscreteDistribution | None
    truth: Truth | None


@dataclass(frozen=True)
class ViewOptions:
    """The keywords of the same names, once checked. Keys are the names of single parameters."""

    estimate: Estimate | None = None
    limits: Limits = field(default_factory=dict)
    scales: Mapping[str, str] = field(default_factory=dict)
    overlay: Distribution | None = None
    truth: Vector | None = None
    """A value for each parameter, NaN where none was given."""


def view_options(names: Sequence[str], given: ViewKeywords) -> ViewOptions:
    """Check the keywords and return them as options. A vector's name stands for all its entries."""
    known = list(ViewKeywords.__annotations__)
    for keyword in given.keys() - known:
        raise TypeError(f"{keyword!r} is not an argument here. {suggestion(keyword, known)}")
    limits = _by_parameter("limits", given.get("limits"), names, '{"x": (-6, 6)}')
    scales = _by_parameter("scales", given.get("scales"), names, '{"tau": "log"}')
    for name, scale in scales.items():
        if scale not in SCALES:
            raise ValueError(f"scales[{name!r}] must be 'linear' or 'log', not {scale!r}.")
    overlay, truth = given.get("overlay"), given.get("truth")
    if isinstance(overlay, DiscreteDistribution) and hasattr(overlay, "rvs"):
        if len(names) > 1:
            raise ValueError(f"A discrete overlay is for one parameter, not {len(names)}.")
        overlay = UnitBars(overlay)
    if overlay is not None and not (hasattr(overlay, "logpdf") and can_be_drawn_from(overlay)):
        raise TypeError(
            "overlay must be a SciPy distribution, or else have logpdf and rvs, "
            f"and a {type(overlay).__name__} does not."
        )
    return ViewOptions(
        _estimate(given.get("estimate"), names),
        {name: _range(name, ends) for name, ends in limits.items()},
        scales,
        cast(Distribution | None, overlay),
        None if truth is None else _truth(truth, names),
    )


def _columns(keyword: str, name: str, names: Sequence[str]) -> list[int]:
    if not (columns := columns_named(name, names)):
        hint = suggestion(name, names)
        raise ValueError(f"{keyword} has {name!r}, which is not a parameter. {hint}")
    return columns


def _by_parameter(
    keyword: str, given: Mapping[str, T] | None, names: Sequence[str], example: str
) -> dict[str, T]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise TypeError(f"{keyword} must be a dict by parameter, such as {example}.")
    return {names[k]: each for name, each in given.items() for k in _columns(keyword, name, names)}


def _range(name: str, ends: tuple[float, float]) -> tuple[float, float]:
    if np.shape(ends) != (2,):
        raise ValueError(f"limits[{name!r}] must be (low, high), not {ends!r}.")
    low, high = (as_number(f"limits[{name!r}]", end) for end in ends)
    if not is_drawable(np.array([low, high])):
        raise ValueError(f"limits[{name!r}] needs low < high, well apart, but it is {ends!r}.")
    return low, high


def is_drawable(ends: Vector) -> bool:
    """Return whether floats can tell apart the pixels of an axis with these ends."""
    size = np.abs(ends).max()
    return bool(size < 1e100 and ends[1] - ends[0] > 1e-12 * size)


def _estimate(estimate: Estimate | None, names: Sequence[str]) -> Estimate | None:
    if isinstance(estimate, str):
        if len(_columns("estimate", estimate, names)) > 1:
            raise ValueError(f"estimate must be one number, but {estimate!r} is a vector.")
    elif callable(estimate):
        for name, each in signature(estimate).parameters.items():
            if each.default is each.empty and each.kind is not each.VAR_KEYWORD:
                _columns("estimate", name, names)
    elif estimate is not None:
        raise TypeError(
            f"estimate must be a parameter's name or a function of parameters, not {estimate!r}."
        )
    return estimate


def _truth(truth: Truth, names: Sequence[str]) -> Vector:
    values = np.full(len(names), np.nan)
    parts: list[tuple[str, list[int], object]] = []
    if labels_of(truth):
        for name, value in dict(truth).items():  # type: ignore[arg-type]
            parts.append((f"truth[{name!r}]", _columns("truth", name, names), value))
    else:
        parts.append(("truth", list(range(len(names))), truth))
    for what, columns, given in parts:
        numbers = [as_number(what, each) for each in np.asarray(given).ravel().tolist()]
        if len(numbers) != len(columns):
            raise ValueError(f"{what} has {len(numbers)} values, but needs {len(columns)}.")
        values[columns] = numbers
    return values
