"""Run one sampler's chains on one target, and test them."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.checks import movement
from mcmc_widgets.checks.likeness import Moves, shared_settings, unlikeness
from mcmc_widgets.checks.reference import beyond_chance
from mcmc_widgets.checks.subject import Plan, Subject
from mcmc_widgets.checks.trials import Trial
from mcmc_widgets.engine.bound_sampler import Setup
from mcmc_widgets.samplers.protocol.settings import SettingValues

FIRST_LOOK = 0.0005
"""The probability that a right sampler looks wrong in one examination. A check makes about 30."""
SECOND_LOOK = 0.01
"""The probability that the same feature then looks wrong in new chains, so that the check fails."""


class Examination:
    """Chains that start from right draws. A right sampler does not change their distribution."""

    def __init__(
        self, subject: Subject, setup: Setup, trial: Trial, plan: Plan, rng: Generator
    ) -> None:
        self.subject, self.setup, self.trial, self.plan = subject, setup, trial, plan
        self._rng, self._reference = rng, trial.reference
        self._starts = self._fresh_starts()
        self.steps = subject.affordable_steps(trial.target, setup, self._starts, plan, rng)
        self.paths = self._run(subject, setup, self._starts)
        """The chains' positions, with shape `(chain, 1 + step, dim)`."""

    def distribution(self) -> list[str]:
        """Describe how the draws differ from the target."""

        def again() -> Vector:
            paths = self._run(self.subject, self.setup, self._fresh_starts())
            return self._reference.chain_scores(paths[:, 1:])

        first = self._reference.chain_scores(self.paths[:, 1:])
        off = self._confirmed(first, again)
        return self._reference.differences(self.paths[:, 1:], first, off) if off.any() else []

    def coverage(self, *, one_mode: bool) -> list[str]:
        """Describe what keeps long chains from covering the target.

        A right sampler may stay in the mode where it starts. So unless the target has only one
        mode, the fault must also show in chains that share a start.
        """
        for fault in (movement.halting, movement.trapping):
            if fault(self.paths, self._reference):
                starts = self._fresh_starts()
                if not one_mode:
                    starts[:] = starts[np.argmax(self.trial.target.try_batch(starts))]
                if words := fault(self._run(self.subject, self.setup, starts), self._reference):
                    return [words]
        return []

    def likeness(self, like: Subject) -> list[str]:
        """Describe how the sampler's moves differ from those of `like`, at the same settings."""
        shared = like.sampler.signature.check(shared_settings(self.setup.settings, like.sampler))
        settings = like.sampler.settings | shared
        problems = self._unlikeness(like, settings)
        # Textbook HMC takes a fixed number of leapfrog steps.
        if problems and "jitter" in settings and "jitter" not in {*shared, *like.sampler.given}:
            return self._unlikeness(like, settings | {"jitter": 0.0}) and problems
        return problems

    def _unlikeness(self, like: Subject, settings: SettingValues) -> list[str]:
        setup = self.setup._replace(settings=settings)

        def moves(paths: Array, starts: Array) -> tuple[Moves, Moves]:
            theirs = self._run(like, setup, starts)
            return Moves(paths, self._reference), Moves(theirs, self._reference)

        def again() -> Vector:
            starts = self._fresh_starts()
            return unlikeness(*moves(self._run(self.subject, self.setup, starts), starts))

        ours, theirs = moves(self.paths, self._starts)
        if not self._confirmed(unlikeness(ours, theirs), again).any():
            return []
        numbers = (f"{k}={v:g}" for k, v in setup.settings.items() if isinstance(v, int | float))
        return [
            f"its moves are not those of {like.sampler.name}({', '.join(numbers)}), which "
            f"{theirs}. It {ours}."
        ]

    def _confirmed(self, scores: Vector, again: Callable[[], Vector]) -> Flags:
        """Flag the features that are wrong, in the same direction, in new chains too."""
        freedom = self.plan.chains - 1
        off = beyond_chance(scores, freedom, FIRST_LOOK)
        if off.any():
            second = again()[off]
            same_way = np.sign(second) == np.sign(scores[off])
            off[off.copy()] = beyond_chance(second, freedom, SECOND_LOOK) & same_way
        return off

    def _fresh_starts(self) -> Array:
        return self._rng.choice(self._reference.draws, self.plan.chains, replace=False)

    def _run(self, subject: Subject, setup: Setup, starts: Array) -> Array:
        target, skip = self.trial.target.fork(), self.plan.skip
        return subject.paths(target, setup, starts, skip + self.steps, self._rng)[:, skip:]
