import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets


@pytest.fixture(scope="module")
def run():
    return mw.sample(targets.normal_mean(), seed=1, warmup=300, progress=False)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.slow
def test_seaborn_is_imported_only_to_draw_a_plot():
    program = """
import sys
import mcmc_widgets as mw
explorer = mw.explore(mw.targets.banana(), seed=1)
explorer.advance(50)
explorer.figure(), explorer.run.summary(), repr(explorer.run)
assert "seaborn" not in sys.modules
explorer.run.plot_trace()
assert "seaborn" in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_plot_leaves_the_users_style_alone(run):
    before = plt.rcParams.copy()
    run.plot_posterior()
    assert {key for key in before if key != "backend" and before[key] != plt.rcParams[key]} == set()


def test_traces_are_the_draws_with_warm_up_before_zero(run):
    lines = run.plot_trace(warmup=True).axes[0].lines
    assert len(lines) == 4
    assert lines[0].get_xdata()[0] == -300
    assert np.array_equal(lines[2].get_ydata()[300:], run["mu"][2])


def test_runs_overlay_on_one_prior_and_one_exact_curve(run):
    other = mw.sample(targets.normal_mean(), samplers.mala, seed=1, progress=False)
    _, axes = plt.subplots()
    run.plot_posterior(ax=axes, label="NUTS")
    assert other.plot_posterior(ax=axes, label="MALA") is axes.figure
    lines = {line.get_label(): line for line in axes.lines}
    assert sorted(line.get_label() for line in axes.lines) == ["MALA", "NUTS", "exact", "prior"]
    assert lines["MALA"].get_color() != lines["NUTS"].get_color()
    x, density = lines["NUTS"].get_data()
    assert np.trapezoid(x * density, x) == pytest.approx(run["mu"].mean(), abs=0.002)


def test_the_autocorrelation_of_a_known_process():
    noise, x = np.random.default_rng(1).standard_normal(20_000), np.zeros(20_000)
    for t in range(1, x.size):
        x[t] = 0.8 * x[t - 1] + noise[t]
    line = mw.Run.from_draws(x).plot_autocorrelation(max_lag=5).axes[0].lines[0]
    # Bartlett's bound on the error at any lag.
    error = ((1 + 0.8**2) / (1 - 0.8**2) / x.size) ** 0.5
    assert line.get_ydata() == pytest.approx(0.8 ** np.arange(6), abs=4 * error)


@pytest.mark.parametrize("plot", ["plot_trace", "plot_posterior", "plot_autocorrelation"])
def test_markup_constants_and_many_parameters(plot):
    draws = np.random.default_rng(1).normal(size=(2, 60, 30))
    draws[..., 2] = 1
    run = mw.Run.from_draws(draws, ["<b>a</b>", "$x_$", *(f"t[{i}]" for i in range(28))])
    figure = getattr(run, plot)(label="$y^$")
    assert isinstance(figure, Figure)
    assert figure.png()
    assert len(figure.axes) <= 16
    with pytest.raises(KeyError, match="No parameter is named 'nope'"):
        getattr(run, plot)("nope")


@pytest.mark.parametrize(("distribution", "bound"), [(stats.expon(), 0), (stats.beta(3, 1), -1)])
def test_the_posterior_is_right_at_a_bound(distribution, bound):
    draws = distribution.rvs((4, 2500), random_state=1)
    (axes,) = mw.Run.from_draws(draws[..., None]).plot_posterior().axes
    x, density = axes.lines[0].get_data()
    # At an end a linear kernel has the variance 1.8 f / (n h), and here h f is over 0.04.
    error = (1.8 / (draws.size * 0.04)) ** 0.5
    assert density[bound] == pytest.approx(distribution.pdf(x[bound]), rel=3 * error)
    assert np.trapezoid(np.abs(density - distribution.pdf(x)), x) < 0.05
    for bar in axes.patches:
        share = np.diff(distribution.cdf(bar.get_bbox().intervalx))[0]
        error = (share / draws.size) ** 0.5 + 1 / draws.size
        assert bar.get_height() * bar.get_width() == pytest.approx(share, abs=4 * error)
    assert len(axes.patches) >= 40


def test_an_integer_has_a_bar_for_each_value():
    explorer = mw.explore(targets.coal_mining(), seed=1)
    explorer.advance(300)
    run = explorer.run
    axes = run.plot_posterior(["k", "early"]).axes[0]
    bars = {round(bar.get_center()[0]): bar.get_height() for bar in axes.patches}
    assert dict(axes.lines[0].get_xydata())[41] == pytest.approx(0.24015, abs=1e-5)
    assert bars[41] == pytest.approx(np.mean(run["k"] == 41))


def test_a_fit_has_its_band_its_dates_and_its_unseen_rows():
    days = np.datetime64("2024-03-01") + np.arange(10)
    fit = mw.Fit(lambda x, a: np.full(x.shape, a), days, np.zeros(10), seen=7)
    explorer = mw.explore(mw.Target(lambda a: -(a**2) / 2, {"a": 0}, fit=fit), seed=1)
    explorer.advance(300)
    figure = explorer.run.plot_fit()
    figure.png()
    (axes,) = figure.axes
    seen, unseen, band = axes.collections
    heights = band.get_paths()[0].vertices[:, 1]
    assert [len(each.get_offsets()) for each in (seen, unseen)] == [7, 3]
    assert [heights.min(), heights.max()] == pytest.approx(
        np.quantile(explorer.run["a"], [0.05, 0.95])
    )
    assert "2024-03-05" in [label.get_text() for label in axes.get_xticklabels()]


def test_the_trace_of_an_angle_does_not_jump_at_the_end_of_its_range():
    target = mw.Target(lambda a: 50 * np.cos(a), {"a": 0.1}, periodic={"a": (0, 2 * np.pi)})
    explorer = mw.explore(target, seed=1, step_size=0.2)
    explorer.advance(200)
    assert np.ptp(explorer.run["a"]) > 6
    assert np.ptp(explorer.run.plot_trace().axes[0].lines[0].get_ydata()) < 2
