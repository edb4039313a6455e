"""Layout as data: groups of plots, each made for a box of its own, placed on one sheet."""

from collections.abc import Sequence

import numpy as np

from mcmc_widgets.graphics.marks import Box, Edge, Plot


def within(cell: Box, box: Box) -> Box:
    """`box`, which is given in shares of `cell`, in shares of the sheet."""

    def placed(edge: Edge, low: Edge, high: Edge) -> Edge:
        share, ems = edge
        return low[0] + share * (high[0] - low[0]), low[1] + share * (high[1] - low[1]) + ems

    left, top, right, bottom = cell
    return (
        placed(box[0], left, right),
        placed(box[1], top, bottom),
        placed(box[2], left, right),
        placed(box[3], top, bottom),
    )


def stacked(groups: Sequence[Sequence[Plot]], heights: Sequence[float]) -> list[Plot]:
    """The groups one above another, in these proportions, and with their left edges in line."""
    edges = (np.cumsum([0, *heights]) / sum(heights)).tolist()
    indent = max(plot.box[0][1] for group in groups for plot in group if plot.box[0][0] == 0)
    plots = []
    for group, top, bottom in zip(groups, edges, edges[1:], strict=False):
        cell: Box = ((0, 0), (top, 0), (1, 0), (bottom, 0))
        for plot in group:
            left = (0, indent) if plot.box[0][0] == 0 else plot.box[0]
            plots.append(plot._replace(box=within(cell, (left, *plot.box[1:]))))
    return plots
