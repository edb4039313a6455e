"""JAX and PyTorch targets take many points through `vmap`, or one at a time where it fails."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.model.target import model_of

pytestmark = pytest.mark.integration
POINTS = np.random.default_rng(0).standard_normal((200, 3))


@pytest.mark.parametrize("library", ["jax", "torch"])
def test_vmap_agrees_with_single_points_and_a_branch_falls_back(library):
    pytest.importorskip(library)
    adapt, right = getattr(mw.Target, f"from_{library}"), -(POINTS**2).sum(axis=1)
    smooth = model_of(adapt(lambda x: -(x**2).sum(), np.ones(3)))
    assert smooth.functions.batch(POINTS) == pytest.approx(right)
    assert smooth.batch(POINTS) == pytest.approx(right)
    branching = model_of(adapt(lambda x: -(x**2).sum() * (1 if x[0] > 0 else 2), np.ones(3)))
    assert branching.batch(POINTS) == pytest.approx(right * np.where(POINTS[:, 0] > 0, 1, 2))
    assert branching.functions.batch(POINTS) is None


@pytest.mark.parametrize("library", ["jax", "torch", "tensorflow"])
def test_an_adapter_takes_the_keywords_of_target(library):
    pytest.importorskip(library)
    target = getattr(mw.Target, f"from_{library}")(
        lambda x: -((x[:, 0] - x[:, 1]) ** 2) - x[:, 2] ** 2 - x[:, 3],
        {"k": 1, "a": 0, "b": 1, "w": 1},
        integers={"k": (0, 3)},
        ordered=[("a", "b")],
        periodic={"w": (0, 2)},
        fit=mw.Fit(lambda x, a: a * x, [1, 2], [1, 2]),
        vectorized=True,
    )
    assert (target([2, 1, 3, 2.5]), *target.grad([2, 1, 3, 1])) == (-10.5, 0, 2, -6, -1)
    assert target([2, 3, 1, 1]) == target([1.5, 1, 3, 1]) == -np.inf
    assert mw.check_gradient(target)
    with pytest.raises(TypeError, match="Did you mean 'ordered'"):
        getattr(mw.Target, f"from_{library}")(lambda x: -x[0], 0, orderd=["x"])
