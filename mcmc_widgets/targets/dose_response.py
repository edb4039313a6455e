"""The bioassay of Racine et al. (1986): four doses, each given to five animals.

`deaths ~ Binomial(5, logistic(alpha + beta * log dose))`, with a flat prior.
"""

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.grid import DensityGrid, Grid
from mcmc_widgets.model.target import Target
from mcmc_widgets.targets.builtin import built_in, exact_on_grid

LOG_DOSES = np.array([-0.86, -0.30, -0.05, 0.73])
DEATHS = np.array([0.0, 1, 3, 5])
ANIMALS = 5
SUPPORT = np.array([[-6.0, 14.0], [-5.0, 95.0]])
"""Less than a millionth of the mass lies outside these ranges."""


def bioassay() -> Target:
    """Return the posterior of a logistic dose-response curve. The LD50 is `-alpha / beta`.

    The log-density leaves out the binomial coefficients.

    Examples
    --------
    >>> bioassay().exact.mean.round(2)
    array([ 1.31, 11.64])
    """
    target = Target(
        lambda x: float(_log_likelihood(x[0] + x[1] * LOG_DOSES)),
        start=[1, 8],
        names=["alpha", "beta"],
        grad=_grad,
        fit=Fit(_chance, LOG_DOSES, DEATHS / ANIMALS, labels=("log dose", "share that died")),
    )
    return built_in(
        target,
        "bioassay()",
        _solve,
        batch=lambda x: _log_likelihood(x[:, :1] + x[:, 1:] * LOG_DOSES),
    )


def _chance(x: Vector, alpha: float, beta: float) -> Vector:
    """Return the chance of death: the logistic function, in a form that cannot overflow."""
    return np.asarray((1 + np.tanh((alpha + beta * x) / 2)) / 2)


def _log_likelihood(log_odds: Array) -> Array:
    """Return the log-likelihood. The last axis of `log_odds` runs over the doses."""
    return np.asarray(log_odds.dot(DEATHS) - ANIMALS * np.logaddexp(0, log_odds).sum(axis=-1))


def _grad(x: Vector) -> Vector:
    surplus = DEATHS - ANIMALS * _chance(LOG_DOSES, x[0], x[1])
    return np.array([surplus.sum(), surplus.dot(LOG_DOSES)])


def _solve() -> Exact:
    def joint(alpha: Array, beta: Array) -> Array:
        return _log_likelihood(alpha[..., None] + beta[..., None] * LOG_DOSES)

    surface = DensityGrid.of(joint, Grid.over(SUPPORT, 301))
    return exact_on_grid(surface, joint, np.array([[-2.5, 6.5], [-2.0, 40.0]]))
