"""What a trace knows of how it was made, besides its columns."""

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
    """The chains of a call of `sample`, as they stood when it ended."""

    def extend(self, trace: Any, draws: int) -> Any:
        """Return a `Run` with `draws` more a chain than `trace`, which that call made."""


@dataclass(frozen=True)
class RunInfo:
    """What holds for every step of a trace."""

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
    """Density and gradient evaluations in all, for a trace with no `cost` column."""
    wanted_ess: int | None = None
    """What `sample` was asked to go on until."""
    resampled: int | None = None
    """The draws a chain that were asked of a sampler which ends, and so makes them all at once."""
    paused: Paused | None = None
    """What `Run.extend` goes on from."""
    survey: SurveyResults = field(default_factory=SurveyResults)
    """What calls of the density outside the chains have shown."""
    interrupted: bool = False
    warm_up_cut_at: int | None = None
    """The fewest steps of warm-up that a chain had, if `seconds` left any short."""
    runaway: str = ""
    """Why sampling stopped early, if a chain ran off."""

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
        """Whether advice may be to extend the run. That cannot mend a warm-up that was cut."""
        return self.paused is not None and self.warm_up_cut_at is None

    @property
    def own_target(self) -> Model | None:
        """The target, unless the trace has columns that it knows nothing of."""
        return self.target if self.target and self.target.names == self.space.names else None

    @property
    def exact(self) -> Exact | None:
        """The right answers, if they are known for every column."""
        return self.own_target.exact if self.own_target else None


class Segment(NamedTuple):
    """The steps after `start` and up to the next segment's, all taken in the same way."""

    start: int
    tuning: bool = False
    """Whether they are warm-up, and so not draws."""
    bias: str = ""
    """Why they are not from the target."""
    how_to_tune: str = ""
    """What the user can do to have the sampler tuned, if it can be and is not yet."""


class Example(NamedTuple):
    """The first time in a segment that the density misbehaved in one way."""

    column: str
    """The one that counts them."""
    step: int
    text: str


class FullStep(NamedTuple):
    """One step of every chain, as the sampler yielded it."""

    steps: tuple[Step, ...]
    coordinates: Coordinates
    """The coordinate system of these steps."""


class Line(NamedTuple):
    """One statement of a sampler's source, or the head of a compound one."""

    text: str
    depth: int
    """How far it is indented."""
    numbers: range = range(0)
    """The lines of its file that it takes up."""
    names: tuple[str, ...] = ()
    """The variables that it sets."""
    branch: range | None = None
    """The lines of the file that run when the test of an `if` holds."""


LineValues: TypeAlias = dict[int, tuple[object, ...]]
"""What each `Line` that ran has set, or how its test came out, by its place in the listing."""


class StepSource(Protocol):
    """Where a trace gets the steps of which it keeps only columns."""

    def full_step(
        self, step: int, position: Array, proposal: Array, *, replay: bool
    ) -> FullStep | None:
        """Return the step that led to these points. Without `replay`, it must be at hand."""

    def preview(self, start: int, count: int) -> list[FullStep]:
        """The first steps after a restart at `start`, whether or not they have been taken."""

    def listing(self) -> list[Line]:
        """The sampler's loop. It is empty if the source cannot be had."""

    def line_values(self, step: int, position: Array, proposal: Array) -> LineValues | None:
        """Return the first chain's values in the step that led to these points."""
