"""One slider, and what stock sliders need to be trusted."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.widgets.controls.echo import (
    LINEAR_STEPS,
    LOG_STEP,
    FloatLogSlider,
    FloatSlider,
    IntSlider,
)

# With a step, the browser would round a value to it and send that back as if the user had. Before
# ipywidgets 8 it does not, and a step is required.
SMOOTH = widgets.FloatLogSlider.step.allow_none


def float_slider(name: str, value: float, low: float, high: float) -> Any:
    """Logarithmic where the range is positive and wide."""
    if low > 0 and high >= 50 * low:
        ends = {"min": math.log10(low), "max": math.log10(high)}
        look = {"description": name, "readout_format": ",.3r" if low > 1e-6 else ".3g"}
        return FloatLogSlider(value, step=None if SMOOTH else LOG_STEP, **ends, **look)
    look = {"description": name, "readout_format": f",.{_digits(value, low, high)}"}
    step = None if SMOOTH else (high - low) / LINEAR_STEPS
    return FloatSlider(value, min=low, max=high, step=step, **look)


def _digits(value: float, low: float, high: float) -> int:
    """Enough for every place on the slider, with no exponent, and for `value` as it was typed."""
    size = max(abs(low), abs(high))
    along = 3 + round(math.log10(max(size / (high - low), 1))) if high > low else 3
    typed = next((n for n in range(1, 9) if float(f"{value:.{n}g}") == value), 0)
    return min(max(along, typed, len(f"{size:.0f}")), 15)


def int_slider(name: str, value: float, low: float, high: float) -> Any:
    return IntSlider(value, min=low, max=high, description=name, readout_format=",d")


class Control:
    """A slider that tells what the user did from what was put in it.

    The browser sends back each value that it is given, with an error of rounding, and perhaps
    after newer ones. Taken for the user's doing, that would change the chain.
    """

    def __init__(self, widget: Any, on_change: Callable[[Any], None]) -> None:
        self.widget, self._on_change, self._putting = widget, on_change, False
        self._given = [widget.value]
        widget.observe(lambda change: self._heard(change.new), "value")

    def put(self, value: Any) -> None:
        """Show `value`, first stretching the range if need be."""
        if isinstance(value, numbers.Real) and value != self._given[-1]:
            self._given.append(value)
            self._show(value)

    def _show(self, value: Any) -> None:
        slider, self._putting = self.widget, True
        try:
            if isinstance(slider, widgets.FloatLogSlider):
                power = math.log10(value) if value > 0 else slider.min
                if not slider.min - 1e-9 <= power <= slider.max + 1e-9:
                    slider.min, slider.max = min(slider.min, power - 1), max(slider.max, power + 1)
            elif not isinstance(slider, widgets.Checkbox):
                slider.min, slider.max = min(slider.min, value), max(slider.max, value)
            slider.value = value
        finally:
            self._putting = False

    def _heard(self, value: Any) -> None:
        if self._putting or self._near(value, self._given[-1]):
            return
        if any(value != old and self._near(value, old) for old in self._given):
            self._show(self._given[-1])
            return
        if isinstance(value, float):  # A logarithmic slider turns 5 into 4.999999999999999.
            value = float(f"{value:.13g}")
        self._given = [value]
        self._on_change(value)

    def _near(self, a: Any, b: Any) -> bool:
        slider = self.widget
        if isinstance(slider, widgets.FloatSlider):
            return math.isclose(a, b, abs_tol=1e-8 * (slider.max - slider.min))
        return math.isclose(a, b, rel_tol=1e-6 if isinstance(a, float) else 0)
