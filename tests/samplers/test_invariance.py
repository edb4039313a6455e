"""Chains that start from exact draws must move, and stay exactly distributed.

Every sampler that passes has a mutant, one slip away in its source, that fails the same test.
"""

import itertools

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.samplers.ensemble.differential_evolution import Memory
from mcmc_widgets.samplers.ensemble.walkers import Walker
from tests.agreement import mutant

ROOT = np.array([[1.0, 0.0], [0.6, 0.8]])
PRECISION = np.linalg.inv(ROOT @ ROOT.T)
TARGET = mw.Target(lambda x: -x @ PRECISION @ x / 2, [0, 0], grad=lambda x: -PRECISION @ x)
FALSE_ALARM = 1e-4


def walker(rng, temperature=1):
    x = temperature**0.5 * ROOT @ rng.standard_normal(2)
    return Walker(x, TARGET(x))


def ensemble(first, rng):
    return tuple(map(np.array, zip(first, *(walker(rng) for _ in range(5)), strict=True)))


def ladder(first, rng):
    return (first, walker(rng, 3), walker(rng, 9))


def archive(first, rng):
    return Memory(0, (first,), list(rng.uniform(-1, 2, (20, 2))), 20)


def learned(first, rng):
    """So long a past that the shape no longer changes."""
    return 10**9, np.zeros(2), 1e9 * np.array([[0.5, -0.2], [-0.2, 1.0]])


LOPSIDED = {
    "propose": lambda x, rng: x + 0.5 + rng.standard_normal(2),
    "log_q": lambda to, frm: -((to - frm - 0.5) ** 2) / 2,
}
CONDITIONALS = [lambda x, rng, k=k: 0.6 * x[k] + 0.8 * rng.standard_normal() for k in (1, 0)]

# Name: settings, a stationary state, and a slip in the source.
CASES = {
    "random_walk": ({"step_size": 1.5}, None, ("exp(log_ratio)", "exp(2 * log_ratio)")),
    "mala": ({"step_size": 0.5}, None, ("log_ratio + log_hastings", "log_ratio - log_hastings")),
    "crank_nicolson": (
        {"step_size": 0.8}, None, ("log_ratio + log_hastings", "log_ratio"),
    ),
    "metropolis_hastings": (LOPSIDED, None, ("log_ratio + log_hastings", "log_ratio")),
    "hmc": ({"step_size": 1.1, "n_steps": 2}, None, ("u < accept_prob", "u < accept_prob**0.3")),
    "nuts": ({"step_size": 1.1}, None, ("particle, -error, particle", "particle, 0.0, particle")),
    "microcanonical": (
        {"step_size": 1.2, "n_steps": 2}, None, ("first + second + particle", "particle"),
    ),
    "slice_sampling": ({}, None, ("drop = rng.standard_exponential()", "drop = rng.random()")),
    "gibbs": (
        {"conditionals": CONDITIONALS}, None,
        ("x, log_p = method(x, rng)", "x, log_p = x + method(path[0], rng) - path[0]"),
    ),
    "adaptive_metropolis": ({}, learned, ("min(0.0, log_ratio)", "min(0.0, log_ratio / 2)")),
    "differential_evolution": ({"walkers": 1}, archive, ("- archive[j])", "- x)")),
    "stretch": ({"walkers": 6, "a": 4}, ensemble, ("(x.size - 1) * np", "0 * np")),
    "parallel_tempering": (
        {"replicas": 3, "hottest": 9}, ladder, ("min(0.0, gap *", "min(0.0, -gap *"),
    ),
}  # fmt: skip


def p_value_and_movement(sampler, settings, memory, chains=2000, steps=4):
    rng, ends, moved = np.random.default_rng(0), [], 0
    for _ in range(chains):
        first = walker(rng)
        state = {"state": memory(first, rng)} if memory else {}
        chain = sampler(TARGET, first.position, rng, **settings, **state)
        *_, last = itertools.islice(chain, steps)
        ends.append(last.position)
        moved += (last.position != first.position).all()
    z = np.linalg.solve(ROOT, np.transpose(ends))
    tests = [stats.kstest(row, stats.norm.cdf) for row in z]
    tests.append(stats.kstest((z**2).sum(axis=0), stats.chi2(2).cdf))
    return len(tests) * min(test.pvalue for test in tests), moved / chains


@pytest.mark.parametrize("name", CASES)
def test_sampler_moves_and_keeps_its_target(name):
    settings, memory, _ = CASES[name]
    p_value, moved = p_value_and_movement(getattr(samplers, name), settings, memory)
    assert p_value > FALSE_ALARM
    assert moved > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_its_mutant_fails(name):
    settings, memory, slip = CASES[name]
    p_value, _ = p_value_and_movement(mutant(getattr(samplers, name), *slip), settings, memory)
    assert p_value < FALSE_ALARM


def test_ula_fails_at_a_large_step():
    assert p_value_and_movement(samplers.ula, {"step_size": 0.5}, None)[0] < FALSE_ALARM
