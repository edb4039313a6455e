"""The charts under a comparison: what each sampler has got for what it has spent."""

import math
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.formatting import number
from mcmc_widgets.graphics.layout import Group, beside
from mcmc_widgets.graphics.marks import Axis, Drawing, Mark, Plot, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import log_ticked, round_up, ticked
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.view.charts.chart import stacked
from mcmc_widgets.view.panel import Panel
from mcmc_widgets.view.status import Assessment

BARS, ERRORS = "efficiency", "error"
SINCE = " since the last change or burn-in"
"""The words added to the label when the bars count less cost than the panels show."""


def efficiency(assessment: Assessment | None) -> float:
    """Return the ESS divided by the evaluations that were spent on those draws."""
    if assessment is None:
        return math.nan
    trace, first = assessment.analysis.trace, assessment.analysis.first
    spent = float((trace.cost(assessment.step) - trace.cost(first)).sum())
    return assessment.ess / spent if spent else math.nan


def errors(assessment: Assessment | None) -> Array:
    """Return rows of cost and of the running mean's error, in posterior standard deviations."""
    if assessment is None:
        return np.empty((0, 2))
    trace, first = assessment.analysis.trace, assessment.analysis.first
    exact, length = trace.info.exact, trace.steps - first
    if not exact or length <= 0:
        return np.empty((0, 2))
    grid = np.unique((1.1 ** np.arange(math.log(length, 1.1))).astype(int))
    starts = np.append(0, grid[grid < length])
    steps, kind = first + np.append(starts[1:], length), kind_of(trace)
    if kind.draws_are_steps:
        is_draw = kind.is_draw(trace["accepted"][:, first + 1 :])
        values = trace["values"][:, first + 1 :] * is_draw[..., None]
        counts = np.cumsum(np.add.reduceat(is_draw.sum(axis=0), starts))
        means = np.cumsum(np.add.reduceat(values.sum(axis=0), starts), axis=0) / counts[:, None]
    else:
        steps = steps[::-3][::-1]  # Weighted points are averaged afresh for each, so use fewer.
        pools = (kind.pool(trace.until(step), first) for step in steps.tolist())
        means = np.array([each.weights @ trace.info.space.values(each.points) for each in pools])
    spent = (trace["cost"][0, steps] - trace.cost(first)).sum(axis=1)
    return xy(spent, np.sqrt(np.mean(((means - exact.mean) / exact.sd) ** 2, axis=1)))


class RaceCharts:
    """The charts that show each panel at the fixed step of its ESS."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self._panels = panels
        self._has_truth = panels[0].recording.trace.info.exact is not None
        self._plots: list[Plot] = []
        self._shown: list[tuple[Assessment | None, Array]] = [(None, errors(None))] * len(panels)

    def draw(self, *, fresh: bool) -> Drawing | None:
        """Return the drawing, or None if nothing has changed since the last one."""
        latest = [panel.statistics.latest for panel in self._panels]
        pairs = list(zip(latest, self._shown, strict=True))
        if not fresh and all(new is old[0] for new, old in pairs):
            return None
        self._shown = [old if new is old[0] else (new, errors(new)) for new, old in pairs]
        since = any(each.analysis.first for each in latest if each)
        plot, marks = self._bars([1000 * efficiency(each) for each in latest], SINCE * since)
        groups = [Group("Effective draws for the cost", [plot])]
        if self._has_truth:
            curves = [curve for _, curve in self._shown]
            groups.append(Group("Error of the running mean", [_error_plot(curves)]))
            marks += [Mark(ERRORS, "strong", curve, series(k)) for k, curve in enumerate(curves)]
        cards, plots = beside(groups, 1 / len(groups))
        plots = [plot._replace(waits=True, label=plot.name) for plot in plots]
        renewed = [] if fresh or plots == self._plots else list(range(len(cards)))
        self._plots = plots
        return Drawing(plots, fresh, [], marks, [], {}, cards=cards, renewed=renewed)

    def _bars(self, rates: Sequence[float], since: str) -> tuple[Plot, list[Mark]]:
        longest = round_up(1.5 * max([rate for rate in rates if rate > 0], default=9))
        across = ticked(0, longest, f"ESS for 1,000 evaluations{since}", 5)
        marks = []
        for k, (panel, rate) in enumerate(zip(self._panels, rates, strict=True)):
            length, said = (rate, number(rate, 3)) if rate >= 0 else (0, "no estimate yet")
            outline = xy([0, length, length, 0], [k + 0.14, k + 0.14, k + 0.86, k + 0.86])
            marks.append(Mark(BARS, "bar", outline, series(k)))
            where = xy(length + 0.015 * longest, k + 0.5)
            marks.append(Mark(BARS, "bar label", where, text=f"{panel.title}: {said}"))
        return stacked(across, {BARS: Axis(len(rates), 0)})[0], marks


def _error_plot(curves: Sequence[Array]) -> Plot:
    points = np.log10(np.concatenate([[[1000, 0.01]], *curves]))
    points = points[np.isfinite(points).all(axis=1)]
    right, bottom = math.ceil(points[:, 0].max()), max(math.floor(points[:, 1].min()), -3)
    top = min(max(math.ceil(points[:, 1].max()), 1), 4)
    across = log_ticked(10, 10.0**right, "evaluations", right - 1)
    up = log_ticked(10.0**bottom, 10.0**top, "error, in sds", top - bottom)
    return stacked(across, {ERRORS: up})[0]
