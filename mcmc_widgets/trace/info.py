"""The information that a trace holds besides its columns."""

import pickle
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.space import Space
from mcmc_widgets.samplers.protocol.declaration import declare
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.survey.results import SurveyResults

T = TypeVar("T")


def if_picklable(value: T) -> T | None:
    """Return `value` if the standard `pickle` can hold it, and otherwise None."""
    try:
        pickle.dumps(value)
    except Exception:  # A user's object may raise anything.
        return None
    return value


class NamesOnly(Space):
    """The named values of another space, without the function that makes them from a position."""

    def __init__(self, space: Space) -> None:
        super().__init__(space.names, variables=space.variables)
        self.low, self.high = space.value_bounds.T
        self.integers, self.circles = space.integer_values, space.circles
        self.has_integers = bool(self.integers.any())


class Paused(Protocol):
    """The state of the chains at the end of a call of `sample`."""

    def extend(self, trace: Any, draws: int) -> Any:
        """Return a `Run` with `draws` more draws per chain than `trace`, which that call made."""


@dataclass(frozen=True)
class RunInfo:
    """The information that applies to every step of a trace."""

    space: Space
    """The space of the positions. For imported draws, it has only their names."""
    sampler: str = "imported draws"
    declaration: declare = field(default_factory=declare)
    target: Model | None = None
    seed: int | None = None
    has_step_size: bool = False
    walkers: int = 1
    """The number of walkers or particles in each chain, at the start."""
    step_sizes: tuple[float, ...] = ()
    """The step size of each chain of a finished run, as given or as tuned."""
    metrics: tuple[Coordinates | None, ...] = ()
    """The coordinates in which each chain of a finished run moved."""
    cost: tuple[float, float] = (0, 0)
    """The total density and gradient evaluations, for a trace with no `cost` column."""
    wanted_ess: int | None = None
    """The `ess` that was given to `sample`."""
    resampled: int | None = None
    """The number of draws per chain to resample from the last population, if the user gave one."""
    paused: Paused | None = None
    """The state of the chains, from which `Run.extend` continues."""
    survey: SurveyResults = field(default_factory=SurveyResults)
    """The results of the calls of the density that were made outside the chains."""
    interrupted: bool = False
    warm_up_cut_at: int | None = None
    """The shortest warm-up of any chain, if `seconds` cut warm-up short."""
    runaway: str = ""
    """The reason why sampling stopped early, if a chain ran off to infinity."""

    def __getstate__(self) -> dict[str, object]:
        """Leave out what pickle cannot hold, and the declaration's functions."""
        plain = {name: each for name, each in vars(self.declaration).items() if not callable(each)}
        target = if_picklable(self.target)
        paused = target and if_picklable(self.paused)
        return vars(self) | {"declaration": plain, "target": target, "paused": paused}

    def __deepcopy__(self, memo: object) -> "RunInfo":
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, declaration=declare(**state["declaration"]))

    @property
    def extendable(self) -> bool:
        """Whether a finding may advise `extend`. Extending cannot repair a shortened warm-up."""
        return self.paused is not None and self.warm_up_cut_at is None

    @property
    def own_target(self) -> Model | None:
        """The target, or None if the trace has other columns than the target's parameters."""
        return self.target if self.target and self.target.names == self.space.names else None

    @property
    def exact(self) -> Exact | None:
        """The right answers, if they are known for every column."""
        return self.own_target.exact if self.own_target else None


class Segment(NamedTuple):
    """The steps from `start` to the next segment, which were all taken with the same settings."""

    start: int
    tuning: bool = False
    """Whether these steps are warm-up, and so are not draws."""
    bias: str = ""
    """The reason why these steps are not from the target, or "" if they are."""
    how_to_tune: str = ""
    """What the user can do to have the sampler tuned, if it can be and is not yet."""


class Example(NamedTuple):
    """The first NaN or the first error of the density in a segment, in words."""

    column: str
    """The name of the column that counts such events."""
    step: int
    text: str


class FullStep(NamedTuple):
    """One step of every chain, as the sampler yielded it."""

    steps: tuple[Step, ...]
    coordinates: Coordinates
    """The coordinate system of these steps."""


class Line(NamedTuple):
    """One statement of a sampler's source, or the first line of a compound statement."""

    text: str
    depth: int
    """The level of indentation."""
    numbers: range = range(0)
    """The statement's line numbers in its file."""
    names: tuple[str, ...] = ()
    """The variables that the statement assigns to."""
    branch: range | None = None
    """The lines of the file that run when the test of an `if` holds."""


LineValues: TypeAlias = dict[int, tuple[object, ...]]
"""The values that each line set, or the result of its test, by its index in the listing."""


class StepSource(Protocol):
    """A source of the full steps, of which a trace keeps only a few columns."""

    def full_step(
        self, step: int, position: Array, proposal: Array, *, replay: bool
    ) -> FullStep | None:
        """Return the step that led to these points. Without `replay`, look only in the cache."""

    def preview(self, start: int, count: int) -> list[FullStep]:
        """Return the first steps after a restart at `start`, even if they are not yet taken."""

    def listing(self) -> list[Line]:
        """Return the lines of the sampler's loop, or none if the source is not available."""

    def line_values(self, step: int, position: Array, proposal: Array) -> LineValues | None:
        """Return the first chain's values in the step that led to these points."""
