"""`Run`, and its way to and from arrays, pandas and ArviZ."""

import numpy as np
import pytest
from scipy import signal

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.agreement import divergent_draws, findings, moments_miss, sampled, warm_up
from tests.models import normal

NOISE = np.random.default_rng(0).standard_normal((4, 500, 3))


@pytest.fixture(scope="module")
def run():
    return sampled(targets.eight_schools(), draws=200, warmup=50, chains=2, step_size=0.7)


def autoregressive(rho, shape):
    noise = np.random.default_rng(0).standard_normal(shape)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1)


def test_parameters_by_name(run):
    assert np.array_equal(run["tau"], run.draws[..., 1])
    assert np.array_equal(run["theta"], run.draws[..., 2:])
    with pytest.raises(KeyError, match="Did you mean 'tau'"):
        run["tua"]


def test_discard(run):
    later = run.discard(150)
    assert np.array_equal(later.draws, run.draws[:, 150:])
    assert 0 < later.divergences == np.sum(divergent_draws(run) >= 150) < run.divergences
    assert warm_up(later).shape[1] == 200
    with pytest.raises(ValueError, match="none is left"):
        run.discard(200)


def test_summary_against_the_known_ess_of_an_autoregression():
    draws = autoregressive(0.6, (4, 10_000, 1))
    row, ess = mw.Run.from_draws(draws).summary().iloc[0], 40_000 * 0.4 / 1.6
    assert (row["mean"], row.sd) == pytest.approx((draws.mean(), draws.std(ddof=1)))
    assert (row.ess_bulk, row.mcse_mean) == pytest.approx((ess, ess**-0.5), rel=0.1)
    assert (row.q5, row.q95, row.r_hat) == pytest.approx((-1.645, 1.645, 1), abs=0.06)


@pytest.mark.parametrize("draws", [1, 2, 7, 8])
def test_a_tiny_run_can_still_be_shown(draws):
    tiny = sampled(normal, samplers.slice_sampling, start=[0, 0], draws=draws, chains=1, warmup=0)
    assert "low_ess" in tiny._repr_html_()
    assert tiny.summary()["mean"].tolist() == pytest.approx(tiny.draws[0].mean(axis=0))


def test_through_pandas_and_back(run):
    table = run.to_dataframe()
    assert table.loc[(1, 7), "tau"] == run["tau"][1, 7]
    back = mw.Run.from_draws(table)
    assert (back.names, back.draws.tolist()) == (run.names, run.draws.tolist())


@pytest.mark.parametrize(
    ("array", "names", "shape"),
    [
        (NOISE[0], None, (1, 500, 3)),
        (NOISE[0, :, 0], None, (1, 500, 1)),
        (NOISE[..., 0], ["a"], (4, 500, 1)),
    ],
)
def test_fewer_axes(array, names, shape):
    assert mw.Run.from_draws(array, names).draws.shape == shape


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (NOISE.swapaxes(0, 1), r"more chains \(500\) than draws.*swapaxes"),
        (NOISE[..., 0], r"array\[..., None\]"),
        (NOISE * np.nan, "NaN"),
        ([], "empty"),
    ],
)
def test_draws_that_make_no_sense(array, words):
    with pytest.raises(ValueError, match=words):
        mw.Run.from_draws(array)


@pytest.mark.integration
def test_through_arviz_and_back(run):
    arviz = pytest.importorskip("arviz")
    data = run.to_arviz()
    assert data.posterior["theta"].shape == (2, 200, 8)
    assert float(arviz.ess(data)["tau"]) == pytest.approx(run.summary().ess_bulk["tau"], rel=1e-6)
    back = mw.Run.from_arviz(data)
    assert (back.names, back.draws.tolist()) == (run.names, run.draws.tolist())
    assert back.divergences == run.divergences > 0


@pytest.mark.integration
def test_a_run_that_emcee_made():
    emcee = pytest.importorskip("emcee")
    sampler = emcee.EnsembleSampler(8, 2, normal)
    sampler.run_mcmc(emcee.State(NOISE[0, :8, :2], random_state=seeded_state()), 2000)
    with pytest.raises(ValueError, match="swapaxes"):
        mw.Run.from_draws(sampler.get_chain())
    run = mw.Run.from_draws(sampler.get_chain().swapaxes(0, 1), ["a", "b"])
    assert moments_miss(run.draws, 0, 1) < 4
    assert run.acceptance_rate == pytest.approx(sampler.acceptance_fraction.mean(), abs=1e-3)
    assert not {"stuck", "drift"} & set(findings(run))
    replay = run.explore()
    replay.seek(1500)
    assert np.array_equal(replay.run.draws, run.draws[:, :1500])
    assert replay.figure().axes[0].get_xlabel() == "a"


def seeded_state():
    return np.random.RandomState(0).get_state()
