"""Hierarchical models in both forms: effective draws for each gradient, beside nutpie at its best.

nutpie's figure is the best of four: its two kinds of mass matrix, on the two forms of the model.
Both sides make two chains of 1,000 draws from the same NumPy functions, with one seed. Warm-up
counts, and so does every call of our survey. These are counts, so a busy machine changes nothing.
"""

from functools import partial

import numpy as np

import mcmc_widgets as mw
from benchmarks.efficiency import overall, smallest_ess
from benchmarks.stopwatch import at_least, installed, quiet_sample
from benchmarks.table import Row
from tests.engine.test_reparameterize import CASES, tail_errors
from tests.hierarchies import crossed, grouped, series

UNIT = "ESS/1,000 gradients"
MODELS = {
    "Normal groups": partial(grouped, "normal", 85, 10, 0.3, 0),
    "Normal groups with slopes": partial(grouped, "normal", 85, 10, 0.3, 0, slopes=0.15),
    "binomial groups": partial(grouped, "binomial", 20, 2, 0.4, 1),
    "Poisson groups": partial(grouped, "poisson", 30, 2, 0.4, 2),
    "Normal crossed effects": partial(crossed, "normal", (31, 8), 200, 3),
    "local level": partial(series, "normal", 100, 0.15, 4),
    "Poisson groups with slopes": partial(grouped, "poisson", 25, 8, 0.5, 5, slopes=0.3),
    # The method was not developed on the last two.
    "binomial crossed effects": partial(crossed, "binomial", (23, 10), 230, 6),
    "stochastic volatility": partial(series, "volatility", 60, 0.3, 7),
}


def by_nutpie(target, *, low_rank):
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    model = from_pyfunc(
        ndim=target.dim,
        make_logp_fn=lambda: target.value_and_grad,
        make_expand_fn=lambda *seeds: lambda x: {"x": x.copy()},
        expanded_dtypes=[np.dtype(float)],
        expanded_shapes=[(target.dim,)],
        expanded_names=["x"],
        make_initial_point_fn=lambda seed: target.start.copy(),
    )
    options = {"chains": 2, "cores": 1, "seed": 1, "progress_bar": False}
    with np.errstate(all="ignore"):
        data = nutpie.sample(model, low_rank_modified_mass_matrix=low_rank, **options)
    gradients = int(data.warmup_sample_stats.n_steps.sum() + data.sample_stats.n_steps.sum())
    return 1000 * smallest_ess(data.posterior["x"].values) / gradients


def tails(run: mw.Run) -> str:
    name = [name for name in run.names if name.startswith("log_tau")][-1]
    low, tenth = np.quantile(run[name], [0.01, 0.1])
    codes = ", ".join(finding.code for finding in run.diagnose()) or "no finding"
    return f"1% and 10% of {name}: {low:.2f}, {tenth:.2f}; {codes}"


def funnels():
    """Count the seeds with no finding, and those whose tails are then over 4 errors off."""
    for case, (make, name, quantiles) in CASES.items():
        runs = [quiet_sample(make(), seed=seed) for seed in range(20)]
        quiet = [run for run in runs if not run.diagnose()]
        wrong = sum((tail_errors(run, name, quantiles) > 4).any() for run in quiet)
        yield Row(f"{case}: no finding", len(quiet), "of 20 seeds", goal="18", met=len(quiet) >= 18)
        yield Row(f"{case}: wrong in silence", wrong, "of 20 seeds", goal="0", met=not wrong)


def rows():
    yield from funnels()
    if not installed("nutpie"):
        return
    found = []
    for name, make in MODELS.items():
        forms = {"centred": make(centred=True), "non-centred": make(centred=False)}
        best = max(
            by_nutpie(each, low_rank=rank) for each in forms.values() for rank in (False, True)
        )
        for form, target in forms.items():
            run = quiet_sample(target, chains=2, seed=1)
            gradients = run.gradient_evaluations + run.survey_evaluations
            rate = 1000 * smallest_ess(run.draws) / gradients
            found.append(at_least(1, f"{name}, {form}", rate, UNIT, "nutpie", best))
            yield found[-1]
            yield Row(tails(run), run.divergences, "divergences")
    yield overall(3, "hierarchies", found)
