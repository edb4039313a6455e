"""The first map of `crank_nicolson`: matched to weighted draws, with or without the bounds' map."""

import numpy as np
import pytest
from scipy.special import digamma, polygamma

import mcmc_widgets as mw
from mcmc_widgets.engine.adaptation.moments import ROUND, matched_to_moments
from mcmc_widgets.survey.search import search_of
from tests.agreement import moments_miss, sampled
from tests.models import normal


def matched(target, evaluations=2000):
    guess = search_of(target).within(0).guess
    return guess, matched_to_moments(target, guess, evaluations)


def straight_ridge():
    """Two positive parameters whose sum is well known. Their logs lie on a thin curve."""

    def log_density(x):
        return normal(np.array([(x[0] + x[1] - 1) / 0.02, (x[0] - 0.5) / 0.12]))

    return mw.Target(log_density, [0.4, 0.6], bounds=[(0, None)] * 2)


def test_a_skewed_scale_keeps_its_log_and_is_centred_on_its_mean_not_its_mode():
    target = mw.Target(lambda x: np.sum(np.log(x) - x), [1, 1], bounds=[(0, None)] * 2)
    guess, found = matched(target)
    # Gamma(2), measured by at least half a round of effective draws in each of two.
    error = 3 * np.sqrt(polygamma(1, 2) / ROUND)
    assert found.bounds is not None
    assert found.shift == pytest.approx([digamma(2)] * 2, abs=error)
    assert guess.shift != pytest.approx([digamma(2)] * 2, abs=error)


def test_a_ridge_that_logs_would_bend_is_sampled_in_the_users_own_parameters():
    assert matched(straight_ridge())[1].bounds is None
    run = sampled(straight_ridge(), mw.samplers.crank_nicolson, chains=2)
    assert moments_miss(run.draws, 0.5, [0.12, np.hypot(0.12, 0.02)]) < 4
    assert run.summary().ess_bulk.min() > 400


@pytest.mark.parametrize("dim", [1, 15])
def test_a_normal_keeps_its_exact_map_after_one_round(dim):
    calls = []
    target = mw.Target(lambda x: calls.append(x) or normal(x), np.ones(dim))
    guess, before = search_of(target).within(0).guess, len(calls)
    assert matched_to_moments(target, guess, 2000) is guess
    assert len(calls) - before == ROUND


def test_too_small_an_allowance_changes_nothing():
    guess, found = matched(straight_ridge(), ROUND - 1)
    assert found is guess
