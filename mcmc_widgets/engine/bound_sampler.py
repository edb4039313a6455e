"""A sampler as the kit drives it: its function, its settings and its declaration."""

import functools
import inspect
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, cast

from numpy.random import Generator

from mcmc_widgets import samplers
from mcmc_widgets.base.arguments import as_count, as_number, suggestion
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.base.limits import MAX_CHAINS
from mcmc_widgets.engine.watch import then_waiting, watched_steps
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.conditional import continuous_part
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.declaration import Problem, Sampler, declare
from mcmc_widgets.samplers.protocol.settings import Settings, SettingValues
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.info import RunInfo
from mcmc_widgets.trace.kinds import kind_named

BUILT_IN: dict[str, Sampler] = {
    name: getattr(samplers, name)
    for name in samplers.__all__
    if hasattr(getattr(samplers, name), "declaration")
}


Keywords = TypeVar("Keywords", bound=Mapping[str, object])


class Setup(NamedTuple):
    """The settings and the coordinates with which a sampler takes its next steps."""

    settings: SettingValues
    coordinates: Coordinates

    def changed(self, **settings: object) -> "Setup":
        return Setup({**self.settings, **settings}, self.coordinates)


class BoundSampler:
    """A sampler together with the settings that the user gave, directly or by `partial`."""

    def __init__(
        self, sampler: Sampler, settings: SettingValues, also: tuple[str, ...] = ()
    ) -> None:
        while isinstance(sampler, functools.partial) and not sampler.args:
            settings = {**sampler.keywords, **settings}
            sampler = sampler.func
        if isinstance(sampler, str):
            meant = f"samplers.{sampler.lower()}"
            raise TypeError(
                f"sampler must be a function from mcmc_widgets.samplers, not the text "
                f"{sampler!r}. {suggestion(meant, [f'samplers.{name}' for name in BUILT_IN])}"
            )
        if not callable(sampler):
            raise SamplerError(
                f"sampler must be a generator function, not a {type(sampler).__name__}. Pass the "
                "function itself, without calling it."
            )
        self.sampler: Sampler = sampler
        self._arguments, self._changes = (sampler, settings), dict[str, Any]()
        self.declaration: declare = getattr(sampler, "declaration", declare())
        self.kind = kind_named(self.declaration.kind)
        if self.kind.columns:
            columns = (*self.declaration.columns, *self.kind.columns)
            self.declaration = replace(self.declaration, columns=columns)
        # A decorator that wraps a declared sampler inherits its attributes, and must still run.
        unchecked = getattr(sampler, "unchecked", None)
        self._is_bare = unchecked is getattr(sampler, "__wrapped__", False)
        self._function: Sampler = unchecked if unchecked and self._is_bare else sampler
        self.signature = Settings(sampler)
        self.name = self.signature.owner
        if "step_size" in self.signature and settings.get("step_size", 0) is None:
            settings = {name: value for name, value in settings.items() if name != "step_size"}
        settings = dict(settings)
        self.reparameterize = bool(settings.pop("reparameterize", True))
        """Whether warm-up may fit a map that removes the funnels of a hierarchy."""
        self.target_accept = None
        """The acceptance rate that warm-up aims for, if the user chose one."""
        if self.tunable and "target_accept" in settings and "target_accept" not in self.signature:
            self.target_accept = as_number("target_accept", settings.pop("target_accept"))
            if not 0 < self.target_accept < 1:
                raise ValueError(
                    f"target_accept must lie between 0 and 1, not {self.target_accept}."
                )
            self.declaration = replace(self.declaration, target_accept=self.target_accept)
        self.given = self.signature.check(settings, also)
        self.settings = {name: each.default for name, each in self.signature.items()} | self.given
        missing = [
            name for name, value in self.settings.items() if value is inspect.Parameter.empty
        ]
        if missing:
            raise TypeError(f"{self.name} needs a value for {missing[0]}.")

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the recipe, since a declaration holds lambdas."""
        return BoundSampler, self._arguments, self._changes

    def __setstate__(self, changes: dict[str, Any]) -> None:
        self._changes, self.declaration = changes, replace(self.declaration, **changes)

    def changed(self, settings: SettingValues | None = None, **declared: Any) -> "BoundSampler":
        """Return a copy with further settings, or with changes to its declaration."""
        sampler, given = self._arguments
        changed = BoundSampler(sampler, {**given, **(settings or {})})
        changed.__setstate__(self._changes | declared)
        return changed

    def run_info(self, target: Model, seed: int | None = None) -> RunInfo:
        return RunInfo(
            space=target.space,
            sampler=self.name,
            declaration=self.declaration,
            target=target,
            seed=seed,
            walkers=self.declaration.walkers(self.settings, target.dim),
            has_step_size="step_size" in self.signature,
        )

    @property
    def tunable(self) -> bool:
        return self.declaration.target_accept is not None and "step_size" in self.signature

    @property
    def scales_itself(self) -> bool:
        """Whether a step size can be worked out from the target's scale."""
        return self.declaration.step_size is not None and "step_size" in self.signature

    @property
    def resumable(self) -> bool:
        """Whether the sampler can go on exactly from its position, state and random stream."""
        return self.declaration.strict or self.signature.has_memory

    @property
    def moves_are_known(self) -> bool:
        """Whether the sampler can reach every point, so that the kit may move its start."""
        declared = self.declaration
        replaced = any(self.settings.get(name) is not None for name in declared.move_settings)
        return not replaced and (declared.strict or declared.gradient or self.tunable)

    @property
    def moves_integers(self) -> bool:
        """Whether the sampler moves integers itself, or only the continuous parameters."""
        declared = self.declaration.integers
        return declared == "moved" if declared else not self.moves_are_known

    def holds_integers(self, target: Model) -> bool:
        """Say whether the kit updates the target's integers between this sampler's steps."""
        return target.space.has_integers and not self.moves_integers

    def refusal(self, target: Model) -> str:
        """Return the reason why the sampler cannot run on `target`, or "" if it can."""
        declared, space = self.declaration, target.space
        if not self.holds_integers(target):
            return declared.needs(target)
        integer = space.coordinate_names[int(space.integers.argmax())]
        is_one_chain = declared.kind == "markov_chain" and not self.signature.has_memory
        if not (is_one_chain or declared.integers):
            return (
                f"{self.name} needs every parameter to be continuous, and {integer} is an integer. "
                "Sum it out of the model, or use a single chain, such as nuts or gibbs."
            )
        if not space.integers.all():
            return declared.needs(continuous_part(target))
        if declared.gradient:
            return (
                f"{self.name} follows a gradient, but this target has only integers, and nothing "
                "continuous to move. Leave the sampler out, or use gibbs."
            )
        return ""

    def check_target(self, target: Model) -> None:
        if reason := self.refusal(target):
            raise ValueError(reason)

    def coordinates(self, target: Model) -> Coordinates:
        """Return the coordinates in which the sampler moves when it is not tuned."""
        if not self.declaration.gradient:
            return Coordinates()
        return Coordinates.unbounded(continuous_part(target).space, self.kind.jacobian)

    def step_size_for(self, target: Model, width: float, settings: SettingValues) -> float:
        """Suggest a step size for a target whose narrowest standard deviation is `width`."""
        if self.declaration.step_size is None:
            return as_number("step_size", self.signature["step_size"].default)
        rows = target.data_model.size if target.data_model else None
        dim = continuous_part(target).dim or 1
        step = self.declaration.step_size(Problem(width, dim, rows, settings))
        return float(f"{step:.2g}") if 0 < step < math.inf else 1.0

    def bias(self, settings: SettingValues) -> str:
        bias = self.declaration.bias
        return bias if isinstance(bias, str) else bias(settings)

    def start(
        self, seen: Density, settings: SettingValues, z: Vector, rng: Generator, state: object
    ) -> Iterator[Step]:
        """Start the sampler at `z`, and return a generator of checked steps."""
        if state is not None and self.signature.has_memory:
            settings = {**settings, "state": state}
        if self.declaration.strict and self._is_bare:
            steps = cast(Iterator[Step], self._function(seen, z, rng, **settings))
        else:
            steps = watched_steps(self._function, self.name, seen, z, rng, settings, self.kind.ends)
        return then_waiting(steps, z, state) if self.kind.ends else steps


def as_chains(chains: int) -> int:
    """Check the argument `chains`."""
    if (chains := as_count("chains", chains, 1)) > MAX_CHAINS:
        raise ValueError(f"chains={chains:,} is past the limit of {MAX_CHAINS:,}.")
    return chains


def share_out(sampler: Sampler, keywords: Keywords) -> tuple[dict[str, object], Keywords]:
    """Split `keywords` into those that are also settings of the sampler, and the others.

    A sampler's setting keeps its name, whatever keywords the kit comes to have.
    """
    own = Settings(sampler).keys() if callable(sampler) else ()
    settings = {name: each for name, each in keywords.items() if name in own and each is not None}
    return settings, cast(Keywords, {n: each for n, each in keywords.items() if n not in own})
