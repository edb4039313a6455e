"""The line, the bioassay and the funnel's centring, against answers that were found otherwise."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.model.target import model_of


def test_the_line_is_its_sum_over_rows():
    rng = np.random.default_rng(0)
    x = 2000 + rng.normal(size=30)
    y = 3 - 0.2 * x + rng.normal(size=30)
    target, point = targets.line(x, y), np.array([2.0, -0.199, 1.7])
    expected = stats.norm.logpdf(y, point[0] + point[1] * x, point[2]).sum() - np.log(point[2])
    assert target(point) == pytest.approx(expected)
    assert model_of(target).data_model.log_density(point) == pytest.approx(expected)
    assert model_of(target).data_model.grad(point) == pytest.approx(target.grad(point))


def test_the_lines_mean_noise():
    assert targets.line().exact.mean[2] == pytest.approx(1.35314, abs=1e-5)


@pytest.mark.parametrize("pair", [(0, 1), (2, 0), (1, 2)])
def test_the_lines_joints_are_its_density_with_the_third_integrated_out(pair):
    target = targets.line()
    (third,) = {0, 1, 2} - set(pair)
    grid = np.linspace(*[(-15, 20), (-2, 3), (0.05, 12)][third], 1500)
    gaps = []
    for point in target.exact.draw(np.random.default_rng(0), 4):
        along = np.where(np.arange(3) == third, grid[:, None], point)
        integral = np.trapezoid(np.exp([target(x) for x in along]), grid)
        gaps.append(target.exact.joint(*pair, *point[list(pair), None])[0] - np.log(integral))
    assert np.ptp(gaps) < 1e-5


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        ([1, 2, 3], None, "both x and y"),
        ([1, 2], [1, 3], "three points"),
        ([1, 1, 1], [1, 2, 3], "two or more values of x"),
        ([1, 2, 3], [0.1, 0.2, 0.3], "exactly on a line"),
        ([1, 2, 3], [1, 2], "y has 2"),
    ],
)
def test_points_that_give_no_posterior(x, y, words):
    with pytest.raises(mw.TargetError, match=words):
        targets.line(x, y)


def test_the_bioassays_evidence_and_ld50():
    exact = targets.bioassay().exact
    assert exact.log_evidence == pytest.approx(-2.72878, abs=1e-5)
    alpha, beta = exact.draw(np.random.default_rng(0), 20_000).T
    for share, ld50 in ((0.025, -0.276), (0.5, -0.112), (0.975, 0.103)):
        error = np.sqrt(share * (1 - share) / alpha.size)
        assert np.mean(-alpha / beta < ld50) == pytest.approx(share, abs=4 * error)


@pytest.mark.parametrize("centering", [0, 0.4])
def test_centering_scales_the_neck(centering):
    target = targets.funnel(centering)
    points = np.random.default_rng(0).normal(size=(10, 2))
    sds = np.column_stack([np.full(10, 3), np.exp(centering * points[:, 0] / 2)])
    expected = stats.norm.logpdf(points, 0, sds).sum(axis=1)
    assert np.ptp([target(x) for x in points] - expected) < 1e-12
    with pytest.raises(ValueError, match="between 0 and 1"):
        targets.funnel(centering - 1)


@pytest.mark.parametrize("name", ["normal_mean", "gaussian_mixture"])
def test_a_samples_curve_is_its_likelihood(name):
    target = getattr(targets, name)()
    point, model = target.start + 0.7, model_of(target).data_model
    likelihood = np.log(target.fit.at(target.fit.x, point)).sum()
    assert likelihood + model.log_prior(point) == pytest.approx(target(point))


def test_the_mixtures_two_modes_are_one_curve_with_its_components_swapped():
    fit = targets.gaussian_mixture().fit
    one, other = (fit.parts_at(fit.grid, np.array(x)) for x in ([-0.15, 1.14], [0.99, -1.14]))
    assert np.array(one) == pytest.approx(np.array(other[::-1]))
    assert sum(one) == pytest.approx(fit.at(fit.grid, np.array([0.99, -1.14])))
