"""`Kind`: what a sampler's steps are, and so what may be said and drawn of them."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.base.formatting import percent
from mcmc_widgets.diagnostics import incidents
from mcmc_widgets.diagnostics.finding import Finding, gravest_first
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.population import Population
from mcmc_widgets.trace.statistics.analysis import Analysis, Check
from mcmc_widgets.trace.statistics.convergence import Measure
from mcmc_widgets.trace.trace import Column, Trace

STEPS_FOR_ESS = 30


class Status(NamedTuple):
    """The numbers on screen at one step. Those that do not apply are NaN."""

    step: int
    acceptance_rate: float
    ess: float
    """The smallest bulk ESS."""
    r_hat: float
    """The largest, where there are several chains."""
    divergences: int
    findings: list[Finding]


class Kind:
    """What all kinds share. As it stands, every step is a draw and nothing is checked."""

    layers: tuple[str, ...] = ()
    """The layers of the main chart, from the bottom up, by their names in `view.layers`."""
    trace_layers: tuple[str, ...] = ("lines",)
    """Those of the trace chart."""
    charts: tuple[str, ...] = ("trace",)
    """The charts of its own that are shown when the user names none."""
    columns: tuple[str, ...] = ()
    """What the trace must keep for it, besides what the sampler declares."""
    incident_checks: tuple[Check, ...] = ()
    mixing_checks: tuple[Check, ...] = ()
    density_checks: tuple[Check, ...] = ()
    """Like `mixing_checks`, but they call the density."""
    formula_checks: tuple[Check, ...] = ()
    """They call the density too, and are about it rather than about the draws."""
    known_checks: tuple[Check, ...] = ()
    """What stands in for those when the density must be left alone."""
    measures: tuple[Measure, ...] = ()
    """What its checks and its status read of `Convergence`, the cheapest first."""
    draws_for_findings = 500
    """Draws a chain before a widget's findings about mixing mean anything."""
    draws_are_steps = True
    """Whether the rows that `is_draw` marks are draws as they stand, with no weights to apply."""
    has_weights = False
    has_ess = True
    """Whether more steps make for a larger ESS, so that a run can aim at one."""
    has_verdicts = True
    """Whether a step may accept or reject, so that a class can be asked which it will."""
    ends = False
    """Whether its generator may end. It is then run until it does, however long that takes."""
    may_run_off = True
    """Whether a position that is very far out means that the sampler is lost."""
    asks_for_many = False
    """Whether it evaluates many points at once, and so gains from a vectorised target."""
    jacobian = True
    """Whether a change of coordinates has to keep the mass, rather than the place of the mode."""
    warms_up = True
    """Whether its first steps depend on the start, and so are thrown away."""
    previewed_steps = 0
    """How many of its first steps a picture is framed by, before any is shown."""
    start_zoom = 2.2
    """How many times as wide a picture may grow so as to show the start."""

    def is_draw(self, accepted: Column) -> Flags:
        """Which rows are draws."""
        return np.ones(accepted.shape, bool)

    def select(self, trace: Trace, first: int, column: str) -> Column:
        """`(chain, draw, ...)`: a column at the draws after step `first`."""
        return trace[column][:, first + 1 :]

    def step_of(self, trace: Trace, first: int, draws: int) -> int:
        """The step by which each chain has made so many draws since `first`."""
        return first + draws

    def analysis(
        self, trace: Trace, first: int, memo: dict[Hashable, str] | None = None
    ) -> Analysis:
        return Analysis(trace, first, self, memo)

    def evidence(
        self, trace: Trace, first: int, memo: dict[Hashable, str] | None = None
    ) -> Analysis:
        return self.analysis(trace, first, memo)

    def pool(self, trace: Trace, first: int) -> Population:
        """The positions that the draws are made from, with their weights."""
        return Population(self.select(trace, first, "position").reshape(-1, trace.info.space.dim))

    def weighted(self, trace: Trace, first: int) -> tuple[Array, Vector] | None:
        """The values and their normalised log-weights, if the draws were resampled from such."""
        return None

    def log_evidence(self, analysis: Analysis) -> tuple[float, float] | None:
        """The log of the density's integral, and its standard error, if it estimates that."""
        return None

    def has_ended(self, trace: Trace) -> bool:
        """Whether every chain's generator has."""
        return False

    def last_step(self, trace: Trace) -> int:
        """The step at which it was seen to have ended, or else the trace's last."""
        return trace.steps

    def can_assess(self, analysis: Analysis) -> bool:
        """Whether a widget has come far enough to show an ESS."""
        return analysis.trace.steps - analysis.first >= STEPS_FOR_ESS

    def by_chain(self, analysis: Analysis) -> Analysis:
        """The same draws with one row for each independent chain, as checks expect them."""
        return analysis.by_chain

    def ess(self, analysis: Analysis) -> float:
        """The smallest bulk ESS."""
        return float(np.fmin.reduce(analysis.convergence["ess_bulk"]))

    def diagnose(self, analysis: Analysis) -> list[Finding]:
        """The gravest first."""
        return gravest_first([*self.incidents(analysis, analysis), *self.mixing(analysis)])

    def incidents(self, analysis: Analysis, judged: Analysis | None = None) -> list[Finding]:
        """In warm-up these are to be expected, and only its being unfinished is told.

        Their causes are read from `judged`: the same stretch, now or a little earlier, on which
        the geometry is worked out once and kept. Without it they are only counted and placed.
        """
        analysis = analysis.explained_by(judged)
        if analysis.segment.tuning:
            return _found((incidents.stopped_early,), analysis)
        return _found((*self.incident_checks, incidents.cut_short), analysis)

    def mixing(self, analysis: Analysis) -> list[Finding]:
        analysis = self.by_chain(analysis)
        # Whoever interrupted has had enough of waiting for the density.
        calling = not analysis.info.interrupted
        of_draws = self.mixing_checks + (self.density_checks if calling else ())
        checks = () if analysis.segment.tuning else of_draws
        return _found(checks + (self.formula_checks if calling else self.known_checks), analysis)

    def phrases(self, status: Status, analysis: Analysis) -> list[str]:
        """What the status line says of the steps themselves, each with one figure."""
        rate = status.acceptance_rate
        return [] if math.isnan(rate) else [f"accepted {percent(rate)}"]

    def weight_phrases(self, trace: Trace, first: int) -> list[str]:
        """What the weights are worth, for their chart."""
        return []

    def axis_phrases(self, trace: Trace, axes: Sequence[int]) -> list[str]:
        """What the status line says of the plotted parameters."""
        return []

    def caption(self, trace: Trace, say: Say) -> str:
        """What to say at the trace's last step, or nothing to have the sampler say it."""
        return "" if trace.steps else f"Starting at {say(trace['position'][0, 0])}."

    def for_chains(self, chains: int) -> "Kind":
        """The kind of a run with so many."""
        return self


def _found(checks: Sequence[Check], analysis: Analysis) -> list[Finding]:
    with np.errstate(all="ignore"):
        return [finding for check in checks for finding in check(analysis)]
