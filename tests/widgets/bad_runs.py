"""Made-up runs whose faults are known."""

import numpy as np
import xarray as xr
from scipy import signal

AXES = ("chain", "draw")


class Data:
    """As much of an `InferenceData` as `from_arviz` reads."""

    def __init__(self, posterior, sample_stats):
        self.posterior, self.sample_stats = xr.Dataset(posterior), xr.Dataset(sample_stats)


def wandering(rng, rho, *shape):
    white = rng.standard_normal((4, 400, *shape))
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], white, axis=1)


def hierarchy(groups=30, scalars=2, *, bad=True):
    """A bad one has a slow scale with divergences at its neck, and chain 2 is off in `drifter`."""
    rng = np.random.default_rng(1)
    tau = np.exp(0.8 * wandering(rng, 0.9 if bad else 0))
    posterior = {f"fine{k}": (AXES, wandering(rng, 0)) for k in range(scalars)}
    posterior["theta"] = ((*AXES, "group"), tau[..., None] * wandering(rng, 0, groups))
    posterior["tau"] = (AXES, tau)
    posterior["drifter"] = (AXES, wandering(rng, 0) + bad * np.array([[0], [0], [0.9], [0]]))
    statistics = {
        "diverging": (tau < 0.3) & bad,
        "lp": -groups * np.log(tau) + wandering(rng, 0),
        "energy": groups * np.log(tau) + wandering(rng, 0),
        "step_size": np.full(tau.shape, 0.6),
    }
    return Data(posterior, {name: (AXES, each) for name, each in statistics.items()})
