"""The table of a run's means, quantiles and convergence."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import MEASURES, PIECE

if TYPE_CHECKING:
    import pandas as pd

MAX_NAMED = 8


def summarise(analysis: Analysis) -> "pd.DataFrame":
    """A few columns at a time, so that it needs little memory beside the draws."""
    import pandas as pd

    draws = analysis.draws
    size = max(PIECE // max(draws[..., 0].size, 1), 1)
    pieces = [_described(draws[..., i : i + size]) for i in range(0, draws.shape[2], size)]
    columns = dict(zip(("mean", "sd", "q5", "q50", "q95"), np.hstack(pieces), strict=True))
    columns |= {measure: analysis.convergence[measure] for measure in MEASURES}
    return pd.DataFrame(columns, index=analysis.names)


def _described(draws: Array) -> Array:
    values = draws.reshape(-1, draws.shape[2])
    if len(values) < 2:
        values = np.full((2, draws.shape[2]), values[0] if len(values) else np.nan)
    with np.errstate(all="ignore"):
        quantiles = np.quantile(values, [0.05, 0.5, 0.95], axis=0)
        table = np.vstack([values.mean(axis=0), values.std(axis=0, ddof=1), quantiles])
    return np.where(np.isfinite(values).all(axis=0), table, np.nan)


def finite_columns(draws: Array) -> Flags:
    """Which columns of `(chain, draw, dim)` have no NaN or infinity. It copies nothing."""
    lowest, highest = draws.min(axis=(0, 1), initial=0), draws.max(axis=(0, 1), initial=0)
    return np.asarray(np.isfinite(lowest) & np.isfinite(highest))


def set_aside(names: Sequence[str], finite: Flags) -> str:
    """A remark on the columns that have no statistics, or nothing if all have."""
    if not (aside := [name for name, ok in zip(names, finite, strict=True) if not ok]):
        return ""
    more = f" and {len(aside) - MAX_NAMED:,} more" if len(aside) > MAX_NAMED else ""
    return (
        f"Set aside for having NaN or infinite values: {', '.join(aside[:MAX_NAMED])}{more}. "
        "Such a column stays in the draws, is NaN in the summary, and is not diagnosed."
    )


def rounded(summary: "pd.DataFrame") -> "pd.DataFrame":
    """A summary as text, with no more digits than the spread of the draws warrants."""
    table = summary.astype(object)
    for name, row in summary.iterrows():
        digits = max(1 - math.floor(math.log10(row["sd"])), 0) if 0 < row["sd"] < math.inf else 2
        places = {"ess_bulk": 0, "ess_tail": 0, "r_hat": 2, "mcse_mean": digits + 1}
        table.loc[str(name)] = [f"{x:.{places.get(str(key), digits)}f}" for key, x in row.items()]
    return table
