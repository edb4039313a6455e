"""The gallery: an explorer with pickers for the target, the sampler and a preset."""

from collections.abc import Callable
from typing import Any, NamedTuple

import ipywidgets as widgets

from mcmc_widgets.base.arrays import StartLike
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.engine.live.adjustable_run import live_run
from mcmc_widgets.engine.live.live_run import LiveRun, live_starts
from mcmc_widgets.engine.pairing import MOVES, default_moves
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.view.adjustable_animation import animation_of
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.widgets.explorer import Explorer
from mcmc_widgets.widgets.presets import DEFAULT_SAMPLER, PRESETS, TARGETS

NO_PRESET = "none"


class Picks(NamedTuple):
    """What the pickers say of the run on screen."""

    target: str
    sampler: str
    preset: str = NO_PRESET


class Gallery(Explorer):
    """An explorer with pickers. It opens on `live`, whose target must be the first of `TARGETS`."""

    def __init__(self, live: LiveRun, **options: Any) -> None:
        super().__init__(live, **options)
        self._usual_charts = self.charts if options.get("charts") is None else None
        self._seed, self._count, self._picking = live.seed, live.trace.chains, False
        self._samplers = {**BUILT_IN, **MOVES, live.sampler.name: live.sampler.sampler}
        self._target = widgets.Dropdown(options=list(TARGETS), description="target")
        self._sampler = widgets.Dropdown(
            options=self._suited(live.target), value=live.sampler.name, description="sampler"
        )
        self._preset = widgets.Dropdown(options=[NO_PRESET, *PRESETS], description="preset")
        self._picks = Picks(self._target.value, live.sampler.name)
        pickers = (self._target, self._sampler, self._preset)
        self._pickers.children = [*pickers, *self._pickers.children]
        for picker in pickers:
            picker.observe(
                lambda change: self._picking or self._by_hand(self._pick)(change), "value"
            )

    def _suited(self, target: Target) -> list[str]:
        """The samplers that can run on `target`, in alphabetical order."""
        return sorted(name for name in self._samplers if not self._refusal(name, target))

    def _refusal(self, sampler: str, target: Target) -> str:
        """Why it cannot run on `target`. The user's own is always offered."""
        if sampler in MOVES:
            return "" if sampler == target.moves else f"{sampler} was made for another target."
        if sampler not in BUILT_IN:
            return ""
        bound = BoundSampler(BUILT_IN[sampler], {})
        if target.space.integers.all() and not bound.moves_integers:
            return f"{sampler} moves continuous parameters, and this target has none."
        return bound.refusal(target)

    def _pick(self, change: Any) -> None:
        preset = PRESETS.get(change.new) if change.owner is self._preset else None
        name = preset.target if preset else self._target.value
        sampler = preset.sampler if preset else self._sampler.value
        # The model stays as its sliders have it, for the next sampler to try.
        target = self._live.target if change.owner is self._sampler else TARGETS[name]()
        words = watch = preset.watch if preset else ""
        if refusal := self._refusal(sampler, target):
            whole = target.space.integers.all()
            sampler = (default_moves(target) if whole else DEFAULT_SAMPLER).__name__
            words = f"The sampler is now {sampler}. {refusal}"
        with self._dropping_steps():
            self._show_picks(Picks(name, sampler, change.new if preset else NO_PRESET), target)
            self._standing_words = watch
            self._say(words)
            if preset:
                self._transport.speed.value = self._canvas.speed = preset.speed
                self._load(target, sampler, preset.all_settings(), preset.start, preset.chains)
            else:
                start = None if change.owner is not self._sampler else self._live.starts[0]
                self._load(target, sampler, {}, start, self._count)

    def _show_picks(self, picks: Picks, target: Target) -> None:
        self._picks, self._picking = picks, True
        try:
            self._sampler.options = self._suited(target)
            self._target.value, self._sampler.value, self._preset.value = picks
        finally:
            self._picking = False

    def _set(self, live: LiveRun | None, given: SettingValues) -> None:
        """It is no longer the preset, which can then be picked again."""
        super()._set(live, given)
        self._show_picks(self._picks._replace(preset=NO_PRESET), self._live.target)

    def _screen_saver(self) -> Callable[[], None]:
        animation, picks, words = self.animation, self._picks, self._standing_words
        show_rest = super()._screen_saver()

        def show() -> None:
            if animation is not self.animation:
                self._take_up(animation)
            show_rest()
            self._show_picks(picks, self._live.target)
            self._standing_words = words
            self._say(words)

        return show

    def _load(
        self,
        target: Target,
        sampler: str,
        settings: SettingValues,
        start: StartLike | None,
        chains: int,
    ) -> None:
        model, starts = live_starts(target, start, chains)
        live = live_run(model, BoundSampler(self._samplers[sampler], settings), starts, self._seed)
        animation = animation_of({"": live})
        # Charts that the user chose stay, where they suit. Otherwise each pairing has its own.
        if self.charts == self._usual_charts:
            self._usual_charts = [chart.name for chart in animation.charts]
        else:
            self._usual_charts = None
            suited = animation.suited_charts()
            animation.show_charts([name for name in self.charts if name in suited] or suited[:1])
        self._take_up(animation)

    def _take_up(self, animation: Animation) -> None:
        self._make_sliders(animation, [None])
        self._player.load(animation)
        self._build_view_controls()
        self._build_controls()
