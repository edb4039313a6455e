"""A funnel: effects that narrow as their scale falls (Neal 2003; Betancourt and Girolami 2015).

An array is in a funnel when the spread of its entries, within one draw, almost fixes the scale.
A sampler can then change the scale only as fast as it can change all the entries together.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.diagnostics.finding import Cause
from mcmc_widgets.diagnostics.geometry.sample import (
    MIN_DRAWS,
    MIN_ENTRIES,
    RELATED,
    sample,
    sampled,
    scores,
    some_of,
    unit_scores,
)
from mcmc_widgets.diagnostics.wording import MAX_LISTED, grouped, variable_name
from mcmc_widgets.model.maps.hierarchy import HierarchicalCoordinates, Hierarchy
from mcmc_widgets.trace.statistics.analysis import Analysis

TRACKS = 0.8
"""The rank correlation between a scale and its effects' spread, past which they form a funnel."""
END = 0.15
"""The share of the draws in a funnel's narrow end (the neck), and in its wide end (the mouth)."""
NARROWING = 3.5
"""The least ratio of a single column's width in the mouth to its width in the neck."""
FILLED = 0.55
"""The largest ratio of the lower to the upper quartile of the distances from a funnel's axis.
The ratio is 0.28 for a Normal, and near 1 for the two arms of a banana, which is not a funnel."""
FIXED_PATTERN = 0.5
"""The most of the entries' spread that may follow the same pattern in every draw."""
STANDARD = 0.25
"""How near to 1 the root mean square of an array of standard Normals comes."""
STEADY = 1.5
"""A column that widens by less than this factor from the neck to the mouth does not narrow."""
FOLLOWS = 0.7
"""The rank correlation past which an effect is taken to be built from another column."""


class Funnel(NamedTuple):
    scale: int
    effects: Indices
    """The effect that shows the funnel best comes first."""
    strength: float
    """The rank correlation of the effects' spread with the scale."""
    falls: bool = True
    """Whether the neck is where the scale is low. For a precision it is where that is high."""
    in_steps: bool = False
    """Whether the differences between neighbouring entries narrow, as in a time series."""
    local: tuple[int, ...] = ()
    """If each effect has its own scale, the scales of all but the first."""

    def cause(self, analysis: Analysis) -> Cause:
        effects, name = grouped(analysis, self.effects), variable_name(analysis, self.effects[0])
        scale = variable_name(analysis, self.scale) if self.local else analysis.names[self.scale]
        way = "falls" if self.falls else "rises"
        if self.in_steps:
            words = (
                f"the steps between neighbouring entries of {effects} narrow as {scale} {way}. "
                f"Non-centre the steps: sample them as standard Normals, and build {name} from "
                "the scaled steps."
            )
        else:
            if analysis.variables[analysis.variable_of[self.effects[0]]].columns.size > len(
                self.effects
            ):
                name = effects if len(self.effects) <= MAX_LISTED else "those entries"
            words = (
                f"the spread of {effects} narrows as {scale} {way}. Non-centre {name}: sample "
                "standard Normals instead, then scale and shift them."
            )
        if analysis.info.target and not hierarchies(analysis):
            words += (
                " Or let warm-up try to remove the funnel: use mw.sample with nuts, no step_size "
                "and reparameterize=True, which are the defaults."
            )
        sizes = analysis.of_moving["ess_bulk"]
        order = self.effects.tolist()
        order = order if self.local else sorted(order, key=lambda column: sizes[column])
        return Cause("funnel", (self.scale, *order, *self.local), f"The cause is a funnel: {words}")


def hierarchies(analysis: Analysis) -> list[Hierarchy]:
    """Return the maps with which warm-up removed a funnel, for the chains that have one."""
    metrics = analysis.info.metrics
    return [each.hierarchy for each in metrics if isinstance(each, HierarchicalCoordinates)]


