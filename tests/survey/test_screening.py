"""The search finds narrow and distant modes, in short stages, whatever interrupts it."""

import math
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcmc_widgets as mw
from benchmarks.modes import healthy, mixture, random_mixture
from mcmc_widgets import samplers
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.survey.ascent import completed
from mcmc_widgets.survey.search import ModeSearch
from tests.agreement import sampled
from tests.models import normal, two_modes


class Counted:
    def __init__(self, function, interrupt_at=()):
        self.function, self.calls, self.interrupt_at = function, 0, interrupt_at

    def __call__(self, x):
        self.calls += 1
        if self.calls in self.interrupt_at:
            raise KeyboardInterrupt
        return self.function(x)


def until_two_modes(target):
    search, spent = ModeSearch(as_model(target)), 0
    while len(modes := completed(search.until(spent)).modes) < 2 and spent < search.budget:
        spent += 500
    return modes


@pytest.mark.parametrize(("dim", "sd"), [(1, 0.1), (2, 0.1), (2, 0.5), (5, 0.5)])
@settings(max_examples=8, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6))
def test_a_narrower_mode_is_found_and_weighed_wherever_it_lies(dim, sd, seed):
    target, mean = random_mixture(dim, sd, seed)
    found = sum(share * mode.position for mode, share in until_two_modes(target))
    assert found == pytest.approx(mean, abs=0.01)


def test_a_mode_that_differs_in_one_of_thirty_parameters_is_found():
    centre = np.where(np.arange(30) == 17, 12.0, 0.0)
    assert len(until_two_modes(mixture(centre, 0.5).target)) == 2


@pytest.mark.parametrize("image", [[-3, 5], [-3, -5], [5, 3]])
def test_a_mirror_image_is_found_at_any_distance(image):
    def log_density(x):
        near, far = normal((x - [3, 5]) / 1e-4), normal((x - image) / 1e-5) + math.log(100)
        return np.logaddexp(near, far)

    modes = until_two_modes(mw.Target(log_density, [3, 5]))
    assert [share for _, share in modes] == pytest.approx([0.5, 0.5], abs=0.01)


def test_the_highest_mode_may_be_a_narrow_one():
    target = mixture(np.array([-11.0, 17.0]), 0.1).target
    assert mw.find_map(target).position == pytest.approx([-11, 17], abs=1e-3)


@pytest.mark.parametrize("name", healthy())
def test_a_single_mode_is_found_once(name):
    assert len(completed(ModeSearch(as_model(healthy()[name].target)).until(math.inf)).modes) == 1


def test_work_is_short_and_the_whole_keeps_to_its_budget():
    density = Counted(lambda x: -3 * math.log1p(x[0] ** 2 + 9 * (x[1] - x[0] ** 2) ** 2))
    search = ModeSearch(as_model(density, [1, 1]))
    calls = [density.calls, *(density.calls for _ in search.until(math.inf))]
    assert np.diff(calls).max() < 100
    assert calls[-1] < search.budget + 100


def test_interrupts_and_pickling_change_nothing():
    def positions(search, evaluations):
        completed(search.first_climb())
        return [
            optimum.position.tolist() for optimum in completed(search.until(evaluations)).optima
        ]

    plain = ModeSearch(as_model(two_modes, 3))
    broken = ModeSearch(as_model(Counted(two_modes, range(7, 3000, 151)), 3))
    interrupts, copied = 0, False
    while not broken.finished:
        try:
            next(broken.until(math.inf), None)
        except KeyboardInterrupt:
            interrupts += 1
        if broken.history and not copied:
            broken, copied = pickle.loads(pickle.dumps(broken)), True
    assert interrupts > 5
    for evaluations in (0, 50, 100, 200, math.inf):
        assert positions(broken, evaluations) == positions(plain, evaluations)


def test_twenty_thousand_parameters_take_few_calls_and_little_memory():
    sds = np.geomspace(1e-3, 1e3, 20_000)
    density = Counted(lambda x: normal(x / sds - 1))
    target = mw.Target(density, np.zeros(sds.size), grad=lambda x: (1 - x / sds) / sds)
    tracemalloc.start()
    try:
        found = completed(ModeSearch(as_model(target)).until(1500))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found.guess.scale == pytest.approx(sds, rel=0.01)
    assert found.guess.shift == pytest.approx(sds, rel=0.01)
    assert density.calls < 2000
    assert peak < 50e6


def test_starts_do_not_depend_on_the_number_of_draws():
    target = mixture(np.array([20.0, -9.0]), 0.1).target
    short, long = (
        sampled(target, samplers.random_walk, start=[-30, 0], draws=draws) for draws in (5, 2000)
    )
    assert np.array_equal(short.draws, long.draws[:, :5])
    assert np.ptp(short.draws[:, 0, 0]) > 10


def test_a_cheap_run_is_not_swamped_by_the_search():
    density = Counted(normal)
    sampled(density, samplers.random_walk, start=[1, 1], warmup=50, draws=50)
    assert density.calls < 4 * 400


@pytest.mark.slow
def test_a_climb_does_not_import_scipys_optimisers():
    code = (
        "import sys, mcmc_widgets as mw; mw.find_map(lambda x: -x[0] ** 2, 1); "
        "assert 'scipy.optimize' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
