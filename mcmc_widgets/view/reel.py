"""Cut what a stage can sample within a time budget into frames for playing."""

import math
import time

import numpy as np

from mcmc_widgets.view.marks import Frame
from mcmc_widgets.view.stage import Stage

FPS = 60
BATCH = 15
"""Frames to a message, where time allows: each message costs the browser about as much as one."""
TUNING_SPEED = 120
"""Warm-up is played at no fewer steps a second than this, so that it takes a few seconds."""
BEAT = 0.4
"""Seconds between updates of the dear statistics, or longer if they would take a tenth of it."""


class Reel:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._next_verdict = stage, 0.0
        self.stop: int | None = None
        """A tick at which playing ends."""

    def unseen(self, tick: int, speed: float, budget: float) -> tuple[list[Frame], bool]:
        """For a widget that is off screen: a second of play, as a single frame."""
        reached, ending = self._sample(tick + math.ceil(speed), budget)
        frames = [self._stage.frame(tick, reached, speed=speed)] if reached > tick else []
        return [frame._replace(seconds=1.0) for frame in frames], ending

    def after(self, tick: int, least: int, speed: float, budget: float) -> tuple[list[Frame], bool]:
        """Frames that last `least` sixtieths of a second or more, and whether they are the last."""
        stage = self._stage
        if any(t.is_tuning(stage.step_at(t, tick)) for t in stage.timelines):
            speed = max(speed, TUNING_SPEED)
        goal = tick + math.ceil(max(least, BATCH) * speed / FPS)
        reached, ending = self._sample(goal, budget)
        if reached <= tick:
            return [], ending
        # A sampler that cannot keep up fills the time with fewer steps.
        lasting = max((reached - tick) / speed, 0 if ending else least / FPS)
        number = min(max(round(lasting * FPS), 1), reached - tick)
        seconds = max(lasting / number, 1 / FPS) if number == reached - tick else 1 / FPS
        frames, before = [], tick
        for each in np.linspace(tick, reached, number + 1)[1:].round().astype(int).tolist():
            began = time.perf_counter()
            judge = began > self._next_verdict
            frames.append(
                stage.frame(before, each, speed=speed, judge=judge)._replace(seconds=seconds)
            )
            if judge:
                self._next_verdict = began + max(BEAT, 10 * (time.perf_counter() - began))
            before = each
        return frames, ending

    def _sample(self, goal: int, budget: float) -> tuple[int, bool]:
        reached = self._stage.prepare(goal if self.stop is None else min(goal, self.stop), budget)
        return reached, reached == self.stop or self._stage.obstacle(reached) is not None
