"""Simulation-based calibration: test a model's code and a sampler on data from that model."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arguments import as_count, as_seed
from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.base.errors import RunError, TargetError
from mcmc_widgets.checks.reference import MAX_PROBLEMS, beyond_chance
from mcmc_widgets.checks.report import Report
from mcmc_widgets.checks.trials import analysed, reference_sampler
from mcmc_widgets.engine.batch.plan import planned
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.pairing import paired
from mcmc_widgets.engine.starts import stream
from mcmc_widgets.model.calling.functions import Functions
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.coerce import TargetLike, as_model
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.prior import prior_draws
from mcmc_widgets.samplers.protocol.declaration import Sampler
from mcmc_widgets.survey.survey import survey_of
from mcmc_widgets.trace.statistics.convergence import Convergence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWS = 15
"""The number of draws among which the true value is ranked. A rank is from 0 to 15."""
WARMUP = 100
FALSE_ALARMS = 0.01
"""The probability that a right model and sampler fail."""
FAULTS = (("too high", "too low"), ("too wide", "too narrow"))
"""The names of the faults: for low and high ranks, and then for central and extreme ranks."""


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Calibration(Report):
    """The result of `check_calibration`. It is true if the check passed."""

    ranks: Indices
    """The number of the 15 posterior draws below the true value, with shape `(run, parameter)`."""
    panels: dict[str, Indices]
    """The ranks of each parameter and of the log-likelihood, by title. Faults come first."""

    def figure(self) -> "Figure":
        """Draw up to six histograms of ranks. A flat one is right; a title names any fault."""
        import matplotlib.pyplot as plt
        import seaborn as sns
        from scipy.stats import binom

        shown, bins = list(self.panels.items())[:MAX_PROBLEMS], (DRAWS + 1) // 2
        size = (3 * len(shown), 2.6)
        figure, axes = plt.subplots(1, len(shown), figsize=size, sharey=True, layout="constrained")
        for ax, (title, ranks) in zip(axes, shown, strict=True):
            sns.histplot(x=ranks, bins=bins, binrange=(-0.5, DRAWS + 0.5), ax=ax)
            ax.axhspan(*binom.interval(0.99, len(ranks), 1 / bins), color="grey", alpha=0.25)
            ax.set(xlabel="rank of the true value", ylabel="runs")
            ax.set_title(title, parse_math=False)
        plt.close(figure)  # Otherwise a notebook would show it twice.
        return figure


def check_calibration(
    target: TargetLike, sampler: Sampler | None = None, *, runs: int = 200, seed: int = 0
) -> Calibration:
    """Check a model and a sampler together, by simulation-based calibration (Talts et al. 2018).

    Each run draws parameters from the prior, simulates data from them, and samples the posterior
    of those data. If all is right, the rank of the true value among the draws is uniform.

    Parameters
    ----------
    target
        From `Target.from_data`, with `sample_prior` and `simulate`. Its own data are not used.
    sampler
        NUTS by default. Give its settings with `functools.partial`.
    runs
        The number of simulated data sets. More runs show smaller faults.

    Examples
    --------
    >>> check_calibration(targets.normal_mean(), runs=20).ranks.shape
    (20, 1)
    """
    model, runs, seed = as_model(target), as_count("runs", runs, 10), as_seed(seed)
    bound = (
        reference_sampler(model) if sampler is None else paired(BoundSampler(sampler, {}), model)
    )
    results = []
    for run in range(runs):
        try:
            results.append(_one_run(model, bound, stream(seed, run, 1)))
        except RunError as error:
            error.add_note(f"This happened on simulated data set {run + 1} of {runs}.")
            raise
    ranks, mixed = map(np.array, zip(*results, strict=True))
    # A rank, scaled to lie between -1/2 and 1/2, and its distance from the middle.
    uniform, seen = np.linspace(-0.5, 0.5, DRAWS + 1), ranks / DRAWS - 0.5
    scores = math.sqrt(runs) * np.array(
        [(f(seen).mean(axis=0) - f(uniform).mean()) / f(uniform).std() for f in (np.array, np.abs)]
    )
    wrong = beyond_chance(scores, 1e9, FALSE_ALARMS)
    titles, problems = [*model.names, "log-likelihood"], []
    for column in np.flatnonzero(wrong.any(axis=0)):
        # A shift also makes ranks extreme, so only the clearer of the two faults is named.
        feature = int(np.abs(scores[:, column]).argmax())
        fault = FAULTS[feature][int(scores[feature, column] > 0)]
        problems.append(f"The posterior of {titles[column]} is {fault}.")
        titles[column] += f": {fault}"
    if problems and not mixed.all():
        slow = f"In {np.sum(~mixed)} of the runs the chain mixed too slowly, which can cause this."
        problems.insert(0, slow)
    order = np.argsort(~wrong.any(axis=0), kind="stable")
    return Calibration(
        "Calibration",
        f"the true values have uniform ranks in {runs:,} simulated data sets",
        tuple(problems[:MAX_PROBLEMS]),
        ranks=ranks[:, :-1],
        panels={titles[column]: ranks[:, column] for column in order},
    )


def _one_run(model: Model, sampler: BoundSampler, rng: Generator) -> tuple[Indices, bool]:
    """Simulate one data set. Return the true values' ranks, and whether the chain mixed.

    The last rank is that of the log-likelihood.
    """
    data = model.data_model
    if data is None or data.sample_prior is None or data.simulate is None:
        raise TargetError(
            "check_calibration has to simulate from the model. Make the target with "
            "Target.from_data, and give it sample_prior= and simulate=."
        )
    truth, other = prior_draws(model, rng, 2)
    gradients = data.grad_log_prior, data.grad_log_likelihood
    rows = data.simulate(truth.copy(), rng)
    new = DataModel(
        data.log_prior, data.log_likelihood, rows, *gradients, data.sample_prior, data.simulate
    )
    # The chain is not told the truth, unless the data rule out another draw from the prior.
    with np.errstate(all="ignore"):
        start = other if math.isfinite(new.log_density(other.copy())) else truth
    functions = Functions(new.log_density, new.grad if new.has_gradient else None)
    posterior = GuardedModel(functions, model.space, start, data_model=new)
    draws, mixed = _independent_draws(posterior, sampler, int(rng.integers(2**32)))

    def features(x: Vector) -> Vector:
        return np.append(x, np.sum(new.log_likelihood(x.copy(), new.rows)))

    drawn, true = np.array([features(x) for x in draws]), features(truth)
    ties = (drawn == true).sum(axis=0)
    return (drawn < true).sum(axis=0) + rng.integers(ties + 1), mixed


def _independent_draws(model: Model, sampler: BoundSampler, seed: int) -> tuple[Array, bool]:
    """Thin one chain to `DRAWS` draws, and say whether they are as good as independent.

    The chain's length doubles, up to 1,920 draws, until its ESS is twice `DRAWS`.
    """
    survey_of(model).set_budget(WARMUP)
    batch = planned(model, sampler, None, chains=1, warmup=WARMUP, thin=1, seed=seed)
    for doublings in range(2, 8):
        draws = analysed(batch, DRAWS * 2**doublings).draws
        if mixed := not (np.array(Convergence(draws)["ess_bulk"]) < 2 * DRAWS).any():
            break
    points = draws.reshape(-1, model.dim)
    return points[np.linspace(0, len(points) - 1, DRAWS + 1, dtype=int)[1:]], mixed
