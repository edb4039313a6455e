"""Draws of known shapes, made without a sampler."""

import numpy as np
from scipy import signal

import mcmc_widgets as mw
from mcmc_widgets.base.names import element_names
from mcmc_widgets.trace.interchange.imported import Import


class Noise:
    """Stationary standard Normal chains, 4 × 1,000, with autocorrelation `rho`."""

    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)

    def __call__(self, *shape, rho=0.0):
        white = self.rng.standard_normal((4, 1000, *shape))
        white[:, 0] /= np.sqrt(1 - rho**2)
        return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], white, axis=1)


def run_of(statistics=None, **variables):
    """An imported run. `statistics` are columns of its trace, such as `divergent`."""
    names = [n for name, v in variables.items() for n in element_names(name, v.shape[2:])]
    draws = np.concatenate([v.reshape(*v.shape[:2], -1) for v in variables.values()], axis=2)
    room = Import(*draws.shape)
    room.draws[:] = draws
    return mw.Run(room.trace(names, statistics or {}))


def divergent(where):
    return {"divergent": where.astype(np.uint16)}


def by_code(run):
    return {finding.code: finding for finding in run.diagnose()}


def causes_in(run):
    return {finding.cause for finding in run.diagnose()} - {None}


def variables(names):
    return [name.partition("[")[0] for name in names]


def blamed(run, cause):
    """Return the first two variables that the first finding with this cause names."""
    return variables(next(each for each in run.diagnose() if each.cause == cause).parameters[:2])


def remarks_on(run):
    """Return the remarks by code, except the one that every run with no statistics gets."""
    return {each.code: each for each in run.remarks if each.code != "divergences_unknown"}
