"""Sliders that a front end's rounding cannot move."""

import math
from collections import deque
from typing import Any

import ipywidgets as widgets
import traitlets

LOG_STEP, LINEAR_STEPS = 0.02, 200
"""The step of a logarithmic slider in decades, and how many a linear one has, where one must."""
IN_FLIGHT = 20
"""So many values may be on their way to the browser and back."""


class EchoProof(widgets.ValueWidget):  # type: ignore[misc]
    """A slider that ignores the browser's echo of a value that Python gave it.

    Colab rounds each such value to a step, floors a whole number, and sends the result back. An
    arrow key moves a slider no farther, so the browser says when a hand is on it.
    """

    def __init__(self, *arguments: Any, **traits: Any) -> None:
        super().__init__(*arguments, **traits)
        self._sent = deque([self.value], IN_FLIGHT)
        self.observe(self._remember, "value")

    def touched(self) -> None:
        """What comes next is the user's doing."""
        self._sent.clear()

    def set_state(self, sync_data: dict[str, Any]) -> None:
        if "value" in sync_data:
            if any(self._rounds_to(sent, sync_data["value"]) for sent in self._sent):
                sync_data = {name: each for name, each in sync_data.items() if name != "value"}
            else:
                self.touched()
        super().set_state(sync_data)

    def _remember(self, change: traitlets.Bunch) -> None:
        if self._property_lock.get("value") != change.new:  # That holds what the browser sent.
            self._sent.append(change.new)

    def _rounds_to(self, sent: float, heard: float) -> bool:
        raise NotImplementedError


class IntSlider(EchoProof, widgets.IntSlider):  # type: ignore[misc]
    def _rounds_to(self, sent: float, heard: float) -> bool:
        return heard == sent - 1 or heard == sent != self.value


class FloatSlider(EchoProof, widgets.FloatSlider):  # type: ignore[misc]
    def _rounds_to(self, sent: float, heard: float) -> bool:
        return bool(abs(heard - sent) < (self.step or (self.max - self.min) / LINEAR_STEPS))


class FloatLogSlider(EchoProof, widgets.FloatLogSlider):  # type: ignore[misc]
    def _rounds_to(self, sent: float, heard: float) -> bool:
        return min(sent, heard) > 0 and abs(math.log10(heard / sent)) < LOG_STEP
