"""`Explorer`: one sampler on one target, live."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.base.arrays import AxesChoice
from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.run import Run
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.view.caption import caption_of
from mcmc_widgets.view.options import ViewKeywords
from mcmc_widgets.widgets.code import reproduction, sampler_source
from mcmc_widgets.widgets.controls.transport import as_speed, button
from mcmc_widgets.widgets.playback import PlaybackWidget

SPEED = 10


class Explorer(PlaybackWidget):
    """What `explore` gives: an ipywidgets `Box`. Its methods do what its controls do.

    Examples
    --------
    >>> explorer = mw.explore(targets.banana(), seed=1, step_size=0.5)
    >>> explorer.advance(200)
    >>> explorer.seek(150)
    >>> explorer.set(step_size=2)
    >>> explorer.run.draws.shape, explorer.controls["step_size"].value
    ((1, 150, 2), 2.0)
    """

    def __init__(
        self,
        recording: Recording,
        *,
        speed: float | None = None,
        autoplay: bool = False,
        axes: AxesChoice | None = None,
        charts: str | Sequence[str] | None = None,
        controls: Mapping[str, tuple[float, float]] | None = None,
        view: ViewKeywords | None = None,
    ) -> None:
        self._code_shown = False
        super().__init__(
            Animation({"": recording}, axes, charts, view),
            as_speed(speed, SPEED),
            autoplay,
            [controls],
        )
        self._listing = widgets.HTML(_dom_classes=["mcmc-code"])
        self.children[0].children += (self._listing,)

    @property
    def run(self) -> Run:
        """The draws up to the step on screen. Its statistics begin at the last change."""
        return self._run_of(self._animation.recordings[0])

    @property
    def caption(self) -> str:
        """The step on screen, in words."""
        with self._lock:
            animation = self._animation
            moment = animation.moment(animation.panels[0], self._player.tick)
            return caption_of(moment, animation.projection)

    @property
    def status(self) -> dict[str, object]:
        """The numbers on screen: `step`, `acceptance_rate`, `ess`, `r_hat`, `divergences` and
        `findings`. One that does not apply, or not yet, is NaN."""
        return self._status_of(self._animation.panels[0])

    @property
    def controls(self) -> dict[str, Any]:
        """The ipywidgets control of each setting, by name."""
        return dict(self._sliders[0]) if self._sliders else {}

    @property
    def code(self) -> str:
        """A program that repeats the draws up to the step on screen, as Show code gives it."""
        with self._lock:
            return reproduction(self._live, self._animation.projection.axes, self.burn_in)

    def set(self, **settings: object) -> None:
        """Change settings from the step on screen. Any steps after it are dropped."""
        with self._player.changing():
            self._set(self._live, settings)

    def tune(self) -> None:
        """Run warm-up from the step on screen, to fit the step size and the proposal."""
        with self._player.changing():
            self._go(self._begin_tuning())

    def __repr__(self) -> str:
        recording = self._animation.recordings[0]
        names, sampler = recording.trace.names, recording.trace.info.sampler
        names = names if len(names) <= 4 else [*names[:3], "..."]
        return f"<Explorer of {sampler} on {', '.join(names)}, at step {recording.cursor:,}>"

    @property
    def _live(self) -> LiveRun:
        if not self._live_runs:
            raise TypeError("This is a replay of a finished run: it has no sampler to change.")
        return self._live_runs[0]

    def _begin_tuning(self) -> int:
        end = self._live.tune()
        self._player.reached = self._player.tick
        self._show_settings()
        return end

    def _tune_on_screen(self) -> None:
        if (end := self._begin_tuning()) > self._player.tick:
            self._player.play_until(end)

    def _extras(self) -> list[Any]:
        sampler, buttons = self._live.sampler, []
        if sampler.tunable or sampler.scales_itself:
            tip = "Fit the settings to the posterior"
            buttons.append(button("Tune", tip, self._by_hand(self._tune_on_screen)))
        toggle = widgets.ToggleButton(self._code_shown, description="Show code")
        toggle.add_class("mcmc-show-code")
        toggle.observe(
            self._by_hand(lambda change: setattr(self, "_code_shown", change.new)), "value"
        )
        return [widgets.HBox([*buttons, toggle])]

    def _show(self, everything: bool) -> None:
        super()._show(everything)
        if not self._code_shown:
            self._listing.value = ""
        else:
            parts = (self.code, sampler_source(self._live.sampler))
            self._listing.value = "".join(
                f'<pre tabindex="0">{html.escape(p)}</pre>' for p in parts
            )
