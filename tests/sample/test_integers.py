"""Models with integers give their known answers at the defaults, however they are written."""

from functools import partial

import numpy as np
import pytest
from scipy import special, stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.live.live_run import LiveRun, live_starts
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.run import analysis_of
from mcmc_widgets.targets.discrete.change_point import DISASTERS
from tests.agreement import miss, sampled

sample = partial(mw.sample, seed=1, progress=False)
COAL = {"k": 40.0028, "early": 3.06623, "late": 0.93606}
CAUGHT = np.array([16, 18, 22, 25, 27])
"""Binomial counts, out of an unknown number `n` that is Poisson(40), with `p` Beta(4, 4)."""


def assert_mean(values, right):
    """`values` are `(chain, draw)`."""
    assert miss(values, right) < 4


def assert_coal(run):
    k = run["k"].reshape(len(run.draws), -1)
    assert set(np.unique(k)) <= set(range(111))
    assert_mean(k == 41, 0.24015)
    for name, mean in COAL.items():
        assert_mean(run[name].reshape(k.shape), mean)


def change_point(k, early, late):
    rates = np.where(np.arange(111) < k, early, late)
    return DISASTERS @ np.log(rates) - rates.sum() - early - late


def assert_count(run):
    n = np.arange(CAUGHT.max(), 400)
    a, b = 4 + CAUGHT.sum(), 4 + 5 * n - CAUGHT.sum()
    ways = np.log(special.comb(n[:, None], CAUGHT)).sum(axis=1)
    masses = special.softmax(stats.poisson.logpmf(n, 40) + ways + special.betaln(a, b))
    assert set(np.unique(run["n"])) <= set(n)
    assert_mean(run["n"].reshape(4, -1), masses @ n)
    assert_mean(run["p"].reshape(4, -1), masses @ (a / (a + b)))


def test_islands():
    run = sample(targets.islands(), draws=5000)
    assert run.sampler == "hop"
    assert set(np.unique(run.draws)) == set(range(1, 11))
    assert_mean(run.draws[..., 0], 7)
    assert_mean((run.draws[..., 0] - 7) ** 2, 6)
    assert_mean(analysis_of(run).trace["accepted"][:, 1000:], 46 / 55)


@pytest.mark.slow
def test_coal_mining():
    run = sample(targets.coal_mining())
    assert run.sampler == "nuts"
    assert_coal(run)
    assert run.summary()["ess_bulk"].min() > 2000


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")  # A cold magnet seldom turns.
@pytest.mark.parametrize(
    ("beta", "magnetisation", "energy"),
    [(0.3, 0.52036, -0.84405), (0.4, 0.76471, -1.37912), (0.5, 0.91894, -1.75538)],
)
def test_ising(beta, magnetisation, energy):
    run = sample(targets.ising(4, beta))
    spins = (2 * run.draws - 1).reshape(4, -1, 4, 4)
    assert_mean(np.abs(spins.mean(axis=(2, 3))), magnetisation)
    assert_mean(-(spins * (np.roll(spins, 1, 2) + np.roll(spins, 1, 3))).mean(axis=(2, 3)), energy)


@pytest.mark.slow
def test_a_change_point_as_a_plain_function():
    run = sample(
        change_point,
        start={"k": 100, "early": 1, "late": 1},
        bounds={"early": (0, None), "late": (0, None)},
        integers={"k": (0, 110)},
    )
    assert_coal(run)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")  # n and p move slowly together.
def test_an_unknown_count_as_a_plain_function():
    def log_density(n, p, caught):
        ways = (special.gammaln(n + 1) - special.gammaln(n - caught + 1)).sum()
        tries = (3 + caught.sum()) * np.log(p) + (3 + (n - caught).sum()) * np.log1p(-p)
        return n * np.log(40) - special.gammaln(n + 1) + ways + tries

    options = {"bounds": {"p": (0, 1)}, "integers": {"n": (27, None)}, "args": (CAUGHT,)}
    assert_count(sample(log_density, start={"n": 30, "p": 0.5}, **options))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
