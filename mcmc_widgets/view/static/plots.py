"""A run's traces, posterior and autocorrelation, with seaborn."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.typing import NDArray

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.names import columns_for
from mcmc_widgets.diagnostics.diagnose import diagnose
from mcmc_widgets.diagnostics.focus import blamed_first
from mcmc_widgets.graphics.mpl.artists import light
from mcmc_widgets.graphics.mpl.figures import Picture, literal
from mcmc_widgets.graphics.style import series
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.estimators import autocorrelation
from mcmc_widgets.trace.summary import finite_columns
from mcmc_widgets.view.contours import kde
from mcmc_widgets.view.contours.estimated import MAX_COUNTED
from mcmc_widgets.view.contours.exact import ExactReference
from mcmc_widgets.view.contours.reference import HUGE, framing

Names: TypeAlias = str | Sequence[str] | None
AxesLike: TypeAlias = Axes | Figure | Sequence[Axes] | NDArray[np.object_]

MAX_ROWS, MAX_PAIRED, MAX_POINTS, BINS = 10, 4, 20_000, 40

draw_lines = partial(sns.lineplot, estimator=None, sort=False, legend=False)
"""Seaborn's `lineplot`, set to join the points as given. By default it averages equal x."""


def plot_trace(
    analysis: Analysis,
    start: int,
    names: Names = None,
    *,
    warmup: bool = False,
    ax: AxesLike | None = None,
    label: str | None = None,
) -> Figure:
    """Plot each parameter's draws in a row. Warm-up has negative numbers, and ticks mark
    divergences.
    """
    trace, kind = analysis.trace, kind_of(analysis.trace)
    draws, first = kind.select(trace, start, "values"), 0
    columns, diverged = _columns(analysis, names, MAX_ROWS), trace.divergences(start)
    if warmup and start:
        before = kind.select(trace.until(start), 0, "values")
        draws, first = np.hstack([before, draws]), -before.shape[1]
    draws = analysis.unwrapped(draws)  # An angle would jump at each turn.
    stride = max(draws.shape[1] // MAX_POINTS, 1)
    steps = np.arange(first, first + draws.shape[1], stride)
    rows = axes_rows(ax, len(columns))
    for axes, column in zip(rows, columns, strict=True):
        _lines(axes, steps, draws[:, ::stride, column], label, width=0.6)
        if first:
            axes.axvspan(first, 0, color=light("muted"), alpha=0.12, linewidth=0)
        if len(diverged.step):
            sns.rugplot(x=diverged.step - start - 1, height=0.06, color=light("violet"), ax=axes)
        axes.set_ylabel(literal(trace.names[column]))
    rows[-1].set_xlabel("draw (warm-up is shaded)" if first else "draw")
    return with_legend(rows[0])


def plot_autocorrelation(
    analysis: Analysis,
    names: Names = None,
    *,
    max_lag: int = 100,
    ax: AxesLike | None = None,
    label: str | None = None,
) -> Figure:
    """Plot each parameter's autocorrelation in a row, with one line for each chain."""
    columns, draws = _columns(analysis, names, MAX_ROWS), analysis.draws
    lags = np.arange(min(as_count("max_lag", max_lag, 1) + 1, draws.shape[1]))
    rows = axes_rows(ax, len(columns))
    for axes, column in zip(rows, columns, strict=True):
        with np.errstate(all="ignore"):
            correlations = autocorrelation(draws[..., column])[:, lags]
        _lines(axes, lags, correlations, label, width=1.3)
        axes.axhline(0, color=light("rule"), linewidth=1, zorder=0)
        axes.set_ylabel(literal(analysis.names[column]))
    rows[0].set_title("autocorrelation", fontsize="medium")
    rows[-1].set_xlabel("lag")
    return with_legend(rows[0])


def plot_posterior(
    analysis: Analysis,
    names: Names = None,
    *,
    prior: bool = True,
    ax: AxesLike | None = None,
    label: str | None = None,
) -> Figure:
    """Plot marginal densities on the diagonal of a grid, and pairs of parameters below it.

    If `ax` has one axes for each parameter, only the densities are drawn.
    """
    columns = _columns(analysis, names, MAX_PAIRED if names is None and ax is None else MAX_ROWS)
    draws = analysis.draws
    draws = draws[:, :: max(draws[..., 0].size // MAX_POINTS, 1)].reshape(-1, len(analysis.names))
    count = len(columns)
    if ax is not None and len(_given(ax)) == count**2 > 1:
        grid = np.reshape(np.array(_given(ax), object), (count, count))
    elif ax is None and 1 < count <= MAX_PAIRED:
        side = 2.9 * count**0.8
        grid = _subplots((1.2 * side, side), count, count, "col")
    else:
        grid = None
    diagonal = axes_rows(ax, count, share=False) if grid is None else list(grid.diagonal())
    colour = free_colour(diagonal[0])
    for axes, column in zip(diagonal, columns, strict=True):
        _density(axes, analysis, draws[:, column], column, colour, label or "draws", prior)
        axes.set(xlabel=literal(analysis.names[column]), ylabel="", yticks=[])
    for i, j in zip(*np.tril_indices(0 if grid is None else count, -1), strict=True):
        assert grid is not None
        _pair(grid[i, j], analysis, draws, [columns[j], columns[i]], colour)
        grid[j, i].set_axis_off()
        grid[j, j].set_xlabel("")
    return with_legend(diagonal[0], None if grid is None else grid[0, -1])


def _density(
    axes: Axes, analysis: Analysis, values: Array, column: int, colour: str, label: str, prior: bool
) -> None:
    exact, whole = analysis.info.exact, analysis.info.space.integer_values[column]
    ranges = [framing(values), *([exact.limits[column]] if exact else [])]
    view = np.quantile([*ranges, axes.get_xlim()] if axes.has_data() else ranges, [0, 1])
    if exact:
        for old in [each for each in axes.lines if each.get_gid() == "known"]:
            old.remove()
        x = np.linspace(view[0], view[1], 400)
        x, look = (np.unique(np.rint(x)), "_") if whole else (x, "-")
        with np.errstate(all="ignore"):
            heights = exact.marginal(column, x)
        known: dict[str, Any] = {"gid": "known", "zorder": 3, "linewidth": 1.2}
        axes.plot(x, heights, look, color=light("ink"), label="exact", **known)
        if prior and exact.prior:
            axes.plot(x, exact.prior(column, x), "--", color=light("muted"), label="prior", **known)
    if whole:
        axes.locator_params(axis="x", integer=True)
    if (values := values[np.abs(values) < HUGE]).size:
        _estimate(axes, values, view, whole, color=colour, label=literal(label))
    axes.autoscale(axis="y")
    axes.set(xlim=view, ylim=(0, None))


def _estimate(axes: Axes, values: Array, view: Vector, whole: bool, **look: Any) -> None:
    """Draw a density curve over a faint histogram, or only bars if there are few values."""
    histogram = partial(sns.histplot, x=values, color=look["color"], linewidth=0, ax=axes)
    # The curve and the bars end with the draws. Points at quantiles resolve a narrow mode.
    low, high = np.clip(view, values.min(), values.max())
    crowded = np.quantile(values, np.linspace(0.005, 0.995, 100)).clip(low, high)
    x = np.union1d(np.linspace(low, high, 300), crowded)
    is_counted = whole and np.ptp(view) <= MAX_COUNTED
    # Seaborn's own kernel estimate is half of the true density at a bound.
    if is_counted or (density := kde.density(values, x)) is None:
        bins = {"discrete": True} if is_counted else {"bins": BINS + 1, "binrange": view}
        histogram(stat="probability", shrink=0.85, alpha=0.5, label=look["label"], **bins)
        return
    # Whole numbers need bins of a whole width, or some bins would hold one more value than others.
    width = math.ceil((high - low) / BINS) if whole else (high - low) / BINS
    weights, ends = np.full(values.size, 1 / values.size), (low - whole / 2, high + whole / 2)
    histogram(weights=weights, binrange=ends, binwidth=width, stat="frequency", alpha=0.15)
    draw_lines(x=x, y=density, linewidth=2, ax=axes, **look)


def _pair(axes: Axes, analysis: Analysis, draws: Array, pair: list[int], colour: str) -> None:
    for (x, y), look in (
        (draws[:: max(len(draws) // 3000, 1), pair].T, {"color": colour, "alpha": 0.3, "s": 6}),
        (
            analysis.divergences.values[:, pair].T,
            {"color": light("violet"), "marker": "D", "s": 12},
        ),
    ):
        sns.scatterplot(x=x, y=y, linewidth=0, ax=axes, **look)
    exact, whole = analysis.info.exact, analysis.info.space.integer_values
    if exact and not whole[pair].any():
        grid = ExactReference(exact, whole).contour_grid(pair[0], pair[1])
        for ring in itertools.chain(*grid.lines()) if grid else ():
            axes.plot(*ring.T, color=light("ink"), linewidth=0.7, scalex=False, scaley=False)
    axes.set(xlabel=literal(analysis.names[pair[0]]), ylabel=literal(analysis.names[pair[1]]))


def _columns(analysis: Analysis, names: Names, most: int) -> list[int]:
    """Return the columns to plot: the named ones, or by default up to `most` of them.

    If there are too many, or a finding names a parameter, the worst come first.
    """
    if not analysis.draws.shape[1]:
        raise ValueError("This run has no draws to plot yet.")
    if names is not None:
        asked = [names] if isinstance(names, str) else names
        return [i for name in asked for i in columns_for(name, analysis.names)]
    finite = finite_columns(analysis.draws)
    columns = [i for i in range(len(analysis.names)) if finite[i]]
    findings = diagnose(analysis) if len(columns) > 1 else []
    if len(columns) <= most and not any(finding.parameters for finding in findings):
        return columns
    return [i for i in blamed_first(analysis, findings) if finite[i]][:most]


def _subplots(size: tuple[float, float], rows: int, columns: int, share: Any) -> NDArray[Any]:
    """Make a figure with a grid of axes. Seaborn's style is applied to these alone."""
    with sns.axes_style("ticks", {"axes.spines.top": False, "axes.spines.right": False}):
        figure = plt.figure(figsize=size, layout="constrained", FigureClass=Picture)
        return figure.subplots(rows, columns, sharex=share, squeeze=False)


def _given(ax: AxesLike) -> list[Axes]:
    return list(ax.axes if isinstance(ax, Figure) else np.ravel(np.array(ax, object)))


def axes_rows(ax: AxesLike | None, count: int, *, share: bool = True) -> Sequence[Axes]:
    """Return one axes for each of `count` parameters. If `ax` is a single axes, all of them share
    it.
    """
    if ax is None:
        return list(_subplots((7, 1.6 + 1.2 * count), count, 1, share)[:, 0])
    given = _given(ax)
    if len(given) not in (1, count):
        raise ValueError(f"ax has {len(given)} axes, but {count} parameters are to be plotted.")
    return given * (count // len(given))


def free_colour(axes: Axes) -> str:
    """Return the first colour of the series that no line or bar on `axes` has."""
    used = {to_hex(each.get_color()) for each in axes.lines}
    used |= {to_hex(each.get_facecolor()) for each in axes.patches}
    return next((c for c in map(light, map(series, range(7))) if c not in used), light("violet"))


def _lines(axes: Axes, x: NDArray[Any], chains: Array, label: str | None, width: float) -> None:
    """Draw a line for each chain. With a `label` they share one colour, and otherwise each has its
    own.
    """
    numbers, shared = range(len(chains)), free_colour(axes)
    palette = {k: light(series(k)) if label is None else shared for k in numbers}
    rows = {"x": np.tile(x, len(chains)), "y": chains.ravel(), "hue": np.repeat(numbers, len(x))}
    draw_lines(**rows, palette=palette, alpha=0.8, lw=width, label=literal(label or ""), ax=axes)


def with_legend(axes: Axes, legend_in: Axes | None = None) -> Figure:
    """Give the figure a legend with one entry for each label, and return the figure."""
    named = {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    if named:
        (legend_in or axes).legend(
            named.values(), named, frameon=legend_in is None, fontsize="small"
        )
    figure = axes.figure
    assert isinstance(figure, Figure)
    return figure
