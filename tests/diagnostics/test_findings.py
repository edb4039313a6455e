"""What must not look healthy."""

import re
import warnings

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.agreement import findings, one_chain, sampled
from tests.diagnostics.shapes import by_code
from tests.models import normal, ridge, two_modes

WALK = samplers.random_walk


def test_sample_raises_one_warning_that_lists_the_findings():
    with pytest.warns(mw.SamplingWarning) as caught:
        run = mw.sample(targets.gaussian(), samplers.ula, step_size=1e-3, seed=1, progress=False)
    (warning,) = [each for each in caught if each.category is mw.SamplingWarning]
    assert warning.filename == __file__
    assert {"not_converged", "low_ess", "biased"} == set(findings(run))
    assert all(str(finding) in str(warning.message) for finding in run.diagnose())


def test_stuck():
    run = sampled(normal, WALK, start=[0.1, 0.1], step_size=1e6)
    assert list(findings(run)) == ["stuck"]
    assert run.summary()[["ess_bulk", "ess_tail", "r_hat"]].isna().all(axis=None)


def test_chains_in_different_modes():
    run = sampled(two_modes, WALK, start=[[-8], [-8], [8], [8]], step_size=2)
    assert {"multimodal", "not_converged"} <= set(findings(run))


def test_one_chain_is_compared_with_itself():
    draws = np.random.default_rng(0).standard_normal(2000)
    assert findings(mw.Run.from_draws(draws)) == {}
    draws[1000:] += 0.4
    finding = by_code(mw.Run.from_draws(draws))["not_converged"]
    assert (finding.parameters, finding.chains, finding.cause) == (("x[0]",), (), None)


def test_a_missed_mode_is_found_at_a_given_step_size_too():
    run = sampled(two_modes, WALK, start=-8, step_size=2)
    assert "x[0]=8" in findings(run)["multimodal"]


@pytest.mark.parametrize("step_size", [0.02, 12])
def test_following_the_advice_on_the_step_size_raises_the_ess(step_size):
    runs = []
    for _ in range(4):
        runs.append(sampled(targets.gaussian(), WALK, step_size=step_size))
        for way in re.findall(r"(raise|lower) step_size", findings(runs[-1]).get("low_ess", "")):
            step_size *= {"raise": 4, "lower": 1 / 4}[way]
    assert runs[-1].summary().ess_bulk.min() > 2 * runs[0].summary().ess_bulk.min()


def test_low_ess_names_the_correlated_pair_first():
    def log_density(x):
        return -(x[0] ** 2 + (x[2] - x[0]) ** 2 / 0.01 + x[1] ** 2 / 0.04) / 2

    run = sampled(log_density, WALK, start=[0, 0, 0], step_size=0.15)
    assert set(by_code(run)["low_ess"].parameters[:2]) == {"x[0]", "x[2]"}


def test_extending_as_advised_ends_low_ess():
    run = sampled(targets.gaussian(), draws=60, warmup=200)
    (more,) = re.findall(r"run\.extend\((\d+)\)", findings(run)["low_ess"])
    with warnings.catch_warnings(action="ignore"):
        assert "low_ess" not in findings(run.extend(int(more)))


def test_max_depth():
    run = one_chain(targets.gaussian(), samplers.nuts, 100, step_size=0.01, max_depth=3)
    assert "max_depth" in findings(run)


IMPROPER = {
    "flat": lambda x: 0.0,
    "one flat parameter": lambda x: -(x[0] ** 2),
    "flipped": lambda x: -normal(x),
    "not a log": lambda x: np.exp(normal(x)),
    "ridge": ridge,
    "slanted ridge": lambda x: -((3 * x[0] - 0.7 * x[1] - 2) ** 2),
}


@pytest.mark.parametrize("name", IMPROPER)
@pytest.mark.parametrize(
    "options",
    [{}, {"sampler": WALK}, {"sampler": WALK, "step_size": 1}],
    ids=["nuts", "tuned", "walk"],
)
@pytest.mark.slow
def test_drift(name, options):
    run = sampled(IMPROPER[name], start=[1, 1], draws=500, warmup=500, chains=2, **options)
    assert "drift" in findings(run)
    assert run.evaluations < 300_000, "At full depth, NUTS would take ten million."


@pytest.mark.slow
def test_a_long_ridge_that_does_end_is_no_drift():
    def vague(x):
        return ridge(x) + normal(x / 1e4)

    assert set(findings(sampled(vague, WALK, start=[0, 0], step_size=1))) == {
        "not_converged",
        "low_ess",
    }
    assert findings(sampled(vague, start=[0, 0], chains=2)) == {}


@pytest.mark.parametrize(
    ("sampler", "settings"),
    [
        (samplers.ula, {}),
        (samplers.sgld, {}),
        (samplers.adam, {}),
        (samplers.rejection, {"tolerance": 1}),
    ],
)
def test_biased(sampler, settings):
    assert "biased" in findings(one_chain(targets.normal_mean(), sampler, 20, **settings))
