"""`multimodal` is reported when the draws misweigh a mode, and only then."""

import math

import numpy as np
import pytest

import mcmc_widgets as mw
from benchmarks import modes
from mcmc_widgets import samplers
from mcmc_widgets.diagnostics.mode_visits import ModeVisits
from mcmc_widgets.run import analysis_of
from tests.agreement import findings, sampled
from tests.models import normal, two_modes

SHORT = {"warmup": 250, "draws": 250, "chains": 2}


def drawn_by(draw, log_density, start):
    """Return a run of independent draws that the test makes itself, rightly or wrongly."""

    def sampler(target, x, rng):
        while True:
            target(x)
            yield mw.Step(np.atleast_1d(draw(rng)))

    return sampled(log_density, sampler, start=start, warmup=0, draws=1500)


def visits(run):
    analysis = analysis_of(run)
    survey = analysis.info.survey
    return ModeVisits(survey.modes, analysis.column("position"), survey.typical_log_density)


def is_flagged(run):
    return "multimodal" in findings(run)


@pytest.mark.parametrize("name", modes.TWO_MODES)
def test_the_sweep_in_short_flags_each_second_mode(name):
    assert "multimodal" in modes.outcome(modes.TWO_MODES[name](1), 1, **SHORT).codes


@pytest.mark.parametrize("name", modes.healthy())
def test_the_sweep_in_short_leaves_healthy_targets_alone(name):
    right, codes = modes.outcome(modes.healthy()[name], 1, **SHORT)
    assert right
    assert "multimodal" not in codes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("build", "cause"), [(modes.pymc_square, "sign_flip"), (modes.pymc_mixture, "label_switching")]
)
def test_pymc_models_with_a_symmetry(build, cause):
    pytest.importorskip("pymc")
    first = sampled(build(1).target, **SHORT).diagnose()[0]
    assert first.code == "multimodal"
    assert first.cause in (cause, None)


@pytest.mark.slow
def test_a_pymc_model_with_a_transform_and_a_deterministic_can_drift():
    pm = pytest.importorskip("pymc")
    with pm.Model() as model:
        total = pm.Deterministic("total", pm.Flat("a") + pm.Flat("b"))
        pm.Normal("y", total, pm.HalfNormal("sigma"), observed=[0.3, 1.2, 0.8, -0.4])
    run = sampled(mw.Target.from_pymc(model), samplers.random_walk, step_size=0.5)
    assert "drift" in findings(run)


def test_an_untuned_run_of_a_few_thousand_steps_notices_an_obvious_mode():
    target = modes.mixture(np.array([5.0, -7.0]), 0.5).target
    run = sampled(target, samplers.random_walk, step_size=1, chains=1, warmup=0, draws=3000)
    assert is_flagged(run)
    assert analysis_of(run).info.survey.modes[1].values == pytest.approx([5, -7], abs=1e-3)
    assert visits(run).due_and_seen(1) == pytest.approx((0.3, 0), abs=0.01)


def test_chains_that_keep_to_a_mode_each_are_told_so():
    run = sampled(two_modes, start=[[-8], [8]], **SHORT)
    assert is_flagged(run)
    assert [home.label for home in visits(run).homes()] == ["x[0]=-8", "x[0]=8"]


@pytest.mark.parametrize(("share", "flagged"), [(0.3, False), (0.08, True), (0.7, True)])
def test_modes_that_are_visited_in_the_wrong_proportions(share, flagged):
    run = drawn_by(lambda rng: rng.normal(8 if rng.random() < share else -8), two_modes, 8)
    assert is_flagged(run) == flagged


@pytest.mark.parametrize("weight", [0.001, 0.3])
def test_a_spike_that_hides_its_modes_mass_is_no_false_alarm(weight):
    """The curvature at the spike sees a hundredth of the mass around it."""
    weights = np.array([0.01 * (1 - weight), 0.99 * (1 - weight), weight])
    means, sds = np.array([0, 0, 30]), np.array([0.001, 1, 1])

    def log_density(x):
        return np.logaddexp.reduce(np.log(weights / sds) - ((x[0] - means) / sds) ** 2 / 2)

    def draw(rng):
        part = rng.choice(3, p=weights)
        return rng.normal(means[part], sds[part])

    assert not is_flagged(drawn_by(draw, log_density, 0))


def test_a_hierarchy_whose_modes_are_far_from_its_mass():
    """Non-centred, with a scale whose sign is free: two modes, and no draw near either."""
    data = np.random.default_rng(0).normal(0, 1.1, 40)

    def log_density(x):
        return normal(x[:1] / 3) + normal(x[1:]) + normal((data - x[0] * x[1:]) / 0.5)

    scales = np.linspace(0.3, 3, 2000)
    spreads = scales**2 + 0.25
    marginal = np.exp(-(scales**2) / 18 - 20 * np.log(spreads) - data @ data / (2 * spreads))

    def draw(rng, signs):
        scale = rng.choice(signs) * rng.choice(scales, p=marginal / marginal.sum())
        precision = 1 + 4 * scale**2
        return [scale, *rng.normal(4 * scale * data / precision, precision**-0.5)]

    def grad(x):
        residuals = 4 * (data - x[0] * x[1:])
        return np.append(residuals @ x[1:] - x[0] / 9, x[0] * residuals - x[1:])

    target = mw.Target(log_density, np.append(1, data), grad=grad)
    assert not is_flagged(drawn_by(lambda rng: draw(rng, [-1, 1]), target, None))
    one_sided = drawn_by(lambda rng: draw(rng, [1]), target, None)
    assert is_flagged(one_sided)
    assert visits(one_sided).due_and_seen(1)[0] == pytest.approx(0.5)


@pytest.mark.parametrize(("weight", "flagged"), [(0.5, True), (1e-4, False)])
def test_a_mode_is_missed_by_draws_that_sit_against_a_wall(weight, flagged):
    def log_density(x):
        far = math.log(weight / math.sqrt(2 * math.pi)) - (x[0] - 40) ** 2 / 2
        return np.logaddexp(-x[0], far) if x[0] > 0 else -math.inf

    assert is_flagged(drawn_by(lambda rng: rng.exponential(), log_density, 1)) == flagged
