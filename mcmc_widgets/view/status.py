"""The numbers beside the picture: cheap ones at the very step, expensive ones at fixed steps."""

import math
import time
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.formatting import digits_apart
from mcmc_widgets.diagnostics.coverage import search_allowance
from mcmc_widgets.diagnostics.finding import Finding, gravest_first
from mcmc_widgets.survey.search import search_of
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT
from mcmc_widgets.trace.statistics.evidence import Evidence
from mcmc_widgets.view.kinds import kind_view
from mcmc_widgets.view.moment import Moment

QUICK_NUMBERS = 100_000
"""The most numbers that are judged while a frame waits."""
LONG_PIECE = 400_000
"""Draws of one parameter past which a single measure would hold up playing."""
STEPS_FOR_ESS = 30


class Status(NamedTuple):
    """The numbers on screen at one step. A number that does not apply is NaN."""

    step: int
    acceptance_rate: float
    ess: float
    """The smallest bulk ESS."""
    r_hat: float
    """The largest R-hat, if there are several chains."""
    divergences: int
    findings: list[Finding]


class Assessment:
    """The ESS, R-hat and findings about mixing at one fixed step, worked out a piece at a time."""

    def __init__(self, moment: Moment, memo: dict[Hashable, str]) -> None:
        self.step, self._kind = moment.fixed_step, moment.kind
        self.evidence = moment.kind.evidence(moment.trace.until(self.step), moment.first, memo)
        self.ess = self.r_hat = math.nan
        self.findings: list[Finding] = []
        self.is_measured = self.is_judged = False
        """Whether it was long enough for an ESS, and for findings about mixing and their causes."""
        is_early = self.step - moment.first < STEPS_FOR_ESS
        self.finished = not moment.kind.has_ended(moment.trace) if moment.kind.ends else is_early

    @classmethod
    def of_run(cls, last: Moment, evidence: Evidence) -> "Assessment":
        """From evidence that has been diagnosed, and so has little left to work out."""
        whole = cls(last, evidence.memo)
        whole.step, whole.evidence = last.step, evidence
        if not evidence.segment.tuning:
            whole._conclude(judged=True)
        return whole

    def work(self) -> None:
        evidence, kind = self.evidence, self._kind
        chains, length, _ = evidence.draws.shape
        judged = (
            length >= kind_view(evidence.trace).draws_for_findings and not evidence.segment.tuning
        )
        shown = ("ess_bulk", "r_hat") if chains > 1 else ("ess_bulk",)
        if any(
            evidence.convergence.work(each) for each in kind.measures if judged or each in shown
        ):
            return
        target, allowance = evidence.info.target, search_allowance(evidence)
        searched = judged and kind.density_checks
        if searched and target and allowance and not search_of(target).has_reached(allowance):
            search_of(target).work()
            return
        self._conclude(judged=judged)

    def _conclude(self, *, judged: bool) -> None:
        evidence, kind = self.evidence, self._kind
        self.ess = kind.ess(evidence)
        if "r_hat" in kind.measures and len(evidence.draws) > 1:
            self.r_hat = float(np.fmax.reduce(evidence.convergence["r_hat"]))
        self.findings = kind.mixing(evidence) if judged else []
        self.is_judged = judged
        self.is_measured = self.finished = True


class Statistics:
    """Those of one panel. With no time limit they depend on the moment alone; with one, the
    expensive ones may be those of an earlier step."""

    def __init__(self) -> None:
        self.latest: Assessment | None = None
        """The last to be finished that holds of the moment last asked about."""
        self._pending: Assessment | None = None
        self._stretch: tuple[object, int] = (None, 0)
        self._memo: dict[Hashable, str] = {}
        self._whole: tuple[int, Assessment] | None = None
        """That of a finished run's last step, after the step that it counts from."""

    def know(self, last: Moment, evidence: Evidence) -> None:
        """At `last`, say what the finished run says of itself, however few its draws."""
        self._whole = last.first, Assessment.of_run(last, evidence)

    def is_behind(self, moment: Moment) -> bool:
        self._forget_stale(moment)
        return self.latest is None or self.latest.step not in (moment.fixed_step, moment.step)

    def work(self, moment: Moment, seconds: float, *, playing: bool = False) -> None:
        """Catch up with `moment`, stopping between pieces once the time is up."""
        deadline = time.perf_counter() + seconds
        while self.is_behind(moment):
            if self._pending is None or not (playing or self._pending.step == moment.fixed_step):
                if playing and (moment.step - moment.first) * moment.trace.chains > LONG_PIECE:
                    return
                self._pending = Assessment(moment, self._memo)
            if not self._pending.finished:
                self._pending.work()
            if self._pending.finished:
                self.latest, self._pending = self._pending, None
            if time.perf_counter() > deadline:
                return

    def at(
        self, moment: Moment, seconds: float, axes: Sequence[int] = ()
    ) -> tuple[Status, list[str]]:
        """The numbers, and the phrases of the status line."""
        numbers = (moment.step - moment.first) * moment.trace["values"][:, 0].size
        if seconds == math.inf or (seconds and numbers <= QUICK_NUMBERS):
            self.work(moment, seconds)
        self._forget_stale(moment)
        evidence, latest = moment.kind.evidence(moment.trace, moment.first), self.latest
        judged = latest.evidence if latest and latest.is_judged else None
        findings = [] if evidence.segment.tuning else moment.kind.incidents(evidence, judged)
        status = Status(
            step=moment.step,
            acceptance_rate=evidence.acceptance_rate,
            ess=latest.ess if latest else math.nan,
            r_hat=latest.r_hat if latest else math.nan,
            divergences=len(evidence.divergences.step),
            findings=gravest_first([*findings, *(latest.findings if latest else ())]),
        )
        phrases = [f"step {moment.step:,}", *(["tuning"] if evidence.segment.tuning else [])]
        phrases += kind_view(moment.trace).phrases(evidence, axes)
        if latest and not math.isnan(status.ess):
            old = latest.step - moment.first < 0.6 * (moment.step - moment.first)
            phrases.append(f"ESS {status.ess:,.0f}" + (f" at step {latest.step:,}" if old else ""))
        if not math.isnan(status.r_hat):
            places = max(digits_apart(status.r_hat, MAX_R_HAT, least=3) - 1, 2)
            phrases.append(f"R-hat {min(status.r_hat, 99):.{min(places, 4)}f}")
        if status.divergences:
            phrases.append(f"divergences {status.divergences:,}")
        return status, phrases

    def _forget_stale(self, moment: Moment) -> None:
        """A trace has a new tuple of segments whenever any of its steps has been replaced."""
        if moment.trace.segments is not self._stretch[0] or moment.first != self._stretch[1]:
            self._stretch = (moment.trace.segments, moment.first)
            self.latest, self._pending, self._memo = None, None, {}
        if self.latest and self.latest.step > moment.step:
            self.latest = None
        if self._pending and self._pending.step > moment.step:
            self._pending = None
        if self._whole and (moment.first, moment.step) == (self._whole[0], self._whole[1].step):
            self.latest = self._whole[1]
