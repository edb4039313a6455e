"""The sizes past which the kit refuses, or changes method. `docs/limits.md` lists them."""

MAX_DRAW_BYTES = 2e9
"""The memory for the draws from one call of `sample`."""
MAX_WARMUP_BYTES = 100e6
"""How much of one chain's warm-up `sample` keeps for plotting."""
MAX_HISTORY_BYTES = 400e6
"""The memory for all the steps that one widget holds."""
MAX_POINTWISE_BYTES = 400e6
"""The memory for the log-likelihoods and predictions that `to_arviz` makes by default."""
MAX_CHAINS = 10_000
MAX_DENSE_DIM = 200
"""The most parameters for which curvature and preconditioners are dense, and not diagonal."""
MAX_PARTICLES = 200_000
"""The largest value of `particles` and `live`."""
MAX_INTERACTING = 5000
"""The most particles for a method whose steps take time and memory for each pair of them."""
MAX_WALKERS = 10_000
MAX_REPLICAS = 1000
MAX_STEPS = 100_000
"""The largest value of `n_steps`, in one trajectory or in one fit."""
MAX_TREE_DEPTH = 20
"""A million leapfrog steps in one trajectory."""
