"""The numbers beside the picture: cheap ones at the very step, expensive ones at fixed steps."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcmc_widgets.diagnostics.diagnose import incidents, mixing
from mcmc_widgets.diagnostics.finding import Finding, gravest_first
from mcmc_widgets.diagnostics.wording import r_hat_text
from mcmc_widgets.engine.closing import closing_steps
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.view.kinds import kind_view
from mcmc_widgets.view.moment import Moment

QUICK_NUMBERS = 100_000
"""The most numbers that are measured while a frame waits, or in one piece during play."""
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
    """The ESS, R-hat and findings about mixing at one fixed step, computed a piece at a time."""

    def __init__(self, analysis: Analysis, *, is_whole_run: bool = False) -> None:
        """Start the work. A whole run is judged however short it is, since it will not grow."""
        self.analysis, self.step = analysis, analysis.trace.steps
        self.ess = self.r_hat = math.nan
        self.findings: list[Finding] = []
        self.is_measured = self.is_judged = False
        """Whether it was long enough for an ESS, and for findings about mixing and their causes."""
        self.pieces = self._pieces(is_whole_run)
        """Each `next` does a little of the work, and gives True until all is done."""

    def _pieces(self, is_whole_run: bool) -> Iterator[bool]:
        analysis, kind, trace = self.analysis, self.analysis.kind, self.analysis.trace
        is_due = kind.has_ended(trace) if kind.ends else self.step - analysis.first >= STEPS_FOR_ESS
        if analysis.segment.tuning or not (is_due or is_whole_run):
            return
        chains, length, _ = analysis.draws.shape
        judged = is_whole_run or length >= kind_view(trace).draws_for_findings
        shown = ("ess_bulk", "r_hat") if chains > 1 else ("ess_bulk",)
        for measure in (each for each in kind.measures if judged or each in shown):
            while analysis.convergence.work(measure):
                yield True
        if judged and trace.source:  # A finished run has the results of its survey already.
            yield from (True for _ in self._survey())
        self.ess = kind.ess(analysis)
        if "r_hat" in kind.measures and chains > 1:
            self.r_hat = float(np.fmax.reduce(analysis.convergence["r_hat"]))
        self.findings = mixing(analysis) if judged else []
        self.is_measured, self.is_judged = True, judged

    def _survey(self) -> Iterator[None]:
        analysis = self.analysis
        info = replace(analysis.info, survey=(yield from closing_steps(analysis)))
        analysis.trace.info = analysis.info = analysis.by_chain.info = info


class Statistics:
    """The numbers of one panel. With no time limit they depend on the moment alone. With one,
    the expensive numbers may be those of an earlier step."""

    def __init__(self) -> None:
        self.latest: Assessment | None = None
        """The last finished assessment that applies to the moment last asked about."""
        self._pending: Assessment | None = None
        self._stretch: tuple[object, int] = (None, 0)
        self._incidents: tuple[object, list[Finding]] = None, []
        self._whole: tuple[int, Assessment] | None = None
        """The assessment of a finished run's last step, after the step that it counts from."""

    def know(self, last: Moment, analysis: Analysis) -> None:
        """Use the finished run's own `analysis` at `last`, so that nothing is computed twice."""
        whole = Assessment(analysis, is_whole_run=True)
        list(whole.pieces)
        whole.step, self._whole = last.step, (last.first, whole)

    def is_behind(self, moment: Moment) -> bool:
        """Return whether an expensive number at `moment` has yet to be computed."""
        # A trace has a new tuple of segments whenever any of its steps has been replaced.
        if moment.trace.segments is not self._stretch[0] or moment.first != self._stretch[1]:
            self._stretch, self.latest, self._pending = (
                (moment.trace.segments, moment.first),
                None,
                None,
            )
        if self.latest and self.latest.step > moment.step:
            self.latest = None
        if self._whole and (moment.first, moment.step) == (self._whole[0], self._whole[1].step):
            self.latest = self._whole[1]
        return self.latest is None or self.latest.step not in (moment.fixed_step, moment.step)

    def work(self, moment: Moment, seconds: float, *, playing: bool = False) -> None:
        """Catch up with `moment`, stopping between pieces once the time is up."""
        deadline, due = time.perf_counter() + seconds, moment.fixed_step
        while self.is_behind(moment):
            # An interrupt ends a generator, so the work is put back only after a whole piece.
            pending, self._pending = self._pending, None
            if not (pending and (pending.step == due or (playing and pending.step < due))):
                if playing and (moment.step - moment.first) * moment.trace.chains > QUICK_NUMBERS:
                    return
                pending = Assessment(moment.kind.analysis(moment.trace.until(due), moment.first))
            if next(pending.pieces, False):
                self._pending = pending
            else:
                self.latest = pending
            if time.perf_counter() > deadline:
                return

    def at(self, moment: Moment, seconds: float) -> tuple[Status, Analysis]:
        """Return the numbers, and the analysis of the very step, which has the cheap ones."""
        is_quick = (moment.step - moment.first) * moment.values[:, 0].size <= QUICK_NUMBERS
        if self.is_behind(moment) and (seconds == math.inf or (seconds and is_quick)):
            self.work(moment, seconds)
        now, latest = moment.kind.analysis(moment.trace, moment.first), self.latest
        judged = latest.analysis if latest and latest.is_judged else None
        divergences = len(now.divergences.step)
        due = moment.fixed_step, divergences, latest, self._stretch
        if seconds or due != self._incidents[0]:  # With no time to spare, their counts may lag.
            self._incidents = due, [] if now.segment.tuning else incidents(now, judged)
        ess, r_hat, more = (
            (latest.ess, latest.r_hat, latest.findings) if latest else (math.nan, math.nan, [])
        )
        findings = gravest_first([*self._incidents[1], *more])
        return Status(moment.step, now.acceptance_rate, ess, r_hat, divergences, findings), now

    def phrases(self, status: Status, now: Analysis, axes: list[int]) -> list[str]:
        """Return the parts of the status line, from what `at` has just returned."""
        phrases = [f"step {status.step:,}", *(["tuning"] if now.segment.tuning else [])]
        phrases += kind_view(now.trace).phrases(now, status.acceptance_rate, axes)
        if self.latest and not math.isnan(status.ess):
            is_old = self.latest.step - now.first < 0.6 * (status.step - now.first)
            phrases.append(f"ESS {status.ess:,.0f}" + f" at step {self.latest.step:,}" * is_old)
        if not math.isnan(status.r_hat):
            phrases.append(f"R-hat {r_hat_text(status.r_hat)}")
        if status.divergences:
            phrases.append(f"divergences {status.divergences:,}")
        return phrases
