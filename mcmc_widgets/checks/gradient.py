"""Compare a gradient with finite differences."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.checks.report import Report
from mcmc_widgets.model.coerce import TargetLike, as_target
from mcmc_widgets.model.target import Target

POINTS = 5
STEPS = (1e-3, 1e-1, 1e-2, 1e-5)
"""In widths. A right gradient can miss at one of them, through rounding or curvature."""


def check_gradient(target: TargetLike) -> Report:
    """Check a target's gradient at points scattered around its start.

    A component is wrong if it disagrees at every step size, at two points or more. `sample` and
    the widgets run this by themselves on a `grad=` that was written by hand.

    Examples
    --------
    >>> print(check_gradient(mw.Target(lambda x: -x @ x / 2, [0, 0], grad=lambda x: x * [-1, 1])))
    The gradient failed:
    - Component 1 (x[1]) is wrong: ... Is its sign flipped?
    """
    return _check(as_target(target))


def require_right_gradient(target: Target) -> None:
    if not target.functions.gradient_is_tested and not (report := _check(target.fork())):
        raise TargetError(str(report))


def _check(target: Target) -> Report:
    if not target.has_gradient:
        return Report("The gradient", "none was given, so finite differences are used")
    rng = np.random.default_rng(0)
    wrong: dict[int, list[str]] = {}
    with np.errstate(all="ignore"):
        try:
            target.grad(target.start)
            for _ in range(POINTS):
                x = _nearby(target, rng)
                value, gradient = target.value_and_grad(x)
                for axis, claimed in enumerate(gradient):
                    if fault := _fault(target, x, value, axis, claimed):
                        wrong.setdefault(axis, []).append(fault)
        except TargetError as error:
            if error.__cause__ is not None:
                raise
            return Report("The gradient", "", (str(error),))
    problems = tuple(
        f"Component {axis} ({target.space.coordinate_names[axis]}) is wrong: {faults[0]}"
        for axis, faults in sorted(wrong.items())
        if len(faults) >= 2
    )
    return Report("The gradient", f"it matches finite differences at {POINTS} points", problems[:8])


def _nearby(target: Target, rng: np.random.Generator) -> Vector:
    for attempt in range(60):
        x = target.start + 0.8**attempt * target.widths * rng.standard_normal(target.dim)
        if target.probe(x) > -math.inf:
            return x
    return target.start


def _fault(target: Target, x: Vector, value: float, axis: int, claimed: float) -> str:
    width, measured = target.widths[axis], []
    for step in STEPS:
        up, down = x.copy(), x.copy()
        up[axis] += step * width
        down[axis] -= step * width
        span = up[axis] - down[axis]
        slope = (target.probe(up) - target.probe(down)) / span
        if not math.isfinite(slope):
            continue
        rounding = 4e-16 * abs(value) / span
        if abs(slope - claimed) <= 0.01 * abs(slope) + 1e-3 / width + rounding:
            return ""
        measured.append(slope)
    # Differences that do not agree with one another are no witness against the gradient.
    steady = [
        a for i, a in enumerate(measured) for b in measured[:i] if abs(a - b) <= 0.005 * abs(a)
    ]
    if not steady:
        return ""
    hint = " Is its sign flipped?" if abs(claimed + steady[0]) < 0.02 * abs(steady[0]) else ""
    return (
        f"at {target.describe(x)}, grad gives {claimed:.4g} but the slope is {steady[0]:.4g}.{hint}"
    )
