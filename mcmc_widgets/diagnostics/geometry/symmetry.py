"""Symmetries: transformations of the parameters that turn one part of a run into another.

A candidate is found by matching stretches of the chains. It passes only if applying it makes the
stretches agree. `invariance.py` then tests it against the density, where there is one.
"""

import math
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.diagnostics.finding import Cause, CauseName
from mcmc_widgets.diagnostics.geometry.sample import MAX_DRAWS, MAX_ENTRIES, sampled
from mcmc_widgets.diagnostics.wording import grouped, listed, variable_name
from mcmc_widgets.trace.statistics.analysis import Analysis, once
from mcmc_widgets.trace.statistics.estimators import r_hat

STRETCHES = 16
"""A run is cut into about this many stretches, since labels may also switch within a chain."""
APART = 3
"""The distance, in standard deviations, at which two places clearly differ."""
NOISE = 0.3
"""About the error of such a distance. A column is changed only if that gains more than this."""
AGREED = 1.15
"""The largest R-hat between transformed stretches that counts as agreement. They are short."""


class Symmetry(NamedTuple):
    """A symmetry that has passed its test, as plain data that is stored with a run."""

    name: CauseName
    constrain: tuple[int, ...]
    """The columns whose order, sign or range should be fixed."""
    others: tuple[int, ...] = ()
    """The other columns that it changes."""
    is_exact: bool = False
    """Whether the density itself was seen to stay the same."""
    joins_modes: bool = False
    """Whether it accounts for the modes that the survey found."""


class Transformation(NamedTuple):
    """Column `i` of the result is `signs[i]` times column `sources[i]`, plus `shifts[i]`."""

    sources: Indices
    signs: Vector
    shifts: Vector

    def __call__(self, values: Array) -> Array:
        return values[..., self.sources] * self.signs + self.shifts


class Regions(NamedTuple):
    """Stretches of a run, or modes, as arrays of the shape `(region, column)`."""

    centres: Array
    widths: Array

    def distances(self, values: Array, region: int) -> Array:
        """Measure how far `values` are from a region, in its standard deviations."""
        gaps = np.abs(values - self.centres[region]) / self.widths[region]
        return np.where(np.isnan(gaps), 0, gaps)


class Candidate(NamedTuple):
    """A symmetry, with the transformation that takes each of some regions to the region `base`."""

    symmetry: Symmetry
    base: int
    to_base: dict[int, Transformation]


