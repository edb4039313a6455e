"""The gradient check finds one wrong component among many, in few calls."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcmc_widgets as mw


def student(dim, slip=1.0, at=0):
    """A target whose scales span six powers of ten, and a list that grows with each call."""
    scales, calls = np.geomspace(1e-3, 1e3, dim), []
    factors = np.where(np.arange(dim) == at, slip, 1)

    def log_density(x):
        calls.append(x)
        return -3 * np.log1p((x / scales) ** 2 / 5).sum() - ((x / scales) ** 2).sum() / 10

    def grad(x):
        calls.append(x)
        return factors * (-6 * x / (5 * scales**2 + x**2) - x / scales**2 / 5)

    return mw.Target(log_density, np.zeros(dim), grad=grad), calls


@pytest.mark.parametrize("dim", [2, 30, 2000])
def test_a_right_gradient_costs_the_same_in_any_dimension(dim):
    target, calls = student(dim)
    assert mw.check_gradient(target)
    assert len(calls) < 50


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 299), st.sampled_from([-1, 0, 1.05, 2, 1e-4, 1e4]))
def test_one_wrong_component_among_many_is_named(at, slip):
    (problem,) = mw.check_gradient(student(300, slip, at)[0]).problems
    assert problem.startswith(f"Component {at} ")


def test_a_rounded_density_with_many_parameters_passes():
    target = mw.Target(lambda x: np.float32(-x @ x / 2 - 1e4), np.zeros(50), grad=lambda x: -x)
    assert mw.check_gradient(target)
