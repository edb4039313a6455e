"""What the gallery offers: its targets, and set-ups that each make one point."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from mcmc_widgets import samplers, targets
from mcmc_widgets.base.arrays import StartLike
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.targets.adjustable import adjustable


def with_sliders(
    build: Callable[..., Target], start: Mapping[str, float], **ranges: tuple[float, float]
) -> Callable[[], Target]:
    """What makes a built-in target adjustable, from the values `start`."""

    def make() -> Target:
        target = adjustable(build, **ranges)
        given = ", ".join(f"{name}={ends}" for name, ends in ranges.items())
        target.recipe = f"mw.adjustable(targets.{build.__name__}, {given})"
        return target.at(**start)

    return make


DEFAULT_SAMPLER = samplers.random_walk
NORMAL = {"correlation": (0, 0.99), "dim": (1, 50)}
"""In many dimensions, no Normal has the same negative correlation between every pair."""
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


class Preset(NamedTuple):
    watch: str
    target: str
    sampler: str
    settings: SettingValues
    speed: float
    start: StartLike | None = None
    chains: int = 1
    proposal: tuple[float, float] | None = None
    """The mean and sd of a Normal. It is made when it is wanted, as SciPy is slow to import."""

    def all_settings(self) -> SettingValues:
        if self.proposal is None:
            return self.settings
        from scipy import stats

        return {**self.settings, "proposal": stats.norm(*self.proposal)}


PRESETS = {
    "step too small": Preset(
        "Nearly every proposal is accepted, yet the chain only crawls: the traces drift, and the "
        "ESS stays in single figures.",
        "banana", "random_walk", {"step_size": 0.03}, speed=200,
    ),
    "step too large": Preset(
        "Nearly every proposal lands where there is no mass, so the chain stands still: the traces "
        "are staircases.",
        "banana", "random_walk", {"step_size": 12.0}, speed=25,
    ),
    "stuck in one mode": Preset(
        "The chain looks healthy where it is, but the histograms cover only one of the three "
        "modes. Then raise step_size to 8, or lower spread.",
        "multimodal, far apart", "random_walk", {"step_size": 0.5}, speed=150,
    ),
    "divergences in the funnel": Preset(
        "Diamonds gather at the neck, where the step is too long for the curvature, and the "
        "histogram of v falls short on the left.",
        "funnel", "nuts", {"step_size": 0.6}, speed=100,
    ),
    "ULA's bias": Preset(
        "A thousand chains spread from one point and settle, but wider than the exact curves: "
        "their sd is 1.29, not 1. Then lower step_size.",
        "gaussian", "ula", {"step_size": 0.8}, speed=4, start=[3.0, 3.0], chains=1000,
    ),
    "a poor proposal": Preset(
        "The proposal lies to the right of the posterior, so a few stray candidates carry nearly "
        "all the weight. After 1,000 steps the ESS is still under 60.",
        "normal_mean", "importance", {}, speed=25, proposal=(0.5, 0.2),
    ),
    "particles find both modes": Preset(
        "Particles from the prior are weighed, culled and moved as the likelihood's power rises "
        "to 1. Each mode ends with its right share, about half.",
        "gaussian_mixture", "smc", {}, speed=1,
    ),
    "mean field is too narrow": Preset(
        "A Normal with no correlation settles inside the ridge: its sds are 0.31, not 1. Then tick "
        "full_rank, and press Reset.",
        "gaussian, correlated", "advi", {"n_steps": 300}, speed=25, start=[2.0, -2.0],
    ),
    "annealing freezes": Preset(
        "While it is hot, the walk visits all three modes. As it cools it freezes on one peak, "
        "which need not be the highest.",
        "multimodal", "annealing", {}, speed=60,
    ),
}  # fmt: skip
