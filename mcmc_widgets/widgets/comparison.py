"""`compare`: samplers racing side by side."""

import functools
import inspect
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import AxesChoice, StartLike
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.coerce import Distribution, TargetLike
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.ranges import Bounds, Integers, Ordered, Periodic
from mcmc_widgets.run import Run
from mcmc_widgets.samplers.protocol.declaration import Sampler
from mcmc_widgets.view.options import Estimate, Limits, Truth
from mcmc_widgets.widgets.controls.play_bar import FASTEST, as_speed
from mcmc_widgets.widgets.opening import open_animation
from mcmc_widgets.widgets.playback import PlaybackWidget

SPEEDS = {"cost": 200, "step": 10}


class Comparison(PlaybackWidget):
    """The widget that `compare` returns.

    `advance` and `seek` count evaluations if `pace` is "cost", and steps if it is "step".
    """

    @property
    def runs(self) -> dict[str, Run]:
        """Each sampler's draws up to what is on screen, by label."""
        with self._lock:
            return {panel.title: self._run_of(panel.recording) for panel in self.animation.panels}

    @property
    def status(self) -> dict[str, dict[str, object]]:
        """Each sampler's numbers on screen, by label. See `Explorer.status`."""
        return {panel.title: self._status_of(panel) for panel in self.animation.panels}

    @property
    def controls(self) -> dict[str, Any]:
        """The ipywidgets controls: a sampler's by label and setting, and the model's by name."""
        pairs = zip(self.animation.panels, self._sliders, strict=True)
        return {**self._model_sliders, **{panel.title: dict(sliders) for panel, sliders in pairs}}

    def set(self, **values: object) -> None:
        """Change an adjustable model for all the samplers, from what is on screen."""
        with self._player.changing():
            if not self._model_sliders:
                raise TypeError(
                    "A comparison's set changes the model, and this one is not adjustable. For "
                    "a sampler's setting, use controls[label][name].value."
                )
            self._steering.set(None, values)

    def _place_sliders(self, buttons: list[Any]) -> None:
        for holder, sliders in zip(self._settings, self._sliders, strict=True):
            holder.children = list(sliders.values())
        self._bar_box.children += (*self._model_sliders.values(), *buttons)

    def __repr__(self) -> str:
        return f"<Comparison of {[panel.title for panel in self.animation.panels]}>"


def compare(
    target: TargetLike,
    samplers: Sequence[Sampler] | Mapping[str, Sampler],
    *,
    start: StartLike | None = None,
    seed: int | None = None,
    reparameterize: bool = True,
    pace: str = "cost",
    chains: int = 1,
    speed: float | None = None,
    autoplay: bool = False,
    axes: AxesChoice | None = None,
    charts: str | Sequence[str] | None = None,
    estimate: Estimate | None = None,
    limits: Limits | None = None,
    scales: Mapping[str, str] | None = None,
    overlay: Distribution | None = None,
    truth: Truth | None = None,
    names: Iterable[str] | None = None,
    bounds: Bounds | None = None,
    integers: Integers | None = None,
    periodic: Periodic | None = None,
    ordered: Ordered | None = None,
    grad: UserFunction | None = None,
    args: object = None,
    fit: Fit | None = None,
    vectorized: bool | None = None,
    **unknown: object,
) -> Comparison:
    """Race two to four samplers on one target, from one start and one seed.

    Parameters
    ----------
    samplers
        A list, or a dict of label to sampler. Give settings with `functools.partial`.
    pace
        With `"cost"`, all have spent the same number of density and gradient evaluations at every
        moment. With `"step"`, all have taken the same number of steps.
    start, seed, chains, speed, autoplay, axes, charts, estimate, limits, scales, overlay, truth
        As for `explore`. `speed` is evaluations or steps a second.
    reparameterize
        As for `explore`, and for every sampler.
    names, bounds, integers, periodic, ordered, grad, args, fit, vectorized
        For a plain function, as for `Target`.

    Examples
    --------
    >>> race = compare(targets.banana(), [samplers.random_walk, samplers.mala], seed=1)
    >>> race.advance(1000)
    >>> {label: run.draws.shape[1] for label, run in race.runs.items()}
    {'random_walk': 999, 'mala': 499}
    """
    for name in unknown:
        hint = suggestion(name, list(inspect.signature(compare).parameters)[:-1])
        raise TypeError(
            f"{name!r} is not an argument of compare. {hint} A sampler's settings go through "
            "functools.partial."
        )
    if pace not in SPEEDS:
        raise ValueError(f"pace must be 'cost' or 'step', not {pace!r}.")
    bound = {
        label: BoundSampler(sampler, {"reparameterize": reparameterize})
        for label, sampler in _labelled(samplers).items()
    }
    animation = open_animation(bound, locals(), by_cost=pace == "cost")
    # The cost counts the evaluations of all chains, so more chains need a higher speed.
    usual = min(SPEEDS[pace] * (chains if animation.by_cost else 1), FASTEST / 5)
    return Comparison(animation, as_speed(speed, usual), autoplay)


def _labelled(samplers: Sequence[Sampler] | Mapping[str, Sampler]) -> dict[str, Sampler]:
    count = len(samplers) if isinstance(samplers, list | tuple | Mapping) else 1
    if not 2 <= count <= 4:
        raise ValueError(f"samplers must be a list or dict of two to four, but there are {count}.")
    if isinstance(samplers, Mapping):
        labelled = {str(label): sampler for label, sampler in samplers.items()}
        if len(labelled) < count or "" in labelled:
            raise ValueError("The labels of samplers must all differ, and none may be empty.")
        return labelled
    names = [BoundSampler(sampler, {}).name for sampler in samplers]
    repeats, labelled = Counter(names), {}
    for place, (name, sampler) in enumerate(zip(names, samplers, strict=True), 1):
        given = sampler.keywords if isinstance(sampler, functools.partial) else {}
        told = ", ".join(f"{k}={v:g}" for k, v in given.items() if isinstance(v, int | float))
        label = f"{name}({told})" if repeats[name] > 1 and told else name
        labelled[f"{label} {place}" if label in labelled else label] = sampler
    return labelled
