"""What lesson 21 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from tests.notebooks.course import lesson
from tests.notebooks.exercises import graded, run, setup

pytestmark = pytest.mark.slow


def test_exercises():
    bioassay = lesson(21).solutions[1]
    chances = "p = np.random.default_rng(1).beta(8, 17, 4000)\n"
    graded(
        21,
        [
            [(chances + "odds = p", "is shifted"), (chances + "odds = (1 - p) / p", "is shifted")],
            [
                (bioassay.replace("np.sum", "np.mean"), "a mean taken in place of a sum"),
                (bioassay.replace("5 * ", ""), "terms with alpha, beta"),
            ],
        ],
    )


def test_the_means_that_are_quoted_are_those_of_a_grid():
    grid = np.mgrid[-6:3:46j, -10:3:66j].reshape(2, -1).T
    weights = np.exp(setup(21)["shuttle"].many(grid))
    assert np.average(grid, axis=0, weights=weights) == pytest.approx([-1.186, -2.285], abs=1e-3)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_cold_means_damage(seed):
    names = setup(21)
    result = mw.sample(names["shuttle"], ess=400, seed=seed, progress=False)
    assert np.mean(result["beta"] < 0) > 0.98
    assert names["risk"](31, result["alpha"], result["beta"]).mean() > 0.95


def test_a_lost_sum_is_named():
    with pytest.raises(mw.TargetError, match="Sum it"):
        run(lesson(21).setup[1].replace("np.sum", ""), setup(21))
