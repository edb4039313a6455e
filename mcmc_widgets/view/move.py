"""One step in full, as marks and as words, from whichever fields of `Step` it filled in."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mcmc_widgets.inference.history import Row
from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.coordinates import Coordinates
from mcmc_widgets.samplers.step import Step
from mcmc_widgets.samplers.words import plain_caption
from mcmc_widgets.view.backdrop import Backdrop
from mcmc_widgets.view.ink import CLOUD
from mcmc_widgets.view.layout import MAIN
from mcmc_widgets.view.marks import Mark, pieces, xy
from mcmc_widgets.view.viewport import Viewport

SDS = 2
NAMES = {
    "spread": f"proposal, {SDS} sd",
    "drift": "drift",
    "path": "trajectory",
    "others": "other points",
    "links": "link",
}


class Move:
    """Step number `step` of every chain. Without `replay`, only what is at hand is used."""

    def __init__(
        self, timeline: Timeline, view: Viewport, step: int, *, replay: bool = True
    ) -> None:
        self._timeline, self._view, self._step = timeline, view, step
        self._names = NAMES | dict(timeline.declaration.labels)
        known = timeline.detail(step, replay=replay)
        self._words = timeline.declaration.caption if known else plain_caption
        self._row, self._coordinates = known or (self._from_columns(), Coordinates())
        self._flat = len(view.axes) == 1

    def caption(self) -> str:
        def say(z: Vector | None) -> str:
            return "nowhere" if z is None else self._view.say(self._values(z)[0])

        return self._words(self._row[0], say)

    def company(self, chain: int) -> Iterator[Mark]:
        """What is worth showing at any speed."""
        others = self._row[chain].others
        if others is not None and len(others):
            yield Mark(MAIN, "others", self._place(others), text=self._names["others"])

    def marks(self, chain: int, backdrop: Backdrop) -> Iterator[Mark]:
        step = self._row[chain]
        if self._timeline.declaration.independent:
            yield from self._candidate(step, backdrop)
            return
        start = self._coordinates.from_user(
            self._timeline.history.all.position[self._step - 1, chain]
        )
        end = step.position if step.proposal is None else step.proposal
        centre = start if step.drift is None else start + step.drift
        here, middle, there = self._place([start, centre, end])
        lanes = iter(here[1] + backdrop.peaks[0] * 0.04 * np.arange(9))

        def level(points: Array) -> Array:
            """With one parameter, what has no height of its own gets a lane above the last."""
            return xy(points[:, 0], next(lanes, here[1])) if self._flat else points

        if step.spread is not None:
            ring = self._ring(centre, step.spread)
            name = self._names["spread"]
            yield Mark(MAIN, "reach" if self._flat else "spread", level(ring), text=name)
        if step.links:
            lines = [level(self._place(link)) for link in step.links[: 3 if self._flat else None]]
            yield Mark(MAIN, "link", pieces(lines), text=self._names["links"])
        for name, arrow in (step.arrows or {}).items():
            tip = start + (arrow() if callable(arrow) else arrow)
            yield Mark(MAIN, "arrow", level(self._place([start, tip])), text=name)
        if step.drift is not None:
            yield Mark(MAIN, "drift", level(np.array([here, middle])), text=self._names["drift"])
            yield Mark(MAIN, "jump", level(np.array([middle, there])), text="noise")
        elif step.path is None:
            yield Mark(MAIN, "jump", np.array([here, there]))
        if step.path is not None:
            yield from self._trajectory(step)
        yield from self.company(chain)
        if self._flat:
            yield Mark(MAIN, "stem", pieces([xy(x, [0, y]) for x, y in (here, there)]))
        if step.proposal is not None or not step.accepted:
            yield from self._verdict(step, there[None], ("accepted", "rejected"))

    def _verdict(self, step: Step, where: Array, names: tuple[str, str]) -> Iterator[Mark]:
        if step.divergent:
            return  # It is inked, and stays.
        yield Mark(MAIN, "pending", where)
        # Both, one of them empty, so that the legend is whole from the first step.
        yield Mark(MAIN, "accepted", where[: int(step.accepted)], text=names[0])
        yield Mark(MAIN, "rejected", where[: int(not step.accepted)], text=names[1])

    def _candidate(self, step: Step, backdrop: Backdrop) -> Iterator[Mark]:
        where = self._place([step.position if step.proposal is None else step.proposal])
        if self._flat and backdrop.roof is not None:
            roof = backdrop.roof(where[:, 0])
            yield Mark(MAIN, "stem", xy(where[0, 0], [0, roof[0]]), span=(0, 0.5))
            where = xy(where[:, 0], step.u * roof)
        elif self._flat:
            where[:, 1] = 0.05 * backdrop.peaks[0]
        yield from self._verdict(step, where, ("kept", "thrown away"))

    def _trajectory(self, step: Step) -> Iterator[Mark]:
        points, name = self._place(step.path), self._names["path"]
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

    def _ring(self, centre: Vector, spread: Any) -> Array:
        """The shadow of the proposal's ellipsoid, by the moves that go farthest on screen."""
        factor = spread if np.ndim(spread) == 2 else (spread * self._directions(centre.size)).T
        near = self._values(np.vstack([centre, centre + 1e-3 * factor.T]))[:, self._view.axes]
        slopes = np.nan_to_num((near[1:] - near[0]) / np.diff(self._view.limits)[:, 0])
        moves = SDS * (factor @ np.linalg.qr(slopes)[0]).T
        if self._flat or len(moves) == 1:
            ends = self._place([centre - moves[0], centre + moves[0]])
            return ends if self._flat else ends[[0, 0, 1, 0, 0]]
        return self._place(np.vstack([centre, centre + moves, centre - moves]))

    def _directions(self, dim: int) -> Array:
        """Unit moves, as rows: all, unless only the plotted coordinates can show on screen."""
        target, scale = self._timeline.target, self._coordinates.scale
        mixed = (target is not None and target.outputs is not None) or (
            scale is not None and scale.ndim == 2
        )
        which = np.arange(dim) if mixed else np.sort(self._view.axes)
        return np.asarray(which[:, None] == np.arange(dim), float)

    def _values(self, points: Any) -> Array:
        target = self._timeline.target
        x = self._coordinates.to_user(np.atleast_2d(np.asarray(points, float)))
        return x if target is None else target.report(x)

    def _place(self, points: Any) -> Array:
        """From the sampler's coordinates to the main plot's. One parameter rides on its curve."""
        values = self._values(points)[:, self._view.axes]
        return xy(values[:, 0], self._view.height(values[:, 0])) if self._flat else values

    def _from_columns(self) -> Row:
        """All that history keeps of every step."""
        block, i = self._timeline.history.all, self._step
        return tuple(
            Step(
                block.position[i, chain],
                proposal=None
                if np.isnan(block.proposal[i, chain, 0])
                else block.proposal[i, chain],
                accepted=bool(block.accepted[i, chain]),
                divergent=bool(block.divergent[i, chain]),
                u=float(block.u[i, chain]),
            )
            for chain in range(min(self._timeline.chains, CLOUD))
        )
