"""The reverse of a funnel: a non-centred effect whose data fix its product with its scale.

The standardised effect must then fall as the scale rises, along a thin curved ridge
(Papaspiliopoulos, Roberts and Sköld 2007).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.diagnostics.finding import Cause
from mcmc_widgets.diagnostics.geometry.sample import arrays, sample, scores, some_of
from mcmc_widgets.diagnostics.wording import grouped, variable_name
from mcmc_widgets.trace.statistics.analysis import Analysis

PINNED = 0.2
"""An effect is pinned if its scales explain all but this share of the variance of its log."""
ONE_SIDED = 0.99
"""The share of its draws that a pinned effect has on one side of zero."""
STANDARD = (0.2, 3.0)
"""The range of the root mean square for an array that may have a standard Normal prior."""

Pinnings = Iterator[tuple[float, Cause]]
"""Causes, each after the share of the variance that is left in its most tightly pinned entry."""


def pinning_of(analysis: Analysis, scales: Sequence[int]) -> Cause | None:
    """Find the most tightly pinned array that has one of these columns as its shared scale."""
    rows = sample(analysis)
    positive = [c for c in arrays(analysis) if rows[some_of(c)].min() > 0]
    found: list[tuple[float, Cause]] = []
    for columns in arrays(analysis):
        entries = rows[some_of(columns)]
        size = np.sqrt(np.mean(entries**2))
        if entries.min() < 0 < entries.max() and STANDARD[0] < size < STANDARD[1]:
            found += _by_shared_scale(analysis, columns, scales)
            for local in (each for each in positive if len(each) == len(columns)):
                found += _by_local_scales(analysis, columns, scales, local)
    # Without its local scale, a product is pinned only loosely, so the tightest has them all.
    return min(found)[1] if found else None


def _by_shared_scale(analysis: Analysis, columns: Indices, scales: Sequence[int]) -> Pinnings:
    rows, name = sample(analysis), variable_name(analysis, columns[0])
    entries = rows[some_of(columns)]
    # A shared mean moves every entry too, and taking off the entries' own mean removes it.
    _, logs = _one_sided(entries - entries.mean(axis=0))
    for scale, tau in zip(scales, analysis.named(scales), strict=True):
        shared = np.log(rows[scale]) if rows[scale].min() > 0 else rows[scale]
        # It may be a standard deviation or a variance.
        left = np.minimum(_left(logs, shared), _left(logs, shared / 2))
        if np.count_nonzero(left < PINNED) >= max(len(entries) / 4, 2) and scale not in columns:
            # Entries near the mean are pinned as tightly as the rest, but do not show it.
            shown = np.abs(scores(analysis)[columns] @ scores(analysis)[scale])
            words = (
                f"The cause is that the data fix {tau} × {name} closely, so "
                f"{grouped(analysis, columns)} must shrink as {tau} rises. Centre {name}: sample "
                f"the effect itself, with {tau} in its prior."
            )
            yield left.min(), Cause("pinned", (scale, *columns[np.argsort(-shown)].tolist()), words)


def _by_local_scales(
    analysis: Analysis, columns: Indices, scales: Sequence[int], local: Indices
) -> Pinnings:
    """Try a scale for each entry beside the shared one, as in a horseshoe."""
    rows = sample(analysis)
    kept, logs = _one_sided(rows[columns])
    name, lam = variable_name(analysis, columns[0]), variable_name(analysis, local[0])
    for scale in (each for each in scales if rows[each].min() > 0 and each not in local):
        shared, own = np.log(rows[scale]), np.log(rows[local[kept]])
        # A local scale must explain what the shared scale alone does not.
        left = np.maximum(_left(logs, shared + own), _left(logs + shared, own))
        if len(pinned := kept[np.argsort(left, kind="stable")[: (left < PINNED).sum()]]):
            pairs = np.column_stack([local[pinned], columns[pinned]]).ravel().tolist()
            # Centring is no cure: an entry near zero is pinned too, when its own scale is large.
            words = (
                f"The cause is that the data fix {analysis.names[scale]} × {lam} × {name} closely, "
                f"so {grouped(analysis, columns[pinned])} must shrink as {lam} rises. If the model "
                f"is linear with Normal errors, integrate {name} out and sample only its scales. "
                "Otherwise centre just those entries, by sampling the products themselves. That "
                "helps, but may leave a few divergences."
            )
            yield left.min(), Cause("pinned", (*pairs, scale), words)


def _one_sided(entries: Array) -> tuple[Indices, Array]:
    """Return the entries that keep clear of zero, and the logs of their sizes."""
    kept = np.flatnonzero(np.abs(np.sign(entries).mean(axis=1)) > 2 * ONE_SIDED - 1)
    return kept, np.log(np.abs(entries[kept]))


def _left(logs: Array, log_scales: Array) -> Vector:
    """Return the variance of the log of each product, as a share of that of the effect alone."""
    shares: Vector = (logs + log_scales).var(axis=1) / logs.var(axis=1)
    return np.nan_to_num(shares, nan=np.inf)
