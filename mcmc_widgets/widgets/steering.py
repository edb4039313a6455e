"""Changes to a widget's runs (Reset, a click, the sliders and Tune), and Undo."""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.limits import MAX_HISTORY_BYTES
from mcmc_widgets.engine.live.adjustable_run import AdjustableRun
from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.engine.live.saved_run import SavedRun
from mcmc_widgets.engine.pairing import block_samplers, ignores_step_size
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.widgets.player import Player
from mcmc_widgets.widgets.presets import PRESETS

REPLAY = "This is a replay of a finished run: it has no sampler to change."
NO_PRESET = "none"
UNDO_DEPTH = 10


class Picks(NamedTuple):
    """The choices in the gallery's pickers that describe the run on screen."""

    target: str = ""
    sampler: str = ""
    preset: str = NO_PRESET


class UndoEntry(NamedTuple):
    restore: Callable[[], None]
    nbytes: float = 0


class Steering:
    """Changes the runs that a player shows, and takes the changes back. It has no controls."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self.history: list[UndoEntry] = []
        self.picks = Picks()
        self.remark = ""
        """A sentence about the last change. The next change clears it."""
        self._slider: Hashable = None
        """The slider that made the last change, if one did."""
        self._slider_tick = 0
        self._still_held = False
        """Whether the user may still be dragging that slider: nothing has been pressed since."""

    @property
    def runs(self) -> list[LiveRun]:
        return [each for each in self._player.animation.recordings if isinstance(each, LiveRun)]

    @property
    def adjustable_runs(self) -> list[AdjustableRun]:
        return [run for run in self.runs if isinstance(run, AdjustableRun)]

    @property
    def tunable_runs(self) -> list[LiveRun]:
        return [run for run in self.runs if _gains_from_tuning(run)]

    def restart(self, start: Vector | None = None) -> None:
        """Go back to step 0, at `start` if it is given."""
        player = self._player
        if not self.runs or (start is None and not player.reached):
            player.animation.burn_in = 0
            player.place(0)
            return
        with self._undoable():
            self._agree_on_model()
            for run in self.runs:
                run.reset(None if start is None else np.tile(start, (run.trace.chains, 1)))

    def restart_at(self, values: Mapping[str, float]) -> None:
        """Restart from these values. The other parameters keep their present values."""
        run = self.runs[0]
        space, here = run.target.space, run.trace["position"][0, run.cursor].astype(float)
        start = space.rounded(space.moved(here, values))
        run.target.check_start(start)
        self.restart(start)

    def set(self, run: LiveRun | None, given: SettingValues) -> None:
        """Change the model for every run, and any other settings for `run` alone."""
        adjustable = self.adjustable_runs
        of_model = adjustable[0].model.target.ranges if adjustable else {}
        values = {name: each for name, each in given.items() if run is None or name in of_model}
        settings = {name: each for name, each in given.items() if name not in values}
        with self._undoable(slider=(id(run) if settings else 0, *given)):
            self.picks = self.picks._replace(preset=NO_PRESET)
            if values:
                target = adjustable[0].model.target.at(**values)
                for each in adjustable:
                    each.adjust(target, {name: target.values[name] for name in values})
            if run is not None and (settings or not values):
                self._agree_on_model()
                run.set(**settings)

    def tune(self) -> dict[LiveRun, int]:
        """Begin tuning, and return for each run the step at which tuning will end."""
        if not self.runs:
            raise TypeError(REPLAY)
        before = {run: run.settings for run in self.runs}
        with self._undoable():
            if self.picks.preset in PRESETS and PRESETS[self.picks.preset].settings:
                self.picks = self.picks._replace(preset=NO_PRESET)  # Tuning replaces its settings.
            self._agree_on_model()
            ends = {run: run.tune() for run in self.tunable_runs or self.runs[:1]}
        self.remark = " ".join(
            f"{run.sampler.name} has no acceptance rate to tune on. Tune set step_size to "
            f"{run.settings['step_size']:g}, to suit the target's scale (it was "
            f"{before[run]['step_size']:.3g}), and the statistics begin again here."
            for run, end in ends.items()
            if end == run.cursor
        )
        return ends

    def load(self, animation: Animation, picks: Picks) -> None:
        """Show another animation in place of this one."""
        with self._undoable():
            self.picks = picks
            self._player.load(animation)

    def set_burn_in(self, tick: int) -> None:
        animation = self._player.animation
        if not self._continues("burn-in"):
            self._remember(UndoEntry(partial(setattr, animation, "burn_in", animation.burn_in)))
        animation.burn_in = tick
        self._note_change("burn-in")

    def undo(self) -> None:
        if not self.history:
            raise ValueError("There is nothing to undo: nothing has been changed.")
        self.history.pop().restore()
        self.remark, self._slider = "", None

    def release_slider(self) -> None:
        """Note that a control was pressed, so that any drag is over."""
        self._still_held = False

    @contextlib.contextmanager
    def _undoable(self, slider: Hashable = None) -> Iterator[None]:
        """Save the runs before a change. If the change fails, restore them at once."""
        player, runs = self._player, self.runs
        animation, picks, continues = player.animation, self.picks, self._continues(slider)
        tick, reached, burn_in = player.tick, player.reached, animation.burn_in
        saved, traces = [SavedRun(run) for run in runs], [run.trace for run in runs]

        def restore() -> None:
            for each in saved:
                each.restore()
            if animation is not player.animation:
                player.load(animation)
            self.picks, player.reached, animation.burn_in = picks, reached, burn_in
            player.place(tick)

        try:
            yield
            going_on = [run for run, old in zip(runs, traces, strict=True) if run.trace is old]
            if len(going_on) < len(runs):  # In a race, all start again if one does.
                for run in going_on:
                    run.reset()
                animation.burn_in = player.tick = 0
            player.reached = player.tick
            player.place(player.tick)
        except Exception:
            restore()
            raise
        if not continues:
            for each in saved if animation is player.animation else ():
                each.detach()
            self._remember(UndoEntry(restore, sum(each.nbytes for each in saved)))
        self._note_change(slider)

    def _continues(self, slider: Hashable) -> bool:
        """Return whether a move of `slider` belongs to the last change, as a drag's moves do."""
        dragging = self._still_held and self._player.transport.playing
        unmoved = self._player.tick == self._slider_tick
        return slider is not None and slider == self._slider and (unmoved or dragging)

    def _note_change(self, slider: Hashable) -> None:
        self._slider, self._slider_tick, self._still_held = slider, self._player.tick, True
        self.remark = ""

    def _remember(self, entry: UndoEntry) -> None:
        """Add an entry, and forget the oldest ones if there are too many or they are too large."""
        kept = self.history = [*self.history, entry][-UNDO_DEPTH:]
        while len(kept) > 1 and sum(each.nbytes for each in kept) > MAX_HISTORY_BYTES / 2:
            del kept[0]

    def _agree_on_model(self) -> None:
        """Give every run in a race the model of the step on screen.

        A change to one run drops the changes of model that came after that step.
        The other runs must drop them too.
        """
        runs = self.adjustable_runs
        for run in runs if len(runs) > 1 else ():
            target = runs[0].model.target
            if run.model is not run.models[-1] or run.model.target.values != target.values:
                run.adjust(target, target.values)


def _gains_from_tuning(run: LiveRun) -> bool:
    if ignores_step_size(run.sampler, run.target):
        return any(inner.tunable for _, inner in block_samplers(run.sampler, run.target))
    return run.sampler.tunable or run.sampler.scales_itself
