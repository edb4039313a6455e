"""Layout as data: groups of plots, each on a card of its own, placed on one sheet."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.marks import Box, Card, Edge, Plot

GUTTER, PADDING, HEADING = 0.6, 0.5, 2.1
"""In font sizes: between cards, inside one, and for its title."""
MAX_IN_COLUMN = 3
LEAD_SHARES = (1, 0.6, 0.46, 0.38)
"""Of the width, for the leading card, by the number of columns beside it."""
SQUARE_SHARE = 0.52
"""The most that it takes if it has no use for more width than height."""
TALL = 1.1
"""A sheet that is less than so many times as wide as high has its cards one above another."""


class Group(NamedTuple):
    """The plots of one card, each with its box in shares of that card."""

    title: str
    plots: Sequence[Plot]
    height: float = 1.0
    """In proportion to the others in its column."""


def beside(groups: Sequence[Group], share: float | None = None) -> tuple[list[Card], list[Plot]]:
    """The first group at the left, with `share` of the width, and the others in columns by it."""
    lead, *others = groups
    columns = min(-(-len(others) // MAX_IN_COLUMN), len(LEAD_SHARES) - 1)
    share = share or LEAD_SHARES[columns]
    if others and 0 < lead.plots[0].aspect < 1.2:
        share = min(share, SQUARE_SHARE)
    wide = [_cell(0, 0, share, 1)]
    sides = np.linspace(share, 1, columns + 1).tolist()
    for k in range(columns):
        column = others[len(others) * k // columns : len(others) * (k + 1) // columns]
        wide += _column([group.height for group in column], sides[k], sides[k + 1])
    tall = _column([2, *[1] * len(others)], 0, 1)
    cards = [Card(group.title, *boxes) for group, *boxes in zip(groups, wide, tall, strict=True)]
    return cards, [
        _padded(plot, k, group) for k, group in enumerate(groups) for plot in group.plots
    ]


def in_pixels(
    cards: Sequence[Card], plots: Sequence[Plot], sheet: Array, em: float
) -> tuple[list[Array], list[Array]]:
    """Left, top, right and bottom of each card and each plot. `js/layout.js` does the same."""
    width, height = sheet[2:] - sheet[:2]
    outer = [_placed(card.tall if width < TALL * height else card.box, sheet, em) for card in cards]
    inner = [box.copy() for box in outer]
    for plot in plots:
        if plot.aspect:
            box = _placed(plot.box, inner[plot.card], em)
            size, shares = box[2:] - box[:2], np.array(plot.box)[:, 0]
            spare = np.maximum(size - size[::-1] * [plot.aspect, 1 / plot.aspect], 0)
            spare /= 2 * (shares[2:] - shares[:2])
            inner[plot.card] += np.append(spare, -spare)
    return outer, [_placed(plot.box, inner[plot.card], em) for plot in plots]


def within(cell: Box, box: Box) -> Box:
    """`box`, which is given in shares of `cell`, in the shares that `cell` is given in."""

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


def _placed(box: Box, room: Array, em: float) -> Array:
    shares, ems = np.array(box).T
    return np.asarray(np.tile(room[:2], 2) + shares * np.tile(room[2:] - room[:2], 2) + ems * em)


def _padded(plot: Plot, card: int, group: Group) -> Plot:
    top = HEADING if group.title else PADDING
    inside: Box = ((0, PADDING), (0, top), (1, -PADDING), (1, 0))
    return plot._replace(box=within(inside, plot.box), card=card)


def _column(heights: Sequence[float], left: float, right: float) -> list[Box]:
    edges = (np.cumsum([0, *heights]) / np.cumsum(heights)[-1]).tolist()
    return [_cell(left, top, right, bottom) for top, bottom in itertools.pairwise(edges)]


def _cell(left: float, top: float, right: float, bottom: float) -> Box:
    """With half a gutter at each side that is not the sheet's own."""

    def edge(share: float, inwards: int) -> Edge:
        return share, inwards * GUTTER / 2 if 0 < share < 1 else 0

    return edge(left, 1), edge(top, 1), edge(right, -1), edge(bottom, -1)
