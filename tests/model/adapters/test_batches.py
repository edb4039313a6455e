"""JAX and PyTorch targets take many points through `vmap`, or one at a time where it fails."""

import numpy as np
import pytest

import mcmc_widgets as mw

pytestmark = pytest.mark.integration
POINTS = np.random.default_rng(0).standard_normal((200, 3))


@pytest.mark.parametrize("library", ["jax", "torch"])
def test_vmap_agrees_with_single_points_and_a_branch_falls_back(library):
    pytest.importorskip(library)
    adapt, right = getattr(mw.Target, f"from_{library}"), -(POINTS**2).sum(axis=1)
    smooth = adapt(lambda x: -(x**2).sum(), np.ones(3))
    assert smooth.functions.batch(POINTS) == pytest.approx(right)
    assert smooth.batch(POINTS) == pytest.approx(right)
    branching = adapt(lambda x: -(x**2).sum() * (1 if x[0] > 0 else 2), np.ones(3))
    assert branching.batch(POINTS) == pytest.approx(right * np.where(POINTS[:, 0] > 0, 1, 2))
    assert branching.functions.batch(POINTS) is None
