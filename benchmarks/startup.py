"""From a fresh process: to the import, and to a summary of the mixture by default NUTS."""

from collections.abc import Iterator
from functools import partial

from benchmarks.stopwatch import at_most, best_times, in_fresh_process, installed
from benchmarks.table import Row

DATA = """
import numpy as np
data = np.loadtxt("mcmc_widgets/targets/data/mixture.csv", skiprows=1)
"""
OURS = """
import mcmc_widgets as mw
def log_density(theta):
    rows = np.logaddexp(-(data - theta[0]) ** 2 / 4, -(data - theta[0] - theta[1]) ** 2 / 4)
    return rows.sum() - theta[0] ** 2 / 20 - theta[1] ** 2 / 2
print(mw.sample(log_density, start=[0, 0], seed=1).summary())
"""
BUILT_IN = """
import mcmc_widgets as mw
print(mw.sample(mw.targets.gaussian_mixture(), seed=1).summary())
"""
PYMC_MODEL = """
import arviz, pymc as pm
with pm.Model() as model:
    a, b = pm.Normal("theta1", 0, 10**0.5), pm.Normal("theta2", 0, 1)
    pm.NormalMixture("y", [0.5, 0.5], pm.math.stack([a, a + b]), 2**0.5, observed=data)
"""
PYMC = "print(arviz.summary(pm.sample(chains=4, model=model, random_seed=1)))"
NUTPIE = """
import nutpie
print(arviz.summary(nutpie.sample(nutpie.compile_pymc_model(model), tune=1000, chains=4, seed=1)))
"""
NUMPYRO = """
import jax, jax.numpy as jnp, numpyro, numpyro.distributions as dist
def model():
    a = numpyro.sample("theta1", dist.Normal(0, 10**0.5))
    b = numpyro.sample("theta2", dist.Normal(0, 1))
    numpyro.factor("y", jnp.logaddexp(-(data - a) ** 2 / 4, -(data - a - b) ** 2 / 4).sum())
kernel = numpyro.infer.NUTS(model)
mcmc = numpyro.infer.MCMC(kernel, num_warmup=1000, num_samples=1000, num_chains=4)
mcmc.run(jax.random.key(1))
mcmc.print_summary()
"""
PEERS = {"PyMC": PYMC_MODEL + PYMC, "nutpie": PYMC_MODEL + NUTPIE, "NumPyro": NUMPYRO}


def seconds(*programs: str, rounds: int) -> list[float]:
    return best_times(*(partial(in_fresh_process, code) for code in programs), rounds=rounds)


def rows() -> Iterator[Row]:
    ours, theirs = seconds("import mcmc_widgets", "import numpy, anywidget", rounds=5)
    yield at_most(1.5, "`import mcmc_widgets`", ours, "s", "NumPy and anywidget", theirs)
    peers = {name: code for name, code in PEERS.items() if installed(name.lower())}
    # Two rounds, so that the peers' caches of compiled code are warm.
    programs = (BUILT_IN, OURS, *peers.values())
    built_in, plain, *times = seconds(*(DATA + code for code in programs), rounds=2)
    for form, ours in (("built-in mixture", built_in), ("mixture with no gradient", plain)):
        for peer, theirs in zip(peers, times, strict=True):
            yield at_most(0.5, f"Fresh process to a summary, {form}", ours, "s", peer, theirs)
