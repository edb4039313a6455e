"""What lesson 28 promises."""

import numpy as np
import pytest

from tests.notebooks.course import lesson
from tests.notebooks.exercises import TOO_FEW, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]

THINNED = """
kept = rng.random(mu.size) < np.exp(({0}) - ({0}).max())
{1} = mu[kept]
"""


def test_exercises():
    left_out, stronger = lesson(28).solutions
    graded(
        28,
        [
            [
                (left_out.replace("1 / stats", "stats"), "shifted"),
                (left_out.replace("y.max()", "y.min()"), "shifted"),
            ],
            [
                (stronger.replace("** 4", "** 5"), "shifted"),
                (stronger.replace("** 4", "** -4"), "shifted"),
            ],
        ],
        other_style=[
            THINNED.format("(y.max() - mu) ** 2 / 2", "left_out"),
            THINNED.format("-(mu - 4) ** 2 / 2", "stronger"),
        ],
        lazy=[
            (left_out.replace("5000", "150"), TOO_FEW),
            (stronger.replace("5000", "150"), TOO_FEW),
        ],
    )


def test_heavy_tails_lower_sigma_and_raise_mu():
    names = variables(28)
    assert (names["times"].size, round(names["times"].mean(), 1)) == (66, 26.2)
    for fitted, (mu, sigma) in zip(names["runs"].values(), [(26, 11), (27.5, 4)], strict=True):
        assert_mean(fitted["mu"], mu, rounding=0.5)
        assert_mean(fitted["sigma"], sigma, rounding=0.5)


@pytest.mark.integration
def test_arviz_agrees_with_the_formula_and_doubts_the_outlier():
    az = pytest.importorskip("arviz")
    names = variables(28)
    normal, t = (az.loo(each.to_arviz(), pointwise=True) for each in names["runs"].values())
    assert names["times"][np.argmax(np.asarray(normal.pareto_k))] == -44
    assert np.max(normal.pareto_k) > 0.7 > np.max(t.pareto_k)
    # Smoothing changes only a few weights, so the two differ by far less than the standard error.
    elpd = t.elpd if hasattr(t, "elpd") else t.elpd_loo
    assert elpd == pytest.approx(names["pointwise"]["Student t"].sum(), abs=0.1)
