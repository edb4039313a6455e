"""Runs made by PyMC and NumPyro: of models that sample badly, and of their cures.

Compiling NumPyro's sampler takes longer than running it. So where it can be, a model and its cure
are one function, which is compiled once and takes the form as an argument.
"""

import functools
import warnings

import numpy as np
import pytest

az, jax, numpyro = map(pytest.importorskip, ("arviz", "jax", "numpyro"))
jnp, dist, infer = jax.numpy, numpyro.distributions, numpyro.infer

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
SIGNALS = {2: 3.0, 7: -2.0, 11: 1.5}
"""The coefficients of the sparse regression that are not zero."""
CHAINS = 4
MAX_DEPTH = 8
"""Two under the default. Runs that reach it fail in the same way, in a quarter of the time."""


def eight_schools(centred=True, seed=1, **options):
    pm = pytest.importorskip("pymc")
    with pm.Model(coords={"school": list("ABCDEFGH")}), warnings.catch_warnings(action="ignore"):
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        if centred:
            theta = pm.Normal("theta", mu, tau, dims="school")
        else:
            z = pm.Normal("z", dims="school")
            theta = pm.Deterministic("theta", mu + tau * z, dims="school")
        pm.Normal("y", theta, ERRORS, observed=EFFECTS)
        quiet = {"progressbar": False, "compute_convergence_checks": False}
        return pm.sample(tune=300, chains=CHAINS, cores=1, random_seed=seed, **quiet, **options)


def key_of(seed):
    """This generator is one instruction to the compiler, where the default is hundreds."""
    return jax.random.key(seed, impl="rbg")


@functools.cache
def compiled(model, draws):
    def chain(key, start, target_accept, form):
        nuts = infer.NUTS(model, target_accept_prob=target_accept, max_tree_depth=MAX_DEPTH)
        mcmc = infer.MCMC(nuts, num_warmup=300, num_samples=draws, progress_bar=False)
        mcmc.run(key, *form, init_params=start, extra_fields=("energy", "num_steps"))
        return mcmc.get_samples(), mcmc.get_extra_fields()

    # Only these models' arrays are long enough to repay the optimiser's time.
    is_long = model in (radon_model, local_level_model, volatility_model)
    options = {} if is_long else {"xla_backend_optimization_level": 0}
    return jax.jit(chain, compiler_options=options)


def by_numpyro(model, *form, draws, seed=1, start=None, target_accept=0.8, drop=(), dims=None):
    """`form` is the model's arguments, and `drop` the sites that this form has no use for."""
    keys = jax.random.split(key_of(seed), CHAINS)
    chains = [
        compiled(model, draws)(key, start and start[i], target_accept, form)
        for i, key in enumerate(keys)
    ]
    sites, fields = jax.tree.map(lambda *each: np.stack(each), *chains)
    fields["tree_depth"] = np.log2(fields["num_steps"]).astype(int) + 1
    fields["reached_max_tree_depth"] = fields["tree_depth"] >= MAX_DEPTH
    kept = {name: values for name, values in sites.items() if name not in drop}
    return az.from_dict(kept, sample_stats=fields, dims=dims)


def effect(name, size, centred):
    """Where it is centred, its `z_` site is the effect itself."""
    mean = numpyro.sample(f"mu_{name}", dist.Normal(0, 5))
    scale = numpyro.sample(f"sigma_{name}", dist.Exponential(1))
    prior = dist.Normal(jnp.where(centred, mean, 0), jnp.where(centred, scale, 1))
    z = numpyro.sample(f"z_{name}", prior.expand([size]).to_event(1))
    return numpyro.deterministic(name, jnp.where(centred, z, mean + scale * z))


def radon_model(centred_slopes):
    """Intercepts and slopes that vary by county, on data simulated to resemble Minnesota's."""
    rng = np.random.default_rng(0)
    homes = 1 + rng.geometric(0.1, 85)
    upstairs = rng.binomial(homes, 0.17)
    counts, floor = np.array([homes - upstairs, upstairs]), np.array([[0.0], [1.0]])
    # The mean of each floor of each county says all that its homes do, and costs less.
    errors = 0.72 / np.sqrt(np.maximum(counts, 1))
    y = rng.normal(rng.normal(1.5, 0.4, 85) + rng.normal(-0.65, 0.1, 85) * floor, errors)
    mean = effect("alpha", 85, True) + effect("beta", 85, centred_slopes) * floor
    numpyro.sample("y", dist.Normal(mean, errors).mask(counts > 0), obs=y)


