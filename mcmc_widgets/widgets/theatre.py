"""What an explorer and a comparison share: a stage, its player, and the controls for both."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np

from mcmc_widgets.inference.chain import Chain
from mcmc_widgets.inference.record import Events
from mcmc_widgets.inference.run import Run
from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.model.arguments import as_count
from mcmc_widgets.model.errors import RunError
from mcmc_widgets.view.marks import Frame
from mcmc_widgets.view.stage import Stage
from mcmc_widgets.widgets.axis_pickers import axis_pickers
from mcmc_widgets.widgets.exhibit import Exhibit, box, close_all
from mcmc_widgets.widgets.player import Player
from mcmc_widgets.widgets.sliders import Sliders
from mcmc_widgets.widgets.transport import Transport


class Theatre(Exhibit):
    """Counts are in steps, or in evaluations for a comparison that is paced by cost."""

    def __init__(
        self, stage: Stage, speed: float, autoplay: bool, ranges: list[Mapping[str, Any] | None]
    ) -> None:
        self._sliders = self._sliders_for(stage, ranges)
        self._player = player = Player(stage, speed, bool(autoplay))
        self._transport = Transport(
            player.canvas, "cost" if stage.by_cost else "step", step=self._by_hand(self._step),
            reset=self._by_hand(self.reset), seek=self._by_hand(self._scrub),
            burn=self._by_hand(self._burn),
        )  # fmt: skip
        self._pickers = box([], "mcmc-pickers")
        self._settings = [
            box([], f"mcmc-settings mcmc-settings-{k}", widgets.VBox) for k in range(len(ranges))
        ]
        parts = [self._pickers, player.canvas, *self._settings, self._transport.box]
        super().__init__(player.canvas, parts, stage.css_classes, player.lock)
        player.on_show = self._show
        player.handlers = {
            "step": lambda message: self._step(message["direction"]),
            "zoom": lambda message: self._stage.view.zoom(message["limits"]),
            "start": lambda message: self._start_at(message["point"]),
        }
        self._axis_pickers: list[Any] = []
        self._furnish()

    def advance(self, n: int = 1) -> None:
        """Go forward by `n`. If the model or the sampler fails, what came before is kept."""
        with self._player.changing():
            self._go(self._player.tick + as_count("n", n, 0))

    def seek(self, i: int) -> None:
        """Go to `i`: back through history, or forward by sampling."""
        with self._player.changing():
            self._go(as_count("i", i, 0))

    def reset(self) -> None:
        """Go back to the start, keeping the seed and the settings, and undoing any tuning."""
        with self._player.changing():
            self._canvas.playing = False
            self._restart(None)

    @property
    def burn_in(self) -> int:
        """How much of the beginning is greyed out, and left out of the numbers and the run."""
        return self._stage.burn_in

    @burn_in.setter
    def burn_in(self, n: int) -> None:
        with self._player.changing():
            self._burn(as_count("burn_in", n, 0))

    def animate(self, path: str | Path, **options: Any) -> Path:
        """Write everything up to what is on screen as a `.gif`, an `.mp4` or an `.html` page.

        Parameters
        ----------
        frames
            How many to spread the steps over. By default each step has one.
        fps, dpi
            Frames a second, and for video, the resolution: one chain is 7.2 inches wide.
        progress
            Whether an export of over a second shows a progress bar.
        """
        from mcmc_widgets.view.export import animate

        with self._lock:
            return animate(self._stage, self._player.tick, path, **options)

    def close(self) -> None:
        """Take the widget off the page and stop all its traffic. The draws can still be read."""
        if self.comm is not None:
            with self._lock:
                for link in self._transport.links:
                    link.close()
                super().close()

    @property
    def _stage(self) -> Stage:
        return self._player.stage

    @property
    def _chains(self) -> list[Chain]:
        return [timeline for timeline in self._stage.timelines if isinstance(timeline, Chain)]

    def _run_of(self, timeline: Timeline) -> Run:
        """A copy, which nothing done to the widget later can change."""
        with self._lock:
            run = timeline.run(timeline.cursor, self._stage.step_at(timeline, self.burn_in))
            return replace(run, draws=run.draws.copy(), events=Events(*map(np.array, run.events)))

    def _by_hand(self, action: Callable[..., None]) -> Callable[..., None]:
        def act(*arguments: Any) -> None:
            with self._player.changing(by_hand=True):
                action(*arguments)

        return act

    def _go(self, tick: int, *, tween: bool = False) -> None:
        stage = self._stage
        try:
            stage.prepare(tick)
        finally:  # An interrupt keeps the steps so far.
            self._player.place(min(tick, stage.ready), tween=tween and tick <= stage.ready)
            self._show_settings()
        stopped = stage.obstacle(self._player.tick)
        if self._player.tick < tick and stopped and (failure := stopped.failure):
            if isinstance(failure, RunError):
                failure.run = self._run_of(stopped)
            raise failure

    def _step(self, direction: int) -> None:
        self._canvas.playing = False
        self._go(self._stage.neighbour(self._player.tick, direction), tween=direction > 0)

    def _scrub(self, tick: int) -> None:
        self._canvas.playing = False
        self._go(tick)

    def _burn(self, tick: int) -> None:
        self._stage.burn_in = tick

    def _set(self, chain: Chain, settings: Mapping[str, Any]) -> None:
        try:
            chain.set(**settings)
            self._player.reached = self._player.tick
        finally:
            self._show_settings()

    def _restart(self, start: Any) -> None:
        for chain in self._chains:
            chain.reset(start)
        self._stage.burn_in = self._player.reached = 0
        self._player.place(0)
        self._show_settings()

    def _start_at(self, point: list[float]) -> None:
        """Parameters that are not on the axes keep their present values."""
        if not self._chains:
            return
        first, axes = self._chains[0], self._stage.view.axes
        if first.model.outputs is not None:
            raise ValueError("This model is sampled in other coordinates, so it cannot start here.")
        start = first.history.all.position[first.cursor, 0].copy()
        start[axes] = point[: len(axes)]
        self._restart(start)

    def _sliders_for(self, stage: Stage, ranges: list[Mapping[str, Any] | None]) -> list[Sliders]:
        def wired(chain: Chain, ends: Mapping[str, Any] | None) -> Sliders:
            act = self._by_hand(lambda name, value: self._set(chain, {name: value}))
            return Sliders(chain.method, chain.settings, ends, act)

        pairs = zip(stage.timelines, ranges, strict=True)
        return [wired(chain, ends) for chain, ends in pairs if isinstance(chain, Chain)]

    def _furnish(self) -> None:
        """Put in the controls that depend on the target and the sampler."""
        old = [*self._axis_pickers, *(child for each in self._settings for child in each.children)]
        kept = [child for child in self._pickers.children if child not in old]
        view = self._stage.view
        self._axis_pickers = axis_pickers(view, self._by_hand(view.choose))
        self._pickers.children = [*kept, *self._axis_pickers]
        for holder, sliders in zip(self._settings, self._sliders, strict=False):
            holder.children = [*sliders.values(), *self._extras()]
        for widget in old:
            close_all(widget)

    def _extras(self) -> list[Any]:
        """Controls that go under the sliders."""
        return []

    def _show_settings(self) -> None:
        for sliders, chain in zip(self._sliders, self._chains, strict=True):
            sliders.show(chain.settings)

    def _show(self, everything: bool) -> None:
        player, stage = self._player, self._stage
        reached = player.reached if self._chains else stage.ready
        self._transport.show(player.tick, reached, stage.burn_in)
        self._show_settings()
        if everything:
            for slider in (slider for sliders in self._sliders for slider in sliders.values()):
                slider.send_state()

    def _picture(self, patience: float) -> Frame:
        if self._stage.view.refine(patience) and self._player.watched:
            with self._player.changing():
                pass
        return self._stage.frame(None, self._player.tick)

    def _ipython_display_(self, **_: Any) -> None:
        self._player.watched = True
        self._show(False)
        super()._ipython_display_()
