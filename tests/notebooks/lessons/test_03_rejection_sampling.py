"""What lesson 3 promises."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.exercises import TOO_FEW, graded, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])

DARTS = """
def half_normal(n, rng):
    x = rng.exponential(size=n)
    return x[rng.random(n) < np.exp({})]
"""
MATCHING = """
chances = rng.random(200_000)
draws = chances[{}]
"""
ONE_BY_ONE = """
def half_normal(n, rng):
    return [x for x in rng.exponential(size=n) if 2 * rng.exponential() > (x - 1) ** 2]
"""


def test_exercises():
    graded(
        3,
        [
            [
                (DARTS.format("-x**2 / 2"), "shifted"),
                (DARTS.format("x - x**2 / 2"), "its median is"),
            ],
            [
                (MATCHING.format("sum(rng.geometric(chances) for _ in range(3)) <= 12"), "shifted"),
                (MATCHING.format("3 * rng.geometric(chances) == 12"), "too wide"),
            ],
        ],
        other_style=[ONE_BY_ONE, MATCHING.format("rng.negative_binomial(3, chances) == 9")],
        lazy=[
            (ONE_BY_ONE.replace("size=n", "size=200"), TOO_FEW),
            ("draws = rng.beta(4, 10, 150)", TOO_FEW),
        ],
    )


def darts(seed, raised):
    names = variables(3)
    envelope = dict(names["envelope"])
    envelope["log_bound"] += raised
    return mw.sample(
        names["coin"], samplers.accept_reject, **envelope, draws=100, seed=seed, progress=False
    )


def near(rate, run):
    """A rate measured from n kept draws has a relative error of at most 1 / sqrt(n).

    That error is far from Normal unless n is about 100 or more.
    """
    return abs(run.acceptance_rate / rate - 1) < 4 / np.sqrt(run.draws.size)


@each_seed
@pytest.mark.parametrize(("raised", "rate"), [(0, 0.34), (2, 0.046)])
def test_a_loose_envelope_keeps_fewer_of_the_same(seed, raised, rate):
    run = darts(seed, raised)
    assert near(rate, run)
    assert mw.check_draws(run, stats.beta(8, 4))


@each_seed
def test_a_low_envelope_is_an_error(seed):
    with pytest.raises(mw.SamplerError, match="does not cover"):
        darts(seed, -0.9)


@each_seed
@pytest.mark.parametrize(
    ("tolerance", "rate", "draws"), [(1, 0.0526, 100), (0.5, 0.0241, 40), (0.1, 0.00468, 25)]
)
def test_a_tighter_tolerance_keeps_fewer(seed, tolerance, rate, draws):
    run = mw.sample(
        targets.normal_mean(),
        samplers.rejection,
        tolerance=tolerance,
        draws=draws,
        seed=seed,
        progress=False,
    )
    assert near(rate, run)
    if tolerance == 1:
        assert abs(run.draws.std() / 0.2222 / 2.5 - 1) < 4 / np.sqrt(2 * run.draws.size)
