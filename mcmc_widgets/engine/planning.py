"""Default step sizes, coordinates and warm-ups, for both `sample` and the widgets."""

from mcmc_widgets.engine.adaptation.block_warm_up import BlockWarmUp, Tuned, with_block
from mcmc_widgets.engine.adaptation.warm_up import WarmUp
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.pairing import block_samplers
from mcmc_widgets.model.maps.conditional import continuous_part
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.survey.search import narrowest
from mcmc_widgets.survey.survey import Survey, survey_of


def _for_chains(coordinates: Coordinates, target: Model, sampler: BoundSampler) -> Coordinates:
    """Let a chain cross the ends of a periodic parameter, which the survey treats as bounds."""
    if not (target.space.periodic.any() and sampler.declaration.crosses_circles):
        return coordinates
    return coordinates.around_circles(continuous_part(target).space)


def suitable_step(target: Model, sampler: BoundSampler, settings: SettingValues) -> float:
    """Return a step size for the target's narrowest scale, at the mode nearest to the start."""
    return _suitable_step(survey_of(target), sampler, settings)


def _suitable_step(survey: Survey, sampler: BoundSampler, settings: SettingValues) -> float:
    target = survey.target
    if sampler.declaration.centred or target.space.integers.all():
        return sampler.step_size_for(target, 1.0, settings)
    if target.exact is not None:
        return sampler.step_size_for(target, target.exact.narrowest, settings)
    at_start, (nearest, *_) = survey.nearest
    coordinates = nearest.coordinates if nearest.trusted else at_start
    coordinates = _for_chains(coordinates, target, sampler)
    width = narrowest(coordinates, in_user_coordinates=not sampler.declaration.gradient)
    return sampler.step_size_for(target, width, settings)


def untuned_setup(target: Model, sampler: BoundSampler) -> Setup:
    """Return the settings as given, with a step size to suit the target if none was."""
    return _untuned_setup(survey_of(target), sampler)


def _untuned_setup(survey: Survey, sampler: BoundSampler) -> Setup:
    centred, target = sampler.declaration.centred, survey.target
    coordinates = survey.nearest.guess if centred else sampler.coordinates(target)
    setup = Setup(sampler.settings, _for_chains(coordinates, target, sampler))
    for block, inner in block_samplers(sampler, target):
        own = _untuned_setup(survey.of_block(block.columns), inner)
        setup = with_block(setup, sampler.declaration.blocks, block, inner, own)
    if "step_size" in sampler.given or not sampler.scales_itself:
        return setup
    return setup.changed(step_size=_suitable_step(survey, sampler, sampler.settings))


def tuning_plan(
    target: Model,
    sampler: BoundSampler,
    settings: SettingValues,
    guess: Coordinates,
    length: int | None,
) -> tuple[Setup, WarmUp | None]:
    """Return the first setup of warm-up, in the coordinates `guess`, and its tuner.

    A `length` is honoured exactly. None means as long as it takes, up to `MAX_WARMUP` steps.
    """
    guess = _for_chains(guess, target, sampler)
    setup = Setup(settings, guess).changed(step_size=sampler.step_size_for(target, 1.0, settings))
    if not sampler.declaration.target_accept or (length is not None and length < WarmUp.SHORTEST):
        return setup, None
    # The map is fitted to the gradients that the sampler asks for. It knows no integers or angles.
    may_map = sampler.reparameterize and sampler.declaration.gradient
    is_plain = not (target.space.has_integers or target.space.periodic.any())
    found = survey_of(target).structures if may_map and is_plain else ()
    return setup, WarmUp(setup, length, sampler.declaration, found)


def block_tuning_plan(
    target: Model, sampler: BoundSampler, setup: Setup, length: int
) -> tuple[Setup, BlockWarmUp | None]:
    """Plan the warm-up of those samplers inside Gibbs blocks that were given no step size."""
    setting, tuned = sampler.declaration.blocks, []
    for block, inner in block_samplers(sampler, target):
        if inner.tunable and "step_size" not in inner.given:
            survey = survey_of(target).of_block(block.columns)
            given, guess = survey.target, survey.nearest.guess
            # Half the length, since a random scan misses a block in over a third of its sweeps.
            own, warm_up = tuning_plan(
                given, inner.changed({"reparameterize": False}), inner.settings, guess, length // 2
            )
            setup = with_block(setup, setting, block, inner, own)
            tuned += [Tuned(block, inner, warm_up)] if warm_up else []
    return setup, BlockWarmUp(setup, setting, tuned, length) if tuned else None
