"""The base of explorers and comparisons: an animation, its player and their controls."""

import html
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import ipywidgets as widgets
import numpy as np
import traitlets

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.base.arrays import AxesChoice
from mcmc_widgets.base.errors import RunError
from mcmc_widgets.diagnostics.focus import Focus
from mcmc_widgets.engine.closing import closing_pass
from mcmc_widgets.engine.live.adjustable_run import AdjustableRun
from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.graphics.canvas.canvas import Canvas
from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.run import Run, analysis_of
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.view.caption import has_verdicts
from mcmc_widgets.view.charts import CHARTS
from mcmc_widgets.view.export import ExportOptions, animate
from mcmc_widgets.view.panel import Panel
from mcmc_widgets.widgets.canvas_widget import CanvasWidget, box, close_all
from mcmc_widgets.widgets.controls.axis_pickers import axis_picker, best_match
from mcmc_widgets.widgets.controls.play_bar import PlayBar, button
from mcmc_widgets.widgets.controls.settings import model_controls, setting_controls
from mcmc_widgets.widgets.controls.sliders import as_typed, show_value
from mcmc_widgets.widgets.player import Player
from mcmc_widgets.widgets.presets import PRESETS
from mcmc_widgets.widgets.steering import Steering


class PlaybackWidget(CanvasWidget):
    """A widget that plays an animation, and steers its runs.

    Counts are in steps, or in evaluations for a comparison that is paced by cost.
    """

    step = traitlets.Int(0, help="What is on screen. Observe it, link it, or set it to seek.")

    def __init__(
        self,
        animation: Animation,
        speed: float,
        autoplay: bool,
        ranges: Mapping[str, Any] | None = None,
    ) -> None:
        canvas = Canvas(animation.frame(None, 0), speed=speed, playing=bool(autoplay))
        self._player = player = Player(animation, canvas)
        self._steering = steering = Steering(player)
        self._bar = bar = PlayBar(canvas, animation.unit)
        self._bar_box, self._pickers = box(bar.parts, "mcmc-transport"), box([], "mcmc-pickers")
        self._settings = [
            box([], f"mcmc-settings mcmc-settings-{k}") for k in range(len(animation.panels))
        ]
        self._hint = widgets.HTML(_dom_classes=["mcmc-watch"])
        parts = [self._pickers, self._bar_box, canvas, *self._settings, self._hint, bar.burn_in]
        super().__init__(canvas, parts, animation.css_classes, player.lock)
        self._showing = False
        """Whether the controls are being brought up to date, so that a change is not the user's."""
        self._axis_pickers: list[Any] = []
        self._controlled: Animation | None = None
        self._view: object = None
        """The names and charts for which the pickers and the menu were made."""
        self._bind(bar.back, partial(self._step, -1))
        self._bind(bar.step, partial(self._step, 1))
        self._bind(bar.reset, self.reset)
        self._bind(bar.undo, self.undo)
        self._bind(bar.scrubber, self._scrub)
        self._bind(bar.burn_in, steering.set_burn_in)
        player.on_move = partial(setattr, self, "step")
        player.on_change, player.on_send = self._refresh, partial(self._refresh, scrubber=True)
        player.handlers = {
            "step": lambda message: self._step(message["direction"]),
            "undo": lambda _: self.undo() if steering.history else None,
            "start": lambda message: self._click(message["point"]),
            "zoom": lambda message: self._zoom(message["limits"]),
            "pick": lambda message: self._pick(
                message["plot"], message["at"], message.get("panel", 0)
            ),
            "finding": lambda message: self._show_finding(message["number"], message["panel"]),
            "exact": lambda message: setattr(self.animation, "shows_exact", message["shown"]),
            "chart": lambda message: self._toggle_chart(message["name"], message["shown"]),
        }
        self.observe(self._follow_step, "step")
        canvas.observe(self._follow_playing, "playing")
        self._build_sliders(ranges)
        self._refresh()

    @property
    def animation(self) -> Animation:
        """The source of the frames: its recordings, panels, charts and projection."""
        return self._player.animation

    def advance(self, n: int = 1) -> None:
        """Go forward by `n`. If the model or the sampler fails, the earlier steps are kept."""
        with self._player.changing():
            self._go(self._player.tick + as_count("n", n, 0))

    def seek(self, i: int) -> None:
        """Go to `i`: back through history, or forward by sampling."""
        with self._player.changing():
            self._go(as_count("i", i, 0))

    def reset(self) -> None:
        """Go back to the start, keeping the seed and the settings, and undoing any tuning."""
        with self._player.changing():
            self._canvas.playing = False
            self._steering.restart()

    def undo(self) -> None:
        """Take back the last change to the run. The moves of one drag are one change."""
        with self._player.changing():
            self._canvas.playing = False
            self._steering.undo()

    def tune(self) -> None:
        """Run warm-up from the step on screen, to fit the step size and the proposal."""
        with self._player.changing():
            ends = self._steering.tune()
            if not self.animation.by_cost:
                self._go(max(ends.values()))
                return
            for run, end in ends.items():
                run.extend(end)
            costs = (run.spent(min(end, run.trace.steps)) for run, end in ends.items())
            self._go(max(self._player.tick, *map(math.ceil, costs)))

    @property
    def speed(self) -> float:
        """The steps, or the evaluations, that are played each second."""
        return float(self._bar.speed.value)

    @property
    def burn_in(self) -> int:
        """The number of first steps that are grey, and left out of the statistics and the run."""
        return self.animation.burn_in

    @burn_in.setter
    def burn_in(self, n: int) -> None:
        with self._player.changing():
            self._steering.set_burn_in(as_count("burn_in", n, 0))

    @property
    def charts(self) -> list[str]:
        """The names of the charts on screen."""
        return [chart.name for chart in self.animation.charts]

    @charts.setter
    def charts(self, names: str | Sequence[str]) -> None:
        with self._player.changing():
            self.animation.show_charts(names)

    @property
    def axes(self) -> list[str]:
        """The names of the main chart's parameters."""
        projection = self.animation.projection
        return [projection.names[axis] for axis in projection.axes]

    @axes.setter
    def axes(self, axes: AxesChoice) -> None:
        with self._player.changing():
            self.animation.choose(axes)

    @property
    def chain(self) -> int | None:
        """The chain that is highlighted, with the others in grey, or None."""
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
        """Remove the widget from the page and stop its messages. The draws can still be read."""
        if self.comm is not None:
            with self._lock:
                self._player.watched = False
                for link in self._bar.links:
                    link.close()
                super().close()

    def _run_of(self, recording: Recording) -> Run:
        """Return a copy of the run with its survey results. Later changes do not affect it."""
        with self._lock:
            first = self.animation.step_at(recording, self.burn_in)
            if isinstance(recording, AdjustableRun):
                first = max(first, recording.model.start)
            trace, first = recording.snapshot(), min(first, recording.cursor)
            if isinstance(recording, LiveRun):
                found = closing_pass(analysis_of(Run(trace, first)))
                trace.info = replace(trace.info, survey=found)
            return Run(trace, first)

    def _status_of(self, panel: Panel) -> dict[str, object]:
        with self._lock, np.errstate(all="ignore"):
            moment = self.animation.moment(panel, self._player.tick)
            return panel.statistics.at(moment, math.inf)[0]._asdict()

    def _picture(self, patience: float) -> Frame:
        if patience:
            self.animation.hold_reference(self._player.tick)
        if self.animation.projection.refine(patience) and self._player.watched:
            with self._player.changing():
                pass  # The browser is sent the new contours.
        return self.animation.frame(None, self._player.tick, seconds=math.inf if patience else 0)

    def _raise_failure(self) -> None:
        self.animation.raise_failure()

    def _ipython_display_(self, **_: Any) -> None:
        self._player.watched = self.comm is not None
        self._refresh(scrubber=True)
        super()._ipython_display_()

    # What the user does.

    def _hear(self, message: Mapping[str, Any]) -> None:
        self._player.receive(message)
        super()._hear(message)
        if message["kind"] == "touch":
            self._steering.release_slider()
        elif message["kind"] == "hello":  # The server may have dropped values that came too fast.
            for sliders in (*self._sliders, self._model_sliders):
                for slider in sliders.values():
                    slider.send_state()

    def _bind(self, control: Any, action: Callable[..., None]) -> Any:
        """Call `action` when the user works `control`, and show any error. Return the control."""

        def act(*value: Any) -> None:
            with self._lock:
                if not self._showing:
                    with self._player.changing(by_hand=True):
                        action(*value)

        if isinstance(control, widgets.Button):
            control.on_click(lambda _: act())
        else:
            control.observe(lambda change: act(as_typed(change.new)), "value")
        return control

    def _follow_step(self, change: traitlets.Bunch) -> None:
        if change.new != self._player.tick:
            try:
                self.seek(change.new)
            finally:
                self.step = self._player.tick

    def _follow_playing(self, _change: traitlets.Bunch) -> None:
        self._bar.burn_in.max = max(self._bar.burn_in.max, self._bar.scrubber.max)
        self._player.want_chores()

    def _go(self, tick: int, *, tween: bool = False) -> None:
        animation = self.animation
        try:
            animation.prepare(tick)
        finally:  # An interrupt keeps the steps so far.
            self._player.place(min(tick, animation.ready), tween=tween and tick <= animation.ready)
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

    def _set_one(self, run: LiveRun | None, name: str, value: object) -> None:
        self._steering.set(run, {name: value})

    def _play_tuning(self) -> None:
        ends = self._steering.tune()
        if any(end > run.cursor for run, end in ends.items()):
            # The cost of warm-up is not known until it has run.
            self._player.play_until(None if self.animation.by_cost else max(ends.values()))

    def _values_at(self, places: Sequence[Any]) -> list[Any]:
        """Turn places along each axis, which on a log axis are logarithms, into values."""
        projection = self.animation.projection
        return [projection.plain(k, places[k]).tolist() for k in range(len(projection.axes))]

    def _click(self, point: Sequence[float]) -> None:
        self._steering.restart_at(dict(zip(self.axes, self._values_at(point), strict=True)))

    def _zoom(self, limits: Sequence[Sequence[float]] | None) -> None:
        self.animation.projection.zoom(None if limits is None else self._values_at(limits))

    def _pick(self, plot: str, shares: Sequence[float], panel: int) -> None:
        if (focus := self.animation.pick(plot, shares, self._player.tick, panel)) is not None:
            self.animation.focus(focus)

    def _choose_axis(self, place: int, text: str) -> None:
        """Put a parameter on one axis. If it is on the other axis already, swap the two."""
        if text.strip():
            name, shown = best_match(text, self.animation.choices), self.axes
            wanted = [shown[place] if each == name else each for each in shown]
            wanted[place] = name
            self.animation.choose(wanted)

    def _show_finding(self, number: int, panel: int) -> None:
        """Show a finding. Do nothing if it has gone since the click, or was only a remark."""
        animation, tick = self.animation, self._player.tick
        for finding in animation.assessed(tick, panel).findings[number : number + 1]:
            animation.focus(animation.focus_on(finding, tick, panel))

    def _toggle_chart(self, name: str, shown: bool) -> None:
        others = [each for each in self.charts if each != name]
        self.charts = [*others, name] if shown else others

    # The controls follow the state of the player and the steering. They hold none of their own.

    def _refresh(self, *, scrubber: bool = False) -> None:
        """Update the controls. Update the step and burn-in sliders only if `scrubber` is True."""
        with self._lock:
            self._showing = True
            try:
                self._show_controls()
                if scrubber:
                    player = self._player
                    reached = player.reached if self._steering.runs else self.animation.ready
                    self._bar.show(player.tick, reached, self.burn_in)
            finally:
                self._showing = False

    def _show_controls(self) -> None:
        animation, steering = self.animation, self._steering
        if self._controlled is not animation:
            self._build_sliders(None)
        if self._view != (view := (animation, animation.choices, self.charts, len(self.axes))):
            self._view = view
            self._build_view_controls()
        for picker, name in zip(self._axis_pickers, self.axes, strict=False):
            picker.value = name
        shown = [(self._model_sliders, run.model.target.values) for run in steering.adjustable_runs]
        shown = [*shown[:1], *zip(self._sliders, (r.settings for r in steering.runs), strict=True)]
        for sliders, values in shown:
            for name, slider in sliders.items():
                show_value(slider, values[name])
        self._bar.undo.disabled = not steering.history
        preset = PRESETS.get(steering.picks.preset)
        words = html.escape(steering.remark or (preset.watch if preset else ""))
        self._hint.value = words and f'<div class="mcmc-hint">{words}</div>'

    def _build_sliders(self, ranges: Mapping[str, Any] | None) -> None:
        """Make the controls that depend on the target and the sampler."""
        steering, self._controlled = self._steering, self.animation
        self._sliders = [setting_controls(run, ranges) for run in steering.runs]
        self._model_sliders: dict[str, Any] = {}
        if steering.adjustable_runs:
            self._model_sliders = model_controls(steering.adjustable_runs[0].model.target)
        owners = zip([None, *steering.runs], [self._model_sliders, *self._sliders], strict=True)
        for run, sliders in owners:
            for name, slider in sliders.items():
                self._bind(slider, partial(self._set_one, run, name))
        old = [child for holder in self._settings for child in holder.children]
        buttons = []
        if steering.tunable_runs:
            tune = button("Tune", "Fit the settings to the posterior")
            buttons.append(self._bind(tune, self._play_tuning))
        self._place_sliders(buttons)
        for widget in old:
            close_all(widget)

    def _place_sliders(self, buttons: list[Any]) -> None:
        raise NotImplementedError

    def _build_view_controls(self) -> None:
        """Make the controls that depend on the parameters and the charts."""
        animation, old = self.animation, self._axis_pickers
        asks = any(has_verdicts(each.trace) for each in animation.recordings)
        (self.remove_class if asks else self.add_class)("mcmc-no-verdicts")
        self._canvas.menu = [
            [name, CHARTS[name].title or name, name in self.charts]
            for name in animation.suited_charts()
        ]
        names, count = animation.choices, len(self.axes)
        wanted = len(names) > count and any(chart.follows_axes for chart in animation.charts)
        self._axis_pickers = [
            self._bind(axis_picker(names, label), partial(self._choose_axis, place))
            for place, label in enumerate(["across", "up"][: count if wanted else 0])
        ]
        kept = [child for child in self._pickers.children if child not in old]
        self._pickers.children = [*kept, *self._axis_pickers]
        for widget in old:
            close_all(widget)
