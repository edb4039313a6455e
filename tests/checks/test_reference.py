"""How often right chains look wrong. A walk in NumPy stands in, so that there can be hundreds."""

import numpy as np
import pytest
from scipy import stats

from mcmc_widgets.checks import movement
from mcmc_widgets.checks.examination import FIRST_LOOK
from mcmc_widgets.checks.reference import Reference, beyond_chance

REPEATS = 200


def walks(rng, chains, steps, step_size):
    """`(repeat, chain, step, 2)`: Metropolis on a standard Normal, from exact draws."""
    path = [rng.standard_normal((REPEATS, chains, 2))]
    for _ in range(steps):
        x = path[-1]
        proposal = x + step_size * rng.standard_normal(x.shape)
        accepted = rng.exponential(size=x.shape[:2]) > (proposal**2 - x**2).sum(axis=2) / 2
        path.append(np.where(accepted[..., None], proposal, x))
    return np.stack(path, axis=2)


@pytest.mark.parametrize("step_size", [0.01, 0.1, 1, 6])
def test_a_few_long_chains_seldom_raise_an_alarm_however_slow(step_size):
    rng = np.random.default_rng(0)
    reference = Reference(rng.standard_normal((1, 40_000, 2)), ["a", "b"])
    alarms = 0
    for paths in walks(rng, 16, 200, step_size):
        alarms += beyond_chance(reference.chain_scores(paths), 15, FIRST_LOOK).any()
        alarms += bool(movement.trapping(paths, reference) or movement.halting(paths, reference))
    assert alarms <= stats.binom.isf(0.001, REPEATS, FIRST_LOOK)


@pytest.mark.parametrize("freedom", [15, 23, 400])
@pytest.mark.parametrize("chance", [0.01, 1e-5])
def test_the_limit_is_that_of_students_t(freedom, chance):
    limit = stats.t.isf(chance / 2, freedom)
    assert beyond_chance(np.array([1.02 * limit]), freedom, chance)
    assert not beyond_chance(np.array([0.98 * limit]), freedom, chance)
