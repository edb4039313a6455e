"""The reverse of a funnel: a non-centred effect whose data fix its product with its scale.

The standardised effect must then fall as the scale rises, along a thin curved ridge
(Papaspiliopoulos, Roberts and Sköld 2007).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.diagnostics.finding import Cause
from mcmc_widgets.diagnostics.geometry.sample import arrays, sample, scores, some_of
from mcmc_widgets.diagnostics.wording import MAX_LISTED, grouped, variable_name
from mcmc_widgets.trace.statistics.analysis import Analysis

PINNED = 0.2
"""The most of the variance of an effect's log that may be left once its scales are known."""
ONE_SIDED = 0.99
"""The share of its draws that a pinned effect has on one side of zero."""
STANDARD = (0.2, 3.0)
"""The root mean square of an array that has a standard Normal prior lies in between."""
MAX_LOCAL = 8
"""Arrays that are tried as the scales of an array's single entries."""


class Pinning(NamedTuple):
    scale: int
    """The one that all entries share."""
    effects: Indices
    """The one that shows it best comes first."""
    local: Indices
    """The scale that each of those has to itself, as in a horseshoe. It may be empty."""
    left: float
    """The share of the variance that is left, for the most tightly pinned."""

    def cause(self, analysis: Analysis) -> Cause:
        effect, scale = int(self.effects[0]), analysis.names[self.scale]
        name = variable_name(analysis, effect)
        if not len(self.local):
            return Cause(
                "pinned",
                (self.scale, *self.effects.tolist()),
                f"The cause is that the data fix {scale} × {name} closely, so "
                f"{grouped(analysis, self.effects)} must shrink as {scale} rises. Centre {name}: "
                f"sample the effect itself, with {scale} in its prior.",
            )
        local = variable_name(analysis, int(self.local[0]))
        pairs = np.column_stack([self.local, self.effects]).ravel().tolist()
        which = grouped(analysis, self.effects)
        some = which if len(self.effects) <= MAX_LISTED else "those entries"
        # Centring is no cure: an entry near zero is pinned too, whenever its own scale is large.
        return Cause(
            "pinned",
            (*pairs, self.scale),
            f"The cause is that the data fix {scale} × {local} × {name} closely, so {which} must "
            f"shrink as {local} rises. If the model is linear with Normal errors, integrate {name} "
            f"out and sample only its scales. Otherwise centre just {some}, by sampling those "
            "products themselves. That helps, but may leave a few divergences.",
        )


def pinning_of(analysis: Analysis, scales: Sequence[int]) -> Pinning | None:
    """The tightest that has one of these columns as its shared scale."""
    rows = sample(analysis)
    positive = [c for c in arrays(analysis) if rows[some_of(c)].min() > 0]
    found: list[Pinning] = []
    for columns in arrays(analysis):
        entries = rows[some_of(columns)]
        size = np.sqrt(np.mean(entries**2))
        if entries.min() < 0 < entries.max() and STANDARD[0] < size < STANDARD[1]:
            alike = [each for each in positive if len(each) == len(columns)][:MAX_LOCAL]
            found += _pinnings(analysis, columns, scales, alike)
    # Without its local scale, a product is pinned only loosely, so the tightest has them all.
    return min(found, key=lambda each: each.left, default=None)


def _pinnings(
    analysis: Analysis, columns: Indices, scales: Sequence[int], alike: list[Indices]
) -> Iterator[Pinning]:
    rows, none = sample(analysis), np.empty(0, np.intp)
    entries = rows[some_of(columns)]
    # A shared mean moves every entry too, and taking off the entries' own mean removes it.
    _, logs = _one_sided(entries - entries.mean(axis=0))
    kept, raw_logs = _one_sided(rows[columns] if alike else entries[:0])
    for scale in scales:
        is_positive = rows[scale].min() > 0
        shared = np.log(rows[scale]) if is_positive else rows[scale]
        # It may be a standard deviation or a variance.
        left = np.min([_left(logs, power * shared) for power in (1, 0.5)], axis=0)
        pinned = _tightest(left)
        if len(pinned) >= max(len(entries) / 4, 2) and scale not in columns:
            # Entries near the mean are pinned as tightly as the rest, but do not show it.
            shown = np.abs(scores(analysis) @ scores(analysis)[scale])[columns]
            yield Pinning(scale, columns[np.argsort(-shown)], none, float(left.min()))
        for local in alike if is_positive else ():
            # A local scale must explain what the shared scale alone does not.
            own = np.log(rows[local[kept]])
            left = np.maximum(_left(raw_logs, shared + own), _left(raw_logs + shared, own))
            if len(pinned := kept[_tightest(left)]) and scale not in local:
                yield Pinning(scale, columns[pinned], local[pinned], float(left.min()))


def _one_sided(entries: Array) -> tuple[Indices, Array]:
    """The entries that keep clear of zero, and the logs of their sizes."""
    kept = np.flatnonzero(np.abs(np.sign(entries).mean(axis=1)) > 2 * ONE_SIDED - 1)
    return kept, np.log(np.abs(entries[kept]))


def _left(logs: Array, log_scales: Array) -> Vector:
    """The variance of the log of each product, as a share of that of the effect alone."""
    shares: Vector = (logs + log_scales).var(axis=1) / logs.var(axis=1)
    return np.nan_to_num(shares, nan=np.inf)


def _tightest(left: Vector) -> Indices:
    return np.argsort(left, kind="stable")[: np.count_nonzero(left < PINNED)]
