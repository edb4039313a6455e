"""What sliders, warm-up and captions must know about a sampler, declared beside it."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

from numpy.random import Generator

from mcmc_widgets.model.arguments import as_point
from mcmc_widgets.model.coerce import as_target
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.settings import Settings
from mcmc_widgets.samplers.step import Step
from mcmc_widgets.samplers.words import Say, plain_caption

SamplerT = TypeVar("SamplerT", bound=Callable[..., Iterator[Any]])


class Problem(NamedTuple):
    """What a default step size can depend on."""

    width: float
    """Of the target's narrowest direction."""
    dim: int
    rows: int | None
    """How many rows of data the target has, if it knows."""
    settings: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class declare:  # In lower case because it is used as a decorator.
    """Describe a sampler to the rest of the kit. Everything is optional.

    Examples
    --------
    A target acceptance rate is all that warm-up needs to tune `step_size`:

    >>> @declare(target_accept=0.3)
    ... def my_walk(target, x, rng, step_size=1.0):
    ...     while True:
    ...         proposal = x + step_size * rng.standard_normal(x.size)
    ...         if rng.exponential() > target(x) - target(proposal):
    ...             x = proposal
    ...         yield x
    >>> my_walk.declaration.target_accept
    0.3
    """

    target_accept: float | None = None
    """Opts in to warm-up, which tunes `step_size` to this rate and whitens the target."""
    step_size: Callable[[Problem], float] | None = None
    """A step size that suits the target, for when none is given."""
    gradient: bool = False
    """It follows gradients, so bounds are mapped away rather than met as walls."""
    bias: str | Callable[[Mapping[str, Any]], str] = ""
    """Why its draws are not from the target, perhaps depending on the settings."""
    optimiser: bool = False
    """It looks for a mode, so no Jacobian is added and nothing is a draw."""
    independent: str = ""
    """Set if each step is a fresh candidate and only accepted ones are draws: what to try when
    none is accepted."""
    needs: Callable[[Target], str] = lambda target: ""
    """Why it cannot run on a target, or nothing if it can."""
    caption: Callable[[Step, Say], str] = plain_caption
    """One step in words. The second argument turns a point into text."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The legend's names for fields of `Step`, such as `{"others": "walkers"}`."""

    def __call__(self, function: SamplerT) -> SamplerT:
        """Attach this to `function`, and check its arguments when it is called directly."""
        signature = Settings(function)

        @functools.wraps(function)
        def checked(target: Any, x: Any, rng: Generator, **settings: Any) -> Iterator[Any]:
            model = target if isinstance(target, Target) else as_target(target, x)
            start = as_point(x, model.coordinate_names)
            model.check_start(start)
            if reason := self.needs(model):
                raise ValueError(reason)
            memory = {"state": settings.pop("state")} if "state" in settings else {}
            yield from function(model, start, rng, **signature.check(settings), **memory)

        checked.declaration = self  # type: ignore[attr-defined]
        return cast(SamplerT, checked)
