"""Round numbers along an axis. Matplotlib's locators would cost the first frame its import."""

import math

from mcmc_widgets.view.marks import Axis


def round_up(value: float) -> float:
    """The first of ..., 1, 2, 5, 10, ... that is at least `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(each * power for each in (1, 2, 5, 10) if each * power >= value * (1 - 1e-9))


def figure(value: float, resolution: float) -> str:
    """`value` with just the digits that tell apart numbers `resolution` apart."""
    if not math.isfinite(value):
        return str(value).replace("-", "−")
    places = -math.floor(math.log10(resolution) + 1e-9)
    if abs(value) < resolution / 2:
        return f"{0:.{places if 0 < places <= 5 else 0}f}"
    digits = max(math.floor(math.log10(abs(value))) + places, 0)
    if abs(value) >= 1e10 or (places > 5 and abs(value) < 1e-3):
        text = f"{value:.{digits if digits < 16 else 2}e}".replace("e-0", "e-").replace("e+", "e")
    else:
        text = f"{value:{',' if abs(value) >= 1e4 else ''}.{max(places, 0)}f}"
    return text.replace("-", "−")


def ticked(low: float, high: float, label: str, most: int, follows: int | None = None) -> Axis:
    """An axis with up to `most` gaps between its ticks."""
    gap = round_up(abs(high - low) / most)
    first, last = math.ceil(min(low, high) / gap - 1e-9), math.floor(max(low, high) / gap + 1e-9)
    ticks = [(i * gap, figure(i * gap, gap)) for i in range(first, last + 1)]
    return Axis(low, high, label, ticks, follows)


def decades(low: int, high: int, label: str) -> Axis:
    """An axis for logarithms to base ten."""
    ticks = [(float(power), figure(10.0**power, 10.0**power)) for power in range(low, high + 1)]
    return Axis(low, high, label, ticks)


def margin(*axes: Axis) -> float:
    """The font sizes that the widest of these upright axes needs for its ticks and label."""
    return 2.1 + 0.6 * max((len(text) for axis in axes for _, text in axis.ticks), default=0)
