"""Is any run wrong in silence? Targets are composed at random from parts with known answers.

    python -m benchmarks.sweep [--runs 1500] [--first 0] [--held-out]

A run is wrong if a mean, a variance, a 5% or 95% tail probability or the evidence is more than
five of its stated errors from the truth. It is healthy if all of those are within three errors,
and its ESS and R-hat are within their limits. `--held-out` puts into every target a part from the
families that are kept aside, which should not be looked at while the kit is being changed.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

import mcmc_widgets as mw
from benchmarks.stopwatch import quiet_sample
from benchmarks.table import Row, print_table
from mcmc_widgets import samplers

REFERENCE_DRAWS = 200_000
LOG_ROOT = math.log(2 * math.pi) / 2


class Part(NamedTuple):
    """A normalised density of a few parameters, with a way to make independent draws from it."""

    log_density: Callable[[np.ndarray], float]
    draw: Callable[[np.random.Generator, int], np.ndarray]
    ends: tuple[float, float] = (-math.inf, math.inf)
    """The bounds of each continuous parameter."""
    integers: tuple[tuple[int, int], ...] = ()
    """The ranges of the first parameters, which are integers."""
    periodic: bool = False
    light_tails: bool = True
    """Whether the fourth moments exist, so that a variance has a standard error."""


def normal(x, mean=0.0, sd=1.0):
    return -(((x - mean) / sd) ** 2) / 2 - math.log(sd) - LOG_ROOT


def two_normals(weight: float, mean: float, sd: float) -> Part:
    def draw(rng, n):
        z = rng.standard_normal(n)
        return np.where(rng.random(n) < weight, mean + sd * z, z)

    first, second = math.log(1 - weight), math.log(weight)
    return Part(lambda x: np.logaddexp(first + normal(x[0]), second + normal(x[0], mean, sd)), draw)


def funnel(rng, n):
    v = rng.standard_normal((n, 1))
    return np.hstack([v, np.exp(v) * rng.standard_normal((n, 2))])


def banana(rng, n):
    x = rng.standard_normal(n)
    return np.column_stack([x, x**2 + rng.standard_normal(n)])


def tied(rng, n):
    k = rng.integers(1, 7, n)
    return np.column_stack([k, 7 - k])


def coupled(gap: float) -> Part:
    def draw(rng, n):
        z = rng.random(n) < 0.7
        return np.column_stack([z, gap * z + rng.standard_normal(n)])

    return Part(
        lambda x: math.log(0.7 if x[0] else 0.3) + normal(x[1], gap * x[0]),
        draw,
        integers=((0, 1),),
    )


PARTS = {
    "normal": Part(lambda x: normal(x[0]), lambda rng, n: rng.standard_normal(n)),
    "skew": Part(lambda x: -x[0] - np.exp(-x[0]), lambda rng, n: rng.gumbel(size=n)),
    "bound": Part(
        lambda x: np.log(x[0]) - x[0], lambda rng, n: rng.gamma(2, size=n), (0, math.inf)
    ),
    "kink": Part(lambda x: -abs(x[0]) - math.log(2), lambda rng, n: rng.laplace(size=n)),
    "heavy tail": Part(
        lambda x: math.log(2 / math.pi / 3**0.5) - 2 * np.log1p(x[0] ** 2 / 3),
        lambda rng, n: rng.standard_t(3, n),
        light_tails=False,
    ),
    "funnel": Part(
        lambda x: normal(x[0]) + normal(x[1:] * np.exp(-x[0])).sum() - 2 * x[0],
        funnel,
        light_tails=False,
    ),
    "spike": two_normals(0.5, 0, 0.02),
    "plateau": Part(lambda x: 0.0, lambda rng, n: rng.random(n), (0, 1)),
    "modes": two_normals(0.3, 12, 0.5),
    "angle": Part(
        lambda x: 4 * math.cos(x[0] - 0.3) - math.log(2 * math.pi * np.i0(4)),
        lambda rng, n: rng.vonmises(0.3, 4, n) % (2 * math.pi),
        (0, 2 * math.pi),
        periodic=True,
    ),
    "free integer": Part(
        lambda x: x[0] * math.log(4) - 4 - math.lgamma(x[0] + 1),
        lambda rng, n: rng.poisson(4, n),
        integers=((0, 1000),),
    ),
    "tied integers": Part(
        lambda x: -math.log(6) if x[0] + x[1] == 7 else -math.inf, tied, integers=((1, 6), (1, 6))
    ),
    "coupled integer": coupled(12),
}
HELD_OUT = {
    "banana": Part(lambda x: normal(x[0]) + normal(x[1], x[0] ** 2), banana),
    "U shape": Part(
        lambda x: -np.log(x[0] * (1 - x[0])) / 2 - math.log(math.pi),
        lambda rng, n: rng.beta(0.5, 0.5, n),
        (0, 1),
    ),
    "distant spike": two_normals(0.4, -7, 0.05),
    "shoulder": two_normals(0.15, 6, 5),
    "loosely coupled integer": coupled(5),
}
FOR_ANY_TARGET = [None, "random_walk", "mala", "hmc", "slice_sampling", "crank_nicolson"]
FOR_CONTINUOUS = [
    *("adaptive_metropolis", "metropolis_hastings", "stretch", "differential_evolution"),
    *("parallel_tempering", "importance", "smc", "nested"),
]


class Case(NamedTuple):
    parts: list[str]
    target: mw.Target
    draws: np.ndarray
    light_tails: np.ndarray
    sampler: str | None


def compose(seed: int, held_out: bool = False, most_padding: int = 11) -> Case:
    """Join up to three parts and some Normals, and scale and shift each continuous parameter."""
    rng, every = np.random.default_rng(seed), PARTS | HELD_OUT
    chosen = rng.choice(list(PARTS), rng.integers(1, 4)).tolist()
    chosen[0] = str(rng.choice(list(HELD_OUT))) if held_out else chosen[0]
    padding = int(most_padding * rng.random() ** 3 + 0.5)
    parts = [every[name] for name in chosen + ["normal"] * padding]
    streams = zip(parts, rng.spawn(len(parts)), strict=True)
    blocks = [part.draw(own, REFERENCE_DRAWS).reshape(REFERENCE_DRAWS, -1) for part, own in streams]
    edges = np.cumsum([0, *(block.shape[1] for block in blocks)]).tolist()
    scale, shift = 10 ** rng.uniform(-2, 2, edges[-1]), rng.normal(0, 10, edges[-1])
    shift *= scale
    keywords: dict[str, dict[str, tuple[float, float]]] = {
        "bounds": {},
        "integers": {},
        "periodic": {},
    }
    for part, first, last in zip(parts, edges, edges[1:], strict=False):
        for axis in range(first, last):
            if axis - first < len(part.integers):
                scale[axis], shift[axis] = 1, 0
                keywords["integers"][f"x[{axis}]"] = part.integers[axis - first]
            else:
                ends = tuple(shift[axis] + scale[axis] * np.array(part.ends))
                keywords["periodic" if part.periodic else "bounds"][f"x[{axis}]"] = ends
    log_volume = np.log(scale).sum()

    def log_density(x):
        z = (x - shift) / scale
        terms = zip(parts, edges, edges[1:], strict=False)
        return sum(part.log_density(z[first:last]) for part, first, last in terms) - log_volume

    draws = shift + scale * np.hstack(blocks)
    names = [f"x[{axis}]" for axis in range(edges[-1])]
    target = mw.Target(
        log_density, draws[0], names=names, **{k: v for k, v in keywords.items() if v}
    )
    usable = FOR_ANY_TARGET + ([] if keywords["integers"] else FOR_CONTINUOUS)
    if len(keywords["integers"]) == len(names):
        usable = [None]
    light = np.repeat([part.light_tails for part in parts], np.diff(edges))
    return Case(chosen, target, draws, light, usable[rng.integers(len(usable))])


class Outcome(NamedTuple):
    worst: float
    """The largest miss, in stated errors."""
    mixes: bool
    codes: list[str]

    @property
    def is_silent_error(self) -> bool:
        return self.worst > 5 and not self.codes

    @property
    def is_healthy(self) -> bool:
        return self.worst < 3 and self.mixes


def outcome(case: Case, seed: int) -> Outcome:
    run = quiet_sample(case.target, case.sampler and getattr(samplers, case.sampler), seed=seed)
    (low, high), centre = np.quantile(case.draws, [0.05, 0.95], axis=0), case.draws.mean(axis=0)

    def statistics(x):
        squares = (x - centre)[..., case.light_tails] ** 2
        return np.concatenate([x, squares, x < low, x > high], axis=-1)

    exact = statistics(case.draws)
    table = run.derive(s=lambda x: statistics(np.atleast_1d(x))).summary()
    own, table = table.iloc[: len(centre)], table.iloc[len(centre) :]
    errors = np.hypot(table.mcse_mean.fillna(0), exact.std(axis=0) / math.sqrt(REFERENCE_DRAWS))
    misses = [*(abs(table["mean"] - exact.mean(axis=0)) / (errors + 1e-12))]
    if run.log_evidence is not None:
        misses.append(abs(run.log_evidence) / (run.log_evidence_error + 1e-12))
    mixes = own[["ess_bulk", "ess_tail"]].min(axis=None) >= 400 and not own.r_hat.max() > 1.01
    return Outcome(float(max(misses)), bool(mixes), [finding.code for finding in run.diagnose()])


def rows(runs: int = 30, first: int = 0, held_out: bool = False) -> Iterator[Row]:
    outcomes = []
    for seed in range(first, first + runs):
        case = compose(seed, held_out)
        outcomes.append(found := outcome(case, seed))
        if found.is_silent_error or (found.is_healthy and found.codes):
            what = ", ".join(found.codes) or "wrong in silence"
            cell = f"Seed {seed}: {case.sampler or 'default'} on {' + '.join(case.parts)}: {what}"
            yield Row(cell, found.worst, "errors")
    silent = sum(each.is_silent_error for each in outcomes)
    yield Row(
        "Sweep: wrong in silence", silent, f"of {runs}", goal="< 0.3%", met=silent < 0.003 * runs
    )
    healthy = [bool(each.codes) for each in outcomes if each.is_healthy]
    flagged, unit = sum(healthy), f"of {len(healthy)}"
    yield Row(
        "Sweep: healthy, with a finding",
        flagged,
        unit,
        goal="< 3%",
        met=flagged < 0.03 * len(healthy),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("--runs", type=int, default=1500)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--held-out", action="store_true")
    print_table(rows(**vars(parser.parse_args())))
