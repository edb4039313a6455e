"""How a run is set up when the user leaves it open, for `sample` and the explorer alike."""

from mcmc_widgets.engine.adaptation.warm_up import WarmUp
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.model.modes.search import narrowest, search_of
from mcmc_widgets.model.target import Target
from mcmc_widgets.model.transforms import Coordinates
from mcmc_widgets.results.info import RunInfo
from mcmc_widgets.samplers.protocol.settings import SettingValues


def suitable_step(target: Target, sampler: BoundSampler, settings: SettingValues) -> float:
    """A step size from the target's narrowest scale: at the start's own mode, if it has one."""
    if sampler.declaration.centred:
        return sampler.step_size_for(target, 1.0, settings)
    if target.exact is not None:
        return sampler.step_size_for(target, target.exact.narrowest, settings)
    at_start, (nearest, *_) = search_of(target).within(0)
    coordinates = nearest.coordinates if nearest.trusted else at_start
    width = narrowest(coordinates, in_user_coordinates=not sampler.declaration.gradient)
    return sampler.step_size_for(target, width, settings)


def untuned_setup(target: Target, sampler: BoundSampler) -> Setup:
    """The settings as given, with a step size to suit the target if none was."""
    if sampler.declaration.centred:
        setup = Setup(sampler.settings, search_of(target).within(0).guess)
    else:
        setup = Setup(sampler.settings, sampler.coordinates(target))
    if "step_size" in sampler.given or not sampler.scales_itself:
        return setup
    return setup.changed(step_size=suitable_step(target, sampler, sampler.settings))


def tuning_plan(
    target: Target,
    sampler: BoundSampler,
    settings: SettingValues,
    guess: Coordinates,
    length: int | None,
) -> tuple[Setup, WarmUp | None]:
    """Where warm-up begins: in the coordinates `guess`, with the step for a unit Normal.

    A `length` is honoured exactly. None means as long as it takes, up to `MAX_WARMUP` steps.
    """
    setup = Setup(settings, guess).changed(step_size=sampler.step_size_for(target, 1.0, settings))
    if not sampler.declaration.target_accept or (length is not None and length < WarmUp.SHORTEST):
        return setup, None
    return setup, WarmUp(setup, length, sampler.declaration)


def run_info(target: Target, sampler: BoundSampler, seed: int) -> RunInfo:
    return RunInfo(
        space=target.space,
        sampler=sampler.name,
        declaration=sampler.declaration,
        target=target,
        seed=seed,
        has_step_size="step_size" in sampler.signature,
    )
