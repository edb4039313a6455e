"""Test whether draws, however they were made, are from a target."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from mcmc_widgets.base.arguments import as_count, as_seed
from mcmc_widgets.base.arrays import Array, Flags
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.formatting import count, describe
from mcmc_widgets.checks.reference import SLIGHT, Reference, beyond_chance, standardised
from mcmc_widgets.checks.report import Report
from mcmc_widgets.checks.trials import on_one_turn, right_draws
from mcmc_widgets.checks.unanswered import allowing_stubs
from mcmc_widgets.engine.starts import stream
from mcmc_widgets.model.coerce import TargetLike, as_model
from mcmc_widgets.model.model import Model
from mcmc_widgets.trace.interchange.arrays import from_draws
from mcmc_widgets.trace.statistics.convergence import Convergence

FALSE_ALARMS = 0.001
"""The probability that right draws fail."""
ESS_PER_FREEDOM = 5
"""The effective draws for each degree of freedom of the t test. The ESS is itself an estimate."""
MAX_PROBED = 2000
"""The number of draws at which the density is evaluated, to see that it is not zero."""
IN_ORDER = 10
"""The number of moves, all in one direction, from which draws are taken to be sorted."""
FORMULA = (
    "Look at the formula that made them: does it take the root or the log of a negative number, "
    "or divide by zero?"
)


@runtime_checkable
class RunLike(Protocol):
    """The parts of `Run` that are read here. `Run` itself is in a higher layer."""

    draws: Array
    names: list[str]
    weighted: object

    def summary(self) -> Any: ...


@allowing_stubs
@np.errstate(all="ignore")
def check_draws(draws: object, target: TargetLike, *, min_ess: int = 100, seed: int = 0) -> Report:
    """Check that draws are from `target`, allowing for their autocorrelation.

    Parameters
    ----------
    draws
        A `Run`, or anything that `Run.from_draws` takes, in the order in which they were made.
    target
        Unless it has exact answers or is a SciPy distribution, NUTS supplies the reference.
    min_ess
        The least effective sample size that passes. With few draws, only a large error shows.
        Raise it until the mistakes that you want to catch fail.

    Examples
    --------
    >>> from scipy import stats
    >>> check_draws(np.random.default_rng(1).normal(0, 2, 4000), stats.norm())
    draws failed:
    - x is too wide: its sd is 2... times the right one.
    """
    model, seed = as_model(target), as_seed(seed)
    min_ess = as_count("min_ess", min_ess, 1)
    try:
        values = on_one_turn(target, model, _values(draws, model.names))
    except ValueError as error:
        return Report("draws", "", (str(error),))
    if problem := _impossible(values, target, model):
        return Report("draws", "", (problem,))
    right = model.space.values(right_draws(target, model, seed, stream(seed, 0, 1)))
    reference = Reference(right, model.names)
    if problem := _mishandled(values, reference):
        return Report("draws", "", (problem,))
    features = reference.measure(values)
    sizes = np.array(Convergence(features)["ess_bulk"])
    # Draws that all lie beyond the reference share one rank, yet have an ESS of their own.
    if len(beyond := np.flatnonzero(np.isnan(sizes[: len(model.names)]))):
        sizes[beyond] = Convergence(values[..., beyond])["ess_bulk"]
    # Resampling makes copies, which a chain's ESS would count as new draws.
    if isinstance(draws, RunLike) and draws.weighted is not None:
        sizes = 1 / (1 / sizes + 1 / draws.summary()["ess_bulk"].min())
    # A parameter that never changes has no ESS. That is right only if the target's does not.
    centres = np.where(reference.sd > 0, np.nan_to_num(sizes[: len(model.names)]), np.inf)
    ess, total = float(centres.min()), values[..., 0].size
    sizes = np.where(np.isnan(sizes), ess, sizes)
    # Draws that miss a tail show no variance there, so the target's variance is a lower limit.
    spread = np.maximum(features.std(axis=(0, 1)), reference.feature_sd)
    scores = reference.scores(features.mean(axis=(0, 1)), spread / np.sqrt(np.maximum(sizes, 1)))
    off = beyond_chance(scores, max(ess / ESS_PER_FREEDOM, 1), FALSE_ALARMS)
    problems = reference.differences(values, scores, off)
    problems = _outliers(values, reference, model, only_early=bool(problems)) + problems
    if ess < min_ess and (split := _disagreement(values, model.names, int(centres.argmin()))):
        problems.append(split)
    elif ess < min_ess:
        problems.append(
            f"{count(total, 'draw')} of {model.names[int(centres.argmin())]} are worth {int(ess)} "
            f"independent ones, and it takes {min_ess:,} to judge. Make more draws. For a Markov "
            "chain, you can also cut the burn-in, or tune the step."
        )
    tried = f"{count(total, 'draw')}, worth {ess:,.0f} independent ones, match the target"
    return Report("draws", tried, tuple(problems))


def _mishandled(values: Array, reference: Reference) -> str:
    """Describe draws that are all equal or were sorted, or return an empty string.

    Such draws have a low ESS, but making more of them would not help.
    """
    if values.shape[1] <= IN_ORDER:
        return ""
    jumps = np.diff(values, axis=1)
    if not jumps.any() and reference.sd.any():
        return (
            f"Every draw is the same as the first, {describe(reference.names, values[0, 0])}. If "
            "you append one array and then edit it, append x.copy(). If not, nothing ever moves."
        )
    for axis, name in enumerate(reference.names):
        own = jumps[..., axis]
        if (own >= 0).all() or (own <= 0).all():
            # An integer may have too few values to make `IN_ORDER` moves in one direction.
            enough = np.clip(len(np.unique(reference.draws[:, axis])) // 2, 1, IN_ORDER)
            if np.count_nonzero(own, axis=1).min() >= enough:
                return (
                    f"The draws of {name} are in order of size. Were they sorted? Pass them in the "
                    "order in which they were made, since that tells how much they are worth."
                )
    return ""


def _outliers(values: Array, reference: Reference, target: Model, *, only_early: bool) -> list[str]:
    """Report draws that are too far out to be chance, if they are enough to change an sd.

    Ranks cannot show how far out a draw is, but its log-density can. The lower tail of the
    log-density is about exponential, so the reference's tail is extended to the number of draws.
    With `only_early`, only a trail at the start of the chains is reported.
    """
    points, length, right = values.reshape(-1, values.shape[2]), values.shape[1], reference.draws
    rows = np.flatnonzero(((points < right.min(axis=0)) | (points > right.max(axis=0))).any(axis=1))
    squares = np.nan_to_num(standardised(points[rows] - right.mean(axis=0), reference.sd) ** 2)

    def matter(which: Flags) -> bool:
        return bool((squares[which].sum(axis=0) > 2 * SLIGHT * len(points)).any())

    if not (target.space.aligned_dim and matter(rows >= 0)):
        return []
    usual = np.sort(target.try_batch(right[:: -(-len(right) // MAX_PROBED)]))
    tail = usual[usual > -math.inf][: MAX_PROBED // 20]
    rarity = 10 * max(len(points) / MAX_PROBED, 1) / FALSE_ALARMS
    heights = np.array(target.try_batch(points[rows]))
    far = heights < tail[0] - max(tail[-1] - tail.mean(), 1) * math.log(rarity)
    if not matter(far):
        return []
    row = rows[heights.argmin()]
    where = describe(target.names, points[row])
    early = (rows[far] % length).max() < length / 2 and row % length < length / 10
    advice = "The first draws are far out, so cut the burn-in. " if early else ""
    words = f"{advice}Draw {row % length:,}, {where}, is far beyond any right draw."
    return [words] if early or not only_early else []


def _disagreement(values: Array, names: list[str], axis: int) -> str:
    """Report chains that do not overlap. Their ESS is low too, but more draws would not help."""
    own = values[..., axis]
    if own.max(axis=1).min() >= own.min(axis=1).max() or not np.ptp(own, axis=1).any():
        return ""
    means = own.mean(axis=1)
    return (
        f"The chains disagree about {names[axis]}: their means run from {means.min():.3g} to "
        f"{means.max():.3g}. Are they in different modes, or have labels been swapped?"
    )


def _values(draws: object, names: list[str]) -> Array:
    """Return the draws with shape `(chain, draw, dim)`. Match columns by name where possible."""
    if isinstance(draws, RunLike):
        values, given = draws.draws, draws.names
    else:
        labelled = hasattr(draws, "columns")
        try:
            with warnings.catch_warnings(action="ignore"):  # NaN and inf are reported later.
                trace = from_draws(draws, names if len(names) == 1 and not labelled else None)
        except TargetError as error:
            raise ValueError(_not_finite(draws) or str(error)) from error
        values, given = trace["values"][:, 1:], trace.names
    if set(names) <= set(given):
        return np.asarray(values[..., [given.index(name) for name in names]])
    if len(given) != len(names):
        raise ValueError(
            f"The draws have {count(len(given), 'column')}, but the target has "
            f"{count(len(names), 'parameter')}.{_how_to_choose(draws, given, len(names))}"
        )
    return np.asarray(values)


def _how_to_choose(draws: object, given: list[str], wanted: int) -> str:
    """Return advice on choosing columns. The example takes the last, which may be derived."""
    if len(given) < wanted:
        return ""
    if isinstance(draws, np.ndarray | list | tuple):
        example = f"np.asarray(draws)[..., -{wanted}:]"
    else:
        columns = ", ".join(f'draws["{name}"]' for name in given[-wanted:])
        example = columns if wanted == 1 else f"np.stack([{columns}], axis=-1)"
    return f" Pass only the ones to compare, in the target's order, as in {example}."


def _not_finite(draws: object) -> str:
    try:
        values = np.asarray(list(draws.values()) if isinstance(draws, Mapping) else draws, float)
    except (TypeError, ValueError):
        return ""
    if not (bad := int((~np.isfinite(values)).sum())):
        return ""
    return f"The draws have NaN or infinite values: {bad:,} of {values.size:,}. {FORMULA}"


def _impossible(values: Array, given: TargetLike, target: Model) -> str:
    points = values.reshape(-1, values.shape[2])
    if not len(points):
        return "There are no draws."
    low, high = target.space.value_bounds.T
    inside = np.isfinite(points) & (points >= low) & (points <= high)
    wrong = ~inside.all(axis=1)
    if target.space.aligned_dim:
        stride = -(-len(points) // MAX_PROBED)
        zero = np.isneginf(target.try_batch(points[::stride]))
        if zero.any() and target.dim == 1 and hasattr(given, "logpdf"):
            # Where the density is infinite at a bound, right draws are rounded onto that bound.
            zero &= np.ravel(given.logpdf(points[::stride])) < math.inf
        wrong[::stride] |= zero
    if not wrong.any():
        return ""
    first = int(np.argmax(wrong))
    # A long point is cut off in a message, so what is out of bounds comes first.
    order = np.argsort(inside[first], kind="stable")
    where = describe([target.names[i] for i in order], points[first, order])
    if not np.isfinite(points[first]).all():
        return f"Draw {first % values.shape[1]:,}, {where}, is not finite. {FORMULA}"
    return f"Draw {first % values.shape[1]:,}, {where}, is not inside the target's support."
