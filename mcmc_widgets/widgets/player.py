"""Python's end of the canvas: it answers pulls, and keeps the screen in step with the chains.

The browser owns the clock, and nothing here runs unless it or the user asks. The canvas's
`feed.js` is the other end.
"""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mcmc_widgets.graphics.canvas.canvas import Canvas
from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.trace.statistics.convergence import array_stats
from mcmc_widgets.view.animation import SLOW, Animation
from mcmc_widgets.view.batcher import FrameBatcher
from mcmc_widgets.view.panel import described

BUDGET, SHORT_BUDGET = 0.06, 0.015
"""Seconds of sampling: for a pull, and for one from off screen or just after a change."""
AHEAD_BUDGET = 0.02
"""Seconds of sampling for the next pull: about a round trip, in which the kernel would be idle."""
QUICK_FRAMES = 3
"""With fewer in a batch, steps are so slow that one more would hold up the controls."""
BRIDGE = 4
"""Frames that follow a snapshot during play, on a quick connection."""
SNAPSHOT_SECONDS = 0.15
"""How long a snapshot waits for expensive numbers. If they take longer, another follows."""
CHORE_SECONDS = 0.03
STEP_SPEED = 1.5
"""In steps a second: the pace at which Step draws its one."""
PUSH_GAP = 0.1
"""The least time between snapshots that code causes. More would meet the server's rate limit."""


