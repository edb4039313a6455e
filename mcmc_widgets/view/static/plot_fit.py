"""A run's model on its data, with seaborn."""

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mcmc_widgets.graphics.mpl.artists import light
from mcmc_widgets.graphics.mpl.figures import literal
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.trace.statistics.analysis import Analysis, pooled
from mcmc_widgets.view.static.plots import AxesLike, axes_rows, draw_lines, free_colour, with_legend

CURVES, FAN = 1000, 30
"""The number of draws that the band is computed from, and the number that are drawn as curves."""
BAND = 90
"""The percentage of the curves that the band holds."""


def plot_fit(analysis: Analysis, *, ax: AxesLike | None = None, label: str | None = None) -> Figure:
    """Plot the data, the median curve, a band that holds 90% of the curves, and a few single
    curves.
    """
    fit = analysis.info.target.fit if analysis.info.target else None
    if fit is None:
        raise ValueError(
            "This run's target has no fit. Give it one, as in Target(..., fit=Fit(curve, x, y))."
        )
    if not analysis.draws.shape[1]:
        raise ValueError("This run has no draws to plot yet.")
    curves = np.array([fit.at(fit.grid, each) for each in pooled(analysis.draws, CURVES)])
    curves[~np.isfinite(curves)] = np.nan
    (axes,) = axes_rows(ax, 1)
    colour = free_colour(axes)
    if not any(each.get_gid() == "data" for each in axes.get_children()):
        _data(axes, fit)
    x, numbers = np.meshgrid(fit.grid, np.arange(len(curves)))
    name = literal(label) if label else f"median and {BAND}% band"
    band = {"estimator": "median", "errorbar": ("pi", BAND), "err_kws": {"linewidth": 0}}
    draw_lines(x=x.ravel(), y=curves.ravel(), color=colour, lw=2, label=name, ax=axes, **band)
    fan = slice(None, None, max(len(curves) // FAN, 1))
    # The band sets the limits, so that one wild curve cannot flatten the others.
    bounds = axes.dataLim.frozen()
    rows = {"x": x[fan].ravel(), "y": curves[fan].ravel(), "units": numbers[fan].ravel()}
    draw_lines(**rows, color=colour, alpha=0.15, linewidth=0.7, ax=axes)
    axes.dataLim.set(bounds)
    axes.autoscale_view()
    axes.set(xlabel=literal(fit.labels[0]), ylabel=literal(fit.labels[1]))
    if fit.has_dates:
        axes.xaxis_date()
        axes.tick_params(axis="x", labelrotation=20)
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
    look = {"s": 18 if x.size <= 200 else 4, "color": light("ink"), "linewidth": 0, "zorder": 3}
    seen = fit.seen[fit.rows]
    for rows, alpha, label in ((seen, 1.0, name), (~seen, 0.25, "not yet seen")):
        sns.scatterplot(x=x[rows], y=y[rows], alpha=alpha, label=label, gid="data", ax=axes, **look)
