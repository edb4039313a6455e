"""Stated errors against the real scatter over seeds: of means, and of the log evidence."""

from collections.abc import Iterator

import numpy as np

from benchmarks.stopwatch import quiet_sample
from benchmarks.table import Row
from mcmc_widgets import samplers, targets
from mcmc_widgets.checks.calibration import check_calibration

SEEDS = 40
WITHIN = 1.5
SETTINGS = {
    "importance": {},
    "smc": {},
    "nested": {},
    "stretch": {"warmup": 300},
    "differential_evolution": {"warmup": 300, "draws": 2000},
}
"""Each runs as one chain, so that its error cannot come from comparing chains."""


def errors(target, sampler, seeds, **settings) -> dict[str, tuple[float, float]]:
    """For each quantity: the stated error, and the real one, each as a root mean square."""
    runs = [quiet_sample(target, sampler, chains=1, seed=seed, **settings) for seed in range(seeds)]
    tables, exact = [run.summary() for run in runs], target.exact
    pairs = {
        f"mean of {name}": [(each.mcse_mean[name], each["mean"][name] - mean) for each in tables]
        for name, mean in zip(target.names, exact.mean, strict=True)
    }
    if runs[0].log_evidence is not None:
        pairs["log evidence"] = [
            (run.log_evidence_error, run.log_evidence - exact.log_evidence) for run in runs
        ]
    return {name: tuple(np.sqrt(np.square(each).mean(axis=0))) for name, each in pairs.items()}


def rows() -> Iterator[Row]:
    for model in ("normal_mean", "gaussian_mixture", "bioassay"):
        target = getattr(targets, model)()
        for name, settings in SETTINGS.items():
            found = errors(target, getattr(samplers, name), SEEDS, **settings)
            for quantity, (stated, real) in found.items():
                met = bool(1 / WITHIN < stated / real < WITHIN)
                cell = f"`{name}`, {model}: {quantity}"
                yield Row(cell, stated, "stated error", "real", real, f"within {WITHIN}×", met)
    model = targets.normal_mean()
    passes = sum(bool(check_calibration(model, seed=seed)) for seed in range(20))
    cell = "`check_calibration` of a right model, over 20 seeds"
    yield Row(cell, passes, "passes", goal="≥ 19", met=passes >= 19)
