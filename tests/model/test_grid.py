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
