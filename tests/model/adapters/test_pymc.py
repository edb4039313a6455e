"""PyMC's models as targets, and its runs as `Run`s."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.targets.schools import EFFECTS, VARIANCES
from tests.agreement import divergent_draws, findings, moments_miss, sampled

pytestmark = pytest.mark.integration
pm = pytest.importorskip("pymc")

SHORT = {"draws": 500, "warmup": 300, "chains": 2}


def schools(centered):
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        if centered:
            theta = pm.Normal("theta", mu, tau, shape=8)
        else:
            theta = pm.Deterministic("theta", mu + tau * pm.Normal("eta", shape=8))
        pm.Normal("y", theta, np.sqrt(VARIANCES), observed=EFFECTS)
    return model


def test_the_normal_mean():
    known = targets.normal_mean()
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu", 4, 2), 1, observed=known.data_model.rows)
    target = mw.Target.from_pymc(model)
    assert (target([0.3]), *target.grad([0.3])) == pytest.approx((known([0.3]), *known.grad([0.3])))
    assert moments_miss(sampled(target, **SHORT)["mu"], known.exact.mean, known.exact.sd) < 4


def test_eight_schools_on_the_models_own_scale():
    run, exact = (
        sampled(mw.Target.from_pymc(schools(False)), **SHORT),
        targets.eight_schools().exact,
    )
    assert run.names[:3] == ["mu", "tau", "eta[0]"]
    draws = np.dstack([run["mu"], run["tau"], run["theta"]])
    assert moments_miss(draws, exact.mean, exact.sd) < 4


def test_a_simplex_has_more_names_than_coordinates():
    with pm.Model() as model:
        pm.Dirichlet("p", [2, 3, 5])
    target, known = mw.Target.from_pymc(model), stats.dirichlet([2, 3, 5])
    run = sampled(target, **SHORT)
    assert (target.dim, run.names) == (2, ["p[0]", "p[1]", "p[2]"])
    assert moments_miss(run["p"], known.mean(), np.sqrt(known.var())) < 4
    assert mw.find_map(target).position == pytest.approx(np.array([1, 2, 4]) / 7, abs=1e-4)
    assert np.array_equal(sampled(target, n_jobs=2, **SHORT).draws, run.draws)


def test_a_discrete_variable_is_refused_by_name():
    with pm.Model() as model:
        pm.Normal("x", pm.Poisson("switch", 3))
    with pytest.raises(mw.TargetError, match="switch is discrete"):
        mw.Target.from_pymc(model)
    with pytest.raises(mw.TargetError, match="from_pymc"):
        mw.sample(model)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_run_that_pymc_made():
    with schools(True):
        data = pm.sample(400, tune=300, chains=2, cores=1, random_seed=1, progressbar=False)
    run = mw.Run.from_arviz(data)
    assert np.array_equal(run["theta"], data.posterior["theta"])
    diverging = np.asarray(data.sample_stats["diverging"])
    assert run.divergences == diverging.sum() > 0
    assert diverging[run.evidence.divergences.chain, divergent_draws(run)].all()
    assert "where tau is low" in findings(run)["divergences"]
    replay = run.explore(axes=["mu", "tau"])
    replay.seek(400)
    assert np.array_equal(replay.run.draws, run.draws)
    (marked,) = [m.points for m in replay._picture(2).drawings[0].lasting if m.role == "divergent"]
    assert sorted(marked[:, 1]) == sorted(np.asarray(data.posterior["tau"])[diverging])
