"""Effective draws for each gradient, beside the better of nutpie's two kinds of mass matrix.

Both sides run four chains of 1,000 draws at their defaults, from the same PyMC model. Warm-up
counts, and for `sample` so does every gradient of its search for modes. These are
counts, so a busy machine does not change them.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from statistics import mean
from typing import Any, NamedTuple

import mcmc_widgets as mw
from benchmarks.efficiency import SEEDS, has_posteriordb, overall, smallest_ess
from benchmarks.stopwatch import at_least, installed, quiet_sample
from benchmarks.table import Row
from mcmc_widgets.model.calling.functions import Functions
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.target import model_of

UNIT = "ESS/1,000 gradients"


class Spent(NamedTuple):
    """What one call of `sample` gave, and what it asked of the model."""

    ess: float
    gradients: int
    densities: int
    """Calls for the density alone, which only the search and the checks make."""
    by_chains: float
    """The gradients of warm-up and the draws."""


def ours(target: mw.Target, seed: int) -> Spent:
    model = model_of(target)
    functions, calls = model.functions, {"fused": 0, "log_density": 0}

    def counted(role: str) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            calls[role] += 1
            return getattr(functions, role)(*args)

        return call

    wrapped = Functions(counted("log_density"), fused=counted("fused"), gradient_is_tested=True)
    run = quiet_sample(GuardedModel(wrapped, model.space, model.start), seed=seed)
    return Spent(
        smallest_ess(run.draws), calls["fused"], calls["log_density"], run.gradient_evaluations
    )


def nutpie_rate(model: Any, compiled: Any, seed: int, *, low_rank: bool) -> float:
    import nutpie

    from benchmarks.pymc_models import free_draws

    data = nutpie.sample(
        compiled, chains=4, seed=seed, progress_bar=False, low_rank_modified_mass_matrix=low_rank
    )
    gradients = int(data.warmup_sample_stats.n_steps.sum() + data.sample_stats.n_steps.sum())
    return 1000 * smallest_ess(free_draws(model, data)) / gradients


def better_of_nutpie(model: Any) -> tuple[str, float]:
    import nutpie

    with warnings.catch_warnings(action="ignore"):
        compiled = nutpie.compile_pymc_model(model)
        rates = {
            name: mean(nutpie_rate(model, compiled, seed, low_rank=low_rank) for seed in SEEDS)
            for name, low_rank in (("nutpie", False), ("nutpie, low rank", True))
        }
    return max(rates.items(), key=lambda item: item[1])


def compared(label: str, models: Mapping[str, Callable[[], None]]) -> Iterator[Row]:
    from benchmarks.pymc_models import built

    found = []
    for name, define in models.items():
        model = built(define)
        target = mw.Target.from_pymc(model)
        runs = [ours(target, seed) for seed in SEEDS]
        rate = mean(1000 * run.ess / run.gradients for run in runs)
        found.append(at_least(0.7, f"NUTS, {name}", rate, UNIT, *better_of_nutpie(model)))
        yield found[-1]
        aside = mean(1 - run.by_chains / (run.gradients + run.densities) for run in runs)
        yield Row(f"NUTS, {name}: search and checks", 100 * aside, "% of calls")
    yield overall(1, label, found)


def rows() -> Iterator[Row]:
    if installed("pymc", "nutpie") and has_posteriordb():
        from benchmarks.pymc_models import STANDARD

        yield from compared("NUTS beside nutpie", STANDARD)
