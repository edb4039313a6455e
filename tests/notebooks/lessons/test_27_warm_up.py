"""What lesson 27 promises."""

import itertools

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import TOO_FEW, graded
from tests.notebooks.lessons.tolerance import assert_mean

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]

WITH_EIGENVECTORS = """
values, vectors = np.linalg.eigh(covariance)
draws = [np.zeros(2)]
for jump in 1.7 * (rng.standard_normal((10_000, 2)) * values**0.5) @ vectors.T:
    x = draws[-1]
    draws.append(x + jump if rng.exponential() > ridge(x) - ridge(x + jump) else x)
"""


def test_exercises():
    walk, momenta = lesson(27).solutions
    graded(
        27,
        [
            [(walk.replace("root @", "root.T @"), TOO_FEW), (walk.replace("root @ ", ""), TOO_FEW)],
            [
                (momenta.replace(" / [", " * ["), "too narrow"),
                (momenta.replace("[0.1, 20]", "[0.01, 400]"), "too wide"),
            ],
        ],
        other_style=[
            WITH_EIGENVECTORS,
            "momenta = rng.multivariate_normal([0, 0], np.diag([1 / 0.01, 1 / 400]), 10_000)",
        ],
        lazy=[
            (walk.replace("10_000", "1500"), TOO_FEW),
            (momenta.replace("10_000", "150"), TOO_FEW),
        ],
    )


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_tuning_shortens_the_trajectories(seed):
    ridge = targets.gaussian(correlation=0.99)

    def steps(step_size):
        rng = np.random.default_rng(seed)
        return list(
            itertools.islice(samplers.nuts(ridge, ridge.start, rng, step_size=step_size), 100)
        )

    assert np.mean([len(step.path) - 1 >= 15 for step in steps(0.1)]) > 1 / 3
    assert_mean([step.divergent for step in steps(0.3)], 1 / 3)
    explorer = mw.explore(ridge, samplers.nuts, step_size=0.1, seed=seed)
    explorer.tune()
    before = explorer.run.evaluations
    explorer.advance(100)
    assert (explorer.run.evaluations - before) / 100 < 8


def test_a_step_of_2_4_accepts_44_in_100():
    assert 2 / np.pi * np.arctan(2 / 2.42) == pytest.approx(0.44, abs=0.001)
