"""What lesson 4 promises."""

import numpy as np
import pytest
from scipy import stats

from mcmc_widgets import targets
from tests.notebooks.exercises import TOO_FEW, graded, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])
BY_INVERSE_CDF = """
w = (flat - flat**2) ** 2
draws = flat[np.searchsorted(w.cumsum() / w.sum(), rng.random(5000))]
"""


def test_exercises():
    resampled = "w = {}\ndraws = rng.choice(flat, 5000, p=w / w.sum())"
    graded(
        4,
        [
            [
                (resampled.format("stats.beta(10, 6).pdf(flat)"), "shifted|too narrow"),
                (resampled.format("flat**3 * (1 - flat) ** 3"), "shifted"),
                (resampled.format("1 / stats.beta(8, 4).pdf(flat)"), "too wide"),
            ]
        ],
        other_style=[BY_INVERSE_CDF],
        lazy=[("draws = rng.choice(flat, 150)", TOO_FEW)],
    )


def codes(run):
    return [finding.code for finding in run.diagnose()]


@each_seed
@pytest.mark.parametrize(("centre", "sd", "share"), [(0, 0.5, 0.66), (0, 1, 1), (2, 0.5, 0.067)])
def test_what_the_draws_are_worth(seed, centre, sd, share):
    names = variables(4)
    run = names["weigh"](names["normal"](centre, sd), stats.norm(), seed)
    w = np.exp(run.weighted[1])
    w /= w.mean()
    # The share is mean(w)² / mean(w²), and this is its relative error by the delta method.
    error = np.std(2 * w - w**2 / np.mean(w**2)) / np.sqrt(w.size)
    assert 1 / np.mean(w**2) == pytest.approx(share, rel=4 * error + 1e-9)


@each_seed
def test_a_target_wider_than_the_proposal_has_empty_tails_and_a_warning(seed):
    names = variables(4)
    run = names["weigh"](names["normal"](0, 4), stats.norm(), seed)
    assert abs(run.draws).max() < 1.5 * 4
    assert "weights" in codes(run)


@each_seed
def test_only_the_t_is_trusted_with_the_evidence(seed):
    names = variables(4)
    prior, t, narrow = (
        names["weigh"](targets.normal_mean(), each, seed) for each in names["proposals"].values()
    )
    assert codes(prior) == codes(narrow) == ["weights"]
    assert not codes(t)
    for run in (prior, t):
        assert abs(run.log_evidence - -29.10776) < 4 * run.log_evidence_error
