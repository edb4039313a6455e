"""The player answers the browser's requests for frames, and sends it every change.

The browser keeps the time, and nothing here runs unless the browser or the user asks.
`feed.js` is the browser's half. The player does not depend on Jupyter: it is given a `Transport`.

A *snapshot* is the whole picture after a change. A *pull* is a request for a *batch* of frames to
play. A *tick* is a step, or an evaluation in a race by cost.
"""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.view.animation import SLOW, Animation
from mcmc_widgets.view.batcher import FrameBatcher
from mcmc_widgets.view.panel import described

BUDGET, SHORT_BUDGET = 0.06, 0.02
"""Seconds of sampling for a pull, and seconds of any work that a control might have to wait for."""
QUICK_FRAMES = 3
"""Steps are sampled ahead only after a batch with at least this many frames."""
SNAPSHOT_SECONDS = 0.15
"""The seconds that a snapshot waits for ESS and R-hat. If they take longer, another follows."""
STEP_SPEED = 1.5
"""The speed, in steps a second, at which the Step button draws its step."""
PUSH_GAP = 0.1
"""The seconds between snapshots caused by code. The server drops messages that come too fast."""


class Transport(Protocol):
    """The link to a browser: a way to send messages, and three values that both ends can set.

    Whoever owns it passes each message from the browser to `Player.receive`, and calls
    `Player.want_chores` when `playing` changes.
    """

    playing: bool
    speed: float
    asking: bool
    """Whether Ask first is on: each step stops before it is accepted or rejected."""

    def send(self, content: dict[str, Any]) -> None: ...

    def send_frames(self, kind: str, frames: Sequence[Frame], **more: Any) -> None: ...


