"""Whatever is done to an explorer, its draws are a function of its seed and its settings log."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from tests.widgets.screen import Screen

NAMES = ["random_walk", "mala", "adam", "stretch", "adaptive_metropolis", "differential_evolution"]


def rerun(code):
    names = {}
    exec(code, names)
    return names["explorer"]


class Handling(RuleBasedStateMachine):
    explorer = None

    @initialize(name=st.sampled_from(NAMES), chains=st.integers(1, 2), seed=st.integers(0, 99))
    def begin(self, name, chains, seed):
        self.explorer = mw.explore(targets.gaussian(), BUILT_IN[name], chains=chains, seed=seed)
        self.screen = Screen(self.explorer)

    @rule(n=st.integers(0, 60))
    def advance(self, n):
        before = self.explorer.run.draws
        self.explorer.advance(n)
        after = self.explorer.run.draws
        assert after.shape[1] == before.shape[1] + n
        assert np.array_equal(after[:, : before.shape[1]], before)

    @rule(i=st.integers(0, 600))
    def seek(self, i):
        self.explorer.seek(i)
        assert self.explorer.run.draws.shape[1] == i

    @rule(step_size=st.floats(0.05, 1))
    def set(self, step_size):
        before = self.explorer.run.draws
        self.explorer.set(step_size=step_size)
        assert np.array_equal(self.explorer.run.draws, before)

    @rule()
    def tune(self):
        self.explorer.tune()

    @rule()
    def reset(self):
        self.explorer.reset()

    @rule(speed=st.sampled_from([1, 100, 2000]))
    def fetch_ahead(self, speed):
        self.screen.pull(speed)

    def teardown(self):
        if self.explorer is not None:
            twin = rerun(self.explorer.code)
            assert np.array_equal(twin.run.draws, self.explorer.run.draws)
            assert self.screen.error == ""
            for explorer in (twin, self.explorer):
                explorer.close()


TestHandling = Handling.TestCase
TestHandling.settings = settings(max_examples=30, stateful_step_count=12)
