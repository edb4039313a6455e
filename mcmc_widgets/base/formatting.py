"""Numbers as text."""

import math
from collections.abc import Sequence

from mcmc_widgets.base.arrays import Vector


def number(value: float, digits: int = 2) -> str:
    """Write a number with a real minus sign, and no exponent unless it is very large or small."""
    rounded = float(f"{value:.{digits}g}")
    text = f"{rounded:,.0f}" if 10**digits <= abs(rounded) < 1e6 else f"{value:.{digits}g}"
    return text.replace("-", "−")


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def ratio(log_ratio: float) -> str:
    """Write a ratio, given its log. The ratio may be too large or too small for a float."""
    if math.isinf(log_ratio) or abs(log_ratio) < 500:
        return number(math.exp(log_ratio))
    return f"exp({number(log_ratio, 3)})"


def to_resolution(value: float, resolution: float) -> str:
    """Write `value` with just enough digits to tell apart numbers that differ by `resolution`."""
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


def digits_apart(value: float, *rivals: float, least: int = 2) -> int:
    """Count the digits that tell `value` from each of `rivals`, ignoring rounding errors."""
    near = (rival for rival in rivals if math.isclose(rival, value, rel_tol=10 ** (1 - least)))
    others = [rival for rival in near if not math.isclose(rival, value, rel_tol=1e-9)]
    for digits in range(least, 17):
        if all(number(value, digits) != number(rival, digits) for rival in others):
            return digits
    return 17


def beside(value: float, *rivals: float, least: int = 2) -> str:
    """Write `value` with enough digits to tell it apart from each of `rivals`."""
    return number(value, digits_apart(value, *rivals, least=least))


def percent(share: float, *rivals: float) -> str:
    """Write a share as a percentage that never rounds to 0, to 100, or to one of `rivals`."""
    return f"{beside(100 * share, 0, 100, *(100 * rival for rival in rivals))}%"


def describe(names: Sequence[str], x: Vector) -> str:
    """Write a point as `mu=0.3, sigma=-1.2`."""
    parts = [f"{name}={value:.6g}" for name, value in zip(names, x, strict=False)]
    return ", ".join(parts if len(parts) <= 12 else [*parts[:12], "..."])
