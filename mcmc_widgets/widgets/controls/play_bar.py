"""The row of controls that moves through time."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.base.arguments import as_number
from mcmc_widgets.graphics.canvas.canvas import Canvas
from mcmc_widgets.widgets.controls.sliders import float_slider, int_slider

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


class PlayBar:
    """The buttons and sliders that move through time.

    Play, Pause and speed are linked to the canvas in the browser, so they never wait for Python.
    """

    def __init__(self, canvas: Canvas, unit: str) -> None:
        self._canvas = canvas
        play = widgets.ToggleButton(canvas.playing, description=canvas.action, tooltip="Space")
        self.back, self.step = button("Back", "Left arrow"), button("Step", "Right arrow")
        self.reset = button("Reset", "Back to the start, with these settings")
        self.undo = button("Undo", "Take back the last change (Ctrl+Z)")
        self.speed = float_slider("speed", canvas.speed, 1, FASTEST)
        self.speed.readout_format = ",.0f"
        self.scrubber = int_slider(unit, 0, 0, 1)
        self.burn_in = int_slider("burn-in", 0, 0, 1).add_class("mcmc-burn-in")
        self.links = [
            widgets.jslink((canvas, "playing"), (play.add_class("mcmc-play"), "value")),
            widgets.jsdlink((canvas, "action"), (play, "description")),
            widgets.jsdlink((self.speed, "value"), (canvas, "speed")),
        ]
        self.parts = [self.back, play, self.step, self.reset, self.undo, self.speed, self.scrubber]

    def show(self, tick: int, reached: int, burn_in: int) -> None:
        # Ranges and values go in separate messages, or the browser would clip to the old range.
        self.scrubber.max = max(reached, tick, 1)
        self.scrubber.value = tick
        # The browser builds a slider anew for each range, so in play this one is allowed to lag.
        if not (
            self._canvas.playing and burn_in <= self.burn_in.max <= reached < 2 * self.burn_in.max
        ):
            self.burn_in.max = max(reached, burn_in, 1)
        self.burn_in.value = burn_in
