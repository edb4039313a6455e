"""A control for each of a sampler's settings, made from its signature."""

import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.inference.method import Method
from mcmc_widgets.model.arguments import as_number, suggestion
from mcmc_widgets.samplers.settings import Setting

# With a step, the browser would round a value to it and send that back as if the user had. Before
# ipywidgets 8 it does not, and a step is required.
SMOOTH = widgets.FloatLogSlider.step.allow_none


def float_slider(name: str, value: float, low: float, high: float) -> Any:
    """Logarithmic where the range is positive and wide."""
    look = {"description": name, "readout_format": ".3g"}
    if low > 0 and high >= 50 * low:
        ends = {"min": math.log10(low), "max": math.log10(high)}
        return widgets.FloatLogSlider(value, step=None if SMOOTH else 0.02, **ends, **look)
    step = None if SMOOTH else (high - low) / 200
    return widgets.FloatSlider(value, min=low, max=high, step=step, **look)


def same(slider: Any, a: Any, b: Any) -> bool:
    """Whether two values differ only by the rounding of a trip through the browser."""
    if isinstance(slider, widgets.FloatLogSlider):
        return math.isclose(a, b, rel_tol=1e-6)
    if isinstance(slider, widgets.FloatSlider):
        return math.isclose(a, b, abs_tol=1e-8 * (slider.max - slider.min))
    return bool(a == b)


def put(slider: Any, value: Any) -> None:
    """Set a slider, first stretching its range if need be."""
    if isinstance(slider, widgets.FloatLogSlider):
        if value <= 0:
            return
        power = math.log10(value)
        if not slider.min - 1e-9 <= power <= slider.max + 1e-9:
            slider.min, slider.max = min(slider.min, power - 1), max(slider.max, power + 1)
    elif not isinstance(slider, widgets.Checkbox):
        slider.min, slider.max = min(slider.min, value), max(slider.max, value)
    slider.value = value


class Sliders(dict[str, Any]):
    """By setting name. `on_change(name, value)` hears only what the user does."""

    def __init__(
        self,
        method: Method,
        settings: Mapping[str, Any],
        ranges: Mapping[str, Any] | None,
        on_change: Callable[[str, Any], None],
    ) -> None:
        self._shown, self._on_change = dict(settings), on_change
        given = _checked(ranges or {}, method, settings)
        for name, value in settings.items():
            setting = method.signature.get(name, Setting(value, None))
            if isinstance(value, numbers.Real) and (setting.slider or name in given):
                self[name] = _control(name, setting, value, given.get(name))
                self[name].observe(lambda change, name=name: self._heard(name, change.new), "value")
        self._showing = False

    def show(self, settings: Mapping[str, Any]) -> None:
        self._shown, self._showing = dict(settings), True
        try:
            for name, slider in self.items():
                if isinstance(settings[name], numbers.Real) and slider.value != settings[name]:
                    put(slider, settings[name])
        finally:
            self._showing = False

    def _heard(self, name: str, value: Any) -> None:
        if not self._showing and not same(self[name], value, self._shown[name]):
            self._on_change(name, value)


def _control(name: str, setting: Setting, value: Any, ends: tuple[float, float] | None) -> Any:
    if isinstance(value, bool):
        return widgets.Checkbox(value, description=name, indent=False)
    whole = isinstance(value, numbers.Integral) and setting.kind is not float
    if ends is None and setting.range is not None:
        ends = setting.range[:2]
    if whole and (ends is None or all(end % 1 == 0 for end in ends)):
        low, high = ends or (min(1, 4 * value), max(10, 4 * value))
        return widgets.IntSlider(value, min=min(low, value), max=max(high, value), description=name)
    if ends is None:
        reach = 4 * abs(value) or 1
        ends = (value / 100, value * 100) if value > 0 else (-reach if value else 0, reach)
    return float_slider(name, value, min(ends[0], value), max(ends[1], value))


def _checked(
    ranges: Mapping[str, Any], method: Method, settings: Mapping[str, Any]
) -> dict[str, tuple[float, float]]:
    if not isinstance(ranges, Mapping):
        raise TypeError('controls must map a setting to its range: {"step_size": (0.01, 10)}.')
    numeric = [name for name, value in settings.items() if isinstance(value, numbers.Real)]
    checked = {}
    for name, ends in ranges.items():
        if name not in numeric:
            hint = suggestion(name, numeric)
            raise TypeError(
                f"controls has {name!r}, not a numeric setting of {method.name}. {hint}"
            )
        if not isinstance(ends, tuple | list) or len(ends) != 2:
            raise ValueError(f"controls[{name!r}] must be (low, high), not {ends!r}.")
        low, high = (as_number(f"controls[{name!r}]", end) for end in ends)
        if low >= high:
            raise ValueError(f"controls[{name!r}] needs low < high, but it is {ends!r}.")
        checked[name] = (low, high)
    return checked
