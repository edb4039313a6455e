"""A run's model on its data, with matplotlib."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from mcmc_widgets.graphics.mpl.artists import light
from mcmc_widgets.graphics.mpl.figures import literal
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.trace.statistics.evidence import Evidence, pooled
from mcmc_widgets.view.static.plots import AxesLike, axes_rows, free_colour, with_legend

CURVES, FAN = 1000, 30
"""How many draws the band is of, and how many of them have their own curve."""
BAND = 0.9


def plot_fit(evidence: Evidence, *, ax: AxesLike | None = None, label: str | None = None) -> Figure:
    """The data, under the median curve, a band that holds 90% of the curves, and a few of them."""
    fit = evidence.info.target.fit if evidence.info.target else None
    if fit is None:
        raise ValueError(
            "This run's target has no fit. Give it one, as in Target(..., fit=Fit(curve, x, y))."
        )
    if not evidence.draws.shape[1]:
        raise ValueError("This run has no draws to plot yet.")
    curves = np.array([fit.at(fit.grid, each) for each in pooled(evidence.draws, CURVES)])
    curves[~np.isfinite(curves)] = np.nan
    low, median, high = np.quantile(curves, [(1 - BAND) / 2, 0.5, (1 + BAND) / 2], axis=0)
    (axes,) = axes_rows(ax, 1)
    colour = free_colour(axes)
    if not any(each.get_gid() == "data" for each in axes.get_children()):
        _data(axes, fit)
    fan = [np.column_stack([fit.grid, each]) for each in curves[:: max(len(curves) // FAN, 1)]]
    axes.add_collection(LineCollection(fan, colors=colour, alpha=0.15, lw=0.7), autolim=False)
    axes.fill_between(fit.grid, low, high, color=colour, alpha=0.2, linewidth=0)
    name = literal(label) if label else f"median and {BAND:.0%} band"
    axes.plot(fit.grid, median, color=colour, linewidth=2, label=name)
    axes.set(xlabel=literal(fit.labels[0]), ylabel=literal(fit.labels[1]))
    return with_legend(axes)


def _data(axes: Axes, fit: Fit) -> None:
    if fit.y is None:
        edges, density = fit.histogram
        shade = light("muted")
        axes.stairs(density, edges, fill=True, color=shade, alpha=0.3, label="data", gid="data")
        return
    x, y = fit.x[fit.rows], fit.y[fit.rows]
    if fit.yerr is not None:
        axes.vlines(x, y - fit.yerr[fit.rows], y + fit.yerr[fit.rows], light("muted"), lw=1)
    name = "data" if x.size == fit.x.size else f"{x.size:,} of {fit.x.size:,} rows"
    axes.scatter(x, y, 18 if x.size <= 200 else 4, light("ink"), zorder=3, label=name, gid="data")
