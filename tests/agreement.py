"""Judging runs in units of their own Monte Carlo error, and breaking samplers on purpose."""

import inspect
import sys
import types
import warnings

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

import mcmc_widgets as mw
from mcmc_widgets.run import analysis_of


def sampled(*args, **options):
    """A seeded run whose findings are left for the test to look at."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mw.SamplingWarning)
        return mw.sample(*args, **{"seed": 1, "progress": False, **options})


def one_chain(target, sampler, draws, warmup=0, **options):
    return sampled(target, sampler, draws=draws, warmup=warmup, chains=1, **options)


def findings(run):
    return {finding.code: finding.message for finding in run.diagnose()}


def finding(run, code):
    return next(each for each in run.diagnose() if each.code == code)


def mcse(values):
    """Of the mean of `(chain, draw)` or `(chain, draw, dim)` values, straight from arviz-stats."""
    values = np.moveaxis(np.atleast_3d(np.asarray(values, float)), 2, 0)
    return array_stats.mcse(values, method="mean")


def miss(values, expected, known_to=0):
    """By how many standard errors the worst mean misses. A right one stays under 4."""
    means = np.atleast_3d(values).mean(axis=(0, 1))
    return float(np.max(np.abs(means - expected) / np.hypot(mcse(values), known_to)))


def moments_miss(draws, mean, sd):
    """`miss` for the means and the variances together."""
    return max(miss(draws, mean), miss((draws - np.asarray(mean)) ** 2, np.square(sd)))


def assert_von_mises(angles, concentration):
    """Check the first circular moments of angles that are measured from their mean direction."""
    length = special.i1e(concentration) / special.i0e(concentration)
    assert miss(np.dstack([np.cos(angles), np.sin(angles)]), [length, 0]) < 4


def mutant(sampler, old, new):
    """A built-in sampler, rebuilt with one piece of its module's source replaced."""
    home = sys.modules[sampler.__module__]
    source = inspect.getsource(home)
    assert source.count(old) == 1, f"{home.__name__} no longer has exactly one {old!r}"
    module = types.ModuleType(f"mutant_{sampler.__name__}")
    exec(source.replace(old, new), vars(module))
    return getattr(module, sampler.__name__)


def warm_up(run):
    return analysis_of(run).trace["values"][:, 1 : analysis_of(run).start + 1]


def divergent_draws(run):
    return analysis_of(run).divergences.step - analysis_of(run).start - 1
