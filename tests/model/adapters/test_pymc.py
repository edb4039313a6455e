"""PyMC's models as targets, and its runs as `Run`s."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.model.target import model_of
from mcmc_widgets.run import analysis_of
from mcmc_widgets.targets.schools import EFFECTS, VARIANCES
from tests.agreement import assert_von_mises, divergent_draws, finding, moments_miss, sampled
from tests.widgets.screen import Screen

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
        pm.Normal("y", pm.Normal("mu", 4, 2), 1, observed=known.fit.x)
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


def test_counts_with_a_fixed_sum_are_refused_by_name():
    with pm.Model() as model:
        pm.Multinomial("votes", 5, [0.5, 0.5])
    with pytest.raises(mw.TargetError, match="counts of votes have a fixed sum"):
        mw.sample(model)


def test_the_data_stay_as_they_were():
    with pm.Model(coords={"row": [0, 1]}) as model:
        y, scale = pm.Data("y", [1.0, 3.0], dims="row"), pm.Data("scale", 2.0)
        mu = pm.Flat("mu")
        pm.Deterministic("scaled", scale * mu)
        pm.Normal("seen", mu, 1, observed=y, dims="row")
    target = mw.Target.from_pymc(model)
    pm.set_data({"y": [7.0, 8.0, 9.0], "scale": 5.0}, model, coords={"row": [0, 1, 2]})
    assert mw.find_map(target).position == pytest.approx([2, 4], abs=1e-4)
    assert mw.find_map(model).position == pytest.approx([8, 40], abs=1e-4)


@pytest.mark.parametrize("observed", [True, False])
def test_a_minibatch_is_refused_by_name(observed):
    with pm.Model() as model:
        batch, mu = pm.Minibatch(np.arange(20.0), batch_size=5), pm.Normal("mu")
        pm.Normal("y", mu if observed else mu * batch, observed=batch if observed else np.ones(5))
    with pytest.raises(mw.TargetError, match=r"pm\.Minibatch"):
        mw.Target.from_pymc(model)


@pytest.mark.parametrize("observed", [np.ones(5), None])
def test_a_simulator_is_refused_by_name(observed):
    with pm.Model() as model:
        mu = pm.Normal("mu")
        pm.Simulator("s", lambda rng, mu, size: rng.normal(mu, 1, size), mu, observed=observed)
    with pytest.raises(mw.TargetError, match=r"s is a pm\.Simulator"):
        mw.sample(model)


def test_circular_and_ordered_variables():
    with pm.Model(coords={"part": ["low", "high"]}) as model:
        pm.VonMises("w", 3, 25)
        phase = pm.Uniform("phase", 0, 360)
        pm.Potential("pull", 25 * pm.math.cos((phase - 5) * np.pi / 180))
        pm.Exponential("rate", 1, dims="part")
    target = mw.Target.from_pymc(model, periodic={"phase": (0, 360)}, ordered=["rate"])
    run = sampled(target, draws=500)
    assert run.diagnose() == []
    assert_von_mises(run["w"] - 3, 25)
    assert_von_mises(np.radians(run["phase"] - 5), 25)
    assert moments_miss(run["rate"], [0.5, 1.5], [0.5, 1.25**0.5]) < 4
    with pytest.raises(mw.TargetError, match="share one increasing transform"):
        mw.Target.from_pymc(model, ordered=[("phase", "rate")])


def test_an_op_with_no_gradient():
    import pytensor.tensor as pt
    from pytensor.compile.ops import wrap_py

    with pm.Model() as model:
        black_box = wrap_py([pt.dscalar], [pt.dscalar])(lambda mu: np.array(-((mu - 2) ** 2) / 2))
        pm.Potential("likelihood", black_box(pm.Normal("mu")))
    assert moments_miss(sampled(model, **SHORT)["mu"], 1, 0.5**0.5) < 4


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_nan_gradient_at_the_initial_point(everywhere):
    with pm.Model() as model:
        x = pm.Normal("x", shape=2)
        # The chain rule meets 0 / 0: at the origin, or wherever both entries are negative.
        part = (x + abs(x)) / 2 if everywhere else x
        pm.Potential("tilt", -pm.math.sqrt((part**2).sum()))
    grid = np.stack(np.meshgrid(*[np.linspace(-6, 6, 400)] * 2)).reshape(2, -1)
    length = np.linalg.norm(grid.clip(0) if everywhere else grid, axis=0)
    weights = np.exp(-(grid**2).sum(axis=0) / 2 - length)
    mean, sd = np.average(grid, 1, weights), np.cov(grid, aweights=weights).diagonal() ** 0.5
    assert moments_miss(sampled(model, **SHORT)["x"], mean, sd) < 4


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_with_named_axes():
    dims = pytest.importorskip("pymc.dims")
    with pm.Model(coords={"county": ["Aitkin", "Anoka"]}) as model:
        centre = dims.Data("centre", np.array([1.0, 5.0]), dims="county")
        dims.Normal("effect", centre, 1, dims="county")
        dims.HalfNormal("sigma", 1)
    target = mw.Target.from_pymc(model)
    run = sampled(target, start={"effect": [0, 3], "sigma": 2}, **SHORT)
    assert run.names == ["effect[Aitkin]", "effect[Anoka]", "sigma"]
    half = stats.halfnorm()
    assert moments_miss(run.draws, [1, 5, half.mean()], [1, 1, half.std()]) < 4


@pytest.fixture(scope="module")
def labelled():
    coords = {"dose": [1, 2, 3], "day": pd.date_range("2024-01-01", periods=2), "arm": ["a", "b"]}
    with pm.Model(coords=coords) as model:
        effect = pm.Normal("effect", dims="dose")
        sigma = pm.HalfNormal("sigma")
        top = pm.Uniform("top", 2, 5)
        pm.Uniform("below", 0, top)
        pm.Dirichlet("p", np.ones(3))
        pm.Normal("grid", dims=("day", "arm"))
        pm.Deterministic("scaled", sigma * effect[0])
    return model, mw.Target.from_pymc(model)


def test_columns_are_named_as_arviz_names_them(labelled):
    az = pytest.importorskip("arviz")
    model, target = labelled
    prior = pm.sample_prior_predictive(4, model, random_seed=0)
    assert set(target.names) == set(az.summary(prior, group="prior", kind="stats").index)
    assert model_of(target).space.variables[0] == ("effect", ("dose",), ((1, 2, 3),))


def test_a_dict_start_has_the_models_own_names_and_scale(labelled):
    space = model_of(labelled[1]).space
    start = {"sigma": 3, "effect": [4, 5, 6], "p": [0.1, 0.2, 0.7], "top": 4, "below": 3.5}
    assert space.values(space.position(start))[:9] == pytest.approx(
        [4, 5, 6, 3, 4, 3.5, 0.1, 0.2, 0.7]
    )
    position = np.linspace(-1, 1, space.dim)
    assert np.array_equal(space.position(position), position)
    assert np.array_equal(
        space.position(dict(zip(space.coordinate_names, position, strict=True))), position
    )
    for wrong, words in [
        ({"sigma": -1}, "sigma=-1 is outside the support"),
        ({"sigam": 1}, "Did you mean 'sigma'"),
        ({"effect": [1, 2]}, "2 values for effect"),
        ({"p": [0.5, 0.5, 0.5]}, "no point with"),
    ]:
        with pytest.raises(mw.TargetError, match=words):
            sampled(labelled[1], start=wrong)


def test_a_deterministic_is_not_a_sampled_value(labelled):
    space = model_of(labelled[1]).space
    assert np.array(space.names)[~space.sampled_values].tolist() == ["scaled"]


def test_bounds_come_from_the_transforms(labelled):
    bounds = dict(
        zip(labelled[1].names, model_of(labelled[1]).space.value_bounds.tolist(), strict=True)
    )
    assert [bounds[name] for name in ("sigma", "top", "p[1]")] == [[0, np.inf], [2, 5], [0, 1]]
    assert bounds["below"][1] == bounds["scaled"][1] == np.inf


@pytest.mark.parametrize(
    "click", [{"sigma": 2, "top": 3}, {"p[0]": 0.6, "p[1]": 0.3}, {"scaled": -4, "sigma": 2}]
)
def test_a_click_restarts_the_chain(labelled, click):
    explorer = mw.explore(labelled[1], mw.samplers.random_walk, axes=list(click), seed=1)
    Screen(explorer).click(*click.values())
    explorer.advance(1)
    first = dict(
        zip(labelled[1].names, analysis_of(explorer.run).trace["values"][0, 0], strict=True)
    )
    assert {name: first[name] for name in click} == pytest.approx(click, rel=1e-5)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_run_that_pymc_made():
    with schools(True):
        data = pm.sample(400, tune=300, chains=2, cores=1, random_seed=1, progressbar=False)
    run = mw.Run.from_arviz(data)
    assert np.array_equal(run["theta"], data.posterior["theta"])
    diverging = np.asarray(data.sample_stats["diverging"])
    assert run.divergences == diverging.sum() > 0
    assert diverging[analysis_of(run).divergences.chain, divergent_draws(run)].all()
    assert finding(run, "divergences").parameters[0] == "tau"
    replay = run.explore(axes=["mu", "tau"])
    replay.seek(400)
    assert np.array_equal(replay.run.draws, run.draws)
    (marked,) = [m.points for m in replay.frame().drawings[0].lasting if m.role == "divergent"]
    assert sorted(marked[:, 1]) == sorted(np.asarray(data.posterior["tau"])[diverging])
