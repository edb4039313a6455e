"""Layout as data: groups of plots, each on a card of its own, placed on one sheet."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.marks import Box, Card, Edge, Plot

GUTTER, PADDING, HEADING = 0.6, 0.5, 2.1
"""The space between cards, inside a card and for its title, in font sizes."""
LEAD_SHARES = (1, 0.6, 0.46, 0.38)
"""The main card's share of the width, by the number of columns beside it."""
SQUARE_SHARE = 0.52
"""The largest share for a main card whose plot is about square."""
TALL = 1.1
"""A sheet whose width is less than this many times its height has one column of cards."""
FLAT = 2.5
"""A sheet whose width is more than this many times its height has more columns."""
COLUMN, FLAT_COLUMN = 5.6, 4.0
"""The sum of the groups' heights that one column holds, on a usual sheet and on a flat one."""


class Group(NamedTuple):
    """The plots of one card, each with its box in shares of that card."""

    title: str
    plots: Sequence[Plot]
    height: float = 1.0
    """The height that it needs, relative to the other groups."""
    width: float = 1.0
    """The width that its column needs, relative to the other columns."""


def beside(groups: Sequence[Group], share: float | None = None) -> tuple[list[Card], list[Plot]]:
    """Place the first group at the left, with `share` of the width, and the others in columns."""
    others = groups[1:]
    wide = _in_columns(groups, math.ceil(_height(others) / COLUMN), share)
    flat = _in_columns(groups, math.ceil(_height(others) / FLAT_COLUMN), share)
    tall = _column([2, *[1] * len(others)], 0, 1)
    cards = [
        Card(group.title, *boxes) for group, *boxes in zip(groups, wide, tall, flat, strict=True)
    ]
    return cards, [
        _padded(plot, k, group) for k, group in enumerate(groups) for plot in group.plots
    ]


def in_pixels(
    cards: Sequence[Card], plots: Sequence[Plot], sheet: Array, em: float
) -> tuple[list[Array], list[Array]]:
    """Return the left, top, right and bottom of each card and plot, as `js/layout.js` does."""
    width, height = sheet[2:] - sheet[:2]
    outer = [_placed(_box_on(card, width, height), sheet, em) for card in cards]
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
    """Convert `box` from shares of `cell` to shares of the area that contains `cell`."""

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


def _in_columns(groups: Sequence[Group], count: int, share: float | None) -> list[Box]:
    lead, *others = groups
    columns = _split(others, min(count, len(others), len(LEAD_SHARES) - 1))
    widths = np.array([max(group.width for group in column) for column in columns])
    if share is None:
        usual = LEAD_SHARES[len(columns)]
        share = usual / (usual + (1 - usual) * float(widths.mean())) if others else usual
    if others and 0 < lead.plots[0].aspect < 1.2:
        share = min(share, SQUARE_SHARE)
    sides = [share, *(share + (1 - share) * widths.cumsum()[:-1] / widths.sum()).tolist(), 1]
    boxes = [_cell(0, 0, share, 1)]
    for column, left, right in zip(columns, sides, sides[1:], strict=False):
        boxes += _column([group.height for group in column], left, right)
    return boxes


def _split(groups: Sequence[Group], count: int) -> list[Sequence[Group]]:
    """Split the groups into `count` columns so that the tallest is as low as possible."""
    if not count:
        return []
    ways = (
        [groups[start:stop] for start, stop in itertools.pairwise([0, *cuts, len(groups)])]
        for cuts in itertools.combinations(range(1, len(groups)), count - 1)
    )
    return min(ways, key=lambda columns: max(map(_height, columns)))


def _height(column: Sequence[Group]) -> float:
    return sum(group.height for group in column)


def _box_on(card: Card, width: float, height: float) -> Box:
    return card.tall if width < TALL * height else card.flat if width > FLAT * height else card.box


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
    """Return a box with half a gutter at each side that is not an edge of the sheet."""

    def edge(share: float, inwards: int) -> Edge:
        return share, inwards * GUTTER / 2 if 0 < share < 1 else 0

    return edge(left, 1), edge(top, 1), edge(right, -1), edge(bottom, -1)
