"""The survey's closing pass over a run, whose results the diagnostics then read."""

import math
import time

import numpy as np

from mcmc_widgets.diagnostics.diagnose import uses_survey
from mcmc_widgets.diagnostics.geometry.invariance import tested_symmetries
from mcmc_widgets.survey.ascent import Pausable, completed
from mcmc_widgets.survey.results import Draws, SurveyResults
from mcmc_widgets.survey.survey import survey_of
from mcmc_widgets.trace.statistics.analysis import Analysis


def closing_pass(analysis: Analysis, deadline: float = math.inf) -> SurveyResults:
    """Make all the calls of the density that the findings need, until `time.time()` is `deadline`.

    An interrupted run gets only what is already known, since its user has stopped waiting.
    """
    return completed(closing_steps(analysis, deadline))


def closing_steps(analysis: Analysis, deadline: float = math.inf) -> Pausable[SurveyResults]:
    """Do the work of `closing_pass`, and pause every few dozen calls."""
    info, trace = analysis.info, analysis.trace
    if info.target is None:
        return SurveyResults()
    survey = survey_of(info.target)
    if info.interrupted or not uses_survey(info.declaration.kind):
        return survey.known()
    cost = math.inf if analysis.is_imported else float(trace.cost(trace.steps).sum())
    draws = Draws(
        analysis.by_chain.column("position"),
        analysis.by_chain.column("log_density"),
        0 if analysis.segment.tuning else cost,  # The steps of warm-up are compared with nothing.
        in_order=analysis.kind.warms_up,
        approximate=info.declaration.kind == "approximation",
        by_gradient=info.declaration.gradient,
        from_prior="from_prior" in trace and bool((trace["from_prior"] == 1).any()),
    )
    found = yield from survey.close(draws, deadline)
    if draws.evaluations and time.time() < deadline:
        modes = np.reshape([each.mode.position for each in found.modes], (-1, info.target.dim))
        symmetries = tested_symmetries(analysis, survey.target.probe, modes)
        found = found._replace(symmetries=symmetries, evaluations=survey.evaluations)
    return found
