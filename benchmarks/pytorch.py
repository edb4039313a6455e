"""The mixture in PyTorch and as the built-in target, beside hand-written PyTorch loops."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import mcmc_widgets as mw
from benchmarks.densities import DATA, MIXTURE_STEP, mixture
from benchmarks.stopwatch import at_least, best_times, drain, installed, one_chain
from benchmarks.table import Row

LANGEVIN_STEP = 1e-3


def walk_by_hand(torch: Any, log_density: Any, steps: int) -> Any:
    x, draws = torch.zeros(2, dtype=torch.float64), []
    log_p = log_density(x)
    for _ in range(steps):
        proposal = x + MIXTURE_STEP * torch.randn_like(x)
        log_p_proposal = log_density(proposal)
        if torch.rand(()).log() < log_p_proposal - log_p:
            x, log_p = proposal, log_p_proposal
        draws.append(x)
    return torch.stack(draws)


def ula_by_hand(torch: Any, log_density: Any, steps: int) -> Any:
    x, draws = torch.zeros(2, dtype=torch.float64), []
    for _ in range(steps):
        (gradient,) = torch.autograd.grad(log_density(x.requires_grad_()), x)
        noise = math.sqrt(2 * LANGEVIN_STEP) * torch.randn_like(x)
        x = x.detach() + LANGEVIN_STEP * gradient + noise
        draws.append(x.detach())
    return torch.stack(draws)


def with_distributions(torch: Any, data: Any, theta: Any) -> Any:
    """The same density as PyTorch's tutorials would write it."""
    normal = torch.distributions.Normal
    first, second = (normal(mean, 2**0.5).log_prob(data) for mean in (theta[0], theta.sum()))
    prior = normal(0, 10**0.5).log_prob(theta[0]) + normal(0, 1).log_prob(theta[1])
    return prior + torch.logaddexp(first, second).sum()


def rows() -> Iterator[Row]:
    if not installed("torch"):
        return
    import torch

    data, built_in = torch.tensor(DATA), mw.targets.gaussian_mixture()
    forms = {
        "tensor arithmetic": (partial(mixture, data=data, xp=torch), 5000),
        "`torch.distributions`": (partial(with_distributions, torch, data), 2000),
    }
    for name, sampler, step_size, by_hand in (
        ("Random walk", mw.samplers.random_walk, MIXTURE_STEP, walk_by_hand),
        ("ULA", mw.samplers.ula, LANGEVIN_STEP, ula_by_hand),
    ):
        run = partial(one_chain, sampler=sampler, step_size=step_size)
        for form, (log_density, steps) in forms.items():
            target = mw.Target.from_torch(log_density, [0, 0])
            generator = sampler(target, [0, 0], np.random.default_rng(1), step_size=step_size)
            bare, through, native, theirs = best_times(
                partial(drain, generator, steps),
                partial(run, target, steps=steps),
                partial(run, built_in, steps=10 * steps),
                partial(by_hand, torch, log_density, steps),
                rounds=2,
            )
            peer = ("steps/s", f"PyTorch loop, {form}", steps / theirs)
            yield at_least(1, f"{name}, `from_torch`: generator", steps / bare, *peer)
            cell = f"{name}, `from_torch`: `sample`, {steps:,} steps"
            yield at_least(1, cell, steps / through, *peer)
            yield at_least(10, f"{name}, built-in mixture: `sample`", 10 * steps / native, *peer)
