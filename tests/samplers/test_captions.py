"""The numbers in a caption are those of its step."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.base.formatting import percent
from mcmc_widgets.samplers.protocol.captions import verdict


@given(st.floats(1e-9, 1 - 1e-6), st.floats(0, 1 - 1e-6))
def test_a_verdict_has_the_digits_that_justify_it(accept_prob, u):
    said = verdict(mw.Step(None, accepted=u < accept_prob, accept_prob=accept_prob, u=u))
    numbers = re.search(r"probability is (\S+); u = (\S+),", said).groups()
    shown_prob, shown_u = (float(each.replace("−", "-")) for each in numbers)
    assert (shown_u < shown_prob) == (u < accept_prob) or u == pytest.approx(accept_prob, 2e-9)


def test_a_rounding_error_buys_no_digits():
    assert (percent(1 - 2e-15), percent(0.9999)) == ("100%", "99.99%")


def test_nuts_accounts_for_every_step_of_its_trajectory():
    steps = samplers.nuts(targets.banana(), [0, 0], np.random.default_rng(1), step_size=0.1)
    discarded = 0
    for step in itertools.islice(steps, 50):
        words = samplers.nuts.declaration.caption(step, str)
        doublings = int(re.search(r"doubled (\d+)", words)[1])
        kept, *extra = map(int, re.findall(r"(\d+) steps?\.", words))
        assert (kept, kept + sum(extra)) == (2**doublings - 1, len(step.path) - 1)
        assert step.stages[(step.path == step.position).all(axis=1).argmax()] <= doublings
        discarded += bool(extra)
    assert 0 < discarded < 50


def test_hmc_without_jitter_has_a_fixed_length():
    def lengths(**settings):
        rng = np.random.default_rng(1)
        steps = samplers.hmc(targets.gaussian(), [0, 0], rng, n_steps=4, **settings)
        return {len(step.path) - 1 for step in itertools.islice(steps, 100)}

    assert lengths(jitter=0) == {4}
    assert lengths() == {2, 3, 4, 5, 6}
    assert lengths(jitter=1) == set(range(1, 8))
