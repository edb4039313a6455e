"""Tuning: it finds the step and the shape, it stops, and it stays within its chain."""

import pickle
import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.engine.adaptation.fisher import NOISE, fit_to_gradients
from mcmc_widgets.engine.adaptation.step_size import StepSearch
from mcmc_widgets.engine.adaptation.warm_up import MAX_WARMUP
from mcmc_widgets.engine.adaptation.whitening import estimate_whitening, fit_to_draws
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.chain import Chain
from mcmc_widgets.engine.planning import tuning_plan
from mcmc_widgets.engine.stepper import Stepper
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.run import analysis_of
from tests import posteriors
from tests.agreement import moments_miss, one_chain, sampled
from tests.models import normal

COVARIANCE = np.array([[0.01, 0.99], [0.99, 100]])
PRECISION = np.linalg.inv(COVARIANCE)


def axes(dim, scale=None):
    return Coordinates(None, np.zeros(dim), np.ones(dim) if scale is None else scale)


def warming(target, sampler=samplers.nuts, length=None, guess=None):
    """A chain at the target's start, with no search to help it."""
    target, bound = as_model(target), BoundSampler(sampler, {})
    setup, tuner = tuning_plan(target, bound, bound.settings, guess or axes(target.dim), length)
    streams = [np.random.default_rng(1)]
    return Chain.start(target.fork(), bound, setup, target.start[None], streams, tuner).stepper


def warmed(stepper, most=1000):
    while stepper.tuner:
        block = stepper.take(most)
        assert len(block.setups) == len(block.rows)
    return stepper


def widths(coordinates, covariance):
    """Along the axes of a Normal, as a sampler sees it."""
    matrix = coordinates.gradient_in_z(np.eye(len(covariance)))
    return np.linalg.eigvalsh(matrix.T @ np.linalg.solve(covariance, matrix)) ** -0.5


def spiked(dim, width):
    """A standard Normal, but for its width along the diagonal."""

    def grad(x):
        return -x + (1 - width**-2) * x.mean()

    return mw.Target(lambda x: x @ grad(x) / 2, np.zeros(dim), grad=grad)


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
    assert set(used[500:]) == set(analysis_of(run).trace.info.step_sizes)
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
def test_the_search_finds_the_step_that_gives_the_rate(log_scale, goal):
    search, scale, rng = StepSearch(1.0, goal), np.exp(log_scale), np.random.default_rng(0)
    for _ in range(1000):
        search.update(float(rng.random() < 1 / (1 + search.step_size / scale)))
    assert search.settled
    assert 1 / (1 + search.step_size / scale) == pytest.approx(goal, abs=0.06)


@pytest.mark.parametrize("length", [15, 21, 22, 100, 333])
def test_a_given_length_is_honoured(length):
    assert warmed(warming(targets.gaussian(), length=length)).step == length


def test_an_easy_target_needs_a_short_warm_up_and_a_hopeless_one_meets_the_cap():
    assert warmed(warming(targets.gaussian(5))).step < 200
    hopeless = warmed(warming(targets.gaussian(60), samplers.random_walk))
    assert hopeless.step == MAX_WARMUP


@pytest.mark.slow
def test_warm_up_goes_on_until_a_hierarchy_with_strong_data_has_been_found():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(12), 50)
    y = rng.normal(5, 2, 12)[group] + rng.normal(0, 0.5, group.size)
    stepper = warmed(warming(posteriors.hierarchy(group, y)))
    assert 200 < stepper.step <= MAX_WARMUP
    theta = stepper.take(1).columns["position"][0, 0]
    means = y.reshape(12, 50).mean(axis=1)
    assert theta[0] + np.exp(theta[1]) * theta[2:-1] == pytest.approx(means, abs=4 * 0.5 / 50**0.5)


@pytest.mark.parametrize("sampler", [samplers.mala, samplers.crank_nicolson])
def test_a_restart_costs_no_evaluation(sampler):
    stepper = warmed(warming(spiked(3, 1), sampler, length=300))
    # One for each step, and one to begin in each of about ten maps.
    assert 300 < stepper.cost[0] < 315


def test_a_noisy_density_does_not_tune_the_step_to_nothing():
    rng = np.random.default_rng(0)
    target = mw.Target(lambda x: normal(x) + 2.5 * rng.standard_normal(), [0, 0])
    stepper = warmed(warming(target, samplers.random_walk, length=500))
    step = stepper.setup.settings["step_size"]
    assert step / widths(stepper.setup.coordinates, np.eye(2)).max() > 0.5


@pytest.mark.parametrize("sampler", [samplers.nuts, samplers.random_walk])
def test_a_copy_goes_on_alike_however_the_steps_fall_into_blocks(sampler):
    stepper = warming(targets.banana(), sampler, length=80)
    while stepper.step < 25:
        stepper.take(25 - stepper.step)
    twin = Stepper(stepper.target, stepper.sampler, pickle.loads(pickle.dumps(stepper.state())))
    ends = [each.take(1) for each in (warmed(stepper), warmed(twin, most=1))]
    for name in ("position", "cost"):
        assert np.array_equal(ends[0].columns[name], ends[1].columns[name])


