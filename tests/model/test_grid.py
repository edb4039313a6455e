"""Quadrature on a grid, sheared or not."""

import numpy as np
import pytest
from scipy import stats

from mcmc_widgets.model.grid import DensityGrid, Grid


@pytest.mark.parametrize("slope", [0, 0.2, -30])
def test_a_slanted_normal(slope):
    def log_density(x, y):
        return stats.norm.logpdf(x) + stats.norm.logpdf(y, slope * x)

    grid = Grid.over(np.array([[-7, 7], [-7 - 7 * slope, 7 - 7 * slope]]), 201, slope)
    surface, sd = DensityGrid.of(log_density, grid), np.hypot(1, slope)
    assert surface.log_evidence == pytest.approx(0, abs=1e-6)
    assert surface.moments()[1] == pytest.approx(np.array([[1, slope], [slope, sd**2]]), abs=1e-5)
    values = sd * np.linspace(-3, 3, 13)
    assert surface.marginal(1, values) == pytest.approx(stats.norm.pdf(values, 0, sd), rel=0.01)
    assert surface.levels(np.array([0.5])) == pytest.approx([surface.peak + np.log(0.5)], abs=0.02)


def test_uneven_lines():
    lines = np.sinh(np.linspace(-3, 3, 301))
    grid, rng = Grid(lines, lines, slope=2), np.random.default_rng(1)
    surface = DensityGrid.of(lambda x, y: stats.norm.logpdf(x) + stats.norm.logpdf(y, 2 * x), grid)
    values, sd = np.linspace(-4, 4, 9), 5**0.5
    assert surface.log_evidence == pytest.approx(0, abs=1e-3)
    assert surface.marginal(1, values) == pytest.approx(stats.norm.pdf(values, 0, sd), rel=0.01)
    assert surface.draw(rng, 10_000)[:, 1].std() == pytest.approx(sd, rel=4 / 20_000**0.5)


def test_interpolation_is_exact_for_a_plane():
    grid = Grid(np.array([0.0, 1, 3]), np.array([-1.0, 0, 4]), slope=0.5)
    (x, y), points = grid.points(), np.array([[0.3, 0.2], [3, 5.5], [2, 0.5], [3.1, 2], [1, -0.6]])
    expected = [*(points[:3] @ [2, -3]), -np.inf, -np.inf]
    assert grid.interpolate(2 * x - 3 * y, points) == pytest.approx(expected)
