"""A run's traces, posterior and autocorrelation, with matplotlib."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.names import columns_for
from mcmc_widgets.diagnostics.focus import blamed_first
from mcmc_widgets.graphics.mpl.artists import light
from mcmc_widgets.graphics.mpl.figures import Picture, literal
from mcmc_widgets.graphics.style import series
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.statistics.convergence import array_stats
from mcmc_widgets.trace.statistics.evidence import Evidence
from mcmc_widgets.trace.summary import finite_columns
from mcmc_widgets.view.contours.discrete.masses import MAX_COUNTED
from mcmc_widgets.view.contours.estimated import EstimatedReference
from mcmc_widgets.view.contours.reference import ExactReference, framing

Names: TypeAlias = str | Sequence[str] | None
AxesLike: TypeAlias = Axes | Figure | Sequence[Axes] | NDArray[np.object_]

MAX_ROWS, MAX_PAIRED, MAX_POINTS = 10, 4, 20_000


def plot_trace(
    evidence: Evidence,
    start: int,
    names: Names = None,
    *,
    warmup: bool = False,
    ax: AxesLike | None = None,
    label: str | None = None,
) -> Figure:
    """One row a parameter. Warm-up has negative numbers, and divergences are ticks at the foot."""
    trace, kind = evidence.trace, kind_of(evidence.trace)
    draws, first = kind.select(trace, start, "values"), 0
    columns, diverged = _columns(evidence, names, MAX_ROWS), trace.divergences(start)
    if warmup and start:
        before = kind.select(trace.until(start), 0, "values")
        draws, first = np.hstack([before, draws]), -before.shape[1]
    stride = max(draws.shape[1] // MAX_POINTS, 1)
    steps = np.arange(first, first + draws.shape[1], stride)
    rows = axes_rows(ax, len(columns))
    for axes, column in zip(rows, columns, strict=True):
        _lines(axes, steps, draws[:, ::stride, column], label, linewidth=0.6)
        if first:
            axes.axvspan(first, 0, color=light("muted"), alpha=0.12, linewidth=0)
        if len(diverged.step):
            foot, where = np.full(len(diverged.step), 0.04), axes.get_xaxis_transform()
            axes.plot(diverged.step - start - 1, foot, "|", color=light("violet"), transform=where)
        axes.set_ylabel(literal(trace.names[column]))
    rows[-1].set_xlabel("draw (warm-up is shaded)" if first else "draw")
    return with_legend(rows[0])


def plot_autocorrelation(
    evidence: Evidence,
    names: Names = None,
    *,
    max_lag: int = 100,
    ax: AxesLike | None = None,
    label: str | None = None,
) -> Figure:
    """One row a parameter, and one line a chain."""
    columns, draws = _columns(evidence, names, MAX_ROWS), evidence.draws
    lags = np.arange(min(as_count("max_lag", max_lag, 1) + 1, draws.shape[1]))
    rows = axes_rows(ax, len(columns))
    for axes, column in zip(rows, columns, strict=True):
        with np.errstate(all="ignore"):
            correlations = array_stats().autocorr(draws[..., column])[:, lags]
        _lines(axes, lags, correlations, label, linewidth=1.3)
        axes.axhline(0, color=light("rule"), linewidth=1, zorder=0)
        axes.set_ylabel(literal(evidence.names[column]))
    rows[0].set_title("autocorrelation", fontsize="medium")
    rows[-1].set_xlabel("lag")
    return with_legend(rows[0])


def plot_posterior(
    evidence: Evidence,
    names: Names = None,
    *,
    prior: bool = True,
    ax: AxesLike | None = None,
    label: str | None = None,
) -> Figure:
    """Densities down the diagonal and pairs below it. With `ax`, one axes for each density."""
    columns = _columns(
        evidence,
        names,
        MAX_PAIRED if names is None and ax is None else MAX_ROWS,
    )
    draws = evidence.draws
    draws = draws[:, :: max(draws[..., 0].size // MAX_POINTS, 1)].reshape(-1, len(evidence.names))
    count = len(columns)
    if ax is not None and len(_given(ax)) == count**2 > 1:
        grid = np.reshape(np.array(_given(ax), object), (count, count))
    elif ax is None and 1 < count <= MAX_PAIRED:
        side = 2.9 * count**0.8
        grid = _figure(1.2 * side, side).subplots(count, count, sharex="col")
    else:
        grid = None
    diagonal = axes_rows(ax, count, share=False) if grid is None else list(grid.diagonal())
    colour = free_colour(diagonal[0])
    for axes, column in zip(diagonal, columns, strict=True):
        _density(axes, evidence, draws[:, column], column, colour, label or "draws", prior)
        axes.set(xlabel=literal(evidence.names[column]), ylabel="", yticks=[])
    for i, j in zip(*np.tril_indices(0 if grid is None else count, -1), strict=True):
        assert grid is not None
        _pair(grid[i, j], evidence, draws, [columns[j], columns[i]], colour)
        grid[j, i].set_axis_off()
        grid[j, j].set_xlabel("")
    return with_legend(diagonal[0], None if grid is None else grid[0, -1])


def _density(
    axes: Axes, evidence: Evidence, values: Array, column: int, colour: str, label: str, prior: bool
) -> None:
    exact, whole = evidence.info.exact, evidence.info.space.integer_values[column]
    low, high = framing(values[:, None])[0]
    if exact:
        low, high = min(low, exact.limits[column, 0]), max(high, exact.limits[column, 1])
    if axes.lines:
        low, high = min(low, axes.get_xlim()[0]), max(high, axes.get_xlim()[1])
    if exact:
        for old in [each for each in axes.lines if each.get_gid() == "known"]:
            old.remove()
        x = np.linspace(low, high, 400)
        x, look = (np.unique(np.rint(x)), "_") if whole else (x, "-")
        with np.errstate(all="ignore"):
            heights = exact.marginal(column, x)
        axes.plot(x, heights, look, color=light("ink"), lw=1.2, label="exact", gid="known")
        if prior and exact.prior:
            shade = light("muted")
            axes.plot(x, exact.prior(column, x), "--", color=shade, label="prior", gid="known")
    values = values[np.isfinite(values)]
    if whole:
        axes.locator_params(axis="x", integer=True)
    if whole and high - low <= MAX_COUNTED:
        _masses(axes, values, colour, literal(label))
    elif values.size:
        _estimate(axes, values, (low, high), colour, literal(label))
    axes.set_xlim(low, high)
    axes.autoscale(axis="y")
    axes.set_ylim(bottom=0)


def _estimate(
    axes: Axes, values: Array, view: tuple[float, float], colour: str, label: str
) -> None:
    """A curve that ends where the draws do, or a bar for each of a few values."""
    # Points where the draws crowd too, or a narrow mode could fall between two.
    crowded = np.quantile(values, np.linspace(0.005, 0.995, 100))
    x = np.linspace(max(view[0], values.min()), min(view[1], values.max()), 300)
    x = np.union1d(x, crowded[(crowded > x[0]) & (crowded < x[-1])])
    density = EstimatedReference(values[:, None]).marginal(0, x)
    if density is not None:
        axes.plot(x, density, color=colour, linewidth=2, label=label)
    else:
        _masses(axes, values, colour, label)


def _masses(axes: Axes, values: Array, colour: str, label: str) -> None:
    distinct, counts = np.unique(values, return_counts=True)
    ends = np.outer(counts / values.size, [0, 1, np.nan]).ravel()
    axes.plot(np.repeat(distinct, 3), ends, color=colour, linewidth=2, label=label)


def _pair(axes: Axes, evidence: Evidence, draws: Array, pair: list[int], colour: str) -> None:
    some = draws[:: max(len(draws) // 3000, 1), pair]
    axes.plot(*some.T, ".", color=colour, markersize=3, alpha=0.3, markeredgewidth=0)
    axes.plot(*evidence.divergences.values[:, pair].T, "D", color=light("violet"), markersize=3)
    exact = None if evidence.info.space.integer_values[pair].any() else evidence.info.exact
    if exact and (contour_grid := ExactReference(exact).contour_grid(pair[0], pair[1])):
        for ring in (ring for rings in contour_grid.lines() for ring in rings):
            axes.plot(*ring.T, color=light("ink"), linewidth=0.7, scalex=False, scaley=False)
    axes.set(xlabel=literal(evidence.names[pair[0]]), ylabel=literal(evidence.names[pair[1]]))


def _columns(evidence: Evidence, names: Names, most: int) -> list[int]:
    """Those named; or all, if they fit and all is well; or else the worst `most`, worst first."""
    if not evidence.draws.shape[1]:
        raise ValueError("This run has no draws to plot yet.")
    if names is not None:
        asked = [names] if isinstance(names, str) else names
        return [i for name in asked for i in columns_for(name, evidence.names)]
    finite = finite_columns(evidence.draws)
    columns = [i for i in range(len(evidence.names)) if finite[i]]
    findings = kind_of(evidence.trace).diagnose(evidence) if len(columns) > 1 else []
    if len(columns) <= most and not any(finding.parameters for finding in findings):
        return columns
    return [i for i in blamed_first(evidence, findings) if finite[i]][:most]


def _figure(width: float, height: float) -> Figure:
    return plt.figure(figsize=(width, height), layout="constrained", FigureClass=Picture)


def _given(ax: AxesLike) -> list[Axes]:
    return list(ax.axes if isinstance(ax, Figure) else np.ravel(np.array(ax, object)))


def axes_rows(ax: AxesLike | None, count: int, *, share: bool = True) -> Sequence[Axes]:
    """One axes a parameter. A single one that was given takes them all."""
    if ax is None:
        figure = _figure(7, 1.6 + 1.2 * count)
        return list(figure.subplots(count, sharex=share, squeeze=False)[:, 0])
    given = _given(ax)
    if len(given) not in (1, count):
        raise ValueError(f"ax has {len(given)} axes, but {count} parameters are to be plotted.")
    return given * (count // len(given))


def free_colour(axes: Axes) -> str:
    used = [to_hex(each.get_color()) for each in axes.lines]
    return next((c for c in map(light, map(series, range(7))) if c not in used), light("violet"))


def _lines(axes: Axes, x: ArrayLike, chains: Array, label: str | None, **look: Any) -> None:
    """Chains have colours of their own, unless a label names the run as a whole."""
    shared = free_colour(axes)
    for k, values in enumerate(chains):
        colour = light(series(k)) if label is None else shared
        name = literal(label) if label and k == 0 else None
        axes.plot(x, values, color=colour, alpha=0.8, label=name, **look)


def with_legend(axes: Axes, legend_in: Axes | None = None) -> Figure:
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        (legend_in or axes).legend(handles, labels, frameon=legend_in is None, fontsize="small")
    figure = axes.figure
    assert isinstance(figure, Figure)
    return figure
