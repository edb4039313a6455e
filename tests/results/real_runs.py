"""Runs made by PyMC and NumPyro: of models that sample badly, and of their cures."""

import warnings

import numpy as np
import pytest

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
SIGNALS = {2: 3.0, 7: -2.0, 11: 1.5}
"""The coefficients of the sparse regression that are not zero."""


def by_pymc(model, seed, **options):
    pm = pytest.importorskip("pymc")
    with warnings.catch_warnings(action="ignore"):
        quiet = {"progressbar": False, "compute_convergence_checks": False}
        return pm.sample(model=model, chains=4, cores=1, random_seed=seed, **quiet, **options)


def by_numpyro(model, seed, *, start=None, **settings):
    az, jax = pytest.importorskip("arviz"), pytest.importorskip("jax")
    infer = pytest.importorskip("numpyro.infer")
    mcmc = infer.MCMC(
        infer.NUTS(model, **settings),
        num_warmup=1000,
        num_samples=1000,
        num_chains=4,
        chain_method="vectorized",
        progress_bar=False,
    )
    fields = ("energy", "num_steps", "accept_prob", "adapt_state.step_size")
    mcmc.run(jax.random.key(seed), init_params=start, extra_fields=fields)
    return az.from_numpyro(mcmc, log_likelihood=False)


def pymc_effect(name, mean, scale, dims, centred):
    pm = pytest.importorskip("pymc")
    if centred:
        return pm.Normal(name, mean, scale, dims=dims)
    return pm.Deterministic(name, mean + scale * pm.Normal(f"z_{name}", dims=dims), dims=dims)


def radon(centred=("alpha", "beta"), seed=1, **options):
    """Intercepts and slopes that vary by county, on data simulated to resemble Minnesota's."""
    pm = pytest.importorskip("pymc")
    rng = np.random.default_rng(0)
    county = np.repeat(np.arange(85), 1 + rng.geometric(0.1, 85))
    floor = rng.random(len(county)) < 0.17
    y = rng.normal(rng.normal(1.5, 0.33, 85)[county] + rng.normal(-0.65, 0.1, 85)[county] * floor, 0.72)
    with pm.Model(coords={"county": range(85)}) as model:
        alpha, beta = (
            pymc_effect(
                name,
                pm.Normal(f"mu_{name}", 0, 10),
                pm.Exponential(f"sigma_{name}", 1),
                "county",
                name in centred,
            )
            for name in ("alpha", "beta")
        )
        mean = alpha[county] + beta[county] * floor
        pm.Normal("y", mean, pm.Exponential("sigma", 1), observed=y)
    return by_pymc(model, seed, **options)


def eight_schools(centred=True, seed=1, **options):
    pm = pytest.importorskip("pymc")
    with pm.Model(coords={"school": list("ABCDEFGH")}) as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        pm.Normal("y", pymc_effect("theta", mu, tau, "school", centred), ERRORS, observed=EFFECTS)
    return by_pymc(model, seed, **options)


def numpyro_parts():
    return pytest.importorskip("numpyro"), pytest.importorskip("numpyro.distributions")


def precise_groups(centred=False, seed=1):
    """Twenty groups, each measured far more closely than they differ."""
    numpyro, dist = numpyro_parts()
    y = np.random.default_rng(0).normal(3, 2, 20)

    def model():
        mu = numpyro.sample("mu", dist.Normal(0, 5))
        tau = numpyro.sample("tau", dist.HalfNormal(5))
        with numpyro.plate("group", len(y)):
            if centred:
                theta = numpyro.sample("theta", dist.Normal(mu, tau))
            else:
                theta = mu + tau * numpyro.sample("z", dist.Normal())
            numpyro.sample("y", dist.Normal(theta, 0.1), obs=y)

    return by_numpyro(model, seed)


def horseshoe(centred=(), seed=1, **settings):
    """A sparse regression with little noise. The coefficients in `centred` are sampled directly."""
    numpyro, dist = numpyro_parts()
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 15))
    y = x[:, list(SIGNALS)] @ list(SIGNALS.values()) + 0.05 * rng.normal(size=60)
    direct = np.isin(np.arange(15), centred)

    def model():
        tau = numpyro.sample("tau", dist.HalfCauchy(1))
        sigma = numpyro.sample("sigma", dist.HalfNormal(1))
        with numpyro.plate("predictor", 15):
            scale = tau * numpyro.sample("lam", dist.HalfCauchy(1))
            z = numpyro.sample("z", dist.Normal(0, scale**direct))
            beta = numpyro.deterministic("beta", z * scale**~direct)
        numpyro.sample("y", dist.Normal(x @ beta, sigma), obs=y)

    return by_numpyro(model, seed, **settings)


def mixture(ordered=False, seed=1):
    numpyro, dist = numpyro_parts()
    rng = np.random.default_rng(0)
    y = np.concatenate([rng.normal(-4, 0.6, 40), rng.normal(0, 1, 70), rng.normal(5, 0.8, 90)])

    def model():
        prior = dist.Normal(0, 5).expand([3]).to_event(1)
        if ordered:
            mu = numpyro.sample(
                "mu", dist.ImproperUniform(dist.constraints.ordered_vector, (), (3,))
            )
            numpyro.factor("prior", prior.log_prob(mu))
        else:
            mu = numpyro.sample("mu", prior)
        sd = numpyro.sample("sd", dist.LogNormal(0, 0.3).expand([3]).to_event(1))
        w = numpyro.sample("w", dist.Dirichlet(np.full(3, 5.0)))
        numpyro.sample("y", dist.MixtureSameFamily(dist.Categorical(w), dist.Normal(mu, sd)), obs=y)

    return by_numpyro(model, seed)


def regression(last_log_sigma=-6.0, seed=1):
    """At a step that suits the posterior. Chain 3 may start where the density is far stiffer."""
    numpyro, dist = numpyro_parts()
    rng = np.random.default_rng(0)
    x = rng.normal(size=50)
    y = 1 + 2 * x + rng.normal(size=50)

    def model():
        a, b = numpyro.sample("a", dist.Normal(0, 5)), numpyro.sample("b", dist.Normal(0, 5))
        sigma = numpyro.sample("sigma", dist.HalfNormal(2))
        numpyro.sample("y", dist.Normal(a + b * x, sigma), obs=y)

    start = {"a": np.ones(4), "b": np.full(4, 2.0), "sigma": np.array([0, 0, 0, last_log_sigma])}
    fixed = {"step_size": 0.08, "adapt_step_size": False, "adapt_mass_matrix": False}
    return by_numpyro(model, seed, start=start, **fixed)