@once
def stretches(analysis: Analysis) -> Array:
    """Cut the moving chains into `(stretch, draw, column)`, thinned to bound the cost."""
    draws = analysis.of_moving.draws[:STRETCHES]
    pieces = max(STRETCHES // len(draws), 1)
    length = draws.shape[1] // pieces
    stride = max(length * STRETCHES // (2 * MAX_DRAWS), 1)
    rows = np.arange(pieces)[:, None] * length + np.arange(0, length, stride)
    cut = draws[:, rows].reshape(len(draws) * pieces, rows.shape[1], draws.shape[2])
    return np.where(np.isfinite(cut).all(axis=(0, 1)), cut, 0)


@once
def regions(analysis: Analysis) -> Regions:
    ordered = np.sort(stretches(analysis), axis=1)
    lower, centres, upper = (ordered[:, int(q * ordered.shape[1])] for q in (0.16, 0.5, 0.84))
    return Regions(centres, (upper - lower) / 2)


@once
def label_columns(analysis: Analysis) -> Flags:
    """Mark the arrays of whole numbers that repeat a few values, such as a mixture's labels.

    When components swap, labels change their values and not their places. So they are not matched.
    """
    values, labels = stretches(analysis)[:, 0], np.zeros(len(analysis.names), bool)
    for _, columns in analysis.variables:
        own = values[:, columns]
        labels[columns] = (own == np.rint(own)).all() and len(np.unique(own)) < columns.size
    return labels


@once
def candidates(analysis: Analysis) -> list[Candidate]:
    """Find the symmetries that make the stretches of a run agree, the likeliest first."""
    if analysis.of_moving.draws[..., 0].size < MAX_DRAWS / 2 or not analysis.kind.draws_are_steps:
        return []
    parts, places = stretches(analysis), regions(analysis)
    # A stretch within which the labels switch is far wider than the rest.
    is_mixed = places.widths > APART * np.median(places.widths, axis=0)
    clean = np.flatnonzero(~is_mixed[:, ~label_columns(analysis)].any(axis=1)).tolist()
    if parts.shape[1] < STRETCHES or len(clean) < len(parts) / 2:
        return []
    # One chain in four may be somewhere else altogether, and it may be the first.
    for base in (clean[0], clean[-1]):
        found = [
            each
            for each in matched(analysis, places, base, clean)
            if len(each.to_base) > 2 / 3 * len(clean) and _makes_agree(each, parts)
        ]
        if found:
            return found
    return []


def _makes_agree(candidate: Candidate, parts: Array) -> bool:
    """Say whether the transformed stretches mix, and have the same means as those left alone."""
    columns = [*candidate.symmetry.constrain, *candidate.symmetry.others]
    moved = np.stack([move(parts[k])[:, columns] for k, move in candidate.to_base.items()])
    # A slow chain is narrow within a stretch, so moves are measured against all the stretches.
    moves = np.abs((moved - parts[list(candidate.to_base)][..., columns]).mean(axis=1))
    if np.count_nonzero((moves > APART * moved.std(axis=(0, 1))).any(axis=1)) < 2:
        return False
    changed = np.array([_changes(move)[columns] for move in candidate.to_base.values()])
    means, groups = moved.mean(axis=1), (changed, ~changed)
    one, other = (means.sum(axis=0, where=each) / each.sum(axis=0) for each in groups)
    scatter = (means - np.where(changed, one, other)).std(axis=0, ddof=2)
    error = scatter * np.sqrt(sum(1 / each.sum(axis=0) for each in groups))
    allowed = NOISE / 3 * moved.std(axis=1).mean(axis=0) + 4 * error
    return bool(
        (abs(one - other) < allowed).all() and r_hat(np.moveaxis(moved, 2, 0)).max() < AGREED
    )


def matched(
    analysis: Analysis, places: Regions, base: int, among: list[int]
) -> Iterator[Candidate]:
    """Find the regions that each kind of symmetry can take to the region `base`."""
    gaps = places.distances(places.centres, base) * ~label_columns(analysis)
    if not (far := (gaps[among] > APART).any(axis=0)).any():
        return
    # Two columns at -3 and 3 fit both a swap and a flip, and the swap is the more common.
    for name, matcher in list(MATCHERS.items())[:: -1 if far.sum() == 2 else 1]:
        to_base = {}
        for region in among:
            move = matcher(analysis, places, region, base)
            if (places.distances(move(places.centres[region]), base)[far] < APART / 2).all():
                to_base[region] = move
        if symmetry := _described(analysis, name, places, base, to_base):
            yield Candidate(symmetry, base, to_base)


def _changes(move: Transformation) -> Flags:
    return np.asarray(
        (move.sources != np.arange(len(move.signs))) | (move.signs < 0) | (move.shifts != 0)
    )


def _flip(analysis: Analysis, places: Regions, region: int, base: int) -> Transformation:
    here = places.centres[region]
    closer = places.distances(-here, base) + NOISE < places.distances(here, base)
    signs = np.where(closer & ~label_columns(analysis), -1.0, 1.0)
    return Transformation(np.arange(len(here)), signs, np.zeros(len(here)))


def _turn(analysis: Analysis, places: Regions, region: int, base: int) -> Transformation:
    turns = np.rint((places.centres[base] - places.centres[region]) / math.tau)
    # Two wide modes could be about a turn apart by chance.
    turns[(places.widths[base] > math.tau / 10) | label_columns(analysis)] = 0
    return Transformation(np.arange(len(turns)), np.ones(len(turns)), math.tau * turns)


def _swap(analysis: Analysis, places: Regions, region: int, base: int) -> Transformation:
    """Give each column the nearest free partner, beginning with the columns that differ most."""
    here, there, variables = places.centres[region], places.centres[base], analysis.variable_of
    move = Transformation(np.arange(len(here)), np.ones(len(here)), np.zeros(len(here)))
    gaps = places.distances(here, base) * ~label_columns(analysis)
    columns = np.argsort(-gaps, kind="stable")[: min((gaps > NOISE).sum(), 4 * MAX_ENTRIES)]
    free = np.ones(len(columns), bool)
    for own, column in enumerate(columns):
        width = max(places.widths[base, column], np.finfo(float).tiny)
        costs = np.abs(here[columns] - there[column]) / width
        costs += NOISE * (1.0 * (columns != column) + (variables[columns] != variables[column]))
        best = int(np.argmin(np.where(free, costs, np.inf)))
        # When two components swap, the weight p becomes 1 - p, and a difference d becomes -d.
        total = float(0 < here[column] < 1 and 0 < there[column] < 1)
        if (
            free[own]
            and abs(total - here[column] - there[column]) / width + 2 * NOISE < costs[best]
        ):
            best, move.signs[column], move.shifts[column] = own, -1, total
        move.sources[column], free[best] = columns[best], False
    return move


MATCHERS: dict[CauseName, Callable[[Analysis, Regions, int, int], Transformation]] = {
    "sign_flip": _flip,
    "angle": _turn,
    "label_switching": _swap,
}


def _described(
    analysis: Analysis,
    name: CauseName,
    places: Regions,
    base: int,
    to_base: dict[int, Transformation],
) -> Symmetry | None:
    """Choose the columns to constrain. The result is None if no column was moved far."""
    gaps = places.distances(places.centres[list(to_base)], base)
    moves = np.where((gaps > APART) & [_changes(move) for move in to_base.values()], gaps, 0)
    # A constraint works best on the column whose shortest move is longest.
    shortest = np.where(moves > 0, moves, np.inf).min(axis=0)
    columns = [int(k) for k in np.lexsort([-shortest, ~sampled(analysis)]) if moves[:, k].any()]
    if name == "label_switching":
        sources = np.array([move.sources for move in to_base.values()])
        groups = [sorted({*sources[moves[:, k] > 0, k].tolist(), k}) for k in columns]
        groups = [each for each in groups if len(each) > 1]
        # Entries that lie close together may have been matched the wrong way round.
        constrain = min(groups, key=lambda g: (_axes_spanned(analysis, g), -len(g)), default=[])
    elif name == "sign_flip":
        # Groups of columns may flip independently, as the factors of a factor model do.
        signs = np.array([move.signs for move in to_base.values()])
        patterns = {tuple(signs[:, k]): k for k in reversed(columns)}
        constrain = [k for k in columns if k in patterns.values()]
    else:
        constrain = columns
    others = tuple(k for k in columns if k not in constrain)
    return Symmetry(name, tuple(constrain), others) if constrain else None


def _axes_spanned(analysis: Analysis, columns: list[int]) -> int:
    """Count the indices in which the columns differ. Their variable counts as one more index."""
    places = []
    for column in columns:
        variable = analysis.variable_of[column]
        places.append([variable, *np.argwhere(analysis.variables[variable].columns == column)[0]])
    return sum(len(set(indices)) > 1 for indices in zip_longest(*places))


def is_crossed(analysis: Analysis, symmetry: Symmetry) -> bool:
    """Say whether the draws lie on both sides of a symmetry. If not, it does not slow them."""
    values = stretches(analysis)[..., symmetry.constrain]
    if symmetry.name == "angle":
        turns = np.ptp(analysis.info.space.value_bounds[list(symmetry.constrain)], axis=1)
        return bool(
            (np.ptp(values, axis=(0, 1)) > np.where(turns < np.inf, turns, math.tau) / 2).any()
        )
    sides = np.diff(values) if symmetry.name == "label_switching" else values
    return bool(np.ptp(np.sign(sides), axis=(0, 1)).any())


def cause_of(analysis: Analysis, symmetry: Symmetry) -> Cause:
    """Explain a symmetry, and say how to remove it."""
    name, constrain, others, is_exact, _ = symmetry
    names, columns = analysis.named(constrain), (*constrain, *others)
    opening = "This is" if is_exact else "This looks like"
    proof = "the density stays the same" if is_exact else "the chains agree"
    all_changed = grouped(analysis, columns)
    if name == "label_switching":
        columns += tuple(np.flatnonzero(label_columns(analysis)).tolist())
        entries = analysis.variables[analysis.variable_of[constrain[0]]].columns
        whole = variable_name(analysis, constrain[0]) if entries.tolist() == [*constrain] else ""
        words = (
            f"{opening} label switching: {proof} when the labels of {all_changed} are swapped. "
            f"Constrain {whole or listed(names)} to be in increasing order"
            + ("." if analysis.is_imported else f", as in ordered={[whole or names]}.")
        )
    elif name == "sign_flip":
        words = (
            f"{opening} a sign flip: {proof} when the sign of {all_changed} is reversed. If that "
            f"sign has no meaning in the model, constrain {listed(names)} to be positive."
        )
    else:
        words = f"{opening} an angle: {proof} when {' or '.join(names)} is shifted by a full turn. "
        words += (
            "Sample it as a circular variable."
            if analysis.is_imported
            else f"Give one turn of {listed(names)} as periodic=, in place of any bounds."
        )
    return Cause(name, columns, words)
