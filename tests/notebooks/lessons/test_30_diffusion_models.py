"""What lesson 30 promises."""

import numpy as np
import pytest

from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import TOO_FEW, graded

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]

DENOISING = """
particles = rng.normal(0, levels[0], 5000)
for s, delta in zip(levels, deltas):
    clean = (particles / s**2 + 3 / 0.25) / (1 / s**2 + 1 / 0.25)
    particles = rng.normal(particles + delta * (clean - particles) / s**2, delta**0.5)
"""


def test_exercises():
    blurred, diffusion = lesson(30).solutions
    graded(
        30,
        [
            [
                (blurred.replace("(0.5**2 + 2**2)", "2.5**2"), "times the log-density"),
                (blurred.replace("0.5**2 + ", ""), "times the log-density"),
            ],
            [
                (diffusion.replace("delta * (3", "delta / 2 * (3"), "too wide"),
                (diffusion.replace("np.sqrt(delta)", "np.sqrt(2 * delta)"), "too wide"),
            ],
        ],
        other_style=["log_blurred = stats.norm(3, np.hypot(0.5, 2)).logpdf", DENOISING],
        lazy=[
            ("log_blurred = stats.norm(3, 0.5).logpdf", "times the log-density"),
            (diffusion.replace("5000", "150"), TOO_FEW),
        ],
    )


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_each_mode_gets_about_a_third_of_the_particles(seed):
    target = targets.multimodal(spread=2)
    *_, last = samplers.annealed_langevin(target, target.start, np.random.default_rng(seed))
    x, y = last.population.points.T
    # The 250 particles follow 500 examples, and both are random.
    error = np.sqrt(2 / 9 * (1 / 250 + 1 / 500))
    assert [np.mean(x > 0), np.mean(y < 0)] == pytest.approx([1 / 3, 1 / 3], abs=4 * error)
