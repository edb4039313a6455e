"""`Target`: arguments made clean, and bad values handled once."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets.model.target import model_of
from tests.models import gamma, nan_outside, normal, wall


def test_nan_becomes_minus_infinity_and_is_counted():
    target = model_of(mw.Target(nan_outside, 0.5))
    with np.errstate(all="ignore"):
        assert [target([2]), target([-1])] == [-math.inf] * 2
    assert (target.counts.nans, target.counts.examples) == (2, {"nans": "x[0]=2"})
    assert target.fork().counts.nans == 0


def test_overflow_is_minus_infinity():
    assert mw.Target(lambda x: -math.exp(x[0]), 0)([1000]) == -math.inf


def test_the_function_is_not_called_on_or_beyond_a_bound():
    value, gradient = gamma().value_and_grad([0])
    assert (gamma()([-1]), value, gradient) == (-math.inf, -math.inf, [0])


def test_differences_are_one_sided_at_a_wall():
    assert mw.Target(wall, 1).grad([1e-9]) == pytest.approx([-1])


@given(st.floats(-6, 6), st.floats(-1e6, 1e6), st.floats(-3, 3))
def test_differences_follow_the_width_and_not_the_offset(log_sd, offset, z):
    sd = 10**log_sd
    centre = offset * sd
    target = mw.Target(lambda x: normal((x - centre) / sd), centre)
    assert sd * target.grad([centre + z * sd]) == pytest.approx([-z], abs=1e-4)


def test_labels_give_names_and_order():
    assert mw.Target(normal, {"a": 1, "b": 2}).names == ["a", "b"]
    target = mw.Target(normal, pd.Series({"b": 2, "a": 1}), names=["a", "b"])
    assert target.start.tolist() == [1, 2]


def test_one_bound_covers_a_whole_vector():
    target = mw.Target(normal, [1, 1, 1], names=["t[0]", "t[1]", "u"], bounds={"t": (0, None)})
    assert model_of(target).space.low.tolist() == [0, 0, -math.inf]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"names": ["a", "a"]}, "'a' is repeated"),
        ({"names": ["a"]}, "names has 1 entries"),
        ({"bounds": {"x[0]": (1, 1)}}, "low < high"),
        ({"bounds": {"x[0]": (math.nan, 1)}}, "low < high"),
        ({"bounds": {"x0": (0, 1)}}, r"Did you mean 'x\[0\]'"),
        ({"bounds": (0, 1)}, "bounds must map"),
        ({"bounds": {"x[0]": 0}}, r"\(low, high\)"),
        ({"grad": np.zeros(2)}, "must be functions"),
    ],
)
def test_senseless_arguments(options, words):
    with pytest.raises(mw.TargetError, match=words):
        mw.Target(normal, [0.5, 0.5], **options)


X, Y = np.arange(6.0), np.array([0.1, 0.9, 2.2, 2.8, 4.1, 5.3])


@pytest.mark.parametrize(
    ("data", "columns"),
    [
        ((X, Y), lambda rows: rows),
        ({"x": X, "y": list(Y)}, lambda rows: (rows["x"], rows["y"])),
        (pd.DataFrame({"x": X, "y": Y}), lambda rows: (rows.x, rows.y)),
        (np.column_stack([X, Y]), lambda rows: rows.T),
    ],
)
def test_rows_are_summed_and_a_minibatch_is_unbiased(data, columns):
    def log_likelihood(slope, rows):
        x, y = columns(rows)
        return -((y - slope[0] * x) ** 2) / 2

    target, rng = mw.Target.from_data(normal, log_likelihood, data, 0), np.random.default_rng(0)
    assert target([2]) == pytest.approx(-2 - np.sum((Y - 2 * X) ** 2) / 2)
    estimates = [target.minibatch(2, rng)([2]) for _ in range(500)]
    assert np.mean(estimates) == pytest.approx(target([2]), abs=4 * np.std(estimates) / 500**0.5)


@pytest.mark.parametrize(
    ("log_likelihood", "data", "words"),
    [
        (lambda x, rows: np.mean(rows), Y, "neither summed nor averaged"),
        (lambda x, rows: rows, [], "data is empty"),
        (lambda x, rows: rows, [1, math.nan], "data has 1 NaN"),
        (lambda x, rows: rows, pd.DataFrame({"a": [1, None], "b": [1, 2]}), "NaN"),
        (lambda x, rows: rows[0], (X, Y[:3]), "equally long"),
    ],
)
def test_senseless_data(log_likelihood, data, words):
    with pytest.raises(mw.TargetError, match=words):
        mw.Target.from_data(normal, log_likelihood, data, 0)


def test_a_gradient_that_overflows_far_below_the_mass_does_not_stop_a_run():
    def grad(x):
        return -x if abs(x[0]) < 9 else np.array([np.nan])

    target = mw.Target(lambda x: -x @ x / 2, [8.5], grad=grad)
    with pytest.raises(mw.TargetError, match="NaN or infinite"):
        target.grad([9.1])
    target.grad([0.5])
    assert target.grad([9.1]) == 0


def public_names(target):
    return {name for name in dir(target) if not name.startswith(("_", "from_"))}


def test_a_target_shows_only_what_is_documented():
    documented = {"grad", "value_and_grad", "minibatch", "start", "names", "dim", "exact", "fit"}
    assert public_names(mw.Target(normal, 0)) == public_names(mw.targets.line()) == documented
    assert public_names(mw.adjustable(mw.targets.funnel, centering=(0, 1))) == documented | {"at"}


@pytest.mark.parametrize("name", sorted(set(mw.targets.__all__) - {"simulate_mixture"}))
def test_a_built_in_target_pickles(name):
    target = getattr(mw.targets, name)()
    exact = target.exact
    copy = pickle.loads(pickle.dumps(target))
    assert (repr(copy), copy(target.start)) == (repr(target), target(target.start))
    assert exact is None or np.array_equal(copy.exact.mean, exact.mean)