def funnels_of_arrays(analysis: Analysis) -> Iterator[Funnel]:
    """Find the arrays whose entries, or whose steps from entry to entry, form a funnel."""
    is_sampled = sampled(analysis)
    for _, columns in analysis.variables:
        if columns.size >= MIN_ENTRIES and is_sampled[columns].all():
            # A time series runs along the longest axis.
            entries = np.moveaxis(columns, np.argmax(columns.shape), -1).ravel()
            plain, steps = (_funnel_in(analysis, entries, in_steps) for in_steps in (False, True))
            # The steps of exchangeable effects narrow too, but show the scale less precisely.
            if steps and not (plain and 1 - plain.strength < 2 * (1 - steps.strength)):
                yield steps
            elif plain:
                yield plain


def _funnel_in(analysis: Analysis, columns: Indices, in_steps: bool) -> Funnel | None:
    rows = sample(analysis)

    def deviations(columns: Indices) -> Array:
        entries = rows[some_of(columns, adjacent=in_steps)]
        # Positive entries that all shrink together are no closer to one another in their logs.
        entries = np.log(entries) if entries.min() > 0 else entries
        return np.diff(entries, axis=0) if in_steps else entries - entries.mean(axis=0)

    # In a flat vector, such as x[0], ..., x[9], the scale and a few other parameters are among the
    # entries. A median is not misled by them.
    found = deviations(columns)
    rough = np.median(np.abs(found - np.median(found, axis=0)), axis=0)
    tracking = scores(analysis) @ unit_scores(rough[None])[0] * sampled(analysis)
    scale = int(np.argmax(np.abs(tracking)))
    if len(columns := columns[columns != scale]) < MIN_ENTRIES:
        return None
    found = deviations(columns)
    spread = np.sqrt(np.square(found).mean(axis=0))
    strength = max(tracking[scale], scores(analysis)[scale] @ unit_scores(spread[None])[0], key=abs)
    falls, standardised = bool(strength > 0), np.nan_to_num(found / spread)
    # The spread of a few entries is a noisy measure of the scale, but still shrinks with it.
    by_scale = np.argsort(rows[scale] if falls else -rows[scale], kind="stable")
    narrows = np.median(_widening(found[:, by_scale])) > STEADY**2
    if not (abs(strength) > TRACKS or (narrows and _has_mixed(analysis, columns))):
        return None
    # Entries that shrink in a fixed pattern are pinned by their data, and not free in a funnel.
    is_pinned = np.square(standardised.mean(axis=1)).mean() > FIXED_PATTERN
    # Nor is it a funnel when the data squeeze standard Normals as their scale rises.
    mouth = rows[some_of(columns)][:, spread >= np.quantile(spread, 1 - END)]
    is_standard = abs(np.sqrt(np.mean(mouth**2)) - 1) < STANDARD
    is_squeezed = is_standard and not (falls and rows[scale].min() > 0)
    funnel = Funnel(scale, columns, abs(strength), falls, in_steps)
    if is_pinned or is_squeezed or _is_non_centred(analysis, funnel, standardised):
        return None
    return funnel


def funnels_of_columns(analysis: Analysis, scales: Sequence[int]) -> Iterator[Funnel]:
    """Find single columns that narrow with one of `scales`, about a centre that stays in place."""
    rows = sample(analysis)
    for scale in scales:
        order = _free_draws(analysis, np.argsort(rows[scale], kind="stable"))
        ratios = _widening(rows[:, order])
        columns = np.flatnonzero((ratios > NARROWING) & np.isfinite(ratios) & sampled(analysis))
        columns = columns[np.abs(scores(analysis)[columns] @ scores(analysis)[scale]) < RELATED]
        columns = columns[[_tapers(rows[column, order]) for column in columns]]
        if not len(columns):
            continue
        columns = columns[np.argsort(-ratios[columns], kind="stable")]
        distances = np.abs(rows[columns[:1]] - np.median(rows[columns[0]]))
        funnel = Funnel(scale, columns, float(unit_scores(distances)[0] @ scores(analysis)[scale]))
        is_real = funnel.strength > RELATED or _has_mixed(analysis, columns[:1])
        if is_real and not _is_non_centred(analysis, funnel, rows[columns]):
            yield _with_local_scales(analysis, funnel)