def radon(centred=True, **options):
    drop = ["z_alpha", "z_beta"] if centred else ["z_alpha"]
    dims = {name: ["county"] for name in ("alpha", "beta", "z_beta")}
    return by_numpyro(radon_model, centred, draws=1000, drop=drop, dims=dims, **options)


def precise_model(centred):
    """Twenty groups, each measured far more closely than they differ."""
    y = np.random.default_rng(0).normal(3, 2, 20)
    numpyro.sample("y", dist.Normal(effect("theta", 20, centred), 0.1), obs=y)


def precise_groups(centred=False, **options):
    drop = ["z_theta"] if centred else []
    return by_numpyro(precise_model, centred, draws=1000, drop=drop, **options)


def sparse_regression():
    """Data with little noise, and the scales of a horseshoe for them."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 12))
    y = x[:, list(SIGNALS)] @ list(SIGNALS.values()) + 0.1 * rng.normal(size=60)
    tau = numpyro.sample("tau", dist.HalfCauchy(1))
    lam = numpyro.sample("lam", dist.HalfCauchy(1).expand([12]).to_event(1))
    return x, y, tau * lam, numpyro.sample("sigma", dist.HalfNormal(1))


def horseshoe_model():
    x, y, scales, sigma = sparse_regression()
    z = numpyro.sample("z", dist.Normal().expand([12]).to_event(1))
    beta = numpyro.deterministic("beta", scales * z)
    numpyro.sample("y", dist.Normal(x @ beta, sigma), obs=y)


def horseshoe(**options):
    return by_numpyro(horseshoe_model, draws=300, **options)


def integrated_model():
    """The least-squares estimate and its residuals are independent, and say all that y does."""
    x, y, scales, sigma = sparse_regression()
    estimate, (squares,), *_ = np.linalg.lstsq(x, y)
    covariance = jnp.diag(scales**2) + sigma**2 * np.linalg.inv(x.T @ x)
    numpyro.sample("estimate", dist.MultivariateNormal(0, covariance), obs=estimate)
    freedom = len(y) - len(estimate)
    numpyro.factor("residuals", -freedom * jnp.log(sigma) - squares / (2 * sigma**2))


def integrated_horseshoe(**options):
    return by_numpyro(integrated_model, draws=1000, **options)


def mixture_model(ordered):
    rng = np.random.default_rng(0)
    y = np.concatenate([rng.normal(-4, 0.6, 20), rng.normal(0, 1, 30), rng.normal(5, 0.8, 40)])
    free = numpyro.sample("free", dist.Normal(0, 1).expand([3]).to_event(1).mask(False))
    in_order = dist.transforms.OrderedTransform()
    mu = numpyro.deterministic("mu", jnp.where(ordered, in_order(free), free))
    jacobian = jnp.where(ordered, in_order.log_abs_det_jacobian(free, mu), 0)
    numpyro.factor("prior", dist.Normal(0, 5).log_prob(mu).sum() + jacobian)
    sd = numpyro.sample("sd", dist.LogNormal(0, 0.3).expand([3]).to_event(1))
    w = numpyro.sample("w", dist.Dirichlet(np.full(3, 5.0)))
    numpyro.sample("y", dist.MixtureSameFamily(dist.Categorical(w), dist.Normal(mu, sd)), obs=y)


def mixture(ordered=False, **options):
    """Each chain starts with a component near each cluster, in any order that the model allows."""
    near = [-4, np.log(4), np.log(5)] if ordered else [-4.0, 0.0, 5.0]
    start = [
        {"free": np.roll(near, 0 if ordered else chain), "sd": np.zeros(3), "w": np.zeros(2)}
        for chain in range(CHAINS)
    ]
    return by_numpyro(mixture_model, ordered, draws=1000, start=start, drop=["free"], **options)


def walk(name, length, centred):
    """A random walk with an unknown scale. If it is centred, its `z_` site is the walk itself."""
    scale = numpyro.sample(f"sigma_{name}", dist.HalfNormal(1))
    z = numpyro.sample(f"z_{name}", dist.Normal().expand([length]).to_event(1).mask(False))
    steps = jnp.where(centred, jnp.diff(z) / scale, z[1:])
    jacobian = jnp.where(centred, (1 - length) * jnp.log(scale), 0)
    numpyro.factor("prior", jacobian - (steps @ steps + z[0] ** 2 / 4) / 2)
    built = z[0] + scale * jax.lax.associative_scan(jnp.add, jnp.append(0, steps))
    return numpyro.deterministic(name, built)


def local_level_model(centred):
    """A level that drifts and once drops, measured with noise, as the Nile's flow does."""
    rng = np.random.default_rng(0)
    y = 2.5 * (np.arange(100) < 28) + np.cumsum(rng.normal(0, 0.1, 100)) + rng.normal(0, 1.25, 100)
    noise = numpyro.sample("noise", dist.HalfNormal(2))
    numpyro.sample("y", dist.Normal(walk("level", 100, centred), noise), obs=y)


