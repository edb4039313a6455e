"""Where the chains are now, and where they have just been."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.model.arrays import Array
from mcmc_widgets.view.ink import CLOUD, Ink
from mcmc_widgets.view.layout import MAIN
from mcmc_widgets.view.marks import Mark, xy
from mcmc_widgets.view.style import series

TRAIL = 24


def whereabouts(ink: Ink, step: int, *, slow: bool) -> Iterator[Mark]:
    timeline, view = ink.timeline, ink.view
    if timeline.declaration.independent:
        return
    values = timeline.history.all.values
    if timeline.chains > CLOUD:
        now = values[step][:, view.axes]
        if len(view.axes) == 1:
            # Each chain keeps a height of its own, along the foot of the plot.
            lanes = np.linspace(0, 0.12 * ink.backdrop.peaks[0], len(now))
            now = xy(now[:, 0], lanes)
        yield Mark(MAIN, "cloud", now, series(ink.colour), "each chain, now")
        yield from _pointer(ink, np.median(now, axis=0), np.median(values[step], axis=0), "")
        return
    recent = values[max(step - max((TRAIL if slow else 200) // timeline.chains, 4), 0) : step + 1]
    for chain in range(timeline.chains):
        colour, points = series(ink.colour + chain), recent[:, chain, view.axes]
        if len(view.axes) == 1:
            points = xy(points[-2:, 0], view.height(points[-2:, 0]))
        elif slow:
            yield Mark(MAIN, "trail", points[:-1], colour)
        else:
            yield Mark(MAIN, "recent", points, colour)
        name, own = ("chain", "") if timeline.chains == 1 else (f"chain {chain}", colour)
        name = "optimiser" if timeline.declaration.optimiser else name
        yield Mark(MAIN, "current", points[[max(len(points) - 2, 0), -1]], own, name * (chain < 8))
        yield from _pointer(ink, points[-1], None if chain else recent[-1, 0], own)


def _pointer(ink: Ink, point: Array, named: Array | None, colour: str) -> Iterator[Mark]:
    """At the edge of the view, an arrow towards a chain that is outside it."""
    x, y = ink.layout.plots[MAIN].x, ink.layout.plots[MAIN].y
    dx = (point[0] - x.at(0.5)) / (x.high - x.low)
    dy = (point[1] - y.at(0.5)) / (y.high - y.low) if len(ink.view.axes) == 2 else 0.0
    reach = max(abs(dx), abs(dy))
    if reach > 0.5:
        shares = np.array([0.4, 0.41, 0.49]) / reach
        line = np.array([(x.at(0.5 + dx * share), y.at(0.5 + dy * share)) for share in shares])
        yield Mark(MAIN, "pointer", line[1:], colour)
        if named is not None:
            yield Mark(MAIN, "label", line[:1], text=f"out of view, at {ink.view.say(named)}")
