"""What lesson 19 promises."""

import itertools

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import BORROWED, TOO_FEW, graded, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])
PAIR_BY_PAIR = """
def log_density(x):
    pairs = [(i, j) for i in range(16) for j in ((i + 4) % 16, i - i % 4 + (i + 1) % 4)]
    return sum(x[i] == x[j] for i, j in pairs)
"""


def test_exercises():
    replicas, spins = (exercise.solution for exercise in lesson(19).exercises)
    shorter = replicas.replace("20_000", "5000")
    graded(
        19,
        [
            [
                (shorter.replace("< (1 - 1 / 30) *", "< 0 *"), "too wide|wrong shape"),
                (shorter.replace("cold, hot = hot, cold", "pass"), "too narrow"),
            ],
            [
                (spins.replace("return 0.5 *", "return 2 * 0.5 *"), "2 times the log-density"),
                (spins.replace("(2 * x - 1)", "x"), "terms with spin"),
            ],
        ],
        other_style=[
            replicas.replace("np.log(rng.random()) <", "-rng.exponential() <").replace(
                "default_rng(1)", "default_rng(2)"
            ),
            PAIR_BY_PAIR,
        ],
        lazy=[
            (replicas.replace("20_000", "2000"), TOO_FEW),
            ("log_density = targets.ising(size=4, beta=0.5)", BORROWED),
        ],
    )


def tempered(seed, **settings):
    options = {"draws": 2500, "warmup": 0, "chains": 1, "seed": seed, "progress": False}
    target = variables(19)["three_modes"]
    return mw.sample(target, samplers.parallel_tempering, step_size=1.5, **options, **settings)


@each_seed
def test_the_cold_replica_spends_a_third_of_its_time_in_each_mode(seed):
    run = tempered(seed).derive(right=lambda x: x > 0, low=lambda y: y < 0)
    shares = run.summary(["right", "low"])
    assert (abs(shares["mean"] - 1 / 3) < 4 * shares["mcse_mean"]).all()


@each_seed
def test_a_ladder_that_is_too_cool_stays_in_one_mode_and_is_warned(seed):
    run = tempered(seed, hottest=2)
    assert (run.draws > 0).all()
    assert run.diagnose()[0].code == "multimodal"


def ends(**settings):
    target = variables(19)["bumpy"]
    for seed in range(20):
        rng = np.random.default_rng(seed)
        steps = samplers.annealing(target, target.start, rng, step_size=0.2, **settings)
        yield next(itertools.islice(steps, 1200, None)).position[0]


def test_slow_cooling_mostly_finds_the_best_dip_and_a_quench_mostly_stays():
    assert np.median(list(ends())) == pytest.approx(-0.70, abs=0.05)
    assert np.median(list(ends(temperature=0.1, cooling=0.9))) == pytest.approx(2.08, abs=0.005)


@each_seed
def test_the_magnet_is_noise_then_slow_then_of_one_colour(seed):
    magnet = mw.explore(mw.adjustable(targets.ising, beta=(0.0, 1.0)), seed=seed)

    def magnetisation(beta, sweeps):
        magnet.set(beta=beta)
        magnet.advance(sweeps)
        return 2 * magnet.run.draws[0, 20:].mean(axis=1) - 1

    def memory(series, lag=10):
        return np.corrcoef(series[lag:], series[:-lag])[0, 1]

    hot, critical = magnetisation(0.2, 300), magnetisation(0.44, 400)
    assert abs(hot).max() < 0.25
    assert memory(hot) < 0.35 < memory(critical)
    # A stripe can last for thousands of sweeps, so start from one colour.
    options = {"chains": 1, "warmup": 0, "seed": seed, "progress": False}
    cold = mw.sample(targets.ising(beta=0.6), start=np.ones(1024), draws=50, **options)
    assert (2 * cold.draws[0].mean(axis=1) - 1).min() > 0.9
