"""Runs to and from ArviZ, and from the libraries that it speaks for."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from mcmc_widgets.trace.interchange import observations
from tests.agreement import findings, mcse, moments_miss, sampled, warm_up

arviz = pytest.importorskip("arviz")
xarray = pytest.importorskip("xarray")
pytestmark = pytest.mark.integration

IS_0X = arviz.__version__.startswith("0.")
NOISE = np.random.default_rng(0).standard_normal((4, 200, 6))
AXES = ("chain", "draw")


def made(posterior=None, coords=None, **statistics):
    axes = {"chain": range(4), "draw": range(200)}
    groups = {
        "posterior": xarray.Dataset(
            posterior or {"a": (AXES, NOISE[..., 0])}, axes | (coords or {})
        ),
        "sample_stats": xarray.Dataset(
            {name: ((*AXES, "step")[: each.ndim], each) for name, each in statistics.items()}, axes
        ),
    }
    if IS_0X:
        return arviz.InferenceData(**groups)
    return xarray.DataTree.from_dict(groups)


@pytest.fixture(scope="module")
def run():
    return sampled(targets.eight_schools(), draws=200, warmup=50, chains=2, step_size=0.7)


def test_there_and_back(run):
    data = run.to_arviz()
    assert data.posterior["theta"].shape == (2, 200, 8)
    assert float(arviz.ess(data)["tau"]) == pytest.approx(run.summary().ess_bulk["tau"], rel=1e-6)
    back = mw.Run.from_arviz(data)
    assert (back.names, back.draws.tolist()) == (run.names, run.draws.tolist())
    assert back.divergences == run.divergences > 0
    ours = {"energy": "energy", "tree_depth": "depth", "acceptance_rate": "accept_prob"}
    for theirs, name in ours.items():
        assert np.array_equal(data.sample_stats[theirs], analysis_of(run).column(name))
        assert np.array_equal(analysis_of(back).column(name), analysis_of(run).column(name))
    assert (data.sample_stats["step_size"] == 0.7).all()
    assert analysis_of(back).trace.info.step_sizes == (0.7, 0.7)


def test_earlier_steps_go_out_as_warm_up(run):
    assert np.array_equal(run.to_arviz().warmup_posterior["mu"], warm_up(run)[..., 0])
    data = run.discard(150).to_arviz()
    assert np.array_equal(data.posterior["mu"], run["mu"][:, 150:])
    assert data.warmup_sample_stats["diverging"].shape == (2, 200)


def test_steps_before_a_slider_moved_are_not_draws():
    explorer = mw.explore(targets.gaussian(), samplers.random_walk, seed=1, step_size=30.0)
    explorer.advance(100)
    explorer.set(step_size=1.0)
    explorer.advance(60)
    run = explorer.run
    data, name = run.to_arviz(), run.names[0]
    assert (data.warmup_posterior.sizes["draw"], data.posterior.sizes["draw"]) == (100, 60)
    assert run.to_dataframe()[name].std() == pytest.approx(run.summary().sd[name])


def test_a_run_that_stopped_in_warm_up_has_no_posterior():
    def interrupted(target, x, rng):
        for _ in range(40):
            yield rng.standard_normal(2)
        raise KeyboardInterrupt

    run = sampled(targets.gaussian(), interrupted, chains=1, warmup=100)
    with pytest.warns(UserWarning, match="stopped in warm-up"):
        data = run.to_arviz()
    assert not hasattr(data, "posterior")
    assert data.warmup_posterior.sizes["draw"] == 40
    with pytest.raises(ValueError, match="stopped in warm-up"):
        run.to_dataframe()


@pytest.mark.parametrize(
    "coords",
    [
        {"dose": [1, 2, 3], "arm": ["treated", "control"]},
        {"dose": ["(0, 1]", "(1, 5]", "[5, 9]"], "arm": ["Portland, OR", "Portland, ME"]},
        {"dose": [0.5, 0.1, 2.0], "arm": np.array(["2020-01-01", "2021-06-01"], "datetime64[ns]")},
    ],
)
def test_labels_are_arvizs_own_and_come_back(coords):
    effect = NOISE.reshape(4, 200, 3, 2)
    posterior = {
        "effect": ((*AXES, "dose", "arm"), effect),
        "base": (("arm", *AXES), effect[..., 0, :].transpose(2, 0, 1)),
    }
    data = made(posterior, coords)
    run = mw.Run.from_arviz(data)
    theirs = arviz.summary(data, kind="stats", round_to="none")["mean"]
    assert run.summary()["mean"].to_dict() == pytest.approx(theirs.to_dict())
    assert np.array_equal(run["effect"], effect)
    assert run["base"].shape == (4, 200, 2)
    for name in posterior:
        xarray.testing.assert_equal(
            run.to_arviz().posterior[name], data.posterior[name].transpose(*AXES, ...)
        )


def test_labels_that_repeat_are_numbered():
    data = made({"v": ((*AXES, "group"), NOISE[..., :3])}, {"group": ["a", "b", "a"]})
    assert mw.Run.from_arviz(data).names == ["v[0]", "v[1]", "v[2]"]


def test_names_of_the_users_own_survive():
    names = ["b[1]", "b[2]", "a", "a[0]", "L[0, 0]", "c[x]_raw"]
    run = mw.Run.from_draws(NOISE, names)
    assert run.to_arviz().posterior["b"].sel(b_dim_0=2).values.tolist() == NOISE[..., 1].tolist()
    assert mw.Run.from_arviz(run.to_arviz()).names == names


DEEP = NOISE[..., 1] > 0


@pytest.mark.parametrize(
    ("statistics", "found"),
    [
        ({"reached_max_tree_depth": DEEP}, True),
        ({"maxdepth_reached": DEEP, "depth": 2 + DEEP}, True),
        ({"reached_max_treedepth": NOISE[..., :2] > 1}, True),
        ({"tree_depth": 9 + DEEP}, True),
        ({"tree_depth": 3 + DEEP}, False),
        ({"tree_depth": 9 + DEEP + 2 * (NOISE[..., 1] > 2.5)}, False),
        ({"tree_depth": 10 + DEEP}, False),
        ({"tree_depth": 9 + DEEP, "n_steps": 1023 + 1024 * (NOISE[..., 1] > 2.5)}, False),
        ({"tree_depth": 9 + DEEP, "reached_max_treedepth": DEEP & False}, False),
    ],
)
def test_trees_that_reached_their_limit(statistics, found):
    assert ("max_depth" in findings(mw.Run.from_arviz(made(**statistics)))) == found


@pytest.mark.parametrize(
    "kept", [{"draw": slice(100, None)}, {"chain": [3, 1]}, {"draw": slice(None, None, 3)}]
)
def test_statistics_follow_a_cut_to_the_posterior_alone(kept):
    data = made(diverging=(NOISE[..., 1] > 2) | (np.arange(200) < 100))
    data.posterior = data.posterior.isel(kept)
    assert mw.Run.from_arviz(data).divergences == data.sample_stats["diverging"].isel(kept).sum()


def test_statistics_of_other_draws_are_refused_aloud():
    data = made(diverging=DEEP)
    data.sample_stats = data.sample_stats.isel(draw=slice(50))
    with pytest.warns(UserWarning, match="divergences are unknown"):
        assert mw.Run.from_arviz(data).divergences == 0


def test_padded_chains_have_their_lengths_named():
    padded = NOISE[..., 0].copy()
    padded[2, 150:] = np.nan
    with pytest.raises(ValueError, match=r"\(200, 200, 150, 200\).*slice\(150\)"):
        mw.Run.from_arviz(made({"a": (AXES, padded), "k": (AXES, DEEP)}))
    with pytest.warns(UserWarning, match="Set aside.*: a"):
        mw.Run.from_arviz(made({"a": (AXES, padded), "b": (AXES, NOISE[..., 1])}))


@pytest.fixture(scope="module")
def checked():
    """A Normal mean under a N(0, 2) prior, for which everything has a closed form."""
    y = np.random.default_rng(0).normal(1, 1, 12)
    target = targets.normal_mean(y, prior_mean=0, prior_sd=2, sigma=1)
    return y, sampled(target, draws=500, warmup=100, chains=2).to_arviz()


def predictive(y):
    variance = 1 / (1 / 2**2 + len(y))
    return stats.norm(variance * y.sum(), np.sqrt(1 + variance))


def test_loo_is_that_of_the_closed_form(checked):
    y, data = checked
    assert np.array_equal(data.observed_data["y"], y)
    terms = data.log_likelihood["y"].values
    assert terms == pytest.approx(stats.norm.logpdf(y, data.posterior["mu"].values[..., None]))
    loo = arviz.loo(data, pointwise=True)
    found = (loo.loo_i if IS_0X else loo.elpd_i).values
    exact = np.array([predictive(np.delete(y, i)).logpdf(y[i]) for i in range(len(y))])
    # Each is minus the log of a mean of weights, so its error is that mean's relative error.
    errors = mcse(np.exp(-terms)) / np.exp(-terms).mean(axis=(0, 1))
    assert (np.abs(found - exact) < 4 * errors).all()
    assert (np.abs(predictive(y).logpdf(y) - exact) > 4 * errors).any(), "no row was left out"


def test_predictions_are_those_of_the_closed_form(checked):
    y, data = checked
    made = data.posterior_predictive["y"].values
    assert moments_miss(made, predictive(y).mean(), predictive(y).std()) < 4
    noise = made - data.posterior["mu"].values[..., None]
    assert moments_miss(noise.mean(axis=2), 0, len(y) ** -0.5) < 4, "each is from its own draw"
    assert abs(np.corrcoef(noise.reshape(2, -1))[0, 1]) < 4 / np.sqrt(noise[0].size)


@pytest.mark.parametrize("plot", ["energy", "forest", "ppc" if IS_0X else "ppc_dist"])
def test_arvizs_own_plots(checked, plot, monkeypatch):
    if IS_0X:  # Compiling its density estimate takes far longer than the plot does.
        monkeypatch.setattr(arviz.Numba, "numba_flag", False)
    try:
        options = {"num_pp_samples": 10} if plot == "ppc" else {}
        getattr(arviz, f"plot_{plot}")(checked[1], **options)
        assert any(axes.has_data() for axes in plt.gcf().axes)
    finally:
        plt.close("all")


X, HITS = np.linspace(-2, 2, 9), np.array([0, 0, 1, 0, 1, 1, 0, 1, 1])
FORMS = {
    "table": (lambda x, y: pd.DataFrame({"x": x, "y": y}), lambda rows: (rows.x, rows.y), "x", "y"),
    "dict": (lambda x, y: {"draw": x, "y": y}, lambda rows: rows.values(), "draw_", "y"),
    "tuple": (lambda x, y: (x, y), lambda rows: rows, "column_0", "column_1"),
    "matrix": (lambda *both: np.column_stack(both), lambda rows: rows.T, "column_0", "column_1"),
}


def logistic(form="tuple", sampler=samplers.random_walk, simulate=None, **options):
    pack, unpack, *_ = FORMS[form]

    def log_likelihood(a, b, rows):
        x, y = map(np.asarray, unpack(rows))
        return y * (a + b * x) - np.logaddexp(0, a + b * x)

    target = mw.Target.from_data(
        lambda a, b: -(a**2) / 2 - b,
        log_likelihood,
        pack(X, HITS),
        {"a": 0, "b": 1},
        bounds={"b": (0, None)},
        simulate=simulate or (lambda a, b, rng: pack(X, rng.logistic(size=9) < a + b * X)),
    )
    if not sampler:
        return target
    return sampled(target, sampler, **{"draws": 20, "warmup": 10, "chains": 2, **options})


def assert_terms_are_the_draws(data, name="column_1"):
    kept = data.posterior.sel(draw=data.log_likelihood["draw"])
    odds = np.exp(kept["a"].values[..., None] + kept["b"].values[..., None] * X)
    expected = stats.bernoulli.logpmf(HITS, odds / (1 + odds))
    np.testing.assert_allclose(data.log_likelihood[name], expected, atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_outcomes_are_told_from_predictors(form):
    data, (predictor, outcome) = logistic(form).to_arviz(), FORMS[form][2:]
    for group in (data.observed_data, data.log_likelihood, data.posterior_predictive):
        assert list(group.data_vars) == [outcome]
    assert np.array_equal(data.constant_data[predictor], X)
    assert np.array_equal(data.observed_data[outcome], HITS)
    assert data.posterior_predictive[outcome].shape == (2, 20, 9)
    assert set(data.posterior_predictive[outcome].values.flat) == {0, 1}
    assert_terms_are_the_draws(data, outcome)


def test_terms_follow_the_draws_of_any_run():
    explorer = mw.explore(logistic(sampler=None), samplers.random_walk, seed=1, step_size=1.0)
    explorer.advance(15)
    for run in [
        explorer.run,
        logistic().discard(5).select([1]).derive(ld50=lambda a, b: -a / b),
        logistic(sampler=samplers.stretch, walkers=6),
        logistic(sampler=samplers.importance, warmup=0),
    ]:
        assert_terms_are_the_draws(run.to_arviz())


def test_predictions_depend_on_the_seed_alone():
    first, again, other = (
        logistic(seed=seed, simulate=lambda x, rng: (X, rng.random(9))).to_arviz()
        for seed in (1, 1, 2)
    )
    made = [each.posterior_predictive["column_1"].values for each in (first, again, other)]
    assert np.array_equal(made[0], made[1])
    assert not np.isin(made[0], made[2]).any()


@pytest.mark.parametrize(
    ("simulate", "words"),
    [(lambda x, rng: 1 / 0, "ZeroDivisionError"), (lambda x, rng: (X, X[:3]), r"\(3,\).*\(9,\)")],
)
def test_a_faulty_simulate_costs_only_its_own_group(simulate, words):
    with pytest.warns(UserWarning, match=f"posterior_predictive is left out.*{words}"):
        data = logistic(simulate=simulate).to_arviz()
    assert not hasattr(data, "posterior_predictive")
    assert_terms_are_the_draws(data, "joint")


def test_large_data_are_thinned_or_left_out(monkeypatch):
    run, each_draw = logistic(draws=600), 2 * 9 * 8
    monkeypatch.setattr(observations, "MAX_POINTWISE_BYTES", 500 * each_draw)
    with pytest.warns(UserWarning, match="one draw in 3"):
        data = run.to_arviz()
    assert data.posterior_predictive["draw"].values.tolist() == list(range(0, 600, 3))
    assert_terms_are_the_draws(data)
    monkeypatch.setattr(observations, "MAX_POINTWISE_BYTES", each_draw)
    with pytest.warns(UserWarning, match="left out. Pass pointwise=True"):
        assert not hasattr(run.to_arviz(), "log_likelihood")
    assert not hasattr(run.to_arviz(pointwise=False), "log_likelihood")
    assert run.to_arviz(pointwise=True).log_likelihood.sizes["draw"] == 600


def test_a_tuned_run_has_its_statistics_in_warm_up_too():
    data = sampled(targets.gaussian(), draws=20, warmup=30, chains=2).to_arviz()
    wanted = {"lp", "energy", "tree_depth", "diverging", "acceptance_rate"}
    assert wanted | {"step_size"} <= set(data.sample_stats.data_vars)
    assert wanted <= set(data.warmup_sample_stats.data_vars)


@pytest.mark.slow
def test_pymc_with_two_nuts_steps():
    pm = pytest.importorskip("pymc")
    with pm.Model():
        a, b = pm.Normal("a"), pm.Normal("b")
        steps = [pm.NUTS([each], step_scale=8, adapt_step_size=False) for each in (a, b)]
        options = {"progressbar": False, "compute_convergence_checks": False, "random_seed": 1}
        data = pm.sample(100, tune=0, chains=2, cores=1, step=steps, **options)
    diverging = data.sample_stats["diverging"]
    assert diverging.shape == (2, 100, 2)
    assert mw.Run.from_arviz(data).divergences == diverging.sum() > 0


def test_the_step_size_is_the_one_that_pymc_draws_with():
    data = made(step_size=np.full((4, 200), 0.76), step_size_bar=np.full((4, 200), 1.24))
    assert mw.Run.from_arviz(data).chain_summary().step_size.tolist() == [1.24] * 4


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("constant", [-300, 0, 300])
def test_the_sign_of_the_log_density_is_worked_out(sign, constant):
    log_density = constant - NOISE[..., 0] ** 2 / 2
    data = made(lp=sign * log_density, energy=NOISE[..., 1] ** 2 / 2 - log_density)
    assert np.array_equal(mw.Run.from_arviz(data).to_arviz().sample_stats["lp"], log_density)


@pytest.mark.parametrize("jacobian", [0, 1])
@pytest.mark.parametrize("bounds", [None, {"s": (0, None)}])
def test_a_target_on_other_data_is_refused(jacobian, bounds):
    def model(centre):
        def log_density(a, s):
            return -((a - centre) ** 2) / 2 - np.log(s) ** 2 / 2 - np.log(s)

        return mw.Target(log_density, {"a": 0, "s": 1}, bounds=bounds)

    a, s = NOISE[..., 0], np.exp(NOISE[..., 1])
    lp = 7 - a**2 / 2 - np.log(s) ** 2 / 2 - (1 - jacobian) * np.log(s)
    data = made({"a": (AXES, a), "s": (AXES, s)}, lp=lp)
    assert mw.Run.from_arviz(data, model(0)).names == ["a", "s"]
    with pytest.raises(mw.TargetError, match="model or its data changed"):
        mw.Run.from_arviz(data, model(5))


def test_pymcs_unbounded_copies_are_left_out():
    posterior = {"tau": np.exp(NOISE[..., 0]), "tau_log__": NOISE[..., 0], "own__": NOISE[..., 1]}
    data = made({name: (AXES, each) for name, each in posterior.items()})
    assert mw.Run.from_arviz(data).names == ["tau", "own__"]


def test_dates_and_slashes_survive_a_file(tmp_path):
    pytest.importorskip("h5netcdf")
    days = np.array(["2020-01-01", "2021-06-01"], "datetime64[s]")
    made({"v": ((*AXES, "day"), NOISE[..., :2])}, {"day": days}).to_netcdf(str(tmp_path / "a.nc"))
    for spelling in ("v[{}]", "v[{} 00:00:00]"):
        names = [spelling.format(day) for day in ("2020-01-01", "2021-06-01")]
        target = mw.Target(lambda x: -(x @ x) / 2, [0, 0], names=names)
        assert mw.Run.from_arviz(arviz.from_netcdf(tmp_path / "a.nc"), target).names == names
    mw.Run.from_draws(NOISE[..., :2], ["km/h", "a"]).to_arviz().to_netcdf(str(tmp_path / "b.nc"))
    assert mw.Run.from_arviz(arviz.from_netcdf(tmp_path / "b.nc")).names == ["km/h", "a"]


def test_the_log_prior_goes_out_with_the_draws():
    data = logistic().to_arviz()
    expected = -(data.posterior["a"] ** 2) / 2 - data.posterior["b"]
    np.testing.assert_allclose(data.log_prior["joint"], expected)


@pytest.mark.slow
def test_pymcs_own_runs():
    pm = pytest.importorskip("pymc")
    pytest.importorskip("numpyro")

    def model(y):
        with pm.Model() as built:
            pm.Normal("y", pm.Normal("mu", 0, 5), pm.HalfNormal("sigma"), observed=y)
        return built

    y = NOISE[0, :20, 0]
    options = {"progressbar": False, "compute_convergence_checks": False, "random_seed": 1}
    right, other = mw.Target.from_pymc(model(y)), mw.Target.from_pymc(model(y + 0.2))
    for sampler in ("pymc", "numpyro"):
        with model(y):
            data = pm.sample(100, tune=100, chains=1, nuts_sampler=sampler, **options)
        run = mw.Run.from_arviz(data, right)
        heights = run.to_arviz().sample_stats["lp"][0]
        positions = np.column_stack([run["mu"][0], np.log(run["sigma"][0])])
        np.testing.assert_allclose(heights, [right(x) for x in positions], rtol=1e-4)
        with pytest.raises(mw.TargetError, match="model or its data changed"):
            mw.Run.from_arviz(data, other)