def volatility_model(centred):
    rng = np.random.default_rng(0)
    y = rng.normal(size=300) * np.exp(np.cumsum(rng.normal(0, 0.12, 300)) / 2)
    numpyro.sample("y", dist.Normal(0, jnp.exp(walk("level", 300, centred) / 2)), obs=y)


def time_series(model, centred=True, **options):
    return by_numpyro(model, centred, draws=1000, drop=["z_level"] * centred, **options)


def item_response_model(anchored):
    """Abilities and discriminations can both change sign, unless one of them is anchored."""
    rng = np.random.default_rng(0)
    y = rng.random((60, 10)) < jax.nn.sigmoid(np.outer(rng.normal(size=60), np.linspace(1, 3, 10)))
    free = numpyro.sample("free", dist.Normal(0, 2).expand([10]).to_event(1))
    a = numpyro.deterministic("a", jnp.where(np.arange(10) == anchored, jnp.abs(free), free))
    ability = numpyro.sample("ability", dist.Normal().expand([60]).to_event(1))
    numpyro.sample("y", dist.Bernoulli(logits=jnp.outer(ability, a)), obs=y * 1.0)


def item_response(anchored=-1, signs=(1, -1, 1, -1), **options):
    start = [{"free": np.full(10, 2.0 * sign), "ability": np.zeros(60)} for sign in signs]
    return by_numpyro(
        item_response_model, anchored, draws=1000, start=start, drop=["free"], **options
    )


def counts_model():
    """A non-centred Gaussian process for counts, which keeps `f` among its columns."""
    rng, x = np.random.default_rng(0), np.linspace(0, 10, 25)
    y = rng.poisson(np.exp(4 + np.sin(x)))
    factor = np.linalg.cholesky(np.exp(-(np.subtract.outer(x, x) ** 2) / 4) + 1e-4 * np.eye(25))
    alpha = numpyro.sample("alpha", dist.HalfNormal(3))
    f_tilde = numpyro.sample("f_tilde", dist.Normal().expand([25]).to_event(1))
    f = numpyro.deterministic("f", alpha * factor @ f_tilde)
    numpyro.sample("y", dist.Poisson(jnp.exp(f)), obs=y)


def counts(**options):
    return by_numpyro(counts_model, draws=300, **options)


def regression(log_sigmas, seed=1):
    """At a step that suits the posterior, but not a start at a low sigma, which is far stiffer.

    There is a chain for each start. This run goes through ArviZ's own converter.
    """
    rng = np.random.default_rng(0)
    x = rng.normal(size=50)
    y = 1 + 2 * x + rng.normal(size=50)

    def model():
        a, b = numpyro.sample("a", dist.Normal(0, 5)), numpyro.sample("b", dist.Normal(0, 5))
        sigma = numpyro.sample("sigma", dist.HalfNormal(2))
        numpyro.sample("y", dist.Normal(a + b * x, sigma), obs=y)

    ones = np.ones(len(log_sigmas))
    mcmc = infer.MCMC(
        infer.NUTS(model, step_size=0.08, adapt_step_size=False, adapt_mass_matrix=False),
        num_warmup=100,
        num_samples=1000,
        num_chains=len(ones),
        chain_method="vectorized",
        progress_bar=False,
    )
    start = {"a": ones, "b": 2 * ones, "sigma": np.array(log_sigmas, float)}
    mcmc.run(key_of(seed), init_params=start, extra_fields=("energy", "num_steps"))
    return az.from_numpyro(mcmc, log_likelihood=False)
