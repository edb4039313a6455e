"""Fit the conditional distribution of a hierarchy's local parameters to gradients.

If `u` is Normal with mean `m` and precision `P`, the gradient of the log-density is `P m - P u`.
Once the exponents in `model/maps/hierarchy.py` are chosen, that is linear in all the other
coefficients. So those come from a linear regression for each local parameter, and only the
exponents need a search, which is by Levenberg-Marquardt.

Layers are fitted one after another. After a layer is mapped, the gradient with respect to the
remaining parameters is that of their marginal distribution, so the same fit serves for the next.
"""

import itertools
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.model.maps.hierarchy import Hierarchy, Layer
from mcmc_widgets.survey.structure import MAX_NEIGHBOURS, SMALL, Structure

MAX_LAYERS = 10
SEARCHED = 16
"""The local parameters from which a layer's exponents are found."""
AT_ONCE = 256
"""The local parameters in one batch of regressions, which bounds the memory."""
MAX_ITERATIONS = 25
MAX_EXPONENT = 2.2
"""A precision goes as the square of a scale at most. A larger exponent only fits noise."""
EXPLAINED = 0.2
"""The Fisher divergence of a local parameter, above which its fit is not used."""
EXACT = 1e-4
"""A Fisher divergence that is too small to be worth any more work."""


class Regression(NamedTuple):
    """The best coefficients for given exponents. Arrays are `(local, point, ...)`."""

    exponents: Array
    coefficients: Array
    design: Array
    """The regressors, each divided by the square root of the precision."""
    residuals: Array

    @property
    def divergences(self) -> Vector:
        """Each local parameter's Fisher divergence from a standard Normal."""
        return np.asarray(np.fmin(np.mean(self.residuals**2, axis=1), np.inf))  # NaN counts as inf.


class Observed(NamedTuple):
    """Some local parameters at the points of warm-up. Arrays are `(local, point, ...)`."""

    basis: Array
    """`(point, 1 + globals)`."""
    spread: Vector
    """The standard deviation of each global parameter."""
    values: Array
    gradients: Array
    neighbours: Array

    @property
    def prior_sd(self) -> Vector:
        """The size of a plausible exponent for each standardised global parameter."""
        return np.minimum(self.spread, 1)

    def regression(self, exponents: Array) -> Regression:
        """Solve by least squares, weighted by the precision that the round before gave."""
        factors, size = np.exp(self.basis @ exponents.T), self.basis.shape[1]
        design = np.empty((*self.values.shape, 2 + 2 * size + self.neighbours.shape[2]))
        design[..., :2] = -self.values[..., None] * factors[:, :2]
        design[..., 2 : 2 + 2 * size] = np.hstack([factors[:, [k]] * self.basis for k in (0, 2)])
        design[..., 2 + 2 * size :] = self.neighbours * factors[:, 3:]
        precisions = np.broadcast_to(factors[:, :2].sum(axis=1), self.values.shape)
        for _ in range(2):
            weights = precisions**-0.5
            weighted, gradients = design * weights[..., None], self.gradients * weights
            normal, right = weighted.mT @ weighted, weighted.mT @ gradients[..., None]
            coefficients = _solved(normal, right)[..., 0]
            # A precision cannot be negative. Where one term of it is, that term is left out.
            if (negative := coefficients[:, :2] < 0).any():
                kept = np.ones(coefficients.shape)
                kept[:, :2] = ~negative
                normal = normal * kept[:, None] * kept[..., None]
                coefficients = _solved(normal, right * kept[..., None])[..., 0]
            precisions = coefficients[:, :2] @ factors[:, :2].T
        weights = precisions**-0.5
        residuals = (self.gradients - (design @ coefficients[..., None])[..., 0]) * weights
        return Regression(exponents, coefficients, design * weights[..., None], residuals)

    def loss(self, fit: Regression) -> float:
        """Return minus twice the log-posterior of the exponents.

        Each local parameter has a noise level of its own, so a few bad fits do not spoil the rest.
        """
        misfit = len(self.basis) * np.log(np.clip(fit.divergences, EXACT / 100, 1e3)).sum()
        return float(misfit + np.square(fit.exponents[:, 1:] / self.prior_sd).sum())

    def searched(self, exponents: Array) -> Regression:
        """Improve the exponents by Levenberg-Marquardt."""
        best, damping = self.regression(exponents), 1.0
        prior, largest = np.tile(self.prior_sd**-2, 4), MAX_EXPONENT * self.spread
        for _ in range(MAX_ITERATIONS):
            if not np.isfinite(best.divergences).any():
                break
            curvature, slope = self._linearised(best)
            slope -= prior * best.exponents[:, 1:].ravel()
            step = _solved((curvature + np.diag(damping * prior))[None], slope[None, :, None])
            moved = np.clip(best.exponents[:, 1:] + step.reshape(4, -1), -largest, largest)
            trial = self.regression(np.insert(moved, 0, 0, axis=1))
            gain = self.loss(best) - self.loss(trial)
            best, damping = (trial, max(damping / 10, 1)) if gain > 0 else (best, damping * 30)
            if abs(gain) < self.values.size / 300:
                break
        return best

    def _linearised(self, fit: Regression) -> tuple[Array, Vector]:
        """Return Gauss-Newton's equations for the exponents, with the coefficients solved for."""
        size, usable = self.basis.shape[1], np.isfinite(fit.divergences)
        design, residuals = fit.design[usable], fit.residuals[usable]
        owners = [0, 1, *[0] * size, *[2] * size, *[3] * self.neighbours.shape[2]]
        terms = design @ (fit.coefficients[usable][..., None] * np.eye(4)[owners])
        jacobian = (terms[..., None] * self.basis[:, None, 1:]).reshape(*residuals.shape, -1)
        jacobian -= design @ _solved(design.mT @ design, design.mT @ jacobian)
        weights = (fit.divergences[usable] + EXACT / 100)[:, None] ** -0.5
        jacobian = (jacobian * weights[..., None]).reshape(residuals.size, -1)
        return jacobian.T @ jacobian, jacobian.T @ (residuals * weights).ravel()


