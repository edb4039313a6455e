"""The sizes past which the kit refuses, or changes method. `docs/limits.md` lists them."""

MAX_DRAW_BYTES = 2e9
"""Of the draws from one call of `sample`."""
MAX_WARMUP_BYTES = 100e6
"""How much of one chain's warm-up `sample` keeps for plotting."""
MAX_HISTORY_BYTES = 400e6
"""Of all the steps that one widget holds."""
MAX_CHAINS = 10_000
MAX_DENSE_DIM = 200
"""With more parameters than this, curvature and preconditioners are diagonal."""
