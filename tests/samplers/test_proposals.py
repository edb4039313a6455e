"""Proposals: the default one suits bounds and tails, and the user's own is left as it is."""

import math
import re

import numpy as np
import pytest
from scipy import integrate, stats

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.samplers import accept_reject, metropolis_hastings
from mcmc_widgets.samplers.independent.proposals import fitted_t
from tests.agreement import findings, mcse, sampled
from tests.models import normal, two_modes

LOGNORMAL = mw.Target(
    lambda x: -math.log(x[0]) - math.log(x[0]) ** 2 / 4.5, 1, names="t", bounds={"t": (0, None)}
)


@pytest.mark.parametrize(
    ("target", "exact"),
    [
        (stats.lognorm(1.5), stats.lognorm(1.5)),
        (LOGNORMAL, stats.lognorm(1.5)),
        (stats.beta(0.3, 0.5), stats.beta(0.3, 0.5)),
        (mw.Target(lambda x: -math.log1p(x[0] ** 2), 0), stats.cauchy()),
    ],
)
@pytest.mark.slow
def test_the_default_proposal_reaches_both_tails(target, exact):
    run = sampled(target, metropolis_hastings, seed=2)
    draws = run.draws[..., 0]
    assert findings(run) == {}
    for share in (0.01, 0.5, 0.99):
        below = (draws < exact.ppf(share)).astype(float)
        assert abs(below.mean() - share) < 4 * mcse(below)
    if np.isfinite(exact.mean()):
        assert abs(draws.mean() - exact.mean()) < 4 * mcse(draws)


def test_the_default_proposal_draws_from_its_own_density():
    proposal = fitted_t(as_model(stats.gamma(2)))
    grid = np.exp(np.sinh(np.linspace(-6.5, 6.5, 200_001)))
    density = np.exp(proposal.logpdf(grid[:, None]))
    cdf = integrate.cumulative_trapezoid(density, grid, initial=0)
    draws = proposal.rvs(20_000, np.random.default_rng(0))[:, 0]
    assert stats.kstest(draws, lambda x: np.interp(x, grid, cdf / cdf[-1])).pvalue > 0.001


@pytest.mark.parametrize(("start", "hop"), [([5], 1), ([0.5, 2], 0.5)])
def test_a_walk_on_a_lattice_stays_on_it(start, hop):
    run = sampled(
        lambda x: normal((x - 4) / 2),
        metropolis_hastings,
        start=start,
        propose=lambda x, rng: x + hop * rng.integers(-1, 2, x.size),
        log_q=lambda to, frm: 0,
    )
    assert (run.draws % hop == 0).all()
    assert abs(run.draws[..., 0].mean() - 4) < 4 * mcse(run.draws[..., 0])


def with_a_spike(x):
    return np.logaddexp(normal(x), normal((x - 2.5) / 0.002) - 1)


@pytest.mark.parametrize(
    ("target", "proposal"),
    [
        (stats.beta(2, 5), stats.uniform()),
        (stats.gamma(3), stats.expon(scale=4)),
        (stats.cauchy(), stats.cauchy(scale=0.5)),
        (mw.Target(two_modes, 8), stats.norm(3, 10)),
        (mw.Target(with_a_spike, 0), stats.norm(0, 1.5)),
        (stats.lognorm(1.5), None),
    ],
)
@pytest.mark.slow
def test_the_bound_that_the_error_recommends_works(target, proposal):
    options = {"proposal": proposal, "chains": 1, "draws": 3000}
    with pytest.raises(mw.SamplerError, match="Raise log_bound to") as error:
        sampled(target, accept_reject, log_bound=-8, **options)
    advised = float(re.search(r"log_bound to (\S+),", str(error.value))[1])
    assert sampled(target, accept_reject, log_bound=advised, seed=2, **options).draws.size