def _solved(normal: Array, right: Array) -> Array:
    """Solve a stack of normal equations, with a ridge for regressors that repeat one another."""
    sizes = np.sqrt(np.diagonal(normal, axis1=1, axis2=2))[..., None]
    sizes = np.where(sizes > 0, sizes, 1)
    correlations = np.where(
        np.isfinite(normal).all((1, 2), keepdims=True), normal / sizes / sizes.mT, 0
    )
    solution = np.linalg.solve(correlations + 1e-11 * np.eye(normal.shape[1]), right / sizes)
    return np.asarray(solution / sizes)


def fit_hierarchy(
    structure: Structure, points: Array, gradients: Array, earlier: Hierarchy | None = None
) -> Hierarchy:
    """Fit as many layers as explain the gradients. `earlier` gives first guesses of exponents."""
    chosen = points[:, structure.globals]
    whole = Hierarchy(structure.globals, chosen.mean(axis=0), chosen.std(axis=0))
    graph = {k: set[int]() for k in np.setdiff1d(range(points.shape[1]), whole.globals).tolist()}
    for one, other in structure.pairs.tolist():
        graph[one].add(other)
    guesses = (
        []
        if earlier is None or not np.array_equal(earlier.globals, whole.globals)
        else [_in_units(layer, earlier, whole) for layer in earlier.layers]
    )
    while len(whole.layers) < MAX_LAYERS and (candidates := _independent(graph)):
        guess = guesses[len(whole.layers) :][:1] + [each.exponents for each in whole.layers[-1:]]
        layer = _fit_layer(whole, candidates, graph, points, gradients, guess)
        if not layer.columns.size:
            break
        points, gradients = whole._replace(layers=(layer,)).carried(points, gradients)
        whole = whole._replace(layers=(*whole.layers, layer))
        _eliminate(layer.columns.tolist(), graph)
    return whole


def _in_units(layer: Layer, old: Hierarchy, new: Hierarchy) -> Array:
    return layer.exponents * np.insert(new.spread / old.spread, 0, 0)


def _independent(graph: dict[int, set[int]]) -> list[int]:
    """Choose parameters of which no two are neighbours. In a chain, that is every other one.

    Where few can be chosen, the graph is dense. Then none is.
    """
    chosen, blocked = [], set[int]()
    for column in sorted(graph, key=lambda column: max(len(graph[column]), SMALL)):
        if column not in blocked and len(graph[column]) <= MAX_NEIGHBOURS:
            chosen.append(column)
            blocked |= graph[column]
    return sorted(chosen) if len(chosen) * SMALL >= len(graph) else []


def _eliminate(columns: list[int], graph: dict[int, set[int]]) -> None:
    """Take parameters out of the graph. In a chain or a small group, their neighbours join up."""
    gone = {column: graph.pop(column) for column in columns}
    for column, each in graph.items():
        graph[column] = {other for other in each if other not in gone}
    for neighbours in gone.values():
        for one, other in itertools.permutations(neighbours if len(neighbours) < SMALL else (), 2):
            if one in graph and other in graph:
                graph[one].add(other)


