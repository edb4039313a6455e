"""Set up the chains of `sample`, choosing whatever the user has not specified."""

import math

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.limits import MAX_WARMUP_BYTES
from mcmc_widgets.diagnostics.diagnose import uses_survey
from mcmc_widgets.engine.adaptation.warm_up import MAX_WARMUP, Tuner
from mcmc_widgets.engine.batch.batch import Batch, draw_bytes, max_draws
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.chain import Chain
from mcmc_widgets.engine.planning import block_tuning_plan, tuning_plan, untuned_setup
from mcmc_widgets.engine.starts import default_starts, stream
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.survey import survey_of
from mcmc_widgets.trace.info import Segment

HOW_TO_TUNE = "leave step_size out, so that warm-up tunes it"
BURN_IN = 1000
"""The steps of warm-up for a sampler that has nothing to tune."""


def planned(
    target: Model,
    sampler: BoundSampler,
    starts: Array | None,
    *,
    chains: int,
    warmup: int | None,
    thin: int,
    seed: int,
    search_deadline: float = math.inf,
) -> Batch:
    """Make the survey's opening pass, and return chains that are ready to run.

    With `warmup=None`, warm-up lasts as long as tuning takes.
    """
    declared, space, left_open = sampler.declaration, target.space, "step_size" not in sampler.given
    tuned = left_open and sampler.tunable
    if sampler.target_accept and not tuned:
        raise ValueError(
            "A step_size is used as given, so target_accept would do nothing. Drop one."
        )
    if not sampler.kind.warms_up:
        warmup = 0
    elif warmup is None and not tuned:
        warmup = BURN_IN
    # A poor start may be moved to a mode if there is a warm-up and no step size was given.
    survey, found, matched = survey_of(target), None, None
    may_move = tuned or (left_open and sampler.scales_itself and warmup)
    if may_move and uses_survey(declared.kind) and not space.integers.all():
        found = survey.open(gradient=declared.gradient, deadline=search_deadline)
        # These samplers propose from the fitted Normal, so improve it if there is one mode.
        rests_on_map = tuned and declared.centred and not declared.gradient
        if rests_on_map and len(found.modes) == 1 and not space.has_integers:
            matched = survey.matched(found)
    if starts is None:
        starts = default_starts(target, sampler, found, chains, seed)
    plain = None if tuned and found else untuned_setup(target, sampler)
    room = min(
        MAX_WARMUP if warmup is None else warmup,
        int(MAX_WARMUP_BYTES / draw_bytes(space)),
        max_draws(space, chains),
    )
    made = []
    for k, point in enumerate(starts):
        tuner: Tuner | None
        if plain is None:
            assert found is not None
            guess = matched or found.guess_near(point[~space.integers])
            setup, tuner = tuning_plan(target, sampler, sampler.settings, guess, warmup)
        else:
            setup, tuner = block_tuning_plan(target, sampler, plain, warmup or 0)
        streams = [stream(seed, k, 0)]
        chain = Chain.start(
            target.fork(), sampler, setup, point[None], streams, tuner, warmup, thin
        )
        chain.warm_up, chain.room = chain.trace.emptied(), room
        made.append(chain)
    bias = sampler.bias(plain.settings if plain else sampler.settings)
    segment = Segment(
        0, bias=bias, how_to_tune=HOW_TO_TUNE if sampler.tunable and not tuned else ""
    )
    return Batch(made, sampler.run_info(target, seed), segment)
