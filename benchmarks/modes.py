"""Is a second mode found or flagged, and is a healthy target left in peace?

    python -m benchmarks.modes [--seeds 40] [--only two-mode|healthy] [--against CHECKOUT]

Every run is `sample` at its defaults. The search for modes takes nothing from a run's seed, so the
seed also draws the second mode's direction, distance and weight. `--against` runs the healthy
targets on another checkout too, and compares how often there are findings.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mcmc_widgets as mw
from benchmarks.stopwatch import installed
from benchmarks.table import Row, print_table

MAX_ERROR = 5
"""In Monte Carlo standard errors. A right mean is so far off about once in a million."""


class Case(NamedTuple):
    target: mw.Target
    mean: list[float]
    """The exact mean of the first few columns."""


class Outcome(NamedTuple):
    right: bool
    codes: list[str]


def mixture(centre: np.ndarray, sd: float, weight: float = 0.3) -> Case:
    """A unit Normal at the origin, which is the start, and another with `weight` at `centre`."""
    near, far = math.log(1 - weight), math.log(weight) - centre.size * math.log(sd)

    def log_density(x: np.ndarray) -> float:
        offset = x - centre
        a, b = near - x.dot(x) / 2, far - offset.dot(offset) / (2 * sd**2)
        return max(a, b) + math.log1p(math.exp(-abs(a - b)))

    return Case(mw.Target(log_density, np.zeros(centre.size)), list(weight * centre))


def random_mixture(dim: int, sd: float, seed: int) -> Case:
    rng = np.random.default_rng([dim, seed])
    direction = rng.standard_normal(dim)
    centre = direction / np.linalg.norm(direction) * rng.uniform(8, 40)
    return mixture(centre, sd, rng.uniform(0.1, 0.7))


def pymc_square(seed: int) -> Case:
    """The sign of `a` is not identified."""
    import pymc as pm

    data = np.random.default_rng(seed).normal(4, 1, 50)
    with pm.Model() as model:
        a = pm.Normal("a", 0, 3, initval=2)
        pm.Normal("y", a**2, pm.HalfNormal("sigma", 2), observed=data)
    return Case(mw.Target.from_pymc(model), [0])


def pymc_mixture(seed: int) -> Case:
    """The labels of the two means can be swapped."""
    import pymc as pm

    data = np.random.default_rng(seed).normal([-2, 3], 1, (100, 2)).ravel()
    with pm.Model() as model:
        means = pm.Normal("mu", 0, 10, shape=2)
        weights, sigma = pm.Dirichlet("w", np.ones(2)), pm.HalfNormal("sigma", 2)
        pm.NormalMixture("y", weights, means, sigma=sigma, observed=data)
    return Case(mw.Target.from_pymc(model), [data.mean()] * 2)


TWO_MODES: dict[str, Callable[[int], Case]] = {
    "sd 0.5 at (8, 0)": lambda seed: mixture(np.array([8.0, 0.0]), 0.5),
    "sd 0.5 in two dimensions": partial(random_mixture, 2, 0.5),
    "sd 0.1 in one dimension": partial(random_mixture, 1, 0.1),
    "sd 0.1 in two dimensions": partial(random_mixture, 2, 0.1),
    "sd 0.5 in five dimensions": partial(random_mixture, 5, 0.5),
}
PYMC: dict[str, Callable[[int], Case]] = {
    "PyMC, a squared": pymc_square,
    "PyMC, unordered mixture": pymc_mixture,
}


def healthy() -> dict[str, Case]:
    """Skewed, bounded, heavy-tailed and correlated, each with one mode and no gradient given."""

    def case(
        log_density: Callable[[np.ndarray], float],
        start: list[float],
        mean: list[float],
        **bounds: tuple[float, float | None],
    ) -> Case:
        return Case(
            mw.Target(log_density, start, names=list("abc"[: len(start)]), bounds=bounds), mean
        )

    log, positive = math.log, (0, None)
    precision = np.linalg.inv(0.1 * np.eye(3) + 0.9)
    return {
        "Gamma(2)": case(lambda x: log(x[0]) - x[0], [1], [2], a=positive),
        "lognormal": case(lambda x: -log(x[0]) - log(x[0]) ** 2, [1], [math.exp(0.25)], a=positive),
        "Gumbel": case(lambda x: -x[0] - math.exp(-x[0]), [0], [np.euler_gamma]),
        "Beta(1/2, 1/2)": case(lambda x: -log(x[0] * (1 - x[0])) / 2, [0.3], [0.5], a=(0, 1)),
        "Exponential by Beta(2, 5)": case(
            lambda x: -x[0] + log(x[1]) + 4 * log(1 - x[1]),
            [1, 0.5],
            [1, 2 / 7],
            a=positive,
            b=(0, 1),
        ),
        "Student t(3)": case(lambda x: -2 * math.log1p(x[0] ** 2 / 3), [1], [0]),
        "Student t(5) by Laplace": case(
            lambda x: -3 * math.log1p(x[0] ** 2 / 5) - abs(x[1]), [1, 1], [0, 0]
        ),
        "correlation 0.99": case(
            lambda x: -(x[0] ** 2) / 2 - (x[1] - 0.99 * x[0]) ** 2 / 0.0398, [1, -1], [0, 0]
        ),
        "three correlated": case(lambda x: -x.dot(precision).dot(x) / 2, [1, 0, -1], [0, 0, 0]),
        "mild banana": case(
            lambda x: -(x[0] ** 2) / 2 - (x[1] - 0.3 * x[0] ** 2) ** 2 / 2, [0, 0], [0, 0.3]
        ),
    }


def outcome(case: Case, seed: int, **options: int) -> Outcome:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mw.SamplingWarning)
        run = mw.sample(case.target, seed=seed, progress=False, **options)
    table = run.summary().iloc[: len(case.mean)]
    right = (abs(table["mean"] - case.mean) < MAX_ERROR * table["mcse_mean"]).all()
    return Outcome(bool(right), [finding.code for finding in run.diagnose()])


def two_mode_rows(seeds: int) -> Iterator[Row]:
    needed = math.ceil(0.95 * seeds)
    for name, build in (TWO_MODES | (PYMC if installed("pymc") else {})).items():
        outcomes = [outcome(build(seed), seed) for seed in range(seeds)]
        # Chains that split have a huge standard error, so only a run with no finding is right.
        good = sum("multimodal" in codes or (right and not codes) for right, codes in outcomes)
        cell = f"Modes: {name}, right or `multimodal`"
        yield Row(cell, good, f"of {seeds}", goal=f"≥ {needed}", met=good >= needed)


def healthy_outcomes(seeds: int) -> dict[str, list[Outcome]]:
    return {
        name: [outcome(case, seed) for seed in range(seeds)] for name, case in healthy().items()
    }


def healthy_rows(seeds: int, checkout: Path | None) -> Iterator[Row]:
    ours = healthy_outcomes(seeds)
    theirs = _elsewhere(checkout, seeds) if checkout else {}
    peer = str(checkout or "")
    for name, outcomes in ours.items():
        before = _flagged(theirs[name]) if theirs else None
        yield Row(f"Healthy: {name}, findings", _flagged(outcomes), f"of {seeds}", peer, before)
    every = [each for outcomes in ours.values() for each in outcomes]
    unit = f"of {len(every)}"
    silent = sum(not right and not codes for right, codes in every)
    yield Row("Healthy: silent errors", silent, unit, goal="0", met=not silent)
    false = sum("multimodal" in codes for _, codes in every)
    yield Row("Healthy: `multimodal`", false, unit, goal="0", met=not false)
    if theirs:
        now, before = _flagged(every), sum(map(_flagged, theirs.values()))
        yield Row("Healthy: findings", now, unit, peer, before, "no more", now <= before)


def _flagged(outcomes: list[Outcome]) -> int:
    return sum(bool(codes) for _, codes in outcomes)


def _elsewhere(checkout: Path, seeds: int) -> dict[str, list[Outcome]]:
    """`healthy_outcomes` from this very file, but with that checkout's package."""
    code = (
        f"import json, runpy; module = runpy.run_path({str(Path(__file__).resolve())!r}); "
        f"print(json.dumps(module['healthy_outcomes']({seeds})))"
    )
    environment = {**os.environ, "PYTHONPATH": str(checkout.resolve())}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=checkout, env=environment)
    return {name: [Outcome(*each) for each in runs] for name, runs in json.loads(printed).items()}


def rows(seeds: int = 3, only: str | None = None, against: Path | None = None) -> Iterator[Row]:
    if only != "healthy":
        yield from two_mode_rows(seeds)
    if only != "two-mode":
        yield from healthy_rows(seeds, against)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.modes", description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--only", choices=["two-mode", "healthy"])
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    print_table(rows(**vars(parser.parse_args())))
