"""The sizes past which the kit refuses, or changes method. `docs/limits.md` lists them."""

MAX_DRAW_BYTES = 2e9
"""Of the draws from one call of `sample`."""
MAX_WARMUP_BYTES = 100e6
"""How much of one chain's warm-up `sample` keeps for plotting."""
MAX_HISTORY_BYTES = 400e6
"""Of all the steps that one widget holds."""
MAX_POINTWISE_BYTES = 400e6
"""Of the log-likelihoods and predictions that `to_arviz` makes, unless it is asked for all."""
MAX_CHAINS = 10_000
MAX_DENSE_DIM = 200
"""With more parameters than this, curvature and preconditioners are diagonal."""
MAX_PARTICLES = 200_000
"""Of `particles` and `live`."""
MAX_INTERACTING = 5000
"""Of particles whose every step takes time and memory for each pair, or for each example."""
MAX_WALKERS = 10_000
MAX_REPLICAS = 1000
MAX_STEPS = 100_000
"""Of `n_steps`: in one trajectory, or in one fit."""
MAX_TREE_DEPTH = 20
"""A million leapfrog steps in one trajectory."""
