"""A mixture's data, coloured by the component that each row is now assigned to."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices
from mcmc_widgets.graphics.marks import Mark, rectangles, xy
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.space import Space
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment

COLOURS = ("pink", "green", "olive", "sky", "violet", "red")
"""The colours of the components. Blue and orange are left for the curves over them."""


def label_columns(space: Space, rows: int) -> Indices | None:
    """Return the columns of the first vector with a small integer for each data row, or None."""
    vectors = np.array([name.partition("[")[0] for name in space.names])
    whole, widths = space.integer_values, np.diff(space.value_bounds)[:, 0]
    for name in dict.fromkeys(vectors[whole].tolist()):
        columns = np.flatnonzero(vectors == name)
        if len(columns) == rows > 1 and (whole & (widths <= len(COLOURS)))[columns].all():
            return columns
    return None


class Labels(Layer):
    """The first chain's labels: on the points, or as shares of each bar of a sample's histogram."""

    def __init__(self, plot: str, fit: Fit, columns: Indices) -> None:
        self._plot, self._fit, self._columns = plot, fit, columns

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace, fit = moment.trace, self._fit
        labels, name = trace["values"][0, -1, self._columns], trace.names[self._columns[0]]
        bounds = trace.info.space.value_bounds[self._columns]
        values = range(round(bounds.min() + 0.5), round(bounds.max() + 0.5))
        for value, colour in zip(values, COLOURS, strict=False):
            text = f"{name.partition('[')[0]} = {value}"
            if fit.y is None:
                bars = self._bars(labels < value, labels <= value)
                yield Mark(self._plot, "labelled bars", bars, colour, text)
            else:
                rows = fit.rows[labels[fit.rows] == value]
                yield Mark(self._plot, "labelled", xy(fit.x[rows], fit.y[rows]), colour, text)

    def _bars(self, below: Flags, within: Flags) -> Array:
        """Return bars from the histogram of the rows `below` up to that of the rows `within`."""
        x, edges = self._fit.x, self._fit.histogram[0]
        widths = np.diff(edges)
        low, high = (
            np.histogram(x[rows], edges)[0] / (x.size * widths) for rows in (below, within)
        )
        return rectangles(edges[:-1] + 0.06 * widths, low, edges[1:] - 0.06 * widths, high)
