"""The targets on which a sampler is tried, each with draws that are known to be right."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import element_names
from mcmc_widgets.checks.reference import Reference
from mcmc_widgets.diagnostics.diagnose import diagnose
from mcmc_widgets.engine.batch.batch import Batch
from mcmc_widgets.engine.batch.plan import planned
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.closing import closing_pass
from mcmc_widgets.engine.pairing import paired
from mcmc_widgets.model.adapters.scipy import can_be_drawn_from, draw_from
from mcmc_widgets.model.coerce import TargetLike, as_model
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.conditional.gibbs import gibbs
from mcmc_widgets.samplers.hamiltonian.nuts import nuts
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.statistics.analysis import Analysis

SCALES = (1, 0.3, 3, 0.1, 5, 0.03, 0.01)
"""The scales of the standard targets. A fault can vanish at one scale, but not at all."""
EXACT_DRAWS = 40_000
DIVERGENT_SHARE = 0.0025
"""The share of divergent steps that moves a reference by far less than its Monte Carlo error."""
AT_A_BOUND = (
    "No fault was seen without bounds, so look first at what it does at one. A proposal outside "
    "must be rejected, and that counts as a step: do not draw again, and do not clip."
)
IN_MORE_DIMENSIONS = (
    "No fault was seen in one or two dimensions, so look first at what depends on their number."
)


class Trial(NamedTuple):
    label: str
    target: Model
    reference: Reference
    hint: str = ""
    """The hint to give if this is the first trial that a sampler fails."""


def standard_trials(rng: Generator, *, few: bool) -> Iterator[Trial]:
    """Yield the trials, simplest first. With `few`, use one scale and up to two dimensions."""
    for sd, dim in itertools.product(SCALES[:1] if few else SCALES, (1, 2)):
        yield _normal(sd, dim, rng)
    for sd in () if few else SCALES[:3]:
        yield _normal(sd, 5, rng)._replace(hint=IN_MORE_DIMENSIONS)
    for mean in SCALES[:1] if few else SCALES[:4]:
        yield _exponential(mean, rng)
    for side in () if few else (1, 5):
        yield _square(side, rng)


def _trial(label: str, target: Target, draws: Array, hint: str = "") -> Trial:
    return Trial(label, as_model(target), Reference(draws[None], target.names), hint)


def _normal(sd: float, dim: int, rng: Generator) -> Trial:
    """Make a Normal in which neighbouring parameters have a correlation of 0.6."""
    axes = np.arange(dim)
    covariance = sd**2 * 0.6 ** np.abs(axes[:, None] - axes)
    target = Target(
        lambda x, a: x.dot(a.dot(x)) / 2 - 1,
        np.zeros(dim),
        grad=lambda x, a: a.dot(x),
        args=(-np.linalg.inv(covariance),),
    )
    draws = rng.standard_normal((EXACT_DRAWS, dim)) @ np.linalg.cholesky(covariance).T
    label = f"a Normal with sd {sd}" + (f" in {dim} dimensions" if dim > 1 else "")
    return _trial(label, target, draws)


def _exponential(mean: float, rng: Generator) -> Trial:
    """Make an Exponential, whose mode is on its bound."""
    slope = np.array([-1 / mean])
    target = Target(
        lambda x: -x[0] / mean - 1, [mean], grad=lambda x: slope.copy(), bounds={"x": (0, None)}
    )
    draws = rng.exponential(mean, (EXACT_DRAWS, 1))
    return _trial(f"an Exponential with mean {mean}", target, draws, AT_A_BOUND)


def _square(side: float, rng: Generator) -> Trial:
    """Make a square, with a density that rises as `exp(x / side)` to the upper bounds."""
    names = element_names("x", (2,))
    target = Target(
        lambda x: (x[0] + x[1]) / side - 3,
        [side / 2, side / 2],
        grad=lambda x: np.full(2, 1 / side),
        bounds=dict.fromkeys(names, (0, side)),
    )
    draws = side * np.log(rng.uniform(1, math.e, (EXACT_DRAWS, 2)))
    return _trial(f"a slope over a square of side {side}", target, draws, AT_A_BOUND)


def own_trial(given: TargetLike, seed: int, rng: Generator) -> Trial:
    """Make the trial for the user's own target."""
    target = as_model(given)
    draws = right_draws(given, target, seed, rng)
    return Trial("the target", target, Reference(draws, target.space.coordinate_names))


def exact_draws(given: TargetLike, target: Model, rng: Generator, count: int) -> Array | None:
    """Return `(count, dim)` exact draws, or None if there is no way to make them."""
    if target.exact is not None:
        return target.exact.draw(rng, count)
    if can_be_drawn_from(given):
        return on_one_turn(given, target, draw_from(given, rng, count))
    return None


def on_one_turn(given: TargetLike, target: Model, draws: Array) -> Array:
    """Shift angles by whole turns into the target's range. SciPy draws them from -π to π."""
    if not getattr(getattr(given, "dist", None), "name", "").startswith("vonmises"):
        return draws
    low, high = target.space.low, target.space.high
    return np.asarray(low + (draws - low) % (high - low))


def right_draws(given: TargetLike, target: Model, seed: int, rng: Generator) -> Array:
    """Return `(chain, draw, dim)` positions: exact ones as one chain, or else those of NUTS."""
    if (draws := exact_draws(given, target, rng, EXACT_DRAWS)) is not None:
        return draws[None]
    sampler = reference_sampler(target)
    batch = planned(target, sampler, None, chains=4, warmup=500, thin=1, seed=seed)
    analysis = analysed(batch, 2000)
    analysis.info = replace(analysis.info, survey=closing_pass(analysis))
    harmless = {"wall", "nan", "error", "max_depth"}
    if len(analysis.divergences.step) <= DIVERGENT_SHARE * analysis.total("steps"):
        harmless.add("divergences")
    for finding in diagnose(analysis):
        if finding.code not in harmless:
            raise TargetError(f"NUTS cannot supply reference draws for this target. {finding}")
    return analysis.column("position")


def reference_sampler(target: Model) -> BoundSampler:
    """Return NUTS with a short step, or Gibbs sampling if every parameter is an integer."""
    if target.space.integers.all():
        return paired(BoundSampler(gibbs, {}), target)
    # With its usual step, NUTS diverges on the steep side that a bound's logarithm makes.
    return paired(BoundSampler(nuts, {"target_accept": 0.95}), target)


def analysed(batch: Batch, draws: int) -> Analysis:
    """Run the chains until each has `draws` draws, and return the analysis of those draws."""
    batch.run(draws)
    trace = batch.trace()
    assert trace is not None
    return kind_of(trace).analysis(trace, trace.segment.start)
