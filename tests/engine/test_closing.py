"""The survey's closing pass: what it finds, and that it keeps to its budget."""

import pickle

import numpy as np
import pytest

from mcmc_widgets import samplers
from mcmc_widgets.engine.closing import closing_pass
from mcmc_widgets.run import analysis_of
from tests.agreement import sampled
from tests.models import normal, ridge, two_modes


def test_the_results_are_plain_data():
    run = sampled(lambda x: two_modes(x), samplers.random_walk, start=8, draws=300)
    results = pickle.loads(pickle.dumps(closing_pass(analysis_of(run))))
    assert [region.label for region in results.modes] == ["x[0]=-8", "x[0]=8"]
    assert (results.endless, results.ignored, results.unfinished) == ("", (), ())


@pytest.mark.parametrize(("density", "ignored"), [(ridge, ()), (lambda x: normal(x[:1]), (1,))])
def test_an_improper_direction_is_found(density, ignored):
    run = sampled(density, samplers.random_walk, start=np.ones(2), step_size=1)
    results = closing_pass(analysis_of(run))
    assert results.endless
    assert results.ignored == ignored
