"""Fits of a Normal: to given points, and to weighted draws for `crank_nicolson`'s first map."""

import numpy as np
import pytest
from scipy.special import digamma, polygamma

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.survey.fit import ROUND, fit_normal, matched_to_moments
from mcmc_widgets.survey.survey import Survey
from tests.agreement import moments_miss, sampled
from tests.models import normal


def matched(target, evaluations=2000):
    target = as_model(target)
    guess = Survey(target).nearest.guess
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
    target = as_model(lambda x: calls.append(x) or normal(x), np.ones(dim))
    guess, before = Survey(target).nearest.guess, len(calls)
    assert matched_to_moments(target, guess, 2000) is guess
    assert len(calls) - before == ROUND


def test_too_small_an_allowance_changes_nothing():
    guess, found = matched(straight_ridge(), ROUND - 1)
    assert found is guess


def test_a_fit_whitens_weighted_points_whatever_their_units():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 3)) * [1e-9, 1, 1e9]
    weights = rng.random(200)
    z = fit_normal(points, weights).from_user(points)
    assert np.average(z, axis=0, weights=weights) == pytest.approx(np.zeros(3), abs=1e-6)
    assert np.cov(z.T, aweights=weights, bias=True) == pytest.approx(np.eye(3), abs=1e-6)


def test_points_that_do_not_fill_the_space_still_get_a_fit():
    line = np.arange(10.0)
    points = np.column_stack([line, 2 * line, np.ones(10)])
    fit = fit_normal(points)
    assert fit.to_user(fit.from_user(points)) == pytest.approx(points)
