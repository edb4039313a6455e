"""Traces from arrays and tables, and to a DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mcmc_widgets.base.arguments import as_floats
from mcmc_widgets.base.names import as_names
from mcmc_widgets.model.space import Space
from mcmc_widgets.results.diagnostics.evidence import Evidence
from mcmc_widgets.results.info import RunInfo
from mcmc_widgets.results.trace import Columns, Divergences, Trace

if TYPE_CHECKING:
    import pandas as pd


def to_dataframe(evidence: Evidence) -> "pd.DataFrame":
    import pandas as pd

    chains, draws, dim = evidence.draws.shape
    index = pd.MultiIndex.from_product([range(chains), range(draws)], names=["chain", "draw"])
    return pd.DataFrame(
        evidence.draws.reshape(-1, dim), index=index, columns=evidence.names, copy=True
    )


def from_draws(array: Any, names: Sequence[str] | None) -> Trace:
    if hasattr(array, "columns"):
        names = array.columns if names is None else names
        if "chain" in array.index.names:
            array = [chain for _, chain in array.groupby(level="chain")]
    draws = as_floats("draws", array)
    if draws.ndim > 3:
        raise ValueError(f"draws must be (chain, draw, dim), but their shape is {draws.shape}.")
    if draws.ndim == 2 and draws.shape[1] > draws.shape[0]:
        if names is None or (not isinstance(names, str) and len(names) != 1):
            raise ValueError(
                f"Shape {draws.shape} would be {draws.shape[0]} draws of {draws.shape[1]} "
                "parameters. For chains of one parameter, pass array[..., None]; for one chain "
                "of several, array.T."
            )
        draws = draws[..., None]
    return imported_trace(draws if draws.ndim == 3 else draws.reshape(1, len(draws), -1), names, {})


def imported_trace(draws: Any, names: Sequence[str] | None, known: Columns) -> Trace:
    """`known` has further columns, `(chain, draw)`. A draw that repeats counts as a rejection."""
    draws = as_floats("draws", draws)
    if draws.shape[0] > draws.shape[1]:
        raise ValueError(
            f"There are more chains ({draws.shape[0]}) than draws ({draws.shape[1]}), so the axes "
            "look swapped. emcee's get_chain() is (draw, walker, dim): swap them with "
            "array.swapaxes(0, 1)."
        )
    accepted = np.ones(draws.shape[:2], bool)
    accepted[:, 1:] = (draws[:, 1:] != draws[:, :-1]).any(axis=2)
    columns = {"position": draws, "accepted": accepted, **known}
    space = Space(as_names(names, draws.shape[2]))
    divergences = Divergences.of(columns, space, 1) if "divergent" in columns else None
    # Where the chains started is not known, so the first draw stands in for it.
    columns = {name: np.hstack([column[:, :1], column]) for name, column in columns.items()}
    return Trace(columns, RunInfo(space), divergences=divergences)