def _has_mixed(analysis: Analysis, columns: Indices) -> bool:
    """Say whether the columns have mixed too well to look like a weak funnel by chance."""
    return bool(np.median(analysis.of_moving["ess_bulk"][columns]) > 8 * len(analysis.moving))


def _free_draws(analysis: Analysis, order: Indices) -> Indices:
    """Leave out repeats, and a chain that has most of the neck. Either makes any column narrow."""
    rows, chains = sample(analysis), len(analysis.of_moving.draws)
    chain_of = order // (len(order) // chains)
    counts = np.bincount(chain_of[: round(END * len(order))])
    if chains > 2 and counts.max() > counts.sum() / 2:
        order = order[chain_of != counts.argmax()]
    moved = np.append(True, (rows[:, 1:] != rows[:, :-1]).any(axis=0))[order]
    return order[moved] if moved.sum() >= MIN_DRAWS else order


def _tapers(values: Vector) -> bool:
    """Say whether draws in the order of their scale widen steadily, and evenly on both sides."""
    end = round(END * len(values))
    neck, middle, mouth = np.split(values, [end, -end])
    lower, upper = np.quantile(mouth, [0.1, 0.9]) - np.median(neck)
    is_even = min(-lower, upper) > max(-lower, upper) / NARROWING
    centres = np.median(mouth), np.quantile(mouth, [0.1, 0.9]).mean()
    quartiles = (np.quantile(np.abs(mouth - centre), [0.25, 0.75]) for centre in centres)
    is_filled = all(inner < FILLED * outer for inner, outer in quartiles)
    return bool(_width(neck) < _width(middle) < _width(mouth) and is_even and is_filled)


def _is_non_centred(analysis: Analysis, funnel: Funnel, standardised: Array) -> bool:
    """Say whether the effects follow columns that do not narrow, as `mu + tau * z` follows `z`.

    A funnel in a quantity that is only computed from the sampled ones does no harm.
    """
    rows = sample(analysis)
    order = np.argsort(rows[funnel.scale], kind="stable")
    steady = _widening(rows[:, order if funnel.falls else order[::-1]]) < STEADY
    steady[[funnel.scale, *funnel.effects]] = False
    some = standardised[:: -(-len(standardised) // 9)]
    related = np.abs(scores(analysis) @ unit_scores(some).T) * steady[:, None]
    # A mean that they all follow does not count: each must follow a different column.
    followed = related.argmax(axis=0)[related.max(axis=0) > FOLLOWS].tolist()
    if len(followed) > len(some) / 2 and len(set(followed)) >= min(len(some), 2):
        return True
    # A product with a wide scale, as in a horseshoe, follows its standard Normal only in sign.
    signs = rows[funnel.effects[0]] > 0
    return bool(0 < signs.mean() < 1 and ((rows > 0) == signs).all(axis=1)[steady].any())


def _with_local_scales(analysis: Analysis, funnel: Funnel) -> Funnel:
    """If each entry has its own scale, as in a horseshoe, add the other entries that narrow."""
    rows, effect = sample(analysis), int(funnel.effects[0])
    scales, effects = (
        analysis.variables[analysis.variable_of[column]].columns.ravel()
        for column in (funnel.scale, effect)
    )
    if len(scales) != len(effects) or not ((scales == funnel.scale) & (effects == effect)).any():
        return funnel
    ordered = np.take_along_axis(rows[effects], np.argsort(rows[scales], axis=1), axis=1)
    others = (_widening(ordered) > STEADY**2) & (effects != effect)
    local = tuple(scales[others].tolist())
    return (
        funnel._replace(effects=np.array([effect, *effects[others]]), local=local)
        if local
        else funnel
    )


def _widening(rows: Array) -> Vector:
    """Divide the width of each row's last draws by the width of its first draws."""
    end = round(END * rows.shape[1])
    return _width(rows[:, -end:]) / _width(rows[:, :end])


def _width(values: Array) -> Array:
    """Return the interquartile range along the last axis."""
    ordered, quarter = np.sort(values), values.shape[-1] // 4
    return np.asarray(ordered[..., -1 - quarter] - ordered[..., quarter])
