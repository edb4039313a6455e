"""`laplace` against published and closed-form answers."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import targets
from tests.models import gamma, ridge, wall


def test_the_bioassay():
    fitted = mw.laplace(targets.bioassay())
    sds = np.sqrt(np.diag(fitted.cov))
    assert fitted.mean == pytest.approx([0.84658, 7.74882], rel=1e-3)
    assert sds == pytest.approx([1.01909, 4.87277], rel=1e-3)
    assert fitted.cov[0, 1] / sds.prod() == pytest.approx(0.71409, rel=1e-3)


def test_it_is_exact_for_a_normal_whose_scales_are_far_apart():
    centre, sd = np.array([3, 1e6]), np.array([1e-4, 1e3])
    unit = stats.multivariate_normal(cov=[[1, 0.9], [0.9, 1]])
    fitted = mw.laplace(lambda x: unit.logpdf((x - centre) / sd), start=centre + sd)
    assert fitted.cov / np.outer(sd, sd) == pytest.approx(unit.cov, rel=1e-4)
    assert fitted.log_evidence == pytest.approx(np.log(sd).sum(), abs=1e-4)
    draws = fitted.rvs(5, random_state=1)
    expected = unit.logpdf((draws - centre) / sd) - np.log(sd).sum()
    assert fitted.logpdf(draws) == pytest.approx(expected, abs=1e-3)


def test_a_bound_brings_no_jacobian():
    fitted = mw.laplace(gamma())
    assert (fitted.mean[0], fitted.cov[0, 0]) == pytest.approx((2, 2), rel=1e-3)


@pytest.mark.parametrize(("function", "start"), [(wall, 1), (ridge, [1, 1])])
def test_a_mode_that_no_normal_matches_is_refused(function, start):
    with pytest.raises(mw.TargetError, match=r"no Normal matches|no highest point"):
        mw.laplace(function, start)


@pytest.mark.parametrize("start", [[0, 0], [1, 0], [1, 2], [2, -1]])
@pytest.mark.parametrize(
    "ridge", [lambda x: -((x[0] - x[1]) ** 2), lambda x: -(abs(3 * x[0] + 0.1 * x[1] - 1) ** 2)]
)
def test_an_endless_ridge_is_refused_in_words(ridge, start):
    with pytest.raises(mw.TargetError, match=r"flat in some direction|no highest point"):
        mw.laplace(ridge, start)
