"""A control for each of a sampler's settings, made from its signature, and for a model's values."""

import numbers
from collections.abc import Mapping
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.base.arguments import as_number, suggestion
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.engine.pairing import ignores_step_size
from mcmc_widgets.samplers.protocol.settings import Setting, SettingValues
from mcmc_widgets.targets.adjustable import Adjustable
from mcmc_widgets.widgets.controls.sliders import float_slider, int_slider


def setting_controls(run: LiveRun, ranges: Mapping[str, Any] | None) -> dict[str, Any]:
    """Make a control for each numeric setting that does something, or that `ranges` names."""
    sampler, settings = run.sampler, dict(run.settings)
    if not ranges and ignores_step_size(sampler, run.target):
        settings.pop("step_size", None)
    given, made = _checked(ranges or {}, sampler, settings), {}
    for name, value in settings.items():
        setting = sampler.signature.get(name, Setting(value, None))
        if isinstance(value, numbers.Real) and (setting.slider or name in given):
            made[name] = _control(name, setting, value, given.get(name))
    return made


def model_controls(target: Adjustable) -> dict[str, Any]:
    made = {}
    for name, (low, high, whole) in target.ranges.items():
        value, make = target.values[name], int_slider if whole else float_slider
        made[name] = make(name, value, min(low, value), max(high, value)).add_class("mcmc-of-model")
    return made


def _control(name: str, setting: Setting, value: Any, ends: tuple[float, float] | None) -> Any:
    if isinstance(value, bool):
        return widgets.Checkbox(value, description=name, indent=False)
    whole = isinstance(value, numbers.Integral) and setting.kind is not float
    if ends is None and setting.range is not None:
        ends = setting.range[:2]
    if whole and (ends is None or all(end % 1 == 0 for end in ends)):
        low, high = ends or (min(1, 4 * value), max(10, 4 * value))
        return int_slider(name, value, min(low, value), max(high, value))
    if ends is None and setting.is_share:
        ends = (0, 1)
    if ends is None:
        reach = 4 * abs(value) or 1
        ends = (value / 100, value * 100) if value > 0 else (-reach if value else 0, reach)
    return float_slider(name, value, min(ends[0], value), max(ends[1], value))


def _checked(
    ranges: Mapping[str, Any], sampler: BoundSampler, settings: SettingValues
) -> dict[str, tuple[float, float]]:
    if not isinstance(ranges, Mapping):
        raise TypeError('controls must map a setting to its range: {"step_size": (0.01, 10)}.')
    numeric = [name for name, value in settings.items() if isinstance(value, numbers.Real)]
    checked = {}
    for name, ends in ranges.items():
        if name not in numeric:
            hint = suggestion(name, numeric)
            raise TypeError(
                f"controls has {name!r}, not a numeric setting of {sampler.name}. {hint}"
            )
        if not isinstance(ends, tuple | list) or len(ends) != 2:
            raise ValueError(f"controls[{name!r}] must be (low, high), not {ends!r}.")
        low, high = (as_number(f"controls[{name!r}]", end) for end in ends)
        if low >= high:
            raise ValueError(f"controls[{name!r}] needs low < high, but it is {ends!r}.")
        checked[name] = (low, high)
    return checked
