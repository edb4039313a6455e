"""`Explorer`: one sampler on one target, live."""

import html
from collections.abc import Mapping
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.inference.chain import Chain
from mcmc_widgets.inference.run import Run
from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.view.stage import Stage
from mcmc_widgets.widgets.code import reproduction, sampler_source
from mcmc_widgets.widgets.theatre import Theatre
from mcmc_widgets.widgets.transport import as_speed, button

SPEED = 10


class Explorer(Theatre):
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
        timeline: Timeline,
        *,
        speed: float | None = None,
        autoplay: bool = False,
        axes: Any = None,
        controls: Mapping[str, Any] | None = None,
    ) -> None:
        self._code_shown = False
        super().__init__(Stage({"": timeline}, axes), as_speed(speed, SPEED), autoplay, [controls])
        self._listing = widgets.HTML(_dom_classes=["mcmc-code"])
        self.children[0].children += (self._listing,)

    @property
    def run(self) -> Run:
        """The draws up to the step on screen. Its statistics begin at the last change."""
        return self._run_of(self._stage.timelines[0])

    @property
    def caption(self) -> str:
        """The step on screen, in words."""
        with self._lock:
            return self._stage.panels[0].caption(self._player.tick)

    @property
    def controls(self) -> dict[str, Any]:
        """The ipywidgets control of each setting, by name."""
        return dict(self._sliders[0]) if self._sliders else {}

    @property
    def code(self) -> str:
        """A program that repeats the draws up to the step on screen, as Show code gives it."""
        with self._lock:
            return reproduction(self._chain, self._stage.view.axes, self.burn_in)

    def set(self, **settings: Any) -> None:
        """Change settings from the step on screen. Any steps after it are dropped."""
        with self._player.changing():
            self._set(self._chain, settings)

    def tune(self) -> None:
        """Run warm-up from the step on screen, to fit the step size and the proposal."""
        with self._player.changing():
            self._go(self._begin_tuning())

    def __repr__(self) -> str:
        timeline = self._stage.timelines[0]
        names = timeline.names if len(timeline.names) <= 4 else [*timeline.names[:3], "..."]
        return f"<Explorer of {timeline.label} on {', '.join(names)}, at step {timeline.cursor:,}>"

    @property
    def _chain(self) -> Chain:
        if not self._chains:
            raise TypeError("This is a replay of a finished run: it has no sampler to change.")
        return self._chains[0]

    def _begin_tuning(self) -> int:
        end = self._chain.tune()
        self._player.reached = self._player.tick
        self._show_settings()
        return end

    def _tune_on_screen(self) -> None:
        if (end := self._begin_tuning()) > self._player.tick:
            self._player.play_until(end)

    def _extras(self) -> list[Any]:
        method, buttons = self._chain.method, []
        if method.tunable or method.scales_itself:
            tip = "Fit the settings to the posterior"
            buttons.append(button("Tune", tip, self._by_hand(self._tune_on_screen)))
        toggle = widgets.ToggleButton(self._code_shown, description="Show code")
        toggle.observe(
            self._by_hand(lambda change: setattr(self, "_code_shown", change.new)), "value"
        )
        return [widgets.HBox([*buttons, toggle])]

    def _show(self, everything: bool) -> None:
        super()._show(everything)
        if not self._code_shown:
            self._listing.value = ""
        elif not (self._canvas.playing and self._listing.value):
            parts = (self.code, sampler_source(self._chain.method))
            self._listing.value = "".join(
                f'<pre tabindex="0">{html.escape(p)}</pre>' for p in parts
            )


def replay(
    run: Run, *, axes: Any = None, speed: float | None = None, autoplay: bool = False
) -> Explorer:
    return Explorer(Timeline.of(run), axes=axes, speed=speed, autoplay=autoplay)
