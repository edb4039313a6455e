"""The charts under a comparison: what each sampler has got for what it has spent."""

import math
from collections.abc import Sequence

import numpy as np

from mcmc_widgets.model.arrays import Array
from mcmc_widgets.samplers.words import number
from mcmc_widgets.view.marks import Axis, Drawing, Mark, Plot, xy
from mcmc_widgets.view.panel import Panel
from mcmc_widgets.view.style import series
from mcmc_widgets.view.ticks import decades, round_up, ticked


def efficiency(panel: Panel, step: int) -> float:
    """The smallest ESS for each evaluation that went into it. A kept candidate counts as one."""
    block, first = panel.timeline.history.all, min(panel.first(step), step)
    spent = float((block.cost[step] - block.cost[first]).sum())
    independent = panel.timeline.declaration.independent
    ess = int(block.accepted[first + 1 : step + 1].sum()) if independent else panel.verdict.ess
    return ess / spent if spent else math.nan


def errors(panel: Panel, step: int) -> Array:
    """Rows of cost and error: how far the running mean is from the truth, in posterior sds."""
    timeline, first = panel.timeline, panel.first(step)
    exact = timeline.target and timeline.target.exact
    if not exact or step <= first:
        return np.empty((0, 2))
    block = timeline.history.all.cut(first + 1, step + 1)
    grid = np.unique((1.1 ** np.arange(math.log(block.length, 1.1))).astype(int))
    starts = np.append(0, grid[grid < block.length])
    ends = np.append(starts[1:], block.length)
    values, counts = block.values, ends * timeline.chains
    if timeline.declaration.independent:
        values = values * block.accepted[..., None]
        counts = np.cumsum(np.add.reduceat(block.accepted.astype(int), starts).sum(axis=1))
    means = np.cumsum(np.add.reduceat(values, starts).sum(axis=1), axis=0) / counts[:, None]
    spent = (block.cost[ends - 1] - timeline.history.all.cost[first]).sum(axis=1)
    return xy(spent, np.sqrt(np.mean(((means - exact.mean) / exact.sd) ** 2, axis=1)))


def charts(panels: Sequence[Panel], steps: Sequence[int]) -> Drawing:
    target = panels[0].timeline.target
    known = bool(target and target.exact)
    rates = [1000 * efficiency(panel, step) for panel, step in zip(panels, steps, strict=True)]
    longest = round_up(1.05 * max([rate for rate in rates if rate > 0], default=9))
    across = ticked(0, longest, "ESS for 1,000 evaluations", 5)
    box = ((0, 1.0), (0, 0.5), (0.45 if known else 1, -1.5), (1, -3.1))
    plots, marks = [Plot(box, across, Axis(len(panels), 0))], []
    for k, (panel, rate) in enumerate(zip(panels, rates, strict=True)):
        length, said = (rate, number(rate, 3)) if rate >= 0 else (0, "no estimate")
        outline = xy([0, length, length, 0], [k + 0.56, k + 0.56, k + 0.92, k + 0.92])
        marks.append(Mark(0, "bar", outline, series(k)))
        marks.append(Mark(0, "label", xy(0.01 * longest, k + 0.3), text=f"{panel.title}: {said}"))
    if known:
        curves = [np.log10(errors(panel, step)) for panel, step in zip(panels, steps, strict=True)]
        points = np.concatenate([[[3, -2]], *curves])
        points = points[np.isfinite(points).all(axis=1)]
        right, bottom = math.ceil(points[:, 0].max()), max(math.floor(points[:, 1].min()), -3)
        top = min(max(math.ceil(points[:, 1].max()), 1), 4)
        beside = ((0.45, 5.5), (0, 0.5), (1, -2.6), (1, -3.1))
        plots.append(
            Plot(beside, decades(1, right, "evaluations"), decades(bottom, top, "error, in sds"))
        )
        marks += [Mark(1, "strong", curve, series(k)) for k, curve in enumerate(curves)]
    return Drawing(plots, True, marks, [], [], {})
