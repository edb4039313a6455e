"""What lesson 21 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from tests.notebooks.course import lesson
from tests.notebooks.exercises import BORROWED, TOO_FEW, graded, variables

pytestmark = pytest.mark.slow
IN_ODDS = """
def in_odds(odds):
    return 7 * np.log(odds) - 25 * np.log1p(odds)
odds = mw.sample(in_odds, start={"odds": 1}, bounds={"odds": (0, None)}, seed=1, progress=False)
"""
BINOMIAL = """
def log_density(x):
    lives, dies = (expit(sign * (x[0] + x[1] * log_dose)) for sign in (-1, 1))
    return np.log(dies**deaths * lives ** (5 - deaths)).sum()
"""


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
        other_style=[IN_ODDS, BINOMIAL],
        lazy=[
            (chances + "odds = (p / (1 - p))[:150]", TOO_FEW),
            ("log_density = targets.bioassay()", BORROWED),
        ],
    )


def test_the_means_that_are_quoted_are_those_of_a_grid():
    grid = np.mgrid[-6:3:46j, -10:3:66j].reshape(2, -1).T
    weights = np.exp(as_model(variables(21)["shuttle"]).try_batch(grid))
    assert np.average(grid, axis=0, weights=weights) == pytest.approx([-1.186, -2.285], abs=1e-3)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_cold_means_damage(seed):
    names = variables(21)
    result = mw.sample(names["shuttle"], ess=400, seed=seed, progress=False)
    assert np.mean(result["beta"] < 0) > 0.98
    assert names["risk"](31, result["alpha"], result["beta"]).mean() > 0.95
