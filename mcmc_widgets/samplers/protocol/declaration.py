"""What sliders, warm-up and captions must know about a sampler, declared beside it."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import PointLike
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.coerce import TargetLike, as_model
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.target import Target, model_of
from mcmc_widgets.samplers.protocol.captions import Say, plain_caption
from mcmc_widgets.samplers.protocol.settings import Settings, SettingValues
from mcmc_widgets.samplers.protocol.step import Step

Sampler: TypeAlias = Callable[..., Iterator[object]]
"""A generator function, `sampler(target, x, rng, **settings)`."""
SamplerT = TypeVar("SamplerT", bound=Sampler)
CaptionT = TypeVar("CaptionT", bound=Callable[[Step, Say], str])


class Problem(NamedTuple):
    """What a default step size can depend on."""

    width: float
    """The standard deviation of the target in its narrowest direction."""
    dim: int
    rows: int | None
    """How many rows of data the target has, if it knows."""
    settings: SettingValues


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
    """The acceptance rate to which warm-up tunes `step_size`. It also fits a mass matrix."""
    step_size: Callable[[Problem], float] | None = None
    """A step size that suits the target, for when none is given."""
    max_step_size: float = math.inf
    """The largest step size that means anything. Warm-up stops there, however much is accepted."""
    stable_step_size: float = math.inf
    """The largest step of a trajectory, in widths, on a target that is far from Normal. Its tails
    curve more sharply than its bulk, and a step that is accepted there would diverge in them."""
    centred: bool = False
    """Whether it assumes a target near the origin with a width near 1. Tuned or not, it is run in
    coordinates that make it so."""
    gradient: bool = False
    """Whether it follows gradients. If so, bounds are mapped away and not met as walls."""
    bias: str | Callable[[SettingValues], str] = ""
    """Why its draws are not from the target, perhaps depending on the settings."""
    kind: str = "markov_chain"
    """What its steps are: `"markov_chain"`, `"candidates"` (each is fresh, and only accepted ones
    are draws), `"independent"` (each is a draw), `"weighted"` (each has the column `log_weight`)
    or `"optimiser"` (it looks for a mode, and nothing is a draw). Steps with a `population` are of
    an `"ensemble"`, or of `"particles"` or an `"approximation"`, whose generators end."""
    walkers: Callable[[SettingValues, int], int] = lambda settings, dim: 1
    """How many points each step holds, given the settings and the number of parameters."""
    strict: bool = False
    """Whether it keeps the protocol exactly: it yields `Step`s of new arrays, and all its memory is
    in the position and `state`. It then runs unwatched, which is faster, and can be resumed."""
    move_settings: tuple[str, ...] = ()
    """Settings that put the user's moves in place of its own. Those may live on a lattice, so
    with any of them given, chains start exactly where they are told."""
    integers: Literal["", "held", "moved"] = ""
    """What it does with a target's integers. With `"moved"` it gets the whole position. With
    `"held"` it gets only the continuous parameters, and the kit redraws the integers between its
    steps, so its `state` must hold no densities. By default they are held for a chain with no
    memory whose moves the kit knows, and left to any sampler whose moves it does not."""
    blocks: str = ""
    """The setting, if any, that says how to update each block, as Gibbs's `conditionals` does."""
    columns: tuple[str, ...] = ()
    """The keys of `Step.notes` that the trace keeps, as numbers, for every step."""
    progress: Mapping[str, str] = field(default_factory=dict)
    """The label of each of `columns` that the progress chart shows."""
    temperature: str = ""
    """If it runs on the density to the power `1 / T`, the one of `columns` that holds `T`."""
    accept_test: bool = True
    """Whether each step makes one proposal, and then accepts or rejects it."""
    mode_advice: str = "Try nested or smc, which weigh each mode"
    """What to try when its chains miss a mode."""
    when_none_kept: str = "Is the chance of keeping one far too small?"
    """What to try when no candidate is accepted."""
    needs: Callable[[Model], str] = lambda target: ""
    """Why it cannot run on a target, or nothing if it can."""
    caption: Callable[[Step, Say], str] = plain_caption
    """One step in words. The second argument turns a point into text."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The legend's names for fields of `Step`, such as `{"others": "walkers"}`."""

    @property
    def crosses_circles(self) -> bool:
        """Whether the kit may run it in coordinates that wrap around periodic parameters."""
        local = self.kind in ("markov_chain", "ensemble", "optimiser") and not self.move_settings
        return local and (self.strict or self.gradient or self.target_accept is not None)

    def __call__(self, function: SamplerT) -> SamplerT:
        """Attach this to `function`, and check its arguments when it is called directly."""
        signature = Settings(function)

        @functools.wraps(function)
        def checked(
            target: TargetLike, x: PointLike, rng: Generator, **settings: object
        ) -> Iterator[object]:
            given = model_of(target) if isinstance(target, Target) else target
            density = given if hasattr(given, "value_and_grad") else as_model(given, x)
            if isinstance(density, Model):
                density.check_start(start := density.space.position(x))
                if reason := self.needs(density):
                    raise ValueError(reason)
            else:  # The kit is running the sampler in other coordinates, and has checked it.
                start = np.array(x, float)
            memory = {"state": settings.pop("state")} if "state" in settings else {}
            yield from function(density, start, rng, **signature.check(settings), **memory)

        vars(checked).update(declaration=self, unchecked=function)
        return cast(SamplerT, checked)


def caption_of(sampler: Sampler, **words: Any) -> Callable[[CaptionT], CaptionT]:
    """Give a declared sampler its caption, and any other fields of `declare` that are only words.

    The words can then follow the algorithm in its file.
    """

    def attach(caption: CaptionT) -> CaptionT:
        attributes = vars(sampler)
        attributes["declaration"] = replace(attributes["declaration"], caption=caption, **words)
        return caption

    return attach


def dense_limit(name: str, target: Density) -> str:
    """Explain why the sampler `name`, which keeps a dense matrix, cannot run. Empty if it can."""
    refusal = f"{name} takes up to {MAX_DENSE_DIM} parameters, not {target.dim:,}."
    return refusal if target.dim > MAX_DENSE_DIM else ""
