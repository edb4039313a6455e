"""Tuning: it finds the step and the shape, it stops, and it stays within its chain."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.adaptation.warm_up import DualAveraging, window_edges
from mcmc_widgets.engine.adaptation.whitening import diagonal_if_enough, estimate_whitening
from mcmc_widgets.model.transforms import Coordinates
from tests.agreement import moments_miss, one_chain, sampled
from tests.models import normal

COVARIANCE = np.array([[0.01, 0.99], [0.99, 100]])
PRECISION = np.linalg.inv(COVARIANCE)


def ess(run):
    return run.summary().ess_bulk.min()


@pytest.mark.parametrize("sampler", [samplers.random_walk, samplers.mala])
def test_a_thin_slanted_normal_is_as_easy_as_a_round_one(sampler):
    thin = sampled(lambda x: -x @ PRECISION @ x / 2, sampler, start=[0, 0], draws=2500)
    assert moments_miss(thin.draws, 0, [0.1, 10]) < 4
    assert ess(thin) > 0.75 * ess(sampled(normal, sampler, start=[0, 0], draws=2500, seed=2))


@pytest.mark.slow
def test_noisy_windows_do_not_spoil_a_good_guess():
    options = {"target": targets.gaussian(20), "sampler": samplers.random_walk, "draws": 4000}
    assert ess(sampled(**options)) > 0.6 * ess(sampled(step_size=2.38 / 20**0.5, **options))


@pytest.mark.parametrize("warmup", [0, 15, 30, 45, 60, 1000])
@pytest.mark.parametrize("sampler", [samplers.random_walk, samplers.mala])
def test_even_a_short_warm_up_ends_near_the_best_rate(sampler, warmup):
    run = sampled(targets.gaussian(), sampler, warmup=warmup, draws=300, chains=12)
    goal = sampler.declaration.target_accept
    # With none, the first guess stands, and that errs on the side of caution.
    assert goal - 0.07 < run.acceptance_rate < goal + (0.07 if warmup else 0.25)


def test_tuning_stops_when_warm_up_ends():
    used = []

    @samplers.declare(target_accept=0.4)
    def noting(target, x, rng, step_size=100.0):
        for step in samplers.random_walk(target, x, rng, step_size=step_size):
            used.append(step_size)
            yield step.position

    run = one_chain(targets.gaussian(), noting, 1000, 500)
    assert len(set(used[:500])) > 400
    assert set(used[500:]) == set(run.trace.info.step_sizes)
    assert run.acceptance_rate == pytest.approx(0.4, abs=0.12)


def test_nothing_leaks_between_chains_or_runs():
    target, options = targets.banana(), {"draws": 50, "warmup": 150}
    one = sampled(target, start=[[0, 0], [5, -3], [1, 1]], chains=3, **options)
    other = sampled(target, start=[[0, 0], [-2, 0], [1, 1]], chains=3, **options)
    assert [np.array_equal(*pair) for pair in zip(one.draws, other.draws, strict=True)] == [
        True,
        False,
        True,
    ]


@given(st.floats(-5, 5), st.sampled_from([0.3, 0.574, 0.8]))
def test_dual_averaging_finds_the_step_that_gives_the_rate(log_scale, goal):
    search, step_size, scale = DualAveraging(1.0, goal), 1.0, np.exp(log_scale)
    for _ in range(1000):
        step_size = search.update(1 / (1 + step_size / scale))
    assert 1 / (1 + search.averaged / scale) == pytest.approx(goal, abs=0.06)


@given(st.integers(40, 10**5))
def test_windows_leave_room_at_both_ends(length):
    edges = window_edges(length)
    assert 0 < edges[0] < edges[-1] <= length - 15
    assert np.diff(edges).min() >= 15


def test_many_draws_give_a_dense_map_and_few_a_diagonal_one():
    rng = np.random.default_rng(0)
    _, scale = estimate_whitening(rng.multivariate_normal([0, 0], COVARIANCE, (5000, 1)))
    assert scale @ scale.T == pytest.approx(COVARIANCE, rel=4 * (2 / 5000) ** 0.5)
    assert estimate_whitening(rng.standard_normal((25, 1, 100)))[1].shape == (100,)
    assert estimate_whitening(np.ones((25, 1, 3)))[1].tolist() == [1, 1, 1]


@pytest.mark.parametrize(("correlation", "ndim"), [(0.9, 1), (0.999, 2)])
def test_without_a_mode_only_strong_correlation_is_followed(correlation, ndim):
    root = np.linalg.cholesky([[1, correlation], [correlation, 1]])
    assert diagonal_if_enough(Coordinates(None, np.zeros(2), root)).scale.ndim == ndim


@pytest.mark.slow
def test_windows_learn_a_shape_that_has_no_mode_to_guess_from():
    """A thin slanted Normal, times a flat-topped third parameter that defeats the curvature."""

    def log_density(x):
        return -x[:2] @ PRECISION @ x[:2] / 2 - max(abs(x[2]) - 3, 0) ** 2 / 2

    target = mw.Target(log_density, [0, 0, 0])
    run = sampled(target, chains=2, draws=500, warmup=500)
    assert moments_miss(run.draws[..., :2], 0, [0.1, 10]) < 4
    assert ess(run) > 200


def test_target_accept_asks_for_smaller_steps():
    def tuned(**options):
        return mw.sample(mw.targets.gaussian(5), seed=1, progress=False, **options)

    assert max(tuned(target_accept=0.97).trace.info.step_sizes) < min(tuned().trace.info.step_sizes)
    for refused in ({"target_accept": 1}, {"target_accept": 0.9, "step_size": 0.1}):
        with pytest.raises(ValueError, match="target_accept"):
            tuned(**refused)
