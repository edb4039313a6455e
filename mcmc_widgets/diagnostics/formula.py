"""Findings about the user's functions themselves, from what the survey found."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.formatting import number, percent
from mcmc_widgets.diagnostics.finding import Severity, Symptom, check
from mcmc_widgets.diagnostics.geometry.gathering import marked_by
from mcmc_widgets.diagnostics.limits import low_ess_columns
from mcmc_widgets.survey.formula import is_zero
from mcmc_widgets.trace.statistics.analysis import Analysis

DEEP = 5
"""A mean tree depth that a tuned run on a smooth density seldom needs."""


@check("ignored", Severity.MODEL)
def ignored_parameters(analysis: Analysis) -> Iterator[Symptom]:
    survey = analysis.info.survey
    if not (axes := survey.ignored):
        return
    names, read = [survey.names[axis] for axis in axes], len(survey.names) - len(axes)
    if not read:
        cause = "If the start is outside the support, where a constant stands for -inf, move it."
    elif len(axes) % read == 0 and axes[0] == read:
        rows = np.reshape(survey.start, (-1, read))[:4].tolist()
        cause = f"start is one point. To give each chain its own start, write start={rows}."
    else:
        cause = "Use every parameter, give it a prior, or leave it out of start."
    adjacent = len(axes) > 2 and axes[-1] - axes[0] + 1 == len(axes)
    listed = f"{names[0]} to {names[-1]}" if adjacent else ", ".join(names)
    yield Symptom(
        f"log_density ignores {listed}, so the posterior is improper. {cause}",
        tuple(name for name in names if name in analysis.names),
    )


@check("zero", Severity.MODEL)
def exact_zeros(analysis: Analysis) -> Iterator[Symptom]:
    edge = analysis.info.survey.zero_beyond
    if edge and (at_zero := is_zero(analysis.column("log_density"))).any():
        yield Symptom(
            f"{percent(at_zero.mean())} of the draws lie where log_density is exactly 0.0, beyond "
            f"{edge}, though it is smooth elsewhere. Does a sum skip NaN there, as pandas' does? "
            "Return -np.inf outside the support, or declare bounds.",
            analysis.named(marked_by(analysis, at_zero)),
        )


@check("rough", Severity.MISSED)
def rough_density(analysis: Analysis) -> Iterator[Symptom]:
    how, trace = analysis.info.survey.roughness, analysis.trace
    if not (how and analysis.info.declaration.gradient and analysis.draws.size):
        return
    deep = "depth" in trace and analysis.column("depth").mean() > DEEP
    if deep or len(low_ess_columns(analysis)) or len(analysis.divergences.step):
        yield Symptom(
            f"log_density {how}. Its gradient is then no guide, which makes "
            f"{analysis.info.sampler} slow. Use a sampler that needs none, such as random_walk, "
            "or make the function smooth.",
            analysis.named(low_ess_columns(analysis)),
        )


@check("prior", Severity.MODEL)
def faulty_prior(analysis: Analysis) -> Iterator[Symptom]:
    if (axes := analysis.info.survey.prior.mismatch) is not None:
        names = analysis.named(axes)
        yield Symptom(
            f"sample_prior does not draw {names[0] + ' ' if names else ''}from the density that "
            "log_prior gives, so log_evidence is wrong and the draws may be. Look for a rate given "
            "as a scale, a variance given as a standard deviation, or parameters in another order. "
            "Or leave sample_prior out.",
            names,
        )


@check("evidence", Severity.NOTE)
def unnormalised_prior(analysis: Analysis) -> Iterator[Symptom]:
    if log_mass := analysis.info.survey.prior.log_mass:
        yield Symptom(
            "log_prior is not normalised: over the range of sample_prior, the log of its integral "
            f"is about {number(log_mass)}, not 0. This log_evidence is for the normalised prior "
            "that sample_prior draws from. With proposal=, or from importance, it is for log_prior "
            "as written, and so differs by that much. Put the constant into log_prior, or widen "
            "sample_prior if it leaves part of the prior out."
        )
