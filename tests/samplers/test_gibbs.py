"""Gibbs sampling with blocks, conditionals by name, samplers inside, and a random scan."""

from functools import partial

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.targets.discrete.change_point import BEFORE, TOTAL
from tests.agreement import miss

sample = partial(mw.sample, seed=1, progress=False)
GROUPS = [[62, 60, 63, 59], [63, 67, 71, 64, 65, 66], [68, 66, 71, 67, 68, 68],
          [56, 62, 60, 61, 63, 64, 63, 59]]  # fmt: skip
SIZES, MEANS = np.array([len(g) for g in GROUPS]), np.array([np.mean(g) for g in GROUPS])
WITHIN = sum(np.var(g) * len(g) for g in GROUPS)


def squares(theta):
    return WITHIN + SIZES @ (MEANS - theta) ** 2


def coagulation():
    def log_density(theta, mu, sigma, tau):
        groups = -4 * np.log(tau) - ((theta - mu) ** 2).sum() / (2 * tau**2)
        return groups - 25 * np.log(sigma) - squares(theta) / (2 * sigma**2)

    start = {"theta": MEANS, "mu": 64, "sigma": 2, "tau": 4}
    return mw.Target(log_density, start, bounds={"sigma": (0, None), "tau": (0, None)})


def draw_theta(rng, mu, sigma, tau):
    precision = 1 / tau**2 + SIZES / sigma**2
    return rng.normal((mu / tau**2 + SIZES * MEANS / sigma**2) / precision, precision**-0.5)


CONDITIONALS = {
    "theta": draw_theta,
    "mu": lambda rng, theta, tau: rng.normal(theta.mean(), tau / 2),
    "sigma": lambda rng, theta: np.sqrt(squares(theta) / rng.chisquare(24)),
    "tau": lambda rng, theta, mu: np.sqrt(((theta - mu) ** 2).sum() / rng.chisquare(3)),
}


def assert_means(values, right):
    assert miss(values, right) < 4


def assert_coagulation(run):
    assert_means(run.draws[..., [0, 1, 2, 3, 5]], [61.244, 65.887, 67.772, 61.134, 2.465])
    assert_means(run.draws[..., 6:] < 5.04, 0.5)


@pytest.mark.parametrize("scan", ["fixed", "random"])
@pytest.mark.slow
def test_coagulation(scan):
    assert_coagulation(sample(coagulation(), samplers.gibbs, conditionals=CONDITIONALS, scan=scan))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
@pytest.mark.parametrize("scan", ["fixed", "random"])
def test_samplers_inside_blocks_are_tuned_and_have_their_own_rates(scan):
    fixed = partial(samplers.random_walk, step_size=0.2)
    blocks = {"theta": samplers.mala, "mu": CONDITIONALS["mu"], "sigma": fixed}
    blocks["tau"] = samplers.random_walk
    run = sample(coagulation(), samplers.gibbs, conditionals=blocks, scan=scan, chains=2)
    assert_coagulation(run)
    rates = run.chain_summary().filter(like="acceptance_rate: ").mean()
    goals = [each.declaration.target_accept for each in (samplers.mala, samplers.random_walk)]
    assert rates.iloc[[0, 2]].tolist() == pytest.approx(goals, abs=0.12)
    assert rates["acceptance_rate: sigma"] > 0.75


def test_the_bivariate_normal_has_the_textbook_autocorrelation():
    target = targets.gaussian(correlation=0.8)
    conditionals = [lambda x, rng, i=i: rng.normal(0.8 * x[i], 0.6) for i in (1, 0)]
    x = sample(target, samplers.gibbs, conditionals=conditionals, draws=2500).draws
    assert_means(x[:, 1:] * x[:, :-1] - 0.64 * x[:, 1:] ** 2, 0)
    assert_means(x**2, 1)


