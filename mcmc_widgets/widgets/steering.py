"""What changes a widget's chains: Reset, a click, the sliders and Tune, and Undo for them all."""

import contextlib
import html
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import ipywidgets as widgets
import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.engine.live.adjustable_run import AdjustableRun
from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.engine.live.saved_run import SavedRun
from mcmc_widgets.engine.pairing import block_samplers, ignores_step_size
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.view.adjustable_animation import AdjustableAnimation
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.widgets.canvas_widget import box, close_all
from mcmc_widgets.widgets.controls.sliders import Sliders, model_sliders, setting_sliders
from mcmc_widgets.widgets.controls.transport import button
from mcmc_widgets.widgets.controls.undo import Saved, UndoStack
from mcmc_widgets.widgets.playback import PlaybackWidget

REPLAY = "This is a replay of a finished run: it has no sampler to change."


class SteeredWidget(PlaybackWidget):
    """A playback widget whose live runs can be changed. Subclasses give `_place_controls`."""

    _standing_words = ""
    """What the hint goes back to saying at each change."""

    def __init__(
        self,
        animation: Animation,
        speed: float,
        autoplay: bool,
        ranges: list[Mapping[str, Any] | None],
    ) -> None:
        self._undo_stack = UndoStack()
        self._make_sliders(animation, ranges)
        self._settings = [box([], f"mcmc-settings mcmc-settings-{k}") for k in range(len(ranges))]
        self._hint = widgets.HTML(_dom_classes=["mcmc-watch"])
        super().__init__(animation, speed, autoplay, [*self._settings, self._hint])
        self._transport.reset.on_click(lambda _: self._by_hand(self.reset)())
        self._transport.undo.on_click(lambda _: self._by_hand(self.undo)())
        self._player.handlers |= {
            "start": lambda message: self._start_at(self._plain(message["point"])),
            "undo": lambda _: self.undo() if self._undo_stack else None,
        }
        self._build_controls()

    def reset(self) -> None:
        """Go back to the start, keeping the seed and the settings, and undoing any tuning."""
        with self._player.changing():
            self._canvas.playing = False
            self._restart(None)

    def undo(self) -> None:
        """Take back the last change that dropped steps, and so bring them back."""
        with self._player.changing():
            if not self._undo_stack:
                raise ValueError("There is nothing to undo: no steps have been dropped.")
            self._canvas.playing = False
            self._undo_stack.pop().restore()
            self._transport.undo.disabled = not self._undo_stack

    def tune(self) -> None:
        """Run warm-up from the step on screen, to fit the step size and the proposal."""
        with self._player.changing():
            ends = self._begin_tuning()
            if not self.animation.by_cost:
                self._go(max(ends.values()))
                return
            for live, end in ends.items():
                live.extend(end)
            costs = (live.spent(min(end, live.trace.steps)) for live, end in ends.items())
            self._go(max(self._player.tick, *map(math.ceil, costs)))

    @property
    def _adjustable_runs(self) -> list[AdjustableRun]:
        return [live for live in self._live_runs if isinstance(live, AdjustableRun)]

    @property
    def _tunable_runs(self) -> list[LiveRun]:
        return [run for run in self._live_runs if _gains_from_tuning(run)]

    @contextlib.contextmanager
    def _dropping_steps(self) -> Iterator[None]:
        """Around a change to the runs. It can be undone, and if it fails, it is."""
        player = self._player
        saved = Saved([SavedRun(live) for live in self._live_runs], self._screen_saver())
        animation, reached = self.animation, player.reached
        traces = [each.trace for each in animation.recordings]
        try:
            self._say(self._standing_words)
            yield
            pairs = zip(self.animation.recordings, traces, strict=False)
            if any(each.trace is not trace for each, trace in pairs):
                self.animation.burn_in = player.tick = 0
            player.reached = player.tick
            player.place(player.tick)
        except Exception:
            saved.restore()
            raise
        if player.reached < reached:
            self._undo_stack.push(saved)
            self._transport.undo.disabled = False
        self._show_settings()

    def _screen_saver(self) -> Callable[[], None]:
        """A function that puts the screen back as it is now."""
        player, animation = self._player, self.animation
        tick, reached, burn_in = player.tick, player.reached, animation.burn_in

        def show() -> None:
            player.reached, animation.burn_in = reached, burn_in
            player.place(tick)
            self._show_settings()

        return show

    def _restart(self, start: Vector | None) -> None:
        if not self._live_runs:
            self.animation.burn_in = 0
            self._player.place(0)
            return
        with self._dropping_steps():
            self._agree_on_model()
            for live in self._live_runs:
                live.reset(None if start is None else np.tile(start, (live.trace.chains, 1)))

    def _start_at(self, point: list[float]) -> None:
        """Parameters that are not on the axes keep their present values."""
        if not self._live_runs:
            return
        live = self._live_runs[0]
        values = dict(zip(self.axes, point, strict=False))
        space, here = live.target.space, live.trace["position"][0, live.cursor].astype(float)
        start = space.rounded(space.moved(here, values))
        live.target.check_start(start)
        self._restart(start)

    def _set(self, live: LiveRun | None, given: SettingValues) -> None:
        """Change the model for every run, and any other settings for `live` alone."""
        values = {k: v for k, v in given.items() if live is None or k in self._model_sliders}
        settings = {k: v for k, v in given.items() if k not in values}
        with self._dropping_steps():
            if values:
                target = self._adjustable_runs[0].model.target.at(**values)
                for run in self._adjustable_runs:
                    run.adjust(target, {name: target.values[name] for name in values})
            if live is not None and (settings or not values):
                self._agree_on_model()
                live.set(**settings)

    def _agree_on_model(self) -> None:
        """A change to one run drops its later models, so the others must drop them too."""
        runs = self._adjustable_runs
        for run in runs if len(runs) > 1 else ():
            target = runs[0].model.target
            if run.model is not run.models[-1] or run.model.target.values != target.values:
                run.adjust(target, target.values)

    def _begin_tuning(self) -> dict[LiveRun, int]:
        """For each run, the step at which tuning will end."""
        if not self._live_runs:
            raise TypeError(REPLAY)
        with self._dropping_steps():
            self._agree_on_model()
            return {live: live.tune() for live in self._tunable_runs or self._live_runs[:1]}

    def _tune_on_screen(self) -> None:
        before = [live.settings for live in self._live_runs]
        ends = self._begin_tuning()
        self._say(
            " ".join(
                f"{live.sampler.name} has no acceptance rate to tune on. Tune set step_size to "
                f"{live.settings['step_size']:g}, to suit the target's scale (it was "
                f"{old['step_size']:.3g}), and the statistics begin again here."
                for live, old in zip(self._live_runs, before, strict=True)
                if ends.get(live) == live.cursor
            )
        )
        if any(end > live.cursor for live, end in ends.items()):
            # What warm-up will cost is not known until it has run.
            self._player.play_until(None if self.animation.by_cost else max(ends.values()))

    def _tune_buttons(self) -> list[Any]:
        tip, act = "Fit the settings to the posterior", self._by_hand(self._tune_on_screen)
        return [button("Tune", tip, act)] if self._tunable_runs else []

    def _say(self, words: str) -> None:
        self._hint.value = f'<div class="mcmc-hint">{html.escape(words)}</div>' if words else ""

    def _first_draw(self, recording: Recording) -> int:
        first = super()._first_draw(recording)
        return max(first, recording.model.start) if isinstance(recording, AdjustableRun) else first

    def _moved(self, tick: int) -> None:
        if isinstance(animation := self.animation, AdjustableAnimation):
            animation.follow(tick)
            if animation.projection.names != self._names:
                self._build_view_controls()
        super()._moved(tick)

    def _make_sliders(self, animation: Animation, ranges: list[Mapping[str, Any] | None]) -> None:
        def wired(live: LiveRun | None) -> Callable[..., None]:
            return self._by_hand(lambda name, value: self._set(live, {name: value}))

        self._sliders = [
            setting_sliders(live.sampler, _settings_in_use(live, ends), ends, wired(live))
            for live, ends in zip(animation.recordings, ranges, strict=True)
            if isinstance(live, LiveRun)
        ]
        first = animation.recordings[0]
        self._model_sliders = Sliders({}, wired(None))
        if isinstance(first, AdjustableRun):
            self._model_sliders = model_sliders(first.model.target, wired(None))

    def _build_controls(self) -> None:
        """Put in the controls that depend on the target and the sampler."""
        old = [child for each in self._settings for child in each.children]
        self._place_controls()
        for widget in old:
            close_all(widget)

    def _place_controls(self) -> None:
        raise NotImplementedError

    def _show_settings(self) -> None:
        for sliders, live in zip(self._sliders, self._live_runs, strict=True):
            sliders.show(live.settings)
        for run in self._adjustable_runs[:1]:
            self._model_sliders.show(run.model.target.values)

    def _show(self, everything: bool) -> None:
        super()._show(everything)
        for sliders in (*self._sliders, self._model_sliders) if everything else ():
            for slider in sliders.values():
                slider.send_state()


def _gains_from_tuning(run: LiveRun) -> bool:
    if ignores_step_size(run.sampler, run.target):
        return any(inner.tunable for _, inner in block_samplers(run.sampler, run.target))
    return run.sampler.tunable or run.sampler.scales_itself


def _settings_in_use(run: LiveRun, ranges: Mapping[str, Any] | None) -> SettingValues:
    """With `ranges`, which may name any of them, they all count."""
    if ranges or not ignores_step_size(run.sampler, run.target):
        return run.settings
    return {name: value for name, value in run.settings.items() if name != "step_size"}
