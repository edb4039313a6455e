"""One step in full, as marks, from whichever fields of `Step` it filled in."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Mark, pieces, xy
from mcmc_widgets.graphics.style import STYLES
from mcmc_widgets.model.maps.hierarchy import HierarchicalCoordinates
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.caption import is_only_redrawn
from mcmc_widgets.view.kinds import kind_name
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer, PosteriorView
from mcmc_widgets.view.moment import Moment

SDS = 2
BELL_SDS, BELL_HEIGHT = np.linspace(-3, 3, 61), 0.3
"""The points of a one-parameter proposal's curve, in sds, and its share of the plot's height."""
NAMES = {
    "spread": f"proposal, {SDS} sd",
    "drift": "drift",
    "path": "trajectory",
    "others": "other points",
    "links": "link",
}
IN_FULL = 4
"""The number of chains whose step is drawn in full."""


class Move(PosteriorLayer):
    """The step on screen. At speed, and for a population, only its other points are drawn."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        if not (moment.step and moment.shows_step and (moment.slow or moment.yielded)):
            return
        marks = StepMarks(self.view, moment.trace, moment.full.coordinates)
        for chain, step in enumerate(moment.full.steps[:IN_FULL]):
            if not moment.slow or moment.kind.ends:
                yield from marks.walkers(step)
            elif kind_name(moment.trace) == "candidates":  # It comes from no point of a chain.
                yield from marks.candidate(step)
            else:
                yield from marks.move(chain, step)