class Player:
    """Plays an animation through a transport.

    One lock covers every callback and public method, since some kernels run them at once.
    """

    def __init__(self, animation: Animation, transport: Transport) -> None:
        self.animation, self.transport, self.lock = animation, transport, threading.RLock()
        self.tick, self.reached, self.error = 0, 0, ""
        """The tick on screen, the highest tick shown so far, and the error message, if any."""
        self.watched = False
        """Whether there may be a view to send frames to."""
        self.handlers: dict[str, Callable[[Mapping[str, Any]], None]] = {}
        """The function that handles each of the user's gestures, by the kind of message."""
        self.on_move: Callable[[int], None] = lambda tick: None
        self.on_change: Callable[[], None] = lambda: None
        """A function that is called after every change."""
        self.on_send: Callable[[], None] = lambda: None
        """A function that is called after frames are sent, a few times a second at most."""
        self._batcher = FrameBatcher(animation)
        self._revision, self._depth, self._least = 0, 0, 8
        self._next_push = self._next_sync = 0.0
        self._stale = self._zoomed = self._tweened = self._chores_wanted = False
        self._lagged = False
        """Whether the last snapshot was sent before ESS and R-hat were up to date."""
        self._stopped = ""
        """The error at the tick on screen, kept after a slider has restarted the run there."""

    def load(self, animation: Animation) -> None:
        animation.shows_exact = self.animation.shows_exact
        self.animation, self._batcher = animation, FrameBatcher(animation)
        self.reached, self._zoomed = 0, True
        self.place(0)

    def place(self, tick: int, *, tween: bool = False) -> None:
        """Move every run's cursor to `tick`, which must have been sampled already."""
        if tick != self.tick or not tick:
            self._stopped = ""
        self.tick, self.reached, self._tweened = tick, max(self.reached, tick), tween
        for recording in self.animation.recordings:
            recording.cursor = self.animation.step_at(recording, tick)
        self.animation.follow(tick)
        self.on_move(tick)

    def play_until(self, tick: int | None) -> None:
        if not self.transport.playing:
            self._batcher.stop, self.transport.playing = tick, True

    @contextlib.contextmanager
    def changing(self, *, by_hand: bool = False) -> Iterator[None]:
        """Wrap a change to the picture, and send the new picture afterwards.

        An error is shown in the widget. Unless the change is `by_hand`, it is also raised.
        """
        with self.lock:
            if self._depth == 0:
                self.error = ""
                if by_hand and self.tick and (found := self.animation.failure_at(self.tick)):
                    self._stopped = f"Before that change: {described(found[1])}"
            self._depth += 1
            try:
                yield
            except Exception as error:
                self.error, self.transport.playing = described(error), False
                if self._depth > 1 or not by_hand:
                    raise
            finally:
                self._depth -= 1
                if self._depth == 0:
                    self._revision += 1
                    self.on_change()
                    self._announce(by_hand)

    def _announce(self, at_once: bool) -> None:
        if not self.watched:
            return
        if at_once or time.perf_counter() > self._next_push:
            self._push()
        elif not self._stale:
            self._stale = True  # The browser will ask, and be answered when the kernel is free.
            self.transport.send({"kind": "stale"})

    def _push(self, *, paused: bool = False) -> None:
        """Send a snapshot. `paused` is for a pause that arrives before `playing` has changed."""
        began, playing = time.perf_counter(), self.transport.playing and not paused
        self._lagged = False
        try:
            self.place(self.animation.prepare(self.tick), tween=self._tweened)
            frames, found = self._snapshot(playing), self.animation.failure_at(self.tick)
            self.transport.send_frames(
                "snapshot",
                frames,
                revision=self._revision,
                error=self.error or (described(found[1]) if found else self._stopped),
                zoomed=self._zoomed,
                ticket=int(playing),
            )
            self._stale = self._zoomed = self._tweened = False
            self._lagged = self.animation.is_behind(self.tick)
            if playing:
                # The first batch follows unasked, with the snapshot's ticket, to save a round trip.
                frames, ending = self._batcher.after(
                    self.tick, self._least, self.transport.speed, SHORT_BUDGET, self._least
                )
                self.transport.send_frames("batch", frames, ticket=1, ending=ending)
        except Exception as error:
            self._fail(error)
            return
        self.on_send()
        self.want_chores()
        self._next_push = time.perf_counter() + max(PUSH_GAP, 5 * (time.perf_counter() - began))

    def _snapshot(self, playing: bool) -> list[Frame]:
        """Draw the whole picture. For Step and Ask first, draw the previous tick before it."""
        animation, transport, frames, before = self.animation, self.transport, [], None
        if self.tick and (self._tweened or transport.asking):
            before = self.tick - 1
            speed, seconds = (0, SNAPSHOT_SECONDS) if transport.asking else (math.inf, 0)
            frames.append(animation.frame(None, before, speed=speed, seconds=seconds))
        speed, seconds = STEP_SPEED if self._tweened else 0, 0 if playing else SNAPSHOT_SECONDS
        if playing and transport.speed > SLOW and not transport.asking:
            speed = transport.speed  # Skip the step's details, which are too fast to see.
        return [*frames, animation.frame(before, self.tick, speed=speed, seconds=seconds)]

    def _drag(self, message: Mapping[str, Any], current: bool) -> None:
        """Apply a drag on a chart. When paused, send one frame of that chart for each move."""
        frames, turned = [], False
        at_rest = current and not (self.transport.playing or self.transport.asking)
        try:
            for dx, dy in message["moves"]:
                if self.animation.charts[message["card"]].dragged(dx, dy):
                    turned = True
                    if at_rest:
                        frames.append(self.animation.frame(self.tick, self.tick, seconds=0))
            if turned and not at_rest:
                self._revision += 1
                self._push()
        finally:  # The browser sends no more moves until it has this answer.
            self.transport.send_frames("dragged", frames)

    def _fail(self, error: Exception) -> None:
        self.transport.playing = False
        self.transport.send({"kind": "error", "error": described(error)})

    def receive(self, message: Mapping[str, Any]) -> None:
        """Answer a message from the browser."""
        with self.lock:
            try:
                self._answer(message)
            except Exception as error:  # Jupyter would not show the error.
                self._fail(error)

    def _answer(self, message: Mapping[str, Any]) -> None:
        kind, current = message["kind"], message["revision"] == self._revision
        if current:
            self.place(min(message["tick"], self.animation.ready))
        if kind == "hello":
            self.watched, self._chores_wanted = True, False
            self._push()
        elif kind == "ping":
            self.transport.send({"kind": "pong", "ticket": message["ticket"]})
        elif kind == "pull" and current:
            self._pull(message)
        elif kind == "stop":
            self._batcher.stop = None
            if current:
                self._push(paused=True)
        elif kind == "chores":
            self._chores_wanted = False
            if chore := self._chore():
                chore()
            self.want_chores()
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
        self.transport.send_frames("batch", frames, ticket=message["ticket"], ending=ending)
        if self.error or (self._stopped and frames):
            self.error = self._stopped = ""
            self.transport.send({"kind": "error", "error": ""})
        if message["seen"] and time.perf_counter() > self._next_sync:
            self._next_sync = time.perf_counter() + 0.4
            self.on_send()
        if message["seen"] and len(frames) >= QUICK_FRAMES:
            self._batcher.work_ahead(frames[-1].tick, speed, SHORT_BUDGET)

    def want_chores(self) -> None:
        """Ask the browser for a message, so that slow work is done between its other messages."""
        with self.lock:
            if self.watched and not self._chores_wanted and self._chore():
                self._chores_wanted = True
                self.transport.send({"kind": "chores"})

    def _chore(self) -> Callable[[], None] | None:
        """Return the most urgent piece of slow work, if any is left."""
        animation, tick = self.animation, self.tick
        if not self.transport.playing:
            if self._lagged or animation.is_behind(tick):
                return self._catch_up
            if not animation.has_held(tick):
                return partial(animation.hold_reference, tick)
        return None if animation.projection.reference.finished else self._refine

    def _catch_up(self) -> None:
        self.animation.catch_up(self.tick, SHORT_BUDGET)
        if not self.animation.is_behind(self.tick):
            self._push()

    def _refine(self) -> None:
        if self.animation.projection.refine(SHORT_BUDGET):
            self._revision += 1
            self._push()
