"""`nested` beside dynesty, `stretch` beside emcee, and what `vectorized=True` buys NUTS."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

import mcmc_widgets as mw
from benchmarks.efficiency import SEEDS, smallest_ess
from benchmarks.stopwatch import at_least, installed, quiet_sample, timed
from benchmarks.table import Row
from mcmc_widgets import samplers

ERROR = 0.1
WALKERS, WARMUP, DRAWS = 32, 500, 3000
PRIOR_SD = 5.0


class Regression:
    """A logistic regression on 100 rows with Normal priors, as a user would write it."""

    def __init__(self, dim: int) -> None:
        rng = np.random.default_rng(0)
        self.dim, design = dim, rng.standard_normal((100, dim))
        signs = np.where(rng.logistic(size=100) < design.sum(axis=1) / dim**0.5, 1, -1)
        self._signed = (signs[:, None] * design).T
        self._constant = dim * math.log(PRIOR_SD * math.sqrt(2 * math.pi))

    def log_prior(self, x):
        """Like the two below, it takes one point or rows of them."""
        return -np.vecdot(x, x) / (2 * PRIOR_SD**2) - self._constant

    def log_likelihood(self, x):
        return -np.logaddexp(0, -x @ self._signed).sum(axis=-1)

    def __call__(self, x):
        return self.log_prior(x) + self.log_likelihood(x)


def nested_beside_dynesty(model: Regression) -> Row:
    """Both start from the prior. Time goes as the inverse square of the error, so it is scaled."""
    import dynesty
    from scipy.special import ndtri

    def theirs(seed: int):
        sampler = dynesty.NestedSampler(
            model.log_likelihood,
            lambda u: PRIOR_SD * ndtri(u),
            model.dim,
            rstate=np.random.default_rng(seed),
        )
        sampler.run_nested(print_progress=False)
        return sampler.results

    def ours(seed: int):
        prior = mw.Target.from_data(
            model.log_prior,
            lambda x, rows: model.log_likelihood(x)[None],
            [0],
            start=np.zeros(model.dim),
            sample_prior=lambda rng: PRIOR_SD * rng.standard_normal(model.dim),
        )
        return quiet_sample(prior, samplers.nested, chains=1, seed=seed)

    def rates(seed: int) -> tuple[float, float]:
        seconds, run = timed(lambda: ours(seed))
        their_seconds, results = timed(lambda: theirs(seed))
        error, their_error = run.log_evidence_error, results.logzerr[-1]
        assert abs(run.log_evidence - results.logz[-1]) < 4 * math.hypot(error, their_error)
        return (ERROR / error) ** 2 / seconds, (ERROR / their_error) ** 2 / their_seconds

    mine, peer = np.mean([rates(seed) for seed in SEEDS], axis=0)
    cell = f"`nested`, {model.dim} parameters, to an error of {ERROR}"
    return at_least(2, cell, mine, "runs/s", "dynesty", peer)


def stretch_beside_emcee(model: Regression) -> Iterator[Row]:
    """The same move and walkers, so one estimator of the ESS serves both."""
    import emcee

    def rate(sample, vectorized: bool, seed: int) -> float:
        seconds, draws = timed(lambda: sample(vectorized, seed))
        times = emcee.autocorr.integrated_time(draws, tol=0)
        return draws[..., 0].size / times.max() / seconds

    def theirs(vectorize: bool, seed: int):
        np.random.seed(seed)  # noqa: NPY002 (emcee copies the global generator)
        sampler = emcee.EnsembleSampler(WALKERS, model.dim, model, vectorize=vectorize)
        first = 0.1 * np.random.default_rng(seed).standard_normal((WALKERS, model.dim))
        sampler.run_mcmc(first, WARMUP + DRAWS)
        return sampler.get_chain(discard=WARMUP)

    def ours(vectorized: bool, seed: int):
        target = mw.Target(model, np.zeros(model.dim), vectorized=vectorized)
        options = {"walkers": WALKERS, "warmup": WARMUP, "draws": DRAWS, "chains": 1}
        return quiet_sample(target, samplers.stretch, seed=seed, **options).draws.swapaxes(0, 1)

    rivals = list(itertools.product((ours, theirs), (False, True)))
    rates = [[rate(*rival, seed) for rival in rivals] for seed in SEEDS]
    plain, fast, their_plain, their_fast = np.mean(rates, axis=0)
    cell = f"`stretch`, {model.dim} parameters"
    yield at_least(1, cell, plain, "ESS/s", "emcee", their_plain)
    yield at_least(2, f"{cell}, vectorised", fast, "ESS/s", "emcee", their_plain)
    yield Row(f"{cell}, vectorised", fast, "ESS/s", "emcee, vectorised", their_fast)


def vectorised_nuts(model: Regression) -> Row:
    def rate(vectorized: bool, seed: int) -> float:
        target = mw.Target(model, np.zeros(model.dim), vectorized=vectorized)
        seconds, run = timed(lambda: quiet_sample(target, seed=seed))
        return smallest_ess(run.draws) / seconds

    fast, plain = np.mean([[rate(True, seed), rate(False, seed)] for seed in SEEDS], axis=0)
    cell = f"NUTS with no `grad`, {model.dim} parameters, vectorised"
    return at_least(3, cell, fast, "ESS/s", "one point a call", plain)


def rows() -> Iterator[Row]:
    for sampler in (samplers.nested, samplers.nuts):  # So that imports are not timed.
        quiet_sample(mw.targets.normal_mean(), sampler, chains=1).summary()
    if installed("dynesty"):
        yield from (nested_beside_dynesty(Regression(dim)) for dim in (2, 5, 10))
    if installed("emcee"):
        for dim in (2, 10):
            yield from stretch_beside_emcee(Regression(dim))
    yield vectorised_nuts(Regression(40))
