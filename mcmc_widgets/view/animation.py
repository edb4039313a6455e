"""Panels that move to one clock. A tick of it is a step, or in a race by cost, an evaluation."""

import bisect
import math
import time
from collections.abc import Mapping, Sequence

import numpy as np

from mcmc_widgets.base.arrays import AxesChoice
from mcmc_widgets.base.errors import RunError, SettingError
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.focus import Focus, focus_on
from mcmc_widgets.engine.live.adjustable_run import AdjustableRun
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.graphics.marks import Drawing, Frame
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.statistics.analysis import pooled
from mcmc_widgets.view.charts import CHARTS, charts_named
from mcmc_widgets.view.charts.chart import Chart
from mcmc_widgets.view.charts.race import RaceCharts
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.options import ViewKeywords, view_options
from mcmc_widgets.view.panel import Panel, without_exact
from mcmc_widgets.view.projection import Projection, fitting_options

SLOW = 30.5
"""The highest speed, in ticks a second, at which each step is drawn in full."""
STEPS_TO_HOLD, NUMBERS_TO_HOLD = 100, 2_000_000
"""The reference density is checked after this many steps, against at most this many numbers."""
KEPT_MODELS = 4
"""This many models keep their reference density, for playing or scrubbing across a change."""


class Animation:
    """One recording under the title "", or several under their labels.

    If the model can be adjusted, `projection` is that of the tick last asked about.
    """

    shows_exact = True
    """Whether frames have the exact curves, and all else that shows the right answer."""

    def __init__(
        self,
        recordings: Mapping[str, Recording],
        axes: AxesChoice | None = None,
        charts: str | Sequence[str] | None = None,
        view: ViewKeywords | None = None,
        *,
        by_cost: bool = False,
    ) -> None:
        self.recordings, self.by_cost = list(recordings.values()), by_cost
        traces = [each.trace for each in self.recordings]
        self.projection = Projection(traces, axes, view_options(traces[0].names, view or {}))
        self.panels = [Panel(each, title, k) for k, (title, each) in enumerate(recordings.items())]
        self._race = RaceCharts(self.panels) if len(self.panels) > 1 else None
        self.charts: list[Chart] = []
        self.show_charts(self._default_charts() if charts is None else charts)
        self.burn_in, self._view = 0, view or {}
        self._held: list[tuple[int, object]] = []
        self._adjustable = [each for each in self.recordings if isinstance(each, AdjustableRun)]
        self._projections = {run.target: self.projection for run in self._adjustable[:1]}
        """The projection of each recent model, with the latest last."""

    def show_charts(self, names: str | Sequence[str]) -> None:
        charts = charts_named(names, self.projection)
        for chart in charts:
            if reason := self._unsuited(chart.name):
                raise ValueError(f"The chart {chart.name!r} cannot be shown. {reason}")
        # One that stays keeps its own state, such as the way that it was turned.
        shown = {chart.name: chart for chart in self.charts}
        self.charts = [shown.get(chart.name, chart) for chart in charts]
        self._chosen = [chart.name for chart in charts]
        self._drawn: tuple[int, bool] | None = None

    def follow(self, tick: int) -> None:
        """Take up the model that is in force at `tick`, if the model can be adjusted."""
        for run in self._adjustable:
            run.wind_to(self.step_at(run, tick))
        model = self._adjustable[0].target if self._adjustable else None
        if model is None or self._projections.get(model) is self.projection:
            return
        # The axes stay, unless the last model had no others to choose or this one lacks them.
        shown = [self.projection.names[axis] for axis in self.projection.axes]
        axes = shown if set(shown) <= set(model.names) and shown != self.projection.names else None
        if (projection := self._projections.pop(model, None)) is None:
            traces = [run.trace.until(self.step_at(run, tick)) for run in self._adjustable]
            projection = Projection(traces, axes, fitting_options(model.names, self._view))
        elif axes:
            projection.choose(axes)
        self._projections = dict([*self._projections.items(), (model, projection)][-KEPT_MODELS:])
        self.projection, self.charts = projection, []
        chosen, suited = self._chosen, self.suited_charts()
        self.show_charts([name for name in chosen if name in suited] or suited[:1])
        self._chosen = chosen

    def suited_charts(self) -> list[str]:
        return [name for name in CHARTS if not self._unsuited(name)]

    @property
    def choices(self) -> list[str]:
        """The names of all that can go on an axis."""
        return self.projection.names

    def choose(self, axes: AxesChoice, logs: Sequence[str] = ()) -> None:
        """Put these on the axes. `logs` names those that are best seen on a log scale."""
        self.projection.suggested_logs |= set(logs)
        self.projection.choose(axes)

    def focus(self, focus: Focus) -> None:
        if focus.axes or focus.logs:
            projection = self.projection
            self.choose(focus.axes or [projection.names[k] for k in projection.axes], focus.logs)
        for panel in self.panels:
            panel.chain = focus.chain
        self._drawn = None

    def assessed(self, tick: int, panel: int = 0) -> Moment:
        """Return the moment at `tick` with its ESS, R-hat and findings, however long they take."""
        moment = self.moment(self.panels[panel], tick)
        with np.errstate(all="ignore"):
            self.panels[panel].assess(moment, math.inf, [])
        return moment

    def focus_on(self, finding: Finding, tick: int, panel: int = 0) -> Focus:
        moment = self.assessed(tick, panel)
        analysis = moment.assessed or moment.kind.analysis(moment.trace, moment.first).by_chain
        return focus_on(analysis, finding)

    def pick(self, name: str, shares: Sequence[float], tick: int, panel: int = 0) -> Focus | None:
        """Pass on a click, so far across and up the plot of that name."""
        for plot in self.panels[panel].plots:
            if plot.name == name:
                x, y = plot.x.at(shares[0]), plot.y.at(shares[1])
                return self.charts[plot.card].picked(self.assessed(tick, panel), x, y)
        return None

    def hold_reference(self, tick: int) -> None:
        """Let the reference density see the draws, which may show mass that it has missed."""
        if self.has_held(tick):
            return
        self._held, draws = self._draws_key(tick), []
        for moment in (self.moment(panel, tick) for panel in self.panels):
            # The first half may still be on its way from the start.
            trace = moment.trace.until(moment.fixed_step)
            if trace.steps - moment.first >= STEPS_TO_HOLD and not trace.segment.tuning:
                values = moment.kind.select(trace, (moment.first + trace.steps) // 2, "values")
                draws.append(pooled(values, min(4000, NUMBERS_TO_HOLD // values.shape[2])))
        if sum(map(len, draws)):
            self.projection.reference.hold_against(np.concatenate(draws))

    def has_held(self, tick: int) -> bool:
        return self._held == self._draws_key(tick)

    def _draws_key(self, tick: int) -> list[tuple[int, object]]:
        moments = (self.moment(panel, tick) for panel in self.panels)
        return [(moment.fixed_step, moment.trace.segments) for moment in moments]

    def raise_failure(self) -> None:
        """Raise the error of any chart that failed in the last frame."""
        for panel in self.panels:
            panel.raise_failure()

    def _default_charts(self) -> list[str]:
        trace, suited = self.recordings[0].trace, self.suited_charts()
        wanted = [name for name in suited if CHARTS[name].is_default]
        if not kind_of(trace).draws_are_steps:  # Its weights and its progress say more.
            wanted.remove("trace")
        better = {old: name for name in wanted for old in CHARTS[name].replaces}
        names = [better.get(name, name) for name in (["posterior"] if self._race else wanted)]
        return names if self.projection.options.estimate is None else [*names, "estimate"]

    def _unsuited(self, name: str) -> str:
        reasons = (CHARTS[name].unsuited(each.trace) for each in self.recordings)
        return next(filter(None, reasons), "")

    @property
    def unit(self) -> str:
        """The word for a tick: "step" or "cost"."""
        return "cost" if self.by_cost else "step"

    def moment(self, panel: Panel, tick: int, *, slow: bool = True) -> Moment:
        self.follow(tick)
        burn_in = self.burn_in and self.step_at(panel.recording, self.burn_in)
        return panel.moment(self.step_at(panel.recording, tick), burn_in, slow=slow)

    def is_behind(self, tick: int) -> bool:
        """Return whether the ESS, R-hat or findings at `tick` have yet to be computed."""
        return any(panel.statistics.is_behind(self.moment(panel, tick)) for panel in self.panels)

    def catch_up(self, tick: int, seconds: float, *, playing: bool = False) -> None:
        """Work on the expensive numbers at `tick` for about `seconds`."""
        for panel in self.panels:
            share = seconds / len(self.panels)
            panel.statistics.work(self.moment(panel, tick), share, playing=playing)

    def failure_at(self, tick: int) -> tuple[Recording, BaseException] | None:
        """Return the recording that fails at `tick` and its error, which names it in a race."""
        stopped = self.obstacle(tick)
        if stopped is None or (failure := stopped.failure) is None:
            return None
        title = self.panels[self.recordings.index(stopped)].title
        if title and isinstance(failure, RunError | SettingError):
            cause, failure = failure.__cause__, type(failure)(f"In {title}: {failure}")
            failure.__cause__ = cause
        return stopped, failure

    def changing_ticks(self, end: int) -> list[int]:
        """Return the ticks up to `end` at which some panel shows another step, and `end`."""
        if not self.by_cost:
            return list(range(end + 1))
        steps = ((each, range(self.step_at(each, end) + 1)) for each in self.recordings)
        return sorted({end, *(math.ceil(each.spent(k)) for each, some in steps for k in some)})

    @property
    def ready(self) -> int:
        """The last tick that can be drawn with no more sampling."""
        going = [self._last_tick(each) for each in self.recordings if not each.finished]
        return min(going) if going else max(map(self._last_tick, self.recordings))

    @property
    def css_classes(self) -> str:
        """The CSS classes that arrange this number of panels."""
        count = len(self.panels)
        return "mcmc-single" if count == 1 else f"mcmc-race mcmc-of-{count}"

    def obstacle(self, tick: int) -> Recording | None:
        """Return a recording that cannot go past `tick`, if there is one."""
        going = [each for each in self.recordings if not each.finished]
        going = going or [max(self.recordings, key=self._last_tick)]
        return next((t for t in going if t.ended and self._last_tick(t) <= tick), None)

    def prepare(self, tick: int, seconds: float = math.inf) -> int:
        """Sample until `tick` can be drawn, or for `seconds`. Return the tick that was reached."""
        deadline = time.perf_counter() + seconds
        behind = [recording for recording in self.recordings if self._last_tick(recording) < tick]
        for done, recording in enumerate(behind):
            now = time.perf_counter()
            share = now + (deadline - now) / (len(behind) - done)
            recording.extend(tick + self.by_cost, share, by_cost=self.by_cost)
        return min(tick, self.ready)

    def step_at(self, recording: Recording, tick: int) -> int:
        if not self.by_cost:
            return min(tick, recording.trace.steps)
        steps = range(recording.trace.steps + 1)
        return bisect.bisect_right(steps, float(tick), key=recording.spent) - 1

    def neighbour(self, tick: int, direction: int) -> int:
        """Return the nearest later or earlier tick at which some panel shows another step."""
        if not self.by_cost:
            return max(tick + direction, 0)
        self.prepare(tick + 1)
        later = direction > 0
        steps = [(t, min(self.step_at(t, tick) + later, t.trace.steps)) for t in self.recordings]
        ticks = [math.ceil(recording.spent(step)) for recording, step in steps]
        ahead = min((each for each in ticks if each > tick), default=tick + 1)
        return ahead if later else max(max(ticks) - 1, 0)

    def frame(
        self, before: int | None, tick: int, *, speed: float = 0, seconds: float = math.inf
    ) -> Frame:
        """Return the frame at `tick` that follows the one at `before`. A `speed` adds tweens.

        After a frame at `tick` itself, it renews only the charts that have changed since.
        Expensive numbers may take `seconds`, and otherwise lag.
        """
        self.follow(tick)
        if before is not None and (before > tick or (before, self.shows_exact) != self._drawn):
            before = None
        self._drawn = None  # In case of an interrupt.
        # Play stops at an error or at the end, so there is time to read that step.
        slow = speed <= SLOW or self.obstacle(tick) is not None
        drawings: list[Drawing | None] = []
        with np.errstate(all="ignore"):
            for panel in self.panels:
                moment = self.moment(panel, tick, slow=slow)
                since = None if before is None else self.step_at(panel.recording, before)
                is_old = since == moment.step and before != tick  # Only other panels have moved.
                if is_old and moment.slow == panel.was_slow:
                    drawings.append(None)
                    continue
                drawing = panel.draw(self.charts, moment, since, seconds)
                if is_old:
                    drawing = drawing._replace(words={**drawing.words, "question": ""})
                elif moment.step and 0 < speed <= SLOW:
                    drawing = drawing._replace(
                        tween=self._tween(panel.recording, moment.step, speed)
                    )
                drawings.append(drawing if self.shows_exact else without_exact(drawing))
            if self._race:
                drawings.append(self._race.draw(fresh=before is None))
        self._drawn = tick, self.shows_exact
        return Frame(tick, drawings)

    def _tween(self, recording: Recording, step: int, speed: float) -> float:
        """Return the seconds over which a step's marks appear, or 0 if that is too short to see."""
        ticks = recording.spent(step) - recording.spent(step - 1) if self.by_cost else 1
        return min(ticks / speed, 1.0) if ticks / speed > 0.08 else 0.0

    def _last_tick(self, recording: Recording) -> int:
        steps = recording.trace.steps
        if not self.by_cost:
            return steps
        # Until a step is known to cost more than a tick, another may yet fit within it.
        return max(math.ceil(recording.spent(steps)) - (not recording.ended), 0)
