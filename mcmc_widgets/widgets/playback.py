"""What an explorer and a comparison share: an animation, its player, and the controls for both."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import traitlets

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.base.arrays import AxesChoice
from mcmc_widgets.base.errors import RunError
from mcmc_widgets.diagnostics.focus import Focus
from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.run import Run
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.view.caption import has_verdicts
from mcmc_widgets.view.charts import CHARTS
from mcmc_widgets.view.export import ExportOptions, animate
from mcmc_widgets.view.panel import Panel
from mcmc_widgets.widgets.canvas_widget import CanvasWidget, box, close_all
from mcmc_widgets.widgets.controls.axis_pickers import AxisPickers
from mcmc_widgets.widgets.controls.transport import Transport
from mcmc_widgets.widgets.player import Player


class PlaybackWidget(CanvasWidget):
    """A widget that plays an animation.

    Counts are in steps, or in evaluations for a comparison that is paced by cost.
    """

    step = traitlets.Int(0, help="What is on screen. Observe it, link it, or set it to seek.")

    def __init__(
        self, animation: Animation, speed: float, autoplay: bool, more_parts: list[Any]
    ) -> None:
        self._player = player = Player(animation, speed, bool(autoplay))
        self._transport = transport = Transport(
            player.canvas,
            animation.unit,
            step=self._by_hand(self._step),
            seek=self._by_hand(self._scrub),
            burn=self._by_hand(self._burn),
        )
        self._pickers = box([], "mcmc-pickers")
        parts = [self._pickers, transport.box, player.canvas, *more_parts, transport.burn_in]
        super().__init__(player.canvas, parts, animation.css_classes, player.lock)
        player.on_show, player.on_move = self._show, self._moved
        self.observe(self._follow_step, "step")
        player.handlers = {
            "step": lambda message: self._step(message["direction"]),
            "zoom": lambda message: self._zoom(message["limits"]),
            "pick": lambda message: self._clicked(
                message["plot"], message["at"], message.get("panel", 0)
            ),
            "finding": lambda message: self._show_finding(message["number"], message["panel"]),
            "chart": lambda message: self._toggle_chart(message["name"], message["shown"]),
        }
        self._axis_pickers = AxisPickers([], [], self._choose_axes, self._by_hand)
        self._build_view_controls()

    def advance(self, n: int = 1) -> None:
        """Go forward by `n`. If the model or the sampler fails, what came before is kept."""
        with self._player.changing():
            self._go(self._player.tick + as_count("n", n, 0))

    def seek(self, i: int) -> None:
        """Go to `i`: back through history, or forward by sampling."""
        with self._player.changing():
            self._go(as_count("i", i, 0))

    @property
    def burn_in(self) -> int:
        """How much of the beginning is greyed out, and left out of the numbers and the run."""
        return self.animation.burn_in

    @burn_in.setter
    def burn_in(self, n: int) -> None:
        with self._player.changing():
            self._burn(as_count("burn_in", n, 0))

    @property
    def charts(self) -> list[str]:
        """The names of the charts on screen."""
        return [chart.name for chart in self.animation.charts]

    @charts.setter
    def charts(self, names: str | Sequence[str]) -> None:
        with self._player.changing():
            self.animation.show_charts(names)
            self._offer_charts()
            self._show_axes()

    @property
    def axes(self) -> list[str]:
        """The names of the main chart's parameters."""
        projection = self.animation.projection
        return [projection.names[axis] for axis in projection.axes]

    @axes.setter
    def axes(self, axes: AxesChoice) -> None:
        with self._player.changing():
            self._choose_axes(axes)

    @property
    def chain(self) -> int | None:
        """The chain that is picked out, with the others in grey, or None."""
        return self.animation.panels[0].chain

    @chain.setter
    def chain(self, chain: int | None) -> None:
        with self._player.changing():
            chains = self.animation.recordings[0].trace.chains
            if chain is not None and (chain := as_count("chain", chain, 0)) >= chains:
                raise ValueError(f"There is no chain {chain}: they are numbered 0 to {chains - 1}.")
            self.animation.focus(Focus(chain=chain))

    def animate(self, path: str | Path, **options: Unpack[ExportOptions]) -> Path:
        """Write everything up to what is on screen as a `.gif`, an `.mp4` or an `.html` page.

        Parameters
        ----------
        frames
            How many to spread the steps over. By default each step has one.
        fps, dpi
            Frames a second, and for video, the resolution.
        figsize, font_size
            For video, as in `figure`.
        progress
            Whether an export of over a second shows a progress bar.
        """
        with self._lock:
            return animate(self.animation, self._player.tick, path, **options)

    def close(self) -> None:
        """Take the widget off the page and stop all its traffic. The draws can still be read."""
        if self.comm is not None:
            with self._lock:
                for link in self._transport.links:
                    link.close()
                super().close()

    @property
    def animation(self) -> Animation:
        """The source of the frames: its recordings, panels, charts and projection."""
        return self._player.animation

    @property
    def _animation(self) -> Animation:
        return self._player.animation

    @property
    def _live_runs(self) -> list[LiveRun]:
        return [
            recording for recording in self.animation.recordings if isinstance(recording, LiveRun)
        ]

    def _run_of(self, recording: Recording) -> Run:
        """A copy, which nothing done to the widget later can change."""
        with self._lock:
            first = min(self._first_draw(recording), recording.cursor)
            return Run(recording.snapshot(), first)

    def _first_draw(self, recording: Recording) -> int:
        """The step after which a run's draws begin."""
        return self.animation.step_at(recording, self.burn_in)

    def _moved(self, tick: int) -> None:
        self.step = tick

    def _status_of(self, panel: Panel) -> dict[str, object]:
        with self._lock, np.errstate(all="ignore"):
            moment = self.animation.moment(panel, self._player.tick)
            return panel.statistics.at(moment, math.inf)[0]._asdict()

    def _follow_step(self, change: traitlets.Bunch) -> None:
        if change.new != self._player.tick:
            try:
                self.seek(change.new)
            finally:
                self.step = self._player.tick

    def _by_hand(self, action: Callable[..., None]) -> Callable[..., None]:
        def act(*arguments: Any) -> None:
            with self._player.changing(by_hand=True):
                action(*arguments)

        return act

    def _go(self, tick: int, *, tween: bool = False) -> None:
        animation = self.animation
        try:
            animation.prepare(tick)
        finally:  # An interrupt keeps the steps so far.
            self._player.place(min(tick, animation.ready), tween=tween and tick <= animation.ready)
            self._show_settings()
        if self._player.tick < tick and (found := animation.failure_at(self._player.tick)):
            stopped, failure = found
            if isinstance(failure, RunError):
                failure.run = self._run_of(stopped)
            raise failure

    def _step(self, direction: int) -> None:
        self._canvas.playing = False
        self._go(self.animation.neighbour(self._player.tick, direction), tween=direction > 0)

    def _scrub(self, tick: int) -> None:
        self._canvas.playing = False
        self._go(tick)

    def _burn(self, tick: int) -> None:
        self.animation.burn_in = tick

    def _plain(self, even: Sequence[Any]) -> list[Any]:
        """For each axis, the values at places that the browser gives in even units."""
        projection = self.animation.projection
        return [projection.plain(k, even[k]).tolist() for k in range(len(projection.axes))]

    def _zoom(self, limits: Sequence[Sequence[float]] | None) -> None:
        self.animation.projection.zoom(None if limits is None else self._plain(limits))

    def _choose_axes(self, axes: AxesChoice) -> None:
        self.animation.choose(axes)
        self._show_axes()

    def _clicked(self, plot: str, shares: Sequence[float], panel: int) -> None:
        if (focus := self.animation.pick(plot, shares, self._player.tick, panel)) is not None:
            self._focus(focus)

    def _show_finding(self, number: int, panel: int) -> None:
        """The list may have shortened since the click, and its last line may be only a remark."""
        animation, tick = self.animation, self._player.tick
        for finding in animation.assessed(tick, panel).findings[number : number + 1]:
            self._focus(animation.focus_on(finding, tick, panel))

    def _focus(self, focus: Focus) -> None:
        self.animation.focus(focus)
        self._show_axes()

    def _toggle_chart(self, name: str, shown: bool) -> None:
        others = [each for each in self.charts if each != name]
        self.charts = [*others, name] if shown else others

    def _offer_charts(self) -> None:
        self._canvas.menu = [
            [name, CHARTS[name].title or name, name in self.charts]
            for name in self.animation.suited_charts()
        ]

    def _build_view_controls(self) -> None:
        """Put in the controls that depend on which parameters and which samplers there are."""
        asks = any(has_verdicts(each.trace) for each in self.animation.recordings)
        (self.remove_class if asks else self.add_class)("mcmc-no-verdicts")
        self._names = self.animation.projection.names
        self._show_axes()
        self._offer_charts()

    def _show_axes(self) -> None:
        old, animation = self._axis_pickers, self.animation
        names = animation.choices if any(each.follows_axes for each in animation.charts) else []
        if old.suit(names, self.axes):
            old.show(self.axes)
            return
        kept = [child for child in self._pickers.children if child not in old]
        self._axis_pickers = AxisPickers(names, self.axes, self._choose_axes, self._by_hand)
        self._pickers.children = [*kept, *self._axis_pickers]
        for widget in old:
            close_all(widget)

    def _show_settings(self) -> None:
        """Bring any sliders into line with the step on screen."""

    def _show(self, everything: bool) -> None:
        player, animation = self._player, self.animation
        reached = player.reached if self._live_runs else animation.ready
        self._transport.show(player.tick, reached, animation.burn_in)
        self._show_settings()

    def _picture(self, patience: float) -> Frame:
        if patience:
            self.animation.hold_reference(self._player.tick)
        if self.animation.projection.refine(patience) and self._player.watched:
            with self._player.changing():
                pass
        return self.animation.frame(None, self._player.tick, seconds=math.inf if patience else 0)

    def _raise_failure(self) -> None:
        self.animation.raise_failure()

    def _ipython_display_(self, **_: Any) -> None:
        self._player.watched = True
        self._show(False)
        super()._ipython_display_()
