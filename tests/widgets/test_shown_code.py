"""Show code is short, and runs as it stands."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.widgets.test_replay_of_the_log import rerun


def repeated(explorer):
    explorer.advance(5)
    assert np.array_equal(rerun(explorer.code).run.draws, explorer.run.draws)
    return explorer.code


@pytest.mark.parametrize("target", [targets.ising(8), targets.gaussian(30)], ids=repr)
def test_a_long_start_is_written_out_only_if_it_is_not_the_targets_own(target):
    assert "start=" not in repeated(mw.explore(target, seed=1))
    assert "start=" in repeated(mw.explore(target, seed=1, start=np.ones(target.dim)))


@pytest.mark.parametrize("proposal", [stats.norm(0, 2), stats.t(df=4, scale=np.float64(0.5))])
def test_a_scipy_proposal_is_written_out(proposal):
    explorer = mw.explore(targets.normal_mean(), samplers.importance, proposal=proposal, seed=1)
    assert f"proposal=stats.{proposal.dist.name}(" in repeated(explorer)


def test_it_says_when_tuning_may_not_reparameterize():
    explorer = mw.explore(targets.funnel(), samplers.mala, seed=1, reparameterize=False)
    explorer.tune()
    assert "reparameterize=False" in repeated(explorer)
