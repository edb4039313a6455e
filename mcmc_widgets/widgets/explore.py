"""`explore`: the way in."""

from collections.abc import Mapping
from typing import Any

from mcmc_widgets.inference.chain import Chain
from mcmc_widgets.inference.method import Method, Sampler
from mcmc_widgets.widgets.explorer import Explorer
from mcmc_widgets.widgets.gallery import Gallery
from mcmc_widgets.widgets.presets import DEFAULT_SAMPLER, TARGETS

OPTIONS = ("start", "chains", "seed", "speed", "autoplay", "axes", "controls")


def explore(
    target: Any = None,
    sampler: Sampler = DEFAULT_SAMPLER,
    *,
    start: Any = None,
    chains: int = 1,
    seed: int | None = None,
    speed: float | None = None,
    autoplay: bool = False,
    axes: Any = None,
    controls: Mapping[str, tuple[float, float]] | None = None,
    **settings: Any,
) -> Explorer:
    """Watch a sampler explore a target. With no target, this is the gallery.

    Parameters
    ----------
    target
        A `Target`, a SciPy distribution, or a log-density function with `start`.
    sampler
        One of `samplers`, by default the random walk, or a generator function of your own.
    start
        One point for all the chains, or one point each.
    chains
        Up to 16 have colours of their own. More are a cloud, of which only the present is shown.
    seed
        The same seed and the same changes give the same draws, at any speed.
    speed, autoplay
        Steps a second, from 1 to 100,000, and whether to begin without a press of Play.
    axes
        The one or two parameters to plot, by name or number.
    controls
        Slider ranges, such as `{"step_size": (0.01, 10)}`.
    **settings
        For the sampler. Without a `step_size`, one is picked to suit the target's scale.

    Examples
    --------
    >>> explorer = explore(lambda x: -x @ x / 2, start=[0, 0], seed=1)
    >>> explorer.advance(100)
    >>> explorer
    <Explorer of random_walk on x[0], x[1], at step 100>
    """
    method = Method(sampler, settings, OPTIONS)
    model = next(iter(TARGETS.values()))() if target is None else target
    chain = Chain(model, method, start=start, chains=chains, seed=seed)
    kind = Gallery if target is None else Explorer
    return kind(chain, speed=speed, autoplay=autoplay, axes=axes, controls=controls)
