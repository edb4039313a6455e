"""`Trace`: the one store of steps, which `sample` and the widgets fill and everything reads."""

import bisect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.model.space import Space
from mcmc_widgets.trace.held import POPULATION, in_values
from mcmc_widgets.trace.info import (
    Example,
    FullStep,
    LineValues,
    NamesOnly,
    RunInfo,
    Segment,
    StepSource,
    if_picklable,
)

Column: TypeAlias = NDArray[Any]
"""An array indexed by `[chain, step, ...]`. A column that all the chains share has one chain."""

Columns: TypeAlias = dict[str, Column]

COUNTS = ("steps", "accepted", "divergent", "blocked", "exhausted", "nans", "errors")
"""The columns that count events. Where a row stands for several steps, they hold the sum."""

SUMMED = 4096
"""The number of entries in each block of a cached sum, so that `total` is fast at any length."""


class Divergences(NamedTuple):
    """The chain of each divergence, the row that it led to, and the values where it happened."""

    chain: Indices
    step: Indices
    values: Array

    def where(self, chosen: Flags) -> "Divergences":
        return Divergences(self.chain[chosen], self.step[chosen], self.values[chosen])

    def joined(self, later: "Divergences") -> "Divergences":
        return Divergences._make(map(np.concatenate, zip(self, later, strict=True)))

    @classmethod
    def of(cls, columns: Columns, space: Space, rows: Indices) -> "Divergences | None":
        """Collect the divergences in `columns`, whose steps lead to `rows`, if there are any."""
        step, chain = np.nonzero(columns["divergent"].T)
        if not step.size:
            return None
        tried, reached = columns["proposal"][chain, step], columns["position"][chain, step]
        return cls(chain, rows[step], space.values(np.where(np.isfinite(tried), tried, reached)))