def test_a_step_records_each_update_in_turn():
    def rates(rng, k):
        return rng.gamma(1 + BEFORE[k], 1 / (1 + k)), rng.gamma(
            1 + TOTAL - BEFORE[k], 1 / (112 - k)
        )

    target, blocks = targets.coal_mining(), {("early", "late"): rates}
    step = next(samplers.gibbs(target, target.start, np.random.default_rng(0), conditionals=blocks))
    first, second = step.updates
    assert (first.name, second.name, second.columns.tolist()) == ("k", "early, late", [1, 2])
    assert np.array_equal([first.before, first.after, second.after], step.path)
    assert (second.before != second.after).tolist() == [False, True, True]
    assert_means(
        sample(target, samplers.gibbs, conditionals=blocks, chains=1, warmup=20).draws,
        target.exact.mean,
    )


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("mu", lambda rng, theta, tau: rng.normal(theta.mean(), tau**2 / 4)),
        ("mu", lambda rng, theta, tau: rng.normal(theta.mean(), tau / 3)),
        ("sigma", lambda rng, theta: squares(theta) / rng.chisquare(24)),
        ("sigma", lambda rng, theta: rng.normal(0, 3)),
        ("tau", lambda rng, theta, mu: np.sqrt(((theta - mu) ** 2).sum() / rng.chisquare(4))),
        ("theta", lambda rng, sigma: rng.normal(MEANS, sigma)),
    ],
)
def test_a_wrong_conditional_is_named_before_the_run(name, wrong):
    with pytest.raises(mw.SamplerError, match=f"conditional for {name} disagrees") as caught:
        sample(coagulation(), samplers.gibbs, conditionals=CONDITIONALS | {name: wrong})
    assert caught.value.run is None
    assert str(caught.value).count("disagrees") == 1


def test_a_block_drawn_as_if_independent_is_caught_and_a_metropolis_step_is_not():
    target = targets.gaussian(correlation=0.8)
    apart = {tuple(target.names): lambda rng: rng.standard_normal(2)}
    with pytest.raises(mw.SamplerError, match="disagrees"):
        sample(target, samplers.gibbs, conditionals=apart)

    def metropolis(x, rng):
        y = x + np.array([rng.normal(), 0])
        return (y if rng.exponential() > target(x) - target(y) else x)[0]

    run = sample(target, samplers.gibbs, conditionals=[metropolis, None], chains=1, draws=3000)
    assert_means(run.draws**2, 1)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"conditionals": {"erly": print}}, "Did you mean 'early'"),
        ({"conditionals": {"k": 3}}, "must be a function that draws"),
        ({"conditionals": {"late": lambda rng, kk: 1}}, "takes 'kk', which is not a parameter"),
        ({"conditionals": {"late": lambda rng: [1, 2]}}, "returned 2 values. It must return 1"),
        ({"conditionals": {"k": lambda rng: 40.5}}, "drew k=40.5"),
        ({"conditionals": {"k": samplers.nuts}}, "which has integers"),
        ({"conditionals": {"late": samplers.parallel_tempering}}, "changes at every sweep"),
        ({"scan": "shuffled"}, "'fixed' or 'random'"),
    ],
)
def test_bad_settings(settings, words):
    with pytest.raises((ValueError, mw.SamplerError, mw.TargetError), match=words):
        sample(targets.coal_mining(), samplers.gibbs, **settings)


@pytest.mark.parametrize(
    ("name", "wrong", "pull"),
    [
        ("mu", lambda rng: rng.normal(300, 50), "lower"),
        ("mu", lambda rng: rng.normal(-2, 1), "higher"),
        ("mu", lambda rng: rng.normal(0, 0.3), "further apart"),
        ("mu", lambda rng: rng.normal(0, 4), "closer together"),
        ("k", lambda rng: rng.integers(4, 9), "lower"),
    ],
)
def test_a_wrong_conditional_is_told_which_way_the_density_pulls(name, wrong, pull):
    target = mw.Target(
        lambda k, mu: -k - mu**2 / 2, start={"k": 1, "mu": 0}, integers={"k": (0, 8)}
    )
    with pytest.raises(mw.SamplerError, match=rf"pulls them {pull}\.") as caught:
        sample(target, samplers.gibbs, conditionals={name: wrong})
    assert ("NumPy" in str(caught.value)) == (name == "mu")
