"""Find the first invalid step of a chain, and explain what went wrong."""

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import BlowUp, Runaway, SamplerError
from mcmc_widgets.diagnostics.wording import either
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.improper import IMPROPER
from mcmc_widgets.trace.trace import Columns

RUNAWAY = 1e10
"""A chain has run off to infinity when its position is this many times its first scale."""


def runaway_limit(unconstrained: Array, setup: Setup) -> float:
    """Return the size of a position at which chains that start here have run off to infinity."""
    scale = setup.coordinates.scale
    sizes = [value for value in setup.settings.values() if isinstance(value, float)]
    parts = (unconstrained, 1 if scale is None else scale, *sizes)
    return RUNAWAY * sum(float(np.abs(part).max()) for part in parts)


def first_fault(
    columns: Columns,
    first: int,
    coordinates: Coordinates,
    target: Model,
    sampler: BoundSampler,
    setup: Setup,
    limit: float,
) -> tuple[int, SamplerError] | None:
    """Return the number of valid rows and the error, if any row from step `first` on is faulty."""
    x, log_p, space = columns["position"], columns["log_density"], target.space
    # A strict sampler's steps are not copied. If it edits them, all show the last point.
    if (x[0] == x[0, 0]).all() and len(np.unique(log_p[0, columns["accepted"][0]])) > 2:
        return 0, SamplerError(
            f"{sampler.name} edits a position that it has yielded. Write x = x + move "
            "rather than x += move, or declare it without strict=True."
        )
    size = np.abs(x if coordinates.bounds is None else coordinates.bounds.unconstrain(x))
    lost = ~((size < limit) & (np.abs(x) < 1e150)).all(-1) & sampler.kind.may_run_off
    astray = lost | (log_p == -np.inf) | ((x <= space.low) | (x >= space.high)).any(-1)
    if space.has_integers:
        points = np.vstack([x, columns["proposal"]])
        fractional = (np.abs(space.rounded(points) - points) > 0).any(-1)
        for row, point in np.argwhere(fractional.T)[:1].tolist():
            if not astray[:, :row].any():
                return row, SamplerError(
                    f"At step {first + row:,} of {sampler.name}, "
                    f"{space.integer_fault(points[point, row])}. Move integers by whole steps, or "
                    'leave them to the kit, with @samplers.declare(integers="held").'
                )
    if not astray.any():
        return None
    row, chain = np.argwhere(astray.T)[0].tolist()
    where = f"step {first + row:,}, {target.describe(x[chain, row])}"
    return row, _astray(target, sampler, setup, where, bool(np.asarray(lost)[chain, row]))


def _astray(
    target: Model, sampler: BoundSampler, setup: Setup, where: str, lost: bool
) -> SamplerError:
    name, settings = sampler.name, setup.settings
    if sampler.declaration.strict and not sampler.bias(settings):
        if lost:
            return Runaway(f"The chain ran off, and was stopped at {where}. {IMPROPER}")
        advice = "Does each conditional or proposal stay inside it?"
    elif "step_size" not in settings and not target.counts.gradients:
        # There is no step size to blame, so the mistake is in the sampler's own code.
        advice = (
            "Look at the formula for the new position: is a square root or a return missing?"
            if lost
            else "Refuse a proposal that is outside it, and yield the old position again."
        )
    else:
        size = settings.get("step_size")
        now = f" (now {size:.3g})" if isinstance(size, float) else ""
        advice = either(
            f"lower step_size{now}" if "step_size" in settings else "take smaller steps",
            "declare bounds",
            "use a sampler with a Metropolis test, such as MALA",
        )
    if lost:
        return BlowUp(f"{name} blew up at {where}. {advice}")
    if target.counts.examples.get("nans"):
        return SamplerError(
            f"{name} stepped to where log_density is NaN, at {where}. If that is outside the "
            "support, declare bounds; if not, the function has a bug."
        )
    return SamplerError(f"{name} left the support at {where}. {advice}")
