"""`sampler_view`, and the other charts under a map that is not linear."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.view.charts.marks import drawing_of, marks_of, points_of, shown


def roundness(explorer):
    """Return the least radius of the 80% contour over its greatest, once both axes are scaled."""
    ring = marks_of(explorer, "contour")[1].points
    ring = ring[~np.isnan(ring[:, 0])]
    radii = np.hypot(*((ring - (ring.min(axis=0) + ring.max(axis=0)) / 2) / np.ptp(ring, axis=0)).T)
    return radii.min() / radii.max()


@pytest.fixture(scope="module")
def tuned_funnel():
    explorer = shown("sampler_view", targets.funnel(), samplers.hmc, 1, n_steps=4)
    before = roundness(explorer)
    explorer.tune()
    explorer.advance(3)
    return explorer, before


def test_tuning_makes_the_funnel_round(tuned_funnel):
    explorer, before = tuned_funnel
    assert before < 0.5 < 0.8 < roundness(explorer)
    assert drawing_of(explorer).plots[0].x.label == "v, mapped"


def test_the_chain_and_its_trajectory_are_in_the_same_coordinates(tuned_funnel):
    explorer, _ = tuned_funnel
    full = explorer.animation.recordings[0].trace.full_step(explorer.step)
    before, now = points_of(explorer, "current")
    assert points_of(explorer, "path")[0] == pytest.approx(before)
    assert points_of(explorer, "draws")[-1] == pytest.approx(now)
    assert full.coordinates.to_user(now) == pytest.approx(explorer.run.draws[0, -1])


def test_under_that_map_the_momentum_is_still_that_of_the_plotted_parameter():
    explorer = shown("phase", targets.funnel(), samplers.hmc, 0, axes=[1, 0], n_steps=4)
    explorer.tune()
    explorer.set(step_size=1e-4)
    for _ in range(8):
        explorer.advance(1)
        x, momentum = points_of(explorer, "path").T
        assert (np.sign(np.diff(x)) == np.sign(momentum[1:])).all()


def test_a_bound_is_mapped_away_for_a_plain_function():
    def log_density(t, y):
        return -(np.log(t) ** 2 + y**2) / 2 - np.log(t)

    target = mw.Target(log_density, {"t": 1, "y": 0}, bounds={"t": (0, None)})
    explorer = shown("sampler_view", target, samplers.mala, 5)
    explorer.frame(5)
    assert points_of(explorer, "draws")[:, 0] == pytest.approx(np.log(explorer.run["t"][0]))
    radii = np.hypot(*marks_of(explorer, "contour")[0].points.T)
    # The kernel's smoothing widens a Normal's contours by a few per cent.
    assert np.nanmedian(radii) == pytest.approx(np.sqrt(stats.chi2(2).ppf(0.5)), rel=0.1)


@pytest.mark.parametrize(
    ("target", "sampler"), [(targets.normal_mean, samplers.mala), (targets.banana, samplers.smc)]
)
def test_it_says_what_it_needs(target, sampler):
    with pytest.raises(ValueError, match="It needs"):
        mw.explore(target(), sampler, charts="sampler_view")
