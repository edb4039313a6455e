"""What lesson 18 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.exercises import BORROWED, TOO_FEW, graded

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])

STRAIGHT = """
v, z = np.random.default_rng(1).standard_normal((2, 1, 4000)) * [[[3]], [[1]]]
draws = np.stack([v, {x}], axis=-1)
"""
SCHOOLS = """
def log_density(mu, tau, eta):
    log_prior = -mu**2 / 50 - np.log1p(tau**2 / 25) - np.sum(eta**2) / 2
    return log_prior - np.sum(((effect - mu - tau * eta) / standard_error) ** 2) / 2 {extra}
"""
WITH_SCIPY = """
from scipy.stats import halfcauchy, norm
def log_density(x):
    prior = norm.logpdf(x[0], 0, 5) + halfcauchy.logpdf(x[1], 0, 5) + norm.logpdf(x[2:]).sum()
    return prior + norm.logpdf(effect, x[0] + x[1] * x[2:], standard_error).sum()
"""


def test_exercises():
    graded(
        18,
        [
            [
                (STRAIGHT.format(x="np.exp(v) * z"), "x is too wide"),
                (STRAIGHT.format(x="z"), "x is too narrow"),
            ],
            [
                (SCHOOLS.format(extra="- 8 * np.log(tau)"), r"terms with tau\."),
                (SCHOOLS.format(extra="- mu**2 / 50"), r"terms with mu\."),
            ],
        ],
        other_style=[STRAIGHT.format(x="np.sqrt(np.exp(v)) * z"), WITH_SCIPY],
        lazy=[
            (STRAIGHT.format(x="np.exp(v / 2) * z").replace("4000", "150"), TOO_FEW),
            ("log_density = targets.eight_schools(centered=False)", BORROWED),
        ],
    )


def on_funnel(centering, step_size, seed, draws=1000):
    options = {"chains": 1, "warmup": 0, "seed": seed, "progress": False}
    target = targets.funnel(centering)
    return mw.sample(target, samplers.nuts, step_size=step_size, draws=draws, **options)


@each_seed
def test_divergences_mark_where_the_chain_stops_and_a_smaller_step_moves_them_in(seed):
    coarse, fine = on_funnel(1, 0.6, seed), on_funnel(1, 0.2, seed)
    assert round(np.median(coarse.diverged.position[:, 0])) in (-4, -3)
    assert np.mean(coarse["v"] < -5) < 0.048 / 10
    assert fine["v"].min() < coarse["v"].min()
    if fine.divergences:
        assert round(np.median(fine.diverged.position[:, 0])) in (-6, -5)


@each_seed
def test_the_non_centred_funnel_has_no_divergence_and_the_whole_neck(seed):
    run = on_funnel(0, 0.6, seed).derive(deep=lambda v: v < -5)
    deep = run.summary().loc["deep"]
    assert run.divergences == 0
    assert abs(deep["mean"] - 0.04779) < 4 * deep["mcse_mean"]


@each_seed
def test_only_the_centred_schools_are_told_to_non_centre(seed):
    options = {"draws": 400, "warmup": 150, "chains": 2, "seed": seed, "progress": False}
    options["reparameterize"] = False
    first = mw.sample(targets.eight_schools(), **options).diagnose()[0]
    assert first.parameters[0] == "tau"
    assert first.cause == "funnel"

    run = mw.sample(targets.eight_schools(centered=False), **options)
    assert not any(finding.cause == "funnel" for finding in run.diagnose())
    neck = run.derive(neck=lambda tau: tau < 0.5).summary().loc["neck"]
    assert abs(neck["mean"] - 0.103) < 4 * neck["mcse_mean"]
