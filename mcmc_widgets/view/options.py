"""`ViewOptions`: what the user has asked to see, beside the charts and the axes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Vector


class Distribution(Protocol):
    """A frozen SciPy distribution, or anything like one."""

    @property
    def logpdf(self) -> Callable[..., ArrayLike]: ...

    @property
    def rvs(self) -> Callable[..., ArrayLike]: ...


Estimate: TypeAlias = str | Callable[..., ArrayLike]
"""A parameter's name, or a function that takes parameters by name."""


@dataclass(frozen=True)
class ViewOptions:
    """The keywords of the same names, once checked. Keys are parameters' names."""

    estimate: Estimate | None = None
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    scales: Mapping[str, str] = field(default_factory=dict)
    overlay: Distribution | None = None
    truth: Vector | None = None
    """A value for each parameter, NaN where none was given."""
