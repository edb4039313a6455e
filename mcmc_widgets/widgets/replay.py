"""`Replay`: the explorer of a finished run."""

from collections.abc import Sequence

import ipywidgets as widgets

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.base.arrays import AxesChoice
from mcmc_widgets.diagnostics.focus import Focus
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.engine.retrace import why_not_retraced
from mcmc_widgets.run import Run, analysis_of
from mcmc_widgets.view.options import ViewKeywords
from mcmc_widgets.view.replay.animation import ReplayAnimation
from mcmc_widgets.widgets.explorer import Explorer


class Replay(Explorer):
    """The widget that `run.explore` returns. It opens on the run's most serious finding."""

    def __init__(
        self,
        run: Run,
        recording: Recording,
        *,
        speed: float | None,
        autoplay: bool,
        axes: AxesChoice | None,
        charts: str | Sequence[str] | None,
        view: ViewKeywords,
    ) -> None:
        analysis, self._divergence, self._trace = analysis_of(run), -1, recording.trace
        self._uncounted = analysis.first - analysis.start
        """The number of steps that the run's statistics leave out."""
        self._replay = ReplayAnimation(recording, axes, charts, view)
        self._replay.open_on(analysis, run.diagnose(), axes=axes is None, charts=charts is None)
        super().__init__(self._replay, speed, autoplay)
        if not why_not_retraced(self._trace):
            tip = "Watch a trajectory go wrong. A click on a divergence does the same"
            watch = widgets.Button(description="Watch a divergence", tooltip=tip)
            self._bind(watch.add_class("mcmc-retrace"), self._show_next)
            self._pickers.children = [watch, *self._pickers.children]
        self.seek(0 if autoplay else recording.trace.steps)

    def show_divergence(self, number: int = 0) -> None:
        """Show a trajectory from divergence `number` of `run.diverged`, as a click on it does."""
        with self._player.changing():
            if reason := why_not_retraced(self._trace):
                raise ValueError(reason)
            shown = self._replay.shown_divergences(self._trace.steps)
            shown = shown[self._trace.divergences().step[shown] > self._uncounted]
            if (number := as_count("number", number, 0)) >= len(shown):
                raise ValueError(f"There is no divergence {number}: the run has {len(shown):,}.")
            self._retrace(int(shown[number]))

    def _retrace(self, which: int) -> None:
        tick = max(self._player.tick, int(self._trace.divergences().step[which]))
        self._canvas.playing, self._divergence = False, which
        self._replay.retrace(which, tick)
        self._go(tick, tween=True)

    def _show_next(self) -> None:
        shown = self._replay.shown_divergences(self._trace.steps).tolist()
        self._steering.remark = "" if shown else "The draws that are shown have no divergence."
        if shown:
            self._retrace(next((each for each in shown if each > self._divergence), shown[0]))

    def _click(self, point: Sequence[float]) -> None:
        """Retrace the divergence that was clicked. A click elsewhere hides the trajectory."""
        self._steering.remark = ""
        if (which := self._replay.divergence_near(point, self._player.tick)) is None:
            self._replay.focus(Focus(chain=self.chain))
        elif reason := why_not_retraced(self._trace):
            self._steering.remark = reason
        else:
            self._retrace(which)