def test_both_in_pymc():
    pm = pytest.importorskip("pymc")
    with pm.Model() as coal:
        k = pm.DiscreteUniform("k", 0, 110)
        early, late = pm.Exponential("early", 1), pm.Exponential("late", 1)
        pm.Poisson("y", pm.math.switch(np.arange(111) < k, early, late), observed=DISASTERS)
    target = mw.Target.from_pymc(coal)
    assert as_model(target).has_gradient
    assert as_model(target).space.ranges[0].tolist() == [0, 110]
    assert as_model(target).space.integer_values.tolist() == [True, False, False]
    assert_coal(sample(target))
    with pm.Model() as count:
        pm.Binomial("y", pm.Poisson("n", 40), pm.Beta("p", 4, 4), observed=CAUGHT)
    assert_count(sample(count))


@pytest.mark.slow
def test_pymc_labels_with_nothing_continuous():
    pm = pytest.importorskip("pymc")
    with pm.Model() as model:
        z = pm.Categorical("z", [0.2, 0.3, 0.5], shape=2)
        pm.Bernoulli("y", pm.math.constant([0.9, 0.5, 0.1])[z], observed=[1, 0])
    run = sample(model, warmup=10)
    assert_mean(run.draws[..., 0] == 0, 0.18 / 0.38)
    assert_mean(run.draws[..., 1] == 2, 0.45 / 0.62)


@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
@pytest.mark.parametrize(
    "name",
    ["random_walk", "mala", "hmc", "slice_sampling", "gibbs", "adaptive_metropolis",
     "metropolis_hastings", "crank_nicolson", "microcanonical"],
)  # fmt: skip
@pytest.mark.slow
def test_other_chains_move_the_continuous_block(name):
    assert_coal(sample(targets.coal_mining(), getattr(samplers, name), chains=1, warmup=200))


@pytest.mark.parametrize(
    "distribution",
    [stats.binom(12, 0.3), stats.poisson(1e6), stats.geom(0.01), stats.skellam(3, 40),
     stats.randint(-(10**9), 10**9), stats.betabinom(1000, 0.05, 0.05)],
    ids=lambda each: each.dist.name,
)  # fmt: skip
def test_draws_are_nearly_independent_however_wide_the_range(distribution):
    k = sampled(distribution, chains=1, draws=500, warmup=5).draws[..., 0]
    assert (distribution.pmf(k) > 0).all()
    assert_mean(k, distribution.mean())
    assert abs(stats.spearmanr(k[0, 1:], k[0, :-1]).statistic) < 0.3


def test_a_certain_label_is_no_fault():
    y = np.array([-40.0, 0.2, 40.0])

    def log_density(mu, z):
        return -(mu**2) / 2 - ((y - mu - (2 * z - 1)) ** 2).sum() / 2

    options = {"chains": 2, "draws": 500, "integers": {"z": (0, 1)}}
    run = sample(log_density, start={"mu": 0, "z": [1, 1, 0]}, **options)
    assert (run.draws[..., [1, 3]] == [0, 1]).all()
    assert not run.diagnose()
    assert not sample(lambda x: -99 * x[0], start=1, integers={"x": (0, 1)}, warmup=5).diagnose()


def test_a_widget_replays_tunes_and_repeats_the_same_steps():
    target, starts = live_starts(targets.coal_mining(), None, 2)
    live = LiveRun(target, BoundSampler(samplers.mala, {}), starts, 1)
    live.extend(live.tune() + 100)
    live.cursor = live.trace.steps
    trace = live.snapshot()
    for step in (3, 560):
        steps, coordinates = trace.full_step(step)
        moved, redrawn = steps[1].updates
        assert redrawn.name == "k"
        assert moved.after[0] == trace["position"][1, step - 1, 0]
        assert (coordinates.to_user(redrawn.after) == trace["position"][1, step]).all()
        assert trace["log_density"][1, step] == pytest.approx(target(trace["position"][1, step]))


def test_a_widget_holds_50_000_sweeps_of_a_large_lattice():
    target, starts = live_starts(targets.ising(64), None, 1)
    live = LiveRun(target, BoundSampler(samplers.random_walk, {}), starts, 1)
    live.extend(20)
    assert live.limit / live.trace.bytes_per_step > 75_000
    (step,), _ = live.trace.full_step(2)
    assert (step.position == live.trace["position"][0, 2]).all()


