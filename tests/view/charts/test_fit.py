import matplotlib.pyplot as plt
import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.view.static.plot_fit import plot_fit
from tests.view.charts.marks import drawing_of, marks_of, points_of, shown


def slope_target(curve, *data, **options):
    fit = mw.Fit(curve, *(data or ([1, 2, 3], [1, 2, 3])), **options)
    return mw.Target(lambda x: -x[0], {"b": 0.5}, bounds={"b": (0, None)}, fit=fit)


@pytest.mark.parametrize("step", [1, 37, 200])
def test_the_curves_are_the_model_at_the_step_on_screen(step):
    explorer = shown("fit", targets.line(), samplers.random_walk, 200)
    trace = explorer.animation.recordings[0].trace
    for role, column in (("fit", "position"), ("proposed", "proposal")):
        a, b, _ = trace[column][0, step]
        x, y = points_of(explorer, role, step=step).T
        assert y == pytest.approx(a + b * x)


def test_the_fan_is_of_earlier_draws_after_burn_in():
    explorer = shown("fit", slope_target(lambda x, b: b * x), samplers.slice_sampling, 500)
    slopes = explorer.run["b"][0]
    explorer.burn_in = 300
    fan = points_of(explorer, "fan")
    drawn = set(fan[fan[:, 0] == 1, 1])
    assert len(drawn) >= 12
    assert drawn <= set(slopes[300:-1])


def test_it_is_shown_unasked_with_the_mixtures_components():
    explorer = mw.explore(targets.gaussian_mixture(), seed=1)
    explorer.advance(20)
    assert "fit" in explorer.charts
    marks = [mark for mark in drawing_of(explorer).marks if mark.plot == "fit"]
    first, second = (m.points for m in marks if m.role not in ("fan", "fit", "proposed"))
    theta1, theta2 = explorer.run.draws[0, -1]
    peaks = [each[each[:, 1].argmax(), 0] for each in (first, second)]
    assert peaks == pytest.approx([theta1, theta1 + theta2], abs=first[1, 0] - first[0, 0])


@pytest.mark.parametrize("has_y", [True, False])
def test_a_million_rows_cost_a_frame_what_a_thousand_do(has_y):
    def work(rows):
        sizes, x = [], np.random.default_rng(0).normal(size=rows)

        def curve(x, b):
            sizes.append(x.size)
            return b * x

        explorer = shown("fit", slope_target(curve, *[x] * (1 + has_y)), samplers.random_walk, 90)
        sizes.clear()
        drawing = drawing_of(explorer)
        return sum(sizes), sum(len(mark.points) for mark in (*drawing.lasting, *drawing.marks))

    (few_heights, few_points), (heights, points) = work(1000), work(1_000_000)
    assert heights == few_heights
    assert points < 1.05 * few_points


def test_error_bars():
    target = slope_target(lambda x, b: b * x, [1, 2], [3, 5], yerr=[0.5, 1])
    ends = points_of(shown("fit", target, samplers.random_walk, 1), "error bar")
    assert ends[~np.isnan(ends[:, 1])].tolist() == [[1, 2.5], [1, 3.5], [2, 4], [2, 6]]


def test_a_proposal_out_of_bounds_is_not_given_to_the_curve():
    seen = []
    target = slope_target(lambda x, b: seen.append(b) or b * x)
    explorer = shown("fit", target, samplers.random_walk, 30, step_size=3)
    drawn = [bool(marks_of(explorer, "proposed", step=step)) for step in range(1, 31)]
    assert 0 < sum(drawn) < 30
    assert min(seen) > 0


def test_a_curve_that_raises_is_named_and_the_run_is_kept():
    broken = []
    explorer = shown(
        "fit", slope_target(lambda x, b: 1 / 0 if broken else b * x), samplers.random_walk, 50
    )
    broken.append(True)
    with pytest.raises(mw.TargetError, match="curve raised ZeroDivisionError at b="):
        explorer.figure()
    assert explorer.run.draws.shape == (1, 50, 1)


def test_a_finished_run_is_drawn_as_its_median_curve_and_runs_can_be_overlaid():
    def evidence(sampler):
        explorer = shown("fit", targets.line(), sampler, 300)
        trace = explorer.animation.recordings[0].trace.until(300)
        return kind_of(trace).analysis(trace, 0)

    first = evidence(samplers.slice_sampling)
    figure = plot_fit(first, label="one")
    assert plot_fit(evidence(samplers.mala), ax=figure, label="$two") is figure
    (axes,) = figure.axes
    x, median = axes.lines[0].get_data()
    assert median == pytest.approx(np.median(first.draws[0, :, :2] @ [x**0, x], axis=0))
    assert [text.get_text() for text in axes.get_legend().texts] == ["data", "one", r"\$two"]
    plt.close(figure)
