"""Panels that move to one clock. A tick of it is a step, or in a race by cost, an evaluation."""

import bisect
import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.view.marks import Drawing, Frame
from mcmc_widgets.view.panel import Panel
from mcmc_widgets.view.race import charts
from mcmc_widgets.view.viewport import Viewport

SLOW = 30.5
"""Up to this many ticks a second, each step is drawn in full."""


class Stage:
    """One timeline under the title "", or several under their labels."""

    def __init__(
        self, timelines: Mapping[str, Timeline], axes: Any = None, *, by_cost: bool = False
    ) -> None:
        self.timelines, self.by_cost = list(timelines.values()), by_cost
        self.view = Viewport(self.timelines, axes)
        self.panels = [
            Panel(t, self.view, title, k) for k, (title, t) in enumerate(timelines.items())
        ]
        self.burn_in = 0
        self._drawn: int | None = None

    @property
    def ready(self) -> int:
        """The last tick that can be drawn with no more sampling."""
        return min(self._last_tick(timeline) for timeline in self.timelines)

    @property
    def css_classes(self) -> str:
        """Which arrangement of `js/board.css` suits it."""
        count = len(self.panels)
        return "mcmc-single" if count == 1 else f"mcmc-race mcmc-of-{count}"

    def obstacle(self, tick: int) -> Timeline | None:
        """A timeline that cannot go past `tick`, if there is one."""
        return next((t for t in self.timelines if t.ended and self._last_tick(t) <= tick), None)

    def prepare(self, tick: int, seconds: float = math.inf) -> int:
        """Sample until `tick` can be drawn, or for so long, and give the tick that was reached."""
        deadline = time.perf_counter() + seconds
        behind = [timeline for timeline in self.timelines if self._last_tick(timeline) < tick]
        for done, timeline in enumerate(behind):
            now = time.perf_counter()
            share = now + (deadline - now) / (len(behind) - done)
            timeline.extend(tick + self.by_cost, share, cost=self.by_cost)
        return min(tick, self.ready)

    def step_at(self, timeline: Timeline, tick: int) -> int:
        if not self.by_cost:
            return min(tick, timeline.history.steps)
        steps = range(timeline.history.steps + 1)
        return bisect.bisect_right(steps, float(tick), key=timeline.spent) - 1

    def neighbour(self, tick: int, direction: int) -> int:
        """The nearest tick, later or earlier, at which some panel shows another step."""
        if not self.by_cost:
            return max(tick + direction, 0)
        self.prepare(tick + 1)
        later = direction > 0
        steps = [(t, min(self.step_at(t, tick) + later, t.history.steps)) for t in self.timelines]
        ticks = [math.ceil(timeline.spent(step)) for timeline, step in steps]
        return max(min(ticks), tick + 1) if later else max(max(ticks) - 1, 0)

    def frame(
        self, before: int | None, tick: int, *, speed: float = 0, judge: bool = False
    ) -> Frame:
        """What follows the frame at tick `before`. Without a `speed`, nothing is tweened."""
        before = before if before == self._drawn else None
        self._drawn = None
        drawings: list[Drawing | None] = []
        steps = [self.step_at(timeline, tick) for timeline in self.timelines]
        with np.errstate(all="ignore"):
            for panel, step in zip(self.panels, steps, strict=True):
                timeline = panel.timeline
                earlier = None if before is None else self.step_at(timeline, before)
                if earlier == step:
                    drawings.append(None)
                    continue
                panel.burn_in = self.step_at(timeline, self.burn_in)
                slow = speed <= SLOW or timeline.is_tuning(step)
                drawing = panel.draw(earlier, step, slow=slow, judge=judge)
                cost = (
                    timeline.spent(step) - timeline.spent(max(step - 1, 0)) if self.by_cost else 1
                )
                tween = min(cost / speed, 1.0) if step and 0 < speed <= SLOW else 0.0
                drawings.append(drawing._replace(tween=tween if tween > 0.08 else 0.0))
            if len(self.panels) > 1:
                drawings.append(charts(self.panels, steps) if judge or before is None else None)
        self._drawn = tick
        return Frame(tick, drawings)

    def _last_tick(self, timeline: Timeline) -> int:
        steps = timeline.history.steps
        if not self.by_cost:
            return steps
        # Until a step is known to cost more than a tick, another may yet fit within it.
        return max(math.ceil(timeline.spent(steps)) - (not timeline.ended), 0)
