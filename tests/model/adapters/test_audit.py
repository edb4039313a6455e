"""What all adapters share, on a NumPy library whose compiler can be made to lie."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.model.adapters.compiled.autodiff import autodiff_model
from mcmc_widgets.model.adapters.compiled.library import Evaluators, LibraryFunction
from tests.agreement import moments_miss, sampled

WALK = {"draws": 2000, "warmup": 0, "chains": 2, "step_size": 2.0}


class Normal(LibraryFunction):
    """A standard Normal, whose compiled form is too high by 3 where `lies` says."""

    compilers = ("a toy",)
    gradient_advice = ""

    def __init__(self, lies):
        self.lies, self.eager_calls = lies, 0

    def eager(self):
        def value(x):
            self.eager_calls += 1
            return float(-x @ x / 2)

        return Evaluators(value, lambda x: (value(x), -x))

    def compiled(self, compiler, x):
        def value(x):
            return float(-x @ x / 2 + 3 * self.lies(x))

        return Evaluators(value, lambda x: (value(x), -x))


def test_a_compiler_that_is_wrong_near_the_start_is_not_used():
    run = sampled(autodiff_model([Normal(lambda x: x[0] > 0.1)], 0), samplers.random_walk, **WALK)
    assert moments_miss(run.draws, 0, 1) < 4


@pytest.mark.parametrize("side", [1, -1])
def test_a_compiler_that_is_wrong_only_at_real_draws_stops_the_run(side):
    target = autodiff_model([Normal(lambda x: 3 < side * x[0] < 9)], 200)
    assert target([4 * side]) == -5  # No point around so distant a start shows the lie.
    options = WALK | {"warmup": 1000}
    with pytest.raises(mw.TargetError, match=r"Compiled by a toy.*may be wrong.*Run it again"):
        sampled(target, samplers.random_walk, **options)
    assert moments_miss(sampled(target, samplers.random_walk, **options).draws, 0, 1) < 4


def test_audits_are_few():
    function = Normal(lambda x: False)
    target = autodiff_model([function], 0)
    for _ in range(100_000):
        target([0.5])
    assert 50 < function.eager_calls < 100


@pytest.mark.slow
def test_a_large_work_buffer_in_two_processes():
    buffer = np.zeros(200_000)

    def log_density(x):
        buffer[:2] = x
        return -buffer[:2] @ buffer[:2]

    options = {"start": [0, 0], "draws": 50, "warmup": 50}
    runs = [sampled(log_density, samplers.random_walk, n_jobs=n, **options) for n in (1, 2)]
    assert np.array_equal(runs[0].draws, runs[1].draws)
