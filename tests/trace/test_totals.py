"""A trace's counts are added up a block at a time, which must never show."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.trace.trace import SUMMED, Trace

CHAINS = SUMMED // 8
INFO = mw.explore(targets.banana(), seed=1).animation.recordings[0].trace.info


def block(rng, rows):
    return {
        "position": np.zeros((CHAINS, rows, 2)),
        "divergent": np.zeros((CHAINS, rows), bool),
        "accepted": rng.random((CHAINS, rows)) < 0.5,
        "nans": rng.integers(0, 9, (1, rows)),
    }


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 70)] * 4), min_size=2, max_size=5))
def test_totals_are_plain_sums_whatever_was_asked_or_dropped_before(rounds):
    rng = np.random.default_rng(0)
    trace = Trace(block(rng, 1), INFO)
    for added, first, last, kept in rounds:
        trace.append(block(rng, added + 1))
        for view in (trace, trace.until(last), trace.after(min(last, trace.steps)), trace.copy()):
            for name in ("accepted", "nans"):
                assert view.total(name, first) == view[name][:, first + 1 :].sum()
        trace.truncate(min(kept, trace.steps))
