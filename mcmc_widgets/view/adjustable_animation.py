"""An animation whose model changes: each step is drawn against the density that it was taken on."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from mcmc_widgets.base.arrays import AxesChoice
from mcmc_widgets.engine.live.adjustable_run import AdjustableRun
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.model.target import Target
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.options import ViewKeywords, ViewOptions, view_options
from mcmc_widgets.view.overlay import Overlay
from mcmc_widgets.view.panel import Panel
from mcmc_widgets.view.projection import Projection

KEPT = 4
"""So many models keep their reference density, for playing or scrubbing across a change."""


class Seen(NamedTuple):
    """A model, and how it was projected."""

    target: Target
    projection: Projection


class AdjustableAnimation(Animation):
    """An animation of adjustable runs. `projection` is that of the tick last asked about."""

    def __init__(
        self,
        recordings: Mapping[str, AdjustableRun],
        axes: AxesChoice | None = None,
        charts: str | Sequence[str] | None = None,
        view: ViewKeywords | None = None,
        *,
        by_cost: bool = False,
    ) -> None:
        super().__init__(recordings, axes, charts, view, by_cost=by_cost)
        self._runs, self._view = list(recordings.values()), view or {}
        self._seen = [Seen(self._runs[0].target, self.projection)]
        """The latest is last."""

    def show_charts(self, names: str | Sequence[str]) -> None:
        super().show_charts(names)
        self._chosen = [chart.name for chart in self.charts]

    def follow(self, tick: int) -> None:
        """Take up the model that is in force at `tick`."""
        steps = [self.step_at(run, tick) for run in self._runs]
        for run, step in zip(self._runs, steps, strict=True):
            run.wind_to(step)
        target = self._runs[0].target
        if target is self._seen[-1].target:
            return
        known = next((each for each in self._seen if each.target is target), None)
        seen = known or Seen(target, self._project(steps))
        self._seen = [*(each for each in self._seen if each is not seen), seen][-KEPT:]
        if (axes := self._axes_among(target.names)) is not None:
            seen.projection.choose(axes)
        self.projection, self.charts = seen.projection, []
        suited = self.suited_charts()
        super().show_charts([name for name in self._chosen if name in suited] or suited[:1])

    def moment(self, panel: Panel, tick: int, *, slow: bool = True) -> Moment:
        self.follow(tick)
        return super().moment(panel, tick, slow=slow)

    def frame(
        self, before: int | None, tick: int, *, speed: float = 0, seconds: float = math.inf
    ) -> Frame:
        self.follow(tick)
        return super().frame(before, tick, speed=speed, seconds=seconds)

    def _project(self, steps: Sequence[int]) -> Projection:
        traces = [run.trace.until(step) for run, step in zip(self._runs, steps, strict=True)]
        names = traces[0].names
        return Projection(traces, self._axes_among(names), self._options_for(names))

    def _axes_among(self, names: Sequence[str]) -> list[str] | None:
        """Those on screen, unless the model had no others to choose or no longer has them."""
        shown = [self.projection.names[axis] for axis in self.projection.axes]
        return shown if set(shown) <= set(names) and shown != self.projection.names else None

    def _options_for(self, names: Sequence[str]) -> ViewOptions:
        """A keyword that does not fit this model's parameters waits for one that it does."""
        fitting = {}
        for keyword, value in self._view.items():
            with contextlib.suppress(ValueError):
                options = view_options(names, cast(ViewKeywords, {keyword: value}))
                if options.overlay is not None:
                    Overlay(options.overlay, names)
                fitting[keyword] = value
        return view_options(names, cast(ViewKeywords, fitting))


def animation_of(
    recordings: Mapping[str, Recording],
    axes: AxesChoice | None = None,
    charts: str | Sequence[str] | None = None,
    view: ViewKeywords | None = None,
    *,
    by_cost: bool = False,
) -> Animation:
    """The kind of animation that suits `recordings`."""
    runs = {title: each for title, each in recordings.items() if isinstance(each, AdjustableRun)}
    if runs:
        return AdjustableAnimation(runs, axes, charts, view, by_cost=by_cost)
    return Animation(recordings, axes, charts, view, by_cost=by_cost)
