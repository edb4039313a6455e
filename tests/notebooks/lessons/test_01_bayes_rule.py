"""What lesson 1 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from tests.notebooks.exercises import BORROWED, graded, variables

pytestmark = pytest.mark.slow


def test_exercises():
    numerator = "calls = np.array([3, 5, 2, 4, 6, 3])\ndef log_numerator(rate): return "
    graded(
        1,
        [
            [
                (numerator + "np.sum(calls * np.log(rate) - rate)", "Add the log-prior"),
                (numerator + "rate**24 * np.exp(-6.5 * rate)", "Return its logarithm"),
            ],
            [
                ("posterior = stats.gamma(25, scale=6.5)", "a rate given in place of a scale"),
                ("posterior = stats.gamma(24, scale=1 / 6.5)", "off that by"),
            ],
        ],
        other_style=[
            "import math\ndef log_numerator(rate): return 24 * math.log(rate) - 6.5 * rate",
            "posterior = stats.chi2(50, scale=1 / 13)",
        ],
        lazy=[
            ("log_numerator = help_desk", BORROWED),
            ('posterior = mw.bayes_update(calls, "poisson").posterior', "off that by"),
        ],
    )


def test_the_coin():
    coin = mw.bayes_update(variables(1)["flips"], model="binomial")
    assert np.allclose(coin.posterior.interval(0.95), [0.4, 0.9], atol=0.015)
    coin.controls["prior_a"].value = coin.controls["prior_b"].value = 20
    assert coin.posterior.mean() == pytest.approx(0.54)


def test_only_the_ratio_of_the_uncertainties_decides_the_mean():
    stubborn, noisy = mw.bayes_update(), mw.bayes_update()
    stubborn.controls["prior_sd"].value = 0.2
    noisy.controls["sigma"].value = 10
    assert round(stubborn.posterior.mean(), 2) == round(noisy.posterior.mean(), 2) == 2.15
    assert noisy.posterior.std() == pytest.approx(10 * stubborn.posterior.std())


@pytest.mark.parametrize(("seen", "weight"), [(1, 0.2), (20, 0.012)])
def test_the_weight_of_the_prior(seen, weight):
    update = mw.bayes_update()
    update.controls["n"].value = seen
    assert round(update.posterior.var() / 2**2, 3) == weight
