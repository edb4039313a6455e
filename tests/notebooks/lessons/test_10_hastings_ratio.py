"""Lesson 10: its exercises, and what its text promises."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from tests.notebooks.course import lesson
from tests.notebooks.exercises import TOO_FEW, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean, one_chain

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])
WITH_THE_KIT = """
own = partial(samplers.metropolis_hastings, propose=lambda x, rng: {}, log_q=lambda to, frm: {})
{} = mw.sample(gamma, own, draws=10_000, chains=1, warmup=0, seed=2, progress=False)
"""


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**variables(10))


def test_exercises():
    independence, uniform = (each.solution for each in lesson(10).exercises)
    ratio = "np.where(to < 2 * frm, -np.log(2 * frm), -np.inf)"
    graded(
        10,
        [
            [
                (independence.replace(" + log_hastings", ""), r"shifted: its mean is 2\.[23]"),
                (independence.replace("+ log_hastings", "- log_hastings"), "shifted"),
            ],
            [
                (uniform.replace(ratio, "0.0"), "shifted"),
                (uniform.replace(ratio, "-np.log(2 * frm)"), "shifted"),
            ],
        ],
        other_style=[
            WITH_THE_KIT.format("rng.exponential(3, 1)", "-to[0] / 3", "chain"),
            WITH_THE_KIT.format(
                "2 * x * rng.random()", "stats.uniform.logpdf(to[0], 0, 2 * frm[0])", "draws"
            ),
        ],
        lazy=[
            (independence.replace("10_000", "400"), TOO_FEW),
            (uniform.replace("10_000", "1000"), TOO_FEW),
        ],
    )


@each_seed
def test_the_ratio_is_the_factor_by_which_the_proposal_multiplies(cells, seed):
    x, rng = np.array([3.0]), np.random.default_rng(seed)
    for step in itertools.islice(cells.both["with the ratio"](cells.gamma, x, rng), 20):
        assert np.exp(step.notes["log_hastings"]) == pytest.approx(step.proposal[0] / x[0])
        x = step.position


@each_seed
def test_both_chains_look_healthy_and_one_is_wrong(cells, seed):
    for sampler, mean in zip(cells.both.values(), (3, 2), strict=True):
        run = one_chain(cells.gamma, sampler, 6000, seed)
        assert_mean(run["x"], mean)
        assert run.acceptance_rate > 0.5
        assert run.diagnose() == []
