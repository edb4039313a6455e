"""Samplers as a student writes them: bare generators, one right and the rest classically wrong."""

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
