"""Hold a lesson's figures against a chain, in units of that chain's Monte Carlo error."""

import numpy as np

import mcmc_widgets as mw


def assert_mean(series, expected, rounding=0.0):
    """`series` is `(draw,)` or `(chain, draw)`. `rounding` is how loosely the text gives it."""
    values = np.atleast_2d(np.asarray(series, float))[..., None]
    mean, mcse = mw.Run.from_draws(values).summary().iloc[0][["mean", "mcse_mean"]]
    assert abs(mean - expected) < 4 * mcse + rounding, f"{mean:.4g}, with MCSE {mcse:.2g}"


def assert_sd(series, expected, rounding=0.0):
    assert_mean((series - np.mean(series)) ** 2, expected**2, 2 * expected * rounding)


def one_chain(target, sampler, draws, seed, *, warmup=0, **settings):
    """What a widget shows after so many steps."""
    options = {"warmup": warmup, "chains": 1, "seed": seed, "progress": False}
    return mw.sample(target, sampler, draws=draws, **options, **settings)


def moved(run):
    """Whether each step of the first chain was accepted."""
    return np.diff(run.draws[0], axis=0).any(axis=1)
