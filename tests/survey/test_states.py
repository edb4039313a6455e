"""Runs with integers are compared with the survey too."""

import math

import numpy as np
import pytest
from scipy.special import gammaln

import mcmc_widgets as mw
from mcmc_widgets.run import analysis_of
from tests.agreement import findings, sampled

SHORT = {"chains": 2, "warmup": 250, "draws": 500}
BINARY = (0, 1)
X = np.linspace(-1, 1, 20)


def mixture(z, x, far=12):
    return math.log([0.3, 0.7][z]) - (x - [0, far][z]) ** 2 / 2


def indicator(z, b):
    """With z = 0 the effects follow their vague prior, and never come back to the data."""
    return -(b @ b) / 2e4 + z * (18 - (b - 1) @ (b - 1) / 0.08)


def collinear(z, a, b):
    """Either of two nearly equal predictors explains the data."""
    misfit = 2 * X - (a * X if z else b * (X + 0.01 * X**2))
    return -(a**2 + b**2) / 2e6 - misfit @ misfit / 0.02


def table(k):
    margins = k[0] + k[1], k[2] + k[3], k[0] + k[2]
    return -gammaln(k + 1).sum() if margins == (12, 15, 14) else -math.inf


def two_peaks(centres, sd):
    return lambda k: np.logaddexp.reduce(-np.square((k - np.array(centres)) / sd).sum(axis=1) / 2)


TRAPPED = {
    "a label and its mean": (mixture, {"z": 0, "x": 0}, {"z": BINARY}),
    "an indicator": (indicator, {"z": 0, "b": np.zeros(3)}, {"z": BINARY}),
    "collinear predictors": (collinear, {"z": 1, "a": 2, "b": 0}, {"z": BINARY}),
    "two dice": (
        lambda a, b: 0.0 if a + b == 7 else -math.inf,
        {"a": 3, "b": 4},
        dict.fromkeys("ab", (1, 6)),
    ),
    "fixed margins": (table, {"k": [6, 6, 8, 7]}, {"k": (0, 30)}),
    "two peaks": (two_peaks([[3, 3], [15, 15]], 1), {"k": [3, 3]}, {"k": (0, 20)}),
    "wide peaks, open range": (
        two_peaks([[5, 5, 5], [60, 45, 70]], 2),
        {"k": [5, 5, 5]},
        {"k": (0, None)},
    ),
    "a continuous mode": (lambda k, x: -k - (x**2 - 16) ** 2 / 2, {"k": 0, "x": 4}, {"k": BINARY}),
}
FREE = {
    "overlapping labels": (lambda z, x: mixture(z, x, far=2), {"z": 0, "x": 0}, {"z": BINARY}),
    "a count": (lambda k: k[0] * math.log(40) - math.lgamma(k[0] + 1), {"k": 40}, {"k": (0, None)}),
    "many rare states": (two_peaks([[20, 20, 20]], 4), {"k": [20, 20, 20]}, {"k": (0, 40)}),
    "a rate and its count": (
        lambda k, r: (k + 2) * r - 2 * math.exp(r) - math.lgamma(k + 1),
        {"k": 1, "r": 0},
        {"k": (0, None)},
    ),
}


def run_of(function, start, integers):
    return sampled(mw.Target(function, start, integers=integers), **SHORT)


@pytest.mark.parametrize("name", TRAPPED)
def test_states_that_the_chains_cannot_reach_are_reported(name):
    assert "multimodal" in findings(run_of(*TRAPPED[name]))


@pytest.mark.slow
@pytest.mark.parametrize("name", FREE)
def test_chains_that_reach_every_state_are_not(name):
    assert "multimodal" not in findings(run_of(*FREE[name]))


def test_the_share_that_is_missed_is_measured():
    missed = analysis_of(run_of(*TRAPPED["a label and its mean"])).info.survey.unreached
    assert missed.values == pytest.approx([1, 12])
    assert missed.share == pytest.approx(0.7, abs=0.05)


def test_summing_the_label_out_gives_the_right_answer():
    def summed(x):
        return np.logaddexp(mixture(0, x[0]), mixture(1, x[0]))

    run = sampled(summed, mw.samplers.smc, start=0, chains=2)
    row = run.summary().iloc[0]
    assert abs(row["mean"] - 8.4) < 4 * row.mcse_mean
    assert findings(run) == {}


def test_drawing_tied_integers_as_a_block_gives_the_right_answer():
    def both_dice(x, rng):
        first = rng.integers(1, 7)
        return first, 7 - first

    function, start, integers = TRAPPED["two dice"]
    target = mw.Target(function, start, integers=integers)
    run = sampled(target, mw.samplers.gibbs, conditionals={("a", "b"): both_dice}, **SHORT)
    row = run.summary().iloc[0]
    assert abs(row["mean"] - 3.5) < 4 * row.mcse_mean
    assert findings(run) == {}
