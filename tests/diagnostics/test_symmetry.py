"""Swapped labels, flipped signs and angles are named only when a test shows them."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.run import analysis_of
from tests.agreement import miss, sampled
from tests.diagnostics.shapes import Noise, by_code, causes_in, run_of, variables

ORDERS = [[0, 1, 2], [1, 2, 0], [0, 1, 2], [2, 1, 0]]


@pytest.fixture(params=range(3))
def noise(request):
    return Noise(request.param)


def permuted(values, orders=ORDERS):
    return np.stack([chain[:, order] for chain, order in zip(values, orders, strict=True)])


def test_labels_that_switch_in_several_vectors_at_once(noise):
    mu, sd = permuted([-5, 0, 6] + 0.1 * noise(3)), permuted([1, 2, 3] + 0.1 * noise(3))
    finding = run_of(other=noise(), sd=sd, mu=mu).diagnose()[0]
    assert finding.cause == "label_switching"
    assert variables(finding.parameters[:6]) == ["mu"] * 3 + ["sd"] * 3


def test_labels_that_switch_between_the_rows_of_a_matrix_or_between_vectors(noise):
    centres = permuted(noise.rng.normal(0, 5, (3, 6)) + 0.05 * noise(3, 6))
    finding = run_of(centres=centres).diagnose()[0]
    assert finding.cause == "label_switching"
    assert len({name[-2] for name in finding.parameters[:3]}) == 1, "One column is to be ordered."
    vectors = dict(zip("abc", np.moveaxis(centres, 2, 0), strict=True))
    assert causes_in(run_of(**vectors)) == {"label_switching"}


def test_labels_that_switch_within_each_chain(noise):
    mu = [-3, 3] + 0.2 * noise(2)
    for chain, step in enumerate([300, 520, 610, 790]):
        mu[chain, step:] = mu[chain, step:, ::-1].copy()
    assert causes_in(run_of(mu=mu)) == {"label_switching"}


def test_a_weight_and_a_difference_may_follow_a_swap(noise):
    mu, p = [1, 5] + 0.1 * noise(2), 0.3 + 0.02 * noise()
    mu[2:], p[2:] = mu[2:, :, ::-1].copy(), 1 - p[2:]
    finding = run_of(p=p, gap=mu[..., 1] - mu[..., 0], mu=mu).diagnose()[0]
    assert (finding.cause, finding.parameters[:2]) == ("label_switching", ("mu[0]", "mu[1]"))


def test_sampled_labels_are_not_what_is_to_be_ordered(noise):
    truth = np.broadcast_to(np.arange(30) % 3, (4, 1000, 30))
    z = np.stack([np.argsort(order)[labels] for order, labels in zip(ORDERS, truth, strict=True)])
    run = run_of(z=z.astype(float), mu=permuted([-4, 0, 5] + 0.2 * noise(3)))
    finding = next(each for each in run.diagnose() if each.cause)
    assert (finding.cause, finding.parameters[:3]) == (
        "label_switching",
        ("mu[0]", "mu[1]", "mu[2]"),
    )
    assert variables(run.explore().axes) == ["mu", "mu"]


@pytest.mark.parametrize(
    ("walkers", "dim", "rho"), [(100, 40, 0.999), (16, 10, 0.9995), (4, 6, 0.997), (4, 20, 0.97)]
)
@pytest.mark.parametrize("seed", range(3))
def test_chains_that_only_wander_get_no_cause(walkers, dim, rho, seed):
    draws = np.concatenate([Noise([seed, k])(dim, rho=rho) for k in range(walkers // 4)])
    run = run_of(x=draws[:, ::2])
    assert "not_converged" in by_code(run)
    assert not causes_in(run)


def test_a_shifted_chain_switches_no_labels(noise):
    ladder = 4.0 * np.arange(40) + noise(40)
    ladder[2] += 4
    finding = run_of(x=ladder).diagnose()[0]
    assert (finding.cause, finding.chains) == ("one_chain", (2,))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_flipped_sign_and_its_cure(seed):
    rng = np.random.default_rng(seed)
    centre = rng.normal(size=40)
    x = centre + 0.45 * rng.normal(size=(4, 500, 40))
    x[2:] *= -1
    run = run_of(x=x)
    assert causes_in(run) == {"sign_flip"}
    signs = np.sign(run[run.diagnose()[0].parameters[0]])[..., None]
    assert run_of(x=x * signs).diagnose() == []


def test_factors_that_flip_independently_each_get_a_constraint(noise):
    loadings = noise.rng.normal(0, 1, (2, 8)) + 0.1 * noise(2, 8)
    loadings *= np.array([[1, 1], [1, -1], [-1, 1], [1, 1]])[:, None, :, None]
    finding = run_of(w=loadings, sigma=1 + 0.1 * noise()).diagnose()[0]
    assert finding.cause == "sign_flip"
    assert {name[2] for name in finding.parameters[:2]} == {"0", "1"}


def test_a_flip_that_leaves_another_column_apart_is_no_symmetry(noise):
    sides = np.array([1, 1, -1, -1])[:, None]
    assert not causes_in(run_of(a=4 * sides + noise(), b=20 + 4 * sides + noise()))


def test_chains_that_are_a_turn_apart(noise):
    turns = np.array([0, 1, 0, -2])[:, None]
    finding = run_of(a=noise(), w=0.15 + 0.2 * noise() + 2 * np.pi * turns).diagnose()[0]
    assert (finding.cause, finding.parameters[0]) == ("angle", "w")


@pytest.mark.parametrize(
    ("here", "there", "sd"),
    [(0, 6, 1), (0, 6, 0.3), (0, 6.5, 0.3), (5, -4.2, 1), ([1, 6], [6.3, 1], 0.3)],
)
def test_modes_that_are_only_nearly_symmetric_get_no_cause(noise, here, there, sd):
    centres = np.array([here, here, there, there]).reshape(4, 1, -1)
    assert not causes_in(run_of(x=centres + sd * noise(centres.shape[2])))


def mirrored(weight):
    """Return a density with modes at (1, 6) and (6, 1), the first of which has this weight."""

    def log_density(a, b):
        one, other = (a - 1) ** 2 + (b - 6) ** 2, (a - 6) ** 2 + (b - 1) ** 2
        return np.logaddexp(np.log(weight) - one / 0.18, np.log(1 - weight) - other / 0.18)

    return log_density


WALK = {"sampler": samplers.random_walk, "step_size": 0.5, "warmup": 100}
BOTH = [{"a": 1, "b": 6}, {"a": 6, "b": 1}] * 2


@pytest.mark.parametrize(("weight", "causes"), [(0.5, {"label_switching"}), (0.3, set())])
def test_the_density_decides_whether_a_swap_is_a_symmetry(weight, causes):
    run = sampled(mirrored(weight), start=BOTH, **WALK)
    assert causes_in(mw.Run.from_draws(run.draws)) == {"label_switching"}
    assert causes_in(run) == causes


@pytest.mark.parametrize(("weight", "cause"), [(0.5, "label_switching"), (0.3, None)])
def test_a_missed_mode_may_be_only_a_swap(weight, cause):
    run = sampled(mirrored(weight), start=BOTH[0], **WALK)
    assert by_code(run)["multimodal"].cause == cause


def test_a_swap_is_found_although_the_weights_that_go_with_it_look_the_same():
    def log_density(a, b, p):
        return mirrored(0.5)(a, b) - ((p - 0.5 - 0.001 * np.sign(a - b)) / 0.1) ** 2 / 2

    options = WALK | {"step_size": 0.25, "draws": 2000}
    run = sampled(log_density, start=[each | {"p": 0.5} for each in BOTH], **options)
    found = run.diagnose()
    assert (found[0].code, found[0].cause) == ("multimodal", "label_switching")
    assert sum(found[0].explanation in each.message for each in found) == 1
    assert {each.explanation for each in found} == {found[0].explanation}


def test_a_symmetry_that_no_chain_crosses_is_not_blamed_for_slow_chains():
    found = by_code(sampled(mirrored(0.5), start=BOTH[0], **WALK | {"step_size": 0.05}))
    assert (found["multimodal"].cause, found["low_ess"].cause) == ("label_switching", None)


def test_a_mixture_with_sampled_labels_is_tested_against_its_density():
    y = np.array([-4.2, -3.9, -4.0, 0.1, -0.2, 0.0, 5.1, 4.8, 5.0])

    def log_density(mu, z):
        return -np.sum((y - mu[z]) ** 2) / 0.18 - mu @ mu / 200

    truth = np.repeat([0, 1, 2], 3)
    start = [{"mu": np.array([-4.0, 0, 5])[each], "z": np.argsort(each)[truth]} for each in ORDERS]
    options = WALK | {"step_size": 0.2, "draws": 500, "warmup": 0}
    run = sampled(log_density, start=start, integers={"z": (0, 2)}, **options)
    symmetry = analysis_of(run).info.survey.symmetries[0]
    assert (symmetry.name, symmetry.constrain, symmetry.is_exact) == (
        "label_switching",
        (0, 1, 2),
        True,
    )


@pytest.mark.slow
def test_bounding_a_flipped_sign_as_advised_keeps_the_rest_of_the_posterior():
    def log_density(a, b):
        return -((a * b - 4) ** 2) / 0.5 - ((a - b) ** 2) / 0.5

    run = sampled(log_density, start=[{"a": s, "b": s} for s in (2, -2, 2, -2)], draws=500)
    finding = run.diagnose()[0]
    assert finding.cause == "sign_flip"
    bounds = {finding.parameters[0]: (0, None)}
    cured = sampled(log_density, start={"a": 2, "b": 2}, bounds=bounds, draws=500)
    assert cured.diagnose() == []
    shift = run.derive(ab=lambda a, b: a * b).compare(cured.derive(ab=lambda a, b: a * b))["shift"]
    assert abs(shift["ab"]) < 4


def von_mises(w):
    return 25 * np.cos(w - 0.15)


@pytest.mark.parametrize("sampler", [samplers.nuts, samplers.smc])
@pytest.mark.slow
def test_an_angle_with_no_bounds(sampler):
    run = sampled(von_mises, sampler, start={"w": 0}, draws=300)
    assert [each.cause for each in run.diagnose() if each.code == "multimodal"] == ["angle"]


@pytest.mark.parametrize("turn", [2 * np.pi, 360, 24])
def test_an_angle_whose_mass_continues_across_its_bounds(turn):
    def log_density(a, w):
        return von_mises(2 * np.pi * w / turn) - a**2 / 2

    options = {"start": {"a": 0, "w": turn / 30}, "bounds": {"w": (0, turn)}}
    finding = by_code(sampled(log_density, **options, **WALK))["multimodal"]
    assert (finding.cause, finding.parameters[0]) == ("angle", "w")


def test_every_angle_is_named_once_one_is_found():
    def log_density(v, w, p):
        return von_mises(w) + von_mises(v - 3) + 5 * np.log(p * (1 - p))

    bounds = {"v": (0, 2 * np.pi), "w": (0, 2 * np.pi), "p": (0, 1)}
    run = sampled(log_density, start={"v": 3, "w": 0.2, "p": 0.5}, bounds=bounds, **WALK)
    assert analysis_of(run).info.survey.symmetries[0].constrain == (1, 0)


@pytest.mark.parametrize(
    "log_density",
    [lambda w: 30 * w**2, lambda w: -0.5 * np.log(1 - w**2), lambda w: 10 * w, lambda w: 0.0],
    ids=["two ends", "singular ends", "one end", "flat"],
)
def test_a_bounded_parameter_is_not_taken_for_an_angle(log_density):
    run = sampled(log_density, start={"w": 0.9}, bounds={"w": (-1, 1)}, **WALK)
    assert "angle" not in [each.name for each in analysis_of(run).info.survey.symmetries]


@pytest.mark.parametrize(
    "sampler", [samplers.nuts, samplers.stretch, samplers.importance, samplers.smc]
)
@pytest.mark.slow
def test_declaring_an_angle_periodic_as_advised_gives_the_right_posterior(sampler):
    run = sampled(von_mises, sampler, start={"w": 0.2}, periodic={"w": (0, 2 * np.pi)})
    row, exact = (
        run.derive(sine=lambda w: np.sin(w)).summary(["sine", "w"]).loc["w"],
        stats.vonmises(25),
    )
    assert not causes_in(run)
    assert "multimodal" not in by_code(run)
    assert row["mean"] == pytest.approx(0.15, abs=4 * row.mcse_mean)
    assert row.mcse_mean < 2 * exact.std() / np.sqrt(row.ess_bulk)
    assert row.sd == pytest.approx(exact.std(), rel=4 / np.sqrt(2 * row.ess_tail))
    assert 0 <= run["w"].min() < run["w"].max() <= 2 * np.pi


def test_compare_measures_an_angle_the_short_way_round():
    options = {"start": {"w": 0.1}, "periodic": {"w": (0, 2 * np.pi)}} | WALK
    one, other = (sampled(lambda w, m=m: 25 * np.cos(w - m), **options) for m in (0.05, -0.05))
    error = np.hypot(one.summary().mcse_mean.w, other.summary().mcse_mean.w)
    assert one.compare(other)["shift"].w == pytest.approx(-0.1 / error, abs=4)


def test_ordering_as_advised_ends_the_label_switching():
    finding = sampled(mirrored(0.5), start=BOTH, **WALK).diagnose()[0]
    cured = sampled(mirrored(0.5), start=BOTH[0], ordered=[finding.parameters[:2]], draws=500)
    assert cured.diagnose() == []
    assert miss(cured.draws, [1, 6]) < 4
