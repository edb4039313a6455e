"""British coal-mining disasters from 1851 to 1961 (Jarrett 1979), and when their rate changed.

The first `k` years have Poisson counts at the rate `early`, and the rest at the rate `late`.
`k` is uniform on 0 to 110, and both rates are Exponential(1).
"""

import math

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.target import Target
from mcmc_widgets.targets.builtin import built_in
from mcmc_widgets.targets.discrete.masses import mass_at

DISASTERS = np.array([
    4, 5, 4, 0, 1, 4, 3, 4, 0, 6, 3, 3, 4, 0, 2, 6, 3, 3, 5, 4, 5, 3, 1, 4, 4, 1, 5, 5, 3, 4,
    2, 5, 2, 2, 3, 4, 2, 1, 3, 2, 2, 1, 1, 1, 1, 3, 0, 0, 1, 0, 1, 1, 0, 0, 3, 1, 0, 3, 2, 2,
    0, 1, 1, 1, 0, 1, 0, 1, 0, 0, 0, 2, 1, 0, 0, 0, 1, 1, 0, 2, 3, 3, 1, 1, 2, 1, 1, 1, 1, 2,
    4, 2, 0, 0, 1, 4, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1,
], float)  # fmt: skip
FIRST_YEAR, YEARS, TOTAL = 1851, len(DISASTERS), DISASTERS.sum()
BEFORE = np.cumsum(DISASTERS) - DISASTERS
"""The number of disasters in the first `k` years, for each `k`."""
CONSTANT = -math.log(YEARS) - sum(math.lgamma(count + 1) for count in DISASTERS)
SHAPES = np.array([1 + BEFORE, 1 + TOTAL - BEFORE])
RATES = np.array([1.0 + np.arange(YEARS), 1.0 + YEARS - np.arange(YEARS)])
"""`[early or late, k]`: given `k`, each of the two has a Gamma distribution with these."""


def coal_mining() -> Target:
    """Return the posterior of a change point `k`, and of the Poisson rates `early` and `late`.

    Examples
    --------
    >>> coal_mining().exact.mean.round(2)
    array([40.  ,  3.07,  0.94])
    """
    target = Target(
        _log_density,
        start={"k": 45, "early": 2.5, "late": 1.2},
        bounds={"early": (0, None), "late": (0, None)},
        integers={"k": (0, YEARS - 1)},
        grad=_grad,
        fit=Fit(_rate, FIRST_YEAR + np.arange(YEARS), DISASTERS, labels=("year", "disasters")),
    )
    return built_in(target, "coal_mining()", _solve)


def _log_density(k: int, early: float, late: float) -> float:
    counts = BEFORE[k] * math.log(early) + (TOTAL - BEFORE[k]) * math.log(late)
    return float(CONSTANT + counts - (k + 1) * early - (YEARS - k + 1) * late)


def _grad(k: int, early: float, late: float) -> list[float]:
    return [0, BEFORE[k] / early - (k + 1), (TOTAL - BEFORE[k]) / late - (YEARS - k + 1)]


def _rate(year: Vector, k: int, early: float, late: float) -> Vector:
    return np.where(year < FIRST_YEAR + k - 0.5, early, late)


def _solve() -> Exact:
    """Integrate out the rates. Then `k` has 111 masses, and each rate is a mixture of Gammas."""
    log_norms = np.vectorize(math.lgamma)(SHAPES) - SHAPES * np.log(RATES)
    log_total = float(np.logaddexp.reduce(log_norms.sum(axis=0)))
    k, masses = np.arange(YEARS), np.exp(log_norms.sum(axis=0) - log_total)

    def given_k(axis: int, values: Array) -> Array:
        """Return the density of one parameter given `k`, with `k` along the last axis."""
        at = np.asarray(values, float)[..., None]
        if axis == 0:
            return np.asarray(at == k, float)
        rate, side = np.where(at > 0, at, 1), axis - 1
        log_density = (SHAPES[side] - 1) * np.log(rate) - RATES[side] * rate - log_norms[side]
        return np.where(at > 0, np.exp(log_density), 0.0)

    def joint(i: int, j: int, x: Array, y: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log((given_k(i, x) * given_k(j, y)) @ masses))

    def draw(rng: Generator, n: int) -> Array:
        chosen = rng.choice(k, n, p=masses)
        return np.column_stack([chosen, rng.gamma(SHAPES[:, chosen], 1 / RATES[:, chosen]).T])

    mean = np.vstack([k, SHAPES / RATES]) @ masses
    sd = np.sqrt(np.vstack([k**2, SHAPES * (SHAPES + 1) / RATES**2]) @ masses - mean**2)
    return Exact(
        mean=mean,
        sd=sd,
        narrowest=float(sd[2]),
        limits=np.array([[29.5, 50.5], [2.0, 4.3], [0.5, 1.45]]),
        draw=draw,
        marginal=lambda axis, x: given_k(axis, x) @ masses if axis else mass_at(x, masses),
        joint=joint,
        log_evidence=CONSTANT + log_total,
    )
