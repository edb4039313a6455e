"""A vectorised target gives what the plain one does, in far fewer calls."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.model.target import model_of

BUILT_IN = {
    name: getattr(targets, name)
    for name in (
        *("banana", "bioassay", "donut", "eight_schools", "funnel", "gaussian_mixture", "line"),
        *("multimodal", "normal_mean", "squiggle"),
    )
} | {
    "gaussian": lambda: targets.gaussian(3, 0.6),
    "non-centred": lambda: targets.eight_schools(centered=False),
}


def normal(x):
    return -(x**2).sum(axis=1) / 2


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_targets_two_formulas_agree(name):
    target = model_of(BUILT_IN[name]())
    points = target.start + 2 * np.random.default_rng(0).standard_normal((50, target.dim))
    inside = [target(x) > -np.inf for x in points]
    assert target.functions.batch(points[inside]) == pytest.approx(
        list(map(target, points[inside]))
    )
    assert target.batch(points) == pytest.approx(list(map(target, points)))


def test_finite_differences_take_one_call_and_count_every_row():
    calls = []
    target = mw.Target(lambda x: calls.append(len(x)) or normal(x), np.zeros(6), vectorized=True)
    for _ in range(2):  # These batches are compared with single calls.
        target.grad(np.ones(6))
    calls.clear()
    before = model_of(target).counts.densities
    assert target.grad(np.arange(6.0)) == pytest.approx(-np.arange(6))
    assert calls == [1, 12]
    assert model_of(target).counts.densities - before == 13


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: -(x**2).sum() / 2, r"returned shape \(\)"),
        (lambda x: -(x[0] ** 2 + x[1] ** 2) / 2, r"returned shape \(2,\)"),
        (lambda x: normal(x) - x.sum(), "lack its axis"),
        (lambda x: -x @ x, "raised ValueError"),
    ],
)
def test_a_function_that_does_not_take_rows_is_refused(function, words):
    with pytest.raises(mw.TargetError, match=words):
        mw.Target(function, [1, 2], vectorized=True)


@pytest.mark.parametrize(
    "grad", [lambda x: np.array([-x[0], -x[1]]), lambda x: np.column_stack([-x[:, 0], -x[:, 1]])]
)
def test_the_gradient_may_take_one_point_or_rows(grad):
    target = mw.Target(normal, [1, 2], grad=grad, vectorized=True)
    points = np.array([[1.0, 2], [3, 4]])
    assert np.array_equal(model_of(target).batch_with_grad(points)[1], -points)
    assert np.array_equal(target.grad(points[1]), -points[1])


def test_bad_rows_are_dealt_with_as_single_points_are():
    def log_density(x):
        assert (x > -5).all()
        if (x == 1.5).any():
            raise KeyError("a bug")
        return np.select([x[:, 0] == 2, x[:, 0] > 3], [np.nan, -1e30], normal(x))

    target = mw.Target(log_density, 0, names="a", bounds={"a": (-5, None)}, vectorized=True)
    target = model_of(target)
    points = np.array([[-6.0], [1], [2], [4]])
    assert (
        target.batch(points).tolist()
        == target.try_batch(points)
        == [-np.inf, -0.5, -np.inf, -np.inf]
    )
    assert target.counts.nans == 1
    assert target.try_batch(np.array([[1.0], [1.5]])) == [-0.5, -np.inf]
    with pytest.raises(mw.TargetError, match=r"KeyError at a=1\.5"):
        target.batch(np.array([[1.0], [1.5]]))


DATA = np.array([0.9, 1.4, 0.2, 1.1])


def mean_without_axis(x):
    return -((DATA - x[:, :1]) ** 2).sum(axis=1) * 50 - 1e3 - np.mean(x**2) / 2


def maximum_without_axis(x):
    return normal(x) - np.maximum(np.abs(x).max() - 1, 0)


def one_row_spoils_all(x):
    return np.full(len(x), -np.inf) if (x < -1).any() else normal(x)


def one_row_makes_all_nan(x):
    return normal(x) + 0 * np.log(x + 1).sum()


@pytest.mark.parametrize("sampler", [mw.samplers.stretch, mw.samplers.importance])
@pytest.mark.parametrize(
    ("function", "words"),
    [
        (mean_without_axis, "lack its axis"),
        (maximum_without_axis, "lack its axis"),
        (one_row_spoils_all, "one bad row"),
        (one_row_makes_all_nan, "one bad row"),
    ],
)
def test_rows_that_affect_each_other_only_away_from_the_start_are_refused(function, words, sampler):
    target = mw.Target(function, 0, vectorized=True)
    with pytest.raises(mw.TargetError, match=words):
        mw.sample(target, sampler, seed=1, progress=False)


def test_a_prior_and_a_likelihood_may_take_rows():
    sizes = []

    def log_likelihood(x, rows):
        sizes.append(len(x))
        return -((rows - x[:, :1]) ** 2) / 2

    target = as_model(mw.Target.from_data(normal, log_likelihood, DATA, 0, vectorized=True))
    points = np.arange(3.0)[:, None]
    right = -(points[:, 0] ** 2) / 2 - ((DATA - points) ** 2).sum(axis=1) / 2
    assert np.allclose([target.batch(points), list(map(target, points))], right)
    assert 3 in sizes
    assert np.isfinite(target.minibatch(1, np.random.default_rng(0)).grad([1]))
