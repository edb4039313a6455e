"""Sliders that ignore the rounded values which a browser sends back to Python."""

import math
import numbers
from typing import Any

import ipywidgets as widgets
import traitlets

LOG_STEP, LINEAR_STEPS = 0.02, 200
"""The step of a logarithmic slider in decades, and the number of steps of a linear one."""
# With a step, the browser would round a value to it and send that back as if the user had. Before
# ipywidgets 8 it does not, and a step is required.
SMOOTH = widgets.FloatLogSlider.step.allow_none
IN_FLIGHT = 20
"""The number of recent values that are recognised even when rounded to a whole step."""


class EchoProof(widgets.ValueWidget):  # type: ignore[misc]
    """A slider that ignores the browser's echo of a value that Python gave it.

    JupyterLab sends each such value back with a rounding error, perhaps after newer ones. Colab
    rounds it to a whole step. An arrow key moves a slider no farther than a step, so the browser
    says when the user touches the slider.
    """

    def __init__(self, *arguments: Any, **traits: Any) -> None:
        super().__init__(*arguments, **traits)
        self._sent = [self.value]
        self.touched = False
        """Whether the user has touched the slider since Python last gave it a value."""
        self.observe(self._remember, "value")

    def set_state(self, sync_data: dict[str, Any]) -> None:
        if (heard := sync_data.get("value")) is not None:
            recent = [] if self.touched else self._sent[-IN_FLIGHT:]
            close = (
                heard != sent and math.isclose(heard, sent, rel_tol=1e-6) for sent in self._sent
            )
            if any(close) or any(self._rounds_to(sent, heard) for sent in recent):
                sync_data = {name: each for name, each in sync_data.items() if name != "value"}
            else:
                self._sent.clear()
        super().set_state(sync_data)

    def _remember(self, change: traitlets.Bunch) -> None:
        if self._property_lock.get("value") != change.new:  # The lock holds the browser's value.
            self._sent.append(change.new)
            self.touched = False

    def _rounds_to(self, sent: float, heard: float) -> bool:
        if isinstance(self, widgets.IntSlider):
            return heard == sent - 1 or heard == sent != self.value
        if isinstance(self, widgets.FloatLogSlider):
            return min(sent, heard) > 0 and abs(math.log10(heard / sent)) < LOG_STEP
        return bool(abs(heard - sent) < (self.step or (self.max - self.min) / LINEAR_STEPS))


class IntSlider(EchoProof, widgets.IntSlider):  # type: ignore[misc]
    """A slider for whole numbers."""


class FloatSlider(EchoProof, widgets.FloatSlider):  # type: ignore[misc]
    """An ipywidgets slider on a linear scale, which ignores echoes of its own value."""


class FloatLogSlider(EchoProof, widgets.FloatLogSlider):  # type: ignore[misc]
    """A slider on a logarithmic scale."""


def float_slider(name: str, value: float, low: float, high: float) -> Any:
    """Make a slider, which is logarithmic where the range is positive and wide."""
    if low > 0 and high >= 50 * low:
        ends = {"min": math.log10(low), "max": math.log10(high)}
        look = {"description": name, "readout_format": ",.3r" if low > 1e-6 else ".3g"}
        return FloatLogSlider(value, step=None if SMOOTH else LOG_STEP, **ends, **look)
    look = {"description": name, "readout_format": f",.{_digits(value, low, high)}"}
    step = None if SMOOTH else (high - low) / LINEAR_STEPS
    return FloatSlider(value, min=low, max=high, step=step, **look)


def _digits(value: float, low: float, high: float) -> int:
    """Count the digits needed for every place on the slider, and for `value` as it was typed."""
    size = max(abs(low), abs(high))
    along = 3 + round(math.log10(max(size / (high - low), 1))) if high > low else 3
    typed = next((n for n in range(1, 9) if float(f"{value:.{n}g}") == value), 0)
    return min(max(along, typed, len(f"{size:.0f}")), 15)


def int_slider(name: str, value: float, low: float, high: float) -> Any:
    return IntSlider(value, min=low, max=high, description=name, readout_format=",d")


def show_value(control: Any, value: Any) -> None:
    """Put a number in a slider or a checkbox, first stretching the range if necessary."""
    if not isinstance(value, numbers.Real) or math.isclose(value, control.value, rel_tol=1e-12):
        return
    if isinstance(control, widgets.FloatLogSlider):
        power = math.log10(value) if float(value) > 0 else control.min
        if not control.min - 1e-9 <= power <= control.max + 1e-9:
            control.min, control.max = min(control.min, power - 1), max(control.max, power + 1)
    elif not isinstance(control, widgets.Checkbox):
        control.min, control.max = min(control.min, value), max(control.max, value)
    control.value = value


def as_typed(value: Any) -> Any:
    """Undo the rounding error by which a logarithmic slider turns 5 into 4.999999999999999."""
    return float(f"{value:.13g}") if isinstance(value, float) else value
