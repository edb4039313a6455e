"""`Explorer`: one sampler on one target, live."""

import html
from collections.abc import Mapping
from functools import partial
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.run import Run
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.view.caption import caption_of
from mcmc_widgets.widgets.controls.code import reproduction, sampler_source
from mcmc_widgets.widgets.controls.play_bar import as_speed
from mcmc_widgets.widgets.playback import PlaybackWidget
from mcmc_widgets.widgets.steering import REPLAY

SPEED = 10


class Explorer(PlaybackWidget):
    """The widget that `explore` returns: an ipywidgets `Box` with a method for each control.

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
        animation: Animation,
        speed: float | None = None,
        autoplay: bool = False,
        controls: Mapping[str, tuple[float, float]] | None = None,
    ) -> None:
        self._code_shown = False
        self._listing = widgets.HTML(_dom_classes=["mcmc-code"])
        super().__init__(animation, as_speed(speed, SPEED), autoplay, controls)
        self.children[0].children += (self._listing,)

    @property
    def run(self) -> Run:
        """The draws up to the step on screen. Its statistics begin at the last change."""
        return self._run_of(self.animation.recordings[0])

    @property
    def caption(self) -> str:
        """The step on screen, in words."""
        with self._lock:
            animation = self.animation
            moment = animation.moment(animation.panels[0], self._player.tick)
            return caption_of(moment, animation.projection)

    @property
    def status(self) -> dict[str, object]:
        """The numbers on screen, by name.

        The names are `step`, `acceptance_rate`, `ess`, `r_hat`, `divergences` and `findings`.
        A number that does not apply, or is not known yet, is NaN.
        """
        return self._status_of(self.animation.panels[0])

    @property
    def controls(self) -> dict[str, Any]:
        """The ipywidgets control of each setting, and of each value of the model, by name."""
        return {**self._model_sliders, **self._sliders[0]} if self._sliders else {}

    @property
    def code(self) -> str:
        """A program that repeats the draws up to the step on screen, as Show code gives it."""
        with self._lock:
            return reproduction(self._live, self.animation.projection.axes, self.burn_in)

    def set(self, **settings: object) -> None:
        """Change settings or an adjustable model from the step on screen, dropping later steps."""
        with self._player.changing():
            self._steering.set(self._live, settings)

    def show_finding(self, number: int = 0) -> None:
        """Show one of `status["findings"]`, as a click on it does.

        This chooses the axes, the scales and the chain that show the finding best.
        """
        with self._player.changing():
            findings = self.animation.assessed(self._player.tick).findings
            if (number := as_count("number", number, 0)) >= len(findings):
                raise ValueError(f"There is no finding {number}: this step has {len(findings)}.")
            self._show_finding(number, 0)

    def __repr__(self) -> str:
        recording = self.animation.recordings[0]
        names, sampler = recording.trace.names, recording.trace.info.sampler
        names = names if len(names) <= 4 else [*names[:3], "..."]
        return f"<Explorer of {sampler} on {', '.join(names)}, at step {recording.cursor:,}>"

    @property
    def _live(self) -> LiveRun:
        if not self._steering.runs:
            raise TypeError(REPLAY)
        return self._steering.runs[0]

    def _place_sliders(self, buttons: list[Any]) -> None:
        if self._steering.runs:
            toggle = widgets.ToggleButton(self._code_shown, description="Show code")
            self._bind(toggle.add_class("mcmc-show-code"), partial(setattr, self, "_code_shown"))
            self._settings[0].children = [*self.controls.values(), widgets.HBox([*buttons, toggle])]

    def _refresh(self, *, scrubber: bool = False) -> None:
        super()._refresh(scrubber=scrubber)
        if scrubber:
            texts = (self.code, sampler_source(self._live.sampler)) if self._code_shown else ()
            self._listing.value = "".join(
                f'<pre tabindex="0">{html.escape(t)}</pre>' for t in texts
            )
