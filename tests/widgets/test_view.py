"""What the keywords of the view, the close-up and Ask first put on screen."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.view.charts.trace import TraceChart
from tests.widgets.screen import Screen


def drawn(widget, steps=5):
    widget.advance(steps)
    return widget.frame(20).drawings[0]


def points(drawing, role, plot="posterior"):
    marks = [m.points for m in (*drawing.lasting, *drawing.marks) if m[:2] == (plot, role)]
    found = np.concatenate(marks or [np.empty((0, 2))])
    return found[np.isfinite(found).all(axis=1)]


def test_limits_and_truth_on_every_entry_point():
    view = {"limits": {"x": (-30, 30)}, "truth": {"x": 1, "y": -2}}
    replay = mw.Run.from_draws(np.random.default_rng(1).normal(size=(50, 2)), ["x", "y"])
    for widget in (
        mw.explore(targets.banana(), **view),
        mw.compare(targets.banana(), [samplers.mala, samplers.hmc], **view),
        replay.explore(**view),
    ):
        drawing = drawn(widget)
        assert drawing.plots[0].x[:2] == (-30, 30)
        assert points(drawing, "truth").tolist() == [[1, -2]]


@pytest.mark.parametrize("dim", [2, 3])
def test_an_overlay_has_the_contours_of_its_own_mass(dim):
    sds = np.array([0.5, 1.5, 1])[:dim]
    overlay = stats.multivariate_normal(np.zeros(dim), sds**2)
    drawing = drawn(mw.explore(targets.gaussian(dim), overlay=overlay, axes=[1, 0]))
    radii = np.linalg.norm(points(drawing, "overlay") / sds[[1, 0]], axis=1)
    inner, outer = np.sqrt(stats.chi2(2).ppf([0.5, 0.95]))
    medians = [np.median(radii[radii < 1.8]), np.median(radii[radii > 1.8])]
    # Four standard errors of a quantile of the 10,000 draws that set the levels.
    assert medians == pytest.approx([inner, outer], abs=0.07)


def test_a_parameter_that_spans_decades_is_drawn_as_the_density_of_its_logarithm():
    draws = 10 ** np.random.default_rng(1).normal(0, 1.5, size=4000)
    overlay = stats.lognorm(1.5 * np.log(10))
    explorer = mw.Run.from_draws(draws, ["tau"]).explore(overlay=overlay)
    drawing = drawn(explorer, 4000)
    assert drawing.plots[0].x.log
    x, height = points(drawing, "overlay").T
    assert height == pytest.approx(stats.norm(0, 1.5).pdf(np.log10(x)))
    bars = points(drawing, "histogram")
    width = np.log10(bars[4, 0] / bars[0, 0])
    assert bars[1::4, 1].sum() * width == pytest.approx(1, abs=0.02)
    Screen(explorer).say("zoom", limits=[[-1, 2], [0, 1]])
    assert drawn(explorer, 0).plots[0].x[:2] == pytest.approx((0.1, 100))
    linear = mw.Run.from_draws(draws, ["tau"]).explore(scales={"tau": "linear"})
    assert not drawn(linear).plots[0].x.log


@pytest.mark.parametrize(
    ("view", "error", "words"),
    [
        ({"limits": {"xx": (0, 1)}}, ValueError, "limits has 'xx'.*Did you mean 'x'"),
        ({"limits": {"x": (1, 0)}}, ValueError, "low < high"),
        ({"limits": (0, 1)}, TypeError, "dict by parameter"),
        ({"scales": {"x": "sqrt"}}, ValueError, "'linear' or 'log'"),
        ({"scales": {"x": "log"}, "start": [1, 1]}, ValueError, "needs positive values"),
        ({"truth": [1, 2, 3]}, ValueError, "3 values, but needs 2"),
        ({"truth": {"z": 1}}, ValueError, "truth has 'z'"),
        ({"estimate": lambda x, z: x}, ValueError, "estimate has 'z'"),
        ({"overlay": stats.norm()}, ValueError, "dimension 1"),
        ({"overlay": stats.poisson(3)}, ValueError, "for one parameter, not 2"),
        ({"overlay": np.sin}, TypeError, "logpdf and rvs"),
    ],
)
def test_a_bad_keyword_is_named(view, error, words):
    with pytest.raises(error, match=words):
        mw.explore(targets.banana(), **view)


def test_a_chain_that_leaves_a_log_scale_is_told_of_and_kept():
    explorer = mw.explore(lambda x: -x @ x / 2, start=[1], scales={"x[0]": "log"}, seed=1)
    explorer.advance(200)
    assert "needs positive values" in Screen(explorer).words["error"]
    assert explorer.run.draws.shape == (1, 200, 1)


def test_a_samplers_own_setting_keeps_its_name():
    def capped(target, x, rng, *, limits=1.0):
        while True:
            yield mw.Step(rng.uniform(0, limits, x.size))

    explorer = mw.explore(targets.banana(), capped, limits=0.01, seed=1)
    explorer.advance(20)
    assert explorer.run.draws.max() < 0.01


def test_a_chart_that_fails_leaves_the_others_and_the_run(monkeypatch):
    explorer = mw.explore(targets.banana(), seed=1, charts=["posterior", "trace"])
    with monkeypatch.context() as patch:
        patch.setattr(TraceChart, "build", lambda *_: 1 / 0)
        drawing = drawn(explorer, 30)
        assert "'trace' cannot be drawn. ZeroDivisionError" in drawing.words["error"]
        assert len(points(drawing, "draws")) == 30
        with pytest.raises(ZeroDivisionError):
            explorer.figure()
    assert drawn(explorer, 0).words["error"] == ""


def test_only_a_small_step_has_a_close_up_and_it_is_the_same_step():
    small, large = (
        drawn(mw.explore(targets.gaussian(), seed=1, step_size=size)) for size in (0.001, 1.5)
    )
    assert not len(points(large, "jump", "close-up"))
    window, jump = points(small, "window"), points(small, "jump")
    expected = (jump - window.min(axis=0)) / np.ptp(window, axis=0)
    assert points(small, "jump", "close-up") == pytest.approx(expected)
    assert (np.abs(expected - 0.5) < 0.5).all()


@pytest.mark.parametrize("start", [[10, 10], [-10, 10], [10, -10], [-10, -10]])
def test_the_close_up_does_not_hide_a_far_start(start):
    drawing = drawn(mw.explore(targets.gaussian_mixture(), samplers.adam, start=start))
    (left, _), (top, _), _, _ = next(p.box for p in drawing.plots if p.name == "close-up")
    (main_left, _), (main_top, _), (right, _), (bottom, _) = drawing.plots[0].box
    corner = [left - main_left > (right - main_left) / 2, top - main_top < (bottom - main_top) / 2]
    assert corner != [each > 0 for each in start]


def test_one_parameter_has_its_proposal_as_a_curve():
    explorer = mw.explore(targets.normal_mean(), seed=1, step_size=0.4)
    x, height = points(drawn(explorer), "bell")[1:-1].T
    expected = np.exp(-(((x - explorer.run.draws[0, -2, 0]) / 0.4) ** 2) / 2)
    assert height / height.max() == pytest.approx(expected)


@pytest.mark.parametrize("name", ["random_walk", "mala", "hmc"])
def test_the_question_is_the_caption_short_of_its_verdict(name):
    explorer = mw.explore(targets.banana(), getattr(samplers, name), seed=1, charts="trace")
    for _ in range(15):
        words = drawn(explorer, 1).words
        told, _, asked = words["question"].rpartition(". ")
        assert told
        assert words["caption"].startswith(told)
        assert asked.endswith("?")
        assert not any(word in told.lower() for word in ("accepted", "rejected", "chose"))


def test_a_sweep_asks_nothing():
    assert not drawn(mw.explore(targets.gaussian(), samplers.gibbs, seed=1)).words["question"]


@pytest.mark.parametrize("overlay", [stats.poisson(4), stats.binom(10, 0.3)])
def test_a_discrete_overlay_outlines_its_masses(overlay):
    x, height = points(drawn(mw.explore(stats.poisson(3), overlay=overlay, seed=1)), "overlay").T
    around = np.arange(1, 7)[:, None] + [-0.4, 0, 0.4]
    assert np.interp(around, x, height) == pytest.approx(overlay.pmf(around.round()))


@pytest.mark.skipif(not hasattr(stats, "Normal"), reason="SciPy 1.15 has random variables")
def test_an_overlay_may_be_a_random_variable():
    explorer = mw.explore(stats.norm(), overlay=stats.Normal(mu=1, sigma=2), seed=1)
    x, height = points(drawn(explorer), "overlay").T
    assert height == pytest.approx(stats.norm(1, 2).pdf(x))
