"""The built-in targets with integers agree with their definitions and with published answers."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.model.target import model_of
from mcmc_widgets.targets.discrete.change_point import DISASTERS


def test_islands():
    exact = targets.islands().exact
    assert (exact.mean, exact.sd**2) == (pytest.approx([7]), pytest.approx([6]))
    assert exact.marginal(0, np.array([0, 1, 2.5, 10, 11])) * 55 == pytest.approx([0, 1, 0, 10, 0])
    with pytest.raises(ValueError, match="empty island"):
        targets.islands([1, 0, 2])


def test_coal_mining():
    target = targets.coal_mining()
    exact = target.exact
    assert (DISASTERS.size, DISASTERS.sum()) == (111, 191)
    assert exact.mean == pytest.approx([40.0028, 3.06623, 0.93606], rel=1e-5)
    assert exact.sd[0] == pytest.approx(2.4537, abs=1e-4)
    assert exact.marginal(0, np.array([41, 40])) == pytest.approx([0.24015, 0.18383], abs=1e-5)
    rates = np.linspace(0, 6, 601)
    assert np.trapezoid(rates * exact.marginal(1, rates), rates) == pytest.approx(3.06623, 1e-5)
    for k, early, late in [(0, 1.0, 2.0), (40, 3.0, 0.9), (110, 2.0, 0.1)]:
        counts = stats.poisson.logpmf(DISASTERS, np.where(np.arange(111) < k, early, late))
        assert target([k, early, late]) == pytest.approx(counts.sum() - early - late - np.log(111))
    assert mw.check_gradient(target)


@pytest.mark.parametrize(
    ("beta", "magnetisation", "energy"),
    [(0.3, 0.52036, -0.84405), (0.4, 0.76471, -1.37912), (0.5, 0.91894, -1.75538)],
)
def test_ising(beta, magnetisation, energy):
    target = targets.ising(4, beta)
    draws = target.exact.draw(np.random.default_rng(0), 3000)
    for values, right in [
        (np.abs(2 * draws.mean(axis=1) - 1), magnetisation),
        (np.array([-target(x) / beta / 16 for x in draws]), energy),
    ]:
        assert abs(values.mean() - right) < 4 * stats.sem(values)
    assert model_of(target).space.lattice == ((4, 4), beta)


@pytest.mark.parametrize("populations", [range(1, 10**9), np.broadcast_to(1.0, 10**10)])
def test_too_many_islands_are_refused_before_they_are_listed(populations):
    with pytest.raises(ValueError, match="past the limit"):
        targets.islands(populations)
