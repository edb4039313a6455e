"""Tables of a run's means, quantiles and convergence."""

import math
import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags
from mcmc_widgets.base.names import columns_for
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import MEASURES, PIECE

if TYPE_CHECKING:
    import pandas as pd

MAX_NAMED = 8


def summary(
    analysis: Analysis, names: str | Sequence[str] | None = None, *, hdi: float | None = None
) -> "pd.DataFrame":
    """Make a row for each of `names`, where an array's name stands for all its entries.

    With `hdi`, `hdi_low` and `hdi_high` bound the shortest interval that holds that share.
    """
    import pandas as pd

    if hdi is not None and not (isinstance(hdi, numbers.Real) and 0 < hdi < 1):
        raise ValueError(f"hdi is a share between 0 and 1, such as 0.94, not {hdi!r}.")
    wanted = [names] if isinstance(names, str) else list(() if names is None else names)
    rows = [row for name in wanted for row in columns_for(name, analysis.names)]
    if names is not None and not rows:
        raise ValueError("names is empty. Leave it out for every parameter.")
    # A few columns are taken at a time, so that little memory is needed beside the draws.
    draws = analysis.unwrapped(analysis.draws)
    size = max(PIECE // max(draws[..., 0].size, 1), 1)
    pieces = [_described(draws[..., i : i + size], hdi) for i in range(0, draws.shape[2], size)]
    labels = ("mean", "sd", "q5", "q50", "q95", "hdi_low", "hdi_high")
    table = dict(zip(labels, np.hstack(pieces), strict=False))
    means = zip(analysis.names, table["mean"], strict=True)
    table["mean"] = np.array([analysis.circular_means.get(name, mean) for name, mean in means])
    table |= {measure: analysis.convergence[measure] for measure in MEASURES}
    return pd.DataFrame(table, index=analysis.names).iloc[list(dict.fromkeys(rows)) or slice(None)]


def _described(draws: Array, hdi: float | None) -> Array:
    values = draws.reshape(-1, draws.shape[2])
    if len(values) < 2:
        values = np.full((2, draws.shape[2]), values[0] if len(values) else np.nan)
    with np.errstate(all="ignore"):
        table = [values.mean(axis=0), values.std(axis=0, ddof=1)]
        table.append(np.quantile(values, [0.05, 0.5, 0.95], axis=0))
        if hdi is not None:
            from arviz_stats.base import array_stats

            table.append(array_stats.hdi(np.nan_to_num(values.T), float(hdi)).T)
    return np.where(np.isfinite(values).all(axis=0), np.vstack(table), np.nan)


def comparison(first: Analysis, second: Analysis) -> "pd.DataFrame":
    """Compare the means and the ESS of two runs, in the columns that they share."""
    others = set(second.names)
    if not (shared := [name for name in first.names if name in others]):
        raise ValueError(
            f"The runs have no parameter in common. One begins with {first.names[0]!r}, and the "
            f"other with {second.names[0]!r}."
        )
    ours, theirs = (summary(each).loc[shared] for each in (first, second))
    gaps = theirs["mean"] - ours["mean"]
    for name in first.circular_means.keys() & others:
        gaps[name] = math.remainder(gaps[name], np.ptp(first.info.space.circles[name]))
    error = np.hypot(ours["mcse_mean"], theirs["mcse_mean"])
    return ours[["mean"]].assign(
        mean_other=theirs["mean"],
        shift=gaps / error,
        ess_bulk=ours["ess_bulk"],
        ess_bulk_other=theirs["ess_bulk"],
    )


def finite_columns(draws: Array) -> Flags:
    """Mark the columns of `(chain, draw, dim)` that have no NaN or infinity, without a copy."""
    lowest, highest = draws.min(axis=(0, 1), initial=0), draws.max(axis=(0, 1), initial=0)
    return np.asarray(np.isfinite(lowest) & np.isfinite(highest))


def set_aside(names: Sequence[str], finite: Flags) -> str:
    """Write a remark on the columns that are not finite, or "" if there are none."""
    if not (aside := [name for name, ok in zip(names, finite, strict=True) if not ok]):
        return ""
    more = f" and {len(aside) - MAX_NAMED:,} more" if len(aside) > MAX_NAMED else ""
    return (
        f"Set aside for having NaN or infinite values: {', '.join(aside[:MAX_NAMED])}{more}. "
        "Such a column stays in the draws, is NaN in the summary, and is not diagnosed."
    )


def rounded(summary: "pd.DataFrame") -> "pd.DataFrame":
    """Format a summary as text, with the number of digits that suits each parameter's sd."""
    table = summary.astype(object)
    for name, row in summary.iterrows():
        digits = max(1 - math.floor(math.log10(row["sd"])), 0) if 0 < row["sd"] < math.inf else 2
        places = {"ess_bulk": 0, "ess_tail": 0, "r_hat": 2, "mcse_mean": digits + 1}
        table.loc[str(name)] = [f"{x:.{places.get(str(key), digits)}f}" for key, x in row.items()]
    return table
