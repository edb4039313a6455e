"""What is wrong with a run, in words: what was seen, and what to try next."""

import math
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mcmc_widgets.inference import convergence
from mcmc_widgets.model.arrays import Array
from mcmc_widgets.model.escape import IMPROPER, never_falls
from mcmc_widgets.model.faults import describe
from mcmc_widgets.samplers.words import count, number

if TYPE_CHECKING:
    from mcmc_widgets.inference.run import Run

R_HAT_LIMIT = 1.01
ESS_A_CHAIN = 100


class Finding(NamedTuple):
    """One thing that is wrong with a run."""

    code: str
    message: str

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def diagnose(
    run: "Run", enough: int = 0, seconds: float = 0.2, most: int | None = None
) -> list[Finding]:
    """The gravest first. Statistical findings wait until each chain has `enough` draws.

    Calls of the density, to look for a drift, stop after about `seconds`. With `most`, ESS and
    R-hat are worked out for only that many parameters, the likeliest to fail.
    """
    record = run.record
    bias = [Finding("biased", record.bias)] if record.bias else []
    if record.optimiser:
        return bias
    with np.errstate(all="ignore"):
        mixing = list(_mixing(run, seconds, most)) if run.draws.shape[1] >= enough else []
        grave = [finding for finding in mixing if finding.code in ("drift", "stuck", "multimodal")]
        return [*grave, *_incidents(run), *(f for f in mixing if f not in grave), *bias]


def _incidents(run: "Run") -> Iterator[Finding]:
    events, steps = run.events, max(int(run.events.steps.sum()), 1)
    if run.divergences:
        yield Finding(
            "divergences",
            f"{count(run.divergences, 'divergence')} in {steps:,} steps{_gathering(run)}. The "
            "sampler cannot enter where the density curves that sharply, so the draws may be "
            "biased. Reparameterise (non-centre a hierarchical model), or take smaller steps: "
            "lower step_size, or tune with target_accept=0.95.",
        )
    if nans := int(events.nans.sum()):
        first, target = run.record.first_nan, run.record.target
        where = "" if first is None or target is None else f", first at {target.describe(first)}"
        yield Finding(
            "nan",
            f"{count(nans, 'proposal')} gave NaN and had to be rejected{where}. If that is outside "
            "the support, declare bounds or return -np.inf; if not, the function has a bug.",
        )
    if (blocked := int(events.blocked.sum())) > max(0.01 * steps, 5):
        yield Finding(
            "wall",
            f"{blocked / steps:.0%} of trajectories ended at an edge where the density is zero. "
            "The draws are valid but dear: declare bounds, or reparameterise to remove the edge.",
        )
    if (exhausted := int(events.exhausted.sum())) > max(0.05 * steps, 5):
        yield Finding(
            "max_depth",
            f"{exhausted / steps:.0%} of trajectories reached max_depth before turning. Raise it "
            "or step_size, leave step_size out so that it is tuned, or rescale the parameters.",
        )


def _gathering(run: "Run") -> str:
    """The parameter in whose tail the divergences lie, if there is one."""
    draws, where = _pooled(run.draws), np.median(run.diverged.position, axis=0)
    below = (draws < where).mean(axis=0) if len(draws) else np.full(where.size, 0.5)
    axis = int(np.argmax(np.abs(below - 0.5)))
    if abs(below[axis] - 0.5) < 0.2:
        return f", spread around {describe(run.names, where)}"
    side = "low" if below[axis] < 0.5 else "high"
    return f", gathered where {run.names[axis]} is {side} (near {number(where[axis])})"


def _mixing(run: "Run", seconds: float, most: int | None) -> Iterator[Finding]:
    draws, record = run.draws, run.record
    chains, length, _ = draws.shape
    if record.runaway:
        yield Finding("drift", record.runaway)
        return
    still = convergence.never_moved(draws)
    if record.target is None or record.target.outputs is not None:
        still &= still.all(axis=1, keepdims=True) | ~still.all(axis=0)  # Constants are allowed.
    if still.any():
        chain, axis = np.argwhere(still)[0]
        what = "never moved" if still[chain].all() else f"never moved in {run.names[axis]}"
        yield Finding(
            "stuck",
            f"Chain {chain} {what}, so ESS and R-hat mean nothing. Lower step_size or leave it "
            "out, and check that the density is not zero all around the start.",
        )
        return
    yield from _missed_modes(run)
    if record.unfinished:
        yield Finding("not_converged", "The run stopped in warm-up: these steps are not draws.")
    if length < convergence.FEWEST:
        yield Finding(
            "low_ess", f"{count(length, 'draw')} a chain is too few to judge. Run longer."
        )
        return
    ess = np.nan_to_num(convergence.of_slowest(convergence.quick_ess, draws, most), nan=math.inf)
    r_hat = np.nan_to_num(
        convergence.of_slowest(convergence.quick_r_hat, draws, most), nan=1.0, posinf=1e9
    )
    worst, slowest = int(np.argmax(r_hat)), int(np.argmin(ess))
    scarce = ess[slowest] < ESS_A_CHAIN * chains
    unsettled = scarce or r_hat[worst] > R_HAT_LIMIT
    if unsettled and (way := _escape(run, np.argsort(ess)[:3].tolist(), seconds)):
        yield Finding("drift", f"The chain is running off: {way}. {IMPROPER}")
    if r_hat[worst] > R_HAT_LIMIT:
        who = "The chains" if chains > 1 else "The chain's two halves"
        advice = (
            "That is only just too high: run longer."
            if r_hat[worst] < 1.05
            else "They may be in different modes, or still on their way: look at the traces."
        )
        yield Finding(
            "not_converged",
            f"{who} disagree about {run.names[worst]}: R-hat is {number(r_hat[worst], 4)}, above "
            f"{R_HAT_LIMIT}. {advice}",
        )
    if scarce:
        yield Finding(
            "low_ess",
            f"{run.names[slowest]} has an ESS of {ess[slowest]:,.0f}, under {ESS_A_CHAIN} a chain. "
            f"{_cause(run, slowest, float(ess[slowest]))}",
        )


