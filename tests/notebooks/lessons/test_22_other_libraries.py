"""What lesson 22 promises, with its libraries and without them."""

import logging
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from mcmc_widgets.model.coerce import as_model
from tests.notebooks.course import FOLDER, lesson, source
from tests.notebooks.exercises import BORROWED, graded, run, variables

pytestmark = pytest.mark.slow

# The libraries are hidden from the search of `sys.path`, just as if they were not installed.
RUN_ALL = """
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {hidden} else find(name, *rest)

from tests.notebooks.course import lesson, source
from tests.notebooks.exercises import BORROWED, TOO_FEW, graded, run, variables

names = {{}}
for cell in lesson(22).cells("code"):
    print(repr(run(source(cell), names)))
"""
POTENTIAL = 'pm.Potential("fit", (deaths * log_odds - 5 * pm.math.log1pexp(log_odds)).sum())'


@pytest.fixture
def _libraries():
    """The lesson quietens logging and turns PyTensor's compiler off, for its whole process."""
    pytensor = pytest.importorskip("pytensor")
    with pytensor.config.change_flags(cxx=pytensor.config.cxx, mode=pytensor.config.mode):
        yield
    logging.disable(logging.NOTSET)


@pytest.mark.integration
@pytest.mark.usefixtures("_libraries")
def test_exercises():
    (solution,) = lesson(22).solutions
    with_priors = solution.replace('pm.Flat("beta")', 'pm.Normal("beta", 0, 2.5)')
    no_intercept = solution.replace("alpha + beta *", "beta *")
    graded(
        22,
        [[(with_priors, r"terms with beta\."), (no_intercept, "terms with alpha, beta")]],
        other_style=[
            solution.replace(
                'pm.Binomial("deaths", n=5, logit_p=log_odds, observed=deaths)', POTENTIAL
            )
        ],
        lazy=[("ported = targets.bioassay()", BORROWED)],
    )


@pytest.mark.integration
@pytest.mark.usefixtures("_libraries")
def test_the_models_are_that_of_lesson_21():
    models, earlier = variables(22)["shuttle"], {}
    for cell in lesson(21).cells("code")[:2]:
        run(source(cell), earlier)
    original = earlier["shuttle"]
    assert list(models) == ["NumPy", *["PyTorch"] * bool(find_spec("torch")), "PyMC"]
    points = np.random.default_rng(1).normal(-1, 1, (20, 2))
    for model in models.values():
        assert (
            np.ptp(
                np.subtract(as_model(model).try_batch(points), as_model(original).try_batch(points))
            )
            < 1e-6
        )


def test_without_the_libraries_it_offers_to_install_them_and_goes_on():
    hidden = ["torch", "pymc", "pytensor", "arviz"]
    command = [sys.executable, "-c", RUN_ALL.format(hidden=hidden)]
    done = subprocess.run(command, cwd=FOLDER.parent, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\n%pip install torch pymc\n" in done.stdout
    assert done.stdout.count("on alpha, beta, at step") == 2
