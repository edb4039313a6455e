"""The gallery's targets, and its presets: set-ups that each show one idea."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from mcmc_widgets import samplers, targets
from mcmc_widgets.base.arrays import Array, StartLike
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.targets.adjustable import Adjustable, AdjustableTarget, adjustable


def with_sliders(
    build: Callable[..., Target], start: Mapping[str, float], **ranges: tuple[float, float]
) -> Callable[[], Target]:
    """Return a function that builds an adjustable built-in target, at the values `start`."""

    def make() -> Target:
        model = cast(Adjustable, as_model(adjustable(build, **ranges)))
        given = ", ".join(f"{name}={ends}" for name, ends in ranges.items())
        model.recipe = f"mw.adjustable(targets.{build.__name__}, {given})"
        return AdjustableTarget(model.at(**start))

    return make


DEFAULT_SAMPLER = samplers.random_walk
NORMAL = {"correlation": (0, 0.99), "dim": (1, 50)}
"""Sliders of the Normal. In many dimensions, all pairs cannot share one negative correlation."""
TARGETS: dict[str, Callable[[], Target]] = {
    "gaussian_mixture": with_sliders(targets.gaussian_mixture, {}, rows=(1, 100)),
    "normal_mean": with_sliders(targets.normal_mean, {}, prior_sd=(0.05, 20)),
    "line": targets.line,
    "bioassay": targets.bioassay,
    "gaussian": with_sliders(targets.gaussian, {}, **NORMAL),
    "gaussian, correlated": with_sliders(targets.gaussian, {"correlation": 0.95}, **NORMAL),
    "banana": targets.banana,
    "donut": targets.donut,
    "multimodal": targets.multimodal,
    "multimodal, far apart": with_sliders(targets.multimodal, {"spread": 3}, spread=(1, 4)),
    "squiggle": targets.squiggle,
    "funnel": with_sliders(targets.funnel, {}, centering=(0, 1)),
    "eight_schools": targets.eight_schools,
    "eight_schools, non-centred": partial(targets.eight_schools, centered=False),
    "islands": targets.islands,
    "coal_mining": targets.coal_mining,
    "ising": with_sliders(targets.ising, {}, beta=(0, 1)),
}


@dataclass(frozen=True)
class NormalProposal:
    """The part of `scipy.stats.norm` that a proposal needs. The gallery does not import SciPy."""

    mean: float
    sd: float

    def rvs(self, size: int, random_state: np.random.Generator) -> Array:
        return random_state.standard_normal(size) * self.sd + self.mean

    def logpdf(self, x: Array) -> Array:
        z = (x - self.mean) / self.sd
        return np.asarray(-(z**2) / 2 - np.log(np.sqrt(2 * np.pi)) - np.log(self.sd))


class Preset(NamedTuple):
    watch: str
    """What to look for, in a sentence or two."""
    target: str
    sampler: str
    settings: SettingValues
    speed: float
    start: StartLike | None = None
    chains: int = 1
    charts: tuple[str, ...] | None = None


PRESETS = {
    "step too small": Preset(
        "Nearly every proposal is accepted, but each step is tiny. The traces change slowly, and "
        "the ESS stays below 10.",
        "banana", "random_walk", {"step_size": 0.03}, speed=200,
    ),
    "step too large": Preset(
        "Nearly every proposal has a very low density and is rejected. The chain rarely moves, so "
        "the traces have long flat parts.",
        "banana", "random_walk", {"step_size": 12.0}, speed=25,
    ),
    "stuck in one mode": Preset(
        "The traces look healthy, but the histograms cover only one of the three modes. To reach "
        "the others, raise step_size to 8 or lower spread.",
        "multimodal, far apart", "random_walk", {"step_size": 0.5}, speed=150,
    ),
    "divergences in the funnel": Preset(
        "Divergences (diamonds) appear in the narrow part of the funnel, where the step size is "
        "too large. The histogram of v misses its left tail.",
        "funnel", "nuts", {"step_size": 0.6}, speed=100,
    ),
    "tuning removes the funnel": Preset(
        "Press Tune and watch the second chart: warm-up finds coordinates in which the funnel is "
        "round. Then press Play, and the chain enters the narrow part.",
        "funnel", "nuts", {}, speed=25, charts=("posterior", "sampler_view"),
    ),
    "ULA's bias": Preset(
        "1,000 chains start at one point. They converge to a distribution that is too wide: its "
        "sd is 1.29, not 1. To reduce this bias, lower step_size.",
        "gaussian", "ula", {"step_size": 0.8}, speed=4, start=[3.0, 3.0], chains=1000,
    ),
    "a poor proposal": Preset(
        "The proposal lies to the right of the posterior, so a few draws have nearly all the "
        "weight. After 1,000 steps the ESS is still below 60.",
        "normal_mean", "importance", {"proposal": NormalProposal(0.5, 0.2)}, speed=50,
    ),
    "particles find both modes": Preset(
        "Particles from the prior are reweighted, resampled and moved while the likelihood's "
        "power rises to 1. Each mode ends with about half of them.",
        "gaussian_mixture", "smc", {}, speed=1,
    ),
    "mean field is too narrow": Preset(
        "The best Normal with no correlation is too narrow: its sds are 0.31, not 1. When it has "
        "finished, tick full_rank and press Play.",
        "gaussian, correlated", "advi", {"n_steps": 300}, speed=25, start=[2.0, -2.0],
    ),
    "annealing freezes": Preset(
        "At a high temperature the chain visits all three modes. As the temperature falls it "
        "stops at one peak, which may not be the highest.",
        "multimodal", "annealing", {}, speed=60,
    ),
}  # fmt: skip