def _fit_layer(
    whole: Hierarchy,
    candidates: list[int],
    graph: dict[int, set[int]],
    points: Array,
    gradients: Array,
    guesses: list[Array],
) -> Layer:
    """Fit one set of exponents, and keep the candidates whose gradients it explains."""
    columns, basis = np.array(candidates), whole.basis(points)
    neighbours = np.zeros((len(columns), max(len(graph[k]) for k in candidates)), np.intp)
    present = np.zeros(neighbours.shape)
    for row, column in enumerate(candidates):
        neighbours[row, : len(graph[column])] = sorted(graph[column])
        present[row, : len(graph[column])] = 1

    def observed(rows: Indices) -> Observed:
        around = points[:, neighbours[rows]] * present[rows]
        return Observed(
            basis,
            whole.spread,
            points.T[columns[rows]],
            gradients.T[columns[rows]],
            around.swapaxes(0, 1),
        )

    some = observed(np.linspace(0, len(columns) - 1, min(SEARCHED, len(columns))).astype(np.intp))
    exponents = _exponents(some, guesses)
    batches = np.array_split(np.arange(len(columns)), -(-len(columns) // AT_ONCE))
    fits = (
        (fit.coefficients, fit.divergences)
        for fit in (observed(rows).regression(exponents) for rows in batches)
    )
    coefficients, divergences = map(np.concatenate, zip(*fits, strict=True))
    # Those that fit far worse than the rest may need other exponents, and wait for a later layer.
    kept = divergences < min(EXPLAINED, 10 * np.median(divergences) + 100 * EXACT)
    precisions, means, weights = np.split(coefficients[kept].T.copy(), [2, 2 + 2 * basis.shape[1]])
    return Layer(columns[kept], exponents, precisions, means, neighbours[kept].T.copy(), weights)


def _exponents(some: Observed, guesses: list[Array]) -> Array:
    """Search from a few starts, and then round the exponents if that fits about as well.

    The true exponents are small multiples of 1/2. Rounding matters because the map has to hold
    far beyond the points, in the neck of a funnel that no chain has entered yet.
    """
    best = None
    for start in itertools.chain(guesses, _starts(some)):
        fit = some.searched(start)
        best = fit if best is None or some.loss(fit) < some.loss(best) else best
        if np.median(best.divergences) < EXACT:
            break
    assert best is not None
    units = np.r_[1, some.spread]
    raw, allowed = best.exponents / units, some.loss(best) + some.values.size / 5
    for candidate in (_centred(raw), np.round(raw), np.round(2 * raw) / 2):
        rounded = some.regression(candidate * units)
        is_close = np.mean(rounded.divergences - best.divergences) < 100 * EXACT
        if is_close or some.loss(rounded) < allowed:
            return rounded.exponents
    return best.exponents


def _centred(exponents: Array) -> Array:
    """Return the nearest exponents of a centred model, in which each term is over one variance."""
    prior, data = np.zeros((2, exponents.shape[1]))
    lead = int(exponents[:2].min(axis=1).argmin())
    scale = int(exponents[lead].argmin())
    others = np.where(np.arange(prior.size) == scale, 0, exponents[1 - lead])
    prior[scale], data[others.argmin()] = -2, -2 * (others.min() < -0.5)
    nearer = min((prior, data), key=lambda each: np.abs(each - exponents[3]).sum())
    return np.array([prior, data, data, nearer])


def _starts(some: Observed) -> list[Array]:
    """Guess exponents from the rate at which the log of the precision changes with each global."""
    size = some.basis.shape[1]
    centred = some.values - some.values.mean(axis=1, keepdims=True)
    shared = np.broadcast_to(some.basis, (len(centred), *some.basis.shape))
    design = np.concatenate([-centred[..., None] * shared, shared, some.neighbours], axis=2)
    found = _solved(design.mT @ design, design.mT @ some.gradients[..., None])[:, :size, 0]
    rate = np.clip(np.nan_to_num(np.median(found / found[:, :1], axis=0)), -3, 3)
    rate[1:] = np.clip(rate[1:], -2 * some.prior_sd, 2 * some.prior_sd)
    rate[0] = 0
    steepest = rate * (np.abs(rate) == np.abs(rate).max())
    return [
        np.array([0 * rate, 1.5 * rate, rate, rate]),
        np.array([1.5 * steepest, 1.5 * (rate - steepest), rate - steepest, rate]),
    ]
