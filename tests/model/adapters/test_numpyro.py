"""NumPyro's models as targets."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets.model.target import model_of
from tests.agreement import assert_von_mises, moments_miss, sampled

pytestmark = [pytest.mark.integration, pytest.mark.slow]
numpyro = pytest.importorskip("numpyro")
dist = numpyro.distributions

from_numpyro = mw.Target.from_numpyro
COUNTS = np.array([2.0, 4.0, 3.0])


def test_the_models_own_names_and_scale():
    def model(counts, *, shape):
        rate = numpyro.sample("rate", numpyro.distributions.Gamma(shape, 1.0))
        numpyro.sample("p", numpyro.distributions.Dirichlet(np.array([2.0, 3.0, 5.0])))
        numpyro.deterministic("wait", 1 / rate)
        with numpyro.plate("rows", len(counts)):
            numpyro.sample("y", numpyro.distributions.Poisson(rate), obs=counts)

    target = from_numpyro(model, COUNTS, shape=2.0)
    options = {"draws": 400, "warmup": 200, "chains": 2}
    run, shares = sampled(target, **options), stats.dirichlet([2, 3, 5])
    assert run.names == ["rate", "p[0]", "p[1]", "p[2]", "wait"]
    assert moments_miss(run["rate"], 11 / 4, 11**0.5 / 4) < 4
    assert moments_miss(run["p"], shares.mean(), shares.var() ** 0.5) < 4
    assert run["wait"] == pytest.approx(1 / run["rate"], rel=1e-12)
    assert mw.find_map(target).position[:4] == pytest.approx([2.5, 1 / 7, 2 / 7, 4 / 7], abs=1e-4)
    space = model_of(target).space
    assert space.value_bounds.tolist() == [[0, np.inf], *[[0, 1]] * 3, [-np.inf, np.inf]]
    there = space.values(space.position({"rate": 5, "p": [0.1, 0.2, 0.7]}))
    assert there == pytest.approx([5, 0.1, 0.2, 0.7, 0.2])
    assert np.array_equal(sampled(target, n_jobs=2, **options).draws, run.draws)


def test_a_deterministic_site_follows_its_data_and_a_moving_bound_is_not_fixed():
    data = {"factor": 2.0}

    def model():
        top = numpyro.sample("top", dist.Uniform(1, 2))
        numpyro.sample("below", dist.Uniform(0, top))
        numpyro.deterministic("scaled", data["factor"] * top)

    target = from_numpyro(model)
    assert model_of(target).space.value_bounds[:2].tolist() == [[1, 2], [0, np.inf]]
    for data["factor"] in (2.0, 3.0):
        run = sampled(target, draws=20, warmup=20, chains=1)
        assert run["scaled"] == pytest.approx(data["factor"] * run["top"])


def test_models_that_cannot_be_sampled():
    def subsampled():
        with numpyro.plate("rows", 10, subsample_size=3):
            numpyro.sample("z", dist.Normal())

    for model, words in [
        (lambda: numpyro.sample("switch", dist.Poisson(3.0)), "switch is discrete"),
        (subsampled, "rows has a subsample_size"),
        (lambda: None, "not observed"),
        (lambda data: None, "raised TypeError"),
    ]:
        with pytest.raises(mw.TargetError, match=words):
            from_numpyro(model)


def test_circular_ordered_and_labelled_sites():
    @numpyro.handlers.reparam(config={"v": numpyro.infer.reparam.CircularReparam()})
    def model(fit):
        numpyro.sample("w", dist.VonMises(fit, 25.0))
        numpyro.sample("v", dist.VonMises(-3.1, 25.0))
        with numpyro.plate("parts", 2):
            numpyro.sample("rate", dist.Exponential(1.0))

    labels = {"dims": {"rate": ["part"]}, "coords": {"part": ["low", "high"]}}
    run = sampled(from_numpyro(model, fit=3.0, ordered=["rate"], **labels), draws=500)
    assert run.diagnose() == []
    assert {"rate[low]", "rate[high]"} < set(run.names)
    assert_von_mises(run["w"] - 3, 25)
    assert_von_mises(run["v"] + 3.1, 25)
    assert moments_miss(run["rate"], [0.5, 1.5], [0.5, 1.25**0.5]) < 4
