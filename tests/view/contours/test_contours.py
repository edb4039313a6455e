"""Contours must enclose the shares that they claim, whatever the target's place and shape."""

import numpy as np
import pytest
from matplotlib.path import Path
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.view.contours.reference import SHARES

COUNT = 4000
PLANES = ["gaussian_mixture", "banana", "donut", "multimodal", "squiggle", "funnel"]


def view_of(widget):
    view = widget.animation.projection
    view.refine(60)
    return view


def enclosed(view, draws):
    """The share of `draws` inside each contour, by the even-odd rule."""
    inside = [
        sum(Path(ring).contains_points(draws) for ring in rings) % 2 for rings in view.contours
    ]
    return np.mean(inside, axis=1)


def assert_right(view, draws, sources):
    """`sources` is how many independent draws the contours themselves rest on."""
    error = np.sqrt(SHARES * (1 - SHARES) * (1 / len(draws) + 1 / sources))
    assert (np.abs(enclosed(view, draws) - SHARES) < 4 * error).all(), enclosed(view, draws)


def plain(target):
    return mw.Target(target, target.start)


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize("name", PLANES[:-1])
def test_the_gallery_with_and_without_its_answers(name, known):
    target = getattr(targets, name)()
    view = view_of(mw.explore(target if known else plain(target)))
    assert_right(view, target.exact.draw(np.random.default_rng(1), COUNT), 10_000)
    values, density = view.curves[1]
    assert np.trapezoid(np.abs(density - target.exact.marginal(1, values)), values) < 0.02


@pytest.mark.parametrize(
    ("mean", "sd", "correlation", "start"),
    [
        ([2458000.5, 0], [1e-3, 1], 0, [2458000.4, 1]),
        ([0, 0], [1, 1], 0, [1000, 1000]),
        ([3, -2], [10, 0.1], -0.9999, [0, 0]),
    ],
)
def test_mass_that_is_tiny_far_or_thin(mean, sd, correlation, start):
    unit = stats.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]])
    view = view_of(mw.explore(lambda x: unit.logpdf((x - mean) / sd) - 1600, start=start))
    assert_right(view, mean + sd * unit.rvs(COUNT, random_state=1), np.inf)


def test_contours_stop_at_a_bound():
    target = mw.Target(lambda x: -x[0] - x[1] ** 2 / 2, [1, 0], bounds={"x[0]": (0, None)})
    rng = np.random.default_rng(1)
    draws = np.column_stack([rng.exponential(size=COUNT), rng.standard_normal(COUNT)])
    assert_right(view_of(mw.explore(target)), draws, np.inf)


def test_past_two_parameters_they_are_the_marginals():
    target = targets.gaussian(5, correlation=0.8)
    draws = target.exact.draw(np.random.default_rng(1), COUNT)[:, [1, 3]]
    exact, estimated = (view_of(mw.explore(each, axes=[1, 3])) for each in (target, plain(target)))
    assert_right(exact, draws, 10_000)
    assert_right(estimated, draws, 1000)
    assert (exact.reference.note, "pilot run" in estimated.reference.note) == ("", True)


def test_an_improper_density_gets_no_contours():
    view = view_of(mw.explore(lambda x: -(x[0] ** 2), start=[0, 0]))
    assert not view.contours
    assert "no contours" in view.reference.note


@pytest.mark.parametrize("distribution", [stats.gamma(0.5), stats.expon(), stats.beta(0.5, 2)])
def test_the_curve_of_a_density_that_peaks_on_a_bound(distribution):
    view = view_of(mw.explore(distribution))
    middle = distribution.ppf([0.3, 0.6, 0.9])
    assert view.reference.marginal(0, middle) == pytest.approx(distribution.pdf(middle), rel=0.02)
