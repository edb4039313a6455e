"""`bayes_update`: Bayes' rule for a Normal mean, under sliders."""

import threading
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from mcmc_widgets.base.arguments import as_number, suggestion
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.graphics.canvas.canvas import Canvas
from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.targets.builtin import observations
from mcmc_widgets.view.bayes import Update, draw_update, reach
from mcmc_widgets.widgets.canvas_widget import CanvasWidget, box
from mcmc_widgets.widgets.controls.control import Control, float_slider, int_slider
from mcmc_widgets.widgets.controls.transport import button

TENFOLD = np.array([0.1, 10])


class BayesUpdate(CanvasWidget):
    """What `bayes_update` gives. `controls` holds its sliders, by name."""

    def __init__(self, update: Update, truth: tuple[float, float] | None) -> None:
        self._data, self._update, self._truth = update.seen, update, truth
        self._limits = low, high = reach(update)
        self._rng = np.random.default_rng(0)
        self._noise: Vector | None = None
        size = update.seen.size
        self.controls: dict[str, Any] = {
            "prior_mean": float_slider("prior_mean", update.prior_mean, low, high),
            "prior_sd": float_slider("prior_sd", update.prior_sd, *update.prior_sd * TENFOLD),
            "sigma": float_slider("sigma", update.sigma, *update.sigma * TENFOLD),
            "n": int_slider("seen", size, 0, size),
        }
        for name, slider in self.controls.items():
            Control(slider, partial(self._moved, name))
        draw = button("Draw", "The data's density at a prior and at a posterior draw", self.draw)
        canvas = Canvas(self._picture(0), moves=False)
        canvas.on_msg(lambda _canvas, message, _buffers: self._receive(message))
        settings = box([*self.controls.values(), draw], "mcmc-transport")
        super().__init__(canvas, [settings, canvas], "mcmc-single mcmc-timeless", threading.RLock())

    @property
    def posterior(self) -> Any:
        """The posterior of `mu` as the sliders stand, as a frozen SciPy distribution."""
        from scipy import stats

        return stats.norm(*self._update.posterior)

    def draw(self) -> None:
        """Show the data's density at a new draw from the prior, and at one from the posterior."""
        with self._lock:
            self._noise = self._rng.standard_normal(2)
            self._push()

    def __repr__(self) -> str:
        mean, sd = self._update.posterior
        return f"<Bayes update: the posterior has mean {mean:.4g} and sd {sd:.4g}>"

    def _moved(self, name: str, value: Any) -> None:
        with self._lock:
            if name == "n":
                self._update = self._update._replace(seen=self._data[:value])
            else:
                self._update = self._update._replace(**{name: value})
            self._push()

    def _receive(self, message: Mapping[str, Any]) -> None:
        if message["kind"] == "hello":
            with self._lock:
                self._push()

    def _push(self) -> None:
        self._canvas.send_frames("snapshot", [self._picture(0)], shown=1, revision=0, error="")

    def _picture(self, patience: float) -> Frame:
        return Frame(0, [draw_update(self._update, self._limits, self._truth, self._noise)])


def bayes_update(
    data: Any = None,
    *,
    prior_mean: float = 4,
    prior_sd: float = 2,
    sigma: float = 1,
    **unknown: object,
) -> BayesUpdate:
    """Watch a Normal prior on `mu` become a posterior, for `data ~ N(mu, sigma)`.

    The default data are twenty draws from N(0, 1), and then that density is shown too.

    Examples
    --------
    >>> bayes_update().posterior.mean().round(4)
    np.float64(-0.1103)
    """
    for name in unknown:
        hint = suggestion(name, ["data", "prior_mean", "prior_sd", "sigma"])
        raise TypeError(f"{name!r} is not an argument of bayes_update. {hint}")
    update = Update(
        observations(data, "normal.csv"),
        as_number("prior_mean", prior_mean),
        as_number("prior_sd", prior_sd, positive=True),
        as_number("sigma", sigma, positive=True),
    )
    return BayesUpdate(update, (0.0, 1.0) if data is None else None)
