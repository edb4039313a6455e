"""Batches of frames for the browser, each sampled and drawn within a time budget."""

import math
import time

import numpy as np

from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.view.animation import SLOW, Animation

FPS = 60
BATCH = 15
"""The number of frames in a message, if time allows. A message costs the browser about one frame.
"""
TUNING_SPEED = 120
"""Warm-up is played at no fewer steps a second than this, so that it takes a few seconds."""
BEAT = 0.25
"""The least number of seconds between updates of ESS, R-hat and the findings while playing."""
SLOW_SECONDS = 0.02
"""The seconds that ESS, R-hat and the findings may take for each frame, at a slow speed."""


class FrameBatcher:
    """Makes the frames that the browser asks for while it plays."""

    def __init__(self, animation: Animation) -> None:
        self._animation, self._next_bout = animation, 0.0
        self._outrun = False
        """Whether the last batch was cut short by its budget."""
        self.stop: int | None = None
        """A tick at which playing ends."""

    def unseen(self, tick: int, speed: float, budget: float) -> tuple[list[Frame], bool]:
        """Return a second of play as a single frame, for a widget that is off screen."""
        reached, ending = self._sample(tick + math.ceil(speed), budget)
        frames = (
            [self._animation.frame(tick, reached, speed=speed, seconds=0)] if reached > tick else []
        )
        return [frame._replace(seconds=1.0) for frame in frames], ending

    def after(
        self, tick: int, least: int, speed: float, budget: float, wanted: int = BATCH
    ) -> tuple[list[Frame], bool]:
        """Return the frames after `tick`, and whether they are the last.

        They last at least `least` sixtieths of a second, and `wanted` sixtieths if `budget` allows.
        """
        animation = self._animation
        if any(
            each.trace.segment_after(animation.step_at(each, tick)).tuning
            for each in animation.recordings
        ):
            speed = max(speed, TUNING_SPEED)
        goal = tick + math.ceil(max(least, wanted) * speed / FPS)
        reached, ending = self._sample(goal, budget)
        self._outrun = reached < goal and not ending
        if reached <= tick:
            return [], ending
        # A sampler that cannot keep up fills the time with fewer steps.
        lasting = max((reached - tick) / speed, 0 if ending else least / FPS)
        number = min(max(round(lasting * FPS), 1), reached - tick)
        seconds = max(lasting / number, 1 / FPS) if number == reached - tick else 1 / FPS
        if (began := time.perf_counter()) > self._next_bout:
            animation.catch_up(tick, BEAT / 12, playing=True)
            self._next_bout = began + max(BEAT, 10 * (time.perf_counter() - began))
        frames, before, spare = [], tick, SLOW_SECONDS if speed <= SLOW else 0
        for each in np.linspace(tick, reached, number + 1)[1:].round().astype(int).tolist():
            frame = animation.frame(before, each, speed=speed, seconds=spare)
            frames.append(frame._replace(seconds=seconds))
            before = each
        return frames, ending

    def work_ahead(self, tick: int, speed: float, budget: float) -> None:
        """Start sampling for the frames after `tick`, if the last batch ran out of time."""
        if self._outrun:
            self._sample(tick + math.ceil(BATCH * speed / FPS), budget)

    def _sample(self, goal: int, budget: float) -> tuple[int, bool]:
        reached = self._animation.prepare(
            goal if self.stop is None else min(goal, self.stop), budget
        )
        return reached, reached == self.stop or self._animation.obstacle(reached) is not None
