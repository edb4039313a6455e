"""Parameters that live on a circle, and parameters that increase."""

import math

import numpy as np
import pytest
from scipy import special

import mcmc_widgets as mw
from mcmc_widgets import samplers
from tests.agreement import assert_von_mises, moments_miss, sampled
from tests.models import normal

TURN = 2 * math.pi
CHAINS = ["nuts", "random_walk", "crank_nicolson", "slice_sampling", "gibbs", "stretch"]


def angle(concentration, start=3.0):
    """A von Mises angle whose mode is just past the point where its range ends."""

    def log_density(x):
        assert 0 <= x[0] <= TURN
        return concentration * math.cos(x[0] - 0.15) + normal(x[1:])

    def grad(x):
        return [-concentration * math.sin(x[0] - 0.15), -x[1]]

    return mw.Target(log_density, {"w": start, "y": 0}, periodic={"w": (0, TURN)}, grad=grad)


def test_a_whole_turn_changes_nothing():
    target = angle(2, start=-1)
    assert target.start == pytest.approx([TURN - 1, 0])
    assert target([1 + TURN, 0]) == pytest.approx(target([1, 0]))
    assert target([0, 0]) == pytest.approx(2 * math.cos(0.15))


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_crosses_the_ends_of_the_range(name):
    draws = 200 if name == "stretch" else 1000
    run = sampled(angle(25), getattr(samplers, name), chains=2, draws=draws)
    assert ((run["w"] >= 0) & (run["w"] <= TURN)).all()
    assert_von_mises(run["w"] - 0.15, 25)


@pytest.mark.slow
@pytest.mark.parametrize(("concentration", "start"), [(25, 0), (25, 5.5), (3, 1), (0.5, 1)])
def test_the_default_run_is_right_and_has_no_finding(concentration, start):
    run = sampled(angle(concentration, start))
    assert_von_mises(run["w"] - 0.15, concentration)
    assert run.diagnose() == []


def test_the_summary_is_of_the_draws_around_their_circular_mean():
    run = sampled(angle(25), draws=500)
    row = run.summary().loc["w"]
    mean = np.angle(np.exp(1j * run["w"]).mean()) % TURN
    around = mean + (run["w"] - mean + math.pi) % TURN - math.pi
    assert row["mean"] == pytest.approx(mean)
    assert (row.sd, row.q5) == pytest.approx((around.std(ddof=1), np.quantile(around, 0.05)))
    assert row.mcse_mean < 0.02


@pytest.mark.parametrize("sampler", [samplers.smc, samplers.importance])
def test_the_evidence_integrates_one_turn(sampler):
    run = sampled(angle(25), sampler)
    right = math.log(TURN * special.i0(25)) + math.log(TURN) / 2
    assert run.log_evidence == pytest.approx(right, abs=4 * run.log_evidence_error)


def test_an_angle_in_degrees_beside_an_integer():
    def log_density(k, w):
        return 10 * math.cos(math.radians(w - 175)) - k

    limits = {"periodic": {"w": (-180, 180)}, "integers": {"k": (0, 1)}}
    run = sampled(log_density, start={"k": 0, "w": 0}, chains=2, **limits)
    assert_von_mises(np.radians(run["w"] - 175), 10)


# The means and standard deviations of three sorted Normals, and of two sorted Exponentials.
SORTED_MEAN = 1.5 / math.sqrt(math.pi) * np.array([-1, 0, 1])
SORTED_SD = np.sqrt(1 + math.sqrt(3) / TURN * np.array([1, -2, 1]) - SORTED_MEAN**2)


@pytest.mark.parametrize("name", CHAINS)
def test_an_ordered_vector_has_the_order_statistics(name):
    target = mw.Target(normal, {"mu": [-1, 0, 1]}, ordered=["mu"], grad=lambda x: -x)
    run = sampled(target, getattr(samplers, name), chains=2, draws=1000)
    assert (np.diff(run["mu"]) > 0).all()
    assert moments_miss(run["mu"], SORTED_MEAN, SORTED_SD) < 4


@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1])
def test_ordered_scalars_with_a_bound(sign):
    ends = (0, None) if sign > 0 else (None, 0)
    run = sampled(
        lambda ka, ke: -sign * (ka + ke),
        grad=lambda ka, ke: [-sign, -sign],
        start={"ka": 2 * sign, "ke": sign},
        bounds={"ka": ends, "ke": ends},
        ordered=[("ke", "ka")[::sign]],
    )
    assert moments_miss(sign * run.draws, [1.5, 0.5], [1.25**0.5, 0.5]) < 4
    assert run.diagnose() == []


@pytest.mark.slow
def test_the_evidence_is_that_of_the_ordered_region():
    run = sampled(mw.Target(normal, {"mu": [-1, 0, 1]}, ordered=["mu"]), samplers.smc)
    right = 1.5 * math.log(TURN) - math.log(6)
    assert run.log_evidence == pytest.approx(right, abs=4 * run.log_evidence_error)


@pytest.mark.slow
def test_a_prior_may_be_drawn_without_regard_to_the_order():
    target = mw.Target.from_data(
        lambda mu: normal(mu) - math.log(TURN),
        lambda mu, rows: 0 * rows,
        [1.0],
        {"mu": [-1, 1]},
        ordered=["mu"],
        sample_prior=lambda rng: rng.standard_normal(2),
    )
    run = sampled(target, samplers.smc, chains=2)
    assert (np.diff(run["mu"]) > 0).all()
    assert run.log_evidence == pytest.approx(math.log(0.5), abs=4 * run.log_evidence_error)


@pytest.mark.parametrize("entry", [mw.explore, mw.compare])
def test_widgets_take_both_keywords(entry):
    sampler = samplers.mala if entry is mw.explore else [samplers.mala, samplers.random_walk]
    limits = {"periodic": {"w": (0, 1)}, "ordered": [("a", "b")]}
    widget = entry(
        lambda a, b, w: math.cos(TURN * w) - (a * a + b * b) / 2,
        sampler,
        start={"a": 0, "b": 1, "w": 0},
        seed=1,
        **limits,
    )
    widget.advance(300)
    widget.frame()
    for run in [widget.run] if entry is mw.explore else widget.runs.values():
        assert ((run["a"] < run["b"]) & (run["w"] > 0) & (run["w"] < 1)).all()
        assert np.ptp(run.draws, axis=1).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"periodic": {"a": (0, 7)}, "bounds": {"a": (0, 7)}}, "both bounds and periodic"),
        ({"periodic": {"a": (0, 7)}, "integers": {"a": (0, 7)}}, "both integers and periodic"),
        ({"periodic": {"a": (0, None)}}, "needs two ends"),
        ({"periodic": {"a": (7, 0)}}, "low < high"),
        ({"periodic": ["a"]}, "must map a name"),
        ({"ordered": ["a", "b"]}, "put them in one tuple"),
        ({"ordered": [("a", "d")]}, "'d', not a parameter"),
        ({"ordered": [("a", "b"), ("b", "c")]}, "twice"),
        ({"ordered": [("b", "a")]}, "b must be less than a"),
        ({"ordered": [("a", "b")], "integers": {"a": (0, 7)}}, "an integer or periodic"),
        ({"ordered": True}, "must be a list"),
    ],
)
def test_senseless_constraints(options, words):
    with pytest.raises(mw.TargetError, match=words):
        mw.Target(normal, {"a": 1, "b": 2, "c": 3}, **options)
