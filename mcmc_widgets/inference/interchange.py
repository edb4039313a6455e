"""Runs to and from arrays, pandas and ArviZ."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mcmc_widgets.inference.record import Divergences, Events, implied_events
from mcmc_widgets.model.arguments import as_floats, as_names, element_names
from mcmc_widgets.model.arrays import Array

if TYPE_CHECKING:
    import pandas as pd

    from mcmc_widgets.inference.run import Run

Parts: TypeAlias = tuple[Array, list[str], Events, Divergences]


def array_shape(name: str, elements: list[str]) -> tuple[int, ...] | None:
    """The shape of the array `name`, if `elements` are all of its entries, in order."""
    index = elements[-1].removeprefix(f"{name}[").removesuffix("]").split(",")
    if not all(part.strip().isdecimal() for part in index):
        return None
    shape = tuple(int(part) + 1 for part in index)
    whole = math.prod(shape) == len(elements) and element_names(name, shape) == elements
    return shape if whole else None


def rounded(summary: "pd.DataFrame") -> "pd.DataFrame":
    """A summary as text, with no more digits than the spread of the draws warrants."""
    table = summary.astype(object)
    for name, row in summary.iterrows():
        digits = max(1 - math.floor(math.log10(row["sd"])), 0) if 0 < row["sd"] < math.inf else 2
        places = {"ess_bulk": 0, "ess_tail": 0, "r_hat": 2, "mcse_mean": digits + 1}
        table.loc[str(name)] = [f"{x:.{places.get(str(key), digits)}f}" for key, x in row.items()]
    return table


def to_dataframe(run: "Run") -> "pd.DataFrame":
    import pandas as pd

    chains, draws, dim = run.draws.shape
    index = pd.MultiIndex.from_product([range(chains), range(draws)], names=["chain", "draw"])
    return pd.DataFrame(run.draws.reshape(-1, dim), index=index, columns=run.names, copy=True)


def to_arviz(run: "Run") -> Any:
    try:
        import arviz
    except ImportError as error:
        raise ImportError("to_arviz needs ArviZ: pip install arviz") from error

    families: dict[str, list[str]] = {}
    for name in run.names:
        families.setdefault(name.partition("[")[0], []).append(name)
    posterior = {}
    for family, members in families.items():
        for name in [family] if array_shape(family, members) else members:
            if name in ("chain", "draw"):
                raise ValueError(
                    f"ArviZ keeps the name {name!r} for an axis: rename the parameter."
                )
            posterior[name] = np.array(run[name])
    diverging = np.zeros(run.draws.shape[:2], bool)
    diverging[run.diverged.chain, run.diverged.draw] = True
    stats = {"diverging": diverging, "reached_max_treedepth": run.events.exhausted > 0}
    groups = {
        "posterior": posterior,
        "sample_stats": {**stats, "lp": run.events.log_density.copy()},
    }
    return (
        arviz.from_dict(**groups) if arviz.__version__.startswith("0.") else arviz.from_dict(groups)
    )


def from_arviz(data: Any) -> Parts:
    posterior = getattr(data, "posterior", data)
    if not {"chain", "draw"} <= set(getattr(posterior, "sizes", ())):
        raise TypeError(
            "from_arviz takes ArviZ data with a posterior group. For an array, use Run.from_draws."
        )
    names, columns = [], []
    for name, variable in posterior.data_vars.items():
        values = variable.transpose("chain", "draw", ...).values
        names += element_names(str(name), values.shape[2:])
        columns.append(values.reshape(*values.shape[:2], -1))
    stats = getattr(getattr(data, "sample_stats", None), "data_vars", {})

    def stat(*aliases: str) -> Any:
        found = next((stats[name] for name in aliases if name in stats), None)
        return None if found is None else found.transpose("draw", "chain", ...).values

    known = {
        "divergent": stat("diverging", "divergent"),
        "exhausted": stat("reached_max_treedepth", "maxdepth_reached"),
        "log_density": stat("lp", "logp"),
    }
    known = {key: value for key, value in known.items() if value is not None and value.ndim == 2}
    return _parts(np.concatenate(columns, axis=2), names, known)


def from_draws(array: Any, names: Sequence[str] | None) -> Parts:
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
    return _parts(draws if draws.ndim == 3 else draws.reshape(1, len(draws), -1), names, {})


def _parts(draws: Any, names: Sequence[str] | None, known: dict[str, Any]) -> Parts:
    draws = as_floats("draws", draws)
    if draws.shape[0] > draws.shape[1]:
        raise ValueError(
            f"There are more chains ({draws.shape[0]}) than draws ({draws.shape[1]}), so the axes "
            "look swapped. emcee's get_chain() is (draw, walker, dim): swap them with "
            "array.swapaxes(0, 1)."
        )
    return draws, as_names(names, draws.shape[2]), *implied_events(draws, **known)
