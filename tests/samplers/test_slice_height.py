import numpy as np
from scipy import stats

from mcmc_widgets import samplers, targets


def test_the_slice_sampler_tells_the_uniform_height_that_it_drew():
    target = targets.gaussian(1)
    chain = samplers.slice_sampling(target, [0.0], np.random.default_rng(0))
    steps = [next(chain) for _ in range(2000)]
    heights = np.array([step.heights[0] for step in steps])
    assert stats.kstest(heights, "uniform").pvalue > 0.001
    for step, height in zip(steps, heights, strict=True):
        level = target(step.path[0]) + np.log(height)
        assert step.log_density >= level > max(map(target, step.others), default=-np.inf)
