"""Put the chains of `sample` together, finished or not."""

from dataclasses import replace

import numpy as np

from mcmc_widgets.inference.job import Harvest, Job
from mcmc_widgets.inference.planning import describe_run
from mcmc_widgets.inference.record import Divergences, Events, implied_events
from mcmc_widgets.inference.run import Run
from mcmc_widgets.inference.stepper import Runaway
from mcmc_widgets.model.survey import Survey
from mcmc_widgets.model.target import Target


def gather(
    model: Target, jobs: list[Job], seed: int, found: Survey | None, failure: BaseException | None
) -> Run | None:
    """The largest rectangle of draws, or failing that of warm-up steps."""
    unfinished = not any(len(piece) for job in jobs for piece in job.harvest.draws)
    pieces = [job.harvest.warmup if unfinished else job.harvest.draws for job in jobs]
    lengths = [sum(map(len, each)) for each in pieces]
    length = max(lengths, key=lambda n: (n * sum(other >= n for other in lengths), n))
    if length == 0:
        return None
    kept = [i for i, n in enumerate(lengths) if n >= length]
    harvests = [jobs[i].harvest for i in kept]
    steppers = [jobs[i].stepper for i in kept]
    draws = np.empty((len(kept), length, len(model.names)))
    for row, i in zip(draws, kept, strict=True):
        row[:] = np.concatenate(pieces[i])[:length]
        pieces[i].clear()
    warmups = [np.concatenate(each.warmup) for each in harvests if each.warmup]
    shortest = min(map(len, warmups), default=0)
    nans = (stepper.target.tally.first_nan for stepper in steppers)
    record = describe_run(
        model, steppers[0].method, [stepper.setup for stepper in steppers], seed,
        cost=tuple(np.sum([job.stepper.cost for job in jobs], axis=0)),
        warmup=np.array([each[-shortest:] for each in warmups]) if warmups else None,
        first_nan=next((point for point in nans if point is not None), None),
        modes=tuple(found.modes) if found else (),
        runaway=str(failure) if isinstance(failure, Runaway) else "",
        unfinished=unfinished,
    )  # fmt: skip
    if unfinished:
        return Run(draws, list(model.names), *implied_events(draws), record)
    events, diverged = _events(harvests, length)
    if record.independent:
        # Unlucky chains and unfinished waits are cut from the draws, but belong in the rate.
        tried, counted = sum(job.stepper.step for job in jobs), sum(job.counted for job in jobs)
        wasted = round(tried * int(events.accepted.sum()) / counted) - int(events.steps.sum())
        record = replace(record, wasted=wasted)
    return Run(draws, list(model.names), events, diverged, record)


def _events(harvests: list[Harvest], length: int) -> tuple[Events, Divergences]:
    chains = [[np.hstack(c)[:, :length] for c in zip(*h.events, strict=True)] for h in harvests]
    pieces = [
        piece._replace(chain=piece.chain + chain)
        for chain, harvest in enumerate(harvests)
        for piece in harvest.diverged
    ]
    diverged = Divergences(*map(np.concatenate, zip(*pieces, strict=True)))
    within = diverged.draw < length
    return (
        Events(*map(np.vstack, zip(*chains, strict=True))),
        Divergences(diverged.chain[within], diverged.draw[within], diverged.position[within]),
    )
