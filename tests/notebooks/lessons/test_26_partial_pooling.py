"""What lesson 26 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from tests.notebooks.course import lesson
from tests.notebooks.exercises import TOO_FEW, graded, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]


def test_exercises():
    effect, new = lesson(26).solutions
    graded(
        26,
        [
            [
                (effect.replace("0.1 * 28 + 0.9 * 4", "0.9 * 28 + 0.1 * 4"), "shifted"),
                (effect.replace("np.sqrt(0.1)", "0.1"), "too narrow"),
            ],
            [
                (new.replace("rng.normal(common_mean, 5)", "common_mean"), "too narrow"),
                (new.replace("rng.normal(common_mean, 5), 10", "common_mean, 15"), "too wide"),
            ],
        ],
        other_style=[
            "effect = stats.norm(22.5 * (28 / 225 + 4 / 25), 22.5**0.5).rvs(10_000, rng)",
            "new_y = common_mean + np.hypot(5, 10) * rng.standard_normal(10_000)",
        ],
        lazy=[(effect.replace("10_000", "150"), TOO_FEW), (new.replace("10_000", "150"), TOO_FEW)],
    )


@pytest.mark.parametrize(("tau", "difference"), [(50, 28), (10, 9), (2, 0.5)])
def test_the_two_schools_close_in_as_tau_falls(tau, difference):
    first, second = mw.laplace(variables(26)["two_schools"](tau)).mean
    assert first - second == pytest.approx(difference, abs=0.5)
    assert np.average([first, second], weights=[15**-2, 16**-2]) == pytest.approx(13.5, abs=0.05)


def test_the_most_extreme_measurements_are_of_small_classes():
    names = variables(26)
    extreme = np.argsort(abs(names["measured"] - 50))[-5:]
    assert np.median(names["pupils"][extreme]) < np.median(names["pupils"])
