"""The animation of a finished run."""

import math
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import AxesChoice, Indices
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.focus import Focus, explained, focus_on
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.engine.retrace import Retraced, retrace
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.view.charts.draws.pairs import MAX_PAIRED
from mcmc_widgets.view.kinds import has_chains
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.options import ViewKeywords
from mcmc_widgets.view.panel import Panel
from mcmc_widgets.view.replay.statistics import StatisticsProjection, statistics_of

PLOT_STATISTICS = ("posterior", "trace", "autocorrelation")
"""The charts that follow a statistic on to an axis. The rest stay with the parameters."""
REACH = 0.03
"""The greatest distance from a click to its divergence, in shares of the plot."""
RETRACE_SECONDS = 2.5


class ReplayAnimation(Animation):
    """An animation that can also plot the sampler's statistics, and retrace a divergence."""

    def __init__(
        self,
        recording: Recording,
        axes: AxesChoice | None = None,
        charts: str | Sequence[str] | None = None,
        view: ViewKeywords | None = None,
    ) -> None:
        self._trace, self._statistics = recording.trace, statistics_of(recording.trace)
        self._focus: Focus | None = None
        """The finding that the last step shows."""
        self._retraced: tuple[int, int, Retraced] | None = None
        """The tick at which a trajectory is shown, the number of its divergence, and itself."""
        later = axes if axes is not None and self._has_statistic(axes) else None
        super().__init__({"": recording}, None if later else axes, charts, view)
        self._of_parameters = self.projection
        if later:
            self.choose(later)

    def open_on(
        self, analysis: Analysis, findings: Sequence[Finding], *, axes: bool, charts: bool
    ) -> None:
        """Take the run's own diagnosis, and suit the `axes` and the `charts` to it, if asked."""
        names, panel = self._trace.names, self.panels[0]
        # A run that was made in a widget is replayed as it was watched.
        unseen = self._trace.source is None
        if unseen:
            panel.statistics.know(panel.moment(self._trace.steps, 0), analysis)
        if axes and findings and (unseen or len(names) > 2):
            gravest = next((each for each in findings if each.parameters), findings[0])
            focus = focus_on(analysis, gravest)
            focus = self._explained(focus, analysis, gravest) if unseen else focus
            focus = focus if len(names) > 2 else focus._replace(axes=())
            self.focus(focus if unseen else focus._replace(chain=None))
        wanted = len(names) > MAX_PAIRED or (unseen and findings)
        if charts and wanted and "overview" in self.suited_charts():
            self.show_charts([*(chart.name for chart in self.charts), "overview"])

    @property
    def choices(self) -> list[str]:
        return [*self._trace.names, *self._statistics]

    def choose(self, axes: AxesChoice, logs: Sequence[str] = ()) -> None:
        plain, self._focus = self._of_parameters, None
        plain.suggested_logs |= set(logs)
        if self._has_statistic(axes):
            self.projection = StatisticsProjection(self._trace, self._named(axes), plain)
            self.projection.suggested_logs = plain.suggested_logs
            self.projection.zoom(None)
        else:
            plain.choose(axes)
            self.projection = plain
        self._project_charts()

    def show_charts(self, names: str | Sequence[str]) -> None:
        super().show_charts(names)
        if isinstance(self.projection, StatisticsProjection):
            self._project_charts()

    def focus_on(self, finding: Finding, tick: int, panel: int = 0) -> Focus:
        """Return what shows a finding. For low E-BFMI, that is a parameter against the energy."""
        focus, analysis = super().focus_on(finding, tick, panel), self.assessed(tick).assessed
        if analysis and tick == self._trace.steps:
            focus = self._explained(focus, analysis, finding)
        if finding.code == "low_bfmi" and "energy" in self._statistics:
            words = focus.words and finding.message
            return focus._replace(axes=(focus.axes[0], "energy"), words=words)
        return focus

    def _explained(self, focus: Focus, analysis: Analysis, finding: Finding) -> Focus:
        """Add the finding's explanation, if the run is of Markov chains."""
        return explained(focus, analysis.by_chain, finding) if has_chains(self._trace) else focus

    def focus(self, focus: Focus) -> None:
        self._retraced = None
        super().focus(focus)
        self._focus = focus if focus.words else None

    def retrace(self, which: int, tick: int) -> None:
        """Show at `tick` a trajectory from the run's divergence number `which`."""
        self._retraced = tick, which, retrace(self._trace, which)
        if (shown := self.projection) is not self._of_parameters:
            kept = [name for name in shown.names if name not in self._statistics]
            others = [self._trace.names[axis] for axis in self._of_parameters.axes]
            self.choose(list(dict.fromkeys([*kept, *others]))[:2])

    def shown_divergences(self, tick: int) -> Indices:
        """Return the numbers, among all the run's divergences, of those that count at `tick`."""
        found, chain = self._trace.divergences(), self.panels[0].chain
        counts = (found.step > self.burn_in) & (found.step <= tick)
        return np.flatnonzero(counts if chain is None else counts & (found.chain == chain))

    def divergence_near(self, even: Sequence[float], tick: int) -> int | None:
        """Return the divergence that a click was on. `even` is in the even units of the axes."""
        projection = self.projection
        values = projection.seen(self.moment(self.panels[0], tick)).divergences().values
        offsets = [
            (projection.even(k, values[:, axis]) - even[k]) / projection.spans[k]
            for k, axis in enumerate(projection.axes)
        ]
        distances = np.nan_to_num(np.linalg.norm(offsets, axis=0), nan=math.inf)
        is_near = distances.min(initial=math.inf) < REACH
        return int(self.shown_divergences(tick)[distances.argmin()]) if is_near else None

    def moment(self, panel: Panel, tick: int, *, slow: bool = True) -> Moment:
        moment = super().moment(panel, tick, slow=slow)
        if self._is_retracing(tick):
            moment.trajectory = self._retraced and self._retraced[2]
        elif tick == self._trace.steps and not self.burn_in:
            moment.focus = self._focus
        return moment

    def _is_retracing(self, tick: int) -> bool:
        shown = self._retraced
        return bool(shown and shown[0] == tick and shown[1] in self.shown_divergences(tick))

    def _tween(self, recording: Recording, step: int, speed: float) -> float:
        usual = super()._tween(recording, step, speed)
        return RETRACE_SECONDS if usual and self._is_retracing(step) else usual

    def _project_charts(self) -> None:
        for k, chart in enumerate(self.charts):
            own = self.projection if chart.name in PLOT_STATISTICS else self._of_parameters
            self.charts[k] = chart if chart.projection is own else type(chart)(own)
        self._drawn = None

    def _has_statistic(self, axes: AxesChoice) -> bool:
        return any(isinstance(axis, str) and axis in self._statistics for axis in _listed(axes))

    def _named(self, axes: AxesChoice) -> list[str]:
        names, plain, given = self._trace.names, self._of_parameters, _listed(axes)
        if len(given) > 2 or len(set(given)) < len(given):
            raise ValueError(f"axes must be one parameter or two different ones, not {axes!r}.")
        return [str(k) if k in self._statistics else names[plain.indices(k)[0]] for k in given]


def _listed(axes: AxesChoice) -> list[str | int]:
    return [axes] if isinstance(axes, str | int) else list(axes)
