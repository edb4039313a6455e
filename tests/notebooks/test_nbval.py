"""Passing nbval means something: with a broken sampler in the kit, a lesson fails it."""

import copy
import json
import subprocess
import sys

import pytest

from tests.notebooks.course import lesson, source

pytest.importorskip("nbval")
pytestmark = [pytest.mark.slow, pytest.mark.integration]

LESSON = lesson(6)

# The kit's own walk, on the density raised to a power. At 1 nothing changes.
SWAP = """
import mcmc_widgets

right_walk = mcmc_widgets.samplers.random_walk


def random_walk(target, x, rng, step_size=1.0):
    powered = mcmc_widgets.Target(lambda x: {power} * target(x), x)
    yield from right_walk(powered, x, rng, step_size=step_size)


mcmc_widgets.samplers.random_walk = random_walk
"""


def nbval(folder, power):
    """Run the lesson on the Metropolis step, with its sampler swapped before the first cell."""
    content = copy.deepcopy(LESSON.content)
    first = next(cell for cell in content["cells"] if cell["cell_type"] == "code")
    first["source"] = SWAP.format(power=power) + source(first)
    (folder / LESSON.path.name).write_text(json.dumps(content), encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", LESSON.path.name]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def test_a_right_sampler_passes(tmp_path):
    result = nbval(tmp_path, power=1)
    assert result.returncode == pytest.ExitCode.OK, result.stdout


def test_a_sampler_that_is_a_tenth_too_wide_fails(tmp_path):
    result = nbval(tmp_path, power=1 / 1.1**2)
    assert result.returncode == pytest.ExitCode.TESTS_FAILED, result.stdout
    assert "The lesson's own tests" in result.stdout
    assert "AssertionError" in result.stdout
