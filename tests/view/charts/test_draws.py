"""`pairs` and `estimate`."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.view.charts.marks import drawing_of, marks_of, points_of, shown


def estimating(estimate, target, sampler, steps):
    return shown("estimate", target, sampler, steps, estimate=estimate)


def test_each_cell_holds_its_own_pair_of_the_draws():
    explorer = shown("pairs", targets.gaussian(3), samplers.slice_sampling, 40)
    dots, draws = points_of(explorer, "draws"), explorer.run.draws[0]
    for across, down in ((0, 1), (0, 2), (1, 2)):
        corner = np.array([across, 2 - down])
        own = dots[(np.floor(dots) == corner).all(axis=1)] - corner
        assert (own - 0.5) / 0.9 * 8 == pytest.approx(draws[:, [across, down]])


def test_a_click_picks_that_pair_and_ten_of_many_include_the_main_charts():
    explorer = shown("pairs", targets.gaussian(30), samplers.random_walk, 3000, axes=[4, 25])
    (chart,), drawing = explorer.animation.charts, drawing_of(explorer)
    assert [text for _, text in drawing.plots[0].y.ticks][-2:] == ["x[8]", "x[25]"]
    moment = explorer.animation.assessed(3000)
    assert chart.picked(moment, 2.5, 0.5).axes == ("x[2]", "x[25]")
    assert chart.picked(moment, 0.5, 9.5).axes == ("x[0]",)
    assert chart.picked(moment, 8.5, 8.5) is None
    assert len(points_of(explorer, "many draws")) <= 16_000


def test_the_running_mean_and_its_band():
    explorer = shown("estimate", targets.banana(), samplers.mala, 1000, chains=2, axes=["y", "x"])
    explorer.burn_in = 200
    run, (steps, means) = explorer.run, points_of(explorer, "strong").T
    values = explorer.animation.recordings[0].trace["values"][:, 201:, 1]
    assert means == pytest.approx([values[:, : int(step) - 200].mean() for step in steps])
    assert steps[-1] == 1000
    band = points_of(explorer, "band")
    expected = 2 * mw.Run.from_draws(values[:, :800, None]).summary().mcse_mean.iloc[0]
    assert np.ptp(band[band[:, 0] == 1000, 1]) / 2 == pytest.approx(expected)
    assert points_of(explorer, "curve")[:, 1] == pytest.approx(0.4)
    assert run.names[1] in drawing_of(explorer).plots[0].y.label


def test_a_long_chains_band_has_the_width_that_theory_gives():
    """ULA on a Normal is an AR(1) chain, whose mean has the variance `2 / (h n)`."""
    explorer = shown("estimate", targets.gaussian(1), samplers.ula, 40_000, step_size=0.5)
    band = points_of(explorer, "band")
    width = np.ptp(band[band[:, 0] == 40_000, 1])
    # An MCSE from 2,000 nearly independent batches is good to about 4%.
    assert width / 4 == pytest.approx((2 / 0.5 / 40_000) ** 0.5, rel=0.15)


@pytest.mark.parametrize(
    "function",
    [
        lambda alpha, beta: alpha > beta / 10,
        lambda alpha, beta: 1 if alpha > beta / 10 else 0,
        lambda alpha, beta: np.max(alpha) > beta / 10,
    ],
)
def test_a_function_acts_as_if_called_on_one_draw_at_a_time(function):
    target = mw.Target(lambda x: -x @ x, {"alpha": 0, "beta": 0})
    explorer = estimating(function, target, samplers.slice_sampling, 100)
    expected = np.mean(explorer.run["alpha"] > explorer.run["beta"] / 10)
    assert points_of(explorer, "strong")[-1, 1] == pytest.approx(expected)


def test_a_functions_exact_value_is_that_of_exact_draws():
    explorer = estimating(lambda x: x[..., 0] ** 2, targets.gaussian(), samplers.mala, 50)
    assert points_of(explorer, "curve")[0, 1] == pytest.approx(1, abs=4 * (2 / 100_000) ** 0.5)
    assert any(mark.text.startswith("exact ≈") for mark in marks_of(explorer, "exact label"))


def test_only_kept_candidates_are_averaged():
    explorer = shown("estimate", targets.normal_mean(), samplers.accept_reject, 200)
    assert explorer.run["mu"].size < 200
    assert points_of(explorer, "strong")[-1, 1] == pytest.approx(explorer.run["mu"].mean())


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x, y: [x, y], r"estimate must be one number.*\(2,\)"),
        (lambda x: x.missing, "estimate raised AttributeError.* at x="),
    ],
)
def test_a_bad_function_is_named(function, words):
    with pytest.raises(mw.TargetError, match=words):
        drawing_of(estimating(function, targets.banana(), samplers.mala, 20))
