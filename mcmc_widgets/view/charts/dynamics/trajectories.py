"""What the charts of a particle's motion share."""

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.trace import Trace


def has_trajectories(trace: Trace) -> bool:
    """Return whether the trace can give whole trajectories, with the momenta along them."""
    if not trace.info.declaration.gradient:
        return False
    return any(full.steps[0].dynamics is not None for full in trace.preview(1))


def start_of(step: Step) -> int:
    """Return the index in `step.path` at which the trajectory began."""
    return 0 if step.stages is None else int(np.argmin(step.stages))


def place_of(point: Vector, step: Step) -> int:
    """Return the index of `point` in `step.path`."""
    assert step.path is not None
    return int(np.argmax((step.path == point).all(axis=1)))
