"""The row of controls that moves through time."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.base.arguments import as_number
from mcmc_widgets.graphics.canvas.canvas import Canvas
from mcmc_widgets.widgets.canvas_widget import box
from mcmc_widgets.widgets.controls.control import float_slider, int_slider

FASTEST = 100_000


def as_speed(speed: Any, default: float) -> float:
    speed = default if speed is None else as_number("speed", speed, positive=True)
    if not 1 <= speed <= FASTEST:
        raise ValueError(f"speed must lie between 1 and {FASTEST:,} a second, not {speed:g}.")
    return float(speed)


def button(name: str, tip: str, action: Callable[[], None] | None = None) -> Any:
    made = widgets.Button(description=name, tooltip=tip, _dom_classes=[f"mcmc-{name.lower()}"])
    if action is not None:
        made.on_click(lambda _: action())
    return made


class Transport:
    """Play, Pause and speed are linked to the canvas in the browser, and never wait for Python."""

    def __init__(
        self,
        canvas: Canvas,
        unit: str,
        *,
        step: Callable[[int], None],
        seek: Callable[[int], None],
        burn: Callable[[int], None],
    ) -> None:
        self.play = widgets.ToggleButton(canvas.playing, description=canvas.action, tooltip="Space")
        self.play.add_class("mcmc-play")
        self.speed = float_slider("speed", canvas.speed, 1, FASTEST)
        self.speed.readout_format = ",.0f"
        self.scrubber = int_slider(unit, 0, 0, 1)
        self.burn_in = int_slider("burn-in", 0, 0, 1)
        self.burn_in.add_class("mcmc-burn-in")
        self._showing = False
        for slider, act in ((self.scrubber, seek), (self.burn_in, burn)):
            slider.observe(lambda change, act=act: self._showing or act(change.new), "value")
        self.links = [
            widgets.jslink((canvas, "playing"), (self.play, "value")),
            widgets.jsdlink((canvas, "action"), (self.play, "description")),
            widgets.jsdlink((self.speed, "value"), (canvas, "speed")),
        ]
        self.reset = button("Reset", "Back to the start, with these settings")
        self.undo = button("Undo", "Bring back the steps that were last dropped (Ctrl+Z)")
        self.undo.disabled = True
        buttons = [
            button("Back", "Left arrow", lambda: step(-1)),
            self.play,
            button("Step", "Right arrow", lambda: step(1)),
            self.reset,
            self.undo,
        ]
        self.box = box([*buttons, self.speed, self.scrubber], "mcmc-transport")

    def show(self, tick: int, reached: int, burn_in: int) -> None:
        self._showing = True
        try:
            for slider, value in ((self.scrubber, tick), (self.burn_in, burn_in)):
                # In separate messages, or the browser would clip the value to the old range.
                slider.max = max(reached, value, 1)
                slider.value = value
        finally:
            self._showing = False
