"""Parameters by name, vectors, and integers, as a target takes them."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import Target, TargetError
from mcmc_widgets.model.target import model_of


def test_arguments_arrive_by_name_in_their_own_shapes_and_types():
    seen = {}

    def log_density(data, k, theta, mu, z, scale=2.0):
        seen.update(data=data, k=k, theta=theta, mu=mu, z=z, scale=scale)
        return 0.0

    start = {"mu": 0.5, "theta": np.arange(6.0).reshape(2, 3), "k": 3, "z": [0, 1]}
    target = Target(log_density, start, integers={"k": (0, None), "z": (0, 1)}, args=("rows",))
    assert target.names[:3] == ["mu", "theta[0, 0]", "theta[0, 1]"]
    assert (type(seen["k"]), seen["z"].dtype.kind, seen["data"]) == (int, "i", "rows")
    assert (seen["mu"], seen["theta"].tolist()) == (0.5, [[0, 1, 2], [3, 4, 5]])
    assert model_of(target).space.integer_values.tolist() == [False] * 7 + [True] * 3


def test_other_functions_still_get_the_flat_array():
    assert Target(lambda x: x.sum(), {"a": 1, "b": 2})([1, 2]) == 3
    assert Target(lambda a: a[0], {"a": 1})([4]) == 4
    assert Target(lambda x, y: x.sum() + y, {"x": 0, "y": 0}, args=(10,))([1, 2]) == 13


def test_an_argument_that_nothing_supplies_is_named():
    with pytest.raises(TargetError, match="takes 'tau', which is not among the keys"):
        Target(lambda mu, sigma, tau: 0.0, {"mu": 0, "sigma": 1})


def test_from_data_and_vectorized_functions_take_names_too():
    start = {"mu": 0.0, "b": np.zeros(2)}
    rows = Target.from_data(lambda mu, b: -b @ b, lambda mu, b, y: -((y - mu) ** 2), [1, 3], start)
    assert rows([2, 1, 1]) == -4
    many = Target(lambda mu, b: -(mu**2) - (b**2).sum(axis=1), start, vectorized=True)
    assert model_of(many).batch(np.array([[1.0, 1, 1], [2, 0, 0]])).tolist() == [-3, -4]


@pytest.mark.parametrize("grad", [lambda k, m: [np.nan, k - m], lambda k, m: [k - m]])
def test_a_gradient_leaves_integers_alone(grad):
    options = {"start": {"k": 2, "m": 0.0}, "integers": {"k": (0, 5)}}
    target = Target(lambda k, m: -((m - k) ** 2) / 2, grad=grad, **options)
    assert target.grad([3, 1]).tolist() == [0, 2]
    assert mw.check_gradient(target)
    wrong = Target(lambda k, m: -((m - k) ** 2), grad=grad, **options)
    assert "Component 1 (m)" in str(mw.check_gradient(wrong))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(-5, 9) | st.integers(-5, 9))
def test_the_function_only_ever_sees_whole_numbers_in_range(k):
    target = Target(lambda x: 1.0, [2], names="k", integers={"k": (-1, 4)})
    assert target([k]) == (1 if k in range(-1, 5) else -np.inf)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"start": [2.5], "integers": {"x": (1, 9)}}, "is 2.5, but must be a whole number from 1"),
        ({"start": [0], "integers": {"x": (1, None)}}, "is 0, but must be a whole number from 1"),
        ({"integers": {"x": (5, 2)}}, r"empty range, \(5, 2\)"),
        ({"integers": {"x": (0.5, 4)}}, "must be whole numbers"),
        ({"integers": {"y": (0, 4)}}, "'y', not a parameter"),
        ({"integers": ["x"]}, "must map a name"),
        ({"integers": {"x": (0, 4)}, "bounds": {"x": (0, 4)}}, "both bounds and integers"),
        ({"bounds": [(0, 1), (0, 4)]}, "a pair for each parameter"),
    ],
)
def test_bad_ranges_and_starts(options, words):
    with pytest.raises(TargetError, match=words):
        Target(lambda x: 0.0, **{"start": [3], **options})


def test_bounds_as_a_list_of_pairs():
    target = Target(lambda x: 0.0, [1, 1], bounds=[(0, None), (None, 2)])
    assert [target(x) for x in ([-1, 1], [1, 3], [9, -9])] == [-np.inf, -np.inf, 0]


def test_a_function_of_one_parameter_that_refuses_an_array_gets_a_number():
    rate = Target(lambda rate: 24 * math.log(rate) - 6.5 * rate, 1, grad=lambda r: 24 / r - 6.5)
    assert (rate([2]), *rate.grad([2])) == (24 * math.log(2) - 13, 5.5)
    masses = {0: 0.0, 1: -1.0, 2: -3.0}
    assert Target(lambda k: masses[k], {"k": 0}, integers={"k": (0, 2)})([2]) == -3
    rows = Target.from_data(
        lambda p: math.log(p),
        lambda p, heads: heads * math.log(p),
        [1, 1, 0],
        0.5,
        grad_log_prior=lambda p: math.pow(p, -1),
        grad_log_likelihood=lambda p, heads: heads.sum() * math.pow(p, -1),
    )
    assert (rows([0.25]), *rows.grad([0.25])) == pytest.approx((3 * math.log(0.25), 12))


def test_a_type_error_that_a_number_does_not_cure_is_reported_as_it_was():
    with pytest.raises(TargetError, match="unsupported operand"):
        Target(lambda x: x[0] + None, 1)


@pytest.mark.parametrize("shape", [(2, 2), (1, 3, 2)])
def test_a_lone_matrix_arrives_in_its_own_shape(shape):
    start, values = {"B": np.zeros(shape)}, np.arange(math.prod(shape))
    assert Target(lambda B: B[0].sum(), start)(values) == values.reshape(shape)[0].sum()
    assert Target(lambda x: x[1], start)(values) == 1
