"""What lesson 29 promises."""

import pytest

import mcmc_widgets as mw
from tests.notebooks.course import lesson
from tests.notebooks.exercises import BORROWED, graded, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]

IN_LOGS = """
def repaired(target, x, rng):
    u = np.log(x)
    while True:
        v = rng.normal(u)
        if rng.random() < np.exp(target(np.exp(v)) + v[0] - target(np.exp(u)) - u[0]):
            u = v
        yield np.exp(u)
"""


def test_exercises():
    (repaired,) = lesson(29).solutions
    graded(
        29,
        [
            [
                ("repaired = on_log_scale", "shifted"),
                (repaired.replace("+ log_jacobian", "- log_jacobian"), "shifted"),
            ]
        ],
        other_style=[IN_LOGS],
        lazy=[("repaired = samplers.random_walk", BORROWED)],
    )


def test_the_sampler_of_the_exercise_is_too_low():
    names = variables(29)
    report = mw.check_calibration(names["counts"], names["on_log_scale"], runs=100)
    assert "rate is too low" in str(report)


def test_a_likelihood_with_half_the_sd_is_too_narrow():
    assert "mu is too narrow" in str(variables(29)["wrong"])
