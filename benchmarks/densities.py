"""Densities as a user would write them, for the kit and its peers alike."""

from pathlib import Path
from typing import Any

import numpy as np

from mcmc_widgets.base.arrays import Vector

DATA = np.loadtxt(Path(__file__).parents[1] / "mcmc_widgets/targets/data/mixture.csv", skiprows=1)
MIXTURE_STEP = 0.35**0.5


def mixture(theta: Any, data: Any = DATA, xp: Any = np) -> Any:
    """Welling and Teh's posterior. `xp` is NumPy, `jax.numpy` or PyTorch."""
    first, second = data - theta[0], data - theta[0] - theta[1]
    rows = xp.logaddexp(-(first**2) / 4, -(second**2) / 4)
    return rows.sum() - theta[0] ** 2 / 20 - theta[1] ** 2 / 2


def mixture_grad(theta: Vector) -> Vector:
    first, second = DATA - theta[0], DATA - theta[0] - theta[1]
    share = 1 / (1 + np.exp((second**2 - first**2) / 4))
    along = share.dot(second) / 2
    return np.array([(1 - share).dot(first) / 2 + along - theta[0] / 10, along - theta[1]])


def normal(x: Vector) -> Any:
    return -x.dot(x) / 2


def normal_grad(x: Vector) -> Vector:
    return -x


def logistic(rows: int, dim: int) -> Any:
    """A logistic regression on simulated data: expensive, in proportion to `rows`."""
    rng = np.random.default_rng(0)
    design = rng.standard_normal((rows, dim))
    sign = np.sign(design @ rng.standard_normal(dim) + rng.logistic(size=rows))
    signed = design * sign[:, None]
    return lambda beta: -np.logaddexp(0, -signed @ beta).sum() - beta.dot(beta) / 50


def student(x: Vector) -> Any:
    """Heavy tails, on scales from 0.01 to 100."""
    return -3 * np.log1p((x / np.geomspace(0.01, 100, x.size)) ** 2 / 5).sum()
