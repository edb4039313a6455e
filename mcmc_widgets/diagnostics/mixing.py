"""Findings about how well the chains mix, read from the draws alone."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.formatting import beside, count, describe, percent
from mcmc_widgets.diagnostics.finding import Severity, Symptom, check
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.diagnostics.geometry.invariance import EDGE, at_bounds
from mcmc_widgets.diagnostics.geometry.sample import MAX_DRAWS, sample, unit
from mcmc_widgets.diagnostics.geometry.symmetry import APART, cause_of
from mcmc_widgets.diagnostics.limits import (
    FEW_COLUMNS,
    disagreeing,
    ess_limit,
    lone_chain,
    low_ess_columns,
    r_hat_limit,
)
from mcmc_widgets.diagnostics.wording import (
    chains_in_words,
    either,
    grouped,
    r_hat_text,
    run_longer,
)
from mcmc_widgets.trace.statistics.analysis import Analysis, once
from mcmc_widgets.trace.statistics.convergence import FAR_APART, MIN_ESS, never_moved, stuck
from mcmc_widgets.trace.statistics.estimators import ess_bulk

FEW_DRAWS = 50
"""A healthy chain with fewer draws than this often stands still, or is far from the others."""
STRONG_CORRELATION = 0.9


@check("stuck", Severity.MISSED)
def stuck_chains(analysis: Analysis) -> Iterator[Symptom]:
    still, names, space = analysis.convergence.stuck, analysis.names, analysis.info.space
    if not analysis.is_imported:
        # A derived value may be constant, but every coordinate has to move in some chain.
        positions, names = analysis.column("position"), space.coordinate_names
        in_no_chain = never_moved(positions).all(axis=0)
        still = stuck(positions) | in_no_chain
        # An integer that is redrawn, and always comes out the same, is simply certain.
        if space.has_integers and analysis.acceptance_rate > 0:
            agreed = (positions[:, :1] == positions[0, :1]).all(axis=(0, 1))
            still &= ~(space.integers & in_no_chain & agreed)
    if not still.any() or _length(analysis) < FEW_DRAWS:
        return
    frozen, cause = still.all(axis=1), None
    chains = np.flatnonzero(frozen if frozen.any() else still.any(axis=1)).tolist()
    if not frozen.any():
        axes = np.flatnonzero(still.any(axis=0))
        columns = [analysis.names.index(names[i]) for i in axes if names[i] in analysis.names]
        where = f" in {grouped(analysis, columns) or names[axes[0]]}"
    elif chains[0] in analysis.moving:
        columns, where = list(range(len(analysis.names))), ""
    else:
        columns, where = _where_stuck(analysis, chains[0])
        cause = causes.of_stuck(analysis, chains)
    advice = either(
        "start from where the other chains are" if len(analysis.moving) < len(still) else "",
        analysis.segment.how_to_tune,
        "lower step_size" if _step_is_the_users(analysis) else "",
        "check that the density is not zero all around the start",
    )
    yield Symptom(
        f"{chains_in_words(chains).capitalize()} never moved{where}, so ESS and R-hat mean "
        f"nothing.{'' if cause else f' {advice}'}",
        analysis.named(columns),
        np.flatnonzero(still.any(axis=1)).tolist(),
        cause,
    )


def _where_stuck(analysis: Analysis, chain: int) -> tuple[list[int], str]:
    """Order the columns by how far the chain is from those that moved, and describe its place."""
    rows, here = sample(analysis), analysis.draws[chain, 0]
    distances = np.nan_to_num(np.abs(here - rows.mean(axis=1)) / rows.std(axis=1), posinf=0)
    columns = np.argsort(-distances, kind="stable").tolist()
    if distances[worst := columns[0]] < APART:
        return columns, ""
    usual = np.median(rows[worst])
    place = f"{analysis.names[worst]}={beside(here[worst], usual)}"
    return columns, f" from {place} (the others are near {beside(usual, here[worst])})"


@check("stuck", Severity.MISSED)
def stuck_walkers(analysis: Analysis) -> Iterator[Symptom]:
    """Look at each walker alone, since an ensemble as a whole always moves."""
    positions, chains, steps = analysis.column("position"), analysis.trace.chains, _length(analysis)
    # A walker that accepts one move in ten may stand still for a while by chance.
    if steps < 4 * FEW_DRAWS:
        return
    walkers = positions.shape[1] // steps
    paths = positions[:, : walkers * steps].reshape(chains, steps, -1)
    still = np.asarray(never_moved(paths).reshape(chains, walkers, -1).all(axis=2))
    if still.any():
        chain, walker = np.argwhere(still)[0]
        where = describe(analysis.names, analysis.draws[chain, walker])
        yield Symptom(
            f"{count(int(still.sum()), 'walker')} of {still.size:,} never moved, one of them from "
            f"{where}. Start nearer to the mass, and check that the density is not zero all "
            "around that point.",
            chains=np.flatnonzero(still.any(axis=1)).tolist(),
        )


@check("same_seed", Severity.MISSED)
def same_seed(analysis: Analysis) -> Iterator[Symptom]:
    """Find imported chains that go up and down at the same steps. Our own have separate streams."""
    length = analysis.draws.shape[1]
    if not analysis.is_imported or length < FEW_DRAWS:
        return
    # Early steps are left out, since chains with a far start all head the same way.
    late = analysis.draws[:MIN_ESS, max(length // 2, length - MAX_DRAWS) :, :FEW_COLUMNS]
    moves = np.nan_to_num(np.sign(np.diff(late, axis=1)))
    rows = unit((moves - moves.mean(axis=1, keepdims=True)).reshape(len(moves), -1))
    # The correlation of independent chains has a standard error of at most 1 / sqrt(moves).
    chance = 4 / np.sqrt(moves.any(axis=2).sum(axis=1))
    together = rows @ rows.T > np.maximum(0.5, np.maximum.outer(chance, chance))
    if chains := np.flatnonzero(together.sum(axis=1) > 1).tolist():
        yield Symptom(
            f"{chains_in_words(chains).capitalize()} go up and down at the same steps, so they "
            "are not independent. This happens when chains are copies, or are made with the same "
            "seed. The ESS is then too high, and R-hat means nothing. Use a seed for each chain.",
            chains=chains,
        )


@check("multimodal", Severity.MISSED)
def undeclared_angles(analysis: Analysis) -> Iterator[Symptom]:
    """Report an angle with no bounds, or with draws at only one of its bounds."""
    for angles in (each for each in analysis.info.survey.symmetries or () if each.name == "angle"):
        for column in angles.constrain:
            name, (fewer, more) = analysis.names[column], sorted(at_bounds(analysis)[:, column])
            if analysis.info.space.value_bounds[column, 1] == math.inf:
                fault = f"The density repeats for ever along {name}, so the posterior is improper."
            elif more > EDGE / 4 and fewer < more / 10:
                fault = (
                    f"The draws of {name} reach one of its bounds, but miss the mass that "
                    "continues from the other bound."
                )
            else:
                continue
            yield Symptom(fault, cause=cause_of(analysis, angles))


@once
def _burn_in(analysis: Analysis) -> tuple[int, list[int]]:
    """Return the length of a burn-in that was imported with the draws, and the columns it spoils.

    R-hat and ESS work on ranks, so they hardly notice a short burn-in, however far away it began.
    """
    draws = analysis.draws
    if not analysis.is_imported or draws.shape[1] < FEW_DRAWS:
        return 0, []
    late, length, columns = draws[:, draws.shape[1] // 2 :], 0, list[int]()
    low, high = late.min(axis=(0, 1)), late.max(axis=(0, 1))
    began_outside = ((draws[:, 0] < low) | (draws[:, 0] > high)).mean(axis=0) > 0.5
    for column in np.flatnonzero(began_outside).tolist():
        values = draws[..., column]
        if values.std() > 1.5 * late[..., column].std():
            inside = (low[column] <= values) & (values <= high[column])
            length, columns = max(length, int(inside.argmax(axis=1).max())), [*columns, column]
    return min(2 * length, draws.shape[1] // 2), columns


@check("not_converged", Severity.MISSED)
def burn_in_left(analysis: Analysis) -> Iterator[Symptom]:
    length, columns = _burn_in(analysis)
    if columns:
        yield Symptom(
            f"The first draws of {grouped(analysis, columns)} are far from all the later ones, so "
            f"the means and sds are wrong. Remove this burn-in with run.discard({length}).",
            analysis.named(columns),
        )


def _length(analysis: Analysis) -> int:
    """Count the draws of one chain, or for an ensemble, of one walker."""
    return min(int(analysis.draws.shape[1]), analysis.trace.steps - analysis.first)


@check("not_converged", Severity.MIXING)
def disagreement(analysis: Analysis) -> Iterator[Symptom]:
    if _length(analysis) < FEW_DRAWS or not (columns := disagreeing(analysis).tolist()):
        return
    convergence, worst = analysis.of_moving, columns[0]
    cause, lone = causes.of_slow(analysis, columns), lone_chain(analysis)
    if lone is not None:
        who = f"Chain {lone} disagrees with the others"
    elif len(convergence.draws) > 1:
        who = "The chains disagree"
    else:
        who = "The chain's two halves disagree"
    which = f" for {analysis.names[worst]}" if len(columns) > 1 else ""
    yield Symptom(
        f"{who} about {grouped(analysis, columns)}: R-hat is "
        f"{r_hat_text(convergence['r_hat'][worst])}{which}, and should be at most "
        f"{r_hat_limit(analysis)}.{'' if cause else f' {_about_disagreement(analysis, worst)}'}",
        analysis.named(columns),
        () if lone is None else (lone,),
        cause,
    )


def _about_disagreement(analysis: Analysis, column: int) -> str:
    if len(analysis.divergences.step):
        return "Deal with the divergences first, since a longer run would have the same fault."
    if analysis.of_moving["r_hat"][column] < FAR_APART:
        return f"It is only just too high, so {run_longer(analysis)}."
    if _keep_apart(analysis, column):
        return (
            "Each chain moves freely within its own region, so they seem to be in different "
            "modes. A longer run may not cure that."
        )
    return (
        "The run is too short for chains that move this slowly. Discard any early draws that are "
        f"far from the rest, and {run_longer(analysis)}."
    )


def _keep_apart(analysis: Analysis, column: int) -> bool:
    """Say whether the chains are far apart, although each mixes well when it is taken alone."""
    values = analysis.of_moving.draws[..., column]
    apart = values.mean(axis=1).var() > values.var(axis=1).mean()
    return bool(apart and np.median(ess_bulk(values[:, None])) > MIN_ESS / 5)


@check("low_ess", Severity.MIXING)
def low_ess(analysis: Analysis) -> Iterator[Symptom]:
    if (length := _length(analysis)) < FEW_DRAWS:
        if length or not analysis.total("steps"):
            few = f"{count(length, 'draw')} a chain is too few to judge."
            yield Symptom(f"{few} {either(run_longer(analysis))}")
        return
    if not (columns := low_ess_columns(analysis).tolist()):
        return
    convergence, worst, limit = analysis.of_moving, columns[0], ess_limit(analysis)
    ess, measure = float(convergence["ess_bulk"][worst]), "an ESS"
    if ess >= limit:
        ess, measure = float(convergence["ess_tail"][worst]), "a tail ESS"
    each = f" ({MIN_ESS} a chain)" if limit == MIN_ESS * len(convergence.draws) > MIN_ESS else ""
    others = f" It is also low for {grouped(analysis, columns[1:])}." if len(columns) > 1 else ""
    # The posterior's shape is blamed only once the plain reasons are ruled out.
    advice = _plain_reason(analysis, ess)
    cause = None if advice else causes.of_slow(analysis, columns)
    if not (advice or cause):
        advice = _other_reason(analysis, worst)
        columns[1:1] = (_correlated(analysis, worst) or ())[:1]
    lone = lone_chain(analysis)
    yield Symptom(
        f"{analysis.names[worst]} has {measure} of {min(round(ess), limit - 1):,}, under "
        f"{limit:,}{each}.{others} {advice}".rstrip(),
        analysis.named(columns),
        () if lone is None else (lone,),
        cause,
    )


@check("low_ess", Severity.MIXING)
def short_of_goal(analysis: Analysis) -> Iterator[Symptom]:
    """Report a run that passes `low_ess`, but ended before it had the ESS that was asked for."""
    wanted = analysis.info.wanted_ess
    if wanted is None or _length(analysis) < FEW_DRAWS or low_ess_columns(analysis).size:
        return
    sizes = np.fmin(analysis.convergence["ess_bulk"], analysis.convergence["ess_tail"])
    worst = int(np.argmin(np.nan_to_num(sizes, nan=math.inf)))
    if sizes[worst] < wanted:
        yield Symptom(
            f"The run ended short of ess={wanted:,}: {analysis.names[worst]} has "
            f"{math.floor(sizes[worst]):,}. {either(run_longer(analysis, float(sizes[worst])))}",
            analysis.named([worst]),
        )


def _step_is_the_users(analysis: Analysis) -> bool:
    """Say whether there is a step size that no warm-up has chosen."""
    tuned = analysis.info.declaration.target_accept and not analysis.segment.how_to_tune
    return analysis.info.has_step_size and not tuned


def _correlated(analysis: Analysis, column: int) -> tuple[int, float] | None:
    """Return the column most correlated with `column`, and the correlation, if it is strong."""
    rows = unit(sample(analysis))
    correlations = rows @ rows[column]
    correlations[column] = 0
    partner = int(np.argmax(np.abs(correlations)))
    strong = abs(correlations[partner]) > STRONG_CORRELATION
    return (partner, float(correlations[partner])) if strong else None


def _plain_reason(analysis: Analysis, ess: float) -> str:
    draws, rate = analysis.of_moving.draws, analysis.acceptance_rate
    goal, tune = analysis.info.declaration.target_accept, analysis.segment.how_to_tune
    if _burn_in(analysis)[1]:
        return "Remove the burn-in first."
    if ess > 0.2 * draws[..., 0].size:
        return f"There are too few draws, so {run_longer(analysis, ess)}."
    if _step_is_the_users(analysis):
        if rate < 0.1:
            too_large = f"Only {percent(rate)} of steps were accepted, so the step is too large."
            return f"{too_large} {either(tune, 'lower step_size')}"
        if goal and rate > 0.9 > goal + 0.15:
            too_small = f"{percent(rate)} of steps were accepted, but they hardly move the chain"
            return f"{too_small}, so the step is too small. {either(tune, 'raise step_size')}"
    return ""


def _other_reason(analysis: Analysis, column: int) -> str:
    values, tune = analysis.of_moving.draws[..., column], analysis.segment.how_to_tune
    if _keep_apart(analysis, column):
        return "The ESS is low because the chains disagree."
    if partner := _correlated(analysis, column):
        return (
            f"There is strong correlation between {analysis.names[column]} and "
            f"{analysis.names[partner[0]]} ({beside(partner[1], -1, 1)}). "
            + either(tune, "reparameterise the model")
        )
    is_short = np.abs(np.diff(values[:, -2000:])).mean() < 0.2 * values.std(axis=1).mean()
    if _step_is_the_users(analysis) and analysis.acceptance_rate > 0.7 and is_short:
        too_small = "Each move is far shorter than the posterior's sd, so the step is too small."
        return f"{too_small} {either(tune, 'raise step_size')}"
    if len(analysis.divergences.step):
        return "Deal with the divergences first."
    longer = run_longer(analysis, float(analysis.of_moving["ess_bulk"][column]))
    return either(tune, longer, "try another sampler or parameterisation")
