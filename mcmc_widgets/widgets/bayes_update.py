"""`bayes_update`: Bayes' rule for a conjugate model, under sliders."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_number, as_vector, suggestion
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.graphics.canvas.canvas import Canvas
from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.targets.builtin import observations
from mcmc_widgets.targets.discrete.change_point import DISASTERS
from mcmc_widgets.view.bayes.counts import BinomialUpdate, PoissonUpdate
from mcmc_widgets.view.bayes.normal import NormalUpdate
from mcmc_widgets.view.bayes.update import Update
from mcmc_widgets.widgets.canvas_widget import CanvasWidget, box
from mcmc_widgets.widgets.controls.play_bar import button
from mcmc_widgets.widgets.controls.sliders import float_slider, int_slider

MODELS: dict[str, Callable[[], Update]] = {
    "normal": lambda: NormalUpdate(observations(None, "normal.csv"), truth=(0, 1)),
    "binomial": lambda: BinomialUpdate(np.array([1.0, 0, 1, 1, 1, 0, 1, 0, 1, 1])),
    "poisson": lambda: PoissonUpdate(DISASTERS[:10]),
}
"""The models by name, each with its default data and prior."""


class BayesUpdate(CanvasWidget):
    """The widget that `bayes_update` returns. `controls` holds its sliders, by name."""

    def __init__(self, update: Update) -> None:
        self._first = self._update = update
        self._rng = np.random.default_rng(0)
        self._shares: Vector | None = None
        self.controls: dict[str, Any] = {
            name: float_slider(name, getattr(update, name), *ends)
            for name, ends in update.ranges().items()
        }
        size = update.seen.size
        self.controls["n"] = int_slider("seen", size, 0, size)
        for name, slider in self.controls.items():
            slider.observe(partial(self._moved, name), "value")
        draw = button("Draw", "The data's density at a prior and at a posterior draw", self.draw)
        canvas = Canvas(self._picture(0), moves=False)
        canvas.on_msg(lambda _canvas, message, _buffers: self._receive(message))
        settings = box([*self.controls.values(), draw], "mcmc-transport")
        super().__init__(canvas, [settings, canvas], "mcmc-single mcmc-timeless", threading.RLock())

    @property
    def posterior(self) -> Any:
        """The posterior at the sliders' current values, as a frozen SciPy distribution."""
        return self._update.distribution()

    def draw(self) -> None:
        """Show the data's density at a new draw from the prior, and at one from the posterior."""
        with self._lock:
            self._shares = self._rng.random(2)
            self._push()

    def __repr__(self) -> str:
        mean, sd = self._update.posterior().moments
        return f"<Bayes update: the posterior has mean {mean:.4g} and sd {sd:.4g}>"

    def _moved(self, name: str, change: Any) -> None:
        with self._lock:
            if name == "n":
                self._update = replace(self._update, seen=self._first.seen[: change.new])
            else:
                self._update = replace(self._update, **{name: change.new})
            self._push()

    def _receive(self, message: Mapping[str, Any]) -> None:
        if message["kind"] == "hello":
            with self._lock:
                self._push()

    def _push(self) -> None:
        self._canvas.send_frames("snapshot", [self._picture(0)], shown=1, revision=0, error="")

    def _picture(self, patience: float) -> Frame:
        return Frame(0, [self._update.drawing(self._first, self._shares)])


def bayes_update(
    data: ArrayLike | None = None, model: str = "normal", **prior: float
) -> BayesUpdate:
    """Watch a prior become a posterior, one observation at a time.

    Parameters
    ----------
    data
        By default: twenty draws from N(0, 1), whose density is then shown too; 7 successes in
        10; or ten years of coal-mining disasters.
    model, **prior
        - `"normal"`: `data ~ N(mu, sigma)`, with `prior_mean=4`, `prior_sd=2` and `sigma=1`.
        - `"binomial"`: 0s and 1s, under a Beta prior with `prior_a=1` and `prior_b=1`.
        - `"poisson"`: counts, under a Gamma prior with `prior_shape=1` and `prior_rate=1`.

    Examples
    --------
    >>> bayes_update().posterior.mean().round(4)
    np.float64(-0.1103)
    >>> bayes_update([1, 1, 0, 1], "binomial", prior_a=2, prior_b=2)
    <Bayes update: the posterior has mean 0.625 and sd 0.1614>
    """
    if not isinstance(model, str) or model not in MODELS:
        raise ValueError(f"model={model!r} is not a model. {suggestion(model, MODELS)}")
    default = MODELS[model]()
    for name in (name for name in prior if name not in default.ranges()):
        owners = [other for other, make in MODELS.items() if name in make().ranges()]
        hint = suggestion(name, ["data", "model", *default.ranges()])
        hint = f"It belongs to model={owners[0]!r}." if owners else hint
        raise TypeError(f"{name!r} is not an argument of bayes_update for a {model} model. {hint}")
    given: dict[str, Any] = {
        name: as_number(name, value, positive=name != "prior_mean") for name, value in prior.items()
    }
    update = default if data is None else type(default)(as_vector("data", data))
    return BayesUpdate(replace(update, **given))
