"""The names that `bayes_update` imports."""

from collections.abc import Callable
from typing import Any

from mcmc_widgets.widgets.controls.sliders import float_slider, int_slider

__all__ = ["Control", "float_slider", "int_slider"]


class Control:
    def __init__(self, slider: Any, on_change: Callable[[Any], None]) -> None:
        slider.observe(lambda change: on_change(change.new), "value")
