"""Runs to and from ArviZ, and from the libraries that it speaks for."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.agreement import findings, sampled, warm_up

arviz = pytest.importorskip("arviz")
xarray = pytest.importorskip("xarray")
pytestmark = pytest.mark.integration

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
    if arviz.__version__.startswith("0."):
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
        assert np.array_equal(data.sample_stats[theirs], run.evidence.column(name))
        assert np.array_equal(back.evidence.column(name), run.evidence.column(name))
    assert (data.sample_stats["step_size"] == 0.7).all()
    assert back.trace.info.step_sizes == (0.7, 0.7)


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