def _cause(run: "Run", axis: int, ess: float) -> str:
    record, rate = run.record, run.acceptance_rate
    chains, length, _ = run.draws.shape
    if record.independent or ess > 0.2 * chains * length:
        return "The draws are few: run longer."
    if rate < 0.1:
        return f"Only {rate:.1%} of steps were accepted: the step is too large. Lower step_size."
    draws = _pooled(run.draws)
    correlation = np.nan_to_num(np.atleast_2d(np.corrcoef(draws.T))[axis])
    correlation[axis] = 0
    partner = int(np.argmax(np.abs(correlation)))
    small = "the step is too small. Raise step_size."
    if record.target_accept and rate > 0.9 > record.target_accept + 0.15:
        return f"{rate:.0%} of steps were accepted, but they go nowhere: {small}"
    if abs(correlation[partner]) > 0.9:
        return (
            f"There is strong correlation between {run.names[axis]} and {run.names[partner]} "
            f"({number(correlation[partner], 3)}): let warm-up tune the sampler, or reparameterise."
        )
    jumps = np.abs(np.diff(run.draws[:, -2000:, axis]))
    if rate > 0.7 and jumps.mean() < 0.2 * run.draws[:, :, axis].std(axis=1).mean():
        return f"Each move is short beside the posterior's width: {small}"
    return "Run longer, or try another sampler or parameterisation."


def _missed_modes(run: "Run") -> Iterator[Finding]:
    target, modes = run.record.target, run.record.modes
    draws = _pooled(run.draws, 1000)
    if len(modes) < 2 or target is None or target.outputs is not None or not len(draws):
        return
    heights = [
        mode.log_density - np.sum(mode.frame.from_user(draws) ** 2, axis=1) / 2 for mode, _ in modes
    ]
    visits = np.bincount(np.argmax(heights, axis=0), minlength=len(modes)) / len(draws)
    for (mode, share), visited in zip(modes, visits, strict=True):
        if visited < share / 20:
            yield Finding(
                "multimodal",
                f"The draws miss a mode at {target.describe(mode.position)}, which may hold "
                f"{share:.0%} of the mass. Try parallel tempering, or, if the modes only swap "
                "labels, order the parameters.",
            )
            return


def _escape(run: "Run", suspects: list[int], seconds: float) -> str:
    """A way in which the chain can go on for ever, if there is evidence of one."""
    target, chain = run.record.target, run.draws[0]
    # Minibatches can make a whole run cheaper than a look at the full density would be.
    if target is None or target.outputs is not None or sum(run.record.cost) < 50:
        for axis in suspects:
            eighths = [np.array_split(draws[:, axis], 8) for draws in run.draws]
            trends = np.diff([[part.mean() for part in parts] for parts in eighths])
            if (np.abs(np.sign(trends).sum(axis=1)) == 7).all():
                return f"{run.names[axis]} heads one way from first draw to last"
        return ""
    here, pooled = chain[-1], _pooled(run.draws)
    reach, slowest = np.ptp(pooled, axis=0), pooled[:, suspects[0]]
    span = pooled[slowest.argmax()] - pooled[slowest.argmin()]
    ways = {"along its path": span if span @ (here - chain[0]) > 0 else -span}
    for axis in suspects:
        along = np.where(np.arange(target.dim) == axis, reach, 0.0)
        ways |= {f"as {run.names[axis]} rises": along, f"as {run.names[axis]} falls": -along}
    deadline = time.perf_counter() + seconds
    for words, way in ways.items():
        if never_falls(target, here, way, deadline):
            return f"the density does not fall off {words}"
    return ""


def _pooled(draws: Array, most: int = 4000) -> Array:
    stride = max(draws.shape[0] * draws.shape[1] // most, 1)
    return draws[:, ::stride].reshape(-1, draws.shape[2])
