"""`explore`: the function that opens an explorer or the gallery."""

from collections.abc import Iterable, Mapping, Sequence

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import AxesChoice, StartLike
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler, share_out
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.coerce import Distribution, ModelKeywords, TargetLike
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.ranges import Bounds, Integers, Ordered, Periodic
from mcmc_widgets.samplers.protocol.declaration import Sampler
from mcmc_widgets.view.options import Estimate, Limits, Truth, ViewKeywords
from mcmc_widgets.widgets.explorer import Explorer
from mcmc_widgets.widgets.gallery import Gallery
from mcmc_widgets.widgets.opening import open_animation
from mcmc_widgets.widgets.presets import DEFAULT_SAMPLER, PRESETS, TARGETS


def explore(
    target: TargetLike | None = None,
    sampler: Sampler = DEFAULT_SAMPLER,
    *,
    preset: str | None = None,
    start: StartLike | None = None,
    chains: int = 1,
    seed: int | None = None,
    reparameterize: bool = True,
    speed: float | None = None,
    autoplay: bool = False,
    axes: AxesChoice | None = None,
    charts: str | Sequence[str] | None = None,
    controls: Mapping[str, tuple[float, float]] | None = None,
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
    **settings: object,
) -> Explorer:
    """Watch a sampler explore a target. With no target, this is the gallery.

    Parameters
    ----------
    target
        A `Target`, a SciPy distribution, or a log-density function with `start`. One from
        `adjustable` brings its own sliders.
    sampler
        One of `samplers`, by default the random walk, or a generator function of your own.
    preset
        Open the gallery on one of its presets, such as `"step too small"`. A preset chooses the
        target, the sampler, its settings, the start and the number of chains.
    start
        One point for all the chains, or one point each.
    chains
        Up to 16 have colours of their own. More are a cloud, of which only the present is shown.
    seed
        The same seed and the same changes give the same draws, at any speed.
    reparameterize
        Whether Tune may fit a nonlinear map that removes a funnel, as in `sample`.
    speed, autoplay
        Steps a second, from 1 to 100,000, and whether to begin without a press of Play.
    axes
        The one or two parameters to plot, by name or number.
    charts
        Those to show, by name. By default, those that suit the target and the sampler.
    controls
        Slider ranges, such as `{"step_size": (0.01, 10)}`.
    estimate
        What the `estimate` chart averages: a parameter's name, or a function of parameters by
        name, such as `lambda alpha, beta: -alpha / beta`.
    limits, scales
        By parameter, the range of its axis and its scale: `{"x": (-6, 6)}`, `{"tau": "log"}`.
    overlay
        A distribution to draw over the posterior: SciPy's, or any with `logpdf` and `rvs`.
    truth
        A point to mark. By name, it may leave out some parameters.
    names, bounds, integers, periodic, ordered, grad, args, fit, vectorized
        For a plain function, as for `Target`.
    **settings
        For the sampler. Without a `step_size`, one is picked to suit the target's scale.

    Examples
    --------
    >>> explorer = explore(lambda x: -x @ x / 2, start=[0, 0], seed=1)
    >>> explorer.advance(100)
    >>> explorer
    <Explorer of random_walk on x[0], x[1], at step 100>
    """
    given = dict(locals())
    options = tuple(name for name in given if name not in ("target", "sampler", "settings"))
    shared = ["preset", *ViewKeywords.__annotations__, *ModelKeywords.__annotations__]
    of_sampler, _ = share_out(sampler, {name: given[name] for name in shared})
    settings |= of_sampler
    given |= dict.fromkeys(of_sampler)
    if (preset := given["preset"]) is not None:
        if not isinstance(preset, str) or preset not in PRESETS:
            raise ValueError(f"preset={preset!r} is not a preset. {suggestion(preset, PRESETS)}")
        named = target is not None or start is not None or sampler is not DEFAULT_SAMPLER
        if named or chains != 1 or settings:
            raise TypeError(
                "A preset chooses the target, the sampler, its settings, the start and the "
                "chains. Give either preset= or those."
            )
        chosen = PRESETS[preset]
        given |= {
            "target": TARGETS[chosen.target](),
            "start": chosen.start,
            "chains": chosen.chains,
        }
        sampler, settings = BUILT_IN[chosen.sampler], dict(chosen.settings)
        given["charts"] = chosen.charts if charts is None else charts
        speed = chosen.speed if speed is None else speed
    elif target is None:
        given["target"] = next(iter(TARGETS.values()))()
    settings["reparameterize"] = reparameterize
    animation = open_animation({"": BoundSampler(sampler, settings, options)}, given)
    if target is not None:
        return Explorer(animation, speed, autoplay, controls)
    return Gallery(animation, speed, autoplay, controls, preset=preset, usual_charts=charts is None)
