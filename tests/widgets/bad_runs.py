"""Made-up runs whose faults are known."""

import numpy as np
import pandas as pd
from scipy import signal

import mcmc_widgets as mw


def imported(columns):
    """Return a run from arrays of `(chain, draw)` or `(chain, draw, entry)`, by Stan's names."""
    chain, draw = np.indices(next(iter(columns.values())).shape[:2])
    table = {"chain": chain, "draw": draw}
    for name, values in columns.items():
        entries = {f"{name}[{k}]": each for k, each in enumerate(np.moveaxis(values, -1, 0))}
        table |= entries if values.ndim == 3 else {name: values}
    return mw.Run.from_draws(pd.DataFrame({name: each.ravel() for name, each in table.items()}))


def wandering(rng, rho, *shape):
    white = rng.standard_normal((4, 400, *shape))
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], white, axis=1)


def hierarchy(groups=30, scalars=2, *, bad=True):
    """A bad one has a slow scale with divergences at its neck, and chain 2 is off in `drifter`."""
    rng = np.random.default_rng(1)
    tau = np.exp(0.8 * wandering(rng, 0.9 if bad else 0))
    return {f"fine{k}": wandering(rng, 0) for k in range(scalars)} | {
        "theta": tau[..., None] * wandering(rng, 0, groups),
        "tau": tau,
        "drifter": wandering(rng, 0) + bad * np.array([[0], [0], [0.9], [0]]),
        "divergent__": (tau < 0.3) & bad,
        "lp__": -groups * np.log(tau) + wandering(rng, 0),
        "energy__": groups * np.log(tau) + wandering(rng, 0),
        "stepsize__": np.full(tau.shape, 0.6),
    }