@given(st.integers(0, 1000), st.integers(1, 8))
def test_gradients_give_a_normal_from_points_that_are_not_its_draws(seed, dim):
    rng = np.random.default_rng(seed)
    root = np.linalg.qr(rng.standard_normal((dim, dim)))[0] * np.geomspace(0.3, 3, dim)
    covariance, points = root @ root.T, 10 + 3 * rng.standard_normal((5 * dim + 20, dim))
    gradients = -np.linalg.solve(covariance, points.T).T
    fitted = fit_to_gradients(points, gradients, axes(dim, np.eye(dim)))
    assert np.abs(np.log(widths(fitted, covariance))).max() < np.log(1.1 * NOISE)


@pytest.mark.parametrize(("correlation", "ndim"), [(0.9, 1), (0.999, 2)])
def test_without_a_mode_only_strong_correlation_is_followed(correlation, ndim):
    root = np.linalg.cholesky([[1, correlation], [correlation, 1]])
    z = np.random.default_rng(0).standard_normal((200, 2))
    assert fit_to_gradients(z @ root.T, -z @ np.linalg.inv(root), axes(2)).scale.ndim == ndim


def test_a_guess_is_kept_if_the_points_bear_it_out_and_dropped_if_not():
    rng = np.random.default_rng(0)
    turn = np.linalg.qr(rng.standard_normal((60, 60)))[0]
    root = turn * np.geomspace(0.01, 100, 60) @ turn.T
    guess, z = axes(60, root), rng.standard_normal((10, 60))
    kept = fit_to_gradients(z @ root.T, -z @ np.linalg.inv(root), guess)
    assert widths(kept, root @ root.T) == pytest.approx(1, rel=1e-3)
    assert fit_to_gradients(z, -z, guess).scale == pytest.approx(np.ones(60))
    assert fit_to_draws(rng.standard_normal((100, 1, 60)), guess).scale.ndim == 1


@pytest.mark.parametrize("width", [0.02, 20])
def test_past_the_dense_limit_a_slanted_direction_is_still_found(width):
    dim = MAX_DENSE_DIM + 100
    coordinates = warmed(warming(spiked(dim, width))).setup.coordinates
    seen = widths(coordinates, np.eye(dim) + (width**2 - 1) / dim)
    assert coordinates.scale.ndim == 1
    assert seen.max() / seen.min() < 2 * NOISE**2


@pytest.mark.slow
def test_memory_is_not_quadratic_in_the_parameters():
    dim = 5000
    tracemalloc.start()
    try:
        warmed(warming(spiked(dim, 0.2), length=30))
        assert tracemalloc.get_traced_memory()[1] < 8 * dim**2 / 4
    finally:
        tracemalloc.stop()


def test_gradients_are_not_believed_between_walls():
    def log_density(x):
        return -(x[0] ** 2) / 2 if abs(x[1]) < 0.01 else -np.inf

    target = mw.Target(log_density, [0, 0], grad=lambda x: [-x[0], 0])
    stepper = warmed(warming(target, guess=axes(2, np.array([1, 0.01]))))
    seen = widths(stepper.setup.coordinates, np.diag([1, 0.02**2 / 12]))
    assert seen.max() / seen.min() < 2.5


def test_crank_nicolson_stops_at_its_largest_step_and_draws_nearly_afresh():
    run = sampled(lambda x: normal(x - 1000), samplers.crank_nicolson, start=[0, 0, 0])
    assert max(analysis_of(run).trace.info.step_sizes) == 1
    assert moments_miss(run.draws, 1000, 1) < 4
    assert ess(run) > 2000


def test_crank_nicolson_is_centred_even_when_it_is_not_tuned():
    target = mw.Target(lambda x: normal((x - 500) / 0.01), [500, 500])
    run = one_chain(target, samplers.crank_nicolson, 2000, step_size=0.8)
    assert run.acceptance_rate > 0.7
    assert moments_miss(run.draws, 500, 0.01) < 4


def test_many_draws_give_a_dense_map_and_few_a_diagonal_one():
    rng = np.random.default_rng(0)
    _, scale = estimate_whitening(rng.multivariate_normal([0, 0], COVARIANCE, (5000, 1)))
    assert scale @ scale.T == pytest.approx(COVARIANCE, rel=4 * (2 / 5000) ** 0.5)
    assert estimate_whitening(rng.standard_normal((25, 1, 100)))[1].shape == (100,)
    assert fit_to_draws(np.ones((25, 1, 3)), axes(3)).scale.tolist() == [1, 1, 1]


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

    assert max(analysis_of(tuned(target_accept=0.97)).trace.info.step_sizes) < min(
        analysis_of(tuned()).trace.info.step_sizes
    )
    for refused in ({"target_accept": 1}, {"target_accept": 0.9, "step_size": 0.1}):
        with pytest.raises(ValueError, match="target_accept"):
            tuned(**refused)


@pytest.mark.parametrize(
    "log_density",
    [lambda x: -x[0] - np.exp(-x[0]), lambda x: 2 * x[0] - np.exp(x[0])],
    ids=["Gumbel", "log of a Gamma"],
)
def test_a_steep_tail_gets_a_step_that_is_stable_there_and_a_normal_a_longer_one(log_density):
    options = {"start": 0, "draws": 1, "chains": 6, "seed": 1, "progress": False}
    with warnings.catch_warnings(action="ignore", category=mw.SamplingWarning):
        skewed, normal = (mw.sample(f, **options) for f in (log_density, lambda x: -x.dot(x) / 2))
    assert skewed.chain_summary()["step_size"].max() < 1 < normal.chain_summary()["step_size"].min()