def test_samplers_that_cannot_serve_say_so():
    def walk(target, x, rng):
        while True:
            proposal = x + rng.standard_normal(x.size)
            x = proposal if rng.exponential() > target(x) - target(proposal) else x
            yield x

    with pytest.raises(ValueError, match=r"follows a gradient, .* nothing continuous"):
        sample(targets.islands(), samplers.nuts)
    with pytest.raises(ValueError, match="k is an integer"):
        sample(targets.coal_mining(), samplers.parallel_tempering)
    with pytest.raises(mw.TargetError, match="k is an integer"):
        mw.find_map(targets.coal_mining())
    with pytest.raises(
        mw.TargetError, match=r"k is 2\.5, but must be a whole number from 1 up to 10"
    ):
        sample(targets.islands(), start=2.5)
    with pytest.raises(mw.SamplerError, match=r"must be a whole number .* Move integers by whole"):
        sample(targets.coal_mining(), walk)
    with pytest.warns(mw.SamplingWarning):
        held = sample(
            targets.coal_mining(), samplers.declare(integers="held")(walk), warmup=100, draws=100
        )
    assert len(np.unique(held["k"])) > 5


def test_model_keywords_go_to_the_target_unless_the_sampler_has_them():
    seen = []

    def mine(target, x, rng, bounds=None):
        seen.append((bounds, target.names, target.space.low[0]))
        yield from samplers.random_walk(target, x, rng)

    with pytest.warns(mw.SamplingWarning):
        sample(lambda x, a: -a * x @ x, mine, start=1, names="t", args=(2,), bounds=7, draws=5)
    assert seen[0] == (7, ["t"], -np.inf)
    run = sampled(lambda x: -x[0], start=1, bounds=[(0, None)], grad=lambda x: [-1], chains=2)
    assert_mean(run.draws[..., 0], 1)
    with pytest.raises(TypeError, match="bounds= is for a plain log-density"):
        sample(targets.banana(), bounds={"x": (0, 1)})


def test_an_index_that_is_a_float_or_past_the_end_is_explained():
    with pytest.raises(mw.TargetError, match=r"includes both its ends.*int\(x\[0\]\)"):
        sample(
            lambda k, m: DISASTERS[k] - m**2, start={"k": 100, "m": 0}, integers={"k": (100, 111)}
        )


def test_integers_stay_integers_for_other_functions():
    target = targets.coal_mining()
    assert mw.check_density(lambda k, early, late: target([[k][0 * k], early, late]), target)
    run = sampled(target, draws=20, chains=1)
    years = run.derive(year=lambda k: np.arange(1851, 1962)[k])["year"]
    assert (years == 1851 + run["k"]).all()


@pytest.mark.integration
def test_integers_stay_integers_in_arviz():
    pytest.importorskip("arviz")
    run = sampled(targets.coal_mining(), draws=20, chains=1)
    assert [each.dtype.kind for each in run.to_arviz().posterior.values()] == ["i", "f", "f"]


def test_the_widgets_take_model_keywords_and_test_conditionals():
    options = {"start": [1], "names": "t", "bounds": [(0, None)], "args": (2,), "seed": 1}
    explorer = mw.explore(lambda x, rate: -rate * x[0], **options)
    race = mw.compare(
        lambda x, rate: -rate * x[0], [samplers.mala, samplers.random_walk], **options
    )
    for widget in (explorer, race):
        widget.advance(100)
    assert all(run["t"].min() > 0 for run in (explorer.run, *race.runs.values()))
    wrong = partial(samplers.gibbs, conditionals=[lambda x, rng: rng.normal(0, 2), None])
    with pytest.raises(mw.SamplerError, match="disagrees"):
        mw.explore(targets.gaussian(), wrong)
    with pytest.raises(mw.SamplerError, match="disagrees"):
        mw.compare(targets.gaussian(), [samplers.mala, wrong])


def test_scattered_values_are_all_found_or_else_refused():
    masses = [0.2, 0.3, 0.5]
    near = stats.rv_discrete(values=([1, 500, 900], masses))
    assert_mean(sampled(near, chains=1, warmup=5).draws[..., 0], near.mean())
    with pytest.raises(mw.TargetError, match="would not find them all"):
        sample(stats.rv_discrete(values=([1, 50_000, 90_000], masses)))


def test_the_draws_of_a_compact_history_are_floats():
    explorer = mw.explore(targets.ising(16), seed=1)
    explorer.advance(3)
    assert explorer.run.draws.dtype == explorer.run["spin"].dtype == float