class Trace:
    """Named columns, with a row for each step. Row 0 is where the chains started.

    Only `position` is required. The engine also fills these:

    - `values`: the named values, where they are not the position;
    - `log_density`, `accept_prob`, and those in `COUNTS`;
    - `proposal`, `u` and `log_ratio`, and `cost`: the density and gradient evaluations so far;
    - `population`, for walkers and particles: see `Held`;
    - any that the sampler declares, such as `energy` and `depth`.

    A widget's trace of many small integers holds `position` as `int8`, and has no `proposal`.
    """

    def __init__(
        self,
        columns: Columns,
        info: RunInfo,
        segments: Sequence[Segment] = (Segment(0),),
        *,
        divergences: Divergences | None = None,
        examples: Sequence[Example] = (),
        source: StepSource | None = None,
    ) -> None:
        self.columns, self.info, self.source = columns, info, source
        self.segments, self.examples = tuple(segments), tuple(examples)
        self.chains = len(columns["position"])
        self.steps: int = columns["position"].shape[1] - 1
        """The number of the last row. The columns may have unused rows after it."""
        none = np.empty(0, np.intp)
        self.all_divergences = divergences or Divergences(
            none, none, np.empty((0, len(self.names)))
        )
        """The divergences, including any that lead to a row after `steps`."""
        self._offset = 0
        self._sums: dict[str, list[int]] = {}
        """Cached running totals of the counts. Views that start at the same row share them."""

    def __getstate__(self) -> dict[str, object]:
        """Leave out the unused rows, the source of full steps, and what pickle cannot hold."""
        trace = self if if_picklable(self.info.space) else self.in_values()
        columns = {name: trace[name] for name in trace.columns}
        return vars(trace) | {"columns": columns, "source": None, "_sums": {}}

    def __deepcopy__(self, memo: object) -> "Trace":
        return self.copy()

    def in_values(self) -> "Trace":
        """Return this trace without the model: its positions are the named values themselves."""
        space, plain = self.info.space, self.until(self.steps)
        kept = (name for name in self.columns if name not in ("values", "proposal"))
        plain.columns = {name: self[name] for name in kept} | {"position": self["values"]}
        plain.info = replace(
            self.info, space=NamesOnly(space), target=None, paused=None, metrics=()
        )
        if POPULATION in self:
            plain.columns[POPULATION] = in_values(self[POPULATION], self.info)
        return plain

    @property
    def names(self) -> list[str]:
        return self.info.space.names

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        """Return a view of one column."""
        stored = "position" if name == "values" and name not in self.columns else name
        return self.columns[stored][:, : self.steps + 1]

    def total(self, name: str, first: int = 0) -> int:
        """Return one of `COUNTS`, summed over the steps after `first`."""
        if name not in self.columns:
            return self.chains * max(self.steps - first, 0) if name == "steps" else 0
        counts = self[name]
        rows = max(SUMMED // len(counts), 1)
        low, high = first // rows + 1, self.steps // rows
        if low >= high:
            return _sum(counts[:, first + 1 :])
        sums = self._sums.setdefault(name, [0])
        for block in range(len(sums), high + 1):
            sums.append(sums[-1] + _sum(counts[:, (block - 1) * rows : block * rows]))
        ends = _sum(counts[:, first + 1 : low * rows]) + _sum(counts[:, high * rows :])
        return sums[high] - sums[low] + ends

    def cost(self, step: int) -> Vector:
        """Return the density and gradient evaluations up to `step`, or else the run's totals."""
        return self.columns["cost"][0, step] if "cost" in self.columns else np.array(self.info.cost)

    def divergences(self, first: int = 0) -> Divergences:
        """Return the divergences after step `first`."""
        if not len(steps := self.all_divergences.step):
            return self.all_divergences
        return self.all_divergences.where((steps > first) & (steps <= self.steps))

    @property
    def segment(self) -> Segment:
        """The segment of the next step. Statistics begin where it does."""
        return self.segment_after(self.steps)

    def segment_after(self, step: int) -> Segment:
        return self.segments[bisect.bisect_right(self.segments, step, key=lambda s: s.start) - 1]

    def example(self, column: str) -> str:
        """Return the text of the first example of `column` in the last segment, or ""."""
        start = self.segment.start
        found = (e for e in self.examples if e.column == column and start < e.step <= self.steps)
        return min(found, key=lambda example: example.step, default=Example("", 0, "")).text

    def full_step(self, step: int, *, replay: bool = True) -> FullStep | None:
        """Return a step as the sampler yielded it. With `replay`, it may be run again."""
        if self.source is None:
            return None
        position, proposal = self._points_at(step)
        return self.source.full_step(step + self._offset, position, proposal, replay=replay)

    def line_values(self, step: int) -> LineValues | None:
        """Run a step again, and return the values that each line of the sampler set."""
        if self.source is None:
            return None
        position, proposal = self._points_at(step)
        return self.source.line_values(step + self._offset, position, proposal)

    def _points_at(self, step: int) -> tuple[Array, Array]:
        """Return the positions and the proposals. The proposals are NaN if none are stored."""
        position = self.columns["position"][:, step]
        kept = self.columns.get("proposal")
        return position, np.full(position.shape, np.nan) if kept is None else kept[:, step]

    def preview(self, count: int) -> list[FullStep]:
        """Return up to `count` steps from the start of the last segment."""
        start = self.segment.start + self._offset
        return [] if self.source is None else self.source.preview(start, count)

    def until(self, step: int) -> "Trace":
        """Return a view that ends at `step`. A change to this trace may overwrite its rows."""
        view = object.__new__(Trace)
        view.__dict__ = {**self.__dict__, "steps": min(step, self.steps)}
        return view

    def after(self, step: int) -> "Trace":
        """Return a view in which `step` is row 0."""
        view = self.until(self.steps)
        view.columns = {name: self[name][:, step:] for name in self.columns}
        later = (each for each in self.segments if each.start > step)
        segments = [self.segment_after(step)._replace(start=step), *later]
        view.segments = tuple(each._replace(start=each.start - step) for each in segments)
        view.examples = tuple(each._replace(step=each.step - step) for each in self.examples)
        view.all_divergences = self.all_divergences._replace(step=self.all_divergences.step - step)
        view.steps, view._offset = self.steps - step, self._offset + step
        view._sums = {}
        return view

    def copy(self, source: StepSource | None = None) -> "Trace":
        """Return a copy that changes to this trace do not affect."""
        twin = self.until(self.steps)
        twin.columns = {name: self[name].copy() for name in self.columns}
        twin.source = source or self.source
        twin._sums = {}
        return twin

    @property
    def bytes_per_step(self) -> int:
        held = self.columns[POPULATION][:, self.steps] if POPULATION in self else ()
        own = sum(column[:, 0].nbytes for column in self.columns.values())
        return int(own + sum(each.nbytes for each in held if each is not None))

    def append(
        self,
        block: Columns,
        examples: Sequence[Example] = (),
        divergences: Divergences | None = None,
    ) -> None:
        """Add rows. The examples and divergences are numbered by this trace's rows."""
        start = self.steps + 1
        stop = start + block["position"].shape[1]
        for name, column in self.columns.items():
            if stop > column.shape[1]:
                grown = np.empty(
                    (len(column), stop + stop // 4 + 16, *column.shape[2:]), column.dtype
                )
                grown[:, :start] = column[:, :start]
                self.columns[name] = grown
            self.columns[name][:, start:stop] = block[name]
        if divergences:
            self.all_divergences = self.all_divergences.joined(divergences)
        self.examples += tuple(each for each in examples if not self.example(each.column))
        self.steps = stop - 1

    def move_to(self, columns: Columns) -> None:
        """Copy the rows into other columns that have room for them, and use those from now on."""
        for name, column in columns.items():
            column[:, : self.steps + 1] = self[name]
        self.columns = columns

    def emptied(self) -> "Trace":
        """Return a trace with the same columns, only row 0, and no reference to the model."""
        columns = {name: self[name][:, :1].copy() for name in self.columns}
        return Trace(columns, RunInfo(Space(self.names)))

    def truncate(self, step: int) -> None:
        """Forget all that came after `step`."""
        self._sums = {}
        self.steps = step
        self.all_divergences = self.divergences()
        self.examples = tuple(each for each in self.examples if each.step <= step)


def _sum(counts: Column) -> int:
    return int(np.count_nonzero(counts) if counts.dtype == bool else counts.sum())
