"""A change of coordinates that removes the funnels of a hierarchical model.

A hierarchy has a few global parameters `g`, and many local ones. Each local parameter is written as
`u = m + z / sqrt(P)`, where `m` and `P` are its mean and precision given `g` and its neighbours. A
sampler moves `z`, which has the same spread whatever `g` is.

In a Normal hierarchy, whether it is written centred or not, they have this form:

    P     = a exp(alpha · g) + b exp(beta · g)
    P * m = exp(alpha · g) (c + v · g) + exp(gamma · g) (c' + v' · g)
            + exp(delta · g) (weights · neighbours)

The first term of each line is from the prior, and the second is from the data.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model


class Moments(NamedTuple):
    """A layer's conditional mean and sd, with the intermediate values that its gradient needs."""

    mean: Array
    sd: Array
    variance: Array
    factors: Array
    """The four exponentials."""
    basis: Array
    """1, and then the standardised globals."""
    pull: Array
    """The weighted sum of each local parameter's neighbours."""


class Layer(NamedTuple):
    """Local parameters that share their exponents, and are independent given all the others.

    Each method takes one point or an array of points, and rounds the same way for both.
    """

    columns: Indices
    exponents: Array
    """`(4, 1 + globals)`: the rows alpha, beta, gamma and delta, each with a 0 in front."""
    precisions: Array
    """`(2, locals)`: the rows a and b."""
    means: Array
    """`(2 * (1 + globals), locals)`: c and v, and then c' and v'."""
    neighbours: Indices
    """`(most neighbours, locals)`: their columns."""
    weights: Array
    """One for each of `neighbours`. It is 0 where a local parameter has fewer than the most."""

    def moments(self, basis: Array, u: Array) -> Moments:
        """Work out the conditional distribution, given the globals and the neighbours in `u`."""
        factors = np.exp(basis[..., None, :] @ self.exponents.T)
        variance = 1 / (factors[..., :2] @ self.precisions)[..., 0, :]
        terms = (factors[..., 0, ::2, None] * basis[..., None, :]).reshape(*u.shape[:-1], 1, -1)
        total, factors = (terms @ self.means)[..., 0, :], factors[..., 0, :]
        pull = total[..., :0]
        if self.weights.size:
            pull = np.add.reduce(self.weights * u[..., self.neighbours], -2)
            total = total + factors[..., 3:] * pull
        return Moments(total * variance, np.sqrt(variance), variance, factors, basis, pull)

    def pass_on(self, at: Moments, z: Array, own: Array, gradient: Array) -> Array:
        """Apply the chain rule to `own`, the gradient with respect to these local parameters.

        The neighbours' part is added to `gradient`. The part for `at.basis` is returned, and
        includes the gradient of the log-Jacobian.
        """
        by_total = own * at.variance
        by_precision = -(by_total * (at.mean + 0.5 * at.sd * z) + 0.5 * at.variance)
        by_terms = (by_total @ self.means.T).reshape(*own.shape[:-1], 2, -1)
        by_factors = np.zeros(at.factors.shape)
        by_factors[..., :2] = by_precision @ self.precisions.T
        by_factors[..., ::2] += (by_terms @ at.basis[..., None])[..., 0]
        if self.weights.size:
            by_factors[..., 3] = np.vecdot(by_total, at.pull)
            shares = (at.factors[..., 3:] * by_total)[..., None, :] * self.weights
            np.add.at(gradient, (..., self.neighbours), shares)  # type: ignore[arg-type]
        direct = (at.factors[..., None, ::2] @ by_terms)[..., 0, :]
        return np.asarray(direct + (by_factors * at.factors) @ self.exponents)


