"""How a run is set up when the user leaves it open, for `sample` and the explorer alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mcmc_widgets.inference.method import Method, Setup
from mcmc_widgets.inference.record import Record
from mcmc_widgets.inference.warm_up import WarmUp
from mcmc_widgets.model.coordinates import Coordinates
from mcmc_widgets.model.survey import Survey, narrowest, survey
from mcmc_widgets.model.target import Target


def suitable_step(
    target: Target, method: Method, settings: Mapping[str, Any], found: Callable[[], Survey]
) -> float:
    """A step size from the target's narrowest scale: at the start's own mode, if it has one."""
    if target.exact is not None:
        return method.step_size_for(target, target.exact.narrowest, settings)
    at_start, summits = found()
    frame = summits[0].frame if summits and summits[0].trusted else at_start
    width = narrowest(frame, in_user_coordinates=not method.declaration.gradient)
    return method.step_size_for(target, width, settings)


def untuned_setup(
    target: Target, method: Method, found: Callable[[], Survey] | None = None
) -> Setup:
    """The settings as given, with a step size to suit the target if none was."""
    setup = Setup(method.settings, method.coordinates(target))
    if "step_size" in method.given or not method.scales_itself:
        return setup
    found = found or (lambda: survey(target, starts=0))
    return setup.changed(step_size=suitable_step(target, method, method.settings, found))


def tuning_plan(
    target: Target, method: Method, settings: Mapping[str, Any], guess: Coordinates, length: int
) -> tuple[Setup, WarmUp | None]:
    """Where warm-up begins: in the coordinates `guess`, with the step for a unit Normal."""
    setup = Setup(settings, guess).changed(step_size=method.step_size_for(target, 1.0, settings))
    goal = method.declaration.target_accept
    return setup, WarmUp(setup, length, goal) if goal and length >= WarmUp.SHORTEST else None


def describe_run(
    target: Target, method: Method, setups: Sequence[Setup], seed: int, **facts: Any
) -> Record:
    declared = method.declaration
    return Record(
        sampler=method.name,
        seed=seed,
        target=target,
        step_sizes=tuple(s.settings["step_size"] for s in setups if "step_size" in s.settings),
        target_accept=declared.target_accept,
        bias=method.bias(setups[0].settings),
        optimiser=declared.optimiser,
        independent=bool(declared.independent),
        **facts,
    )
