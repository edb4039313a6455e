"""Maps between a sampler's coordinates and the user's."""

import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import special

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates, LowRank
from tests.models import gamma, normal

# Each kind of bound, and the interval that (0.5, 0.5, 0.5) lies in.
kinds = st.sampled_from([(None, None), (0, None), (None, 2), (-1, 3)])
points = st.lists(st.floats(-2, 2), min_size=3, max_size=3).map(np.array)
scales = st.sampled_from(
    [None, np.array([0.5, 1, 2]), np.array([[1, 0, 0], [0.5, 1, 0], [-0.3, 0.2, 0.7]])]
)


@st.composite
def frames(draw):
    bounds = {name: draw(kinds) for name in "abc"}
    grad = draw(st.sampled_from([None, lambda x: -x]))
    ordered = draw(st.sampled_from([None, [("a", "b", "c")], [("c", "a")]]))
    start = {"a": 0.5, "b": 0.6, "c": 0.4 if ordered == [("c", "a")] else 0.7}
    if ordered:
        bounds |= dict.fromkeys(ordered[0], bounds["a"])
    target = as_model(mw.Target(normal, start, bounds=bounds, ordered=ordered, grad=grad))
    frame, scale = Coordinates.unbounded(target.space), draw(scales)
    if scale is not None and scale.ndim == 1 and draw(st.booleans()):
        low_rank = LowRank(np.array([[0.6, 0.8, 0], [0, 0, 1]]), np.array([1.5, 0.2]))
        return target, frame.with_affine(draw(points) / 4, scale, low_rank)
    return target, frame if scale is None else frame.whitened(draw(points) / 4, scale)


def derivative(function, z):
    return np.array([(function(z + d) - function(z - d)) / 2e-6 for d in 1e-6 * np.eye(z.size)])


@given(frames(), points)
def test_there_and_back(mapped, z):
    target, frame = mapped
    x = frame.to_user(z)
    assert target.space.contains(x)
    assert frame.from_user(x) == pytest.approx(z, abs=1e-9)
    assert np.array_equal(frame.to_user(np.tile(z, (7, 2, 1)))[3, 1], x)


@given(frames(), points)
def test_the_density_gains_the_jacobian_up_to_a_constant(mapped, z):
    target, frame = mapped

    def surplus(z):
        log_jacobian = np.linalg.slogdet(derivative(frame.to_user, z))[1]
        return reparameterised(frame, target)(z) - target(frame.to_user(z)) - log_jacobian

    assert surplus(z) == pytest.approx(surplus(np.zeros(3)), abs=1e-6)


@given(frames(), points)
def test_the_gradient_is_that_of_the_mapped_density(mapped, z):
    target, frame = mapped
    seen = reparameterised(frame, target)
    value, gradient = seen.value_and_grad(z)
    assert value == pytest.approx(seen(z))
    assert gradient == pytest.approx(derivative(seen, z), rel=1e-3, abs=1e-3)


@given(frames(), points)
def test_the_affine_part_knows_its_volume_and_carries_gradients_both_ways(mapped, gradient):
    _, frame = mapped
    transposed = derivative(frame.affine, np.zeros(3))
    assert frame.log_volume == pytest.approx(np.linalg.slogdet(transposed)[1], abs=1e-6)
    assert frame.gradient_in_z(gradient) == pytest.approx(transposed @ gradient, abs=1e-6)
    assert frame.gradient_in_u(transposed @ gradient) == pytest.approx(gradient, abs=1e-6)


def test_a_point_that_rounds_onto_its_bound_is_never_passed_on():
    model = as_model(gamma())
    seen = reparameterised(Coordinates.unbounded(model.space), model)
    assert seen([-800]) == seen.value_and_grad([-800])[0] == -math.inf


def on_a_circle():
    def log_density(x):
        return 2 * np.cos(x[0] - 0.3) + np.log(x[1]) - x[1]

    def grad(x):
        return [-2 * np.sin(x[0] - 0.3), 1 / x[1] - 1]

    limits = {"periodic": {"w": (1, 1 + 2 * np.pi)}, "bounds": {"s": (0, None)}}
    return as_model(mw.Target(log_density, {"w": 2, "s": 1}, grad=grad, **limits))


@given(st.floats(-60, 60), st.floats(-2, 2))
def test_a_map_around_a_circle_has_the_right_gradient_and_inverse(angle, log_scale):
    target, z = on_a_circle(), np.array([angle + 1e-3, log_scale])
    frame = Coordinates.unbounded(target.space).around_circles(target.space)
    seen, x = reparameterised(frame, target), frame.to_user(z)
    assume(np.abs(x[0] - [1, 1 + 2 * np.pi]).min() > 1e-5)
    assert seen.grad(z) == pytest.approx(derivative(seen, z), abs=1e-5)
    assert frame.to_user(frame.from_user(x)) == pytest.approx(x)


def test_each_point_of_a_circle_keeps_its_share_of_the_mass():
    target = on_a_circle()
    frame = Coordinates().around_circles(target.space)
    z = np.column_stack([np.linspace(-120, 120, 6000), np.ones(6000)])
    masses, angles = np.exp(reparameterised(frame, target).batch(z)), frame.to_user(z)[:, 0]
    resultant = np.average(np.exp(1j * angles), weights=masses)
    assert resultant == pytest.approx(special.i1(2) / special.i0(2) * np.exp(0.3j), abs=1e-5)
