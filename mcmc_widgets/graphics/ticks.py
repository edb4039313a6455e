"""Round numbers along an axis. Matplotlib's locators would cost the first frame its import."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import to_resolution
from mcmc_widgets.graphics.marks import Axis

DATE_STRIDES = {
    "s": (1, 2, 5, 10, 30),
    "m": (1, 2, 5, 10, 30),
    "h": (1, 2, 3, 6, 12),
    "D": (1, 2, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5),
}
"""The gaps that ticks may have, for each of NumPy's units of time from the shortest."""


def round_up(value: float) -> float:
    """Return the first of ..., 1, 2, 5, 10, ... that is at least `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(each * power for each in (1, 2, 5, 10) if each * power >= value * (1 - 1e-9))


def ticked(low: float, high: float, label: str, most: float, follows: int | None = None) -> Axis:
    """Return an axis with up to `most` gaps between its ticks."""
    gap = round_up(abs(high - low) / most)
    first, last = math.ceil(min(low, high) / gap - 1e-9), math.floor(max(low, high) / gap + 1e-9)
    ticks = [(i * gap, to_resolution(i * gap, gap)) for i in range(first, last + 1)]
    return Axis(low, high, label, ticks, follows)


def whole_ticked(
    low: float, high: float, label: str, most: int, follows: int | None = None
) -> Axis:
    """Return an axis whose ticks are whole numbers."""
    return ticked(low, high, label, min(most, high - low), follows)


def whole_edges(first: float, last: float, most: int) -> Vector:
    """Return the edges of up to `most` equal bins that cover these whole numbers."""
    width = math.ceil((last - first + 1) / most)
    return first - 0.5 + width * np.arange(math.ceil((last - first + 1) / width) + 1.0)


def log_ticked(low: float, high: float, label: str, most: int, follows: int | None = None) -> Axis:
    """Return a log axis with ticks at powers of ten, and between them if there is room."""
    powers = math.log10(high) - math.log10(low)
    if powers < 1:
        return ticked(low, high, label, most, follows)._replace(log=True)
    stride, leads = math.ceil(powers / most), (1, 3) if 2 * powers <= most else (1,)
    ticks = [
        (value, to_resolution(value, 10.0**power))
        for power in range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        for lead in leads
        if power % stride == 0 and low <= (value := lead * 10.0**power) <= high
    ]
    return Axis(low, high, label, ticks, follows, log=True)


def date_ticked(low: float, high: float, label: str, most: int) -> Axis:
    """Return an axis of days since 1970, with ticks at whole years, months, days or less."""
    ends = np.array([low, high]) * 86_400e3
    for unit, strides in DATE_STRIDES.items():
        first, last = ends.astype("M8[ms]").astype(f"M8[{unit}]").astype(int).tolist()
        stride = next((each for each in strides if last - first <= most * each), 0)
        if stride or unit == "Y":
            stride = stride or int(round_up((last - first) / most))
            counts = np.arange(first // stride * stride, last + 1, stride).astype(f"M8[{unit}]")
            break
    days = (counts.astype("M8[ms]").astype(int) / 86_400e3).tolist()
    texts = [str(each.astype("M8[m]") if unit == "h" else each).split("T")[-1] for each in counts]
    return Axis(low, high, label, [t for t in zip(days, texts, strict=True) if t[0] >= low])


def margin(*axes: Axis) -> float:
    """Return the font sizes that the widest of these upright axes needs for its ticks and label."""
    letters = max((len(text) for axis in axes for _, text in axis.ticks), default=0)
    return (2.1 if any(axis.label for axis in axes) else 0.9) + 0.6 * letters


def bare(axis: Axis) -> Axis:
    return axis._replace(label="", ticks=())
