"""The summary of chosen columns, with their highest-density intervals."""

import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.names import columns_for
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import array_stats
from mcmc_widgets.trace.summary import summarise

if TYPE_CHECKING:
    import pandas as pd


def summary(
    analysis: Analysis, names: str | Sequence[str] | None = None, *, hdi: float | None = None
) -> "pd.DataFrame":
    """A row for each of `names`, where an array's name stands for all its entries.

    With `hdi`, `hdi_low` and `hdi_high` bound the shortest interval that holds that share.
    """
    if hdi is not None and not (isinstance(hdi, numbers.Real) and 0 < hdi < 1):
        raise ValueError(f"hdi is a share between 0 and 1, such as 0.94, not {hdi!r}.")
    if names is not None:
        wanted = [names] if isinstance(names, str) else list(names)
        columns = [column for name in wanted for column in columns_for(name, analysis.names)]
        if not columns:
            raise ValueError("names is empty. Leave it out for every parameter.")
        analysis = analysis.of_columns(list(dict.fromkeys(columns)))
    table = summarise(analysis)
    if hdi is not None:
        after = list(table.columns).index("q95") + 1
        low, high = _intervals(analysis.draws, hdi).T
        table.insert(after, "hdi_low", low)
        table.insert(after + 1, "hdi_high", high)
    return table


def _intervals(draws: Array, share: float) -> Array:
    """`(column, 2)`, over all the chains. NaN for a column that is not finite."""
    intervals = np.full((draws.shape[2], 2), np.nan)
    for column, interval in enumerate(intervals):
        values = draws[..., column].ravel()
        if len(values) > 1 and np.isfinite(values).all():
            interval[:] = array_stats().hdi(values, float(share))
    return intervals
