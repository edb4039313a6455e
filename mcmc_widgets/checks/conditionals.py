"""Test a Gibbs sampler's conditionals against the joint density, before the run."""

import math

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.base.formatting import number
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.pairing import blocks_given
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.conditional.blocks import Block, UserDraw, exact_update

SWEEPS = (2, 8)
"""The number of sweeps of the kit's own updates before each test of the conditionals.

The start is a poor test point. At zeros and ones, a missing factor changes nothing.
"""
FIRST_UPDATES, FEWEST_DRAWS = 600, 100
"""The number of coordinate updates in the first test, and the fewest draws that it uses."""
SECOND_LOOK = 6
"""The factor by which a second test, of a suspect conditional, has more draws than the first."""
SUSPECT, WRONG = 2.5, 5.5
"""The limits of the first and second tests, in standard errors.

A right conditional exceeds the second limit once in twenty million times.
"""
OUTSIDE = 0.05
"""The largest share of draws outside the support that is excused as underflow."""
PULLS = (("lower", "higher"), ("closer together", "further apart"))
"""The words for a fall and a rise: of the centre, and then of the spread."""
TRIES = 12
"""The number of tests of whether a function's draw depends on the block's present value."""


def require_right_conditionals(target: Model, sampler: BoundSampler) -> None:
    """Raise `SamplerError`, naming each conditional that disagrees with the log-density."""
    blocks = [block for block in blocks_given(sampler, target) if not block.has_sampler]
    if not blocks:
        return
    target, rng = target.fork(), np.random.default_rng(0)
    x, faults = target.start, dict[str, str]()
    with np.errstate(all="ignore"):
        for sweeps in SWEEPS:
            for axis in np.tile(np.arange(target.dim), sweeps):
                x = _updated(target, x, math.nan, [axis], target.widths, rng)[0]
            for block in blocks:
                if block.name not in faults and (fault := _fault(target, block, x, rng)):
                    faults[block.name] = fault
    if faults:
        lines = [
            f"The conditional for {name} disagrees with log_density: {fault}"
            for name, fault in faults.items()
        ]
        advice, integers = "One of the two is wrong.", target.space.integers
        if not all(integers[block.columns].all() for block in blocks if block.name in faults):
            advice += " NumPy's normal takes an sd, and its gamma a scale."
        raise SamplerError("\n".join([*lines, advice]))


def _fault(target: Model, block: Block, x: Vector, rng: Generator) -> str:
    """Describe what is wrong with the block's conditional at `x`, or return an empty string.

    An update that is known to be right does not change the distribution of right draws.
    """
    draw, where = UserDraw(block, target), f"given the rest of {target.describe(x)},"
    if _is_a_move(draw, x, rng):
        return ""
    count, suspects = max(FIRST_UPDATES // len(block.columns), FEWEST_DRAWS), np.array(True)
    for size, limit in ((count, SUSPECT), (SECOND_LOOK * count, WRONG)):
        drawn = np.array([draw(x, rng) for _ in range(size)])
        log_p = np.array(target.try_batch(drawn))
        if (outside := log_p == -math.inf).mean() > OUTSIDE:
            return f"it drew {target.describe(drawn[outside][0])}, where the density is zero."
        drawn, log_p = drawn[~outside], log_p[~outside]
        widths = np.fmax(drawn.std(axis=0), target.widths)
        pairs = zip(drawn, log_p, strict=True)
        moved = [_updated(target, y, at, block.columns.tolist(), widths, rng) for y, at in pairs]
        before = np.column_stack([drawn[:, block.columns], log_p])
        after = np.array([[*y[block.columns], at] for y, at in moved])
        changes = _scores(before, after)
        scores = np.abs(changes) * suspects
        # With more features, more scores are high by chance, so the limit rises with their number.
        if not (suspects := scores > max(limit, math.sqrt(2 * math.log(scores.size)))).any():
            return ""
    worst = int(np.argmax(scores[:, :-1].max(axis=0)))
    if not suspects[:, worst].any():
        return f"{where} its draws do not vary together as the density says."
    name = target.space.coordinate_names[block.columns[worst]]
    # One update moves only part of the way to the conditional, so it shows only the direction.
    own, feature = before[:, worst], int(scores[:, worst].argmax())
    pull = PULLS[feature][int(changes[feature, worst] > 0)]
    return (
        f"{where} its draws of {name} have mean {number(own.mean(), 3)} and sd "
        f"{number(own.std(), 3)}, and the density pulls them {pull}."
    )


def _is_a_move(draw: UserDraw, x: Vector, rng: Generator) -> bool:
    """Return whether the draw depends on the block's current value, as a Metropolis step does.

    Such a function is not a conditional, so it is not tested.
    """
    for seed in range(TRIES):
        elsewhere = draw(x, rng)
        here, there = (draw(y, np.random.default_rng(seed)) for y in (x, elsewhere))
        again = draw(x, np.random.default_rng(seed))
        if np.array_equal(here, again) and not np.allclose(here, there, 1e-9, 0, equal_nan=True):
            return True
    return False


def _updated(
    target: Model, x: Vector, log_p: float, axes: list[int], widths: Vector, rng: Generator
) -> tuple[Vector, float]:
    for axis in axes:
        x, log_p = exact_update(target, x, log_p, np.array([axis]), 3 * widths[axis], rng)
    return x, log_p


def _scores(before: Array, after: Array) -> Array:
    """Return the change in each column's ranks, in standard errors.

    Row 0 is for the centre of the ranks, and row 1 for their spread.
    """
    from scipy.stats import rankdata

    both = np.vstack([before, after])
    both[:, -1] = both[:, -1].round(6)  # A flat density differs only by rounding error.
    ranks = (rankdata(both, axis=0) - 0.5).reshape(2, *before.shape) / len(both) - 0.5
    change = np.array([ranks[1] - ranks[0], np.abs(ranks[1]) - np.abs(ranks[0])])
    scores: Array = np.nan_to_num(change.sum(axis=1) / np.linalg.norm(change, axis=1))
    return scores
