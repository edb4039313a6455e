"""The search for modes, and the curvature that it measures."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.survey.ascent import completed
from mcmc_widgets.survey.improper import never_falls
from mcmc_widgets.survey.survey import Survey
from tests.models import gamma, normal, ridge, two_modes, wall


def searched(target):
    return completed(Survey(as_model(target)).explore())


@pytest.mark.parametrize(
    ("target", "start", "mode"),
    [
        (gamma(), None, [2]),
        (two_modes, 8, [-8]),
        (normal, [1000, -1000], [0, 0]),
        (wall, 3, [0]),
        (stats.expon(), None, [0]),
    ],
)
def test_find_map(target, start, mode):
    assert mw.find_map(target, start).position == pytest.approx(mode, abs=2e-3)


@pytest.mark.parametrize(
    "target", [lambda x: x[0], lambda x: x[0] ** 2, np.exp, targets.eight_schools()]
)
def test_find_map_says_when_there_is_none(target):
    with pytest.raises(mw.TargetError, match="no highest point"):
        mw.find_map(target, getattr(target, "start", 1))


def test_modes_are_weighed():
    modes = searched(mw.Target(two_modes, 8)).modes
    assert [share for _, share in modes] == pytest.approx([0.7, 0.3], abs=1e-3)


def test_curvature_on_a_thin_ridge():
    covariance = np.array([[1e4, -0.99999], [-0.99999, 1e-4]])
    root = np.linalg.cholesky(covariance)
    target = mw.Target(lambda x: normal(np.linalg.solve(root, x - [50, 1])), [0, 0])
    scale = searched(target).guess.scale
    assert np.linalg.svd(np.linalg.solve(root, scale))[1] == pytest.approx([1, 1], rel=0.01)


@pytest.mark.parametrize(
    "target",
    [targets.eight_schools(), mw.Target(lambda x: -50 * (3 * x[0] - 0.07 * x[1] - 2) ** 2, [1, 1])],
    ids=["funnel", "endless ridge"],
)
def test_curvature_is_not_trusted_without_a_proper_peak(target):
    assert searched(target).modes == []


@pytest.mark.parametrize(
    ("log_density", "endless"),
    [
        (ridge, True),
        (lambda x: ridge(x) + normal(x / 1e7), False),
        (lambda x: ridge(x) + stats.cauchy.logpdf(x[0]), False),
    ],
)
def test_only_an_endless_ridge_can_be_followed_for_ever(log_density, endless):
    here = np.array([30.0, -29.0])
    assert never_falls(as_model(log_density, [0, 0]), here, here) == endless
