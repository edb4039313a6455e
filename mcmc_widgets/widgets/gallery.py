"""The gallery: an explorer with pickers for the target, the sampler and a preset."""

import math
from functools import partial
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.base.arrays import StartLike
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.engine.live.adjustable_run import live_run
from mcmc_widgets.engine.live.live_run import live_starts
from mcmc_widgets.engine.pairing import MOVES, default_moves
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.widgets.explorer import SPEED, Explorer
from mcmc_widgets.widgets.presets import DEFAULT_SAMPLER, PRESETS, TARGETS
from mcmc_widgets.widgets.steering import NO_PRESET, Picks


class Gallery(Explorer):
    """An explorer with pickers. It opens on a preset, or on the key `target` of `TARGETS`."""

    def __init__(
        self,
        animation: Animation,
        *options: Any,
        preset: str | None,
        usual_charts: bool,
        target: str | None = None,
    ) -> None:
        self._run_pickers: list[Any] = []
        super().__init__(animation, *options)
        live, sampler = self._live, self._live.sampler
        self._usual_charts = self.charts if usual_charts else None
        self._seed, self._chains = live.seed, 1 if preset else live.trace.chains
        self._samplers = {**BUILT_IN, **MOVES, sampler.name: sampler.sampler}
        self._own_speed = SPEED if preset else self._canvas.speed
        """The speed that is restored when a preset is no longer in use."""
        target = PRESETS[preset].target if preset else target or next(iter(TARGETS))
        self._steering.picks = self._shown = Picks(target, sampler.name, preset or NO_PRESET)
        self._suited_to = target, live.target.dim
        choices = (list(TARGETS), self._suited(), [NO_PRESET, *PRESETS])
        for label, value, listed in zip(Picks._fields, self._shown, choices, strict=True):
            picker = widgets.Dropdown(options=listed, value=value, description=label)
            self._run_pickers.append(self._bind(picker, partial(self._load, label)))
        self._pickers.children = [*self._run_pickers, *self._pickers.children]
        self._refresh()

    @property
    def picks(self) -> Picks:
        """The names of the target, the sampler and the preset, as the pickers show them."""
        return self._steering.picks

    def _suited(self) -> list[str]:
        """Return the samplers that can run on the target, in alphabetical order."""
        return sorted(name for name in self._samplers if not _refusal(name, self._live.target))

    def _load(self, label: str, choice: str) -> None:
        """Start a new run, after the picker with that label has been set to `choice`."""
        picks = self.picks._replace(preset=NO_PRESET)._replace(**{label: choice})
        start: StartLike | None = None
        settings: SettingValues = {}
        chains = self._chains
        if preset := PRESETS.get(picks.preset):
            picks = picks._replace(target=preset.target, sampler=preset.sampler)
            settings, start, chains = preset.settings, preset.start, preset.chains
        if label == "sampler":  # Keep the model's slider values, and the start.
            target, starts = live_starts(self._live.target, self._live.starts[0], chains)
        else:
            target, starts = live_starts(TARGETS[picks.target](), start, chains)
        if refusal := _refusal(picks.sampler, target):
            default = default_moves(target) if target.space.integers.all() else DEFAULT_SAMPLER
            picks = picks._replace(sampler=default.__name__)
        settings = {**settings, "reparameterize": self._live.sampler.reparameterize}
        sampler = BoundSampler(self._samplers[picks.sampler], settings)
        animation = Animation({"": live_run(target, sampler, starts, self._seed)})
        # Keep the charts that the user chose, if they apply. Otherwise use the defaults.
        if self.charts == self._usual_charts:
            if preset and preset.charts:
                animation.show_charts(preset.charts)
            self._usual_charts = [chart.name for chart in animation.charts]
        else:
            self._usual_charts = None
            suited = animation.suited_charts()
            animation.show_charts([name for name in self.charts if name in suited] or suited[:1])
        self._steering.load(animation, picks)
        self._steering.remark = refusal and f"The sampler is now {picks.sampler}. {refusal}"

    def _show_controls(self) -> None:
        super()._show_controls()
        if not self._run_pickers:
            return
        old, picks = self._shown, self.picks
        if self._suited_to != (model := (picks.target, self._live.target.dim)):
            self._suited_to, self._run_pickers[1].options = model, self._suited()
        if old.preset != picks.preset:
            leaving, coming = PRESETS.get(old.preset), PRESETS.get(picks.preset)
            if not (leaving and math.isclose(self.speed, leaving.speed)):
                self._own_speed = self.speed
            self._bar.speed.value = self._canvas.speed = coming.speed if coming else self._own_speed
        self._shown = picks
        for picker, value in zip(self._run_pickers, picks, strict=True):
            picker.value = value


def _refusal(sampler: str, target: Model) -> str:
    """Say why a sampler cannot run on `target`, or return "". The user's own is always offered."""
    if sampler in MOVES:
        return "" if sampler == target.moves else f"{sampler} was made for another target."
    if sampler not in BUILT_IN:
        return ""
    bound = BoundSampler(BUILT_IN[sampler], {})
    if target.space.integers.all() and not bound.moves_integers:
        return f"{sampler} moves continuous parameters, and this target has none."
    return bound.refusal(target)