class Hierarchy(NamedTuple):
    """The map from `w`, which holds `z` in place of each local parameter, to `u`."""

    globals: Indices
    centre: Vector
    spread: Vector
    """Together with `centre`, this standardises the globals."""
    layers: tuple[Layer, ...] = ()
    """A layer's neighbours are in later layers, or in none."""

    @property
    def locals(self) -> Indices:
        """The columns that are mapped."""
        return np.concatenate([layer.columns for layer in self.layers])

    def basis(self, u: Array) -> Array:
        basis = np.ones((*u.shape[:-1], 1 + self.globals.size))
        basis[..., 1:] = (u[..., self.globals] - self.centre) / self.spread
        return basis

    def forward(self, w: Array) -> tuple[Array, Array, list[Moments]]:
        """Return `u`, the log-Jacobian, and each layer's moments, with the last layer first."""
        u, basis, found = w.copy(), self.basis(w), []
        log_jacobian = np.zeros(w.shape[:-1])
        for layer in reversed(self.layers):
            found.append(at := layer.moments(basis, u))
            u[..., layer.columns] = at.mean + at.sd * w[..., layer.columns]
            log_jacobian = log_jacobian + np.add.reduce(np.log(at.sd), -1)
        return u, log_jacobian, found

    def inverse(self, u: Array) -> Array:
        w, basis = u.copy(), self.basis(u)
        for layer in self.layers:
            at = layer.moments(basis, u)
            w[..., layer.columns] = (u[..., layer.columns] - at.mean) / at.sd
        return w

    def gradient_in_w(self, w: Array, found: list[Moments], gradient: Array) -> Array:
        """Turn a gradient in `u` into one in `w`, in place, with the moments from `forward`."""
        for layer, at in zip(self.layers, reversed(found), strict=True):
            own = gradient[..., layer.columns]
            by_basis = layer.pass_on(at, w[..., layer.columns], own, gradient)
            gradient[..., layer.columns] = own * at.sd
            gradient[..., self.globals] += by_basis[..., 1:] / self.spread
        return gradient

    def gradient_in_u(self, w: Array, gradient: Array) -> Array:
        """Undo `gradient_in_w`."""
        gradient, passed = gradient.copy(), np.zeros(gradient.shape)
        for layer, at in zip(self.layers, reversed(self.forward(w)[2]), strict=True):
            gradient[..., layer.columns] = own = gradient[..., layer.columns] / at.sd
            by_basis = layer.pass_on(at, w[..., layer.columns], own, passed)
            passed[..., self.globals] += by_basis[..., 1:] / self.spread
        return gradient - passed

    def carried(self, u: Array, gradient: Array) -> tuple[Array, Array]:
        """Express points and the gradients there in terms of `w`."""
        w = self.inverse(u)
        return w, self.gradient_in_w(w, self.forward(w)[2], gradient.copy())


class HierarchicalDensity(Density):
    """The density of `w`, where `base` is the density of `u`."""

    def __init__(self, base: Density, hierarchy: Hierarchy) -> None:
        self.base, self.hierarchy = base, hierarchy
        self.dim, self.has_gradient = base.dim, base.has_gradient

    def __call__(self, x: ArrayLike) -> float:
        u, log_jacobian, _ = self.hierarchy.forward(np.asarray(x, float))
        return self.base(u) + float(log_jacobian) if math.isfinite(log_jacobian) else -math.inf

    def probe(self, x: ArrayLike) -> float:
        return self.try_batch(np.array([x], float))[0]

    def try_batch(self, points: Array) -> list[float]:
        u, log_jacobian, _ = self.hierarchy.forward(points)
        values = np.where(np.isfinite(log_jacobian), self.base.try_batch(u) + log_jacobian, -np.inf)
        return list(values.tolist())

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        w = np.asarray(x, float)
        u, log_jacobian, found = self.hierarchy.forward(w)
        if math.isfinite(log_jacobian):
            value, gradient = self.base.value_and_grad(u)
            if value > -math.inf:
                return value + float(log_jacobian), self.hierarchy.gradient_in_w(w, found, gradient)
        return -math.inf, np.zeros(self.dim)

    def describe(self, x: ArrayLike) -> str:
        return self.base.describe(self.hierarchy.forward(np.asarray(x, float))[0])

    def minibatch(self, size: int, rng: Generator) -> "HierarchicalDensity":
        return HierarchicalDensity(self.base.minibatch(size, rng), self.hierarchy)


class HierarchicalCoordinates(Coordinates):
    """Coordinates that map `z` by `inner` to `w`, by `hierarchy` to `u`, and by `bounds` to `x`."""

    def __init__(self, inner: Coordinates, hierarchy: Hierarchy) -> None:
        super().__init__(inner.bounds, inner.shift, inner.scale, inner.jacobian, inner.low_rank)
        self.inner, self.hierarchy = inner, hierarchy

    def affine(self, z: Array) -> Array:
        return self.hierarchy.forward(self.inner.affine(z))[0]

    def whiten(self, u: Array) -> Array:
        return self.inner.whiten(self.hierarchy.inverse(u))

    def log_jacobian(self, z: Array) -> Array | float:
        return super().log_jacobian(z) + self.hierarchy.forward(self.inner.affine(z))[1]

    def split(self, density: Model) -> tuple[Density, Coordinates]:
        unbounded = reparameterised(Coordinates(self.bounds, jacobian=self.jacobian), density)
        affine = Coordinates(None, self.shift, self.scale, low_rank=self.low_rank)
        return HierarchicalDensity(unbounded, self.hierarchy), affine

    def points_in_z(self, u: Array, gradients: Array) -> tuple[Array, Array]:
        return self.inner.points_in_z(*self.hierarchy.carried(u, gradients))

    def points_in_u(self, z: Array, gradients: Array) -> tuple[Array, Array]:
        w, in_w = self.inner.points_in_u(z, gradients)
        return self.hierarchy.forward(w)[0], self.hierarchy.gradient_in_u(w, in_w)
