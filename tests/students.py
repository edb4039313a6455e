"""Samplers as a student writes them: a few right, and the rest classically wrong."""

import itertools

import numpy as np


def walk(target, x, rng, step_size=1.0):
    log_p = target(x)
    while True:
        proposal = x + step_size * rng.standard_normal(x.size)
        log_p_proposal = target(proposal)
        if np.log(rng.random()) < log_p_proposal - log_p:
            x, log_p = proposal, log_p_proposal
        yield x


def dividing(target, x, rng, step_size=1.0):
    while True:
        proposal = x + step_size * rng.standard_normal(x.size)
        if rng.random() < target(proposal) / target(x):
            x = proposal
        yield x


def stale_density(target, x, rng, step_size=1.0):
    log_p = target(x)
    while True:
        proposal = x + step_size * rng.standard_normal(x.size)
        if np.log(rng.random()) < target(proposal) - log_p:
            x = proposal
        yield x


def only_accepted(target, x, rng, step_size=1.0):
    while True:
        proposal = x + step_size * rng.standard_normal(x.size)
        if np.log(rng.random()) < target(proposal) - target(x):
            x = proposal
            yield x


def langevin(target, x, rng, step_size=0.5, correction=1):
    def log_q(to, frm):
        return -np.sum((to - frm - step_size * target.grad(frm)) ** 2) / (4 * step_size)

    while True:
        noise = np.sqrt(2 * step_size) * rng.standard_normal(x.size)
        proposal = x + step_size * target.grad(x) + noise
        hastings = correction and correction * (log_q(x, proposal) - log_q(proposal, x))
        if np.log(rng.random()) < target(proposal) - target(x) + hastings:
            x = proposal
        yield x


def mala_uncorrected(target, x, rng):
    return langevin(target, x, rng, correction=0)


def mala_reversed(target, x, rng):
    return langevin(target, x, rng, correction=-1)


def no_hastings(target, x, rng, step_size=1.0):
    while True:
        proposal = x + step_size * (0.3 + rng.standard_normal(x.size))
        if np.log(rng.random()) < target(proposal) - target(x):
            x = proposal
        yield x


def never_moving(target, x, rng):
    while True:
        yield x


def noise_without_root(target, x, rng, step_size=0.1):
    while True:
        x = x + step_size * target.grad(x) + 2 * step_size * rng.standard_normal(x.size)
        yield x


def metropolis(propose, temperature=lambda t: 1):
    """A sampler that takes `propose(target, x, rng, t)` to be symmetric."""

    def sampler(target, x, rng):
        log_p = target(x)
        for t in itertools.count():
            proposal = propose(target, x, rng, t)
            log_p_proposal = target(proposal)
            if np.log(rng.random()) < (log_p_proposal - log_p) / temperature(t):
                x, log_p = proposal, log_p_proposal
            yield x

    return sampler


def jump(target, x, rng, t):
    return x + rng.standard_normal(x.size)


def redrawn(target, x, rng, t):
    while target(proposal := jump(target, x, rng, t)) == -np.inf:
        pass
    return proposal


def clipped(target, x, rng, t):
    return np.clip(jump(target, x, rng, t), target.space.low + 1e-9, target.space.high - 1e-9)


def reflected(target, x, rng, t):
    """Right: folding a symmetric jump at a bound leaves it symmetric."""
    proposal = jump(target, x, rng, t)
    return np.where(proposal < target.space.low, 2 * target.space.low - proposal, proposal)


def hamiltonian(target, x, rng, step_size=0.2, n_steps=5, refresh=True, size=None):
    momentum = rng.standard_normal(x.size)
    while True:
        if refresh:
            momentum = np.ones(x.size) * rng.standard_normal(size or x.size)
        q, p = x, momentum + step_size / 2 * target.grad(x)
        for i in range(n_steps):
            q = q + step_size * p
            p = p + step_size * target.grad(q) * (0.5 if i == n_steps - 1 else 1)
        if np.log(rng.random()) < target(q) - p @ p / 2 - target(x) + momentum @ momentum / 2:
            x, momentum = q, p
        else:
            momentum = -momentum
        yield x


def slicing(target, x, rng, width=4.0, fresh_level=True):
    level = target(x) - rng.exponential()
    while True:
        if fresh_level:
            level = target(x) - rng.exponential()
        low = x - width * rng.random(x.size)
        high = low + width
        while target(proposal := low + (high - low) * rng.random(x.size)) <= level:
            low, high = (
                np.where(proposal < x, proposal, low),
                np.where(proposal < x, high, proposal),
            )
        x = proposal
        yield x


def threshold_once(target, x, rng):
    """A walk that accepts whatever is above one level."""
    level = target(x) - rng.exponential()
    while True:
        if target(proposal := x + rng.standard_normal(x.size)) > level:
            x = proposal
        yield x


def direction_once(target, x, rng):
    direction = rng.standard_normal(x.size)
    return metropolis(lambda target, x, rng, t: x + rng.normal() * direction)(target, x, rng)


def walk_loop(target, x, rng, n, step_size=1.0):
    return np.array(list(itertools.islice(walk(target, x, rng, step_size), n)))
