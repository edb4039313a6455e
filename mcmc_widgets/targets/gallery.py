"""Small densities, each of which is difficult for a sampler in a different way."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_count, as_number
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.target import Target
from mcmc_widgets.targets.builtin import Numbers, built_in, normal_density


def gaussian(dim: int = 2, correlation: float = 0) -> Target:
    """Return a Normal with unit variances, and the same correlation between every pair.

    Examples
    --------
    >>> gaussian(3).grad([1, 2, 3])
    array([-1., -2., -3.])
    """
    dim, rho = as_count("dim", dim, 1), as_number("correlation", correlation)
    # The variance is `along` in the direction (1, ..., 1), and `across` in all others.
    along, across = 1 + (dim - 1) * rho, 1 - rho
    if min(along, across) <= 0:
        raise ValueError(f"correlation must lie between {-1 / max(dim - 1, 1):.3g} and 1.")

    def grad(x: Vector) -> Vector:
        return (rho / along * x.sum() - x) / across if rho else -x

    def batch(x: Array) -> Vector:
        return np.asarray((rho / along * x.sum(axis=1) ** 2 - np.vecdot(x, x)) / (2 * across))

    def draw(rng: Generator, n: int) -> Array:
        z = rng.standard_normal((n, dim))
        return np.asarray(across**0.5 * z + (along**0.5 - across**0.5) * z.mean(1, keepdims=True))

    exact = Exact(
        mean=np.zeros(dim),
        sd=np.ones(dim),
        narrowest=math.sqrt(min(along, across)) if dim > 1 else 1,
        limits=np.tile([-4.0, 4.0], (dim, 1)),
        draw=draw,
        marginal=lambda axis, x: normal_density(x, 0, 1),
        joint=lambda i, j, x, y: -(x * x - 2 * rho * x * y + y * y) / (2 * (1 - rho**2)),
    )
    target = Target(lambda x: x.dot(grad(x)) / 2, np.zeros(dim), grad=grad)
    settings = "" if (dim, rho) == (2, 0) else f"dim={dim}, correlation={rho!r}"
    return built_in(target, f"gaussian({settings})", lambda: exact, batch=batch)


def banana() -> Target:
    """Return a bent Normal: `(x / 2, 2y + 0.4 (x² + 4))` has mean (0, 4) and correlation 0.5.

    Examples
    --------
    >>> banana().exact.mean
    array([0. , 0.4])
    """

    def ridge(x: Numbers) -> Numbers:
        return 1.2 + x / 8 - 0.2 * x * x

    return _curved("banana", 2, ridge, lambda x: 1 / 8 - 0.4 * x, 0.75**0.5 / 2, 0.3, (-8, 3), 7)


def squiggle() -> Target:
    """Return a Normal plus a sine wave: `(x, y + sin 5x)` has covariance [[2, ¼], [¼, ½]].

    Examples
    --------
    >>> squiggle().exact.sd.round(3)
    array([1.414, 1.   ])
    """

    def ridge(x: Numbers) -> Numbers:
        return x / 8 - np.sin(5 * x)

    def slope(x: float) -> float:
        return 1 / 8 - 5 * math.cos(5 * x)

    return _curved("squiggle", 2**0.5, ridge, slope, (15 / 32) ** 0.5, 0.2, (-3.8, 3.8), 5)


def funnel(centering: float = 1) -> Target:
    """Return Neal's funnel: `v ~ N(0, sd 3)` and `x ~ N(0, sd exp(v / 2))`.

    No single step size suits it. The standard deviation of `x` is `exp(centering * v / 2)`, so
    `centering=0` gives the non-centred form, which has no narrow neck.

    Examples
    --------
    >>> funnel().names
    ['v', 'x']
    """
    c = as_number("centering", centering)
    if not 0 <= c <= 1:
        raise ValueError(f"centering must lie between 0 and 1, not {c:g}.")

    def grad(v: float, x: float) -> tuple[float, float]:
        precision = math.exp(-c * v)
        return -v / 9 - c / 2 + c * x * x * precision / 2, -x * precision

    def draw(rng: Generator, n: int) -> Array:
        v = 3 * rng.standard_normal(n)
        return np.column_stack([v, np.exp(c * v / 2) * rng.standard_normal(n)])

    return _plane(
        "funnel",
        lambda v, x: -v * v / 18 - c * v / 2 - x * x * math.e ** (-c * v) / 2,
        grad,
        draw,
        _conditional_marginal(3, lambda v: 0, lambda v: np.exp(c * v / 2)),
        moments=([0, 0], [9, math.exp(4.5 * c * c)]),
        narrowest=0.6**c,
        limits=[[-9, 9], [-4 * 5**c, 4 * 5**c]],
        names=["v", "x"],
        settings="" if c == 1 else f"centering={c!r}",
    )


def donut() -> Target:
    """Return a thin ring: `log p = −(r − 2.6)² / 0.033`.

    Examples
    --------
    >>> donut()([2.6, 0])
    -0.0
    """
    radius, variance = 2.6, 0.033 / 2

    def log_density(x: Numbers, y: Numbers) -> Numbers:
        return -(((x * x + y * y) ** 0.5 - radius) ** 2) / (2 * variance)

    def grad(x: float, y: float) -> tuple[float, float]:
        r = math.hypot(x, y)
        pull = (radius - r) / (variance * r) if r else 0.0
        return pull * x, pull * y

    def draw(rng: Generator, n: int) -> Array:
        # The radius has density r N(r). Tilting the Normal by exp(r / radius) gives an envelope.
        r = radius + variance / radius + variance**0.5 * rng.standard_normal(2 * n + 20)
        r = r[rng.random(r.size) < r / radius * np.exp(1 - r / radius)][:n]
        angle = rng.uniform(0, 2 * math.pi, n)
        return np.column_stack([r * np.cos(angle), r * np.sin(angle)])

    def marginal(axis: int, x: Vector) -> Vector:
        y = np.linspace(-3.6, 3.6, 241)
        total = 2 * math.pi * radius * math.sqrt(2 * math.pi * variance)
        return np.asarray(np.trapezoid(np.exp(log_density(x[:, None], y)), y) / total)

    spread = (radius**2 + 3 * variance) / 2
    return _plane(
        "donut",
        log_density,
        grad,
        draw,
        marginal,
        moments=([0, 0], [spread, spread]),
        narrowest=variance**0.5,
        limits=[[-3.6, 3.6]] * 2,
        start=[radius, 0],
    )


def multimodal(spread: float = 1) -> Target:
    """Return an equal mixture of Normals at (1.5, 1.5), (−1.5, −1.5) and (−2, 2), times `spread`.

    Examples
    --------
    >>> multimodal().exact.mean.round(3)
    array([-0.667,  0.667])
    """
    spread = as_number("spread", spread, positive=True)
    usual = [(1.5, 1.5, 0.8), (-1.5, -1.5, 0.8), (-2.0, 2.0, 0.5)]
    parts = [(spread * x, spread * y, variance) for x, y, variance in usual]
    centres, sds = np.array(parts)[:, :2], np.sqrt(np.array(parts)[:, 2])

    def terms(x: Numbers, y: Numbers) -> Array:
        return np.array(
            [-((x - a) ** 2 + (y - b) ** 2) / (2 * v) - math.log(v) for a, b, v in parts]
        )

    def grad(x: float, y: float) -> ArrayLike:
        logs = terms(x, y)
        shares = np.exp(logs - logs.max())
        return np.asarray((shares / sds**2) @ (centres - (x, y)) / shares.sum())

    def draw(rng: Generator, n: int) -> Array:
        part = rng.integers(3, size=n)
        return np.asarray(centres[part] + sds[part, None] * rng.standard_normal((n, 2)))

    return _plane(
        "multimodal",
        lambda x, y: np.logaddexp.reduce(terms(x, y)),
        grad,
        draw,
        lambda axis, x: normal_density(x[:, None], centres[:, axis], sds).mean(axis=1),
        moments=(centres.mean(axis=0), centres.var(axis=0) + np.mean(sds**2)),
        narrowest=float(sds.min()),
        limits=[[-3 - 2 * spread, 3 + 2 * spread]] * 2,
        start=centres[0],
        settings="" if spread == 1 else f"spread={spread!r}",
    )


def _curved(
    name: str,
    sd_x: float,
    ridge: Callable[[Numbers], Numbers],
    slope: Callable[[float], float],
    sd_y: float,
    narrowest: float,
    y_limits: tuple[float, float],
    x_limit: float,
) -> Target:
    """Make the target with `x ~ N(0, sd_x)`, and `y ~ N(ridge(x), sd_y)` given `x`."""

    def grad(x: float, y: float) -> tuple[float, float]:
        pull = float(y - ridge(x)) / sd_y**2
        return -x / sd_x**2 + pull * slope(x), -pull

    def draw(rng: Generator, n: int) -> Array:
        x = sd_x * rng.standard_normal(n)
        return np.column_stack([x, ridge(x) + sd_y * rng.standard_normal(n)])

    xs, weights = _nodes(sd_x)
    mean = float(ridge(xs) @ weights)
    return _plane(
        name,
        lambda x, y: -((x / sd_x) ** 2 + ((y - ridge(x)) / sd_y) ** 2) / 2,
        grad,
        draw,
        _conditional_marginal(sd_x, ridge, lambda x: sd_y),
        moments=([0, mean], [sd_x**2, float((ridge(xs) - mean) ** 2 @ weights) + sd_y**2]),
        narrowest=narrowest,
        limits=[[-x_limit, x_limit], y_limits],
    )


def _nodes(sd: float) -> tuple[Vector, Vector]:
    """Return quadrature points and weights for an expectation under `N(0, sd)`."""
    x = np.linspace(-8 * sd, 8 * sd, 801)
    return x, normal_density(x, 0, sd) * (x[1] - x[0])


def _conditional_marginal(
    sd: float, centre: Callable[[Numbers], Numbers], width: Callable[[Numbers], Numbers]
) -> Callable[[int, Vector], Vector]:
    """Return the marginals of a Normal parameter, and a second that is Normal given the first."""

    def marginal(axis: int, values: Vector) -> Vector:
        if axis == 0:
            return normal_density(values, 0, sd)
        x, weights = _nodes(sd)
        return normal_density(values[:, None], centre(x), width(x)) @ weights

    return marginal


def _plane(
    name: str,
    log_density: Callable[[Numbers, Numbers], Numbers],
    grad: Callable[[float, float], ArrayLike],
    draw: Callable[[Generator, int], Array],
    marginal: Callable[[int, Vector], Vector],
    *,
    moments: tuple[ArrayLike, ArrayLike],
    narrowest: float,
    limits: Sequence[Sequence[float]],
    start: ArrayLike = (0, 0),
    names: Sequence[str] = ("x", "y"),
    settings: str = "",
) -> Target:
    """Make a built-in target of two parameters. `moments` holds the means and the variances."""
    exact = Exact(
        mean=np.array(moments[0], float),
        sd=np.sqrt(moments[1]),
        narrowest=narrowest,
        limits=np.array(limits, float),
        draw=draw,
        marginal=marginal,
        joint=lambda i, j, x, y: np.asarray(log_density(x, y) if i < j else log_density(y, x)),
    )
    target = Target(
        lambda x: log_density(*x.tolist()), start, names=names, grad=lambda x: grad(*x.tolist())
    )
    return built_in(target, f"{name}({settings})", lambda: exact, batch=lambda x: log_density(*x.T))
