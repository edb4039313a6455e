"""The survey's closing pass: what it finds, and that it keeps to its budget."""

import math
import pickle

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.run import analysis_of
from tests.agreement import findings, sampled
from tests.models import normal, ridge, two_modes


def test_the_results_are_plain_data():
    run = sampled(lambda x: two_modes(x), samplers.random_walk, start=8, draws=300)
    results = pickle.loads(pickle.dumps(analysis_of(run).info.survey))
    assert [region.label for region in results.modes] == ["x[0]=-8", "x[0]=8"]
    assert (results.endless, results.ignored, results.unfinished) == ("", (), ())


@pytest.mark.parametrize(("density", "ignored"), [(ridge, ()), (lambda x: normal(x[:1]), (1,))])
def test_an_improper_direction_is_found(density, ignored):
    run = sampled(density, samplers.random_walk, start=np.ones(2), step_size=1)
    results = analysis_of(run).info.survey
    assert results.endless
    assert results.ignored == ignored


def banana(x):
    return normal(x[:1]) + normal(x[1:] - x[0] ** 2)


@pytest.mark.parametrize("dim", [2, 12, 60])
@pytest.mark.parametrize(
    ("sampler", "options"),
    [
        (samplers.random_walk, {"warmup": 200, "draws": 10}),
        (samplers.random_walk, {"warmup": 0, "draws": 100}),
        (samplers.crank_nicolson, {"warmup": 200, "draws": 10}),
        (samplers.mala, {"warmup": 100, "draws": 10}),
    ],
)
def test_every_call_is_counted_and_within_the_budget(sampler, options, dim):
    calls = []
    run = sampled(lambda x: calls.append(1) or banana(x), sampler, start=np.ones(dim), **options)
    made = len(calls)
    assert 0 < run.survey_evaluations <= max(3000, run.evaluations)
    assert 0 <= made - run.evaluations - run.survey_evaluations < 10 + 10 * dim
    repr(run), run.summary(), run.diagnose(), run.discard(2).diagnose()
    assert len(calls) == made


@pytest.mark.parametrize("seed", [1, 2])
def test_more_draws_earn_more_search_but_change_no_draw(seed):
    short, long = (
        sampled(banana, samplers.random_walk, start=np.ones(3), warmup=100, draws=draws, seed=seed)
        for draws in (20, 3000)
    )
    assert np.array_equal(short.draws, long.draws[:, :20])
    assert short.survey_evaluations < 3000 < long.survey_evaluations < long.evaluations


def from_a_box(log_likelihood, dim, half):
    return mw.Target.from_data(
        lambda x: -dim * math.log(2 * half) if np.abs(x).max() < half else -math.inf,
        lambda x, rows: rows + log_likelihood(x),
        [0.0],
        start=np.zeros(dim),
        sample_prior=lambda rng: rng.uniform(-half, half, dim),
    )


def spike_in_a_bump(x):
    parts = [
        math.log(w) + normal(x / sd) - x.size * math.log(sd) for w, sd in ((0.1, 0.1), (0.9, 0.01))
    ]
    return np.logaddexp(*parts) - x.size * math.log(2 * math.pi) / 2


@pytest.mark.parametrize(
    ("target", "sampler", "settings", "log_evidence"),
    [
        ((spike_in_a_bump, 5, 0.5), samplers.smc, {"particles": 300}, 0),
        ((lambda x: math.log(1e5) * (x @ x < 0.03**2), 2, 3), samplers.nested, {}, 2.181),
    ],
    ids=["spike", "plateau"],
)
def test_a_small_region_at_the_start_is_reached_or_reported(
    target, sampler, settings, log_evidence
):
    run = sampled(from_a_box(*target), sampler, chains=2, **settings)
    is_right = abs(run.log_evidence - log_evidence) < 4 * run.log_evidence_error
    assert is_right or "multimodal" in findings(run)


def test_a_peak_against_an_undeclared_wall_is_reported():
    def log_density(x):
        return np.logaddexp(normal(x), x[0] - 30) if x[0] < 30 else -math.inf

    assert "multimodal" in findings(sampled(log_density, samplers.random_walk, start=0))


YEARS = np.arange(2000.0, 2021)


@pytest.mark.parametrize(
    ("predictor", "settings", "misplaced"),
    [
        (YEARS, {"n_steps": 100, "rate": 0.002}, True),
        (YEARS - 2010, {"n_steps": 100, "rate": 0.001}, True),
        (YEARS, {}, False),
    ],
)
def test_an_approximation_that_stopped_short_is_reported(predictor, settings, misplaced):
    y = 0.477 * (YEARS - 2010) + np.random.default_rng(0).normal(size=21)
    target = mw.Target(lambda x: normal(y - x[0] - x[1] * predictor), [0, 0])
    run = sampled(target, samplers.advi, chains=1, **settings)
    assert (abs(run.draws[..., 1].mean() - 0.477) > 0.1) == misplaced
    assert ("not_converged" in findings(run)) == misplaced
