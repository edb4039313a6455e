"""Splitting, folding and rank normalisation, for arrays of the shape `(..., chain, draw)`."""

import math
from functools import cache, lru_cache

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector


def split(values: Array) -> Array:
    """Cut each chain in two. The middle draw of a chain of odd length is left out."""
    half = values.shape[-1] // 2
    return np.concatenate([values[..., :half], values[..., -half:]], axis=-2)


def pooled_chains(values: Array) -> Array:
    """Join the chains end to end."""
    return values.reshape(*values.shape[:-2], math.prod(values.shape[-2:]))


def folded(values: Array) -> Array:
    """Return the distance of each draw from the median of all the chains."""
    ordered = np.sort(pooled_chains(values))
    size = ordered.shape[-1]
    median = (ordered[..., (size - 1) // 2] + ordered[..., size // 2]) / 2
    return np.asarray(np.abs(values - median[..., None, None]))


def normal_scores(values: Array) -> Array:
    """Replace each draw by the Normal quantile of its rank among all the chains.

    Equal draws share their mean rank. Vehtari et al. (2021), equation 14.
    """
    size = math.prod(values.shape[-2:])
    flat = np.ascontiguousarray(values).reshape(-1, size)
    scores, table = np.empty(flat.shape), _quantiles(size)
    for row, order, out in zip(flat, np.argsort(flat, axis=1), scores, strict=True):
        ordered = row[order]
        edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        if len(edges) > size:
            out[order] = table[::2]
        else:
            out[order] = np.repeat(table[edges[:-1] + edges[1:] - 1], np.diff(edges))
    return scores.reshape(values.shape)


@lru_cache(maxsize=2)
def _quantiles(size: int) -> Vector:
    """Return the Normal quantiles for the ranks 1, 1.5, 2, ..., `size`."""
    shares = (np.arange(2, size + 2) / 2 - 3 / 8) / (size + 1 / 4)
    lower = np.interp(np.log(shares), *_normal_table())
    return np.concatenate([lower, -lower[-2::-1]])


@cache
def _normal_table() -> tuple[Vector, Vector]:
    """Tabulate the log of the Normal distribution function, since NumPy has no inverse of it.

    Interpolating in the table gives quantiles to within 1e-7.
    """
    z = np.linspace(-7, 0, 10_000)
    return np.log([math.erfc(each) / 2 for each in (-z / math.sqrt(2)).tolist()]), z