class StepMarks:
    """A converter from the fields of steps, given in `coordinates`, to marks."""

    def __init__(self, view: PosteriorView, trace: Trace, coordinates: Coordinates) -> None:
        self._view, self._projection = view, view.projection
        self._trace, self._coordinates = trace, coordinates
        self._names = {**NAMES, **trace.info.declaration.labels}
        self._flat = not view.projection.is_plane

    def walkers(self, step: Step) -> Iterator[Mark]:
        if step.others is not None and len(step.others):
            yield Mark(MAIN, "others", self._place(step.others), text=self._names["others"])

    def move(self, chain: int, step: Step) -> Iterator[Mark]:
        if is_only_redrawn(self._trace, self._projection, step):
            step = Step(step.position)  # The proposal and its verdict are of other parameters.
        start = self._coordinates.from_user(self._trace["position"][chain, -2])
        end = step.position if step.proposal is None else step.proposal
        centre = start if step.drift is None else start + step.drift
        placed = self._place([start, centre, end])
        here, there = placed[0], placed[2]
        lanes = (here[1] + self._view.peaks[0] * 0.04 * lane for lane in range(9))

        def level(points: Array) -> Array:
            """Give points a level lane of their own, if the plot has only one parameter."""
            return xy(points[:, 0], next(lanes, here[1])) if self._flat else points

        if step.spread is not None and self._flat:
            yield Mark(MAIN, "bell", self._bell(centre, step.spread), text="proposal, scaled")
        elif step.spread is not None:
            yield Mark(MAIN, "spread", self._ring(centre, step.spread), text=self._names["spread"])
        if step.links:
            lines = [level(self._place(link)) for link in step.links[: 3 if self._flat else None]]
            if self._flat and step.heights:
                lines[0][:, 1] = step.heights[0] * here[1]
            yield Mark(MAIN, "link", pieces(lines), text=self._names["links"])
        for name, arrow in (step.arrows or {}).items():
            tip = start + (arrow() if callable(arrow) else arrow)
            yield Mark(MAIN, "arrow", level(self._place([start, tip])), text=name)
        if step.drift is not None:
            yield Mark(MAIN, "drift", level(placed[:2]), text=self._names["drift"])
            yield Mark(MAIN, "jump", level(placed[1:]), text="noise")
        elif step.path is None:
            yield Mark(MAIN, "jump", placed[1:])
        if step.path is not None:
            yield from self._trajectory(step, step.path)
        yield from self.walkers(step)
        if self._flat:
            yield Mark(MAIN, "stem", pieces([xy(x, [0, y]) for x, y in (here, there)]))
        if step.proposal is not None or not step.accepted:
            yield from self._verdict(step, placed[2:], ("accepted", "rejected"), placed[1])

    def _verdict(
        self, step: Step, where: Array, names: tuple[str, str], origin: Vector | None = None
    ) -> Iterator[Mark]:
        if step.divergent:
            return  # Its mark is a lasting one.
        if (line := self._view.pointer_to(where[0], origin)) is not None:
            # The verdict is drawn at the edge instead, at the tip of an arrow.
            text = f"proposed out of view, at {self._projection.say_plotted(where[0])}"
            if self._flat:  # There, height means density, so the tip has the proposal's own.
                line[2, 1] = min(line[2, 1], where[0, 1])
            where, span = line[2:], STYLES["pending"].span
            yield Mark(MAIN, "arrow", line[1:], "orange", span=span)
            yield Mark(MAIN, "label", line[:1], "orange", text, span)
        yield Mark(MAIN, "pending", where)
        if math.isnan(step.u) and not self._trace.info.declaration.accept_test:
            yield Mark(MAIN, "accepted", where, text="the chosen point")
            return
        # Both, one of them empty, so that the legend is whole from the first step.
        yield Mark(MAIN, "accepted", where[: int(step.accepted)], text=names[0])
        yield Mark(MAIN, "rejected", where[: int(not step.accepted)], text=names[1])

    def candidate(self, step: Step) -> Iterator[Mark]:
        where = self._place([step.position if step.proposal is None else step.proposal])
        if self._flat and self._view.ceiling is not None:
            ceiling = self._view.ceiling(where[:, 0])
            yield Mark(MAIN, "stem", xy(where[0, 0], [0, ceiling[0]]), span=(0, 0.5))
            where = xy(where[:, 0], step.u * ceiling)
        elif self._flat:
            where[:, 1] = 0.05 * self._view.peaks[0]
        yield from self._verdict(step, where, ("kept", "thrown away"))

    def _trajectory(self, step: Step, path: Array) -> Iterator[Mark]:
        points, name = self._place(path), self._names["path"]
        if step.stages is None:
            yield Mark(MAIN, "path", points, text=name)
            return
        stages = np.array(step.stages)
        rounds, origin = int(stages.max()), int(stages.argmin())
        for stage in range(1, rounds + 1):
            own = np.flatnonzero(stages == stage)
            if own.size:
                outward = [own[0] - 1, *own] if own[0] > origin else [own[-1] + 1, *own[::-1]]
                span = (0.1 + 0.55 * (stage - 1) / rounds, 0.1 + 0.55 * stage / rounds)
                colour, text = ("", name) if stage % 2 else ("orange", "every other doubling")
                yield Mark(MAIN, "path", points[outward], colour, text, span)

    def _ring(self, centre: Vector, spread: float | Array) -> Array:
        """Return the ellipse that is the projection of the proposal's ellipsoid on the plot."""
        moves = SDS * self._widest_moves(centre, spread)
        if len(moves) == 1:
            return self._place([centre - moves[0], centre + moves[0]])[[0, 0, 1, 0, 0]]
        return self._place(np.concatenate([centre[None], centre + moves, centre - moves]))

    def _bell(self, centre: Vector, spread: float | Array) -> Array:
        """Return the proposal's density along the one axis, scaled to a fixed height."""
        move = self._widest_moves(centre, spread)[0]
        x = self._place(centre + np.outer(BELL_SDS, move))[:, 0]
        density = np.exp(-(BELL_SDS**2) / 2) / np.abs(np.gradient(self._projection.even(0, x)))
        density = np.nan_to_num(density / density[BELL_SDS.size // 2], posinf=0)
        heights = BELL_HEIGHT * self._view.peaks[0] * density
        return xy([x[0], *x, x[-1]], [0, *heights, 0])

    def _widest_moves(self, centre: Vector, spread: float | Array) -> Array:
        """Return, as rows, the moves of one sd of the proposal that go farthest on screen."""
        is_matrix = isinstance(spread, np.ndarray) and spread.ndim == 2
        factor = np.asarray(spread) if is_matrix else (spread * self._directions(centre.size)).T
        return self._view.widest_moves(self._coordinates.to_user, centre, factor)

    def _directions(self, dim: int) -> Array:
        """Return unit moves as rows: all of them, or only those that can show on screen."""
        coordinates, scale = self._coordinates, self._coordinates.scale
        turned = coordinates.low_rank is not None or (scale is not None and scale.ndim == 2)
        bent = (
            isinstance(coordinates, HierarchicalCoordinates)
            or not self._trace.info.space.aligned_dim
        )
        which = (
            np.arange(dim)
            if turned or bent or dim <= len(self._view.axes)
            else np.sort(self._view.axes)
        )
        return np.asarray(which[:, None] == np.arange(dim), float)

    def _place(self, points: ArrayLike) -> Array:
        """Convert points from the sampler's coordinates to the main plot's."""
        return self._view.on_curve(self._view.plotted(self._coordinates.to_user(np.array(points))))
