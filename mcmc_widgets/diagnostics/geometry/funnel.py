"""A funnel: effects that narrow as their scale falls (Neal 2003; Betancourt and Girolami 2015)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.diagnostics.finding import Cause
from mcmc_widgets.diagnostics.geometry.sample import (
    MIN_DRAWS,
    MIN_ENTRIES,
    arrays,
    sample,
    scores,
    some_of,
    unit_scores,
)
from mcmc_widgets.diagnostics.wording import MAX_LISTED, grouped, variable_name
from mcmc_widgets.trace.statistics.analysis import Analysis

END = 0.15
"""The share of the draws, by their scale, that counts as the neck, and as the mouth."""
NARROWING = 2.2
"""How many times as wide as its neck a funnel's mouth is. A scale that the data fix to a fifth
of itself, and which gives no trouble, makes it 1.9."""
LONE_NARROWING = 3.5
"""The same for one column alone, whose width is measured with more noise."""
FILLED = 0.55
"""The most that the lower quartile of the distances from the axis may be of the upper, in the
mouth. It is 0.28 for a Normal, and near 1 between the two arms of a banana."""
LOOSE = 0.7
"""The least that an entry's interquartile range in the neck may be of its typical distance from
the other entries. It is 2 for one that is as often above them as below."""
STANDARD = 0.25
"""How near to 1 the root mean square of a standard Normal array comes."""
TILTED = 0.5
"""The rank correlation with the scale past which a column moves with it, rather than narrows."""
TWIN = 0.7
"""The rank correlation past which an effect is taken to be built from another column."""
MIN_CHAINS = 3
"""With fewer, it is usual for one chain to have most of the neck."""
MAX_SHOWN = 9
"""Entries that are searched for such a twin."""


class Funnel(NamedTuple):
    scale: int
    effects: Indices
    """The one that shows it best comes first."""
    narrowing: float
    falls: bool
    """Whether the neck is where the scale is low. For a precision it is high."""
    local: tuple[int, ...] = ()
    """Where `scale` is only the first effect's, the scales of the others."""

    def cause(self, analysis: Analysis) -> Cause:
        effects = grouped(analysis, self.effects)
        scale = variable_name(analysis, self.scale) if self.local else analysis.names[self.scale]
        whole = analysis.variables[analysis.variable_of[self.effects[0]]].columns.size
        some = effects if len(self.effects) <= MAX_LISTED else "those entries"
        name = variable_name(analysis, self.effects[0]) if whole == len(self.effects) else some
        verb = "narrow" if " and " in effects else "narrows"
        return Cause(
            "funnel",
            (self.scale, *self.effects.tolist(), *self.local),
            f"{effects} {verb} as {scale} {'falls' if self.falls else 'rises'}: non-centre {name}. "
            "That is, sample a standard Normal in its place, then scale and shift it.",
        )


def funnel_of(analysis: Analysis, scale: int) -> Funnel | None:
    """The funnel that has this column as its scale, unless it is already non-centred."""
    rows = sample(analysis)
    by_scale = np.argsort(rows[scale], kind="stable")
    order = _without_repeats(rows, by_scale)
    end = round(END * len(order))
    low, high = order[:end], order[-end:]
    widening = _width(rows[:, high]) / _width(rows[:, low])
    found = sorted(_collapsing(analysis, scale, low, high), key=lambda each: -each.narrowing)
    passing = _without_repeats(rows, _without_a_sojourn(analysis, by_scale))
    for funnel in found or _narrowing_alone(analysis, scale, passing):
        # A funnel in a quantity that is only computed from the sampled ones does no harm.
        ratios = widening if funnel.falls else 1 / widening
        if not _has_twin(analysis, funnel, ratios, shared=bool(found)):
            return funnel if found else _with_its_fellows(analysis, funnel)
    return None


def _without_repeats(rows: Array, order: Indices) -> Indices:
    """One point at which a chain was held for long would pass for a neck."""
    moved = np.append(True, (rows[:, 1:] != rows[:, :-1]).any(axis=0))[order]
    return order[moved] if moved.sum() >= MIN_DRAWS else order


def _collapsing(analysis: Analysis, scale: int, low: Indices, high: Indices) -> Iterator[Funnel]:
    """Arrays whose entries close in on one another, wherever their common mean may be."""
    rows = sample(analysis)
    for columns in arrays(analysis):
        # In a flat vector, such as x[0], ..., x[9], the scale is one of the entries.
        columns = columns[columns != scale]
        # Positive entries that all shrink together are no closer to one another for that.
        entries = rows[some_of(columns)]
        entries = np.log(entries) if entries.min() > 0 else entries
        at_low, at_high = (_deviations(entries[:, end]) for end in (low, high))
        ratio = np.median(at_high.std(axis=0)) / np.median(at_low.std(axis=0))
        falls = bool(ratio > 1)
        neck, mouth = (at_low, at_high) if falls else (at_high, at_low)
        narrowing = float(ratio if falls else 1 / ratio)
        if not NARROWING < narrowing < np.inf:
            continue
        # Entries that shrink in a fixed pattern are pinned by their data, not loose in a funnel.
        loose = np.median(_width(neck) / np.median(np.abs(neck), axis=1)) > LOOSE
        # Nor is it a funnel when the data squeeze a standard Normal as its scale rises.
        size = np.sqrt(np.mean(entries[:, high if falls else low] ** 2))
        squeezed = abs(size - 1) < STANDARD and not (falls and rows[scale].min() > 0)
        if loose and not squeezed and _is_filled(mouth):
            shown = _width(rows[np.ix_(columns, high)]) / _width(rows[np.ix_(columns, low)])
            best = np.argsort(-shown if falls else shown, kind="stable")
            yield Funnel(scale, columns[best], narrowing, falls)


