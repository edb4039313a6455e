"""The gallery: an explorer with pickers for the target, the sampler and a preset."""

import html
from typing import Any

import ipywidgets as widgets

from mcmc_widgets.base.arrays import StartLike
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.engine.live.live_run import LiveRun, live_starts
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.widgets.explorer import Explorer
from mcmc_widgets.widgets.presets import DEFAULT_SAMPLER, PRESETS, TARGETS

NO_PRESET = "none"


class Gallery(Explorer):
    """An explorer with pickers. It opens on `live`, whose target must be the first of `TARGETS`."""

    def __init__(self, live: LiveRun, **options: Any) -> None:
        super().__init__(live, **options)
        self._usual_charts = self.charts if options.get("charts") is None else None
        self._seed, self._count, self._picking = live.seed, live.trace.chains, False
        self._samplers = {**BUILT_IN, live.sampler.name: live.sampler.sampler}
        self._target = widgets.Dropdown(options=list(TARGETS), description="target")
        self._sampler = widgets.Dropdown(
            options=self._suited(live.target), value=live.sampler.name, description="sampler"
        )
        self._preset = widgets.Dropdown(options=[NO_PRESET, *PRESETS], description="preset")
        self._watch = widgets.HTML(_dom_classes=["mcmc-watch"])
        pickers = (self._target, self._sampler, self._preset)
        self._pickers.children = [*pickers, *self._pickers.children]
        self.children[0].children += (self._watch,)
        for picker in pickers:
            picker.observe(
                lambda change: self._picking or self._by_hand(self._pick)(change), "value"
            )

    def _suited(self, target: Target) -> list[str]:
        """The samplers that can run on `target`, in alphabetical order."""
        needs = {name: BoundSampler(each, {}).declaration.needs for name, each in BUILT_IN.items()}
        return sorted(
            name for name in self._samplers if name not in needs or not needs[name](target)
        )

    def _pick(self, change: Any) -> None:
        preset = PRESETS.get(change.new) if change.owner is self._preset else None
        name = preset.target if preset else self._target.value
        sampler = preset.sampler if preset else self._sampler.value
        target = TARGETS[name]()
        suited = self._suited(target)
        if sampler not in suited:
            sampler = DEFAULT_SAMPLER.__name__
        self._picking = True
        try:
            self._sampler.options = suited
            self._target.value, self._sampler.value = name, sampler
            self._preset.value = change.new if preset else NO_PRESET
        finally:
            self._picking = False
        self._watch.value = (
            f'<div class="mcmc-hint">{html.escape(preset.watch)}</div>' if preset else ""
        )
        if preset:
            self._transport.speed.value = self._canvas.speed = preset.speed
            self._load(target, sampler, preset.settings, preset.start, preset.chains)
        else:
            self._load(target, sampler, {}, None, self._count)

    def _load(
        self,
        target: Target,
        sampler: str,
        settings: SettingValues,
        start: StartLike | None,
        chains: int,
    ) -> None:
        model, starts = live_starts(target, start, chains)
        live = LiveRun(model, BoundSampler(self._samplers[sampler], settings), starts, self._seed)
        animation = Animation({"": live})
        # Charts that the user chose stay, where they suit. Otherwise each pairing has its own.
        if self.charts == self._usual_charts:
            self._usual_charts = [chart.name for chart in animation.charts]
        else:
            self._usual_charts = None
            suited = animation.suited_charts()
            animation.show_charts([name for name in self.charts if name in suited] or suited[:1])
        self._sliders = self._sliders_for(animation, [None])
        self._player.load(animation)
        self._build_controls()