class Player:
    """Python's end of a canvas.

    One lock covers every callback and public sampler, since some kernels run them at once.
    """

    def __init__(self, animation: Animation, speed: float, playing: bool) -> None:
        self.lock, self.animation, self._batcher = (
            threading.RLock(),
            animation,
            FrameBatcher(animation),
        )
        self.canvas = Canvas(
            animation.frame(None, 0),
            speed=speed,
            playing=playing,
            action="Pause" if playing else "Play",
        )
        self.tick, self.reached, self.error = 0, 0, ""
        """What is on screen, the farthest that has been, and what went wrong."""
        self.watched = False
        self.handlers: dict[str, Callable[[Mapping[str, Any]], None]] = {}
        """For messages that are gestures of the user's."""
        self.on_show: Callable[[bool], None] = lambda everything: None
        """Brings the controls into line, with True if the browser may have missed messages."""
        self.on_move: Callable[[int], None] = lambda tick: None
        self._revision, self._depth, self._least = 0, 0, 8
        self._next_push = self._next_sync = 0.0
        self._stale = self._zoomed = self._tweened = self._prepared = False
        self._chores_wanted = False
        self._lagged = False
        """Whether the last snapshot lacked some numbers, even if code has had them since."""
        self._stopped = ""
        """Why the run failed at the tick on screen, though a slider has since restarted it."""
        self.canvas.observe(self._follow_playing, "playing")
        self.canvas.on_msg(lambda _canvas, message, _buffers: self._receive(message))

    def load(self, animation: Animation) -> None:
        self.animation, self._batcher, self._prepared, self._zoomed = (
            animation,
            FrameBatcher(animation),
            False,
            True,
        )
        self.reached = 0
        self.place(0)

    def place(self, tick: int, *, tween: bool = False) -> None:
        """Put the chains' cursors at a tick that is ready."""
        if tick != self.tick or not tick:
            self._stopped = ""
        self.tick, self.reached, self._tweened = tick, max(self.reached, tick), tween
        for recording in self.animation.recordings:
            recording.cursor = self.animation.step_at(recording, tick)
        self.on_move(tick)

    def play_until(self, tick: int | None) -> None:
        if not self.canvas.playing:
            self._batcher.stop, self.canvas.playing = tick, True

    @contextlib.contextmanager
    def changing(self, *, by_hand: bool = False) -> Iterator[None]:
        """Around anything that changes the picture. An error shows, and from code is raised too."""
        with self.lock:
            if self._depth == 0:
                self.error = ""
                if by_hand and self.tick and (found := self.animation.failure_at(self.tick)):
                    self._stopped = f"Before that change: {described(found[1])}"
            self._depth += 1
            try:
                yield
            except Exception as error:
                self.error, self.canvas.playing = described(error), False
                if self._depth > 1 or not by_hand:
                    raise
            finally:
                self._depth -= 1
                if self._depth == 0:
                    self._revision += 1
                    self._announce(by_hand)

    def _announce(self, at_once: bool) -> None:
        if not self.watched or self.canvas.comm is None:
            return
        if at_once or time.perf_counter() > self._next_push:
            self._push()
        elif not self._stale:
            self._stale = True  # The browser will ask, and be answered when the kernel is free.
            self.canvas.send({"kind": "stale"})

    def _push(self) -> None:
        began, canvas, ending = time.perf_counter(), self.canvas, False
        self._lagged = False
        try:
            self.place(self.animation.prepare(self.tick), tween=self._tweened)
            frames = self._snapshot()
            shown, self._lagged = len(frames), self.animation.is_behind(self.tick)
            if canvas.playing:
                # The change waits for these, so they need only last until the next pull's come.
                more, ending = self._batcher.after(
                    self.tick, self._least, canvas.speed, SHORT_BUDGET, BRIDGE
                )
                frames += more
        except Exception as error:
            self._fail(error)
            return
        found = self.animation.failure_at(self.tick)
        failure = described(found[1]) if found else self._stopped
        canvas.send_frames(
            "snapshot",
            frames,
            shown=shown,
            revision=self._revision,
            error=self.error or failure,
            ending=ending,
            zoomed=self._zoomed,
        )
        self._stale = self._zoomed = self._tweened = False
        self.on_show(False)
        self.want_chores()
        self._next_push = time.perf_counter() + max(PUSH_GAP, 5 * (time.perf_counter() - began))

    def _snapshot(self) -> list[Frame]:
        """The whole picture. If its verdict is to wait, the picture before it comes first."""
        animation, canvas, frames, before = self.animation, self.canvas, [], None
        if self.tick and (self._tweened or canvas.asking):
            before = self.tick - 1
            seconds = SNAPSHOT_SECONDS if canvas.asking else 0
            frames.append(animation.frame(None, before, speed=math.inf, seconds=seconds))
        speed, seconds = (
            STEP_SPEED if self._tweened else 0,
            0 if canvas.playing else SNAPSHOT_SECONDS,
        )
        if canvas.playing and canvas.speed > SLOW and not canvas.asking:
            speed = canvas.speed  # No one would see the step in full, and it may need a replay.
        return [*frames, animation.frame(before, self.tick, speed=speed, seconds=seconds)]

    def _drag(self, message: Mapping[str, Any], current: bool) -> None:
        """While it is paused, each move gets a frame, in which only that chart is drawn again."""
        frames, turned = [], False
        at_rest = current and not (self.canvas.playing or self.canvas.asking)
        try:
            for dx, dy in message["moves"]:
                if self.animation.charts[message["card"]].dragged(dx, dy):
                    turned = True
                    if at_rest:
                        frames.append(self.animation.frame(self.tick, self.tick, seconds=0))
            if turned and not at_rest:
                self._revision += 1
                self._push()
        finally:  # The browser holds back further drags until it hears.
            self.canvas.send_frames("dragged", frames)

    def _fail(self, error: Exception) -> None:
        self.canvas.playing = False
        self.canvas.send({"kind": "error", "error": described(error)})

    def _receive(self, message: Mapping[str, Any]) -> None:
        with self.lock:
            try:
                self._answer(message)
            except Exception as error:  # Jupyter would show it nowhere.
                self._fail(error)

    def _answer(self, message: Mapping[str, Any]) -> None:
        kind, current = message["kind"], message["revision"] == self._revision
        if current:
            self.place(min(message["tick"], self.animation.ready))
        if kind == "hello":
            self.watched, self._chores_wanted = True, False
            self._push()
            self.on_show(True)
        elif kind == "pull" and current:
            self._pull(message)
        elif kind == "stop":
            self._batcher.stop = None
            if current:
                self._push()
        elif kind == "chores":
            self._do_chores()
        elif kind == "drag":
            self._drag(message, current)
        elif kind in self.handlers:
            with self.changing(by_hand=True):
                self._zoomed |= kind == "zoom"
                self.handlers[kind](message)

    def _pull(self, message: Mapping[str, Any]) -> None:
        after, speed, self._least = message["after"], message["speed"], message["least"]
        if message["seen"]:
            frames, ending = self._batcher.after(after, self._least, speed, BUDGET)
        else:
            frames, ending = self._batcher.unseen(after, speed, SHORT_BUDGET)
        self.canvas.send_frames("batch", frames, ticket=message["ticket"], ending=ending)
        if self.error or (self._stopped and frames):
            self.error = self._stopped = ""
            self.canvas.send({"kind": "error", "error": ""})
        if message["seen"] and time.perf_counter() > self._next_sync:
            self._next_sync = time.perf_counter() + 0.4
            self.on_show(False)
        if message["seen"] and len(frames) >= QUICK_FRAMES:
            self._batcher.work_ahead(frames[-1].tick, speed, AHEAD_BUDGET)

    def want_chores(self) -> None:
        """Have the browser call back, so that slow work is done between its other messages."""
        if not self.watched or self._chores_wanted:
            return
        finished = self.animation.projection.reference.finished
        if self._is_behind or self._has_new_draws or not (self._prepared and finished):
            self._chores_wanted = True
            self.canvas.send({"kind": "chores"})

    @property
    def _is_behind(self) -> bool:
        """Whether it is paused, with numbers on screen that are not yet those of its step."""
        return not self.canvas.playing and (self._lagged or self.animation.is_behind(self.tick))

    @property
    def _has_new_draws(self) -> bool:
        """Whether it is paused, on draws that the reference density has not seen."""
        return not self.canvas.playing and not self.animation.has_held(self.tick)

    def _follow_playing(self, _change: object) -> None:
        with self.lock:
            self.want_chores()

    def _do_chores(self) -> None:
        self._chores_wanted = False
        if not self._prepared:
            self._prepared = True
            array_stats()  # The live ESS needs it, and its import would stall the first Play.
        elif self._is_behind:
            self.animation.catch_up(self.tick, CHORE_SECONDS)
            if not self.animation.is_behind(self.tick):
                self._push()
        elif self._has_new_draws:
            self.animation.hold_reference(self.tick)
        elif self.animation.projection.refine(CHORE_SECONDS):
            self._revision += 1
            self._push()
        self.want_chores()