def _without_a_sojourn(analysis: Analysis, order: Indices) -> Indices:
    """Without a chain that has most of the neck: where it lingers, every column looks narrow."""
    chains, end = len(analysis.of_moving.draws), round(END * len(order))
    chain_of = order // (len(order) // chains)
    counts = np.bincount(chain_of[:end])
    lingers = chains >= MIN_CHAINS and counts.max() > end / 2
    return order[chain_of != counts.argmax()] if lingers else order


def _narrowing_alone(analysis: Analysis, scale: int, order: Indices) -> list[Funnel]:
    """Columns that each narrow, about a centre that stays put. `order` sorts the draws by scale."""
    rows, end = sample(analysis), round(END * len(order))
    ratios = _width(rows[:, order[-end:]]) / _width(rows[:, order[:end]])
    columns = np.flatnonzero((ratios > LONE_NARROWING) & np.isfinite(ratios))
    columns = columns[np.abs(scores(analysis)[columns] @ scores(analysis)[scale]) < TILTED]
    columns = columns[[_tapers(rows[column, order]) for column in columns]]
    columns = columns[np.argsort(-ratios[columns], kind="stable")]
    return [Funnel(scale, columns, float(ratios[columns[0]]), True)] if len(columns) else []


def _tapers(values: Vector) -> bool:
    """Whether draws in the order of their scale widen steadily, and evenly on both sides."""
    end = round(END * len(values))
    neck, middle, mouth = (_width(part[None])[0] for part in np.split(values, [end, -end]))
    lower, upper = np.quantile(values[-end:], [0.1, 0.9]) - np.median(values[:end])
    even = min(-lower, upper) > max(-lower, upper) / LONE_NARROWING
    return bool(neck < middle < mouth and even and _is_filled(values[None, -end:]))


def _has_twin(analysis: Analysis, funnel: Funnel, narrowings: Vector, *, shared: bool) -> bool:
    """Whether the effects follow columns that do not narrow, as `mu + tau * z` follows `z`."""
    rows = sample(analysis)[some_of(funnel.effects)]
    steady = narrowings < np.sqrt(NARROWING)
    steady[[funnel.scale, *funnel.effects]] = False
    some = slice(None, None, -(-len(rows) // MAX_SHOWN))
    forms = [rows[some], *([_deviations(rows)[some]] if shared else [])]
    for form in forms:
        related = np.abs(scores(analysis) @ unit_scores(form).T) * steady[:, None]
        # A mean that they all follow is no twin: they have different ones.
        twins = related.argmax(axis=0)[related.max(axis=0) > TWIN].tolist()
        if len(twins) > len(form) / 2 and len(set(twins)) >= min(len(form), 2):
            return True
    # A product with a wide scale, as in a horseshoe, follows its twin only in sign.
    signs = rows[0] > 0
    return bool(
        0 < signs.mean() < 1 and ((sample(analysis) > 0) == signs).all(axis=1)[steady].any()
    )


def _with_its_fellows(analysis: Analysis, funnel: Funnel) -> Funnel:
    """Where each entry has a scale of its own, as in a horseshoe, all the entries that narrow."""
    rows, effect = sample(analysis), int(funnel.effects[0])
    scales, effects = (
        analysis.variables[analysis.variable_of[column]].columns.ravel()
        for column in (funnel.scale, effect)
    )
    if len(scales) != len(effects) or len(scales) < MIN_ENTRIES:
        return funnel
    if np.argmax(scales == funnel.scale) != np.argmax(effects == effect):
        return funnel
    ordered = np.take_along_axis(rows[effects], np.argsort(rows[scales], axis=1), axis=1)
    end = round(END * rows.shape[1])
    ratios = _width(ordered[:, -end:]) / _width(ordered[:, :end])
    others = (ratios > NARROWING) & (effects != effect)
    local = tuple(scales[others].tolist())
    return funnel._replace(effects=np.array([effect, *effects[others]]), local=local)


def _deviations(rows: Array) -> Array:
    return np.asarray(rows - rows.mean(axis=0))


def _width(rows: Array) -> Vector:
    """The interquartile range of each row."""
    ordered, quarter = np.sort(rows, axis=1), rows.shape[1] // 4
    return np.asarray(ordered[:, -1 - quarter] - ordered[:, quarter])


def _is_filled(mouth: Array) -> bool:
    distances = np.abs(mouth - np.median(mouth, axis=1, keepdims=True))
    from_middle = np.abs(mouth - np.quantile(mouth, [0.1, 0.9], axis=1).mean(axis=0)[:, None])
    quartiles = (np.quantile(each, [0.25, 0.75], axis=1) for each in (distances, from_middle))
    return all(np.median(lower / upper) < FILLED for lower, upper in quartiles)
